"""What follows from an exchange's keys: its units' offers, prices and capacities."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import InputError
from acesim.core.market import Market
from acesim.inputs.series import Numbers, Series
from acesim.markets.exchange.offers import Offers, true_price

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


class Terms:
    """Of the buyers, who come first, and the sellers. Storage comes after them, and is left out.

    A period is a clearing's place in the series, from 0. A pass has `period` of them, and `rounds`
    rounds.
    """

    def __init__(self, market: Market, span: Decimal) -> None:
        self.parameters: Any = market.parameters
        self.units = tuple(own for own in market.units if own.side != "storage")
        self.traders = [own for own in market.traders if own.side != "storage"]
        self.owners = market.owners[: len(self.units)]
        self.buyers = sum(own.side == "buyer" for own in self.units)
        self.clearings = clearings = self.parameters.rows_per_round
        self.prices = UnitValues(true := [true_price(unit) for unit in self.units])
        self.supplies = UnitValues([unit.keys.capacity for unit in self.units])
        self.offers = Offers(self.parameters, self.units, self.traders, self.owners, true, span)
        lengths = sorted(self.prices.lengths | self.supplies.lengths)
        self.period = max([*lengths, clearings])
        self.rounds = self.period // clearings
        if odd := [length for length in lengths if self.period % length]:
            raise InputError(
                f"one series has {self.period:,} rows and another {odd[0]:,}, so they would drift "
                "apart; a shorter one must fit the longest a whole number of times"
            )
        self.block_length = (
            min(self.rounds, max(1, BLOCK // len(self.units) // clearings)) * clearings
        )

    @property
    def rounds_length(self) -> int:
        """A round's figures are so many times its mean clearing's: 1 if they are per hour."""
        return 1 if self.parameters.hours else self.clearings

    @property
    def keenest_prices(self) -> Floats:
        """Each buyer's highest value, and each seller's lowest cost."""
        return np.append(self.prices.highest[: self.buyers], self.prices.lowest[self.buyers :])

    def by_round(self, values: Floats) -> Floats:
        """Each period's value, as the mean over its round."""
        if self.clearings == 1:
            return values
        return values.reshape(-1, self.clearings).mean(axis=1).repeat(self.clearings)

    def block(self, number: int) -> Integers:
        """The periods of one block."""
        first = number * self.block_length
        return np.arange(first, min(first + self.block_length, self.period))

    def sample(self, most: int) -> tuple[Floats, Floats]:
        """The true prices and the capacities of so many periods, of all hours and seasons."""
        periods = np.sort(np.random.default_rng(0).permutation(self.period)[:most])
        return self.prices.rows(periods), self.supplies.over(periods)

    def blocks(self) -> Iterator[Integers]:
        return map(self.block, range(-(-self.period // self.block_length)))
