"""Reinforcement learning after Roth and Erev, in its original and modified forms."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.base.arrays import Floats, Integers
from acesim.base.parameters import Amounts, Share
from acesim.core.needs import Feedback, Observation
from acesim.core.rule import Rule
from acesim.kernels.choice import boltzmann, first_best, sample
from acesim.kernels.steps import compiled
from acesim.rules.attractions import by_action
from acesim.rules.exploration import cool
from acesim.rules.propensities import PropensityRule, Update

# The defaults for runs that are very short, or grids that are very fine.
MOST_RECENCY, MOST_EXPERIMENTATION = 0.1, 0.5


class RothErev(PropensityRule):
    """Repeats what has paid (Roth and Erev, 1995; Erev and Roth, 1998).

    With N actions, recency φ and experimentation ε, after action k earns r:

        q_k ← (1 − φ) q_k + r (1 − ε)
        q_j ← (1 − φ) q_j + r ε / (N − 1)        for j ≠ k

    Action j is chosen in proportion to q_j, or to exp(q_j / T). Proportional choice needs
    r ≥ 0, so a trader that can make a loss measures r from its lowest possible payoff.
    """

    name: ClassVar[str] = "roth-erev"
    citation = (
        "Roth, A. E. and Erev, I. (1995). Learning in extensive-form games: Experimental data "
        "and simple dynamic models in the intermediate term. Games and Economic Behavior 8(1), "
        "164–212.\n"
        "Erev, I. and Roth, A. E. (1998). Predicting how people play games: Reinforcement "
        "learning in experimental games with unique, mixed strategy equilibria. American "
        "Economic Review 88(4), 848–881."
    )
    fitted: ClassVar[Mapping[str, int] | None] = {
        "recency": 0,
        "experimentation": 0,
        "initial_propensity": 1,
    }

    class Parameters(Rule.Parameters):
        recency: Share | None = Field(
            None,
            description="φ: the share of each propensity lost in a round. By default "
            f"√(ln N / rounds), and at most {MOST_RECENCY}; under the modified rule, at least "
            "2 ε / (N − 1) where ε is given",
        )
        experimentation: Share | None = Field(
            None,
            description="ε: the weight given to unchosen actions. By default (1 − 1 / N) / "
            f"√rounds; under the modified rule, (N − 1) φ / 4; and at most {MOST_EXPERIMENTATION}",
        )
        initial_propensity: Amounts | None = Field(
            None,
            description="q at the start: one number, or one for each action. "
            "By default the trader's range of payoffs",
        )
        choice: Literal["proportional", "gibbs-boltzmann"] = Field(
            "proportional", description="In proportion to q, or to exp(q / T)"
        )
        temperature: float | None = Field(
            None,
            gt=0,
            description="T for Gibbs-Boltzmann choice. "
            "By default a tenth of the trader's range of payoffs",
        )
        cooling: float = Field(
            1.0, gt=0, le=1, description="T is multiplied by this after each active round"
        )

        @field_validator("temperature", "cooling")
        @classmethod
        def _has_an_effect(cls, value: float | None, info: ValidationInfo) -> float | None:
            idle = None if info.field_name == "temperature" else 1.0
            if value != idle and info.data.get("choice") == "proportional":
                raise ValueError('has no effect unless choice = "gibbs-boltzmann"')
            return value

    parameters: Parameters
    temperature: Floats

    def usual_recency(self) -> Floats:
        """A longer memory locks in less often by chance, but takes longer to learn."""
        return np.minimum((np.log(self.action_counts) / self.planned_rounds) ** 0.5, MOST_RECENCY)

    def usual_experimentation(self, recency: Floats) -> Floats:
        """The best action is played at most 1 − ε of the time, so ε must be small."""
        return (1 - 1 / self.action_counts) / self.planned_rounds**0.5

    def update(self, recency: Floats, experimentation: Floats, spread: Floats) -> Update:
        """The equation above, where `spread` is each trader's ε / (N − 1)."""
        return Update(
            chosen_keeps=1 - recency,
            chosen_earns=1 - experimentation,
            others_keep=1 - recency,
            others_earn=spread,
        )

    def setup(self) -> None:
        parameters, scale = self.parameters, self.payoff_range
        others = self.action_counts - 1
        recency = self._given_or(parameters.recency, self.usual_recency())
        usual = np.minimum(self.usual_experimentation(recency), MOST_EXPERIMENTATION)
        experimentation = self._given_or(parameters.experimentation, usual)
        spread = np.where(others > 0, experimentation / np.maximum(others, 1), 0.0)
        update = self.update(recency, experimentation, spread)
        proportional = parameters.choice == "proportional"
        self.declare_propensities(self._initial_propensities(scale), update, proportional)
        self.worked_out = {"recency": recency, "experimentation": experimentation}
        self.worked_out |= {"initial_propensity": scale}
        if not proportional:
            self.worked_out |= {"temperature": scale / 10}
            self.state("temperature", self.traders, parameters.temperature or scale / 10)

    def _given_or(self, given: float | None, usual: Floats) -> Floats:
        return usual if given is None else np.full(self.traders, given)

    def _initial_propensities(self, scale: Floats) -> Floats:
        if self.parameters.initial_propensity is None:
            return scale[:, None] * self.has_action
        return by_action(self, "initial_propensity")

    @compiled
    def choose(self, observation: Observation) -> Integers:
        if self.proportional:
            return self.choose_in_proportion()
        return sample(self.probabilities(observation), self.random.uniform("logit"))

    @compiled
    def learn(self, feedback: Feedback) -> None:
        self.reinforce(feedback)
        if self.parameters.cooling < 1:
            cool(self.temperature, feedback.active, self.parameters.cooling)

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        if self.proportional:
            return self.propensities(as_shares=True)
        return boltzmann(self.propensities(), self.temperature, self.action_counts)

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return first_best(self.propensities(), np.zeros(self.traders), self.action_counts)


class ModifiedRothErev(RothErev):
    """Roth-Erev that also learns from a payoff of zero (Nicolaisen, Petrov and Tesfatsion, 2001).

    With N actions, recency φ and experimentation ε, after action k earns r:

        q_k ← (1 − φ) q_k + r (1 − ε)
        q_j ← (1 − φ) q_j + q_j ε / (N − 1)      for j ≠ k

    Under the original rule a zero payoff shrinks all propensities alike, so a trader whose offers
    are never accepted never changes them. Here the failed action loses ground. Choice is as in
    the original rule.
    """

    name = "modified-roth-erev"
    citation = (
        "Nicolaisen, J., Petrov, V. and Tesfatsion, L. (2001). Market power and efficiency in a "
        "computational electricity market with discriminatory double-auction pricing. IEEE "
        "Transactions on Evolutionary Computation 5(5), 504–523."
    )

    # An unchosen propensity must shrink, so φ > ε / (N − 1): or else play is a coin flip.
    def usual_recency(self) -> Floats:
        spread = (self.parameters.experimentation or 0.0) / np.maximum(self.action_counts - 1, 1)
        return np.maximum(super().usual_recency(), np.minimum(2 * spread, 1.0))

    def usual_experimentation(self, recency: Floats) -> Floats:
        return (self.action_counts - 1) * recency / 4

    def update(self, recency: Floats, experimentation: Floats, spread: Floats) -> Update:
        return Update(
            chosen_keeps=1 - recency,
            chosen_earns=1 - experimentation,
            others_keep=1 - recency + spread,
            others_earn=0.0,
        )
