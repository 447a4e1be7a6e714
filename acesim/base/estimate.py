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
        return cls._with_interval(mean, sd, n)

    @classmethod
    def _with_interval(cls, mean: float, sd: float, n: int) -> "Estimate":
        margin = sd * _reach(n, CONFIDENCE)
        return cls(mean, sd, mean - margin, mean + margin, n)

    def pooled(self, other: "Estimate") -> "Estimate":
        """Of both samples together."""
        if not self.n or not other.n:
            return self if self.n else other
        n, gap = self.n + other.n, other.mean - self.mean
        squares = sum(own.sd**2 * (own.n - 1) for own in (self, other) if own.n > 1)
        squares += gap**2 * self.n * other.n / n
        return self._with_interval(self.mean + gap * other.n / n, (squares / (n - 1)) ** 0.5, n)

    @property
    def margin(self) -> float:
        return self.ci_high - self.mean

    def margin_at(self, confidence: float) -> float:
        return self.sd * _reach(self.n, confidence)


def _reach(n: int, confidence: float) -> float:
    """Student's margin, in standard deviations of the sample."""
    return float(stdtrit(n - 1, (1 + confidence) / 2)) / n**0.5 if n > 1 else np.nan
