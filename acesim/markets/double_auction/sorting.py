"""Sorts the offers of traders that each choose a price for one unit.

An offer's priority is one integer: from the top, its rank (bids before asks, the keenest first), a
random number that breaks ties, and the trader's index. One sort then forms both queues.
"""

from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

DIGIT_BITS = 11  # at most: the counts of a digit's values then stay in the nearest cache
FEW = 32  # so many are sorted quickest by insertion alone


class RankedOffers(NamedTuple):
    """Copies of a trader share a row of `ranks`, so that they cost no cache.

    Attributes:
        rows: each trader's.
        by_rank: the price of each rank.
        index_bits, low_bits: how many bits hold the index, and how many lie below the rank.
    """

    ranks: Integers
    rows: Integers
    by_rank: Floats
    index_bits: int
    low_bits: int

    @classmethod
    def of(cls, prices: Floats, rows: Integers, buyers: int) -> "RankedOffers":
        """From [traders, offers], with the buyers first."""
        distinct = np.empty((rows.max() + 1, prices.shape[1]))
        distinct[rows] = prices
        sides = -distinct[: rows[buyers]], distinct[rows[buyers] :]
        bids, asks = map(np.unique, sides)
        ranks = np.vstack([bids.searchsorted(sides[0]), asks.searchsorted(sides[1]) + len(bids)])
        by_rank, index_bits = np.concatenate([-bids, asks]), len(prices).bit_length()
        low_bits = min(32 + index_bits, 63 - len(by_rank).bit_length())
        return cls(ranks, rows, by_rank, index_bits, low_bits)

    def queues(self, chosen: tuple[Integers, Floats], offers: Floats) -> Integers:
        """A step that gives the sorted priorities as [runs, traders], and fills `offers`."""
        # Few traders agree in their rank and also in as many bits of the draw as an index has.
        bits = len(self.by_rank).bit_length() + self.index_bits
        passes = -(-bits // min(DIGIT_BITS, self.index_bits)) * (len(offers) > FEW)
        width, queues = -(-bits // max(passes, 1)), np.empty(offers.shape[::-1], np.int64)
        room = np.empty(len(offers), np.int64), np.empty(2**width if passes else 1, np.int32)
        _sort(chosen, self, (passes, width), room, offers, queues)
        return queues


@inner_kernel
def _sort_by_digit(source: Integers, shift: int, counts: Any, target: Integers) -> None:
    counts[:], mask, place = 0, len(counts) - 1, 0
    for priority in source:
        counts[np.uint64(priority >> shift & mask)] += 1
    for digit in range(len(counts)):
        counts[digit], place = place, place + counts[digit]
    for priority in source:
        at = np.uint64(priority >> shift & mask)
        target[np.uint64(counts[at])] = priority
        counts[at] += 1


@step
def _sort(chosen: Any, ranked: Any, digits: Any, room: Any, offers: Floats, queues: Any) -> None:
    """A radix sort of the leading bits, after which insertion has little left to do."""
    (ranks, rows, by_rank, index_bits, low_bits), (spare, counts) = ranked, room
    (actions, draws), (passes, width) = chosen, digits
    tie_range = float(1 << low_bits - index_bits)
    for trader, row in enumerate(rows):
        for run in range(len(queues)):
            rank = ranks[row, np.uint64(actions[trader, run])]
            tie = np.int64(draws[trader, run] * tie_range) << index_bits
            offers[trader, run] = by_rank[np.uint64(rank)]
            queues[run, trader] = rank << low_bits | tie | trader
    for queue in queues:
        source, target = queue, spare
        for digit in range(passes):
            _sort_by_digit(source, min(low_bits - index_bits + digit * width, 63), counts, target)
            source, target = target, source
        for place in range(len(queue)):
            priority, hole = source[place], place
            while hole > 0 and queue[np.uint64(hole - 1)] > priority:
                queue[np.uint64(hole)] = queue[np.uint64(hole - 1)]
                hole -= 1
            queue[np.uint64(hole)] = priority
