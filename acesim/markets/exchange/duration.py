"""The duration curve: the value that is reached or passed in a given share of the rounds."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.market import Market

EVEN_POINTS, POINTS_AT_THE_TOP = 150, 40


def ranks_kept(rounds: int) -> Integers:
    """From 0 for the highest. They crowd at the top, where a few rounds hold the price spikes."""
    even, top = np.linspace(1, rounds, EVEN_POINTS), np.geomspace(1, rounds, POINTS_AT_THE_TOP)
    return np.unique(np.append(even, top).round().astype(np.int64)) - 1


def duration_curve(values: Floats) -> tuple[Floats, Floats]:
    """The shares, and the value at each, from values[rounds]. Missing values come last."""
    if not len(values):
        return np.empty(0), values
    ranks = ranks_kept(len(values))
    return (ranks + 1) / len(values), -np.sort(-values)[ranks]


def price_duration(market: Market, prices: Floats) -> dict[str, Floats]:
    return dict(zip(("share", "price"), duration_curve(prices), strict=True))
