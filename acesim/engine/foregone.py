"""What the actions that were not played would have paid."""

from acesim.base.arrays import Bools, Floats, Integers
from acesim.core.market import Market, shape_of, takes_wanted
from acesim.core.needs import Need
from acesim.engine.round import Feature, Round, result_of
from acesim.kernels.draws import Clock
from acesim.kernels.steps import when


def foregone_payoffs(market: Market, actions: Integers, wanted: Bools) -> Floats:
    """[traders, actions, runs], right at least for the traders that are `wanted`."""
    given = (actions, wanted) if takes_wanted(type(market)) else (actions,)
    return result_of(
        market.foregone_payoffs, shape_of(Need.FOREGONE_PAYOFFS, market), float, *given
    )


class Foregone(Feature):
    """In every round, or else only in those that may be measured."""

    def __init__(self, wanted: Bools, in_every_round: bool) -> None:
        self.wanted, self.in_every_round = wanted, in_every_round

    def forked(self, earlier: list[Feature], clock: Clock, kept: Integers) -> "Foregone | None":
        return self if self.in_every_round else None  # a fork has no regret

    def act(self, round: Round) -> None:
        if not self.in_every_round:
            round.foregone_from = round.measured_from
        with when(round.now, round.foregone_from):
            round.foregone = foregone_payoffs(round.market, round.actions, self.wanted)
