"""Widens an interval where most runs agree, and so may all have missed a rare outcome.

An outcome that none of n runs shows can still have a chance of 3 / n, at 95% confidence.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from acesim.analysis.manifest import Manifest
from acesim.base.arrays import Array, Floats
from acesim.base.estimate import Estimate
from acesim.engine import totals

UNSEEN_RUNS = 3
# A spread is due to a few runs if this share of them, or less, carries it. Of a normal sample, 1/3.
FEW = 0.1
ROUNDING = 1e-9
IN_PAYOFFS = ("regret", "largest_regret", "deviation_gain")


class Reach(NamedTuple):
    """How far a rare run may lie from the others, and the values that it stays within."""

    distance: float
    least: float = -math.inf
    most: float = math.inf


def are_lumpy(samples: Floats) -> list[bool]:
    """For each column, whether most runs agree exactly, or a few make nearly all the spread."""
    if len(samples) < 2:
        return [False] * samples.shape[1]
    values, counts = np.sort(samples, axis=0), (~np.isnan(samples)).sum(axis=0)
    middles = values[np.minimum(counts // 2, len(values) - 1), np.arange(len(counts))]
    agree = 2 * (np.abs(values - middles) <= ROUNDING * np.abs(middles)).sum(axis=0) > counts
    gaps = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(counts, 1))
    squares = (gaps / np.abs(gaps).max(axis=0, initial=1e-300)) ** 2
    are_few = squares.sum(axis=0) ** 2 <= FEW * counts * (squares**2).sum(axis=0)
    return ((counts > 1) & (agree | are_few)).tolist()


def reaches(
    manifest: Manifest,
    means: Mapping[str, float],
    trends: Mapping[str, Array],
    gains: Mapping[str, Array],
    length: float,
) -> dict[str, Reach]:
    """For each measure that has a mean, from the case's rows of `trends` and `gains`.

    It is the spread of the runs where that was widest, as a rule before anyone had learned. So it
    is 0 where chance moves nothing. A total is its mean times `length`.
    """
    runs = len(np.unique(trends["run"]))
    names = [name for name in means if name in trends]
    values = np.reshape(
        [trends[name] for name in names], (len(names), runs, len(trends["run"]) // runs)
    )
    found = dict(zip(names, _of_rounds(values), strict=True))
    is_random = any(own.distance for own in found.values())
    stakes = np.nan_to_num(gains["stakes"]).sum() / max(len(gains["stakes"]), 1)
    shares = {own["name"] for own in manifest["run_measures"] if own["unit"] == "share"}
    for name in means.keys() - found.keys():
        if name.removeprefix("cycle_") in trends:
            found[name] = found[name.removeprefix("cycle_")]
        elif name.removeprefix(totals.PREFIX) in trends:
            found[name] = Reach(*(length * own for own in found[name.removeprefix(totals.PREFIX)]))
        elif name in shares:
            found[name] = Reach(1.0 * is_random, 0.0, 1.0)
        else:
            found[name] = Reach(
                is_random * (stakes if name in IN_PAYOFFS else abs(means[name]) or 1)
            )
    return found


def _of_rounds(values: Floats) -> list[Reach]:
    """From [measures, runs, stretches of rounds]."""
    known = ~np.isnan(values)
    counts, values = np.maximum(known.sum(axis=1, keepdims=True), 1), np.where(known, values, 0.0)
    gaps = (values - values.sum(axis=1, keepdims=True) / counts) * known
    spreads = (gaps**2 / counts).sum(axis=1).max(axis=1) ** 0.5
    spreads *= spreads > ROUNDING * np.abs(values).max(axis=(1, 2))
    least = values.min(axis=(1, 2), where=known, initial=np.inf)
    most = values.max(axis=(1, 2), where=known, initial=-np.inf)
    return list(map(Reach, spreads.tolist(), least.tolist(), most.tolist()))


def allowing_for(estimate: Estimate, reach: Reach) -> Estimate:
    """The interval is never narrower than Student's, and so need not be symmetric."""
    margin = math.hypot(estimate.margin, UNSEEN_RUNS * reach.distance / estimate.n)
    low = min(estimate.ci_low, max(estimate.mean - margin, reach.least))
    high = max(estimate.ci_high, min(estimate.mean + margin, reach.most))
    return estimate._replace(ci_low=low, ci_high=high)
