"""Best replies to beliefs about rivals: Cournot's, and fictitious play."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import among_the_best, boltzmann, sample
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Amount
from acesim.core.rule import Rule
from acesim.rules.attractions import blend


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

    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    def probabilities(self, observation: Observation) -> Floats:
        if (sensitivity := self.parameters.sensitivity) is None:
            return among_the_best(self.values, self.payoff_range, self.action_counts)
        temperature = np.maximum(self.rounds_summed, 1.0) * (
            1 / sensitivity if sensitivity else np.inf
        )
        return boltzmann(self.values, temperature, self.action_counts)

    def greedy(self, observation: Observation) -> Integers:
        return among_the_best(self.values, self.payoff_range, self.action_counts).argmax(axis=1)


class BestResponse(BestReply):
    """Expects its rivals to repeat themselves (Cournot, 1838).

    With π_j(t) the payoff that action j would have earned in round t, it plays

        argmax_j π_j(t − 1)

    Ties, and so its first action, are settled at random.
    """

    name: ClassVar[str] = "best-response"

    def learn(self, feedback: Feedback) -> None:
        assert feedback.latest_foregone_payoffs is not None
        replaced = feedback.active.astype(np.float64)
        blend(self.values, 1.0 - replaced, feedback.latest_foregone_payoffs, replaced)


class FictitiousPlay(BestReply):
    """Expects its rivals to play as often as they have so far (Brown, 1951).

    With π_j(s) the payoff that action j would have earned in round s, it plays

        argmax_j Σ_{s < t} π_j(s)

    which is the best response to the rivals' joint frequencies. Ties, and so its first action,
    are settled at random.
    """

    name: ClassVar[str] = "fictitious-play"

    def learn(self, feedback: Feedback) -> None:
        assert feedback.foregone_payoffs is not None
        rounds = feedback.rounds * feedback.active
        blend(self.values, np.ones_like(rounds), feedback.foregone_payoffs, rounds)
        self.rounds_summed += rounds
