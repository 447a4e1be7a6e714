"""The table `summary`, built up piece by piece."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from acesim.core.estimate import Estimate

# Runs are pooled in blocks of this many, however they came, so that no piece size shows in a mean.
BLOCK = 4096


class Summary:
    """Give it the rows of `runs` in order. A case with none gets rows with n = 0."""

    def __init__(self, measures: Sequence[str], cases: int) -> None:
        self._measures = list(measures)
        self._estimates = np.tile(np.array(Estimate.of([])), (cases, len(measures), 1))
        self._case, self._waiting = 0, np.empty((0, len(measures)))

    def add(self, case: int, runs: pd.DataFrame) -> None:
        if case != self._case:
            self._pool(len(self._waiting))
            self._case = case
        values = runs.reindex(columns=self._measures).to_numpy(float)
        self._waiting = np.vstack([self._waiting, values])
        while len(self._waiting) >= BLOCK:
            self._pool(BLOCK)

    def _pool(self, count: int) -> None:
        if not count:
            return
        block, self._waiting = self._waiting[:count], self._waiting[count:]
        for so_far, sample in zip(self._estimates[self._case], block.T, strict=True):
            so_far[:] = Estimate(*so_far).pooled(Estimate.of(sample))

    def table(self) -> pd.DataFrame:
        self._pool(len(self._waiting))
        cases, measures, _ = self._estimates.shape
        values = self._estimates.reshape(cases * measures, len(Estimate._fields)).T
        columns = {"case": np.arange(cases).repeat(measures), "measure": self._measures * cases}
        columns |= dict(zip(Estimate._fields, values, strict=True))
        return pd.DataFrame(columns | {"n": values[-1].astype(np.int64)})
