"""Posted prices as a Market."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError, listing
from acesim.base.parameters import Entry
from acesim.core.actions import Actions
from acesim.core.market import Assumption
from acesim.kernels.steps import compiled, copy, step
from acesim.markets.goods.benchmarks import Benchmarks
from acesim.markets.goods.curves import Curve
from acesim.markets.goods.demand import Logit, Shoppers
from acesim.markets.goods.market import GoodsMarket, Trades
from acesim.markets.goods.profits import profit, profits_by_action
from acesim.markets.grids import points_of, tidy
from acesim.markets.posted_price import parameters as keys
from acesim.markets.posted_price.cheapest_first import CheapestFirst
from acesim.markets.posted_price.logit import LogitBuyers


@step
def _decode(grid: Floats, levels: Floats, actions: Integers, out: tuple[Any, ...]) -> None:
    (places, stocks, prices), count = out, np.uint64(levels.shape[1])
    for seller in range(len(actions)):
        for run in range(actions.shape[1]):
            action = np.uint64(actions[seller, run])
            place = action // count if count > 1 else action
            places[seller, run], prices[seller, run] = place, grid[place]
            stocks[seller, run] = levels[seller, action - place * count]


@step
def _offers(prices: Floats, taking_part: Bools, offers: Floats) -> None:
    for seller in range(len(offers)):
        for run in range(offers.shape[1]):
            offers[seller, run] = prices[seller, run] if taking_part[seller] else np.nan


class PostedPrice(GoodsMarket):
    """One seller or many post prices, and buyers take them or leave them.

    Making b costs cost × b + cost_slope × b² / 2. Buyers are one of:

        a demand curve   the cheapest sells first, to the keenest buyers, and ties split
        shoppers         some take the lowest price, and the rest pick a seller at random
        logit            share_i = exp((a_i − p_i) / μ) / (Σ_j exp((a_j − p_j) / μ) + exp(a_0 / μ))
    """

    name = "posted-price"
    Parameters = keys.PostedPriceParameters  # type: ignore[assignment]
    Seller = keys.Seller
    sides: ClassVar[Mapping[str, type[Entry]]] = {"seller": Seller}
    details = ("offer", "quantity", "made", "profit")
    pictures = ("profit-curve", "offers", "price", "probabilities", "seller_profit", "efficiency")

    parameters: keys.PostedPriceParameters
    buyers: CheapestFirst | LogitBuyers
    prices: Floats
    _prices_as_given: object = None

    def prepare_actions(self) -> list[Actions]:
        parameters, demand = self.parameters, self.parameters.demand
        self.daily = parameters.production == "daily"
        self._sunk = self.daily and parameters.quantities is None
        if self._sunk:
            self._require("capacity", np.isinf(self.capacities), "give market.quantities")
        if isinstance(demand, Logit):
            given = [unit.keys.quality for unit in self.units]
            qualities = np.array([demand.quality if q is None else q for q in given], float)
            self._require("quality", np.isnan(qualities), "give market.demand.quality")
            self.prices = self._logit_prices(demand, qualities)
            self.check_size(len(self.prices))
            self.buyers = LogitBuyers(demand, qualities, self.prices, self.taking_part)
        elif isinstance(parameters.prices, keys.AroundBenchmarks):
            problem = "can follow the benchmarks only under logit demand; give min and max"
            raise InputError([Fault("market.prices", problem)])
        else:
            self.prices = points_of(parameters.prices)
            self.check_size(len(self.prices))
            self.buyers = CheapestFirst(demand, self.prices, self.capacities)
        self._prices_as_given = parameters.prices
        if parameters.quantities is None:
            self.stocks = self.capacities[:, None].copy()
            return [Actions({"price": self.prices})] * len(self.units)
        self.stocks = self.quantity_grids(parameters.quantities, len(self.prices))
        return [Actions({"price": self.prices, "quantity": row}) for row in self.stocks]

    def _logit_prices(self, demand: Logit, qualities: Floats) -> Floats:
        grid = self.parameters.prices
        if not isinstance(grid, keys.AroundBenchmarks):
            return points_of(grid)
        if grid == self._prices_as_given:
            return self.prices  # or a change in one cost would move the price of every action
        buyers = LogitBuyers(demand, qualities, np.zeros(1), self.taking_part)
        _, nash, collusive = (prices[self.taking_part] for prices, _ in self._equilibria(buyers))
        low, high = nash.min(initial=np.inf), collusive.max(initial=0.0)
        if not high - low > 1e-9 * high:
            problem = "cannot follow the benchmarks, which are the same here; give min and max"
            raise InputError([Fault("market.prices", problem)])
        reach = grid.margin * (high - low)
        return np.linspace(tidy(max(low - reach, 0.0)), tidy(high + reach), grid.count)

    def _equilibria(self, buyers: LogitBuyers) -> list[tuple[Floats, Floats]]:
        costs, slopes = (each * (not self._sunk) for each in (self.costs, self.slopes))
        return buyers.equilibria(costs, slopes, self.capacities)

    def price_range(self) -> tuple[float, float]:
        return self.prices[0], self.prices[-1]

    def _require(self, key: str, lacking: Bools, otherwise: str) -> None:
        if lacking.any():
            names = listing(f'"{self.units[seller].name}"' for seller in np.flatnonzero(lacking))
            problem = f"is required here, and missing for {names}; or {otherwise}"
            raise InputError([Fault(f"sellers.{key}", problem)])

    def check(self, learners: Bools) -> Iterable[Fault]:
        has_quality = any(unit.keys.quality is not None for unit in self.units)
        if has_quality and not isinstance(self.buyers, LogitBuyers):
            yield Fault("sellers.quality", 'has no effect unless the type of demand is "logit"')

    def _decoded(self, actions: Integers) -> tuple[Integers, Floats, Floats]:
        """Each seller's place among the prices, the most that it can sell, and its price."""
        out = np.empty(actions.shape, np.int64), np.empty(actions.shape), np.empty(actions.shape)
        _decode(self.prices, self.stocks, actions, out)
        return out

    @compiled
    def trade(self, actions: Integers) -> Trades:
        places, stocks, prices = self._decoded(actions)
        sold = self.buyers.sales(places, stocks)
        return Trades(prices, sold, stocks if self.daily else sold, self.buyers.worth(sold))

    @compiled
    def describe(self, trades: Trades, details: Floats) -> None:
        _offers(trades.prices, self.taking_part, details[0])
        copy(trades.sold, details[1])
        copy(trades.made, details[2])

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self._profits_facing(self.buyers.faced(*self._decoded(actions)[:2]))

    def _profits_facing(self, demand: Floats) -> Floats:
        profits = np.empty((len(demand), *self._shape, demand.shape[2]))
        terms = (self.stocks, self.costs, self.slopes, self.daily)
        profits_by_action(self.prices, demand, *terms, profits)
        return profits.reshape(len(demand), -1, demand.shape[2])

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        """Profit is concave in sales: least at an end of their range, most where price is cost."""
        most = self._demand_alone()
        least = most * (self.taking_part.sum() == 1)
        margins, slopes = self.prices - self.costs[:, None], self.slopes[:, None]
        peak = np.divide(margins, slopes, out=np.zeros(margins.shape), where=slopes > 0)
        sales = np.concatenate([least, most, peak[:, :, None].clip(least, most)], axis=2)
        profits = self._profits_facing(sales)
        return profits.min(axis=(1, 2)), profits.max(axis=(1, 2))

    def marginal_cost(self) -> Floats:
        """At the quantity made; to order, at what the price would sell if no rival undercut it."""
        made = np.broadcast_to(self.stocks[:, None], (len(self.units), *self._shape))
        if not self.daily:
            made = np.minimum(made, self._demand_alone())
        return self.costs[:, None] + self.slopes[:, None] * made.reshape(len(self.units), -1)

    def _demand_alone(self) -> Floats:
        """What each price would sell if every rival posted the highest price and had no stock."""
        dearest = np.full((len(self.units), 1), len(self.prices) - 1)
        return self.buyers.faced(dearest, np.zeros(dearest.shape))

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.prices), self.stocks.shape[1]

    def solve(self) -> Benchmarks:
        if isinstance(self.buyers, LogitBuyers):
            return self._solve_logit(self.buyers)
        demand, sunk = self.buyers.curve, 0.0
        supply, volumes = self.supply(demand), self.buyers.demand
        if self._sunk:
            free = np.zeros(len(self.units))
            supply = Curve.of_supply(free, free, self.capacities)
            sunk = -profit(0.0, 0.0, self.capacities, self.costs, self.slopes).sum()
        volumes = np.minimum(
            volumes, supply.quantity_at(self.prices) if self.daily else supply.most
        )
        best = (self.prices * volumes - supply.area(volumes)).argmax()
        cartel = self.at_least_cost(demand, supply, volumes[best], self.prices[best])
        competitive, collusive = (
            replace(each, cost=each.cost + sunk)
            for each in (self.competitive(demand, supply), cartel)
        )
        nash, status, extremes = self.nash_on_the_grid(self._alike(), self._suspects())
        alone = self.taking_part.sum() == 1
        return Benchmarks(
            competitive, nash, nash if alone and nash else collusive, status, extremes
        )

    def _solve_logit(self, buyers: LogitBuyers) -> Benchmarks:
        """Profit gain keeps the definition of Calvano and others (2020), from the exact profit."""
        outcomes, exact = [], self._equilibria(buyers)
        for prices, sold in exact:
            column, made = sold[:, None], self.stocks if self._sunk else sold[:, None]
            trades = Trades(prices[:, None], column, made, buyers.worth(column))
            outcomes.append(self.benchmark_of(trades))
        (competitive, nash, collusive), (prices, sold) = outcomes, exact[1]
        enough = np.abs(self.stocks - sold[:, None]).argmin(axis=1)
        extremes = self.extremes_near(prices, self.prices[None], enough)
        return Benchmarks(
            competitive, nash, collusive, "unique", extremes, gain_from_nash_alone=True
        )

    def _alike(self) -> Integers:
        """Profiles in which all post one price, or their own cost if that is higher."""
        prices, levels = self._shape
        covering = np.minimum(self.prices.searchsorted(self.costs), prices - 1)
        places = np.maximum(np.arange(prices), covering[:, None])
        if levels == 1:
            return places
        # Each makes its share of what is then demanded.
        assert isinstance(self.buyers, CheapestFirst)
        shares = self.buyers.demand / max(1, self.taking_part.sum())
        made = [stocks.searchsorted(shares).clip(max=levels - 1) for stocks in self.stocks]
        return places * levels + np.array(made)

    @property
    def _plain_shoppers(self) -> Shoppers | None:
        """The shoppers, if some are captive and like sellers serve them at one constant cost."""
        demand = self.parameters.demand
        if not isinstance(demand, Shoppers) or demand.bargain_hunters == 1 or self.daily:
            return None
        alike = np.ptp(self.costs) == 0 and not self.slopes.any()
        profitable = ((self.prices > self.costs[0]) & (self.prices <= demand.valuation)).any()
        return demand if alike and profitable and self.capacities.min() >= demand.buyers else None

    def _suspects(self) -> Integers | None:
        """Among shoppers, whoever is not the cheapest does best at the highest price that sells."""
        sellers, shoppers = len(self.units), self._plain_shoppers
        if shoppers is None or not self.game.affords(sellers * len(self.prices)):
            return None
        top = self.prices.searchsorted(shoppers.valuation, "right") - 1
        cheapest = np.triu(np.ones((sellers, sellers), bool))[:, :, None]
        return np.unique(np.where(cheapest, np.arange(top + 1), top).reshape(sellers, -1), axis=1)

    @property
    def _mixed_nash_profit(self) -> float | None:
        """What captive buyers bring at their valuation (Varian, 1980)."""
        shoppers = self._plain_shoppers
        if shoppers is None or self.solved.nash is not None:
            return None
        captive = shoppers.buyers * (1 - shoppers.bargain_hunters)
        return tidy(captive * (shoppers.valuation - self.costs[0]))

    def benchmarks(self) -> dict[str, Any]:
        mixed = self._mixed_nash_profit
        return super().benchmarks() | ({} if mixed is None else {"mixed_nash_seller_profit": mixed})

    def references(self) -> dict[str, dict[str, float | None]]:
        references, mixed = super().references(), self._mixed_nash_profit
        return references | ({} if mixed is None else {"Mixed Nash": {"seller_profit": mixed}})

    def assumptions(self) -> list[Assumption]:
        grids = {"prices": self.parameters.prices, "quantities": self.parameters.quantities}
        return [Assumption(key, "grid", grid) for key, grid in grids.items() if grid]

    def notes(self, learners: Bools) -> list[str]:
        notes, solved = super().notes(learners), self.solved
        for name, outcome in (("Nash", solved.nash), ("collusive", solved.collusive)):
            price = outcome and outcome.price
            if price is not None and not self.prices[0] <= price <= self.prices[-1]:
                notes.append(f"The {name} price, {price:g}, lies outside those that can be posted.")
        return notes
