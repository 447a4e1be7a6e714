"""Best replies to beliefs about rivals: Cournot's, and fictitious play."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.parameters import Amount
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule
from acesim.kernels.choice import among_the_best, boltzmann, first_best, sample
from acesim.kernels.steps import compiled, step


@step
def _replace(values: Floats, payoffs: Floats, active: Bools) -> None:
    for trader in range(len(values)):
        learns = active[trader]
        for action in range(values.shape[1]):
            row, paid = values[trader, action], payoffs[trader, action]
            for run in range(len(row)):
                row[run] = paid[run] if learns[run] else row[run]


@step
def _add(values: Floats, summed: Floats, payoffs: Floats, rounds: Floats, active: Bools) -> None:
    for trader in range(len(values)):
        learns, held = active[trader], rounds[trader]
        for action in range(values.shape[1]):
            row, paid = values[trader, action], payoffs[trader, action]
            for run in range(len(row)):
                row[run] += held[run] * paid[run] if learns[run] else 0.0
        for run in range(len(held)):
            summed[trader, run] += held[run] * learns[run]


@step
def _per_round(summed: Floats, of_one_round: float, temperature: Floats) -> None:
    """The temperature at which sums are chosen among as their means would be."""
    for trader in range(len(summed)):
        for run in range(summed.shape[1]):
            temperature[trader, run] = max(summed[trader, run], 1.0) * of_one_round


class BestReply(Rule):
    """Plays an action of the highest value, with ties broken at random."""

    needs = frozenset({Need.FOREGONE_PAYOFFS})
    fitted: ClassVar[Mapping[str, int] | None] = {"sensitivity": -1}

    class Parameters(Rule.Parameters):
        sensitivity: Amount | None = Field(
            None,
            description="λ, for logit choice: in proportion to exp(λ × its expected payoff). "
            "By default it always plays the best",
        )

    values: Floats  # [traders, actions, runs]
    rounds_summed: Floats  # in `values`

    def setup(self) -> None:
        self.state("values", (self.traders, self.max_actions))
        self.state("rounds_summed", self.traders)

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        if (sensitivity := self.parameters.sensitivity) is None:
            return among_the_best(self.values, self.payoff_range, self.action_counts)
        temperature = np.empty_like(self.rounds_summed)
        _per_round(self.rounds_summed, 1 / sensitivity if sensitivity else np.inf, temperature)
        return boltzmann(self.values, temperature, self.action_counts)

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return first_best(self.values, self.payoff_range, self.action_counts)


class BestResponse(BestReply):
    """Expects its rivals to repeat themselves (Cournot, 1838).

    With π_j(t) the payoff that action j would have earned in round t, it plays

        argmax_j π_j(t − 1)

    Ties, and so its first action, are settled at random.
    """

    name: ClassVar[str] = "best-response"
    citation = (
        "Cournot, A. A. (1838). Recherches sur les principes mathématiques de la théorie des "
        "richesses. Hachette."
    )

    @compiled
    def learn(self, feedback: Feedback) -> None:
        _replace(self.values, feedback.latest_foregone_payoffs, feedback.active)


class FictitiousPlay(BestReply):
    """Expects its rivals to play as often as they have so far (Brown, 1951).

    With π_j(s) the payoff that action j would have earned in round s, it plays

        argmax_j Σ_{s < t} π_j(s)

    which is the best response to the rivals' joint frequencies. Ties, and so its first action,
    are settled at random.
    """

    name: ClassVar[str] = "fictitious-play"
    citation = (
        "Brown, G. W. (1951). Iterative solution of games by fictitious play. In T. C. Koopmans "
        "(ed.), Activity Analysis of Production and Allocation, 374–376. Wiley."
    )

    @compiled
    def learn(self, feedback: Feedback) -> None:
        payoffs = feedback.foregone_payoffs
        _add(self.values, self.rounds_summed, payoffs, feedback.rounds, feedback.active)
