"""Sellers with costs and capacities, and how their trade is measured."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import InputError
from acesim.base.parameters import Amount, Entry
from acesim.core.actions import Actions
from acesim.core.market import Market, Outcome, Unit
from acesim.core.needs import Need
from acesim.kernels.steps import at_once, compiled
from acesim.markets.goods.benchmarks import NOTES, ROUNDING, Benchmark, Benchmarks
from acesim.markets.goods.curves import Curve, crossing
from acesim.markets.goods.measures import MEASURES, TALLIES, tally
from acesim.markets.goods.profits import profits_of
from acesim.markets.grids import Range, points_of
from acesim.markets.profiles import (
    MOST_TABULATED,
    ProfileTable,
    against_random_rivals,
    all_profiles,
    count_of,
)
from acesim.markets.pure_nash import Game, PureNash, status_of

# Every run waits for the search of the grid around an exact equilibrium, so it is kept short.
NEARBY_BUDGET = 1_000_000


class Producer(Entry):
    cost: Amount = Field(description="The marginal cost of its first unit")
    cost_slope: Amount = Field(0.0, description="Marginal cost is cost + cost_slope × quantity")
    capacity: Amount | None = Field(None, description="The most that it can make in a round")


class Trades(NamedTuple):
    """[sellers, runs], and the worth to buyers of all that was sold as [runs]."""

    prices: Floats
    sold: Floats
    made: Floats
    worth: Floats


class GoodsMarket(Market):
    """Sellers of a good whose buyers are given by a demand function."""

    measures = MEASURES
    tallies = TALLIES
    provides = frozenset({Need.MARGINAL_COST, Need.MEAN_PAYOFFS})

    def prepare(self) -> Sequence[Actions]:
        keys = [unit.keys for unit in self.units]
        self.costs = np.array([each.cost for each in keys], float)
        self.slopes = np.array([each.cost_slope for each in keys], float)
        self.capacities = np.array(
            [np.inf if k.capacity is None else k.capacity for k in keys], float
        )
        self.taking_part: Bools = self.capacities > 0
        for outdated in ("solved", "_table"):
            vars(self).pop(outdated, None)
        return self.prepare_actions()

    @abstractmethod
    def prepare_actions(self) -> Sequence[Actions]: ...

    @compiled
    @abstractmethod
    def trade(self, actions: Integers) -> Trades:
        """What comes of any [sellers, profiles] of actions. No chance is involved."""

    @compiled
    @abstractmethod
    def describe(self, trades: Trades, details: Floats) -> None:
        """Fill in all of `details` but the last, which is the profit."""

    @abstractmethod
    def solve(self) -> Benchmarks: ...

    @cached_property
    def solved(self) -> Benchmarks:
        with at_once():
            return self.solve()

    def quantity_grids(self, grid: Range | tuple[float, ...], prices: int = 1) -> Floats:
        """[sellers, quantities], each row cut to the seller's capacity."""
        actions = prices * len(points_of(grid))
        self.check_size(actions)
        capacities, rows = np.unique(self.capacities, return_inverse=True)
        return np.array([points_of(grid, capacity) for capacity in capacities])[rows]

    def check_size(self, actions: int) -> None:
        most, in_all = limits.ACTIONS_ON_SEVERAL_AXES, limits.ACTIONS_OF_ALL_TRADERS
        if actions > most or actions * len(self.units) > in_all:
            raise InputError(
                f"{len(self.units):,} seller(s) with {actions:,} actions each are past the limit "
                f"of {most:,} for one, or {in_all:,} for all; use a coarser grid"
            )

    @compiled
    def profits(self, trades: Trades, out: Floats | None = None) -> Floats:
        out = np.empty(trades.sold.shape) if out is None else out
        profits_of(trades[:3], self.costs, self.slopes, out)
        return out

    @compiled
    def begin_round(self) -> Bools | None:
        return None if self.taking_part.all() else self.taking_part[:, None].repeat(self.runs, 1)

    @cached_property
    def _table(self) -> ProfileTable | None:
        if count_of(self.action_counts) > MOST_TABULATED:
            return None
        with at_once():
            rows = self._work_out(all_profiles(self.action_counts))
        return ProfileTable(self.action_counts, rows)

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        rows = self._table.look_up(actions) if self._table else self._work_out(actions)
        details = rows[len(TALLIES) :].reshape(-1, *actions.shape)
        return Outcome(details[-1], rows[: len(TALLIES)], details)

    def mean_payoffs(self) -> Floats:
        return against_random_rivals(self.action_counts, self.foregone_payoffs)

    def _work_out(self, actions: Integers) -> Floats:
        """A row for each tally, and then for each detail of each seller."""
        trades, solved = self.trade(actions), self.solved
        rows = np.empty((len(TALLIES) + len(self.details) * len(actions), actions.shape[1]))
        details = rows[len(TALLIES) :].reshape(-1, *actions.shape)
        self.describe(trades, details)
        profits = self.profits(trades, details[-1])
        theory = solved.best_surplus, *solved.no_gain, solved.gain_from_collusion
        theory += solved.competitive.profit, ROUNDING  # type: ignore[assignment]
        tally(trades.prices, trades.sold, profits, trades.worth, tuple(map(float, theory)), rows)
        return rows

    def supply(self, demand: Curve, extra_slope: float = 0.0) -> Curve:
        # Twice what is ever demanded stands in for no limit.
        capacities = np.minimum(self.capacities, 2 * demand.most)
        return Curve.of_supply(self.costs, self.slopes + extra_slope, capacities)

    @staticmethod
    def at_least_cost(demand: Curve, supply: Curve, volume: float, price: float) -> Benchmark:
        revenue = price * volume if volume else 0.0
        return Benchmark(revenue, volume, float(supply.area(volume)), float(demand.area(volume)))

    def competitive(self, demand: Curve, supply: Curve) -> Benchmark:
        return self.at_least_cost(demand, supply, *crossing(demand, supply))

    def benchmark_of(self, trades: Trades) -> Benchmark:
        """From trades with one column."""
        prices, sold = trades.prices[:, 0], trades.sold[:, 0]
        revenue = float(prices @ sold)
        cost = revenue - float(self.profits(trades).sum())
        return Benchmark(revenue, float(sold.sum()), cost, float(trades.worth[0]), prices, sold)

    @property
    def game(self) -> Game:
        """The market as a one-shot game. A seller that sits out has nothing to choose."""
        counts = np.where(self.taking_part, self.action_counts, 1)
        return Game(
            counts, lambda each: self.profits(self.trade(each)), foregone=self.foregone_payoffs
        )

    def nash_on_the_grid(
        self, starts: Integers, suspects: Integers | None = None
    ) -> tuple[Benchmark | None, PureNash, list[Benchmark]]:
        """The benchmark, what the search found, and the extreme equilibria.

        `suspects` are known to include every equilibrium. `starts` serve a large game.
        """
        game, complete = self.game, True
        if game.is_small:
            found = game.all_equilibria()
        elif suspects is not None:
            found = game.equilibria_among(suspects)
        else:
            found, complete = game.equilibria_reached(starts), False
        if not found.size:
            return None, status_of(found, complete), []
        trades = self.trade(np.ascontiguousarray(found))
        below_cost = (trades.prices < self.costs[:, None])[self.taking_part].any(axis=0)
        chosen = np.lexsort((self.profits(trades).sum(axis=0), below_cost))[0]
        nash = self.benchmark_of(self.trade(found[:, [chosen]].copy()))
        return nash, status_of(found, complete), self._extremes(found)

    def extremes_near(
        self, exact: Floats, grids: Floats, second: Integers | int = 0
    ) -> list[Benchmark]:
        """The grid's extreme equilibria, where theory gives each seller an `exact` value.

        `grids` are the first axis of each seller's actions, and `second` its place on any other.
        Best replies start from around those values, with some sellers above and the rest below.
        """
        game, sellers = replace(self.game, budget=NEARBY_BUDGET), len(self.units)
        if count_of(game.counts) <= MOST_TABULATED:
            return self._extremes(game.all_equilibria())
        above = np.arange(sellers)[:, None] < np.linspace(0, sellers, min(sellers, 8) + 1)
        steps = np.column_stack([np.full(sellers, -2), above, np.full(sellers, 3)])
        places = ((grids <= exact[:, None]).sum(axis=1)[:, None] - 1 + steps).clip(
            0, grids.shape[1] - 1
        )
        starts = places * (self.action_counts[0] // grids.shape[1]) + np.reshape(second, (-1, 1))
        return self._extremes(game.equilibria_reached(starts * self.taking_part[:, None]))

    def _extremes(self, found: Integers) -> list[Benchmark]:
        if not found.size or self.taking_part.sum() < 2:
            return []
        trades = self.trade(np.ascontiguousarray(found))
        tallies = np.empty((len(TALLIES), found.shape[1]))
        tally(trades.prices, trades.sold, self.profits(trades), trades.worth, (0.0,) * 6, tallies)
        rows = tallies[
            [TALLIES.index(name) for name in ("price", "volume", "surplus", "seller_profit")]
        ]
        # A price is NaN where nothing is sold, and NaN sorts last.
        places = np.unique(np.vstack([rows, -rows]).argsort(axis=1)[:, 0])
        return [self.benchmark_of(self.trade(found[:, [place]].copy())) for place in places]

    def benchmarks(self) -> dict[str, Any]:
        return self.solved.document()

    def references(self) -> dict[str, dict[str, float | None]]:
        solved = self.solved
        outcomes = {name.capitalize(): each for name, each in solved.by_name.items() if each}
        if len(self.units) == 1:
            outcomes = {"Competitive": solved.competitive, "Monopoly": solved.collusive}
        references = {}
        for name, outcome in outcomes.items():
            references[name] = solved.measures_at(outcome)
            if name == "Nash" and solved.has_range:
                references |= {f"Nash, {end}": own for end, own in solved.nash_range.items()}
        for name, own in references.items():
            if solved.gain_from_collusion and name not in ("Competitive", "Monopoly"):
                own["profit_gain"] = (
                    1.0 if name == "Collusive" else solved.gain_at(own["seller_profit"])
                )
        return references

    def notes(self, learners: Bools) -> list[str]:
        status = self.solved.pure_nash
        notes = [NOTES[status]] if status in NOTES and len(self.units) > 1 else []
        if self.solved.has_range:
            notes.append(self.solved.range_note)
        if not self.solved.best_surplus:
            notes.append("There is no surplus to be had, so efficiency does not exist.")
        return notes

    def without(self, unit: Unit) -> Unit:
        return replace(unit, keys=unit.keys.model_copy(update={"capacity": 0.0}))
