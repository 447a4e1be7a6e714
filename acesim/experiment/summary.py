"""The tables `summary` and `endings`, built up piece by piece."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from acesim.core.arrays import Array
from acesim.core.estimate import Estimate
from acesim.experiment.endings.labels import MEANINGS, NO_LEARNERS, UNKNOWN, Ending, ending_of
from acesim.experiment.manifest import Manifest
from acesim.experiment.rare_outcomes import Reach, allowing_for, is_lumpy, reaches

# Runs are pooled in blocks of this many, however they came, so that no piece size shows in a mean.
BLOCK = 4096


class Summary:
    """Give it each case's tables in turn, in the order of their runs.

    A case with none gets rows with n = 0.
    """

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._measures = manifest, list(manifest["summarised"])
        cases, count = len(manifest["cases"]), len(self._measures)
        self._estimates = np.tile(np.array(Estimate.of([])), (cases, count, 1))
        self._endings = _before_any_run(manifest)
        self._begin(0)

    def _begin(self, case: int) -> None:
        self._case, self._waiting = case, np.empty((0, len(self._measures)))
        self._is_lumpy: list[bool] = []
        self._evidence: dict[str, list[pd.DataFrame]] = {"gains": [], "trends": []}

    def add(self, case: int, name: str, rows: pd.DataFrame) -> None:
        if case != self._case:
            self._close()
            self._begin(case)
        if name in self._evidence and (len(rows) or not self._evidence[name]):
            self._evidence[name].append(rows)
        if name == "runs":
            values = rows.reindex(columns=self._measures).to_numpy(float)
            self._waiting = np.vstack([self._waiting, values])
            while len(self._waiting) >= BLOCK:
                self._pool(BLOCK)

    def _pool(self, count: int) -> None:
        if not count:
            return
        block, self._waiting = self._waiting[:count], self._waiting[count:]
        self._is_lumpy = self._is_lumpy or [is_lumpy(sample) for sample in block.T]
        for so_far, sample in zip(self._estimates[self._case], block.T, strict=True):
            so_far[:] = Estimate(*so_far).pooled(Estimate.of(sample))

    def _close(self) -> None:
        self._pool(len(self._waiting))
        if not self._is_lumpy:
            return
        gains, trends = map(_columns, self._evidence.values())
        if self._endings[self._case].ending != NO_LEARNERS:
            watched = [own["name"] for own in self._manifest["measures"] if own["headline"]]
            self._endings[self._case] = ending_of(gains, trends, watched)
        estimates = self._estimates[self._case]
        means = dict(zip(self._measures, estimates[:, 0].tolist(), strict=True))
        found: dict[str, Reach] = reaches(self._manifest, means, trends, gains)
        for name, own, lumpy in zip(self._measures, estimates, self._is_lumpy, strict=True):
            own[:] = allowing_for(Estimate(*own), found[name]) if lumpy else own

    def tables(self) -> dict[str, pd.DataFrame]:
        self._close()
        cases, measures, _ = self._estimates.shape
        values = self._estimates.reshape(cases * measures, len(Estimate._fields)).T
        columns = {"case": np.arange(cases).repeat(measures), "measure": self._measures * cases}
        columns |= dict(zip(Estimate._fields, values, strict=True))
        endings = [own.ending for own in self._endings for _ in range(measures)]
        summary = pd.DataFrame(columns | {"n": values[-1].astype(np.int64), "ending": endings})
        return {"summary": summary, "endings": _table(self._endings)}


def margins(summary: pd.DataFrame) -> pd.Series:
    """For "mean ± margin": the longer side of each interval."""
    return np.maximum(summary["ci_high"] - summary["mean"], summary["mean"] - summary["ci_low"])


def _columns(frames: Sequence[pd.DataFrame]) -> dict[str, Array]:
    return {key: np.concatenate([own[key].to_numpy() for own in frames]) for key in frames[0]}


def _before_any_run(manifest: Manifest) -> list[Ending]:
    return [Ending(UNKNOWN if any(own["learners"]) else NO_LEARNERS) for own in manifest["cases"]]


def _table(endings: Sequence[Ending]) -> pd.DataFrame:
    table = pd.DataFrame(endings).assign(advice=[MEANINGS[own.ending][1] for own in endings])
    table.insert(0, "case", np.arange(len(endings)))
    return table


def unknown_endings(manifest: Manifest) -> pd.DataFrame:
    """For a folder that was stored before endings were."""
    return _table(_before_any_run(manifest))
