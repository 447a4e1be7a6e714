"""Each unit's capacity and its value or cost, round by round."""

from collections.abc import Sequence

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.series import Numbers, Series
from acesim.markets.held import Held

# The series are laid side by side this many numbers at a time: all at once would double the memory.
BLOCK = 300_000


class Schedule:
    """One number for each unit, some of which follow a series.

    Attributes:
        now: those of the round last moved to. It is changed in place.
        lowest, highest: over all rounds.
    """

    def __init__(self, given: Sequence[float | Series]) -> None:
        by_series: dict[Numbers, list[int]] = {}
        for unit, each in enumerate(given):
            if isinstance(each, Series):
                by_series.setdefault(each.numbers, []).append(unit)
        self._series = [(np.array(units), numbers) for numbers, units in by_series.items()]
        self.now: Floats = np.array([0.0 if isinstance(x, Series) else x for x in given], float)
        self.lowest, self.highest = self.now.copy(), self.now.copy()
        for units, own in self._series:
            self.now[units], self.lowest[units], self.highest[units] = (
                own[0],
                own.lowest,
                own.highest,
            )
        self.varies = bool(self._series)
        self.period = max(map(len, by_series), default=1)
        self._width = max(1, BLOCK // len(given))
        self._held = Held()

    def _block(self, block: int) -> Floats:
        """[periods, units]."""
        held, table = self._held.block
        if held != block:
            first, after = block * self._width, min((block + 1) * self._width, self.period)
            table = self.now[:, None].repeat(after - first, axis=1)
            for units, own in self._series:
                is_whole = len(own) == self.period
                table[units] = own[
                    slice(first, after) if is_whole else np.arange(first, after) % len(own)
                ]
            table = table.T.copy()
            self._held.keep(block, table)
        return table

    def move_to(self, period: int) -> None:
        if self.varies:
            block, row = divmod(period % self.period, self._width)
            self.now[:] = self._block(block)[row]

    def over(self, periods: Integers) -> Floats:
        """[periods, units]."""
        table = np.empty((len(periods), len(self.now)))
        blocks, rows = np.divmod(periods % self.period, self._width)
        for block in np.unique(blocks).tolist():
            table[blocks == block] = self._block(block)[rows[blocks == block]]
        return table
