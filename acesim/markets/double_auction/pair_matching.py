"""Matching among few traders, by comparing every pair: n² work, but in vector registers.

Each side queues by price. A trader occupies the stretch of its side's queue from the quantity
ahead of it to that plus its capacity, and a buyer and a seller trade the overlap of their
stretches if bid ≥ ask. Under pro-rata ties, equal offers share one stretch. Each match is priced
at ask + k (bid − ask). `queue_matching` gives the same answer for any traders.
"""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats, aligned
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step


@inner_kernel
def _line_up(
    offers: Floats, draws: Floats, units: Any, pro_rata: bool, room: Floats, runs: int
) -> None:
    (capacities, _, buyers), traders, starts, lengths = units, len(offers), room[0], room[1]
    for one in range(traders):
        sign = -1.0 if one < buyers else 1.0
        for other in range(one + 1, buyers if one < buyers else traders):
            own, theirs = capacities[one], capacities[other]
            if pro_rata:
                for run in range(runs):
                    gap = sign * (offers[other, run] - offers[one, run])
                    starts[one, run] += theirs if gap < 0.0 else 0.0
                    starts[other, run] += own if gap > 0.0 else 0.0
                    lengths[one, run] += theirs if gap == 0.0 else 0.0
                    lengths[other, run] += own if gap == 0.0 else 0.0
            else:
                for run in range(runs):
                    gap = sign * (offers[other, run] - offers[one, run])
                    first = (gap > 0.0) | ((gap == 0.0) & (draws[one, run] <= draws[other, run]))
                    starts[one, run] += 0.0 if first else theirs
                    starts[other, run] += own if first else 0.0


@inner_kernel
def _trade(
    table: Floats,
    units: Any,
    rules: Any,
    room: Floats,
    details: Floats,
    turnover: Floats,
    runs: int,
) -> None:
    (capacities, true_prices, buyers), (k, pro_rata, _, residue) = units, rules
    offers, quantities, profits = details[0], details[1], details[2]
    starts, lengths = room[0], room[1]
    for buyer in range(buyers):
        for seller in range(buyers, len(offers)):
            demand, supply = capacities[buyer], capacities[seller]
            if demand == 0.0 or supply == 0.0 or table[buyer, -1] < table[seller, 0]:
                continue
            value, cost = true_prices[buyer], true_prices[seller]
            for run in range(runs):
                bid, ask = offers[buyer, run], offers[seller, run]
                bid_length = lengths[buyer, run] if pro_rata else demand
                ask_length = lengths[seller, run] if pro_rata else supply
                end = min(starts[buyer, run] + bid_length, starts[seller, run] + ask_length)
                overlap = end - max(starts[buyer, run], starts[seller, run])
                quantity = overlap if (bid >= ask) & (overlap > residue * end) else 0.0
                if pro_rata:
                    quantity *= (demand / bid_length) * (supply / ask_length)
                price = min(ask + k * (bid - ask), bid)
                quantities[buyer, run] += quantity
                quantities[seller, run] += quantity
                profits[buyer, run] += quantity * (value - price)
                profits[seller, run] += quantity * (price - cost)
                turnover[run] += quantity * price


@inner_kernel
def _price_uniformly(units: Any, rules: Any, room: Floats, details: Floats, totals: Floats) -> None:
    (capacities, true_prices, buyers), (k, _, _, residue) = units, rules
    offers, quantities, profits = details[0], details[1], details[2]
    price, volume, turnover, low, high = totals[0], totals[1], totals[2], room[0, 0], room[1, 0]
    for run in range(len(price)):
        low[run], high[run], totals[3, run], totals[4, run] = -np.inf, np.inf, 0.0, 0.0
    for trader, capacity in enumerate(capacities):
        buying = trader < buyers
        for run in range(len(price)):
            offer, traded = offers[trader, run], quantities[trader, run]
            accepted, left = traded > 0.0, capacity - traded > residue * volume[run]
            low[run] = max(low[run], offer if (left if buying else accepted) else -np.inf)
            high[run] = min(high[run], offer if (accepted if buying else left) else np.inf)
    for run in range(len(price)):
        clearing = min(low[run] + k * (high[run] - low[run]), high[run])
        price[run] = clearing if volume[run] > 0.0 else 0.0
        turnover[run] = price[run] * volume[run]
    for trader, own in enumerate(true_prices):
        sign, side = (-1.0, totals[3]) if trader < buyers else (1.0, totals[4])
        for run in range(len(price)):
            # Adding 0 turns the −0 of a trader that sold nothing into 0.
            profit = quantities[trader, run] * sign * (price[run] - own) + 0.0
            profits[trader, run], side[run] = profit, side[run] + profit


def clear_pairs(chosen: Any, table: Floats, units: Any, rules: Any, totals: Floats) -> Floats:
    """A step that gives the details, from the actions and the draws that break ties.

    The `table` has each trader's prices in rising order.
    """
    room = aligned((5, *chosen[0].shape))  # the details, and each stretch's start and length
    sums = room[1:4].ravel(), totals.ravel()
    # A tuple's length is known when compiling, so a lone run gets code with no loops over runs.
    alone = (0,) * (totals.shape[1] == 1)
    _clear(chosen, table, units, rules, alone, (room[3:], room[:3], totals, sums))
    return room[:3]


@step
def _clear(chosen: Any, table: Floats, units: Any, rules: Any, alone: Any, results: Any) -> None:
    (actions, draws), (room, details, totals, sums) = chosen, results
    (capacities, _, buyers), (_, pro_rata, uniform, residue) = units, rules
    (traders, runs), offers, quantities, profits = actions.shape, details[0], details[1], details[2]
    price, volume, turnover = totals[0], totals[1], totals[2]
    runs = 1 if len(alone) else runs
    sums[0][:], sums[1][:] = 0.0, 0.0
    for trader in range(traders):
        for run in range(runs):
            offers[trader, run] = table[trader, np.uint64(actions[trader, run])]
    for trader in range(traders if pro_rata else 0):
        room[1, trader] = capacities[trader]
    _line_up(offers, draws, units, pro_rata, room, runs)
    _trade(table, units, rules, room, details, turnover, runs)
    for buyer in range(buyers):
        for run in range(runs):
            volume[run] += quantities[buyer, run]
    for trader, capacity in enumerate(capacities):
        side = totals[3 + (trader >= buyers)]
        for run in range(runs):
            quantity = quantities[trader, run]
            is_full = (quantity > 0.0) & (capacity - quantity <= residue * volume[run])
            quantities[trader, run] = capacity if is_full else quantity
            side[run] += profits[trader, run]
    if uniform:
        _price_uniformly(units, rules, room, details, totals)
    for run in range(runs):
        mean = price[run] if uniform else turnover[run] / volume[run]
        price[run] = mean if volume[run] > 0.0 else np.nan
