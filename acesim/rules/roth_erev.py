"""Reinforcement learning after Roth and Erev, in its original and modified forms."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import boltzmann, sample
from acesim.core.needs import Feedback, Observation
from acesim.core.parameters import Amounts, Share
from acesim.core.rule import Rule
from acesim.rules.attractions import by_action
from acesim.rules.propensities import PropensityRule, Update


class RothErev(PropensityRule):
    """Repeats what has paid (Roth and Erev, 1995; Erev and Roth, 1998).

    With N actions, recency φ and experimentation ε, after action k earns r:

        q_k ← (1 − φ) q_k + r (1 − ε)
        q_j ← (1 − φ) q_j + r ε / (N − 1)        for j ≠ k

    Action j is chosen in proportion to q_j, or to exp(q_j / T). Proportional choice needs
    r ≥ 0, so a trader that can make a loss measures r from its lowest possible payoff.
    """

    name: ClassVar[str] = "roth-erev"
    fitted: ClassVar[Mapping[str, int] | None] = {
        "recency": 0,
        "experimentation": 0,
        "initial_propensity": 1,
    }

    class Parameters(Rule.Parameters):
        recency: Share = Field(0.1, description="φ: the share of each propensity lost in a round")
        experimentation: Share = Field(0.2, description="ε: the weight given to unchosen actions")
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

    def update(self, recency: float, experimentation: float, spread: Floats) -> Update:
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
        spread = np.where(others > 0, parameters.experimentation / np.maximum(others, 1), 0.0)
        update = self.update(parameters.recency, parameters.experimentation, spread)
        self.declare_propensities(self._initial_propensities(scale), update)
        self.proportional = parameters.choice == "proportional"
        if not self.proportional:
            self.state("temperature", self.traders, parameters.temperature or scale / 10)

    def _initial_propensities(self, scale: Floats) -> Floats:
        if self.parameters.initial_propensity is None:
            return scale[:, None] * self.has_action
        return by_action(self, "initial_propensity")

    def choose(self, observation: Observation) -> Integers:
        if self.proportional:
            return self.proportional_choice
        return sample(self.probabilities(observation), self.random.uniform("logit"))

    def learn(self, feedback: Feedback) -> None:
        self.reinforce(feedback, from_lowest_payoff=self.proportional)
        if not self.proportional and self.parameters.cooling < 1:
            self.temperature[feedback.active] *= self.parameters.cooling

    def probabilities(self, observation: Observation) -> Floats:
        if self.proportional:
            return self.shares()
        return boltzmann(self.propensities(), self.temperature, self.action_counts)

    def greedy(self, observation: Observation) -> Integers:
        return np.where(self.has_action[:, :, None], self.propensities(), -np.inf).argmax(axis=1)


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

    def update(self, recency: float, experimentation: float, spread: Floats) -> Update:
        return Update(
            chosen_keeps=1 - recency,
            chosen_earns=1 - experimentation,
            others_keep=1 - recency + spread,
            others_earn=0.0,
        )
