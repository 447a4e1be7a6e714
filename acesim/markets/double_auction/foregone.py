"""What every offer of every trader would have earned, from one sorting of the queues.

Rivals keep their offers and their tie-breakers. An offer then takes a stretch of its side's
queue, found by bisection, and trades the part of it that the other side will meet. The code speaks
for a seller. A buyer is a seller at negated prices, so for buyers every price here is negated.
"""

from typing import Any

import numpy as np

from acesim.base.arrays import Array, Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

# The rows of a side's queue. AHEAD + LOST is the capacity before each place, where LOST is what
# rounding took from that sum: it would show once a large capacity is subtracted again.
PRICE, AHEAD, LOST, WORTH = range(4)


@inner_kernel
def _fill(
    queue: Integers, ranked: Any, capacities: Floats, sign: float, rows: Floats, priorities: Any
) -> int:
    """One side's queue, without those who have nothing to trade. Returns its length."""
    (_, _, by_rank, index_bits, low_bits), count = ranked, 0
    for priority in queue:
        trader = priority & ((1 << index_bits) - 1)
        capacity, ahead = capacities[trader], rows[AHEAD, count]
        if capacity > 0.0:
            priorities[count], rows[PRICE, count] = priority, sign * by_rank[priority >> low_bits]
            rows[AHEAD, count + 1] = total = ahead + capacity
            lost = min(ahead, capacity) - (total - max(ahead, capacity))
            rows[LOST, count + 1] = rows[LOST, count] + lost
            rows[WORTH, count + 1] = rows[WORTH, count] - capacity * rows[PRICE, count]
            count += 1
    return count


@inner_kernel
def _count_below(values: Array, count: int, bound: float, or_equal: bool) -> int:
    """How many of the first `count` values, which rise, are below the bound."""
    low = 0
    while count > 0:
        half = count >> 1
        value = values[np.uint64(low + half)]
        below = (value < bound) | (or_equal & (value == bound))
        low += (count - half) * below
        count = half
    return low


@inner_kernel
def _worth_of_first(bids: Floats, count: int, quantity: float) -> float:
    """What the bids for the first units add up to."""
    place = _count_below(bids[AHEAD, 1:], count - 1, quantity, False)
    return bids[WORTH, place] - (quantity - bids[AHEAD, place]) * bids[PRICE, place]


@inner_kernel
def _clearing_range(
    asks: Floats, sellers: int, own: int, capacity: float, bids: Floats, buyers: int, residue: float
) -> tuple[float, float]:
    """The prices that would clear if the seller at place `own` stood first, at no price."""
    accepted, untried, volume, end = 0, sellers - 1, min(capacity, bids[AHEAD, buyers]), capacity
    while untried > 0:
        half = untried >> 1
        place = accepted + half + (accepted + half >= own)
        moved = capacity if place < own else 0.0
        demand = bids[AHEAD, _count_below(bids[PRICE], buyers, -asks[PRICE, place], True)]
        if demand - (asks[AHEAD, place] + moved) > residue * demand:
            end = asks[AHEAD, place + 1] + moved
            accepted, untried, volume = accepted + half + 1, untried - half - 1, min(end, demand)
        else:
            untried = half
    low, high = -np.inf, np.inf
    if accepted > 0:
        low = asks[PRICE, accepted - 1 + (accepted - 1 >= own)]
    if accepted > 0 and end - volume > residue * volume:
        high = low
    elif accepted < sellers - 1:
        high = asks[PRICE, accepted + (accepted >= own)]
    last = _count_below(bids[AHEAD, 1:], buyers - 1, volume * (1 - residue), False)
    left = last + (bids[AHEAD, last + 1] - volume <= residue * volume)
    return max(low, -bids[PRICE, left]) if left < buyers else low, min(high, -bids[PRICE, last])


@step
def foregone_profits(
    queues: Integers, ranked: Any, units: Any, rules: Any, room: Any, profits: Floats
) -> None:
    """Fill [traders, offers, runs] from the sorted priorities, which are [runs, traders].

    `room` is zeros shaped [2, 4, traders + 1], and whole numbers shaped [2, traders].
    """
    (ranks, table_rows, by_rank, index_bits, low_bits), (sides, priorities) = ranked, room
    (capacities, true_prices, buyers), (k, pro_rata, uniform, residue) = units, rules
    index_mask, tie_mask, width = (1 << index_bits) - 1, (1 << low_bits) - 1, ranks.shape[1]
    profits[:] = 0.0
    for run in range(len(queues)):
        counts = (
            _fill(queues[run, :buyers], ranked, capacities, -1.0, sides[0], priorities[0]),
            _fill(queues[run, buyers:], ranked, capacities, 1.0, sides[1], priorities[1]),
        )
        if counts[0] == 0 or counts[1] == 0:
            continue
        for side in range(2):
            sign, share = 2.0 * side - 1, k if side else 1.0 - k
            asks, bids, order = sides[side], sides[1 - side], priorities[side]
            own_count, other_count = counts[side], counts[1 - side]
            for own in range(own_count):
                trader = order[own] & index_mask
                capacity, cost = capacities[trader], sign * true_prices[trader]
                low = high = filled = length = end = worth = 0.0
                if uniform:
                    low, high = _clearing_range(
                        asks, own_count, own, capacity, bids, other_count, residue
                    )
                # From the keenest offer, so that the first which does not trade ends the search.
                passes_another, row = -np.inf, table_rows[trader]
                for tried in range(width):
                    action = np.uint64(tried if side else width - 1 - tried)
                    ask = sign * by_rank[np.uint64(ranks[row, action])]
                    if ask >= passes_another:  # until then, it trades the same stretch
                        met = _count_below(bids[PRICE], other_count, -ask, True)
                        tie = 0 if pro_rata else order[own] & tie_mask
                        priority = ranks[row, action] << low_bits | tie
                        place = _count_below(order, own_count, priority, False)
                        start = asks[AHEAD, place] - capacity * (place > own) + asks[LOST, place]
                        length = capacity
                        if pro_rata:
                            after = _count_below(asks[PRICE], own_count, ask, True)
                            end = asks[AHEAD, after] - capacity * (after > own) + asks[LOST, after]
                            length += end - start
                        end = min(start + length, bids[AHEAD, met])
                        filled = end - start
                        if filled <= residue * end:
                            break
                        if share > 0.0 and not uniform:
                            worth = _worth_of_first(bids, other_count, end)
                            worth -= _worth_of_first(bids, other_count, start)
                        rival = asks[PRICE, place] if place < own_count else np.inf
                        passes_another = min(rival, -bids[PRICE, met - 1])
                    if uniform:
                        floor = max(low, ask)
                        whole = length - filled <= residue * end
                        gain = filled * (floor - ask + share * (high - floor)) if whole else 0.0
                    else:
                        gain = share * max(worth - filled * ask, 0.0)
                    profit = gain + filled * (ask - cost)
                    profits[trader, action, run] = capacity / length * profit
