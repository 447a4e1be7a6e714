"""Where a picture puts the buses. A place is a complex number, within a box of WIDTH by 1."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from acesim.base.arrays import Bools, Floats, Integers
from acesim.markets.power_network.market import PowerNetwork

WIDTH = 1.35
# Distances between buses that are heeded. A large network heeds only those to a few pivots.
MOST_DISTANCES, SWEEPS, DAMPING = 100_000, 80, 0.8
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))

Places = NDArray[np.complex128]


def places_of(market: PowerNetwork) -> Places:
    """Lines that are out of service count too, so that an outage moves no bus."""
    topology = market.topology
    given = np.full(len(topology.buses), np.nan, complex)
    for bus in market.parameters.buses:
        if bus.x is not None and bus.y is not None:
            given[topology.number_of[bus.name.casefold()]] = complex(bus.x, bus.y)
    return _places(topology.ends.tobytes(), given.tobytes())


@lru_cache(8)
def _places(lines: bytes, positions: bytes) -> Places:
    ends, given = np.frombuffer(lines, np.int64).reshape(2, -1), np.frombuffer(positions, complex)
    is_given, count = ~np.isnan(given), len(given)
    joined = sparse.csr_matrix((np.ones(ends.shape[1]), tuple(ends)), (count, count))
    joined = (joined + joined.T).sign()
    if len(np.unique(given[is_given])) < 2:  # which say nothing of the shape
        return _in_the_box(_side_by_side(joined), most_stretch=1.8)
    return _in_the_box(given if is_given.all() else _among(given, is_given, joined), 1.0)


def _in_the_box(places: Places, most_stretch: float) -> Places:
    parts = np.array([places.real, places.imag])
    parts -= (parts.min(axis=1, keepdims=True) + parts.max(axis=1, keepdims=True)) / 2
    shares = np.ptp(parts, axis=1) / (WIDTH, 1)
    x, y = parts / np.maximum(shares, (shares.max() or 1.0) / most_stretch)[:, None]
    return x + WIDTH / 2 + 1j * (y + 0.5)


def _among(given: Places, is_given: Bools, joined: Any) -> Places:
    """The automatic layout, turned to fit the given places, and then drawn to them by the lines."""
    automatic, fits = _side_by_side(joined), []
    known = given[is_given] - given[is_given].mean()
    for own in (automatic, automatic.conj()):
        own = own - own[is_given].mean()
        turn = np.exp(1j * np.angle(np.vdot(own[is_given], known)))
        fits.append(given[is_given].mean() + own * turn * known.std() / own[is_given].std())
    fit = min(fits, key=lambda own: np.abs(own - given)[is_given].sum())
    # The slight weight keeps an island with no given place where it is.
    pulls = (sparse.csgraph.laplacian(joined) + 1e-6 * sparse.identity(len(given))).tocsr()
    pulls = pulls[~is_given].astype(complex)
    misses = pulls[:, is_given] @ (given - fit)[is_given]
    fit[~is_given] -= sparse.linalg.spsolve(pulls[:, ~is_given].tocsc(), misses)
    return np.where(is_given, given, fit)


def _side_by_side(joined: Any) -> Places:
    """The islands in rows, from the largest. A line is about 1 long."""
    _, labels = sparse.csgraph.connected_components(joined)
    islands = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
    islands.sort(key=len, reverse=True)
    shapes = [_island(joined, buses) for buses in islands]
    sizes = np.array([(np.ptp(own.real), np.ptp(own.imag)) for own in shapes]) + 1
    widest = max(sizes[:, 0].max(), np.sqrt(WIDTH * sizes.prod(axis=1).sum()))
    places, x, top, bottom = np.empty(len(labels), complex), 0.0, 0.0, 0.0
    for buses, own, (width, height) in zip(islands, shapes, sizes, strict=True):
        if x + width > widest:
            x, top = 0.0, bottom
        places[buses] = own + complex(x - own.real.min(), top - own.imag.max())
        x, bottom = x + width, min(bottom, top - height)
    return places


def _island(joined: Any, buses: Integers) -> Places:
    """Buses lie about as far apart as there are lines between them, by stress majorization."""
    if (count := len(buses)) <= 3:
        return np.asarray(-0.55 * np.exp(2j * np.pi * np.arange(count) / count), complex)
    joined = joined[buses][:, buses]
    pivots, apart = _pivots(joined, min(count, MOST_DISTANCES // count))
    # It starts from classical scaling, which puts buses with the same neighbours on one spot.
    squares = apart**2 - (apart**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(squares.T, full_matrices=False)
    axes = vectors[:, :2] * np.sqrt(values[:2])
    x, y = (axes * np.where(axes[0] > 0, -1, 1)).T  # the signs are otherwise arbitrary
    places = (x + 1j * y) * apart.max() / np.ptp(x)
    places += 0.1 * np.exp(1j * GOLDEN_ANGLE * np.arange(count))

    ends, others = joined.nonzero()
    weights = np.divide(count / len(pivots), apart**2, out=0 * apart, where=apart > 1)
    totals = weights.sum(axis=0) + np.bincount(ends, minlength=count)
    for _ in range(SWEEPS):
        moves = (weights * _towards(places - places[pivots, None], apart)).sum(axis=0)
        np.add.at(moves, ends, _towards(places[ends] - places[others], 1.0))
        places += DAMPING * moves / totals
    return places


def _towards(gaps: Places, wanted: Floats | float) -> Places:
    """The moves that would give these gaps the lengths that are wanted."""
    return gaps * (wanted / np.maximum(np.abs(gaps), 1e-9) - 1)


def _pivots(joined: Any, count: int) -> tuple[Integers, Floats]:
    """Buses that are far from each other, and the numbers of lines from them as [pivots, buses]."""
    pivots, rows, nearest = [], [], np.full(joined.shape[0], np.inf)
    for _ in range(count):
        pivots.append(int(nearest.argmax()))
        rows.append(sparse.csgraph.dijkstra(joined, indices=pivots[-1]))
        nearest = np.minimum(nearest, rows[-1])
    return np.array(pivots), np.array(rows)
