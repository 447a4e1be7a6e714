"""What traders remember of the last rounds."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core import observed
from acesim.core.component import Component
from acesim.core.market import Market
from acesim.engine.round import Feature, Round
from acesim.kernels.steps import step

# Odd, and about 2⁶⁴ over the golden ratio, so that its powers scatter.
SCATTER = np.int64(-0x61C8864680B583EB)


@step
def _nearest_level(prices: Floats, edges: Floats, levels: Integers) -> None:
    """The level past the last is that of no trade."""
    for run, price in enumerate(prices):
        levels[0, run] = np.searchsorted(edges, price) if price == price else len(edges) + 1


@step
def _append(seen: Integers, rows: Integers, bases: Integers, older: int, codes: Integers) -> None:
    """Forget the oldest round of codes[trader, run], and add seen[rows[digit, viewer], run]."""
    viewers, runs = rows.shape[1], codes.shape[1]
    for viewer in range(viewers):
        for run in range(runs if older > 1 else 0):
            codes[viewer, run] %= older
        for digit in range(len(bases)):
            row, base = np.uint64(rows[digit, viewer]), bases[digit] if digit or older > 1 else 0
            for run in range(runs):
                codes[viewer, run] = codes[viewer, run] * base + seen[row, run]
    for trader in range(viewers, len(codes)):
        for run in range(runs):
            codes[trader, run] = codes[0, run]


@step
def _shift(seen: Integers, rows: Integers, digits: Integers) -> None:
    kept = len(digits) - len(rows)
    for digit in range(len(digits)):
        for viewer in range(digits.shape[1]):
            is_new = digit >= kept
            source = (
                seen[rows[digit - kept, viewer]] if is_new else digits[digit + len(rows), viewer]
            )
            for run in range(len(source)):
                digits[digit, viewer, run] = source[run]


@step
def _hash(digits: Integers, codes: Integers) -> None:
    for trader in range(len(codes)):
        codes[trader], power = 0, np.int64(1)
        for digit in range(len(digits)):
            power *= SCATTER
            for run in range(codes.shape[1]):
                codes[trader, run] += power * digits[digit, min(trader, digits.shape[1] - 1), run]


class Memory(Component, Feature):
    """A digit for each thing seen, with the oldest round and the first trader first.

    A run starts from a random past. The digits are kept as one number, and one by one where
    features are made of them or the number would be too large.
    """

    codes: Integers  # [traders, runs]; past the limit on states, only a hash
    digits: Integers | None = None  # [digits, one for all or each trader, runs]

    def __init__(self, market: Market, with_digits: bool) -> None:
        self._traders, self._rounds = len(market.traders), market.parameters.memory
        self._bases = np.array(observed.digits_of_a_round(market))
        self._fits = observed.are_countable(market)
        self._with_digits = with_digits or not self._fits
        self.count = observed.count_of_pasts(market) if self._fits else 1
        self._rows = np.arange(len(self._bases))[:, None]
        self._of_price = market.parameters.observation == "last-price"
        if self._of_price:
            levels = np.linspace(*market.price_range(), market.parameters.price_levels)
            self._edges: Floats = (levels[:-1] + levels[1:]) / 2
        elif market.watched:
            self._rows = np.array(list(market.watched.values()))

    def setup(self) -> None:
        self.state("codes", self._traders, dtype=np.int64)
        self.codes[:] = self.random.common.integers("past", self.count)
        if self._with_digits:
            bases = np.tile(self._bases, self._rounds)[:, None]
            digits = self.state("digits", (len(bases), self._rows.shape[1]), dtype=np.int64)
            if self._fits:
                place_values = self.count // bases.cumprod(axis=0)
                digits[:] = (self.codes[0] // place_values % bases)[:, None]
            else:
                digits[:] = (self.random.common.uniform("past", len(bases))[0] * bases)[:, None]
                _hash(digits, self.codes)

    def clear(self, round: Round) -> None:
        seen = round.actions
        if self._of_price:
            prices = round.outcome.tallies[round.market.tallies.index("price")]
            _nearest_level(prices, self._edges, seen := np.empty((1, self.runs), np.int64))
        if self.digits is not None:
            _shift(seen, self._rows, self.digits)
        if self._fits:
            _append(seen, self._rows, self._bases, self.count // self._bases.prod(), self.codes)
        else:
            _hash(self.digits, self.codes)
