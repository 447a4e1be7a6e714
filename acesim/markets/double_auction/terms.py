"""What follows from an auction's keys: its rules, and its units' offers, prices and capacities."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import InputError
from acesim.core.market import Market
from acesim.inputs.series import Numbers, Series
from acesim.markets.double_auction.offers import Offers, true_price
from acesim.markets.double_auction.parameters import AuctionParameters

# The series are laid side by side this many numbers at a time: all at once would double the memory.
BLOCK = 100_000


class UnitValues:
    """One number for each unit, some of which follow a series.

    Attributes:
        first: those of the first round.
        lowest, highest: over all rounds.
    """

    def __init__(self, given: Sequence[float | Series]) -> None:
        self._series: dict[Numbers, list[int]] = {}
        for unit, each in enumerate(given):
            if type(each) is Series:
                self._series.setdefault(each.numbers, []).append(unit)
        self.first: Floats = np.array([0.0 if type(x) is Series else x for x in given], float)
        self.lowest, self.highest = self.first.copy(), self.first.copy()
        for own, units in self._series.items():
            self.first[units] = own[0]
            self.lowest[units], self.highest[units] = own.lowest, own.highest
        self.varies, self.lengths = bool(self._series), set(map(len, self._series))

    def over(self, periods: Integers) -> Floats:
        """[periods, units]."""
        table = self.first[None].repeat(len(periods), axis=0)
        places = {length: periods % length for length in self.lengths}
        for own, units in self._series.items():
            numbers = own[places[len(own)]]
            for unit in units:
                table[:, unit] = numbers
        return table

    def rows(self, periods: Integers) -> Floats:
        """The same, but just one row if nothing varies."""
        return self.over(periods) if self.varies else self.first[None]


class Rules(NamedTuple):
    """How offers are matched.

    Attributes:
        residue: a quantity of no more than this share of what has been traded is a rounding error.
    """

    k: float
    pro_rata: bool
    uniform: bool
    residue: float


class AuctionTerms:
    """Buyers come first among the units. A period is a round's place in the series, from 0."""

    def __init__(self, market: Market, span: Decimal) -> None:
        parameters: AuctionParameters = market.parameters
        self.parameters, self.units, self.traders = parameters, market.units, market.traders
        self.owners, self.buyers = market.owners, sum(own.side == "buyer" for own in self.units)
        self.prices = UnitValues(true := [true_price(unit) for unit in self.units])
        self.supplies = UnitValues([unit.keys.capacity for unit in self.units])
        self.offers = Offers(market, true, span)
        lengths = sorted(self.prices.lengths | self.supplies.lengths)
        self.period = max(lengths, default=1)
        if odd := [length for length in lengths if self.period % length]:
            raise InputError(
                f"one series has {self.period:,} rows and another {odd[0]:,}, so they would drift "
                "apart; a shorter one must fit the longest a whole number of times"
            )
        self.block_length = min(self.period, max(1, BLOCK // len(self.units)))
        self.rules = Rules(
            0.0 if parameters.pricing == "pay-as-bid" else float(parameters.k or 0),
            parameters.ties == "pro-rata",
            parameters.pricing == "uniform",
            # A sum of n capacities is off by at most n roundings; the rest allows for typed thirds.
            (len(self.units) + 64) * 2.0**-52,
        )

    def block(self, number: int) -> Integers:
        """The periods of one block."""
        first = number * self.block_length
        return np.arange(first, min(first + self.block_length, self.period))

    def blocks(self) -> Iterator[Integers]:
        return map(self.block, range(-(-self.period // self.block_length)))
