"""Maximum likelihood in the unit cube, from a function that gives each subject's log-likelihood."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from acesim.core.arrays import Floats
from acesim.core.estimate import CONFIDENCE

BySubject = Callable[[Floats], Floats]

POINTS_FOR_A_START = 8
STEP = 2e-3
RESAMPLES = 1000
AT_A_BOUND, WIDE, RIDGE_STEP = 1e-3, 0.5, 0.1


def climb(likelihoods: BySubject, start: Floats, weights: Floats | float = 1.0) -> Floats:
    if not len(start):
        return start
    # The first step is as long as the gradient, and one across the cube would land on a plateau.
    scale = 30.0
    size = abs((likelihoods(start) * weights).sum()) ** 0.5 or 1.0
    found = optimize.minimize(
        lambda point: -(likelihoods(point / scale) * weights).sum() / size,
        start * scale,
        method="L-BFGS-B",
        bounds=[(0, scale)] * len(start),
        options={"eps": 1e-5, "ftol": 1e-8, "maxiter": 200},
    )
    return found.x / scale


def highest(likelihoods: BySubject, usual: Floats, starts: int, seed: int) -> Floats:
    """From the usual point, and from the best of many that are spread over the cube."""
    if not len(usual):
        return usual
    points = stats.qmc.LatinHypercube(len(usual), seed=seed).random(POINTS_FOR_A_START * starts)
    promising = sorted(points, key=lambda point: -likelihoods(point).sum())[: starts - 1]
    peaks = [climb(likelihoods, start) for start in (usual, *promising)]
    return max(peaks, key=lambda point: likelihoods(point).sum())


def held_out(likelihoods: BySubject, peak: Floats, folds: int, seed: int) -> float:
    """Each subject is scored at the estimates from the folds that it is not in."""
    subjects = len(likelihoods(peak))
    if subjects < 2:
        return np.nan
    fold = np.random.default_rng(seed).permutation(subjects) % folds
    parts = (
        likelihoods(climb(likelihoods, peak, 1.0 * (fold != own)))[fold == own]
        for own in np.unique(fold)
    )
    return float(sum(part.sum() for part in parts))


class Intervals(NamedTuple):
    low: Floats
    high: Floats
    flags: list[str]


def _slopes_and_curvature(likelihoods: BySubject, peak: Floats) -> tuple[Floats, Floats]:
    """Each subject's gradient, as [subjects, keys], and minus the Hessian of their sum."""
    centre, steps = peak.clip(STEP, 1 - STEP), STEP * np.eye(len(peak))
    curvature = np.empty((len(peak), len(peak)))
    for i, j in itertools.combinations_with_replacement(range(len(peak)), 2):
        a, b = steps[i] / 2, steps[j] / 2
        corners = [likelihoods(centre + x + y).sum() for x in (a, -a) for y in (b, -b)]
        curvature[i, j] = curvature[j, i] = -np.dot(corners, (1, -1, -1, 1)) / STEP**2
    ends = [((peak + step / 20).clip(max=1), (peak - step / 20).clip(min=0)) for step in steps]
    slopes = [(likelihoods(up) - likelihoods(down)) / (up - down).sum() for up, down in ends]
    return np.array(slopes).T, curvature


def _along_the_ridge(likelihoods: BySubject, peak: Floats, key: int) -> Iterator[Floats]:
    """The best points at other values of one key, while the data cannot tell them from the peak."""
    least = likelihoods(peak).sum() - stats.chi2.ppf(CONFIDENCE, 1) / 2
    for step in (-RIDGE_STEP, RIDGE_STEP):
        point = peak
        while (value := float(np.clip(point[key] + step, 0, 1))) != point[key]:
            held = partial(_with_one_held, likelihoods, key, value)
            point = np.insert(climb(held, np.delete(point, key)), key, value)
            if likelihoods(point).sum() < least:
                break
            yield point


def _with_one_held(likelihoods: BySubject, key: int, value: float, others: Floats) -> Floats:
    return likelihoods(np.insert(others, key, value))


def intervals(likelihoods: BySubject, peak: Floats, seed: int) -> Intervals:
    """Subjects are drawn again with replacement. A full search for each resample would take hours,
    so each takes one Newton step within the bounds (Kline and Santos, 2012). That misses a ridge
    that bends, so those that set the intervals' ends are then searched in full, and may widen them.
    """
    if not len(peak):
        return Intervals(peak, peak, [])
    slopes, curvature = _slopes_and_curvature(likelihoods, peak)
    subjects, bounded = len(slopes), (peak < AT_A_BOUND) | (peak > 1 - AT_A_BOUND)
    values, vectors = np.linalg.eigh(curvature)
    values = np.maximum(np.abs(values), 1e-6)
    root, inverse = (vectors * values**power @ vectors.T for power in (0.5, -0.5))
    low = high = np.full(len(peak), np.nan)
    if subjects > 1:
        weights = np.random.default_rng(seed).multinomial(
            subjects, [1 / subjects] * subjects, RESAMPLES
        )
        moves = [
            optimize.lsq_linear(root, inverse @ (own @ slopes), (-peak, 1 - peak), "bvls").x
            for own in weights
        ]
        # Few subjects make the percentiles too narrow, so they are widened as Student's t is.
        reach = stats.t.ppf((1 + CONFIDENCE) / 2, subjects - 1) * (subjects / (subjects - 1)) ** 0.5
        ranks = (stats.norm.cdf([-reach, reach]) * (RESAMPLES - 1)).round().astype(int)
        ends = np.argsort(moves, axis=0, kind="stable")[ranks]
        stepped = np.take_along_axis(peak + np.array(moves), ends, axis=0).clip(0, 1)
        searched = [climb(likelihoods, peak, weights[own].astype(float)) for own in np.unique(ends)]
        found = np.vstack([peak, stepped, *searched])
        low, high = found.min(axis=0), found.max(axis=0)
    # Where the likelihood is flat every resample agrees, though the data say nothing.
    free = ~bounded | (np.abs(slopes.sum(axis=0)) < 2)
    errors = np.zeros(len(peak))
    own, axes = np.linalg.eigh(curvature[np.ix_(free, free)])
    errors[free] = (axes**2 @ (1 / np.maximum(own, 1e-6))) ** 0.5
    flat = errors > 0.25
    low, high = np.where(flat, 0.0, low), np.where(flat, 1.0, high)
    # Resampling understates the doubt in a key that trades off against a loose or bounded one.
    for key in np.flatnonzero(bounded | (high - low > WIDE)).tolist():
        for point in _along_the_ridge(likelihoods, peak, key):
            low, high = np.minimum(low, point), np.maximum(high, point)
    marks = zip(bounded, high - low > WIDE, strict=True)
    flags = [", ".join(["at a bound"] * int(a) + ["not pinned down"] * int(b)) for a, b in marks]
    return Intervals(low, high, flags)
