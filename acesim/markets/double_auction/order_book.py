"""Clears the offers of a round, with whichever kind of matching suits the traders."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers, aligned
from acesim.kernels.steps import step, when
from acesim.markets.double_auction import queue_matching
from acesim.markets.double_auction.foregone import foregone_profits
from acesim.markets.double_auction.pair_matching import clear_pairs
from acesim.markets.double_auction.parameters import Rules
from acesim.markets.double_auction.sorting import RankedOffers
from acesim.markets.exchange.measures import DETAILS, TALLIES, TOTALS, compare_totals
from acesim.markets.exchange.periods import Periods

CHOICES = ("markup", "withheld")
# Up to this many pairs of traders, comparing them all beats sorting.
MOST_PAIRS = 300


class Portfolios(NamedTuple):
    """Trader t has the lots from firsts[t] to ends[t], its keenest first. The first `buying` buy.

    A lot is all of a trader's units of one true price, such as its wind farms. They share the
    trader's tie-breaker.
    """

    firsts: Integers
    ends: Integers
    buying: int
    offers: Floats  # [lots, levels]
    capacities: Floats
    true_prices: Floats


class OrderBook:
    """Its methods only call steps, and work on the period last moved to.

    Attributes:
        table: the prices that each unit may offer, as [units, levels].
        capacities: by unit, as far as the floor and cap admit them.
        taking_part: by trader.
    """

    def __init__(self, periods: Periods, rules: Rules, by_portfolio: bool) -> None:
        self._rules = rules
        self._periods, self._now, self._terms = periods, periods.now, periods.terms
        terms, offers, true = periods.terms, periods.terms.offers, periods.now.true_prices
        self.table, self._shares = offers.prices(true), (offers.withheld, offers.share_counts)
        self.capacities, self.taking_part = np.empty(len(true)), np.empty(len(offers.levels), bool)
        self._units, self._portfolios = (self.capacities, true, terms.buyers), None
        if by_portfolio:
            sizes, buying = np.bincount(terms.owners), int(terms.owners[: terms.buyers].max()) + 1
            lots = np.empty_like(self.table), np.empty_like(true), np.empty_like(true)
            self._portfolios = Portfolios(sizes.cumsum() - sizes, sizes, buying, *lots)
            self._lot_of = np.empty_like(terms.owners)
            self._shown = np.where(offers.by_markup[:, None], [offers.levels] * 2, np.nan)
            self._sort_lots()
        self._admit()
        comes_and_goes = (terms.supplies.lowest == 0) & (terms.supplies.highest > 0)
        self.anyone_sits_out = bool(
            terms.prices.varies or comes_and_goes.any() or not self.taking_part.all()
        )

    def band(self) -> Integers:
        return self._now.band

    def move_to(self, round: int) -> None:
        if self._terms.period == 1:
            return
        moved, repriced = self._periods.move_to(round)
        if self._terms.prices.varies:
            with when(repriced):
                self._terms.offers.mark_up(self._now.true_prices, self.table)
                self._sort_lots()
        with when(moved):
            self._admit()

    def _sort_lots(self) -> None:
        _sort_lots(self._now, self._terms.owners, self.table, self._portfolios, self._lot_of)

    def _admit(self) -> None:
        limits, owners = (self._terms.offers.floor, self._terms.offers.cap), self._terms.owners
        _admit(self._now.capacities, limits, owners, self._units, self.taking_part)
        if self._portfolios:
            _size_lots(self.capacities, self._lot_of, self._portfolios, self._shown[0])

    @cached_property
    def _ranked(self) -> RankedOffers:
        return RankedOffers.of(self.table, self._terms.offers.kinds, self._terms.buyers)

    def clear(self, actions: Integers, draws: Floats) -> tuple[Floats, Floats]:
        """Clear [traders, runs] actions. Uniform `draws` of that shape break random ties.

        Returns [DETAILS and for portfolios CHOICES, traders, runs], and [TALLIES, runs].
        """
        (traders, runs), rules = actions.shape, self._rules
        tallies = aligned((len(TALLIES), runs))
        totals, room = tallies[: len(TOTALS)], queue_matching.room_for(len(self.table))
        if self._portfolios:
            details = np.empty((len(DETAILS) + len(CHOICES), traders, runs))
            terms = self._portfolios, self._shares, self._shown, rules
            queue_matching.clear_portfolios((actions, draws), *terms, room, (details, totals))
        elif traders * (traders - 1) // 2 <= MOST_PAIRS:
            details = clear_pairs((actions, draws), self.table, self._units, rules, totals)
        else:
            details, ranked = np.empty((len(DETAILS), traders, runs)), self._ranked
            queues = ranked.queues((actions, draws), details[0])
            queue_matching.clear_sorted(queues, ranked, self._units, rules, room, details, totals)
        compare_totals(self._now, self._terms.buyers, tallies)
        if self.anyone_sits_out:
            _blank(self.taking_part, details)
        return details, tallies

    def foregone(self, actions: Integers, draws: Floats, wanted: Bools | bool = True) -> Floats:
        """[traders, actions, runs]: each action's profit against the others' actions.

        Only the rows of the traders that are `wanted` need be right.
        """
        (traders, runs), offers, rules = actions.shape, self._terms.offers, self._rules
        counts = offers.counts * offers.share_counts
        profits = aligned((traders, counts.max(), runs))
        if self._portfolios:
            terms = self._portfolios, self._shares, counts * wanted, rules
            room = queue_matching.room_for(len(self.table))
            queue_matching.foregone_of_portfolios((actions, draws), *terms, room, profits)
        else:
            queues = self._ranked.queues((actions, draws), np.empty(actions.shape))
            room = np.zeros((2, 4, traders + 1)), np.empty((2, traders), np.int64)
            foregone_profits(queues, self._ranked, self._units, rules, room, profits)
        return profits


@step
def _admit(given: Floats, limits: Any, owners: Integers, units: Any, taking_part: Bools) -> None:
    (floor, cap), (capacities, true_prices, buyers) = limits, units
    taking_part[:] = False
    for unit, true in enumerate(true_prices):
        capacities[unit] = given[unit] if (true >= floor if unit < buyers else true <= cap) else 0.0
        if capacities[unit] > 0.0:
            taking_part[np.uint64(owners[unit])] = True


@step
def _sort_lots(
    now: Any, owners: Integers, table: Floats, portfolios: Any, lot_of: Integers
) -> None:
    (true_prices, _, merit_order, _, _), (firsts, ends, _, offers, _, lot_prices) = now, portfolios
    for trader, first in enumerate(firsts):
        ends[trader] = first
    for unit in merit_order:
        owner, lot = owners[unit], ends[owners[unit]]
        if lot == firsts[owner] or lot_prices[lot - 1] != true_prices[unit]:
            ends[owner], lot_prices[lot] = lot + 1, true_prices[unit]
            for level in range(table.shape[1]):
                offers[lot, level] = table[unit, level]
        lot_of[unit] = ends[owner] - 1


@step
def _size_lots(capacities: Floats, lot_of: Integers, portfolios: Any, means: Floats) -> None:
    """A trader's offer is shown as the mean of its units', weighted by their capacities."""
    firsts, ends, _, offers, sizes, _ = portfolios
    sizes[:], means[:] = 0.0, 0.0
    for unit, lot in enumerate(lot_of):
        sizes[np.uint64(lot)] += capacities[unit]
    for trader, first in enumerate(firsts):
        total = sizes[first : ends[trader]].sum()
        for lot in range(first + 1, ends[trader]):
            weight = sizes[lot] / total
            for level in range(offers.shape[1]):
                means[trader, level] += weight * (offers[lot, level] - offers[first, level])
        for level in range(offers.shape[1]):
            means[trader, level] += offers[first, level]


@step
def _blank(taking_part: Bools, details: Floats) -> None:
    """A trader that sits out has made no offer, and no choice."""
    for trader in range(len(taking_part)):
        if not taking_part[trader]:
            details[0, trader], details[len(DETAILS) :, trader] = np.nan, np.nan
