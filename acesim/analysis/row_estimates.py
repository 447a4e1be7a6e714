"""The means of many samples at once, with their intervals."""

import math

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.estimate import CONFIDENCE, Estimate


def estimates_of(samples: Floats) -> list[Estimate]:
    """`Estimate.of` each row, to the last bit: NumPy sums a contiguous row as it does a vector."""
    n, nan = samples.shape[1], np.nan
    if n == 1:
        return [Estimate(own, nan, nan, nan, not math.isnan(own)) for own in samples[:, 0].tolist()]
    samples = np.ascontiguousarray(samples)
    gaps, reach = samples - samples[:, :1], Estimate(0, 1, nan, nan, n).margin_at(CONFIDENCE)
    means, sds = (samples[:, 0] + gaps.mean(axis=1)).tolist(), gaps.std(axis=1, ddof=1).tolist()
    return [
        Estimate.of(own) if math.isnan(m) else Estimate(m, sd, m - sd * reach, m + sd * reach, n)
        for own, m, sd in zip(samples, means, sds, strict=True)
    ]
