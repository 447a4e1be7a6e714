"""Buyers who go to the cheapest seller that has stock: a demand curve, or shoppers.

`places` are positions in the grid of prices. Arrays are [sellers, runs] unless noted.
"""

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.steps import step
from acesim.core.sums import in_order
from acesim.markets.goods.demand import InverseLinear, Linear, Shoppers, Table

# Demand that is left over by less than this share of all demand is a rounding error.
RESIDUE = 1e-12

# Each is [runs, turns]: who sells in that turn, its place, and its stock for buyers who compare.
Queue = tuple[Integers, Integers, Floats]


@step
def _line_up(
    places: Integers, stocks: Floats, captive: Floats, most: float, room: Queue, queue: Queue
) -> None:
    """By price, and in a tie the smaller stock first. It is a merge sort between two rows."""
    (sellers, runs), (order, asked, spare) = places.shape, room
    for run in range(runs):
        for seller in range(sellers):
            order[0, seller], asked[0, seller] = seller, places[seller, run]
            left = stocks[seller, run] - captive[np.uint64(places[seller, run])]
            spare[0, seller] = min(max(left, 0.0), most)
        row, width = np.uint64(0), 1
        while width < sellers:
            for start in range(0, sellers, 2 * width):
                middle, end = min(start + width, sellers), min(start + 2 * width, sellers)
                one, other = start, middle
                for turn in range(start, end):
                    a = np.uint64(order[row, np.uint64(min(one, middle - 1))])
                    b = np.uint64(order[row, np.uint64(min(other, end - 1))])
                    is_smaller = (asked[0, b] == asked[0, a]) & (spare[0, b] < spare[0, a])
                    is_ahead = (asked[0, b] < asked[0, a]) | is_smaller
                    overtakes = (one == middle) | ((other < end) & is_ahead)
                    order[row ^ np.uint64(1), np.uint64(turn)] = b if overtakes else a
                    one, other = one + 1 - overtakes, other + overtakes
            row, width = row ^ np.uint64(1), 2 * width
        for turn in range(sellers):
            queue[0][run, turn] = own = order[row, turn]
            queue[1][run, turn], queue[2][run, turn] = asked[0, own], spare[0, own]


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
        self, keys: Linear | InverseLinear | Table | Shoppers, prices: Floats, taking_part: Bools
    ) -> None:
        self.curve = keys.curve()
        self.demand = self.curve.quantity_at(prices)
        hunters = keys.bargain_hunters if isinstance(keys, Shoppers) else 1.0
        self._mobile = hunters * self.demand
        self._captive = (1 - hunters) * self.demand / max(1, taking_part.sum())

    def _queue(self, places: Integers, stocks: Floats) -> Queue:
        room, queue = (
            (np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(shape))
            for shape in ((2, len(places)), places.T.shape)
        )
        _line_up(places, stocks, self._captive, self._mobile[0], room, queue)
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
