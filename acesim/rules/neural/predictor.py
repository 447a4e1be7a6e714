"""ε-greedy choice from predicted values."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from acesim.core.arrays import Floats, Integers
from acesim.core.choice import among_the_best, sample
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Amount, Share
from acesim.core.rule import Rule, Setting
from acesim.rules.exploration import USUAL_DECAY, decay_of

TRIES_IN_A_STATE = 20


class Predictor(Rule):
    """Its features are arrays of [traders, runs, features], as a learner works lane by lane."""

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
    chosen_on: Floats  # the features of its last choice, which under rare revision are not the last

    def read_market(self, setting: Setting) -> None:
        tries = TRIES_IN_A_STATE * setting.own_states * self.max_actions
        self._quickest_decay = 1 / tries if setting.own_states > 1 else np.inf

    def setup(self) -> None:
        given, decay = self.parameters.exploration, self.parameters.exploration_decay
        self._kept = np.exp(-decay_of(self, decay, given is not None, self._quickest_decay))
        self.state("chance", self.traders, 1.0 if given is None else given)
        self.state("chosen_on", (self.traders, self.feature_count), run_axis=1)

    @abstractmethod
    def predict(self, features: Floats) -> Floats:
        """[traders, runs, actions]."""

    @abstractmethod
    def train(self, feedback: Feedback) -> None:
        """Update the active traders, whose choices were made on `chosen_on`."""

    @staticmethod
    def features_in(observation: Observation) -> Floats:
        features: Any = observation.features
        return np.ascontiguousarray(features.swapaxes(1, 2))

    def open_in(self, observation: Observation) -> Any:
        """[traders, actions, runs]."""
        mask, shape = observation.action_mask, (self.traders, self.max_actions, self.runs)
        return np.broadcast_to(
            self.has_action[:, :, None] & (True if mask is None else mask), shape
        )

    def _best(self, observation: Observation) -> Floats:
        values = self.predict(self.features_in(observation)).swapaxes(1, 2)
        values = np.ascontiguousarray(np.where(self.open_in(observation), values, -np.inf), float)
        return among_the_best(values, np.zeros(self.traders), self.action_counts)

    def probabilities(self, observation: Observation) -> Floats:
        is_open, chance = self.open_in(observation), self.chance[:, None]
        at_random = is_open / is_open.sum(axis=1, keepdims=True)
        return chance * at_random + (1 - chance) * self._best(observation)

    def greedy(self, observation: Observation) -> Integers:
        return self._best(observation).argmax(axis=1)

    def choose(self, observation: Observation) -> Integers:
        np.copyto(self.chosen_on, self.features_in(observation), where=self.active[:, :, None])
        return sample(self.probabilities(observation), self.random.uniform("choice"))

    def learn(self, feedback: Feedback) -> None:
        self.train(feedback)
        np.multiply(self.chance, self._kept, out=self.chance, where=feedback.active)
