"""Each unit's capacity and its value or cost, round by round."""

from collections.abc import Sequence

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.series import Series


class Schedule:
    """One number for each unit, some of which follow a series.

    Attributes:
        now: those of the round last moved to. It is changed in place.
        lowest, highest: over all rounds.
    """

    def __init__(self, given: Sequence[float | Series]) -> None:
        by_series: dict[int, tuple[list[int], Series]] = {}
        for unit, each in enumerate(given):
            if isinstance(each, Series):
                by_series.setdefault(id(each), ([], each))[0].append(unit)
        self.now: Floats = np.array([0.0 if isinstance(x, Series) else x for x in given], float)
        self.lowest, self.highest = self.now.copy(), self.now.copy()
        self._series = [(np.array(own), np.array(each.values)) for own, each in by_series.values()]
        for units, values in self._series:
            self.lowest[units], self.highest[units] = values.min(), values.max()
        self.varies = bool(self._series)
        self.period = max((len(values) for _, values in self._series), default=1)
        self.move_to(0)

    def move_to(self, period: int) -> None:
        for units, values in self._series:
            self.now[units] = values[period % len(values)]

    def over(self, periods: Integers) -> Floats:
        """[periods, units]."""
        table = np.tile(self.now, (len(periods), 1))
        for units, values in self._series:
            table[:, units] = values[periods % len(values), None]
        return table
