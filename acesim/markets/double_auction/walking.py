"""Matching by a walk down both sorted queues, one run at a time. `clearing` has the terms.

A stretch is one offer, or under pro-rata ties all equal ones. The bids' stretches come first.
"""

from typing import Any

import numpy as np

from acesim.core.arrays import Array, Floats, Integers
from acesim.core.kernel import inner_kernel, kernel

TILE = 64

# Rows of the room in which portfolios are cleared: by stretch; by queued unit; and by trader.
PRICES, STARTS, LENGTHS, FILLED, GAINS, SIZE, KEY, TIE, KEPT, QUANTITY, PROFIT = range(11)
# Rows of its whole numbers: by queued unit; by trader; and the heap of traders.
UNIT, OWNER, STRETCH, LEVEL, NEXT, HEAP = range(6)


@inner_kernel
def _cross(
    prices: Floats,
    starts: Floats,
    lengths: Floats,
    bid_stretches: int,
    stretches: int,
    k: float,
    residue: float,
    filled: Floats,
    gains: Floats,
) -> float:
    """Add to what each stretch trades, and gains over its offer. Returns what is paid in all."""
    bid, ask, paid = 0, bid_stretches, 0.0
    while bid < bid_stretches and ask < stretches and prices[bid] >= prices[ask]:
        bid_end, ask_end = starts[bid] + lengths[bid], starts[ask] + lengths[ask]
        end = min(bid_end, ask_end)
        overlap = end - max(starts[bid], starts[ask])
        if overlap > residue * end:
            price = min(prices[ask] + k * (prices[bid] - prices[ask]), prices[bid])
            filled[bid] += overlap
            filled[ask] += overlap
            # Measured from the offer, so that trading at a truthful offer gains exactly 0.
            gains[bid] += overlap * (prices[bid] - price)
            gains[ask] += overlap * (price - prices[ask])
            paid += overlap * price
        bid += bid_end <= ask_end
        ask += ask_end <= bid_end
    return paid


@kernel
def transpose(source: Array, target: Array) -> None:
    """Copy tile by tile: a plain transposed copy reads a large array once for each column."""
    rows, columns = source.shape
    for top in range(0, rows, TILE):
        for left in range(0, columns, TILE):
            tile, moved = source[top : top + TILE, left : left + TILE], target[left:, top:]
            for column in range(tile.shape[1]):
                for row in range(tile.shape[0]):
                    moved[column, row] = tile[row, column]


@kernel
def match_sorted(
    queues: Integers,
    index_mask: int,
    offers: Floats,
    capacities: Floats,
    true_prices: Floats,
    buyers: int,
    k: float,
    pro_rata: bool,
    residue: float,
    quantities: Floats,
    profits: Floats,
    turnover: Floats,
) -> None:
    """Walk down both queues, one run at a time. Here arrays are [runs, traders].

    `queues` holds the sorted priorities, whose low bits are the traders' indices.
    """
    runs, traders = offers.shape
    stretch_of = np.empty(traders, np.int64)
    prices, lengths = np.empty(traders), np.empty(traders)
    starts, filled, gains = np.empty(traders), np.empty(traders), np.empty(traders)
    for run in range(runs):
        stretches, bid_stretches = 0, 0
        for place in range(traders):
            if place == buyers:
                bid_stretches = stretches
            trader = np.uint64(queues[run, place] & index_mask)
            offer = offers[run, trader]
            leads = place == 0 or place == buyers
            if leads or not pro_rata or offer != prices[stretches - 1]:
                start = 0.0 if leads else starts[stretches - 1] + lengths[stretches - 1]
                prices[stretches], starts[stretches], lengths[stretches] = offer, start, 0.0
                filled[stretches], gains[stretches] = 0.0, 0.0
                stretches += 1
            lengths[stretches - 1] += capacities[trader]
            stretch_of[place] = stretches - 1

        turnover[run] = _cross(
            prices, starts, lengths, bid_stretches, stretches, k, residue, filled, gains
        )

        for place in range(traders):
            quantities[run, place], profits[run, place] = 0.0, 0.0
        for place in range(traders):
            stretch = np.uint64(stretch_of[place])
            if filled[stretch] > 0.0:
                trader = np.uint64(queues[run, place] & index_mask)
                share = capacities[trader] / lengths[stretch]
                margin = (prices[stretch] - true_prices[trader]) * (-1.0 if place < buyers else 1.0)
                quantities[run, trader] = share * filled[stretch]
                profits[run, trader] = share * (gains[stretch] + filled[stretch] * margin)


@inner_kernel
def _sink(place: int, size: int, heap: Integers, keys: Floats, ties: Floats) -> None:
    """Restore a heap whose first trader has the lowest key, or of equal keys the lowest tie."""
    trader = np.uint64(heap[np.uint64(place)])
    key, tie = keys[trader], ties[trader]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        one = np.uint64(heap[np.uint64(child)])
        other = np.uint64(heap[np.uint64(min(child + 1, size - 1))])
        child += (keys[other] < keys[one]) | (
            (keys[other] == keys[one]) & (ties[other] < ties[one])
        )
        best = np.uint64(heap[np.uint64(child)])
        if keys[best] > key or (keys[best] == key and ties[best] >= tie):
            break
        heap[np.uint64(place)], place = best, child
    heap[np.uint64(place)] = trader


@inner_kernel
def _clear(book: Any, rules: Any, room: Floats, counts: Integers) -> tuple[float, ...]:
    """One run, from each trader's LEVEL, KEPT and TIE to its QUANTITY and PROFIT.

    In the `book`, trader t has the units from edges[t] to edges[t + 1], its keenest first, and the
    first `buying` traders buy. So a queue is a merge of the traders' lists, and the asks are merged
    only as far as all bids could reach. Returns price, volume, turnover, low and high.
    """
    (edges, buying, offers, capacities, true_prices), (k, pro_rata, uniform, residue) = book, rules
    prices, starts, lengths, filled = room[PRICES], room[STARTS], room[LENGTHS], room[FILLED]
    gains, keys, ties, heap = room[GAINS], room[KEY], room[TIE], counts[HEAP]
    stretches, bid_stretches, queued, enough = 0, 0, 0, np.inf
    for first, after, sign in ((0, buying, -1.0), (buying, len(edges) - 1, 1.0)):
        bid_stretches, size, end = stretches, after - first, 0.0
        for trader in range(first, after):
            heap[trader - first], counts[NEXT, trader] = trader, edges[trader]
            keys[trader] = sign * offers[edges[trader], counts[LEVEL, trader]]
            room[QUANTITY, trader] = room[PROFIT, trader] = 0.0
        for place in range(size // 2 - 1, -1, -1):
            _sink(place, size, heap, keys, ties)
        while size:
            owner = np.uint64(heap[0])
            unit, offer = np.uint64(counts[NEXT, owner]), sign * keys[owner]
            offered = room[KEPT, owner] * capacities[unit]
            if offered > 0.0:
                if not pro_rata or end == 0.0 or offer != prices[stretches - 1]:
                    if end > 0.0 and starts[stretches - 1] > enough:
                        break
                    new = np.uint64(stretches)
                    prices[new], starts[new], lengths[new] = offer, end, 0.0
                    filled[new], gains[new] = 0.0, 0.0
                    stretches += 1
                last, at = np.uint64(stretches - 1), np.uint64(queued)
                lengths[last] += offered
                counts[UNIT, at], counts[OWNER, at], counts[STRETCH, at] = unit, owner, last
                room[SIZE, at], end, queued = offered, starts[last] + lengths[last], queued + 1
            counts[NEXT, owner] = following = np.int64(unit) + 1
            if following < edges[owner + np.uint64(1)]:
                keys[owner] = sign * offers[np.uint64(following), np.uint64(counts[LEVEL, owner])]
            else:
                heap[0], size = heap[size - 1], size - 1
            _sink(0, size, heap, keys, ties)
        enough = end
    paid = _cross(prices, starts, lengths, bid_stretches, stretches, k, residue, filled, gains)

    volume, low, high = 0.0, -np.inf, np.inf
    for stretch in range(bid_stretches):
        volume += filled[stretch]
    if volume == 0.0:
        return np.nan, 0.0, 0.0, np.nan, np.nan
    for first, after in ((0, bid_stretches), (bid_stretches, stretches)):
        accepted = left = np.nan
        for stretch in range(first, after):
            accepted = prices[stretch] if filled[stretch] > 0.0 else accepted
            if lengths[stretch] - filled[stretch] > residue * volume:
                left = prices[stretch]
                break
            filled[stretch] = lengths[stretch] if filled[stretch] > 0.0 else 0.0
        lower, upper = (left, accepted) if first == 0 else (accepted, left)
        low, high = lower if lower > low else low, upper if upper < high else high
    price = min(low + k * (high - low), high) if uniform else paid / volume

    for place in range(queued):
        own, owner = np.uint64(counts[STRETCH, place]), np.uint64(counts[OWNER, place])
        share = room[SIZE, place] / lengths[own] if pro_rata else 1.0
        margin = (price if uniform else prices[own]) - true_prices[np.uint64(counts[UNIT, place])]
        gain = filled[own] * (-margin if owner < buying else margin)
        room[QUANTITY, owner] += share * filled[own]
        room[PROFIT, owner] += share * (gain if uniform else gain + gains[own])
    return price, volume, price * volume if uniform else paid, low, high


@inner_kernel
def _decide(trader: int, action: int, shares: Any, room: Floats, counts: Integers) -> None:
    """`shares` are withheld[trader, share], and each trader's number of them."""
    withheld, count = shares[0], shares[1][trader]
    counts[LEVEL, trader] = level = action // count if count > 1 else action
    room[KEPT, trader] = 1.0 - withheld[trader, action - level * count]


@kernel
def _room(units: int) -> tuple[Floats, Integers]:
    return np.zeros((PROFIT + 1, units)), np.zeros((HEAP + 1, units), np.int64)


@kernel
def clear_portfolios(
    actions: Integers,
    draws: Floats,
    book: Any,
    shares: Any,
    rules: Any,
    markups: Floats,
    rows: tuple[int, ...],
    details: Floats,
    totals: Floats,
) -> None:
    """Fill details[offer, quantity, profit, markup or withheld, traders, runs], and the totals.

    Their `rows` are those of what `_clear` returns, and then of each side's profit.
    """
    (edges, buying, offers, capacities, _), (traders, runs) = book, actions.shape
    room, counts = _room(edges[-1])
    means = np.zeros((traders, offers.shape[1]))
    for trader in range(traders):
        first, after = edges[trader], edges[trader + 1]
        size = capacities[first:after].sum()
        for unit in range(first + 1, after):
            weight = capacities[unit] / size
            for level in range(offers.shape[1]):
                means[trader, level] += weight * (offers[unit, level] - offers[first, level])
    for run in range(runs):
        for trader in range(traders):
            _decide(trader, actions[trader, run], shares, room, counts)
            room[TIE, trader] = draws[trader, run]
        for place, value in enumerate(_clear(book, rules, room, counts)):
            totals[rows[place], run] = value
        totals[rows[-2], run] = totals[rows[-1], run] = 0.0
        for trader in range(traders):
            level = counts[LEVEL, trader]
            details[0, trader, run] = offers[edges[trader], level] + means[trader, level]
            details[1, trader, run] = room[QUANTITY, trader]
            details[2, trader, run] = profit = room[PROFIT, trader]
            details[3, trader, run] = markups[trader, level]
            details[4, trader, run] = shares[0][
                trader, actions[trader, run] - level * shares[1][trader]
            ]
            totals[rows[-2] if trader < buying else rows[-1], run] += profit


@kernel
def foregone_of_portfolios(
    actions: Integers, draws: Floats, book: Any, shares: Any, rules: Any, tried: Integers, most: int
) -> Floats:
    """[traders, most, runs], by clearing again for the first `tried` actions of each trader."""
    (traders, runs), (room, counts) = actions.shape, _room(book[0][-1])
    profits = np.zeros((traders, most, runs))
    for run in range(runs):
        for trader in range(traders):
            _decide(trader, actions[trader, run], shares, room, counts)
            room[TIE, trader] = draws[trader, run]
        for trader in range(traders):
            for action in range(tried[trader]):
                _decide(trader, action, shares, room, counts)
                _clear(book, rules, room, counts)
                profits[trader, action, run] = room[PROFIT, trader]
                if room[QUANTITY, trader] == 0.0 and trader >= book[1] and shares[1][trader] == 1:
                    break  # a seller that sells nothing would sell nothing at a higher ask
            _decide(trader, actions[trader, run], shares, room, counts)
    return profits


@kernel
def clear_periods(
    offers: Floats, capacities: Floats, true_prices: Floats, buyers: int, rules: Any
) -> Floats:
    """[periods, what `_clear` returns and each side's profit], with each side as one trader.

    `offers` are [periods, units, 1] and the others [periods, units], each side's keenest first.
    """
    periods, units = capacities.shape
    (room, counts), edges = _room(units), np.array([0, buyers, units])
    results, room[KEPT] = np.empty((periods, 7)), 1.0
    for period in range(periods):
        book = (edges, np.int64(1), offers[period], capacities[period], true_prices[period])
        for column, value in enumerate(_clear(book, rules, room, counts)):
            results[period, column] = value
        results[period, 5], results[period, 6] = room[PROFIT, 0], room[PROFIT, 1]
    return results
