"""Choosing with no regard to payoffs."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.needs import Feedback, Observation
from acesim.core.rule import Rule
from acesim.kernels.steps import compiled


class Random(Rule):
    """Picks any of its actions with equal chance, afresh each round.

    p_j = 1 / N. On an auction's usual grid no offer makes a loss, as with the zero-intelligence
    traders of Gode and Sunder (1993). But theirs offer again until they trade, so one sealed offer
    a round does not give their near-full efficiency.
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
