"""Widens an interval where most runs agree, and so may all have missed a rare outcome.

An outcome that none of n runs shows can still have a chance of 3 / n, at 95% confidence.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Array, Floats
from acesim.core.estimate import Estimate
from acesim.experiment.manifest import Manifest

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


def is_lumpy(sample: Floats) -> bool:
    """Whether most runs agree exactly, or a few make nearly all the spread."""
    values = np.sort(sample[~np.isnan(sample)])
    if len(values) < 2:
        return False
    middle = values[len(values) // 2]
    if 2 * (np.abs(values - middle) <= ROUNDING * abs(middle)).sum() > len(values):
        return True
    squares = ((values - values.mean()) / (values[-1] - values[0])) ** 2
    return bool(squares.sum() ** 2 <= FEW * len(values) * (squares**2).sum())


def reaches(
    manifest: Manifest,
    means: Mapping[str, float],
    trends: Mapping[str, Array],
    gains: Mapping[str, Array],
) -> dict[str, Reach]:
    """For each measure that has a mean, from the case's rows of `trends` and `gains`.

    It is the spread of the runs where that was widest, as a rule before anyone had learned. So it
    is 0 where chance moves nothing.
    """
    runs = len(np.unique(trends["run"]))
    found = {name: _of_rounds(trends[name].reshape(runs, -1)) for name in means if name in trends}
    is_random = any(own.distance for own in found.values())
    stakes = np.nan_to_num(gains["stakes"]).sum() / max(len(gains["stakes"]), 1)
    shares = {own["name"] for own in manifest["run_measures"] if own["unit"] == "share"}
    for name in means.keys() - found.keys():
        if name.removeprefix("cycle_") in trends:
            found[name] = found[name.removeprefix("cycle_")]
        elif name in shares:
            found[name] = Reach(1.0 * is_random, 0.0, 1.0)
        else:
            found[name] = Reach(
                is_random * (stakes if name in IN_PAYOFFS else abs(means[name]) or 1)
            )
    return found


def _of_rounds(values: Floats) -> Reach:
    """From [runs, stretches of rounds]."""
    known = ~np.isnan(values)
    if not known.any():
        return Reach(0.0)
    counts = np.maximum(known.sum(axis=0), 1)
    gaps = np.where(known, values - np.nansum(values, axis=0) / counts, 0.0)
    spread = float(((gaps**2).sum(axis=0) / counts).max() ** 0.5)
    least, most = float(values[known].min()), float(values[known].max())
    return Reach(spread if spread > ROUNDING * max(-least, most) else 0.0, least, most)


def allowing_for(estimate: Estimate, reach: Reach) -> Estimate:
    """The interval is never narrower than Student's, and so need not be symmetric."""
    margin = math.hypot(estimate.margin, UNSEEN_RUNS * reach.distance / estimate.n)
    low = min(estimate.ci_low, max(estimate.mean - margin, reach.least))
    high = max(estimate.ci_high, min(estimate.mean + margin, reach.most))
    return estimate._replace(ci_low=low, ci_high=high)
