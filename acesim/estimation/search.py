"""Maximum likelihood in the unit cube, from a function that gives each subject's log-likelihood."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import optimize, stats

from acesim.base.arrays import Bools, Floats

BySubject = Callable[[Floats], Floats]
Weights = Floats | float

POINTS_FOR_A_START = 8
# A scan tries so many values of a key, and then looks closer between the best one's neighbours.
SCANS, MOST_SCANS = (81, 11), 3
POINTS_REMEMBERED = 256


class Surface:
    """The likelihood over the cube.

    Attributes:
        stepwise: the keys along which it moves only in jumps, as the learning rate of a rule that
            plays its best action does. A gradient says nothing there, so they are scanned.
    """

    def __init__(self, likelihoods: BySubject, usual: Floats) -> None:
        self.usual = usual
        self._at = lru_cache(POINTS_REMEMBERED)(lambda *point: likelihoods(np.array(point)))
        nearby = [usual + shift for shift in (-0.01, 0.0, 0.01)]
        level = [
            sum(self.total(point) == self.total(point + nudge) for point in nearby)
            for nudge in 1e-7 * np.eye(len(usual))
        ]
        self.stepwise: Bools = np.array(level, np.int64) >= 2

    def __call__(self, point: Floats) -> Floats:
        """Each subject's log-likelihood."""
        return self._at(*point.tolist())

    def total(self, point: Floats, weights: Weights = 1.0) -> float:
        return float((self(point) * weights).sum())

    def highest(self, starts: int, seed: int) -> Floats:
        """From the usual point, and from the best of many that are spread over the cube."""
        if not len(self.usual):
            return self.usual
        spread = stats.qmc.LatinHypercube(len(self.usual), seed=seed)
        points = sorted(spread.random(POINTS_FOR_A_START * starts), key=self.total, reverse=True)
        return max(map(self.climb, [self.usual, *points[: starts - 1]]), key=self.total)

    def climb(self, point: Floats, weights: Weights = 1.0, held: int | None = None) -> Floats:
        """To a peak of the subjects' weighted sum, with one key `held` where it is."""
        free = np.arange(len(point)) != held
        smooth = free & ~self.stepwise
        point = self._by_gradient(point, weights, smooth)
        for _ in range(MOST_SCANS):
            before = self.total(point, weights)
            for key in np.flatnonzero(free & self.stepwise).tolist():
                # The first of equals is kept, so a key that does nothing stays where it is.
                tried = [point, *self.scan(point, key, weights)]
                point = max(tried, key=lambda each: self.total(each, weights))
            if self.total(point, weights) == before:
                break
            point = self._by_gradient(point, weights, smooth)
        return point

    def scan(self, point: Floats, key: int, weights: Weights = 1.0) -> list[Floats]:
        """Points that differ from this one in the key alone."""
        tried, low, high = list[Floats](), 0.0, 1.0
        for count in SCANS:
            values, gap = np.linspace(low, high, count, retstep=True)
            tried += [moved(point, key, value) for value in values]
            best = max(tried, key=lambda each: self.total(each, weights))[key]
            low, high = max(best - gap, 0.0), min(best + gap, 1.0)
        return tried

    def _by_gradient(self, start: Floats, weights: Weights, keys: Bools) -> Floats:
        if not keys.any():
            return start
        # The first step is as long as the gradient. One across the cube would land on a plateau.
        scale = 30.0
        size = abs(self.total(start, weights)) ** 0.5 or 1.0
        found = optimize.minimize(
            lambda own: -self.total(moved(start, keys, own / scale), weights) / size,
            start[keys] * scale,
            method="L-BFGS-B",
            bounds=[(0, scale)] * keys.sum(),
            options={"eps": 1e-5, "ftol": 1e-8, "maxiter": 200},
        )
        return moved(start, keys, found.x / scale)

    def held_out(self, peak: Floats, folds: int, seed: int) -> float:
        """Each subject is scored at the estimates from the folds that it is not in."""
        subjects = len(self(peak))
        if subjects < 2 or not folds:
            return np.nan
        fold = np.random.default_rng(seed).permutation(subjects) % folds
        left_out = [1.0 * (fold == own) for own in np.unique(fold)]
        return sum(self.total(self.climb(peak, 1 - own), own) for own in left_out)


def moved(point: Floats, keys: int | Bools, values: Floats | float) -> Floats:
    point = point.copy()
    point[keys] = values
    return point
