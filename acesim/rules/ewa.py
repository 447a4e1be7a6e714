"""Experience-weighted attraction."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import TIE, among_the_best, boltzmann, sample
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Amount, Prices, Share
from acesim.core.rule import Rule, Setting
from acesim.rules.attractions import blend, by_action, spread

# The default λ × stakes, over √rounds.
SHARPNESS = 5
SHORTEST_MEMORY = 10
DECAY = f"By default 1 − 1 / √rounds, and at least {1 - 1 / SHORTEST_MEMORY}"


class Ewa(Rule):
    """Weighs what it earned against what it could have earned (Camerer and Ho, 1999).

    With experience N, attractions A, and π_j the payoff that action j earned or would have:

        N ← ρ N + 1
        A_j ← (φ N_old A_j + (δ + (1 − δ) [j chosen]) π_j) / N

    Action j is chosen in proportion to exp(λ A_j). With δ = 0, ρ = 0 and N(0) = 1 the attractions
    are Roth-Erev propensities; with δ = 1 and ρ = φ this is weighted fictitious play.
    """

    name = "ewa"
    fitted: ClassVar[Mapping[str, int] | None] = {
        "imagination": 0,
        "attraction_decay": 0,
        "experience_decay": 0,
        "sensitivity": -1,
    }

    class Parameters(Rule.Parameters):
        imagination: Share = Field(
            1.0,
            description="δ: the weight of payoffs that were foregone. Below 1, a trader can settle "
            "on an action that pays less than another",
        )
        attraction_decay: Share | None = Field(
            None, description=f"φ: the share of an attraction kept. {DECAY}"
        )
        experience_decay: Share | None = Field(
            None, description="ρ: the share of experience kept. By default φ"
        )
        initial_experience: Amount = Field(1.0, description="N at the start")
        initial_attraction: Prices = Field(
            0.0, description="A at the start: one number, or one for each action"
        )
        sensitivity: Amount | None = Field(
            None,
            description="λ. By default `relative_sensitivity` over the stakes: the widest gap that "
            "the trader has seen between its actions' payoffs in one round, or until it sees one, "
            "its range of payoffs",
        )
        relative_sensitivity: float | None = Field(
            None, gt=0, description=f"λ × the stakes. By default {SHARPNESS} √rounds"
        )

        @field_validator("relative_sensitivity")
        @classmethod
        def _has_an_effect(cls, value: float | None, info: ValidationInfo) -> float | None:
            if value is not None and info.data.get("sensitivity") is not None:
                raise ValueError("has no effect where sensitivity is given")
            return value

    parameters: Parameters
    attractions: Floats  # [traders, actions, runs]
    experience: Floats
    stakes: Floats

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        return frozenset({Need.FOREGONE_PAYOFFS} if self.parameters.imagination else ())

    def setup(self) -> None:
        keys, memory = self.parameters, max(self.planned_rounds**0.5, SHORTEST_MEMORY)
        self._phi = 1 - 1 / memory if keys.attraction_decay is None else keys.attraction_decay
        self._rho = self._phi if keys.experience_decay is None else keys.experience_decay
        self._relative_sensitivity = keys.relative_sensitivity or SHARPNESS * memory
        initial = by_action(self, "initial_attraction")
        self.state("attractions", initial.shape, initial)
        self.state("experience", self.traders, self.parameters.initial_experience)
        self.state("stakes", self.traders)

    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    def learn(self, feedback: Feedback) -> None:
        keys, active, foregone = self.parameters, feedback.active, feedback.foregone_payoffs
        experience = self._rho * self.experience + 1
        keep = np.where(active, self._phi * self.experience / experience, 1.0)
        weight = active / experience
        np.copyto(self.experience, experience, where=active)

        chosen = (np.arange(self.traders)[:, None], feedback.action, np.arange(self.runs))
        of_chosen = keep * self.attractions[chosen] + weight * feedback.payoff
        if foregone is None:
            self.attractions *= keep[:, None]
        else:
            blend(self.attractions, keep, foregone, keys.imagination * weight)
            if keys.sensitivity is None:
                # Not the bounds on payoffs, which a buyer of lost load makes far too wide.
                gaps = spread(foregone, self.action_counts) * active
                np.maximum(self.stakes, gaps, out=self.stakes)
        self.attractions[chosen] = of_chosen

    def probabilities(self, observation: Observation) -> Floats:
        sensitivity, ranges = self.parameters.sensitivity, self.payoff_range[:, None]
        if sensitivity is None:
            seen = self.stakes > TIE * ranges
            temperature = np.where(seen, self.stakes, ranges) / self._relative_sensitivity
        else:
            temperature = np.full(self.stakes.shape, 1 / sensitivity if sensitivity else np.inf)
        return boltzmann(self.attractions, temperature, self.action_counts)

    def greedy(self, observation: Observation) -> Integers:
        best = among_the_best(self.attractions, self.payoff_range, self.action_counts)
        return best.argmax(axis=1)
