"""Means across runs, with their intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A mean with Student's t interval. What too few runs cannot give is NaN."""

    mean: float
    sd: float
    ci_low: float
    ci_high: float
    n: int

    @classmethod
    def of(cls, sample: ArrayLike) -> "Estimate":
        """Missing values are left out."""
        values = np.asarray(sample, float)
        values = values[~np.isnan(values)]
        n = len(values)
        if n < 2:
            return cls(float(values[0]) if n else np.nan, np.nan, np.nan, np.nan, n)
        # Measured from one run, so that identical runs give exactly their value and no spread.
        gaps = values - values[0]
        mean, sd = float(values[0] + gaps.mean()), float(gaps.std(ddof=1))
        margin = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2)) * sd / n**0.5
        return cls(mean, sd, mean - margin, mean + margin, n)

    @property
    def margin(self) -> float:
        return self.ci_high - self.mean
