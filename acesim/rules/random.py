"""Choosing with no regard to payoffs."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.needs import Feedback, Observation
from acesim.core.rule import Rule
from acesim.kernels.steps import compiled


class Random(Rule):
    """Picks any of its actions with equal chance, afresh each round.

    p_j = 1 / N. On an auction's grid, where no offer makes a loss, this is the constrained
    zero-intelligence trader of Gode and Sunder (1993).
    """

    name = "random"
    learns = False

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return self.random.integers("choice", self.action_counts)

    @compiled
    def learn(self, feedback: Feedback) -> None:
        pass

    def probabilities(self, observation: Observation) -> Floats:
        chances = self.has_action / self.action_counts[:, None]
        return np.broadcast_to(chances[:, :, None], (*chances.shape, self.runs))
