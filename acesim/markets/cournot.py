"""Competition in quantities."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.parameters import Entry
from acesim.core.actions import Actions
from acesim.core.market import Assumption, Market
from acesim.kernels.steps import compiled, copy, step
from acesim.markets.goods.benchmarks import Benchmark, Benchmarks
from acesim.markets.goods.curves import best_quantity, crossing
from acesim.markets.goods.demand import DemandCurve, Table
from acesim.markets.goods.market import GoodsMarket, Producer, Trades
from acesim.markets.goods.profits import profits_of
from acesim.markets.grids import Grid
from acesim.markets.pure_nash import PureNash


@step
def _produce(quantities: Floats, actions: Integers, made: Floats, total: Floats) -> None:
    total[:] = 0.0
    for seller in range(len(made)):
        for run in range(len(total)):
            made[seller, run] = quantities[seller, np.uint64(actions[seller, run])]
            total[run] += made[seller, run]


@step
def _totals_by_action(quantities: Floats, made: Floats, total: Floats, totals: Floats) -> None:
    """What all would make, were one seller to change its quantity."""
    for seller in range(len(made)):
        for action, quantity in enumerate(quantities[seller]):
            for run in range(len(total)):
                totals[seller, action, run] = total[run] - made[seller, run] + quantity


class Cournot(GoodsMarket):
    """Sellers choose quantities, and one price clears demand (Cournot, 1838).

    The price never falls below 0. With n sellers of cost c and a price of a − b Q, each makes

        (a − c) / (b (n + 1))    at Nash
        (a − c) / (b n)          at the competitive outcome
    """

    name = "cournot"
    citation = (
        "Cournot, A. A. (1838). Recherches sur les principes mathématiques de la théorie des "
        "richesses. Hachette."
    )
    Seller = Producer
    sides: ClassVar[Mapping[str, type[Entry]]] = {"seller": Seller}
    measures = tuple(
        replace(each, help="All that is made, even at a price of 0")
        if each.name == "volume"
        else each
        for each in GoodsMarket.measures
    )
    details = ("quantity", "profit")
    pictures = ("profit-curve", "volume", "price", "probabilities", "seller_profit", "efficiency")

    class Parameters(Market.Parameters):
        quantities: Grid = Field(
            description="What each seller chooses among: { min, max, count }, or a list. "
            "A capacity moves the end of the range, and clips a list"
        )
        demand: DemandCurve = Field(
            description='A table whose type is "linear", "inverse-linear" or "table"'
        )

    parameters: Parameters

    def prepare_actions(self) -> list[Actions]:
        self.demand = self.parameters.demand.curve()
        self.quantities = self.quantity_grids(self.parameters.quantities)
        return [Actions({"quantity": row}) for row in self.quantities]

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        ends = self.quantities[:, [-1, 0]].copy()
        profits = self._profits_by_action(ends, ends.sum(axis=0))
        return profits[:, :, 0].min(axis=1), profits[:, :, 1].max(axis=1)

    def _produced(self, actions: Integers) -> tuple[Floats, Floats]:
        made, total = np.empty(actions.shape), np.empty(actions.shape[1])
        _produce(self.quantities, actions, made, total)
        return made, total

    @compiled
    def trade(self, actions: Integers) -> Trades:
        made, total = self._produced(actions)
        prices = copy(self.demand.price_at(total)[None], np.empty_like(made))
        return Trades(prices, made, made, self.demand.area(total))

    @compiled
    def describe(self, trades: Trades, details: Floats) -> None:
        copy(trades.sold, details[0])

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self._profits_by_action(*self._produced(actions))

    def _profits_by_action(self, made: Floats, total: Floats) -> Floats:
        totals = np.empty((*self.quantities.shape, len(total)))
        _totals_by_action(self.quantities, made, total, totals)
        prices, own = self.demand.price_at(totals), self.quantities.repeat(len(total), axis=1)
        profits = totals.reshape(own.shape)
        profits_of((prices.reshape(own.shape), own, own), self.costs, self.slopes, profits)
        return profits.reshape(totals.shape)

    def price_range(self) -> tuple[float, float]:
        low, high = self.demand.price_at(self.quantities[:, [-1, 0]].sum(axis=0))
        return low, high

    def marginal_cost(self) -> Floats:
        return self.costs[:, None] + self.slopes[:, None] * self.quantities

    def solve(self) -> Benchmarks:
        demand, supply = self.demand, self.supply(self.demand)
        volume = best_quantity(lambda q: q * demand.price_at(q) - supply.area(q), demand, supply)
        collusive = self.at_least_cost(demand, supply, volume, float(demand.price_at(volume)))
        if self.taking_part.sum() < 2:
            nash = replace(collusive, quantities=np.where(self.taking_part, volume, 0.0))
            return Benchmarks(self.competitive(demand, supply), nash, collusive, "unique")
        found, status, extremes = self._nash()
        return Benchmarks(self.competitive(demand, supply), found, collusive, status, extremes)

    def _nash(self) -> tuple[Benchmark | None, PureNash, list[Benchmark]]:
        demand = self.demand
        if isinstance(self.parameters.demand, Table):
            alike = np.tile(np.arange(self.quantities.shape[1]), (len(self.units), 1))
            nash, status, extremes = self.nash_on_the_grid(alike)
            return nash and replace(nash, prices=None), status, extremes
        # Selling one more unit lowers the price of all the seller's others, as a cost would.
        fall = demand.prices[0] / demand.most
        price = demand.price_at(crossing(demand, self.supply(demand, fall))[0])
        made = np.clip((price - self.costs) / (self.slopes + fall), 0, self.capacities)[:, None]
        trades = Trades(np.full_like(made, price), made, made, demand.area(made.sum(axis=0)))
        extremes = self.extremes_near(made[:, 0], self.quantities)
        return replace(self.benchmark_of(trades), prices=None), "unique", extremes

    def assumptions(self) -> list[Assumption]:
        return [Assumption("quantities", "grid", self.parameters.quantities)]

    def notes(self, learners: Bools) -> list[str]:
        notes, nash = super().notes(learners), self.solved.nash
        if nash and nash.quantities is not None:
            lowest, highest = self.quantities[:, 0], self.quantities[:, -1]
            if not np.allclose(nash.quantities, nash.quantities.clip(lowest, highest), atol=0):
                notes.append("The Nash quantities lie outside those that the sellers can choose.")
        return notes
