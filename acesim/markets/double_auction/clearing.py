"""The compiled steps of clearing: look up the offers, match them, and settle the trades.

Each side queues by price. A trader occupies the stretch of its side's queue from the quantity
ahead of it to that plus its capacity, and a buyer and a seller trade the overlap of their
stretches if bid ≥ ask. Under pro-rata ties, equal offers share one stretch. An overlap of no more
than `residue` times the quantity traded so far is a rounding error, and does not trade.

Few traders are matched here, and many in `walking`, with the same answer. Each match is priced
at ask + k (bid − ask). Buyers come first in every array.
"""

import numpy as np

from acesim.core.arrays import Array, Floats, Integers
from acesim.core.kernel import kernel

DETAILS = ("offer", "quantity", "profit")
# Low and high bound the prices that clear the offers, and are found under uniform pricing only.
TOTALS = ("price", "volume", "turnover", "buyer_profit", "seller_profit", "low", "high")
PRICE, VOLUME, TURNOVER, BUYER_PROFIT, SELLER_PROFIT, LOW, HIGH = range(len(TOTALS))

# An offer and its place in the queue lie side by side, to be read with one trip to memory.
OFFER = np.dtype([("price", np.float64), ("rank", np.int64)])


@kernel
def look_up(
    actions: Integers,
    table: Array,
    rows: Integers,
    draws: Floats,
    tie_range: float,
    index_bits: int,
    offers: Floats,
    priorities: Integers,
) -> None:
    """Turn actions into offers, and into priorities in their side's queue."""
    for trader in range(actions.shape[0]):
        row = np.uint64(rows[trader])
        for run in range(actions.shape[1]):
            entry = table[row, np.uint64(actions[trader, run])]
            tie = np.int64(draws[trader, run] * tie_range) << index_bits
            offers[trader, run] = entry.price
            priorities[trader, run] = entry.rank | tie | trader


@kernel
def _match_pairwise(
    priorities: Integers,
    best_offers: Floats,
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
    """Compare every pair: n² work, but with no branches, so that it runs in vector registers.

    `best_offers` holds each trader's highest bid or lowest ask, which rules some pairs out.
    """
    traders, runs = offers.shape
    starts = np.zeros((traders, runs))
    lengths = np.empty((traders, runs))
    for trader in range(traders):
        for run in range(runs):
            lengths[trader, run] = capacities[trader]
            quantities[trader, run] = 0.0
            profits[trader, run] = 0.0
    for run in range(runs):
        turnover[run] = 0.0

    for one in range(traders):
        for other in range(one + 1, buyers if one < buyers else traders):
            own, theirs = capacities[one], capacities[other]
            one_start, other_start = starts[one], starts[other]
            one_priority, other_priority = priorities[one], priorities[other]
            if pro_rata:
                for run in range(runs):
                    tied = offers[one, run] == offers[other, run]
                    first = one_priority[run] < other_priority[run]
                    one_start[run] += 0.0 if tied | first else theirs
                    other_start[run] += own if first > tied else 0.0
                    lengths[one, run] += theirs if tied else 0.0
                    lengths[other, run] += own if tied else 0.0
            else:
                for run in range(runs):
                    first = one_priority[run] < other_priority[run]
                    one_start[run] += 0.0 if first else theirs
                    other_start[run] += own if first else 0.0

    traded = np.empty(runs)
    for buyer in range(buyers):
        for seller in range(buyers, traders):
            demand, supply = capacities[buyer], capacities[seller]
            if demand == 0.0 or supply == 0.0 or best_offers[buyer] < best_offers[seller]:
                continue
            bids, asks = offers[buyer], offers[seller]
            bid_start, ask_start = starts[buyer], starts[seller]
            bid_length, ask_length = lengths[buyer], lengths[seller]
            for run in range(runs):
                end = min(bid_start[run] + bid_length[run], ask_start[run] + ask_length[run])
                overlap = end - max(bid_start[run], ask_start[run])
                meet = (bids[run] >= asks[run]) & (overlap > residue * end)
                traded[run] = overlap if meet else 0.0
            if pro_rata:
                for run in range(runs):
                    traded[run] *= (demand / bid_length[run]) * (supply / ask_length[run])
            value, cost = true_prices[buyer], true_prices[seller]
            bought, sold = quantities[buyer], quantities[seller]
            buyer_profit, seller_profit = profits[buyer], profits[seller]
            for run in range(runs):
                quantity = traded[run]
                price = min(asks[run] + k * (bids[run] - asks[run]), bids[run])
                bought[run] += quantity
                sold[run] += quantity
                buyer_profit[run] += quantity * (value - price)
                seller_profit[run] += quantity * (price - cost)
                turnover[run] += quantity * price


@kernel
def settle(
    details: Floats,
    capacities: Floats,
    true_prices: Floats,
    buyers: int,
    k: float,
    uniform: bool,
    residue: float,
    totals: Floats,
) -> None:
    """Fill the totals from the matched quantities; under uniform pricing, reprice the trades."""
    offers, quantities, profits = details[0], details[1], details[2]
    traders, runs = offers.shape
    price, volume, turnover = totals[PRICE], totals[VOLUME], totals[TURNOVER]
    low, high = totals[LOW], totals[HIGH]
    for run in range(runs):
        volume[run], totals[BUYER_PROFIT, run], totals[SELLER_PROFIT, run] = 0.0, 0.0, 0.0
        low[run], high[run] = -np.inf, np.inf
    for buyer in range(buyers):
        for run in range(runs):
            volume[run] += quantities[buyer, run]

    for trader in range(traders):
        capacity, traded, offered = capacities[trader], quantities[trader], offers[trader]
        for run in range(runs):
            quantity = traded[run]
            full = (quantity > 0.0) & (capacity - quantity <= residue * volume[run])
            traded[run] = capacity if full else quantity
        if uniform:
            buying = trader < buyers
            for run in range(runs):
                accepted = traded[run] > 0.0
                left = capacity - traded[run] > residue * volume[run]
                offer = offered[run]
                low[run] = max(low[run], offer if (left if buying else accepted) else -np.inf)
                high[run] = min(high[run], offer if (accepted if buying else left) else np.inf)

    if uniform:
        for run in range(runs):
            clearing = min(low[run] + k * (high[run] - low[run]), high[run])
            price[run] = clearing if volume[run] > 0.0 else 0.0
            turnover[run] = price[run] * volume[run]
        for trader in range(traders):
            sign, own = -1.0 if trader < buyers else 1.0, true_prices[trader]
            for run in range(runs):
                # Adding 0 turns the −0 of a trader that sold nothing into 0.
                profits[trader, run] = quantities[trader, run] * sign * (price[run] - own) + 0.0
    else:
        for run in range(runs):
            price[run] = turnover[run] / volume[run]

    for trader in range(traders):
        side = totals[BUYER_PROFIT] if trader < buyers else totals[SELLER_PROFIT]
        for run in range(runs):
            side[run] += profits[trader, run]
    for run in range(runs):
        price[run] = price[run] if volume[run] > 0.0 else np.nan


@kernel
def clear_pairwise(
    actions: Integers,
    draws: Floats,
    details: Floats,
    totals: Floats,
    table: Array,
    rows: Integers,
    tie_range: float,
    index_bits: int,
    best_offers: Floats,
    capacities: Floats,
    true_prices: Floats,
    buyers: int,
    k: float,
    pro_rata: bool,
    uniform: bool,
    residue: float,
) -> None:
    """All three steps at once: for a few traders in one run, a call costs more than its work."""
    offers, priorities = details[0], np.empty(actions.shape, np.int64)
    look_up(actions, table, rows, draws, tie_range, index_bits, offers, priorities)
    _match_pairwise(
        priorities, best_offers, offers, capacities, true_prices, buyers, k, pro_rata, residue,
        details[1], details[2], totals[TURNOVER],
    )  # fmt: skip
    settle(details, capacities, true_prices, buyers, k, uniform, residue, totals)
