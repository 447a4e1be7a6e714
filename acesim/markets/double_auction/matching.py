"""Who trades with whom: two kernels that give the same answer, for few traders and for many.

Each side queues by price. A trader occupies the stretch of its side's queue from the quantity
ahead of it to that plus its capacity, and a buyer and a seller trade the overlap of their
stretches if bid ≥ ask. Under pro-rata ties, equal offers share one stretch.

Buyers come first in every array. Both kernels fill each trader's `quantities` and `profits`,
and each run's `turnover`, pricing each match at ask + k (bid − ask). An overlap that is no more than
`residue` times the quantity traded so far is a rounding error, and does not trade.
"""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel


@kernel
def match_pairwise(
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
            stretch_of[trader] = stretches - 1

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
        turnover[run] = paid

        for index in range(traders):
            stretch = np.uint64(stretch_of[index])
            share = capacities[index] / lengths[stretch] if capacities[index] > 0.0 else 0.0
            margin = (prices[stretch] - true_prices[index]) * (-1.0 if index < buyers else 1.0)
            quantities[run, index] = share * filled[stretch]
            profits[run, index] = share * (gains[stretch] + filled[stretch] * margin)
