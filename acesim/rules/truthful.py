"""Trading at true cost or value."""

from acesim.base.arrays import Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule
from acesim.kernels.steps import compiled


class Truthful(Rule):
    """Always offers its true cost or value.

    offer = cost for a seller and value for a buyer, held within the market's floor and cap.
    """

    name = "truthful"
    needs = frozenset({Need.TRUTHFUL_ACTION})
    learns = False

    @compiled
    def choose(self, observation: Observation) -> Integers:
        return self.truthful_action[:, None]

    @compiled
    def learn(self, feedback: Feedback) -> None:
        pass

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        return self.choose(observation).repeat(self.runs, axis=1)
