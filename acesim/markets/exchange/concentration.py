"""How far the sellers' side is concentrated, from capacities alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.markets.grids import tidy

MOST_LISTED = 100


def concentration(
    capacities: Iterable[Floats], owners: Integers, buyers: int, names: Sequence[str]
) -> dict[str, Any]:
    """From blocks of capacities[periods, units].

        hhi = Σ (100 × a seller's share of all capacity)²
        residual supply index = (all capacity − the seller's) / demand

    A seller whose index is below 1 is pivotal: demand cannot be met without it. The index given is
    its lowest in any period. Of many sellers, those with the lowest are listed.
    """
    first, order = owners[buyers], owners[buyers:].argsort(kind="stable")
    starts = owners[buyers:][order].searchsorted(np.arange(first, len(names)))
    totals, pivotal, periods = np.zeros(len(starts)), np.zeros(len(starts)), 0
    lowest = np.full(len(starts), np.inf)
    for block in capacities:
        own = np.add.reduceat(block[:, buyers + order], starts, axis=1)
        rest, demand = own.sum(axis=1, keepdims=True) - own, block[:, :buyers].sum(axis=1)[:, None]
        indices = np.divide(rest, demand, out=np.full(own.shape, np.inf), where=demand > 0)
        totals, lowest = totals + own.sum(axis=0), np.minimum(lowest, indices.min(axis=0))
        pivotal, periods = pivotal + (indices < 1 - 1e-12).sum(axis=0), periods + len(block)
    listed = np.sort(lowest.argsort(kind="stable")[:MOST_LISTED])
    found = {
        "hhi": tidy(((100 * totals / totals.sum()) ** 2).sum()) if totals.any() else None,
        "residual_supply_index": {
            names[first + seller]: tidy(lowest[seller]) if lowest[seller] < np.inf else None
            for seller in listed
        },
    }
    if periods > 1:
        found["pivotal_share"] = {names[first + s]: tidy(pivotal[s] / periods) for s in listed}
    return found
