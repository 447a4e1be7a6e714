"""ε-greedy choice from predicted values."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.parameters import Amount, Share
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.kernels.choice import among_the_best, first_best, sample
from acesim.kernels.steps import compiled, step
from acesim.rules.exploration import USUAL_DECAY, decay_of

TRIES_IN_A_STATE = 20


@step
def _rule_out(values: Floats, is_open: Bools, counts: Integers, open_counts: Floats) -> None:
    for trader, count in enumerate(counts):
        open_counts[trader] = 0.0
        for action in range(count):
            row, opens = values[trader, action], is_open[trader, action]
            for run in range(len(row)):
                row[run] = row[run] if opens[run] else -np.inf
                open_counts[trader, run] += opens[run]


@step
def _explore(chances: Floats, values: Floats, counts: Any, epsilon: Floats, each: Floats) -> None:
    """p_j ← ε / N + (1 − ε) p_j, for the N open actions, whose values are above −∞."""
    action_counts, open_counts = counts
    for trader, count in enumerate(action_counts):
        own, worth, chance = chances[trader], values[trader], epsilon[trader]
        for run in range(len(each)):
            each[run] = chance[run] * (1 / open_counts[trader, run])
        for action in range(count):
            for run in range(len(each)):
                at_random = each[run] if worth[action, run] != -np.inf else 0.0
                own[action, run] = at_random + (1 - chance[run]) * own[action, run]


@step
def _note(features: Floats, active: Bools, chosen_on: Floats) -> None:
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            for feature in range(features.shape[1] if active[trader, run] else 0):
                chosen_on[trader, run, feature] = features[trader, feature, run]


@step
def _fade(epsilon: Floats, kept: float, active: Bools) -> None:
    for trader in range(len(active)):
        for run in range(active.shape[1]):
            epsilon[trader, run] *= kept if active[trader, run] else 1.0


class Predictor(Rule):
    """A subclass predicts what each action is worth, and trains on what it paid."""

    needs = frozenset({Need.FEATURES})
    wants = frozenset({Need.ACTION_MASK})
    fitted: ClassVar[Mapping[str, int] | None] = {"exploration": 0, "learning_rate": 0}

    class Parameters(Rule.Parameters):
        exploration: Share | None = Field(
            None, description="ε, the chance of a random action, at the start. By default 1"
        )
        exploration_decay: Amount | None = Field(
            None,
            description="β: after t rounds of its own, ε is exp(−β t) times that. By default 0 if "
            f"ε is given, and otherwise {USUAL_DECAY}; in a market with states of its own, at "
            f"most 1 / ({TRIES_IN_A_STATE} × actions × states)",
        )

    chance: Floats  # ε
    # [traders, runs, features], at its last choice, which may have been some rounds ago.
    chosen_on: Floats

    def read_market(self, setting: Setting) -> None:
        tries = TRIES_IN_A_STATE * setting.own_states * self.max_actions
        self._quickest_decay = 1 / tries if setting.own_states > 1 else np.inf

    def setup(self) -> None:
        given, decay = self.parameters.exploration, self.parameters.exploration_decay
        decay = decay_of(self, decay, given is not None, self._quickest_decay)
        self._kept = np.exp(-decay)
        self.worked_out = {"exploration": 1.0, "exploration_decay": decay}
        self.worked_out |= {"discount": self.discount_factor}
        self.state("chance", self.traders, 1.0 if given is None else given)
        self.state("chosen_on", (self.traders, self.feature_count), run_axis=1)

    @compiled
    @abstractmethod
    def predict(self, features: Floats) -> Floats:
        """A new array of [traders, actions, runs], from [traders, features, runs]."""

    @compiled
    @abstractmethod
    def train(self, feedback: Feedback) -> None:
        """Update the active traders, whose choices were made on `chosen_on`."""

    def _values(self, observation: Observation) -> tuple[Floats, Floats]:
        """The predictions, with −∞ for actions that are closed; and how many are open."""
        values = self.predict(observation.features)  # type: ignore[arg-type]
        open_counts = np.full(self.chance.shape, self.action_counts[:, None], float)
        if observation.action_mask is not None:
            _rule_out(values, observation.action_mask, self.action_counts, open_counts)
        return values, open_counts

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        (values, open_counts), counts = self._values(observation), self.action_counts
        chances = among_the_best(values, np.zeros(self.traders), counts)
        _explore(chances, values, (counts, open_counts), self.chance, np.empty(self.runs))
        return chances

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return first_best(self._values(observation)[0], np.zeros(self.traders), self.action_counts)

    @compiled
    def choose(self, observation: Observation) -> Integers:
        if self.feature_count:
            _note(observation.features, self.active, self.chosen_on)
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    @compiled
    def learn(self, feedback: Feedback) -> None:
        self.train(feedback)
        _fade(self.chance, self._kept, feedback.active)
