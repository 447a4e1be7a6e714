"""A measure over stretches of rounds: its mean, and a band for what the mean would hide.

Best replies that alternate between 19 and 61 have a mean of 40 over every two rounds, which looks
like an equilibrium. So the band is of single rounds.
"""

import numpy as np

from acesim.base.arrays import Floats

BAND = (0.1, 0.9)


def mean_of(values: Floats) -> Floats:
    """Over the second axis, of the values that exist."""
    counts = (~np.isnan(values)).sum(axis=1)
    means = np.full(counts.shape, np.nan)
    return np.divide(np.nansum(values, axis=1), counts, out=means, where=counts > 0)


def band_of(values: Floats) -> Floats:
    """[low or high, ...], likewise. NumPy's nanquantile would loop in Python."""
    ordered = np.sort(values, axis=1)  # with the missing ones last
    last = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0)
    ends = []
    for share in BAND:
        place = share * last
        below, above = (
            np.take_along_axis(ordered, near(place).astype(np.int64), axis=1)
            for near in (np.floor, np.ceil)
        )
        ends.append((below + place % 1 * (above - below))[:, 0])
    return np.array(ends)
