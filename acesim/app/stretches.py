"""A record of bounded size of a run that goes on and on."""

import numpy as np

from acesim.base.arrays import Array, Integers


class Stretches:
    """A row for every so many rounds. When the rows run out, `every` doubles.

    A row is the sum over its rounds or, with `last`, the value of the last of them.
    """

    def __init__(self, most: int, shape: tuple[int, ...], last: bool = False) -> None:
        self._rows = np.zeros((max(most // 2, 1) * 2, *shape), np.int64 if last else float)
        self._last, self.every, self._played = last, 1, 0

    def add(self, values: Array) -> None:
        """The next rounds, as [rounds, ...]."""
        rows, half = self._rows, len(self._rows) // 2
        while self._played + len(values) > self.every * len(rows):
            if (count := len(self.ends)) % 2 and self._last:
                rows[count] = rows[count - 1]
            rows[:half] = rows[1::2] if self._last else rows[::2] + rows[1::2]
            rows[half:], self.every = 0, 2 * self.every
        first, within = divmod(self._played, self.every)
        starts = np.arange(-within, len(values), self.every).clip(min=0)
        if self._last:
            rows[first : first + len(starts)] = values[np.append(starts[1:], len(values)) - 1]
        else:
            rows[first : first + len(starts)] += np.add.reduceat(values, starts)
        self._played += len(values)

    @property
    def rows(self) -> Array:
        return self._rows[: -(-self._played // self.every)]

    @property
    def ends(self) -> Integers:
        """The last round of each row."""
        return np.minimum(np.arange(1, len(self.rows) + 1) * self.every, self._played)

    def latest(self, rounds: int) -> tuple[int, Array]:
        """The sum of the fewest rows that hold so many last rounds, and how many they hold."""
        first = (self._played - rounds) // self.every
        return self._played - first * self.every, self.rows[first:].sum(axis=0)
