"""Which of the keys that are swept over a range drive each measure."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from acesim.core.arrays import Floats
from acesim.core.errors import InputError

if TYPE_CHECKING:
    from acesim.experiment.results import Results

FEWEST_POINTS, MOST_HARMONICS = 30, 10


def slices(results: "Results") -> Iterator[tuple[dict[str, Any], list[int]]]:
    """The cases that differ only in the ranges, with their values on the other axes."""
    others = [axis for axis in results.axes if axis not in results.manifest["ranges"]]
    found: dict[str, tuple[dict[str, Any], list[int]]] = {}
    for case in results.manifest["cases"]:
        labels = {axis: case["labels"][axis] for axis in others}
        found.setdefault(repr(labels), (labels, []))[1].append(case["case"])
    return iter(found.values())


def has_enough_points(results: "Results") -> bool:
    return bool(results.manifest["ranges"]) and len(next(slices(results))[1]) >= FEWEST_POINTS


def _loosely_ranked(points: Floats) -> Floats:
    """RBD-FAST sorts by one key and deals the points alternately to two halves of a wave.

    On a grid, or in a Sobol sample, the other keys would follow that pattern and pass for an effect
    of this one. So equal values are shuffled, and neighbours swap places at random.
    """
    draws = np.random.default_rng(0)
    ranks = np.lexsort((draws.random(points.shape), points), axis=0).argsort(axis=0)
    return ranks + draws.uniform(-3, 3, points.shape)


def sensitivity(results: "Results", measures: Sequence[str]) -> pd.DataFrame:
    """By RBD-FAST (Tarantola, Gatelli and Mara, 2006), which takes any sample or grid."""
    from SALib.analyze import rbd_fast  # slow to import

    if not has_enough_points(results):
        raise InputError(
            f"sensitivity needs a sweep over ranges, with {FEWEST_POINTS} points or more"
        )
    keys, summary = results.manifest["ranges"], results.summary.set_index(["measure", "case"])
    rows = []
    for labels, cases in slices(results):
        points = _loosely_ranked(results.cases.loc[cases, keys].to_numpy(float))
        for measure in measures:
            own = summary.loc[measure].loc[cases]
            means, found = own["mean"].to_numpy(), np.full((2, len(keys)), np.nan)
            # Leaving out the cases with no value would bias the rest, so there is then no index.
            varies = np.ptp(means) > 1e-9 * np.abs(means).max()
            if varies:
                problem = {"num_vars": len(keys), "names": keys}
                harmonics = min(MOST_HARMONICS, len(cases) // 10)
                with np.errstate(invalid="ignore"):  # a resample may not vary
                    indices = rbd_fast.analyze(problem, points, means, M=harmonics, seed=1)
                found = np.array([indices["S1"], indices["S1_conf"]])
            # An upper bound: cases share their draws, so much of their error is the same in all.
            error = (own["sd"] ** 2 / own["n"]).mean() / means.var() if varies else np.nan
            of_all = {"sampling_error": np.minimum(error, 1.0)}
            for key, (share, margin) in zip(keys, found.T, strict=True):
                ends = np.clip([share, share - margin, share + margin], 0, 1)
                row = dict(zip(("first_order", "ci_low", "ci_high"), ends, strict=True))
                rows.append({**labels, "measure": measure, "key": key, **row, **of_all})
    return pd.DataFrame(rows)
