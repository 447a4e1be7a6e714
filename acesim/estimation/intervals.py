"""How sure an estimate is, from drawing the subjects again with replacement.

A full search for each resample would take hours, so each takes one Newton step within the bounds
(Kline and Santos, 2012). That misses a ridge that bends, so those that set the intervals' ends are
then searched in full, and may widen them.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.estimate import CONFIDENCE
from acesim.estimation.search import Surface, moved

RESAMPLES = 1000
# All as shares of the range that is searched.
STEP, AT_A_BOUND, WIDE, RIDGE_STEP = 2e-3, 1e-3, 0.5, 0.1
LEAST_CURVATURE = 1e-6
TRIED_VALUES, HALVINGS = 11, 10
# A smaller fall in the log-likelihood does not tell a point from the peak.
NO_WORSE = stats.chi2.ppf(CONFIDENCE, 1) / 2


class Intervals(NamedTuple):
    low: Floats
    high: Floats
    flags: list[str]


class _Resamples(NamedTuple):
    weights: Floats  # [resamples, subjects]
    ranks: Integers  # of the two that end an interval


def intervals(surface: Surface, peak: Floats, seed: int) -> Intervals:
    """With one subject there is nothing to resample, and an end may be NaN."""
    smooth, bounded = ~surface.stepwise, (peak < AT_A_BOUND) | (peak > 1 - AT_A_BOUND)
    resamples = _resamples(len(surface(peak)), seed)
    inside, flat = [peak], np.zeros(len(peak), bool)
    if smooth.any():
        slopes, curvature = _slopes_and_curvature(surface, peak, smooth)
        flat[smooth] = _is_flat(slopes, curvature, bounded[smooth])
        if resamples is not None:
            inside += _resampled_ends(surface, peak, slopes, curvature, resamples)
    for key in np.flatnonzero(surface.stepwise).tolist():
        inside += _scanned_ends(surface, peak, key, resamples)
    low = np.where(flat, 0.0, np.min(inside, axis=0) if resamples else np.nan)
    high = np.where(flat, 1.0, np.max(inside, axis=0) if resamples else np.nan)
    # Resampling understates the doubt in a key that trades off against a loose or bounded one. And
    # slopes and curvature are taken just inside the bounds, where a key that is idle may not be.
    found, walked = list(_as_good(surface, peak, peak, TRIED_VALUES)), ~smooth
    while True:
        for point in found:
            low = np.where(point == 0, 0.0, np.minimum(low, point))
            high = np.where(point == 1, 1.0, np.maximum(high, point))
        loose = np.flatnonzero(~walked & (bounded | (high - low > WIDE))).tolist()
        if not loose:
            break
        walked[loose] = True
        ridges = [point for key in loose for point in _along_the_ridge(surface, peak, key)]
        found = ridges + [end for point in ridges for end in _as_good(surface, peak, point, 2)]
    wide = high - low > WIDE
    marks = {"at a bound": bounded, "not pinned down": wide, "stepwise": surface.stepwise & ~wide}
    flags = [", ".join(word for word, on in marks.items() if on[key]) for key in range(len(peak))]
    return Intervals(low, high, flags)


def _resamples(subjects: int, seed: int) -> _Resamples | None:
    if subjects < 2:
        return None
    weights = np.random.default_rng(seed).multinomial(
        subjects, [1 / subjects] * subjects, RESAMPLES
    )
    # Few subjects make the percentiles too narrow, so they are widened as Student's t is.
    reach = stats.t.ppf((1 + CONFIDENCE) / 2, subjects - 1) * (subjects / (subjects - 1)) ** 0.5
    ranks = (stats.norm.cdf([-reach, reach]) * (RESAMPLES - 1)).round().astype(np.int64)
    return _Resamples(weights.astype(float), ranks)


def _slopes_and_curvature(surface: Surface, peak: Floats, keys: Bools) -> tuple[Floats, Floats]:
    """In these keys, each subject's gradient as [subjects, keys], and minus their sum's Hessian."""
    centre, steps = (
        moved(peak, keys, peak[keys].clip(STEP, 1 - STEP)),
        STEP * np.eye(len(peak))[keys],
    )
    curvature = np.empty((len(steps), len(steps)))
    for i, j in itertools.combinations_with_replacement(range(len(steps)), 2):
        a, b = steps[i] / 2, steps[j] / 2
        corners = [surface.total(centre + x + y) for x in (a, -a) for y in (b, -b)]
        curvature[i, j] = curvature[j, i] = -np.dot(corners, (1, -1, -1, 1)) / STEP**2
    ends = [((peak + step / 20).clip(max=1), (peak - step / 20).clip(min=0)) for step in steps]
    slopes = [(surface(up) - surface(down)) / (up - down).sum() for up, down in ends]
    return np.array(slopes).T, curvature


def _is_flat(slopes: Floats, curvature: Floats, bounded: Bools) -> Bools:
    """Where the likelihood is flat every resample agrees, though the data say nothing."""
    free = ~bounded | (np.abs(slopes.sum(axis=0)) < 2)
    values, vectors = np.linalg.eigh(curvature[np.ix_(free, free)])
    errors = np.zeros(len(free))
    errors[free] = (vectors**2 @ (1 / np.maximum(values, LEAST_CURVATURE))) ** 0.5
    return errors > WIDE / 2


def _resampled_ends(
    surface: Surface, peak: Floats, slopes: Floats, curvature: Floats, resamples: _Resamples
) -> list[Floats]:
    smooth = ~surface.stepwise
    values, vectors = np.linalg.eigh(curvature)
    values = np.maximum(np.abs(values), LEAST_CURVATURE)
    root, inverse = (vectors * values**power @ vectors.T for power in (0.5, -0.5))
    bounds = (-peak[smooth], 1 - peak[smooth])
    pulls = (inverse @ (weights @ slopes) for weights in resamples.weights)
    moves = np.array([optimize.lsq_linear(root, pull, bounds, "bvls").x for pull in pulls])
    ends = np.argsort(moves, axis=0, kind="stable")[resamples.ranks]
    stepped = np.take_along_axis(peak[smooth] + moves, ends, axis=0).clip(0, 1)
    searched = [surface.climb(peak, resamples.weights[end]) for end in np.unique(ends)]
    return [moved(peak, smooth, own) for own in stepped] + searched


def _scanned_ends(
    surface: Surface, peak: Floats, key: int, resamples: _Resamples | None
) -> list[Floats]:
    """The values that are a resample's best or no worse than the peak, and one more each way."""
    points = sorted([peak, *surface.scan(peak, key)], key=lambda point: point[key])
    by_subject = np.array([surface(point) for point in points])
    kept = np.flatnonzero(by_subject.sum(axis=1) >= surface.total(peak) - NO_WORSE)
    if resamples is not None:
        best = np.sort((resamples.weights @ by_subject.T).argmax(axis=1))
        kept = np.append(kept, best[resamples.ranks])
    values = np.array([point[key] for point in points])
    below, above = values[values < values[kept.min()]], values[values > values[kept.max()]]
    return [moved(peak, key, end) for end in (below.max(initial=0.0), above.min(initial=1.0))]


def _is_no_worse(surface: Surface, peak: Floats, point: Floats) -> bool:
    return surface.total(point) >= surface.total(peak) - NO_WORSE


def _as_good(surface: Surface, peak: Floats, point: Floats, count: int) -> Iterator[Floats]:
    """Of so many values across each key's range, those that the data cannot tell from the peak."""
    for key, value in itertools.product(range(len(point)), np.linspace(0, 1, count)):
        if _is_no_worse(surface, peak, tried := moved(point, key, value)):
            yield tried


def _along_the_ridge(surface: Surface, peak: Floats, key: int) -> Iterator[Floats]:
    """The best points at other values of one key, while the data cannot tell them from the peak."""
    for step in (-RIDGE_STEP, RIDGE_STEP):
        point = peak
        while (value := float(np.clip(point[key] + step, 0, 1))) != point[key]:
            further = surface.climb(moved(point, key, value), held=key)
            if not _is_no_worse(surface, peak, further):
                yield _edge(surface, peak, point, further)
                break
            yield (point := further)


def _edge(surface: Surface, peak: Floats, inside: Floats, outside: Floats) -> Floats:
    """The last point between these two that is no worse than the peak."""
    for _ in range(HALVINGS):
        middle = (inside + outside) / 2
        is_inside = _is_no_worse(surface, peak, middle)
        inside, outside = (middle, outside) if is_inside else (inside, middle)
    return inside
