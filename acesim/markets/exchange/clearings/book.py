"""Plays the clearings of a round."""

from collections.abc import Callable
from typing import Any

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers, aligned
from acesim.kernels.steps import cell, copy, repeated, step, when
from acesim.markets.exchange.clearings.lots import Choices, Pricing, Sheet, Supply, write_offers
from acesim.markets.exchange.clearings.settlement import Accounts
from acesim.markets.exchange.measures import compare_accounts
from acesim.markets.exchange.periods import Periods

Watcher = Callable[[Sheet, Integers], None]
"""Steps that follow each clearing, which is given by its place in the round, from 0."""


class LotBook:
    """Its methods only call steps, and work on the round last moved to."""

    def __init__(self, periods: Periods, pricing: Pricing, market: Any) -> None:
        """Of the `market` it takes the `details`, the `tallies` and the numbers of actions."""
        self._periods, self._pricing, self._terms = periods, pricing, periods.terms
        terms, offers, now, lots = periods.terms, periods.terms.offers, periods.now, pricing.lots
        self._details, self._tallies = market.details, len(market.tallies)
        self._counts = np.array([len(own) for own in market.actions])
        self._choices, self._stores, self._round = Choices.of(terms), lots.stores, cell()
        table, bounds = offers.prices(now.true_prices), (offers.floor, offers.cap)
        self._supply = supply = Supply(lots, now.true_prices, now.capacities, table, bounds)
        self._shown, self.taking_part = np.empty(offers.levels.shape), supply.taking_part
        self._weights = supply.sizes
        if terms.clearings > 1:  # a trader is in a round if it may be in any of its clearings
            largest = np.maximum(terms.supplies.highest, -terms.supplies.lowest)
            ever = Supply(lots, terms.keenest_prices, largest, table, bounds)
            ever.refresh()
            self.taking_part, self._weights = ever.taking_part, ever.sizes
            self.taking_part[lots.stores.owners[lots.stores.powers > 0]] = True
        self._refresh()
        comes_and_goes = (terms.supplies.lowest <= 0) & (
            terms.supplies.highest > terms.supplies.lowest
        )
        varies = terms.clearings == 1 and (terms.prices.varies or comes_and_goes.any())
        self.anyone_sits_out = bool(varies or not self.taking_part.all())

    def _refresh(self) -> None:
        self._supply.refresh()
        self._pricing.move_to(self._supply)

    def band(self) -> Integers:
        return self._periods.now.band

    def move_to(self, round: int) -> None:
        _set(self._round, round)
        self._move(np.zeros((), np.int64))

    def _move(self, clearing: Integers) -> None:
        terms = self._terms
        if not (terms.prices.varies or terms.supplies.varies):
            return
        _number(self._round, terms.clearings, clearing, number := cell())
        moved, repriced = self._periods.move_to(number.reshape(()))
        if terms.prices.varies:
            with when(repriced):
                terms.offers.mark_up(self._periods.now.true_prices, self._supply.table)
        with when(moved):
            self._refresh()

    def _play(
        self,
        actions: Integers,
        draws: Floats,
        watcher: Callable[[Accounts, Sheet, Integers], None] | None,
    ) -> Accounts:
        """With no `watcher`, only the profits are right."""
        terms, stores, lots, runs = self._terms, self._stores, self._pricing.lots, actions.shape[1]
        accounts = Accounts(
            self._supply, self._pricing, runs, terms.rounds_length / terms.clearings
        )
        sheet, levels = self._pricing.sheet(runs), np.zeros((runs, len(stores.owners)))
        accounts.empty()
        with repeated(terms.clearings) as clearing:
            if terms.clearings > 1:
                self._move(clearing)
            write_offers(self._supply, self._choices, actions, draws, sheet.offered)
            if levels.size:
                stores.write_offers(
                    lots.of_stores, (actions, draws), levels, clearing, sheet.offered
                )
            self._pricing.clear(sheet, for_profits=watcher is None)
            accounts.add(sheet, 1 / terms.clearings)
            if levels.size:
                stores.take_in(lots.of_stores, sheet.cleared.sold, levels)
            if watcher:
                watcher(accounts, sheet, clearing)
        return accounts

    def clear(
        self, actions: Integers, draws: Floats, watcher: Watcher | None = None
    ) -> tuple[Floats, Floats]:
        """Clear [traders, runs] actions. Uniform `draws` of that shape break ties.

        Returns [details, traders, runs], and [tallies, runs].
        """
        terms, now, columns = self._terms, self._periods.now, self._periods.columns
        benchmarks = np.empty(len(columns))
        places = map(columns.index, ("volume", "production_cost"))
        competitive = now.benchmarks, *places, float(terms.rounds_length)

        def measure(accounts: Accounts, sheet: Sheet, clearing: Integers) -> None:
            accounts.add_the_excess(sheet, competitive, clearing)
            _add_a_part(now.benchmarks, clearing, terms.clearings, benchmarks)
            if watcher:
                watcher(sheet, clearing)

        accounts = self._play(actions, draws, measure)
        compare_accounts(benchmarks, benchmarks[columns.index("total_profit") :], accounts.tallies)
        return self._described(actions, accounts), accounts.tallies[: self._tallies]

    def _described(self, actions: Integers, accounts: Accounts) -> Floats:
        offers, lots, traders = self._terms.offers, self._pricing.lots, len(self._shown)
        details = np.full((len(self._details), *actions.shape), np.nan)
        rows = dict(zip(self._details, details, strict=True))
        for name, sums in zip(("quantity", "profit", "charged"), accounts.by_trader, strict=True):
            if name in rows:
                copy(sums, rows[name])
        of_units = np.append(lots.selling, lots.buying), lots.owners, lots.units, self._weights
        _mean_offers(of_units, self._supply.table, np.empty(traders), self._shown)
        markups = np.where(offers.by_markup[:, None], offers.levels, np.nan)
        by_level = {"offer": self._shown, "markup": markups}
        for name in rows.keys() & {*by_level, *offers.choices, "withheld"}:
            table = by_level[name] if name in by_level else getattr(offers, name)
            given = offers.share_counts, name in by_level, table, self.taking_part
            _look_up(actions[:traders], *given, rows[name][:traders])
        for name in rows.keys() & {"buy_below", "sell_above"}:
            grids = self._stores.counts, name == "buy_below", self._stores.thresholds
            _look_up(actions[traders:], *grids, self.taking_part[traders:], rows[name][traders:])
        return details

    def foregone(self, actions: Integers, draws: Floats, wanted: Bools | bool = True) -> Floats:
        """[traders, actions, runs], by playing the round again for each action that is `wanted`."""
        counts, trial = self._counts, np.empty_like(actions)
        profits = aligned((len(counts), counts.max(), actions.shape[1]))
        profits[:] = 0.0
        tried = np.argwhere(np.arange(counts.max()) < (counts * wanted)[:, None]).copy()
        if len(tried):
            with repeated(len(tried)) as turn:
                _try(tried, turn, actions, trial)
                _keep(tried, turn, self._play(trial, draws, None).by_trader[1], profits)
        return profits


@step
def _set(cell: Integers, value: int) -> None:
    cell[0] = value


@step
def _number(round: Integers, clearings: int, clearing: int, number: Integers) -> None:
    number[0] = max(round[0] - 1, 0) * clearings + clearing + 1


@step
def _add_a_part(values: Floats, clearing: int, clearings: int, means: Floats) -> None:
    for place, value in enumerate(values):
        means[place] = (means[place] if clearing else 0.0) + value / clearings


@step
def _mean_offers(lots: Any, table: Floats, totals: Floats, means: Floats) -> None:
    """A trader's offer is shown as the mean of its units', weighted by their capacities."""
    offering, owners, units, sizes = lots
    totals[:], means[:] = 0.0, 0.0
    for lot in offering:
        totals[owners[lot]] += abs(sizes[lot])
    for lot in offering:
        weight = abs(sizes[lot]) / totals[owners[lot]]
        own = means[owners[lot]]
        offers = table[units[lot]]
        for level in range(len(own)):
            own[level] += weight * offers[level]


@step
def _look_up(
    actions: Integers,
    counts: Integers,
    is_first: bool,
    table: Floats,
    present: Bools,
    found: Floats,
) -> None:
    """By an action's place on its first axis, or else among the `counts` that follow."""
    for trader, count in enumerate(counts):
        for run in range(actions.shape[1]):
            action = actions[trader, run]
            first = action // count if count > 1 else action
            place = np.uint64(first if is_first else action - first * count)
            found[trader, run] = table[trader, place] if present[trader] else np.nan


@step
def _try(tried: Integers, turn: int, actions: Integers, trial: Integers) -> None:
    for trader in range(len(actions)):
        for run in range(actions.shape[1]):
            trial[trader, run] = (
                tried[turn, 1] if trader == tried[turn, 0] else actions[trader, run]
            )


@step
def _keep(tried: Integers, turn: int, earned: Floats, profits: Floats) -> None:
    for run in range(earned.shape[1]):
        profits[tried[turn, 0], tried[turn, 1], run] = earned[tried[turn, 0], run]
