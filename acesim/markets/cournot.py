"""Competition in quantities."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.market import Assumption, Market
from acesim.core.parameters import Entry
from acesim.core.sums import in_order
from acesim.markets.goods.benchmarks import Benchmark, Benchmarks
from acesim.markets.goods.curves import best_quantity, crossing
from acesim.markets.goods.demand import DemandCurve, Table
from acesim.markets.goods.market import GoodsMarket, Producer, Trades
from acesim.markets.goods.profits import profit
from acesim.markets.grids import Grid
from acesim.markets.pure_nash import PureNash


class Cournot(GoodsMarket):
    """Sellers choose quantities, and one price clears demand (Cournot, 1838).

    The price never falls below 0. With n sellers of cost c and a price of a − b Q, each makes

        (a − c) / (b (n + 1))    at Nash
        (a − c) / (b n)          at the competitive outcome
    """

    name = "cournot"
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
        least, most = self.quantities[:, :1], self.quantities[:, -1:]
        worst, best = (self._profits_beside((e.sum() - e)[:, 0, None]) for e in (most, least))
        return worst.min(axis=(1, 2)), best.max(axis=(1, 2))

    def trade(self, actions: Integers) -> Trades:
        made = np.take_along_axis(self.quantities, actions, axis=1)
        total = in_order(made)
        prices = self.demand.price_at(total)[None].repeat(len(made), axis=0)
        return Trades(prices, made, made, self.demand.area(total))

    def details_of(self, trades: Trades, profits: Floats) -> Floats:
        return np.array([trades.sold, profits])

    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        made = np.take_along_axis(self.quantities, actions, axis=1)
        return self._profits_beside(in_order(made) - made)

    def _profits_beside(self, rivals: Floats) -> Floats:
        """[sellers, actions, runs], given what each seller's rivals make as [sellers, runs]."""
        own = self.quantities[:, :, None]
        prices = self.demand.price_at(rivals[:, None] + own)
        return profit(prices, own, own, self.costs[:, None, None], self.slopes[:, None, None])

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
