"""Each unit's capacity and its value or cost, round by round."""

from collections.abc import Sequence

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.series import Numbers, Series

# The series are laid side by side this many numbers at a time: all at once would double the memory.
BLOCK = 500_000


class Schedule:
    """One number for each unit, some of which follow a series.

    Attributes:
        now: those of the round last moved to. It is changed in place.
        lowest, highest: over all rounds.
    """

    def __init__(self, given: Sequence[float | Series]) -> None:
        series = {unit: own.numbers for unit, own in enumerate(given) if isinstance(own, Series)}
        columns: dict[Numbers, int] = {}
        self._units = np.array(list(series), np.int64)
        self._columns = np.array(
            [columns.setdefault(own, len(columns)) for own in series.values()], np.int64
        )
        self._series = list(columns)
        self.now: Floats = np.array([0.0 if isinstance(x, Series) else x for x in given], float)
        self.lowest, self.highest = self.now.copy(), self.now.copy()
        self.lowest[self._units] = [own.lowest for own in series.values()]
        self.highest[self._units] = [own.highest for own in series.values()]
        self.now[self._units] = [own[0] for own in series.values()]
        self.varies = bool(series)
        self.period = max(map(len, self._series), default=1)
        self._width = max(1, BLOCK // max(len(self._series), 1))
        self._held: tuple[int, Floats] = (-1, np.empty(0))

    def _block(self, block: int) -> Floats:
        """[periods, different series]."""
        if self._held[0] != block:
            periods = np.arange(block * self._width, min((block + 1) * self._width, self.period))
            rows = [
                own[
                    periods % len(own)
                    if len(own) < self.period
                    else slice(periods[0], periods[-1] + 1)
                ]
                for own in self._series
            ]
            self._held = block, np.column_stack(rows)
        return self._held[1]

    def move_to(self, period: int) -> None:
        if self.varies:
            block, row = divmod(period % self.period, self._width)
            self.now[self._units] = self._block(block)[row].take(self._columns)

    def over(self, periods: Integers) -> Floats:
        """[periods, units]."""
        table = np.tile(self.now, (len(periods), 1))
        blocks, rows = np.divmod(periods % self.period, self._width)
        for block in np.unique(blocks).tolist() if self.varies else ():
            (own,) = (blocks == block).nonzero()
            table[own[:, None], self._units] = self._block(block)[rows[own]].take(self._columns, 1)
        return table
