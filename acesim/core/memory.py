"""What traders observe of the last rounds, as one number."""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.component import Component
from acesim.core.kernel import kernel
from acesim.core.market import Market, Outcome


@kernel
def _append(codes: Integers, digits: Integers, bases: Integers, older: int) -> None:
    """Forget the oldest round of codes[trader, run], and add this one's digits[digit, run]."""
    code = codes[0]
    if older == 1:
        code[:] = 0
    else:
        for run in range(len(code)):
            code[run] %= older
    for digit in range(len(bases)):
        for run in range(len(code)):
            code[run] = code[run] * bases[digit] + digits[digit, run]
    for trader in range(1, len(codes)):
        for run in range(len(code)):
            codes[trader, run] = code[run]


class Memory(Component):
    """The code has a digit for each thing seen, with the oldest round and the first trader first.

    A run starts from a random past.
    """

    codes: Integers  # [traders, runs]

    def __init__(self, market: Market) -> None:
        self._market = market
        self._bases = np.array(market.observed_digits())
        self.count = market.memory_states()
        self._older = self.count // int(self._bases.prod())
        self._of_price = market.parameters.observation == "last-price"
        if self._of_price:
            levels = np.linspace(*market.price_range(), market.parameters.price_levels)
            self._edges: Floats = (levels[:-1] + levels[1:]) / 2
            self._price_row = market.tallies.index("price")

    def setup(self) -> None:
        self.state("codes", len(self._market.traders), dtype=np.int64)
        self.codes[:] = self.random.common.integers("past", self.count)

    def remember(self, actions: Integers, outcome: Outcome) -> None:
        if self._of_price:
            price = np.asarray(outcome.tallies[self._price_row])
            no_trade = len(self._edges) + 1
            actions = np.where(np.isnan(price), no_trade, self._edges.searchsorted(price))[None]
        _append(self.codes, actions, self._bases, self._older)
