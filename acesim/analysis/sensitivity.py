"""Which of the keys that are swept over a range drive each measure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.result_tables import ResultTables
from acesim.analysis.variance_shares import variance_shares
from acesim.base.arrays import Floats
from acesim.base.errors import InputError

FEWEST_POINTS, FEWEST_FOR_A_KEY, MOST_GROUPS_OF_RUNS = 30, 3, 20
MOST_ROWS_AT_ONCE = 1_000_000
COLUMNS = ("measure", "key", "first_order", "ci_low", "ci_high", "sampling_error")


def slices(results: ResultTables) -> Iterator[tuple[dict[str, Any], list[int]]]:
    """The cases that differ only in the ranges, with their values on the other axes."""
    others = [axis for axis in results.axes if axis not in results.manifest["ranges"]]
    found: dict[str, tuple[dict[str, Any], list[int]]] = {}
    for case in results.manifest["cases"]:
        labels = {axis: case["labels"][axis] for axis in others}
        found.setdefault(repr(labels), (labels, []))[1].append(case["case"])
    return iter(found.values())


def has_enough_points(results: ResultTables) -> bool:
    keys = len(results.manifest["ranges"])
    return keys > 0 and len(next(slices(results))[1]) >= max(FEWEST_POINTS, FEWEST_FOR_A_KEY * keys)


def _runs_of(results: ResultTables, cases: list[int]) -> Iterator[pd.DataFrame]:
    """Reading each case on its own is slow, so it is kept for a table too large to hold."""
    if len(results.cases) * results.manifest["runs"] > MOST_ROWS_AT_ONCE:
        return (results.of_case("runs", case) for case in cases)
    rows = results.runs.groupby("case").indices
    return (results.runs.iloc[rows.get(case, [])] for case in cases)


def _left_out(runs: pd.DataFrame, measures: Sequence[str], groups: int) -> Floats:
    """One case's means without each group of runs, as [measures, groups]."""
    values = runs.reindex(columns=measures).to_numpy(float).T
    kept = runs["run"].to_numpy()[:, None] % max(groups, 1) != np.arange(groups)
    counts = np.isfinite(values).astype(float) @ kept
    return np.nan_to_num(values) @ kept / np.where(counts > 0, counts, np.nan)


def sensitivity(results: ResultTables, measures: Sequence[str]) -> pd.DataFrame:
    if not has_enough_points(results):
        raise InputError(
            f"sensitivity needs a sweep over ranges, with {FEWEST_POINTS} points or more, and "
            f"{FEWEST_FOR_A_KEY} for each key"
        )
    keys, summary = results.manifest["ranges"], results.summary.set_index(["measure", "case"])
    runs = results.manifest["runs"]
    groups, rows = min(runs, MOST_GROUPS_OF_RUNS) if runs > 1 else 0, []
    for labels, cases in slices(results):
        swept = {f"sweep.{axis}" if axis in COLUMNS else axis: own for axis, own in labels.items()}
        points = results.cases.loc[cases, keys].to_numpy(float)
        by_case = [_left_out(own, measures, groups) for own in _runs_of(results, cases)]
        for measure, left_out in zip(measures, np.stack(by_case, axis=1), strict=True):
            own = summary.loc[measure].loc[cases]
            means, found = own["mean"].to_numpy(), np.full((len(keys), 4), np.nan)
            # Leaving out the cases with no value would bias the rest, so there is then no index.
            if np.ptp(means) > 1e-9 * np.abs(means).max():
                left_out = np.where(np.isnan(left_out), means[:, None], left_out)
                found[:, :3] = np.transpose(variance_shares(points, means, left_out))
                # An upper bound: cases share their draws, so much of their error is common to all.
                found[:, 3] = np.minimum((own["sd"] ** 2 / own["n"]).mean() / means.var(), 1.0)
            for key, figures in zip(keys, found, strict=True):
                rows.append(swept | dict(zip(COLUMNS, (measure, key, *figures), strict=True)))
    return pd.DataFrame(rows)
