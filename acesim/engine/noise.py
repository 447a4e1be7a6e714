"""The trembling hand: under a market's `noise`, a choice may come out as any other action."""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers


def trembled(
    actions: Integers, counts: Integers, choosing: Bools, noise: float, draws: Floats
) -> Integers:
    """`counts` are each trader's number of actions. The other arrays are [traders, runs]."""
    counts = counts[:, None]
    slips = (draws < noise) & choosing
    # What is left of the draw picks the other action.
    others = actions + 1 + (np.minimum(draws / noise, 1.0) * (counts - 1)).astype(np.int64)
    return np.where(slips, others - counts * (others >= counts), actions)
