"""A market in which buyers and sellers make offers. A subclass says how those are cleared."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, ClassVar, Protocol

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault
from acesim.base.parameters import Entry
from acesim.core.actions import Actions
from acesim.core.market import Assumption, Market, Outcome, Unit
from acesim.core.measures import PRICE
from acesim.core.needs import Need
from acesim.kernels.steps import at_once, compiled, copy
from acesim.markets.exchange import notes, parameters as keys
from acesim.markets.exchange.bands import Bands
from acesim.markets.exchange.bounds import bounds_of
from acesim.markets.exchange.clearings.book import LotBook
from acesim.markets.exchange.clearings.competition import Competition
from acesim.markets.exchange.clearings.lots import Pricing
from acesim.markets.exchange.clearings.storage import Stores, usual_thresholds
from acesim.markets.exchange.concentration import concentration
from acesim.markets.exchange.equilibrium import mean_benchmarks
from acesim.markets.exchange.measures import DETAILS, OF_STORAGE, TALLIES, USUAL
from acesim.markets.exchange.offers import default_span
from acesim.markets.exchange.periods import Periods
from acesim.markets.exchange.terms import Terms
from acesim.markets.grids import as_typed
from acesim.markets.profiles import BUDGET, against_random_rivals, in_parts

ROUNDS_SAMPLED, PERIODS_SAMPLED = 12, 200
MARKUP_UNITS = {"absolute": PRICE, "relative": "share of cost or value", "lerner": "share of ask"}
USUAL_SPANS = {"relative": Decimal(1), "lerner": Decimal("0.5")}


class Book(Protocol):
    """Clears the offers of the round last moved to. Its methods only call steps."""

    anyone_sits_out: bool
    taking_part: Bools  # by trader

    def move_to(self, round: int) -> None: ...

    def band(self) -> Integers:
        """A cell."""

    def clear(self, actions: Integers, draws: Floats) -> tuple[Floats, Floats]:
        """The details and the tallies. Uniform `draws`, shaped as the actions are, break ties."""

    def foregone(self, actions: Integers, draws: Floats, wanted: Bools | bool = True) -> Floats: ...


class Exchange(Market):
    """Owners offer their units by one markup, storage trades by thresholds, and keys follow series.

    Attributes:
        periods: the series and their benchmarks, which `_lay_out` must set.
    """

    Buyer, Seller, Storage = keys.Buyer, keys.Seller, keys.Storage
    sides: ClassVar[Mapping[str, type[Entry]]] = {
        "buyer": Buyer,
        "seller": Seller,
        "storage": Storage,
    }
    provides = frozenset({Need.TRUTHFUL_ACTION, Need.MARGINAL_COST, Need.MEAN_PAYOFFS})
    measures = USUAL
    tallies: tuple[str, ...] = TALLIES
    details: tuple[str, ...] = DETAILS
    theory = "Competitive"

    parameters: keys.ExchangeParameters
    bands: Bands
    periods: Periods
    _thresholds: Floats | None = None

    def __init__(self, parameters: keys.ExchangeParameters, units: Sequence[Unit]) -> None:
        # Fixed at the start, so that a change in one trader's cost moves no one else's offers.
        self.default_span = default_span(units)
        super().__init__(parameters, units)

    @abstractmethod
    def _lay_out(self) -> None:
        """Set `periods`, as `_clear_by` does."""

    @abstractmethod
    def _choose_what_is_shown(self) -> None:
        """Set `measures` and `pictures`, once."""

    @property
    @abstractmethod
    def _pays_as_bid(self) -> bool: ...

    def owner_of(self, unit: Unit) -> str:
        return unit.keys.owner or unit.name

    def prepare(self) -> list[Actions]:
        parameters, usual = self.parameters, USUAL_SPANS.get(self.parameters.markup)
        self.span = (
            usual or self.default_span if parameters.span is None else as_typed(parameters.span)
        )
        self.terms = terms = Terms(self, self.span)
        self.period, self.stores = terms.rounds, Stores(self, terms)
        if "bands" not in vars(self):
            self._settle_what_no_event_changes()
        self._book, self._truthful = list[Book](), list[Integers]()
        self._lay_out()
        if self.stores.actions:
            self._set_thresholds()
        return [*terms.offers.actions, *self.stores.actions]

    def _settle_what_no_event_changes(self) -> None:
        offers, self.bands = self.terms.offers, Bands(self.terms)
        self.context_shares = self.bands.shares
        own = MARKUP_UNITS[self.parameters.markup]
        self.detail_units = {"markup": own, "top_markup": MARKUP_UNITS["lerner"]}
        self._choose_what_is_shown()
        self.pictures = ("price-duration",) * (self.period > 1) + self.pictures
        if not offers.are_prices:
            self.details = (*DETAILS, "markup", *offers.choices)
        if self.stores.actions:
            self.details += ("charged", "buy_below", "sell_above")
            self.measures += (OF_STORAGE,)
            self.tallies = tuple(dict.fromkeys((*self.tallies, OF_STORAGE.tally)))
            self.pictures = (*self.pictures[:1], "storage", *self.pictures[1:])

    def _clear_by(self, pricing: Pricing, ideal: Pricing, actual: Pricing | None) -> None:
        """Offers are lots, which `pricing` clears. The others give the benchmarks."""
        self._pricing, self.competition = pricing, Competition(ideal, actual, self.tallies)
        self.periods = Periods(self.terms, self.bands, self.competition, self.competition.further)
        self.foregone_by_clearing = True

    def _set_thresholds(self) -> None:
        if self._thresholds is None and self.stores.need_a_range:
            sample = self.terms.sample(PERIODS_SAMPLED)
            prices = self.competition.prices_without_storage(sample)
            buses = self._pricing.lots.buses[self._pricing.lots.of_stores[0]]
            self._thresholds = usual_thresholds(prices[:, buses], self.terms)
        self.stores.set_thresholds(self._thresholds)

    def _open_book(self) -> Book:
        return LotBook(self.periods, self._pricing, self)

    def book_in(self, round: int) -> Any:
        """Steps that bring the book to a round. It holds a block, so it is opened only for play."""
        if not self._book:
            with at_once():
                self._book.append(self._open_book())
        self._book[0].move_to(round)
        return self._book[0]

    def payoff_bounds(self) -> tuple[Floats, Floats]:
        """But for buyers beside storage, they are the same under every pricing, as are defaults."""
        return bounds_of(self.terms, self.stores)

    @compiled
    def begin_round(self) -> Bools | None:
        if not (book := self.book_in(self.round)).anyone_sits_out:
            return None
        return copy(book.taking_part[:, None], np.empty((len(self.traders), self.runs), bool))

    @compiled
    def context(self) -> Integers:
        return copy(self.book_in(self.round).band()[None], np.empty((1, 1), np.int64))

    @compiled
    def clear(self, actions: Integers) -> Outcome:
        details, tallies = self.book_in(self.round).clear(actions, self._tie_breakers(actions))
        return Outcome(details[DETAILS.index("profit")], tallies, details[: len(self.details)])

    @compiled
    def foregone_payoffs(self, actions: Integers, wanted: Bools | bool = True) -> Floats:
        return self.book_in(self.round).foregone(actions, self._tie_breakers(actions), wanted)

    def _tie_breakers(self, actions: Integers) -> Floats:
        return self.random.uniform("ties")

    def _rounds_sampled(self, draws: np.random.Generator) -> list[int]:
        count = min(self.period, ROUNDS_SAMPLED)
        return (draws.choice(self.period, count, replace=False) + 1).tolist() if count > 1 else [1]

    def mean_payoffs(self) -> Floats:
        """With a series, the mean over a fixed sample of its rounds."""
        rounds, means = self._rounds_sampled(draws := np.random.default_rng(1)), []
        # A portfolio's foregone payoff takes a pass over all units.
        work = len(self.units) * self.terms.clearings if self.foregone_by_clearing else 1

        def foregone(actions: Integers) -> Floats:
            return book.foregone(actions, draws.random(actions.shape))

        for round in rounds:
            book, budget = self.book_in(round), BUDGET // len(rounds) // work
            means.append(against_random_rivals(self.action_counts, foregone, budget))
        return np.mean(means, axis=0)

    def price_range(self) -> tuple[float, float]:
        """That of the asks, since a buyer of lost load would stretch that of all offers."""
        offers, prices, buyers = self.terms.offers, self.terms.prices, self.terms.buyers
        low, high = offers.prices(prices.lowest), offers.prices(prices.highest)
        return low[buyers:].min(), high[buyers:].max()

    def benchmarks(self) -> dict[str, Any]:
        """With a series, the means over one pass."""
        terms, names = self.terms, [trader.name for trader in self.terms.traders]
        capacities = map(terms.supplies.over, terms.blocks())
        return self._means() | concentration(capacities, terms.owners, terms.buyers, names)

    def _means(self, rounds: range | None = None) -> dict[str, Any]:
        return mean_benchmarks(self.periods, rounds)

    def references(self) -> dict[str, dict[str, float | None]]:
        return self.references_over(range(1, self.period + 1))

    def references_over(self, rounds: range) -> dict[str, dict[str, float | None]]:
        means = self._means(rounds)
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
        return list(notes.on_the_set_up(self.periods, learners, self._pays_as_bid))

    def without(self, unit: Unit) -> Unit:
        sizes = {"capacity", "power", "min_output", "fixed_cost"} & vars(unit.keys).keys()
        gone = dict.fromkeys(sizes, 0.0) | dict.fromkeys(vars(unit.keys).keys() & {"contract"})
        return replace(unit, keys=unit.keys.model_copy(update=gone))

    def truthful_action(self) -> Integers:
        """For storage, the thresholds that add the most surplus in a sample of truthful rounds."""
        if not self._truthful:
            own = self.terms.offers.truthful_actions(self.terms.prices.first)
            actions = np.append(own, np.zeros(len(self.stores.actions), np.int64))
            for trader in range(len(own), len(actions)):
                actions[trader] = self._surplus_by_action(actions.clip(0), trader).argmax()
            self._truthful.append(actions)
        return self._truthful[0]

    def _surplus_by_action(self, others: Integers, trader: int) -> Floats:
        profiles = others[:, None].repeat(len(self.actions[trader]), axis=1)
        profiles[trader], row = np.arange(profiles.shape[1]), self.tallies.index("total_profit")
        parts, totals = in_parts(profiles, len(self.units)), np.zeros(profiles.shape[1])
        with at_once():
            for book in map(self.book_in, self._rounds_sampled(np.random.default_rng(1))):
                cleared = (book.clear(own, np.full(own.shape, 0.5))[1][row] for own in parts)
                totals += np.concatenate([*cleared])
        return totals

    def marginal_cost(self) -> Floats:
        """A buyer's counterpart is its value, a portfolio's its units' mean, a store's 0."""
        terms, means = self.terms, np.zeros(len(self.traders))
        own = np.bincount(terms.owners, terms.prices.first) / np.bincount(terms.owners)
        means[: len(own)] = own
        return np.broadcast_to(means[:, None], (len(means), self.action_counts.max()))
