"""Buyers who go to the cheapest seller that has stock: a demand curve, or shoppers.

`places` are positions in the grid of prices. Arrays are [sellers, runs] unless noted.
"""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.kernel import kernel
from acesim.core.sums import in_order
from acesim.markets.goods.demand import InverseLinear, Linear, Shoppers, Table

# Demand that is left over by less than this share of all demand is a rounding error.
RESIDUE = 1e-12


@kernel
def _sell(places: Integers, stocks: Floats, queue: Integers, demand: Floats) -> Floats:
    """Walk down the queue. In a tie the smaller stocks come first, and pass on what they lack."""
    sellers, runs = places.shape
    sold = np.empty((sellers, runs))
    for run in range(runs):
        ahead, first = 0.0, 0
        while first < sellers:
            place, end = places[queue[first, run], run], first + 1
            while end < sellers and places[queue[end, run], run] == place:
                end += 1
            left = demand[place] - ahead
            left = left if left > RESIDUE * demand[0] else 0.0
            for turn in range(first, end):
                seller = queue[turn, run]
                sold[seller, run] = min(stocks[seller, run], left / (end - turn))
                left -= sold[seller, run]
                ahead += stocks[seller, run]
            first = end
    return sold


@kernel
def _face(
    places: Integers, stocks: Floats, queue: Integers, demand: Floats, captive: Floats
) -> Floats:
    """[sellers, prices, runs]: what a seller with stock enough would sell at each price."""
    sellers, runs = places.shape
    faced = np.empty((sellers, len(demand), runs))
    firsts, ahead = np.empty(len(demand) + 1, np.int64), np.zeros(sellers + 1)
    for run in range(runs):
        firsts[:] = 0
        for turn in range(sellers):
            ahead[turn + 1] = ahead[turn] + stocks[queue[turn, run], run]
            firsts[places[turn, run] + 1] += 1
        for place in range(len(demand)):
            firsts[place + 1] += firsts[place]
        for seller in range(sellers):
            own_place, own_stock = places[seller, run], stocks[seller, run]
            for place in range(len(demand)):
                first, end = firsts[place], firsts[place + 1]
                left = demand[place] - (ahead[first] - (own_stock if own_place < place else 0.0))
                left = left if left > RESIDUE * demand[0] else 0.0
                if end > first and left > 0.0:
                    sharing = end - first + (own_place != place)
                    for turn in range(first, end):
                        rival = queue[turn, run]
                        if stocks[rival, run] * sharing >= left:
                            break
                        if rival != seller:
                            left -= stocks[rival, run]
                            sharing -= 1
                    left /= sharing
                faced[seller, place, run] = left + captive[place]
    return faced


class CheapestFirst:
    """The keenest buyers are served first. Captive shoppers are served before any others."""

    def __init__(
        self, keys: Linear | InverseLinear | Table | Shoppers, prices: Floats, taking_part: Bools
    ) -> None:
        self.curve = keys.curve()
        self.demand = self.curve.quantity_at(prices)
        hunters = keys.bargain_hunters if isinstance(keys, Shoppers) else 1.0
        self._mobile = hunters * self.demand
        self._captive = (1 - hunters) * self.demand / max(1, taking_part.sum())

    def _queue(self, places: Integers, stocks: Floats) -> tuple[Floats, Integers]:
        """What sellers have left for buyers who compare prices, and the order of sale."""
        spare = np.minimum(np.maximum(stocks - self._captive[places], 0.0), self._mobile[0])
        return spare, np.ascontiguousarray(np.lexsort((spare, places), axis=0))

    def sales(self, places: Integers, stocks: Floats) -> Floats:
        sold = _sell(places, *self._queue(places, stocks), self._mobile)
        return np.minimum(sold + self._captive[places], stocks)

    def faced(self, places: Integers, stocks: Floats) -> Floats:
        return _face(places, *self._queue(places, stocks), self._mobile, self._captive)

    def worth(self, sold: Floats) -> Floats:
        return self.curve.area(in_order(sold))
