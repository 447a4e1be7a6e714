"""The tables `summary` and `endings`, built up piece by piece."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.endings import MEANINGS, NO_LEARNERS, UNKNOWN, Ending, ending_of
from acesim.analysis.manifest import Manifest
from acesim.analysis.rare_outcomes import Reach, allowing_for, are_lumpy, reaches
from acesim.analysis.row_estimates import estimates_of
from acesim.analysis.wrapping import text, wrapped
from acesim.base.arrays import Array
from acesim.base.estimate import Estimate

# Runs are pooled in blocks of this many, however they came, so that no piece size shows in a mean.
BLOCK = 4096
SUMMARISED = ("runs", "gains", "trends")

Rows = Mapping[str, Any]
"""A frame, or its columns as arrays. A trader is then its position."""


class Summary:
    """Give it each case's tables in turn, in the order of their runs.

    A case with none gets rows with n = 0.
    """

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._measures = manifest, list(manifest["summarised"])
        cases, count = len(manifest["cases"]), len(self._measures)
        self._estimates = np.full((cases, count, len(Estimate._fields)), Estimate.of([]))
        self._endings = _before_any_run(manifest)
        self._begin(0)

    def _begin(self, case: int) -> None:
        self._case, self._waiting = case, np.empty((0, len(self._measures)))
        self._is_lumpy: list[bool] = []
        self._evidence: dict[str, list[Rows]] = {"gains": [], "trends": []}

    def add(self, case: int, name: str, rows: Rows) -> None:
        if case != self._case:
            self._close()
            self._begin(case)
        if name in self._evidence and (len(rows["run"]) or not self._evidence[name]):
            self._evidence[name].append(rows)
        if name == "runs":
            values = np.full((len(rows["run"]), len(self._measures)), np.nan)
            for place, measure in enumerate(self._measures):
                values[:, place] = rows.get(measure, np.nan)
            self._waiting = np.vstack([self._waiting, values])
            while len(self._waiting) >= BLOCK:
                self._pool(BLOCK)

    def _pool(self, count: int) -> None:
        block, self._waiting = self._waiting[:count], self._waiting[count:]
        if not block.size:
            return
        self._is_lumpy = self._is_lumpy or are_lumpy(block)
        so_far, found = self._estimates[self._case], estimates_of(block.T)
        if so_far[:, -1].any():
            found = [Estimate(*old).pooled(new) for old, new in zip(so_far, found, strict=True)]
        so_far[:] = found

    def _close(self) -> None:
        self._pool(len(self._waiting))
        if not any(len(own["run"]) for own in self._evidence["trends"]):  # it has no runs
            return
        gains, trends = map(_columns, self._evidence.values())
        if self._endings[self._case].ending != NO_LEARNERS:
            watched = [own["name"] for own in self._manifest["measures"] if own["headline"]]
            entry = self._manifest["cases"][self._case]
            # The runs that a Trader class left to the rules need not be like the others.
            stepped_in = "trader_classes" in entry and np.isnan(gains["gain_by_band"]).any()
            ending = Ending(UNKNOWN) if stepped_in else ending_of(gains, trends, watched)
            if not isinstance(ending.learner, str):
                ending = ending._replace(learner=entry["traders"]["trader"][ending.learner])
            self._endings[self._case] = ending
        if not any(self._is_lumpy):
            return
        estimates = self._estimates[self._case]
        means = dict(zip(self._measures, estimates[:, 0].tolist(), strict=True))
        length = self._manifest["cases"][self._case].get("measured_length", 1.0)
        found: dict[str, Reach] = reaches(self._manifest, means, trends, gains, length)
        for name, own, lumpy in zip(self._measures, estimates, self._is_lumpy, strict=True):
            if lumpy:
                own[:] = allowing_for(Estimate(*own.tolist()), found[name])

    def table(self, name: str) -> pd.DataFrame:
        """One of the two, once all rows are in."""
        self._close()
        self._begin(self._case)
        if name == "endings":
            return _table(self._endings, self._manifest)
        cases, measures, _ = self._estimates.shape
        values = self._estimates.reshape(cases * measures, len(Estimate._fields)).T.copy()
        keys = {"case": np.arange(cases).repeat(measures), "measure": text(self._measures * cases)}
        columns = keys | dict(zip(Estimate._fields, values, strict=True))
        endings = text([own.ending for own in self._endings for _ in range(measures)])
        return wrapped(columns | {"n": values[-1].astype(np.int64), "ending": endings})


def margins(summary: pd.DataFrame) -> pd.Series:
    """For "mean ± margin": the longer side of each interval."""
    return np.maximum(summary["ci_high"] - summary["mean"], summary["mean"] - summary["ci_low"])


def _columns(frames: Sequence[Rows]) -> dict[str, Array]:
    keys = (key for key in frames[0] if key != "case")
    if len(frames) == 1:
        return {key: np.asarray(frames[0][key]) for key in keys}
    return {key: np.concatenate([np.asarray(own[key]) for own in frames]) for key in keys}


def _before_any_run(manifest: Manifest) -> list[Ending]:
    may_learn = (any(own["learners"]) or "trader_classes" in own for own in manifest["cases"])
    return [Ending(UNKNOWN if own else NO_LEARNERS) for own in may_learn]


def _advice(ending: str, entry: Mapping[str, Any]) -> str:
    was_played = ending == UNKNOWN and "error" not in entry
    return (was_played and entry.get("advice_if_unknown")) or MEANINGS[ending][1]


def _table(endings: Sequence[Ending], manifest: Manifest) -> pd.DataFrame:
    columns = dict(zip(Ending._fields, zip(*endings, strict=True), strict=True))
    advice = list(map(_advice, columns["ending"], manifest["cases"]))
    return pd.DataFrame({"case": np.arange(len(endings)), **columns, "advice": advice})


def unknown_endings(manifest: Manifest) -> pd.DataFrame:
    """For a folder that was stored before endings were."""
    return _table(_before_any_run(manifest), manifest)
