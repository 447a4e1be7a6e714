"""Experience-weighted attraction."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.parameters import Amount, Prices, Share
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.kernels.choice import TIE, boltzmann, first_best, sample
from acesim.kernels.steps import compiled, step
from acesim.rules.attractions import by_action

# The default λ × stakes, over √rounds.
SHARPNESS = 5
SHORTEST_MEMORY = 10
DECAY = f"By default 1 − 1 / √rounds, and at least {1 - 1 / SHORTEST_MEMORY}"


@step
def _attract(
    attractions: Floats, experience: Floats, played: Any, foregone: Floats, keys: Any, room: Floats
) -> None:
    (actions, payoffs, active), (delta, phi, rho) = played, keys
    (traders, width, runs), keep, weight, of_chosen = attractions.shape, room[0], room[1], room[2]
    for trader in range(traders):
        for run in range(runs):
            learns, old = active[trader, run], experience[trader, run]
            new = rho * old + 1
            experience[trader, run] = new if learns else old
            keep[run], weight[run] = phi * old / new if learns else 1.0, learns / new
        for run in range(runs):
            own = attractions[trader, actions[trader, run], run]
            of_chosen[run] = keep[run] * own + weight[run] * payoffs[trader, run]
        for action in range(width):
            row, paid = attractions[trader, action], foregone[trader, action]
            for run in range(runs):
                row[run] = keep[run] * row[run] + delta * weight[run] * paid[run]
        for run in range(runs):
            attractions[trader, actions[trader, run], run] = of_chosen[run]


@step
def _widen(stakes: Floats, payoffs: Floats, counts: Integers, active: Bools, room: Floats) -> None:
    """To the gap between the highest and the lowest payoff of a trader's actions."""
    (traders, runs), high, low = stakes.shape, room[0], room[1]
    for trader in range(traders):
        high[:], low[:] = -np.inf, np.inf
        for action in range(counts[trader]):
            row = payoffs[trader, action]
            for run in range(runs):
                high[run], low[run] = max(high[run], row[run]), min(low[run], row[run])
        for run in range(runs):
            gap = (high[run] - low[run]) * active[trader, run]
            stakes[trader, run] = max(stakes[trader, run], gap)


@step
def _scale(
    stakes: Floats, ranges: Floats, tie: float, sensitivity: float, temperature: Floats
) -> None:
    for trader, whole in enumerate(ranges):
        for run in range(stakes.shape[1]):
            seen = stakes[trader, run]
            temperature[trader, run] = (seen if seen > tie * whole else whole) / sensitivity


class Ewa(Rule):
    """Weighs what it earned against what it could have earned (Camerer and Ho, 1999).

    With experience N, attractions A, and π_j the payoff that action j earned or would have:

        N ← ρ N + 1
        A_j ← (φ N_old A_j + (δ + (1 − δ) [j chosen]) π_j) / N

    Action j is chosen in proportion to exp(λ A_j). With δ = 0, ρ = 0 and N(0) = 1 the attractions
    are Roth-Erev propensities; with δ = 1 and ρ = φ this is weighted fictitious play.
    """

    name = "ewa"
    citation = (
        "Camerer, C. and Ho, T.-H. (1999). Experience-weighted attraction learning in normal "
        "form games. Econometrica 67(4), 827–874."
    )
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
        self._relative_sensitivity = float(keys.relative_sensitivity or SHARPNESS * memory)
        self.worked_out = {"attraction_decay": self._phi, "experience_decay": self._rho}
        if keys.sensitivity is None:
            self.worked_out |= {
                "sensitivity": "the relative sensitivity over the widest gap in payoffs yet seen",
                "relative_sensitivity": self._relative_sensitivity,
            }
        initial = by_action(self, "initial_attraction")
        self.state("attractions", initial.shape, initial)
        self.state("experience", self.traders, self.parameters.initial_experience)
        self.state("stakes", self.traders)

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    @compiled
    def learn(self, feedback: Feedback) -> None:
        keys, foregone, room = self.parameters, feedback.foregone_payoffs, np.empty((3, self.runs))
        played = feedback.action, feedback.payoff, feedback.active
        # With δ = 0 there are no foregone payoffs, and any finite numbers will do.
        others = np.zeros_like(self.attractions) if foregone is None else foregone
        rates = keys.imagination, self._phi, self._rho
        _attract(self.attractions, self.experience, played, others, rates, room)
        if foregone is not None and keys.sensitivity is None:
            # Not the bounds on payoffs, which a buyer of lost load makes far too wide.
            _widen(self.stakes, foregone, self.action_counts, feedback.active, room)

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        sensitivity = self.parameters.sensitivity
        temperature = np.full(self.stakes.shape, 1 / sensitivity if sensitivity else np.inf)
        if sensitivity is None:
            _scale(self.stakes, self.payoff_range, TIE, self._relative_sensitivity, temperature)
        return boltzmann(self.attractions, temperature, self.action_counts)

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return first_best(self.attractions, self.payoff_range, self.action_counts)
