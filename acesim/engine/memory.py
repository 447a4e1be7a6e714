"""What traders observe of the last rounds."""

import math

import numpy as np

from acesim.core import limits
from acesim.core.arrays import Floats, Integers
from acesim.core.component import Component
from acesim.core.kernel import kernel
from acesim.core.market import Market, Outcome

# Odd, and about 2⁶⁴ over the golden ratio, so that its powers scatter.
SCATTER = np.int64(-0x61C8864680B583EB)


@kernel
def _append(codes: Integers, digits: Integers, bases: Integers, older: int) -> None:
    """Forget the oldest round of codes[trader, run], and add this one's digits."""
    viewers, runs = digits.shape[1:]
    for viewer in range(viewers):
        code = codes[viewer]
        if older == 1:
            code[:] = 0
        else:
            for run in range(runs):
                code[run] %= older
        for digit in range(len(bases)):
            seen = digits[digit, viewer]
            for run in range(runs):
                code[run] = code[run] * bases[digit] + seen[run]
    for trader in range(viewers, len(codes)):
        for run in range(runs):
            codes[trader, run] = codes[0, run]


class Memory(Component):
    """A digit for each thing seen, with the oldest round and the first trader first.

    A run starts from a random past. The digits are kept as one number, and one by one where
    features are made of them or the number would be too large.
    """

    codes: Integers  # [traders, runs]; past the limit on states, only a hash
    digits: Integers | None = None  # [digits, one for all or each trader, runs]

    def __init__(self, market: Market, with_digits: bool) -> None:
        self._market = market
        self._bases = np.array(market.observed_digits())
        self._fits = market.memory_magnitude() <= math.log10(limits.STATES / market.state_count)
        self._with_digits = with_digits or not self._fits
        self.count = market.memory_states() if self._fits else 1
        self._older = self.count // int(self._bases.prod()) if self._fits else 0
        self._of_price = market.parameters.observation == "last-price"
        if self._of_price:
            levels = np.linspace(*market.price_range(), market.parameters.price_levels)
            self._edges: Floats = (levels[:-1] + levels[1:]) / 2
            self._price_row = market.tallies.index("price")

    def setup(self) -> None:
        traders = len(self._market.traders)
        self.state("codes", traders, dtype=np.int64)
        self.codes[:] = self.random.common.integers("past", self.count)
        if self._with_digits:
            bases = np.tile(self._bases, self._market.parameters.memory)[:, None]
            viewers = self._market.seen_actions(self.codes).shape[1]
            digits = self.state("digits", (len(bases), viewers), dtype=np.int64)
            if self._fits:
                place_values = self.count // bases.cumprod(axis=0)
                digits[:] = (self.codes[0] // place_values % bases)[:, None]
            else:
                digits[:] = (self.random.common.uniform("past", len(bases))[0] * bases)[:, None]
                self._hash(digits)

    def _hash(self, digits: Integers) -> None:
        self.codes[:] = (digits * np.full((len(digits), 1, 1), SCATTER).cumprod(axis=0)).sum(axis=0)

    def remember(self, actions: Integers, outcome: Outcome) -> None:
        if self._of_price:
            price = np.asarray(outcome.tallies[self._price_row])
            no_trade = len(self._edges) + 1
            seen = np.where(np.isnan(price), no_trade, self._edges.searchsorted(price))[None, None]
        else:
            seen = self._market.seen_actions(actions)
        if self._fits:
            _append(self.codes, seen, self._bases, self._older)
        if self.digits is not None:
            self.digits = np.concatenate([self.digits[len(seen) :], seen])
            if not self._fits:
                self._hash(self.digits)
