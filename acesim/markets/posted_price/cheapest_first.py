"""Buyers who go to the cheapest seller that has stock: a demand curve, or shoppers.

`places` are positions in the grid of prices. Arrays are [sellers, runs] unless noted.
"""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step
from acesim.kernels.sums import in_order
from acesim.markets.goods.demand import InverseLinear, Linear, Shoppers, Table

# Demand that is left over by less than this share of all demand is a rounding error.
RESIDUE = 1e-12

# Each is [runs, turns]: who sells in that turn, its place, and its stock for buyers who compare.
Queue = tuple[Integers, Integers, Floats]


@inner_kernel
def _sort(order: Integers, places: Integers, spare: Floats, first: int, end: int) -> None:
    """Shell's sort of some turns: by price, then the smaller stock, then the seller.

    Mostly they are in order already.
    """
    gap = 0
    for turn in range(first + 1, end):
        a, b = np.uint64(turn - 1), np.uint64(turn)
        gap |= (places[b], spare[b], order[b]) < (places[a], spare[a], order[a])
    while 0 < 9 * gap < end - first:
        gap = 3 * gap + 1
    while gap:
        for start in range(first + gap, end):
            own, turn = (places[start], spare[start], order[start]), start
            while turn - gap >= first:
                other = places[turn - gap], spare[turn - gap], order[turn - gap]
                if other < own:
                    break
                places[turn], spare[turn], order[turn] = other
                turn -= gap
            places[turn], spare[turn], order[turn] = own
        gap //= 3


@step
def _line_up(
    places: Integers, stocks: Floats, captive: Floats, most: float, by_size: Integers, shift: int,
    turns: Integers, queue: Queue,
) -> None:  # fmt: skip
    """Sellers are dealt into bins of 2^shift prices, smallest first. Then each bin is sorted."""
    (sellers, runs), (order, asked, spare) = places.shape, queue
    for run in range(runs):
        turns[:] = 0
        for seller in range(sellers):
            turns[np.uint64((places[seller, run] >> shift) + 1)] += 1
        for bin in range(1, len(turns)):
            turns[bin] += turns[bin - 1]
        for seller in by_size:
            place = places[seller, run]
            turn = np.uint64(turns[np.uint64(place >> shift)])
            turns[np.uint64(place >> shift)] += 1
            order[run, turn], asked[run, turn] = seller, place
            spare[run, turn] = min(max(stocks[seller, run] - captive[np.uint64(place)], 0.0), most)
        first = 0
        for end in turns:
            if end > first + 1:
                _sort(order[run], asked[run], spare[run], first, end)
            first = end


@step
def _sell(queue: Queue, stocks: Floats, demand: Floats, captive: Floats, sold: Floats) -> None:
    """Walk down the queue. In a tie the smaller stocks pass on what they lack."""
    (sellers, runs), (order, places, spare) = sold.shape, queue
    for run in range(runs):
        ahead, first = 0.0, 0
        while first < sellers:
            place, end = places[run, first], first + 1
            while end < sellers and places[run, end] == place:
                end += 1
            left = demand[place] - ahead
            left = left if left > RESIDUE * demand[0] else 0.0
            for turn in range(first, end):
                seller, won = order[run, turn], min(spare[run, turn], left / (end - turn))
                sold[seller, run] = min(won + captive[place], stocks[seller, run])
                left -= won
                ahead += spare[run, turn]
            first = end


@step
def _face(
    queue: Queue, demand: Floats, captive: Floats, firsts: Integers, ahead: Floats, faced: Floats
) -> None:
    """Fills [sellers, prices, runs]: what a seller with stock enough would sell at each price."""
    (sellers, _, runs), (order, places, spare) = faced.shape, queue
    for run in range(runs):
        firsts[:] = 0
        for turn in range(sellers):
            ahead[turn + 1] = ahead[turn] + spare[run, turn]
            firsts[places[run, turn] + 1] += 1
        for place in range(len(demand)):
            firsts[place + 1] += firsts[place]
        for own in range(sellers):
            seller, own_place, own_stock = (
                np.uint64(order[run, own]),
                places[run, own],
                spare[run, own],
            )
            for place in range(len(demand)):
                first, end = firsts[place], firsts[place + 1]
                left = demand[place] - (ahead[first] - (own_stock if own_place < place else 0.0))
                left = left if left > RESIDUE * demand[0] else 0.0
                if end > first and left > 0.0:
                    sharing = end - first + (own_place != place)
                    for turn in range(first, end):
                        if spare[run, turn] * sharing >= left:
                            break
                        if turn != own:
                            left -= spare[run, turn]
                            sharing -= 1
                    left /= sharing
                faced[seller, place, run] = left + captive[place]


class CheapestFirst:
    """The keenest buyers are served first. Captive shoppers are served before any others."""

    def __init__(
        self, keys: Linear | InverseLinear | Table | Shoppers, prices: Floats, capacities: Floats
    ) -> None:
        self.curve = keys.curve()
        self.demand = self.curve.quantity_at(prices)
        hunters = keys.bargain_hunters if isinstance(keys, Shoppers) else 1.0
        self._mobile = hunters * self.demand
        self._captive = (1 - hunters) * self.demand / max(1, (capacities > 0).sum())
        self._by_size = (
            np.minimum(capacities, self.demand[0]).argsort(kind="stable").astype(np.uint64)
        )

    def _queue(self, places: Integers, stocks: Floats) -> Queue:
        shape, prices = places.T.shape, len(self.demand)
        queue = np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(shape)
        shift = (prices // (2 * len(places))).bit_length()  # at most two bins to a seller
        turns = np.empty((prices >> shift) + 2, np.int64)
        _line_up(places, stocks, self._captive, self._mobile[0], self._by_size, shift, turns, queue)
        return queue

    def sales(self, places: Integers, stocks: Floats) -> Floats:
        sold = np.empty(places.shape)
        _sell(self._queue(places, stocks), stocks, self._mobile, self._captive, sold)
        return sold

    def faced(self, places: Integers, stocks: Floats) -> Floats:
        (sellers, runs), prices = places.shape, len(self.demand)
        room = np.empty(prices + 1, np.int64), np.zeros(sellers + 1)
        faced = np.empty((sellers, prices, runs))
        _face(self._queue(places, stocks), self._mobile, self._captive, *room, faced)
        return faced

    def worth(self, sold: Floats) -> Floats:
        return self.curve.area(in_order(sold))
