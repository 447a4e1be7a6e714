"""Clears offers: queues them, matches them and settles the trades."""

from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel
from acesim.markets.double_auction.matching import match_pairwise, match_sorted

# Up to this many pairs of traders, comparing them all beats sorting.
MOST_PAIRS = 300

DETAILS = ("offer", "quantity", "profit")
TOTALS = ("price", "volume", "turnover", "buyer_profit", "seller_profit")
PRICE, VOLUME, TURNOVER, BUYER_PROFIT, SELLER_PROFIT = range(len(TOTALS))


class Clearing(NamedTuple):
    details: Floats  # [DETAILS, traders, runs]
    totals: Floats  # [TOTALS and then any spare rows, runs]
    interval: Floats  # [2, runs]: under uniform pricing, the lowest and highest clearing price


@kernel
def _look_up(
    actions: Integers,
    prices: Floats,
    ranks: Integers,
    draws: Floats,
    tie_range: float,
    index_bits: int,
    offers: Floats,
    priorities: Integers,
) -> None:
    for trader in range(actions.shape[0]):
        for run in range(actions.shape[1]):
            action = np.uint64(actions[trader, run])
            tie = np.int64(draws[trader, run] * tie_range) << index_bits
            offers[trader, run] = prices[trader, action]
            priorities[trader, run] = ranks[trader, action] | tie


@kernel
def _settle(
    details: Floats,
    capacities: Floats,
    true_prices: Floats,
    buyers: int,
    k: float,
    uniform: bool,
    residue: float,
    totals: Floats,
    interval: Floats,
) -> None:
    offers, quantities, profits = details[0], details[1], details[2]
    traders, runs = offers.shape
    price, volume, turnover = totals[PRICE], totals[VOLUME], totals[TURNOVER]
    low, high = interval[0], interval[1]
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


class OrderBook:
    """Clears any choice from a table of prices, [traders, offers], whose buyers come first."""

    def __init__(
        self,
        prices: Floats,
        capacities: Floats,
        true_prices: Floats,
        buyers: int,
        *,
        uniform: bool,
        k: float,
        pro_rata: bool,
    ) -> None:
        traders = len(prices)
        self.prices = np.ascontiguousarray(prices)
        self.pairwise = traders * (traders - 1) // 2 <= MOST_PAIRS
        self.pro_rata = pro_rata
        self._best_offers = np.append(prices[:buyers].max(axis=1), prices[buyers:].min(axis=1))
        # A sum of n capacities is off by at most n roundings; the rest allows for typed thirds.
        residue = (traders + 64) * 2.0**-52
        self._matching_terms = (capacities, true_prices, buyers, k, pro_rata, residue)
        self._settling_terms = (capacities, true_prices, buyers, k, uniform, residue)

        # A priority is one integer: from the top, the offer's rank (bids before asks, best first),
        # a random number to break ties, and the trader's index. One sort then forms both queues.
        bids = np.unique(-prices[:buyers], return_inverse=True)[1].reshape(buyers, -1)
        asks = np.unique(prices[buyers:], return_inverse=True)[1].reshape(traders - buyers, -1)
        ranks = np.concatenate([bids, asks + bids.max() + 1]).astype(np.int64)
        self._index_bits = traders.bit_length()
        tie_bits = min(32, 63 - self._index_bits - int(ranks.max()).bit_length())
        self._tie_range = 0.0 if pro_rata else 2.0**tie_bits
        self._ranks = ranks << (tie_bits + self._index_bits) | np.arange(traders)[:, None]

    def clear(self, actions: Integers, draws: Floats | None = None, spare: int = 0) -> Clearing:
        """Clear [traders, runs] actions. Uniform `draws` of that shape break random ties."""
        traders, runs = actions.shape
        if draws is None:
            draws = np.zeros((traders, runs))
            draws.flags.writeable = False  # as real draws are, which saves compiling twice
        details = np.empty((len(DETAILS), traders, runs))
        totals = np.empty((len(TOTALS) + spare, runs))
        interval = np.empty((2, runs))
        priorities = np.empty((traders, runs), np.int64)
        offers, outputs = details[0], (details[1], details[2], totals[TURNOVER])
        bits = self._index_bits
        _look_up(
            actions, self.prices, self._ranks, draws, self._tie_range, bits, offers, priorities
        )
        if self.pairwise:
            match_pairwise(priorities, self._best_offers, offers, *self._matching_terms, *outputs)
        else:
            queues = np.ascontiguousarray(priorities.T)
            queues.sort()
            by_run = np.empty((len(DETAILS), runs, traders))
            by_run[0] = offers.T
            outputs = (by_run[1], by_run[2], totals[TURNOVER])
            match_sorted(queues, 2**bits - 1, by_run[0], *self._matching_terms, *outputs)
            details[1:] = by_run[1:].transpose(0, 2, 1)
        _settle(details, *self._settling_terms, totals, interval)
        return Clearing(details, totals, interval)
