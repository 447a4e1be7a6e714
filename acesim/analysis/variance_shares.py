"""The share of a figure's variance that each key explains alone: Sobol's first-order indices.

On a full grid they follow from the mean at each value of a key. Any other design is fitted with
polynomials that are orthonormal over each key's values, so that a key's variance is the sum of its
squared coefficients (polynomial chaos). Neither takes the points to be drawn independently.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.estimate import CONFIDENCE

USUAL_DEGREE, HIGHEST_DEGREE, HIGHEST_JOINT_DEGREE = 8, 30, 10
MOST_TERMS, MOST_CHOSEN = 500, 60
POINTS_FOR_A_TERM, FOLDS, DRAWS = 4, 10, 1000
UPPER_TAIL = (1 + CONFIDENCE) / 2
# Ranks stand in for values, so no share is surer than this over the number of points.
ERROR_OF_RANKS = 0.1


class Shares(NamedTuple):
    """By key."""

    first_order: Floats
    low: Floats
    high: Floats


def variance_shares(points: Floats, means: Floats, left_out: Floats) -> Shares:
    """`points` is [cases, keys], and `means` has the figure in each case.

    `left_out` is [cases, groups]: the means again, without each group of runs. Cases share their
    draws, so only leaving the same runs out of all shows how far chance moves the shares.
    """
    levels = np.transpose([np.unique(own, return_inverse=True)[1] for own in points.T])
    figures = np.column_stack([means, left_out])
    figures = (figures - figures.mean(axis=0)) / means.std()
    if len(np.unique(levels, axis=0)) == len(levels) == math.prod(np.ptp(levels, 0) + 1.0):
        shares = _on_a_grid(levels, figures)
        # With one run, nothing tells whether the figure is random.
        below = above = np.full(len(shares), 0.0 if left_out.size else np.nan)
    else:
        shares, below, above = _Expansion(levels).shares(figures)
    share, (bias, margin) = shares[:, 0], _jackknife(shares[:, 0], shares[:, 1:])
    low = share - np.hypot(below, margin) - np.maximum(bias, 0)
    high = share + np.hypot(above, margin) - np.minimum(bias, 0)
    return Shares(*np.clip([share, low, high], 0, 1))


def _jackknife(share: Floats, again: Floats) -> tuple[Floats, Floats]:
    """The bias and the margin that come from the runs being few."""
    groups = again.shape[1]
    if not groups:
        return 0 * share, 0 * share
    reach = special.stdtrit(groups - 1, UPPER_TAIL) * (groups - 1) ** 0.5
    return (groups - 1) * (again.mean(axis=1) - share), reach * again.std(axis=1)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, 1.0)


def _on_a_grid(levels: Integers, figures: Floats) -> Floats:
    """As [keys, figures]."""
    by_key = (figures[own.argsort()].reshape(own.max() + 1, -1, len(figures.T)) for own in levels.T)
    return _ratio(np.array([own.mean(axis=1).var(axis=0) for own in by_key]), figures.var(axis=0))


def _polynomials(levels: Integers) -> Floats:
    """[cases, degrees] in one key's ranks, which suit a logarithmic range too."""
    counts = np.bincount(levels)
    ranks = (counts.cumsum() - counts / 2)[levels] / len(levels)
    # Above about the root of the number of points, a polynomial swings wildly near the ends.
    degree = min(len(counts) - 1, math.isqrt(2 * len(levels)), HIGHEST_DEGREE)
    powers = np.polynomial.legendre.legvander(2 * ranks - 1, degree)
    return np.linalg.qr(powers)[0] * len(levels) ** 0.5


class _Expansion:
    """The terms that a fit may use: each key's own polynomials, and products of two or three."""

    def __init__(self, levels: Integers) -> None:
        cases, keys = levels.shape
        self.order, bases = levels.argsort(axis=0), [_polynomials(own) for own in levels.T]
        # A term is its (key, degree) pairs. The simplest come first.
        alone = [(key, degree) for key in range(keys) for degree in range(1, len(bases[key].T))]
        products = (
            term
            for total in range(2, HIGHEST_JOINT_DEGREE + 1)
            for size in (2, 3)
            for term in itertools.combinations([own for own in alone if own[1] < total], size)
            if sum(degree for _, degree in term) == total and len(dict(term)) == size
        )
        terms = [(), *zip(alone), *itertools.islice(products, MOST_TERMS)]
        self.terms = np.transpose(
            [math.prod((bases[k][:, d] for k, d in term), start=np.ones(cases)) for term in terms]
        )
        self.owner = np.array([term[0][0] if len(term) == 1 else -1 for term in terms])
        # These are fitted however small, or a weak key would get a share of exactly 0.
        usual = np.clip(cases // (POINTS_FOR_A_TERM * keys), 1, USUAL_DEGREE)
        self.always = np.array(
            [len(term) < 2 and sum(dict(term).values()) <= usual for term in terms]
        )

    def shares(self, figures: Floats) -> tuple[Floats, Floats, Floats]:
        """As [keys, figures]; and how far below and above the first figure's the truth may be."""
        used = _chosen(self.terms, figures[:, 0], self.always)
        terms, owned = (
            self.terms[:, used],
            self.owner[used] == np.arange(len(self.order.T))[:, None],
        )
        solve = np.linalg.pinv(terms)
        fitted = solve @ figures
        residuals = figures - terms @ fitted
        rest = (residuals**2).sum(axis=0) / (len(terms) - len(fitted))
        # Each coefficient's square is too large by its variance.
        squares = fitted**2 - (solve**2).sum(axis=1)[:, None] * rest
        alone = np.maximum(owned @ squares, 0)
        total = alone.sum(axis=0) + np.maximum(~owned.any(axis=0)[1:] @ squares[1:] + rest, 0)
        shares = _ratio(alone, total)

        own, of_all = self._errors(figures[:, 0], terms, solve, owned)
        margin = np.quantile(own - shares[:, :1] * of_all, UPPER_TAIL, axis=1) / total[0]
        margin = np.hypot(margin, ERROR_OF_RANKS / len(terms))
        # What the polynomials miss of a key's effect, such as a jump, is alike in its neighbours.
        ordered = residuals[self.order, 0]
        unfitted = np.maximum((ordered[1:] * ordered[:-1]).mean(axis=0), 0) / total[0]
        return shares, margin, margin + unfitted

    def _errors(
        self, means: Floats, terms: Floats, solve: Floats, owned: Bools
    ) -> tuple[Floats, Floats]:
        """Draws of the error in each key's variance, as [keys, draws], and in the whole."""
        draws, cases, fitted = np.random.default_rng(0), len(means), solve @ means[:, None]
        misses = self._misses(means, draws)
        # The wild bootstrap: each case's miss is scaled at random, and the fit is made again.
        squares = (fitted + (solve * misses) @ draws.standard_normal((cases, DRAWS))) ** 2
        squares -= squares.mean(axis=1, keepdims=True)
        rest = (misses**2).std() / cases**0.5 * draws.standard_normal(DRAWS)
        # Each point stands for a stretch of a key's range, in which it might have lain elsewhere.
        effects = np.take_along_axis(terms @ (owned.T * fitted), self.order, axis=0)
        unsure = np.linalg.norm(np.diff(effects**2, axis=0), axis=0) / cases
        placed = unsure[:, None] * draws.standard_normal((len(unsure), DRAWS))
        return owned @ squares + placed, squares[1:].sum(axis=0) + placed.sum(axis=0) + rest

    def _misses(self, means: Floats, draws: np.random.Generator) -> Floats:
        """Of each case, by a fit that chose its terms without it."""
        folds, misses = draws.permutation(len(means)) % FOLDS, np.empty(len(means))
        for out in folds == np.arange(FOLDS)[:, None]:
            terms = self.terms[:, _chosen(self.terms[~out], means[~out], self.always)]
            misses[out] = means[out] - terms[out] @ np.linalg.lstsq(terms[~out], means[~out])[0]
        return misses


def _chosen(terms: Floats, means: Floats, always: Bools) -> Bools:
    """Adds the term that explains most, while it beats the best of so many useless ones."""
    used, basis = always.copy(), np.linalg.qr(terms[:, always])[0]
    rest = means - basis @ (basis.T @ means)
    new = (terms**2).sum(axis=0) - ((basis.T @ terms) ** 2).sum(axis=0)
    for _ in range(min(MOST_CHOSEN, len(means) // POINTS_FOR_A_TERM)):
        # A term that is nearly a sum of those in use could not be told from them.
        gains = _ratio((rest @ terms) ** 2, new) * (new > 0.1 * len(means))
        best, freedom = gains.argmax(), len(means) - used.sum()
        if gains[best] * freedom <= 2 * math.log(len(used)) * (rest @ rest) + 1e-12:
            break
        added = (terms[:, best] - basis @ (basis.T @ terms[:, best])) / new[best] ** 0.5
        used[best], basis = True, np.column_stack([basis, added])
        rest, new = rest - added * (added @ rest), new - (added @ terms) ** 2
    return used
