"""Matching for any traders, by a walk down the queues of bids and asks, one run at a time.

The queues come from `sorting` or, where traders have portfolios, from a merge of their units. A
stretch of a queue is one offer, or under pro-rata ties all equal ones. The bids come first.
"""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

# Rows of the room's numbers: by place in the queues; by stretch; and by trader.
OFFER, SIZE, TRUE, PRICE, LENGTH, FILLED, GAIN, KEY, TIE, KEPT, QUANTITY, PROFIT = range(12)
# Rows of its whole numbers: by place; by trader; and the heap of traders.
OWNER, STRETCH, LEVEL, NEXT, HEAP = range(5)


def room_for(units: int) -> tuple[Floats, Integers]:
    return np.zeros((PROFIT + 1, units)), np.zeros((HEAP + 1, units), np.int64)


@inner_kernel
def _join(room: Any, queued: int, owner: Any, offer: float, size: float, true: float) -> int:
    """Add a unit to the queues if it has anything to trade, and return their length."""
    (numbers, indices), place = room, np.uint64(queued)
    numbers[OFFER, place], numbers[SIZE, place], numbers[TRUE, place] = offer, size, true
    indices[OWNER, place] = owner
    return queued + (size > 0.0)


@inner_kernel
def _is_idle(room: Any, queued: int, offer: float, ahead: float, demand: float, rules: Any) -> bool:
    """Whether an ask can neither trade nor set the price, as those ahead outlast all bids."""
    outlast = ahead > demand * (1 + 4 * rules[3])
    return outlast and (not rules[1] or offer != room[0][OFFER, np.uint64(queued - 1)])


@inner_kernel
def _cross(numbers: Floats, bids: int, stretches: int, k: float, residue: float) -> float:
    """Add to what each stretch trades, and gains over its offer. Returns what is paid in all."""
    bid, ask, bid_start, ask_start, paid = np.uint64(0), np.uint64(bids), 0.0, 0.0, 0.0
    while bid < np.uint64(bids) and ask < np.uint64(stretches):
        high, low = numbers[PRICE, bid], numbers[PRICE, ask]
        if high < low:
            break
        bid_end, ask_end = bid_start + numbers[LENGTH, bid], ask_start + numbers[LENGTH, ask]
        end = min(bid_end, ask_end)
        overlap = end - max(bid_start, ask_start)
        if overlap > residue * end:
            price = min(low + k * (high - low), high)
            numbers[FILLED, bid] += overlap
            numbers[FILLED, ask] += overlap
            # Measured from the offer, so that trading at a truthful offer gains exactly 0.
            numbers[GAIN, bid] += overlap * (high - price)
            numbers[GAIN, ask] += overlap * (price - low)
            paid += overlap * price
        if bid_end == end:
            bid, bid_start = bid + np.uint64(1), end
        if ask_end == end:
            ask, ask_start = ask + np.uint64(1), end
    return paid


@inner_kernel
def _margin(numbers: Floats, first: int, after: int, noise: float) -> tuple[float, float]:
    """The last price of a side that trades, and the first with quantity left; or else NaN."""
    accepted = np.nan
    for stretch in range(first, after):
        filled, length = numbers[FILLED, stretch], numbers[LENGTH, stretch]
        accepted = numbers[PRICE, stretch] if filled > 0.0 else accepted
        if length - filled > noise:
            return accepted, numbers[PRICE, stretch]
        numbers[FILLED, stretch] = length if filled > 0.0 else 0.0
    return accepted, np.nan


@inner_kernel
def _match(
    room: Any, bids: int, queued: int, rules: Any, quantities: Floats, profits: Floats
) -> tuple[float, ...]:
    """Add to each owner's quantity and profit. Returns the price, volume, turnover, each side's
    profit, and the lowest and highest price that would clear the offers.
    """
    (numbers, indices), (k, pro_rata, uniform, residue) = room, rules
    stretches = bid_stretches = 0
    for place in range(queued):
        offer, leads = numbers[OFFER, place], (place == 0) | (place == bids)
        if leads or not pro_rata or offer != numbers[OFFER, place - 1]:
            new, stretches = np.uint64(stretches), stretches + 1
            numbers[PRICE, new], numbers[LENGTH, new] = offer, numbers[SIZE, place]
            numbers[FILLED, new] = numbers[GAIN, new] = 0.0
        else:
            numbers[LENGTH, stretches - 1] += numbers[SIZE, place]
        indices[STRETCH, place] = stretches - 1
        bid_stretches = stretches if place < bids else bid_stretches
    paid, volume = _cross(numbers, bid_stretches, stretches, k, residue), 0.0
    for stretch in range(bid_stretches):
        volume += numbers[FILLED, stretch]
    if volume == 0.0:
        return np.nan, 0.0, 0.0, 0.0, 0.0, np.nan, np.nan
    high, bid_left = _margin(numbers, 0, bid_stretches, residue * volume)
    low, ask_left = _margin(numbers, bid_stretches, stretches, residue * volume)
    low, high = bid_left if bid_left > low else low, ask_left if ask_left < high else high
    price = min(low + k * (high - low), high) if uniform else paid / volume

    bought = sold = 0.0
    for place in range(queued):
        own, owner = np.uint64(indices[STRETCH, place]), np.uint64(indices[OWNER, place])
        filled = numbers[FILLED, own]
        if filled > 0.0:
            margin = (price if uniform else numbers[PRICE, own]) - numbers[TRUE, place]
            profit = filled * (-margin if place < bids else margin)
            profit += 0.0 if uniform else numbers[GAIN, own]
            if pro_rata:
                size, length = numbers[SIZE, place], numbers[LENGTH, own]
                filled, profit = size * (filled / length), size / length * profit
            quantities[owner] += filled
            profits[owner] += profit
            bought, sold = (bought + profit, sold) if place < bids else (bought, sold + profit)
    return price, volume, price * volume if uniform else paid, bought, sold, low, high


@step
def clear_sorted(
    queues: Integers, ranked: Any, units: Any, rules: Any, room: Any, details: Floats, totals: Any
) -> None:
    """From the sorted priorities, as [runs, traders]."""
    (_, _, by_rank, index_bits, low_bits), (capacities, true_prices, buyers) = ranked, units
    details[1:] = 0.0
    for run in range(len(queues)):
        queued, bids, ahead, demand = 0, 0, 0.0, np.inf
        for place, priority in enumerate(queues[run]):
            if place == buyers:
                bids, ahead, demand = queued, 0.0, ahead
            trader = np.uint64(priority & ((1 << index_bits) - 1))
            offer, size = by_rank[np.uint64(priority >> low_bits)], capacities[trader]
            if _is_idle(room, queued, offer, ahead, demand, rules):
                break
            queued = _join(room, queued, trader, offer, size, true_prices[trader])
            ahead += size
        found = _match(room, bids, queued, rules, details[1, :, run], details[2, :, run])
        for row in range(len(totals)):
            totals[row, run] = found[row]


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
def _merge_and_match(portfolios: Any, rules: Any, room: Any) -> tuple[float, ...]:
    """One run, from the LEVEL, KEPT and TIE of each trader to its QUANTITY and PROFIT."""
    (numbers, indices), (firsts, ends, buying, offers, capacities, true_prices) = room, portfolios
    keys, ties, heap = numbers[KEY], numbers[TIE], indices[HEAP]
    queued, bids, ahead = 0, 0, np.inf
    for first, after, sign in ((0, buying, -1.0), (buying, len(firsts), 1.0)):
        bids, ahead, demand, size = queued, 0.0, ahead, after - first
        for trader in range(first, after):
            heap[trader - first], indices[NEXT, trader] = trader, firsts[trader]
            keys[trader] = sign * offers[firsts[trader], indices[LEVEL, trader]]
            numbers[QUANTITY, trader] = numbers[PROFIT, trader] = 0.0
        for place in range(size // 2 - 1, -1, -1):
            _sink(place, size, heap, keys, ties)
        while size:
            owner = np.uint64(heap[0])
            unit, offer = np.uint64(indices[NEXT, owner]), sign * keys[owner]
            if _is_idle(room, queued, offer, ahead, demand, rules):
                break
            offered = numbers[KEPT, owner] * capacities[unit]
            queued = _join(room, queued, owner, offer, offered, true_prices[unit])
            ahead += offered
            indices[NEXT, owner] = following = np.int64(unit) + 1
            if following < ends[owner]:
                keys[owner] = sign * offers[np.uint64(following), np.uint64(indices[LEVEL, owner])]
            else:
                heap[0], size = heap[size - 1], size - 1
            _sink(0, size, heap, keys, ties)
    return _match(room, bids, queued, rules, numbers[QUANTITY], numbers[PROFIT])


@inner_kernel
def _decide(trader: int, action: int, draw: float, shares: Any, room: Any) -> float:
    """`shares` are withheld[trader, share] and each trader's number of them. Returns its share."""
    (numbers, indices), count = room, shares[1][trader]
    indices[LEVEL, trader] = level = action // count if count > 1 else action
    withheld = shares[0][trader, action - level * count]
    numbers[KEPT, trader], numbers[TIE, trader] = 1.0 - withheld, draw
    return withheld


@step
def clear_portfolios(
    chosen: Any, portfolios: Any, shares: Any, shown: Floats, rules: Any, room: Any, results: Any
) -> None:
    """`shown` is [mean offer or markup, traders, levels]. Details have a row for each of those,
    for quantity and profit between them, and last for the share withheld.
    """
    (actions, draws), (numbers, indices), (details, totals) = chosen, room, results
    traders, runs = actions.shape
    for run in range(runs):
        for trader in range(traders):
            withheld = _decide(trader, actions[trader, run], draws[trader, run], shares, room)
            details[0, trader, run] = shown[0, trader, indices[LEVEL, trader]]
            details[3, trader, run] = shown[1, trader, indices[LEVEL, trader]]
            details[4, trader, run] = withheld
        found = _merge_and_match(portfolios, rules, room)
        for row in range(len(totals)):
            totals[row, run] = found[row]
        for trader in range(traders):
            details[1, trader, run] = numbers[QUANTITY, trader]
            details[2, trader, run] = numbers[PROFIT, trader]


@step
def foregone_of_portfolios(
    chosen: Any, portfolios: Any, shares: Any, tried: Any, rules: Any, room: Any, profits: Floats
) -> None:
    """Fill [traders, actions, runs], by clearing again for each trader's first `tried` actions."""
    (actions, draws), numbers, buying = chosen, room[0], portfolios[2]
    (traders, runs), profits[:] = actions.shape, 0.0
    for run in range(runs):
        for trader in range(traders):
            _decide(trader, actions[trader, run], draws[trader, run], shares, room)
        for trader in range(traders):
            for action in range(tried[trader]):
                _decide(trader, action, draws[trader, run], shares, room)
                _merge_and_match(portfolios, rules, room)
                profits[trader, action, run] = numbers[PROFIT, trader]
                if numbers[QUANTITY, trader] == 0.0 and trader >= buying and shares[1][trader] == 1:
                    break  # a seller that sells nothing would sell nothing at a higher ask
            _decide(trader, actions[trader, run], draws[trader, run], shares, room)


@step
def clear_lots(sheet: Any, sides: Any, rules: Any, room: Any) -> None:
    """Fill in what is sold and paid on a `Sheet`, and its one price. `sides` are the lots that bid,
    and those that ask.
    """
    (offers, _, lows, highs, priorities), (sold, paid, _, prices, _, _) = sheet
    numbers, indices = room
    keys, ties, heap = numbers[KEY], numbers[TIE], indices[HEAP]
    for run in range(len(offers)):
        queued = bids = 0
        for side, sign in enumerate((-1.0, 1.0)):
            bids, size = queued, len(sides[side])
            for place, lot in enumerate(sides[side]):
                heap[place], keys[lot] = lot, sign * offers[run, lot]
                ties[lot], sold[run, lot], paid[run, lot] = sign * priorities[run, lot], 0.0, 0.0
            for place in range(size // 2 - 1, -1, -1):
                _sink(place, size, heap, keys, ties)
            while size:
                lot, heap[0], size = heap[0], heap[size - 1], size - 1
                offer, offered = offers[run, lot], highs[run, lot] - lows[run, lot]
                queued = _join(room, queued, lot, offer, offered, offer)
                _sink(0, size, heap, keys, ties)
        found = _match(room, bids, queued, rules, sold[run], paid[run])
        prices[run, 0] = price = found[0] if rules[2] else found[5]
        for lot in sides[0]:
            sold[run, lot] = -sold[run, lot]
        for lot in range(offers.shape[1] if found[1] > 0.0 else 0):  # `paid` is the gain so far
            at_its_offer = paid[run, lot] + sold[run, lot] * offers[run, lot]
            paid[run, lot] = sold[run, lot] * price if rules[2] else at_its_offer


@step
def find_benchmarks(
    block: Any, buyers: int, pricings: Floats, residue: float, room: Any, found: Floats
) -> None:
    """Fill [periods, what `_match` returns in competition; each side's truthful profit; demand].

    The `block` has true prices, capacities and merit orders. `pricings` have k, whether the price
    is uniform, the floor and the cap: for competition, and then for the market. Equal offers share
    pro rata, so that a benchmark involves no chance.
    """
    true_prices, capacities, orders = block
    for period in range(len(found)):
        row, found[period, 9] = period % len(orders), capacities[period, :buyers].sum()
        for is_market, (k, uniform, floor, cap) in enumerate(pricings):
            rules = k, np.int64(1), np.int64(uniform), residue
            queued, bids, ahead, demand = 0, 0, 0.0, np.inf
            for place, unit in enumerate(orders[row]):
                if place == buyers:
                    bids, ahead, demand = queued, 0.0, ahead
                true = true_prices[row, unit]
                offer = min(max(true, floor), cap)
                if _is_idle(room, queued, offer, ahead, demand, rules):
                    break
                size = capacities[period, unit] * (true >= floor if place < buyers else true <= cap)
                queued, ahead = _join(room, queued, np.uint64(0), offer, size, true), ahead + size
            outcome = _match(room, bids, queued, rules, room[0][QUANTITY], room[0][PROFIT])
            found[period, 7], found[period, 8] = outcome[3], outcome[4]
            for column in range(0 if is_market else len(outcome)):
                found[period, column] = outcome[column]
