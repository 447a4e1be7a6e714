"""Experience-weighted attraction."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import TIE, among_the_best, boltzmann, sample
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Amount, Prices, Share
from acesim.core.rule import Rule
from acesim.rules.attractions import blend, by_action, spread

# Much less leaves play noisy, and much more locks in early choices.
SENSITIVITY_TIMES_STAKES = 50.0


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
        imagination: Share = Field(0.5, description="δ: the weight of payoffs that were foregone")
        attraction_decay: Share = Field(0.9, description="φ: the share of an attraction kept")
        experience_decay: Share = Field(0.9, description="ρ: the share of experience kept")
        initial_experience: Amount = Field(1.0, description="N at the start")
        initial_attraction: Prices = Field(
            0.0, description="A at the start: one number, or one for each action"
        )
        sensitivity: Amount | None = Field(
            None,
            description=f"λ. By default {SENSITIVITY_TIMES_STAKES:g} over the stakes: the widest "
            "gap that the trader has seen between its actions' payoffs in one round, or until "
            "it sees one, its range of payoffs",
        )

    parameters: Parameters
    attractions: Floats  # [traders, actions, runs]
    experience: Floats
    stakes: Floats

    @classmethod
    def needs_with(cls, parameters: Any) -> frozenset[Need]:
        return frozenset({Need.FOREGONE_PAYOFFS} if parameters.imagination else ())

    def setup(self) -> None:
        initial = by_action(self, "initial_attraction")
        self.state("attractions", initial.shape, initial)
        self.state("experience", self.traders, self.parameters.initial_experience)
        self.state("stakes", self.traders)

    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    def learn(self, feedback: Feedback) -> None:
        keys, active, foregone = self.parameters, feedback.active, feedback.foregone_payoffs
        experience = keys.experience_decay * self.experience + 1
        keep = np.where(active, keys.attraction_decay * self.experience / experience, 1.0)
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
            temperature = np.where(seen, self.stakes, ranges) / SENSITIVITY_TIMES_STAKES
        else:
            temperature = np.full(self.stakes.shape, 1 / sensitivity if sensitivity else np.inf)
        return boltzmann(self.attractions, temperature, self.action_counts)

    def greedy(self, observation: Observation) -> Integers:
        best = among_the_best(self.attractions, self.payoff_range, self.action_counts)
        return best.argmax(axis=1)
