"""The double auction as a Market."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault
from acesim.base.parameters import Entry
from acesim.core.actions import Actions
from acesim.core.market import Assumption, Market, Outcome, Unit
from acesim.core.needs import Need
from acesim.kernels.steps import at_once, compiled, copy
from acesim.markets.double_auction import notes, parameters as keys
from acesim.markets.double_auction.bands import Bands
from acesim.markets.double_auction.concentration import concentration
from acesim.markets.double_auction.equilibrium import mean_benchmarks
from acesim.markets.double_auction.measures import POWER_FIRST, TALLIES, USUAL
from acesim.markets.double_auction.nash import nash_benchmarks
from acesim.markets.double_auction.offers import default_span
from acesim.markets.double_auction.order_book import CHOICES, DETAILS, OrderBook
from acesim.markets.double_auction.outputs import OUTPUTS
from acesim.markets.double_auction.periods import Periods
from acesim.markets.double_auction.terms import AuctionTerms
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
    bands: Bands

    def __init__(self, parameters: keys.AuctionParameters, units: Sequence[Unit]) -> None:
        # Fixed at the start, so that a change in one trader's cost moves no one else's offers.
        self.default_span = default_span(units)
        super().__init__(parameters, units)

    def owner_of(self, unit: Unit) -> str:
        return unit.keys.owner or unit.name

    def prepare(self) -> list[Actions]:
        parameters = self.parameters
        usual = Decimal(1) if parameters.markup == "relative" else self.default_span
        self.span = usual if parameters.span is None else as_typed(parameters.span)
        self.terms = terms = AuctionTerms(self, self.span)
        self.period = terms.period
        if "bands" not in vars(self):
            self._settle_what_no_event_changes()
        self.foregone_by_clearing = not terms.offers.are_prices or self.details != DETAILS
        self.periods, self._book = Periods(terms, self.bands), list[OrderBook]()
        return terms.offers.actions

    def _settle_what_no_event_changes(self) -> None:
        offers, prices, buyers = self.terms.offers, self.terms.prices, self.terms.buyers
        self.bands = Bands(self.terms)
        self.context_shares, self.pictures = self.bands.shares, PICTURES
        dearest = offers.prices(prices.highest)[buyers:].max()
        inelastic = prices.lowest[:buyers].min() > 2 * abs(dearest)
        if inelastic or self.period > 1 or len(self.traders) < len(self.units):
            self.measures = POWER_FIRST
            self.pictures = ("price-duration",) * (self.period > 1) + POWER_PICTURES
        if not offers.are_prices:
            self.details = (*DETAILS, *CHOICES[: 1 + bool(offers.withheld.any())])

    def book_in(self, round: int) -> OrderBook:
        """Steps that bring the book to a round. It holds a block, so it is opened only for play."""
        if not self._book:
            with at_once():
                self._book.append(OrderBook(self.periods, self.foregone_by_clearing))
        self._book[0].move_to(round)
        return self._book[0]

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        """They hold under every pricing rule, so cases that differ in pricing share defaults."""
        terms, prices, buyers = self.terms, self.terms.prices, self.terms.buyers
        buying = np.arange(len(self.units)) < buyers
        keenest = np.where(buying, prices.highest, prices.lowest)
        offers = terms.offers.prices(keenest)
        sizes = terms.supplies.highest * terms.offers.admitted(keenest)
        other_side = np.where(buying, sizes[buyers:].sum(), sizes[:buyers].sum())
        most = np.minimum(sizes, other_side)
        worst = np.where(buying, keenest - offers.max(axis=1), offers.min(axis=1) - keenest)
        best = np.where(buying, keenest - offers[buyers:].min(), offers[:buyers].max() - keenest)
        bounds = most * np.minimum(worst, 0.0), most * np.maximum(best, 0.0)
        return np.bincount(self.owners, bounds[0]), np.bincount(self.owners, bounds[1])  # type: ignore[return-value]

    @compiled
    def begin_round(self) -> Bools | None:
        if not (book := self.book_in(self.round)).anyone_sits_out:
            return None
        return copy(book.taking_part[:, None], np.empty((len(self.traders), self.runs), bool))

    @compiled
    def context(self) -> Integers:
        self.book_in(self.round)
        return copy(self.periods.now.band[None], np.empty((1, 1), np.int64))

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        details, tallies = self.book_in(self.round).clear(actions, self._tie_breakers(actions))
        return Outcome(details[DETAILS.index("profit")], tallies, details[: len(self.details)])

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self.book_in(self.round).foregone(actions, self._tie_breakers(actions), wanted)

    def _tie_breakers(self, actions: Integers) -> Floats:
        return np.zeros(actions.shape) if self.terms.rules.pro_rata else self.random.uniform("ties")

    def curves(self, round: int, played: Integers) -> Curves:
        """For pictures, from played[rounds, traders] up to `round`."""
        book, offers, now = self.book_in(round), self.terms.offers, self.periods.now
        true, sizes = now.true_prices.copy(), now.capacities.copy()
        if not round:
            return Curves(true, sizes, true * np.nan, sizes, 0.0, np.nan)
        actions = played[-1].astype(np.int64)
        levels, shares = np.divmod(actions[self.owners], offers.share_counts[self.owners])
        asked = book.table[np.arange(len(true)), levels]
        offered = book.capacities * (1 - offers.withheld[self.owners, shares])
        price, volume = book.clear(actions[:, None], np.zeros((len(actions), 1)))[1][:2, 0]
        return Curves(true, sizes, asked, offered, volume, price)

    def mean_payoffs(self) -> Floats:
        """With a series, the mean over a fixed sample of its rounds."""
        draws, count, means = np.random.default_rng(1), min(self.period, PERIODS_SAMPLED), []
        # A portfolio's foregone payoff takes a pass over all units.
        budget = BUDGET // count // (len(self.units) if self.foregone_by_clearing else 1)

        def foregone(actions: Integers) -> Floats:
            return book.foregone(actions, draws.random(actions.shape))

        for period in draws.choice(self.period, count, replace=False) if count > 1 else [0]:
            book = self.book_in(period + 1)
            means.append(against_random_rivals(self.action_counts, foregone, budget))
        return np.mean(means, axis=0)

    def price_range(self) -> tuple[float, float]:
        """That of the asks, since a buyer of lost load would stretch that of all offers."""
        offers, prices, buyers = self.terms.offers, self.terms.prices, self.terms.buyers
        low, high = offers.prices(prices.lowest), offers.prices(prices.highest)
        return low[buyers:].min(), high[buyers:].max()

    def benchmarks(self) -> dict[str, Any]:
        """With a series, the means over one pass."""
        terms, names = self.terms, [trader.name for trader in self.traders]
        capacities = map(terms.supplies.over, terms.blocks())
        means = mean_benchmarks(self.periods)
        return means | concentration(capacities, self.owners, terms.buyers, names)

    def search_equilibria(
        self, strategies: Mapping[int, Floats]
    ) -> tuple[dict[str, Any], list[str]]:
        return nash_benchmarks(self.periods, strategies)

    def references(self) -> dict[str, dict[str, float | None]]:
        return self.references_over(range(1, self.period + 1))

    def references_over(self, rounds: range) -> dict[str, dict[str, float | None]]:
        means = mean_benchmarks(self.periods, rounds)
        return {self.theory: {m.name: means[m.name] for m in self.measures if m.name in means}}

    def assumptions(self) -> list[Assumption]:
        bands = self.parameters.demand_bands
        return [
            Assumption("span", "span", float(self.span)),
            Assumption("offers", "grid", self.parameters.offers),
            *[Assumption("demand_bands", "bands", bands)] * self.terms.supplies.varies,
        ]

    def check(self, learners: Bools) -> Iterable[Fault]:
        return notes.too_coarse_a_grid(self.periods, self.default_span, learners)

    def notes(self, learners: Bools) -> list[str]:
        return list(notes.on_the_set_up(self.periods, learners))

    def without(self, unit: Unit) -> Unit:
        return replace(unit, keys=unit.keys.model_copy(update={"capacity": 0.0}))

    def truthful_action(self) -> Integers:
        return self.terms.offers.truthful_actions(self.terms.prices.first)

    def marginal_cost(self) -> Floats:
        """A buyer's counterpart is its value, and a portfolio's the mean of its units'."""
        means = np.bincount(self.owners, self.terms.prices.first) / np.bincount(self.owners)
        return np.broadcast_to(means[:, None], (len(means), self.action_counts.max()))
