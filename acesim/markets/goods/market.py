"""Sellers with costs and capacities, and how their trade is measured."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from acesim.core import limits
from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import InputError
from acesim.core.market import Market, Outcome, Unit
from acesim.core.needs import Need
from acesim.core.parameters import Amount, Entry
from acesim.markets.goods.benchmarks import NOTES, ROUNDING, Benchmark, Benchmarks
from acesim.markets.goods.curves import Curve, crossing
from acesim.markets.goods.measures import MEASURES, TALLIES, tally
from acesim.markets.goods.profits import profit
from acesim.markets.grids import Range, points_of
from acesim.markets.profiles import (
    MOST_TABULATED,
    OutcomeTable,
    against_random_rivals,
    all_profiles,
    count_of,
)
from acesim.markets.pure_nash import Game, PureNash, status_of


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
        self.capacities = np.array([np.inf if k.capacity is None else k.capacity for k in keys])
        self.taking_part: Bools = self.capacities > 0
        self._everyone_takes_part = bool(self.taking_part.all())
        for outdated in ("solved", "_table"):
            vars(self).pop(outdated, None)
        return self.prepare_actions()

    @abstractmethod
    def prepare_actions(self) -> Sequence[Actions]: ...

    @abstractmethod
    def trade(self, actions: Integers) -> Trades:
        """What comes of any [sellers, profiles] of actions. No chance is involved."""

    @abstractmethod
    def details_of(self, trades: Trades, profits: Floats) -> Floats: ...

    @abstractmethod
    def solve(self) -> Benchmarks: ...

    @cached_property
    def solved(self) -> Benchmarks:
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

    def profits(self, trades: Trades) -> Floats:
        return profit(*trades[:3], self.costs[:, None], self.slopes[:, None])

    def begin_round(self) -> Bools | None:
        if self._everyone_takes_part:
            return None
        return self.taking_part[:, None].repeat(self.runs, axis=1)

    @cached_property
    def _table(self) -> OutcomeTable | None:
        if count_of(self.action_counts) > MOST_TABULATED:
            return None
        every: Any = self._work_out(all_profiles(self.action_counts))
        return OutcomeTable(self.action_counts, every.tallies, every.details)

    def clear(self, actions: Integers) -> Outcome:
        return self._table.outcome(actions) if self._table else self._work_out(actions)

    def mean_payoffs(self) -> Floats:
        return against_random_rivals(self.action_counts, self.foregone_payoffs)

    def _work_out(self, actions: Integers) -> Outcome:
        trades, solved = self.trade(actions), self.solved
        profits = self.profits(trades)
        tallies = tally(
            *(trades.prices, trades.sold, profits, trades.worth),
            *(solved.best_surplus, solved.nash.profit if solved.nash else 0.0),
            *(solved.gain_from_collusion, solved.competitive.profit, ROUNDING),
        )
        return Outcome(profits, tallies, self.details_of(trades, profits))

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
    ) -> tuple[Benchmark | None, PureNash]:
        """`suspects` are known to include every equilibrium. `starts` serve a large game."""
        game, complete = self.game, True
        if game.is_small:
            found = game.all_equilibria()
        elif suspects is not None:
            found = game.equilibria_among(suspects)
        else:
            found, complete = game.equilibria_reached(starts), False
        if not found.size:
            return None, status_of(found, complete)
        trades = self.trade(np.ascontiguousarray(found))
        below_cost = (trades.prices < self.costs[:, None])[self.taking_part].any(axis=0)
        chosen = np.lexsort((self.profits(trades).sum(axis=0), below_cost))[0]
        nash = self.benchmark_of(self.trade(found[:, [chosen]].copy()))
        return nash, status_of(found, complete)

    def benchmarks(self) -> dict[str, Any]:
        return self.solved.document()

    def references(self) -> dict[str, dict[str, float | None]]:
        solved = self.solved
        outcomes = {name.capitalize(): each for name, each in solved.by_name.items() if each}
        if len(self.units) == 1:
            outcomes = {"Competitive": solved.competitive, "Monopoly": solved.collusive}
        references = {name: solved.measures_at(each) for name, each in outcomes.items()}
        if solved.gain_from_collusion and len(self.units) > 1:
            references["Nash"]["profit_gain"], references["Collusive"]["profit_gain"] = 0.0, 1.0
        return references

    def notes(self, learners: Bools) -> list[str]:
        status = self.solved.pure_nash
        notes = [NOTES[status]] if status in NOTES and len(self.units) > 1 else []
        if not self.solved.best_surplus:
            notes.append("There is no surplus to be had, so efficiency does not exist.")
        return notes

    def without(self, unit: Unit) -> Unit:
        return replace(unit, keys=unit.keys.model_copy(update={"capacity": 0.0}))
