"""The trembling hand: under a market's `noise`, a choice may come out as any other action."""

from acesim.base.arrays import Bools, Floats, Integers
from acesim.cases.varying.market import by_run
from acesim.core.component import Component
from acesim.engine.round import Feature, Round
from acesim.kernels.steps import step, when


@step
def _tremble(
    actions: Integers, counts: Integers, free: Bools, noise: Floats, draws: Floats
) -> None:
    for trader, count in enumerate(counts):
        for run in range(actions.shape[1]):
            if draws[trader, run] < noise[run] and free[trader, run]:
                # What is left of the draw picks the other action.
                other = (
                    actions[trader, run] + 1 + int(draws[trader, run] / noise[run] * (count - 1))
                )
                actions[trader, run] = other - count * (other >= count)


class Noise(Component, Feature):
    def act(self, round: Round) -> None:
        market = round.market
        if (noise := by_run(market, "noise")) is not None:
            with when(0, round.as_given):
                draws = self.random.uniform("noise")
                _tremble(round.actions, market.action_counts, round.free, noise, draws)
