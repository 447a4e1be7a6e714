"""Each trader's expected profit over many rounds, without drawing the order of equal offers.

Equal offers form one stretch of their side's queue. Their order moves neither price nor volume,
only who trades. In a random order of m traders, a given set of j rivals stands ahead of one of them
with chance j! (m − 1 − j)! / m!, so its expected profit is a sum over those sets.

A queue is sorted again only when its side changes, so a year in which only demand moves is quick.
The code speaks for a seller. A buyer is a seller at negated prices.
"""

from math import comb
from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel, kernel

# More traders than this in one tie share pro rata, which a random order approaches as they grow.
MOST_TIED = 8
CHANCES = np.array(
    [
        [1 / (m * comb(m - 1, j)) if j < m else 0.0 for j in range(MOST_TIED)]
        for m in range(MOST_TIED + 1)
    ]
)

# The rows that follow the traders' profits. STEPS counts the work done, and APPROXIMATED the ties
# that were shared pro rata although their order matters.
PRICE_SUM, ROUNDS_WITH_TRADE, VOLUME, TURNOVER, STEPS, APPROXIMATED = TOTALS = tuple(range(-6, 0))

# Rows of a side's numbers. By stretch: its price, the quantity before it and what that is worth to
# the other side; and the rounds, with the sum of their prices, in which just that much sold out.
# By place in the queue: a unit's size, its cost, and its owner's quantity before it in the stretch.
PRICE, START, WORTH, ROUNDS, PAID, SIZE, COST, OWN_AHEAD, KEY = range(9)
# Rows of its whole numbers. By stretch: its first place, and whether its units differ in size or
# share an owner. By place: the owner, and the owner's number within the stretch.
FIRST, UNEVEN, OWNER, MEMBER, ORDER = range(5)


@inner_kernel
def _sort(order: Integers, keys: Floats, count: int) -> None:
    """Shell's sort, by key and then by number. It needs no memory, and likes a sorted list."""
    gap = count
    while gap > 1:
        gap = gap // 5 | 1
        for place in range(gap, count):
            unit, hole = order[place], place
            while hole >= gap and (keys[order[hole - gap]], order[hole - gap]) > (keys[unit], unit):
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = unit


@inner_kernel
def _queue(own: Floats, index: Integers, units: Any, levels: Integers, kept: Floats) -> int:
    """Line up one side, and return its number of stretches."""
    owners, offers, costs, capacities = units
    for unit in range(len(owners)):
        own[KEY, unit] = offers[unit, levels[owners[unit]]]
    _sort(index[ORDER], own[KEY], len(owners))
    count = place = 0
    for unit in index[ORDER, : len(owners)]:
        owner, offer = owners[unit], own[KEY, unit]
        size = kept[owner] * capacities[unit]
        if size == 0.0:
            continue
        own[SIZE, place], own[COST, place], own[OWN_AHEAD, place] = size, costs[unit], 0.0
        if count == 0 or offer != own[PRICE, count - 1]:
            own[PRICE, count], index[UNEVEN, count], index[MEMBER, place] = offer, 0, 0
            own[START, count + 1], own[WORTH, count + 1] = own[START, count], own[WORTH, count]
            count += 1
        elif owner == index[OWNER, place - 1]:
            index[MEMBER, place], index[UNEVEN, count - 1] = index[MEMBER, place - 1], 1
            own[OWN_AHEAD, place] = own[OWN_AHEAD, place - 1] + own[SIZE, place - 1]
        else:
            index[MEMBER, place] = index[MEMBER, place - 1] + 1
            index[UNEVEN, count - 1] |= size != own[SIZE, place - 1]
        own[START, count] += size
        own[WORTH, count] -= size * offer
        index[OWNER, place], index[FIRST, count] = owner, place + 1
        place += 1
    return count


@inner_kernel
def _at_most(own: Floats, row: int, count: int, bound: float) -> int:
    """How many of a row's first `count` values, which rise, do not exceed the bound."""
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if own[row, np.uint64(middle)] <= bound:
            low = middle + 1
        else:
            high = middle
    return low


@inner_kernel
def _volume(asks: Floats, sellers: int, bids: Floats, buyers: int, residue: float) -> float:
    low, high, volume = 0, sellers, 0.0
    while low < high:
        middle = (low + high) >> 1
        demand = bids[START, _at_most(bids, PRICE, buyers, -asks[PRICE, middle])]
        if demand - asks[START, middle] > residue * demand:
            low, volume = middle + 1, min(asks[START, middle + 1], demand)
        else:
            high = middle
    return volume


@inner_kernel
def _margin(own: Floats, count: int, volume: float, residue: float) -> tuple[int, int, float]:
    """The last stretch that trades, the first with quantity left, and the price of that one."""
    last = _at_most(own, START, count, volume * (1 - residue)) - 1
    left = last + (own[START, last + 1] - volume <= residue * volume)
    return last, left, own[PRICE, left] if left < count else np.inf


@inner_kernel
def _worth(own: Floats, stretch: int, quantity: float) -> float:
    """Of a queue's first units, which end in this stretch."""
    return own[WORTH, stretch] - (quantity - own[START, stretch]) * own[PRICE, stretch]


@inner_kernel
def _profit(start: float, size: float, cost: float, sale: Any) -> float:
    """Of the units from `start` on. Each gets the price, and a share of what its bid adds to it."""
    volume, price, share, bids, buyers = sale
    end = min(start + size, volume)
    if end <= start:
        return 0.0
    profit = (end - start) * (price - cost)
    if share > 0.0:
        worth = _worth(bids, _at_most(bids, START, buyers, end) - 1, end)
        worth -= _worth(bids, _at_most(bids, START, buyers, start) - 1, start)
        profit += share * (worth - (end - start) * price)
    return profit


@inner_kernel
def _share_out(
    own: Floats, index: Integers, stretch: int, sale: Any, pro_rata: bool, weight: float, sums: Any
) -> None:
    """Add the expected profits of one stretch."""
    first, after, start = index[FIRST, stretch], index[FIRST, stretch + 1], own[START, stretch]
    tied, order_matters = index[MEMBER, after - 1] + 1, index[UNEVEN, stretch] and not pro_rata
    if not order_matters or tied > MOST_TIED:
        length = own[START, stretch + 1] - start
        for place in range(first, after):
            profit = _profit(start, length, own[COST, place], sale)
            sums[index[OWNER, place]] += weight * profit * (own[SIZE, place] / length)
        sums[STEPS] += after - first
        sums[APPROXIMATED] += 1 if order_matters else 0
        return
    for rivals in range((1 << tied) - 1):  # as bits, the set that stands ahead
        ahead, count = start, 0
        for place in range(first, after):
            if rivals >> index[MEMBER, place] & 1:
                ahead, count = ahead + own[SIZE, place], count + (own[OWN_AHEAD, place] == 0.0)
        for place in range(first, after):
            if not rivals >> index[MEMBER, place] & 1:
                begin = ahead + own[OWN_AHEAD, place]
                profit = _profit(begin, own[SIZE, place], own[COST, place], sale)
                sums[index[OWNER, place]] += weight * CHANCES[tied, count] * profit
    sums[STEPS] += (after - first) << (tied - 1)


@inner_kernel
def _pay_sold_out(own: Floats, index: Integers, count: int, uniform: bool, sums: Floats) -> None:
    """Add the profits of the rounds in which a stretch sold out, and forget those rounds."""
    rounds = paid = 0.0
    for stretch in range(count - 1, -1, -1):
        rounds, paid = rounds + own[ROUNDS, stretch + 1], paid + own[PAID, stretch + 1]
        own[ROUNDS, stretch + 1] = own[PAID, stretch + 1] = 0.0
        income = paid if uniform else rounds * own[PRICE, stretch]
        for place in range(index[FIRST, stretch], index[FIRST, stretch + 1]):
            sums[index[OWNER, place]] += own[SIZE, place] * (income - rounds * own[COST, place])


@inner_kernel
def _trade(room: Floats, indices: Any, counts: Any, rules: Any, weight: float, sums: Any) -> None:
    """Add one round. The bids are side 0."""
    (k, pro_rata, uniform, residue), bids, asks = rules, room[0], room[1]
    volume = _volume(asks, counts[1], bids, counts[0], residue)
    if volume == 0.0:
        return
    bid, ask = _margin(bids, counts[0], volume, residue), _margin(asks, counts[1], volume, residue)
    if uniform:
        low, high = max(asks[PRICE, ask[0]], -bid[2]), min(-bids[PRICE, bid[0]], ask[2])
        price = min(low + k * (high - low), high)
    else:
        price = (k * _worth(bids, bid[0], volume) - (1 - k) * _worth(asks, ask[0], volume)) / volume
    sums[PRICE_SUM] += weight * price
    sums[ROUNDS_WITH_TRADE] += weight
    sums[VOLUME] += weight * volume
    sums[TURNOVER] += weight * price * volume
    for side in range(2):
        own, (last, left, _), paid = room[side], ask if side else bid, price if side else -price
        share = 0.0 if uniform else k if side else 1.0 - k
        sold_out = 0 if share > 0.0 else left  # those whose pay does not depend on their place
        own[ROUNDS, sold_out] += weight
        own[PAID, sold_out] += weight * paid
        for stretch in range(sold_out, last + 1):
            base = paid if uniform else own[PRICE, stretch]
            sale = (volume, base, share, room[1 - side], counts[1 - side])
            _share_out(own, indices[side], stretch, sale, pro_rata, weight, sums)


@kernel
def expected_sums(profiles: Integers, book: Any, periods: Any, shares: Any, rules: Any) -> Floats:
    """[profiles, traders and then TOTALS], summed over the periods, from profiles[., traders].

    The `book` has each unit's owner, the number of buyers, offers[table, unit, level] and true
    prices[table, unit], with the buyers' negated. An owner's units are together, its keenest first.
    The `periods` have their tables, capacities, weights, and whether each side has changed.
    """
    (owners, buyers, offers, costs), (tables, capacities, weights, changed) = book, periods
    traders, units, (withheld, share_counts) = profiles.shape[1], len(owners), shares
    found = np.zeros((len(profiles), traders + len(TOTALS)))
    room, indices = np.zeros((2, KEY + 1, units + 1)), np.zeros((2, ORDER + 1, units + 1), np.int64)
    levels, kept, counts = np.zeros(traders, np.int64), np.zeros(traders), np.zeros(2, np.int64)
    for unit in range(units):
        indices[0, ORDER, unit] = indices[1, ORDER, unit] = unit
    for profile in range(len(profiles)):
        sums = found[profile]
        for trader in range(traders):
            action, count = profiles[profile, trader], share_counts[trader]
            levels[trader] = level = action // count if count > 1 else action
            kept[trader] = 1.0 - withheld[trader, action - level * count]
        for period in range(len(weights)):
            for side in range(2):
                if changed[period, side]:
                    own, table = slice(buyers, units) if side else slice(0, buyers), tables[period]
                    terms = (
                        owners[own], offers[table, own], costs[table, own], capacities[period, own]
                    )  # fmt: skip
                    _pay_sold_out(room[side], indices[side], counts[side], rules[2], sums)
                    counts[side] = _queue(room[side], indices[side], terms, levels, kept)
                    sums[STEPS] += 2 * len(terms[0])
            _trade(room, indices, counts, rules, weights[period], sums)
        for side in range(2):
            _pay_sold_out(room[side], indices[side], counts[side], rules[2], sums)
            counts[side] = 0
        sums[STEPS] += len(weights)
    return found
