"""The double auction as a Market."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np

from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import Fault, InputError
from acesim.core.market import Assumption, Market, Outcome, Unit
from acesim.core.needs import Need
from acesim.core.parameters import Entry
from acesim.core.series import lengths_in
from acesim.markets.double_auction import parameters as keys, remarks
from acesim.markets.double_auction.bands import (
    Demand,
    band_starts,
    bands_by_period,
    free_supply_varies,
)
from acesim.markets.double_auction.clearing import (
    BUYER_PROFIT,
    DETAILS,
    PRICE,
    SELLER_PROFIT,
    TURNOVER,
    VOLUME,
)
from acesim.markets.double_auction.concentration import concentration
from acesim.markets.double_auction.equilibrium import Equilibria
from acesim.markets.double_auction.measures import (
    COMPARED,
    POWER_FIRST,
    TALLIES,
    USUAL,
    compare,
    compare_costs,
)
from acesim.markets.double_auction.nash import nash_benchmarks
from acesim.markets.double_auction.offers import Offers, default_span, true_price
from acesim.markets.double_auction.order_book import OrderBook
from acesim.markets.double_auction.outputs import OUTPUTS
from acesim.markets.double_auction.portfolio_book import CHOICES, PortfolioBook
from acesim.markets.double_auction.schedule import Schedule
from acesim.markets.grids import as_typed
from acesim.markets.profiles import BUDGET, against_random_rivals

PERIODS_SAMPLED = 12

PICTURES = (
    *("supply-demand", "price", "efficiency"),
    *("probabilities", "buyer_market_power", "seller_market_power"),
)
POWER_PICTURES = ("merit-order", "price", "probabilities", "lerner_index", "excess_cost")


class Curves(NamedTuple):
    """One round of one run, by unit. Before the first round, the offers are NaN."""

    true_prices: Floats
    capacities: Floats
    offers: Floats
    offered: Floats
    volume: float
    price: float


class DoubleAuction(Market):
    """Buyers and sellers each offer their whole capacity at one price, as in a power exchange.

    The highest bid meets the lowest ask for the smaller of their remaining quantities, and so on
    while bid ≥ ask. The price is:

        discriminatory   ask + k (bid − ask), for each match
        pay-as-bid       the ask, for each match
        uniform          low + k (high − low) for all, where [low, high] clears the offers

    Entries that share an `owner` are one trader, which chooses one markup for all its units. A
    seller may also choose a share to withhold from each. Capacities, values and costs may follow a
    series.
    """

    name = "double-auction"
    Parameters = keys.AuctionParameters  # type: ignore[assignment]
    Buyer = keys.Buyer
    Seller = keys.Seller
    sides: ClassVar[Mapping[str, type[Entry]]] = {"buyer": Buyer, "seller": Seller}
    provides = frozenset({Need.TRUTHFUL_ACTION, Need.MARGINAL_COST, Need.MEAN_PAYOFFS})
    measures = USUAL
    tallies = TALLIES
    details: tuple[str, ...] = DETAILS
    outputs = OUTPUTS
    theory = "Competitive"

    parameters: keys.AuctionParameters
    book: OrderBook | PortfolioBook

    def __init__(self, parameters: keys.AuctionParameters, units: Sequence[Unit]) -> None:
        # Fixed at the start, so that a change in one trader's cost moves no one else's offers.
        self.default_span = default_span(units)
        self.buyers = sum(unit.side == "buyer" for unit in units)
        self._is_net: bool | None = None
        super().__init__(parameters, units)
        self._settle_what_is_reported()
        self.band_starts = band_starts(parameters, self.demand)
        self.bands = len(self.band_starts) + 1
        if self.bands > 1:
            rounds = np.bincount(bands_by_period(self.band_starts, self.demand), None, self.bands)
            # A band that only an event will reach is taken to get as many rounds as any.
            self.context_shares = np.where(
                rounds > 0, rounds / self.period, 1 / self.bands
            ).tolist()

    def owner_of(self, unit: Unit) -> str:
        return unit.keys.owner or unit.name

    def prepare(self) -> list[Actions]:
        parameters, buyers = self.parameters, self.buyers
        usual = Decimal(1) if parameters.markup == "relative" else self.default_span
        self.span = span = usual if parameters.span is None else as_typed(parameters.span)
        self.offers = offers = Offers(parameters, self.units, self.traders, self.owners, span)
        lengths = sorted(lengths_in(vars(unit.keys) for unit in self.units))
        if odd := [length for length in lengths if lengths[-1] % length]:
            raise InputError(
                f"one series has {lengths[-1]:,} rows and another {odd[0]:,}, so they would drift "
                "apart; a shorter one must fit the longest a whole number of times"
            )
        self.prices = Schedule([true_price(unit) for unit in self.units])
        self.supplies = Schedule([unit.keys.capacity for unit in self.units])
        self.capacities = np.empty(len(self.units))  # as far as the floor and cap admit them

        uniform, pro_rata = parameters.pricing == "uniform", parameters.ties == "pro-rata"
        self.k = k = 0.0 if parameters.pricing == "pay-as-bid" else float(parameters.k or 0)
        terms, true = (self.capacities, self.prices.now, buyers), self.prices.now
        if offers.by_markup.any() or offers.withheld.any() or self.details != DETAILS:
            self.book = PortfolioBook(
                offers, self.owners, *terms, uniform=uniform, k=k, pro_rata=pro_rata
            )
        else:
            self.book = OrderBook(
                offers.prices(true), *terms, uniform=uniform, k=k, pro_rata=pro_rata
            )
        self.foregone_by_clearing = isinstance(self.book, PortfolioBook)
        self.equilibria = Equilibria(self.prices, self.supplies, offers, buyers, uniform, k)
        self.period = self.equilibria.period
        if self._is_net is None:  # the bands keep their meaning through any event
            self._is_net = free_supply_varies(self.prices, self.supplies, buyers)
        self.demand = Demand(self.prices, self.supplies, buyers, self._is_net)
        self._reprice()
        comes_and_goes = (self.supplies.lowest == 0) & (self.supplies.highest > 0)
        self._presence_varies = self.prices.varies or bool(comes_and_goes.any())
        self._move_to(0)
        self._see_who_takes_part()
        return offers.actions()

    def _settle_what_is_reported(self) -> None:
        """Once, so that no event changes it."""
        offers, buyers = self.offers, self.buyers
        dearest = offers.prices(self.prices.highest)[buyers:].max()
        inelastic = self.prices.lowest[:buyers].min() > 2 * abs(dearest)
        self.pictures = PICTURES
        if inelastic or self.period > 1 or len(self.traders) < len(self.units):
            self.measures = POWER_FIRST
            self.pictures = ("price-duration",) * (self.period > 1) + POWER_PICTURES
        if isinstance(self.book, PortfolioBook):
            self.details = (*DETAILS, *CHOICES[: 1 + bool(offers.withheld.any())])

    def _reprice(self) -> None:
        self._priced = self.prices.now.tobytes()
        self.admitted = self.offers.admitted(self.prices.now)
        self._merit_order = self.buyers + self.prices.now[self.buyers :].argsort(kind="stable")

    def _move_to(self, period: int) -> None:
        if self.prices.varies:
            before = self.prices.now.tobytes()
            self.prices.move_to(period)
            # A day's fuel prices hold for many rounds. A fork moves the same schedule and book.
            if not before == self._priced == self.prices.now.tobytes():
                self._reprice()
                self.book.reprice()  # type: ignore[union-attr]
        self.supplies.move_to(period)
        np.multiply(self.supplies.now, self.admitted, out=self.capacities)
        if self._presence_varies:
            self._see_who_takes_part()
        self._period, self._compared = period, self.equilibria.compared(period)

    def _see_who_takes_part(self) -> None:
        self.taking_part: Bools = np.bincount(self.owners, self.capacities) > 0
        self._everyone_takes_part = bool(self.taking_part.all())

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        """They hold under every pricing rule, so cases that differ in pricing share defaults."""
        prices, buyers, buying = self.prices, self.buyers, np.arange(len(self.units)) < self.buyers
        keenest = np.where(buying, prices.highest, prices.lowest)
        offers = self.offers.prices(keenest)
        sizes = self.supplies.highest * self.offers.admitted(keenest)
        other_side = np.where(buying, sizes[buyers:].sum(), sizes[:buyers].sum())
        most = np.minimum(sizes, other_side)
        worst = np.where(buying, keenest - offers.max(axis=1), offers.min(axis=1) - keenest)
        best = np.where(buying, keenest - offers[buyers:].min(), offers[:buyers].max() - keenest)
        bounds = most * np.minimum(worst, 0.0), most * np.maximum(best, 0.0)
        return np.bincount(self.owners, bounds[0]), np.bincount(self.owners, bounds[1])  # type: ignore[return-value]

    def begin_round(self) -> Bools | None:
        if self.period > 1:
            self._move_to((self.round - 1) % self.period)
        if self._everyone_takes_part:
            return None
        return self.taking_part[:, None].repeat(self.runs, axis=1)

    def context(self) -> Integers:
        return np.array([[bisect_right(self.band_starts, self.demand.in_period(self._period))]])

    def clear(self, actions: Integers) -> Outcome:
        details, tallies = self.book.clear(actions, self._tie_breakers(), COMPARED)
        compare(tallies, BUYER_PROFIT, SELLER_PROFIT, self._compared)
        terms = (self.prices.now, self.supplies.now, self._merit_order)
        compare_costs(tallies, (VOLUME, TURNOVER, SELLER_PROFIT), self._compared, *terms)
        if len(details) > len(self.details):
            details = details[: len(self.details)]
        if not self._everyone_takes_part:
            details[0, ~self.taking_part] = details[len(DETAILS) :, ~self.taking_part] = np.nan
        return Outcome(details[len(DETAILS) - 1], tallies, details)

    def curves(self, round: int, played: Integers) -> Curves:
        """For pictures, from played[rounds, traders] up to `round`. It moves the market there."""
        self._move_to(max(round - 1, 0) % self.period)
        true, sizes, offers = self.prices.now.copy(), self.supplies.now.copy(), self.offers
        if not round:
            return Curves(true, sizes, true * np.nan, sizes, 0.0, np.nan)
        actions = played[-1]
        levels, shares = np.divmod(actions[self.owners], offers.share_counts[self.owners])
        asked = offers.prices(true)[np.arange(len(true)), levels]
        offered = self.capacities * (1 - offers.withheld[self.owners, shares])
        totals = self.book.clear(actions[:, None].copy())[1][:, 0]
        return Curves(true, sizes, asked, offered, totals[VOLUME], totals[PRICE])

    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self.book.foregone(actions, self._tie_breakers(), wanted)

    def mean_payoffs(self) -> Floats:
        """With a series, the mean over a fixed sample of its rounds."""
        draws, now, means = np.random.default_rng(1), self._period, []
        count = min(self.period, PERIODS_SAMPLED)
        # A portfolio's foregone payoff takes a pass over all units.
        budget = BUDGET // count // (len(self.units) if isinstance(self.book, PortfolioBook) else 1)

        def foregone(actions: Integers) -> Floats:
            return self.book.foregone(actions, draws.random(actions.shape), True)

        for period in draws.choice(self.period, count, replace=False) if count > 1 else [0]:
            self._move_to(period)
            means.append(against_random_rivals(self.action_counts, foregone, budget))
        self._move_to(now)
        return np.mean(means, axis=0)

    def price_range(self) -> tuple[float, float]:
        """That of the asks, since a buyer of lost load would stretch that of all offers."""
        low, high = self.offers.prices(self.prices.lowest), self.offers.prices(self.prices.highest)
        return low[self.buyers :].min(), high[self.buyers :].max()

    def _tie_breakers(self) -> Floats | None:
        return None if self.book.pro_rata else self.random.uniform("ties")

    def benchmarks(self) -> dict[str, Any]:
        """With a series, the means over one pass."""
        capacities = map(self.supplies.over, self.equilibria.blocks())
        names = [trader.name for trader in self.traders]
        means = self.equilibria.means(range(1, self.period + 1))
        return means | concentration(capacities, self.owners, self.buyers, names)

    def search_equilibria(
        self, strategies: Mapping[int, Floats]
    ) -> tuple[dict[str, Any], list[str]]:
        return nash_benchmarks(self, strategies)

    def references(self) -> dict[str, dict[str, float | None]]:
        return self.references_over(range(1, self.period + 1))

    def references_over(self, rounds: range) -> dict[str, dict[str, float | None]]:
        means = self.equilibria.means(rounds)
        return {self.theory: {m.name: means[m.name] for m in self.measures if m.name in means}}

    def assumptions(self) -> list[Assumption]:
        bands = self.parameters.demand_bands
        return [
            Assumption("span", "span", float(self.span)),
            Assumption("offers", "grid", self.parameters.offers),
            *[Assumption("demand_bands", "bands", bands)] * self.supplies.varies,
        ]

    def check(self, learners: Bools) -> Iterable[Fault]:
        return remarks.too_coarse_a_grid(self, learners)

    def notes(self, learners: Bools) -> list[str]:
        return list(remarks.notes(self, learners))

    def without(self, unit: Unit) -> Unit:
        return replace(unit, keys=unit.keys.model_copy(update={"capacity": 0.0}))

    def truthful_action(self) -> Integers:
        return self.offers.truthful_actions(self.prices.now)

    def marginal_cost(self) -> Floats:
        """A buyer's counterpart is its value, and a portfolio's the mean of its units'."""
        means = np.bincount(self.owners, self.prices.now) / np.bincount(self.owners)
        return np.broadcast_to(means[:, None], (len(means), self.action_counts.max()))
