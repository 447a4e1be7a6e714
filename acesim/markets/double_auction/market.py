"""The double auction as a Market."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.markets.double_auction.nash import nash_benchmarks
from acesim.markets.double_auction.order_book import OrderBook
from acesim.markets.double_auction.outputs import OUTPUTS
from acesim.markets.double_auction.parameters import AuctionParameters, Rules
from acesim.markets.double_auction.queue_matching import clear_lots, find_benchmarks, room_for
from acesim.markets.exchange.clearings.lots import Lots, Pricing, Sheet
from acesim.markets.exchange.market import Book, Exchange
from acesim.markets.exchange.measures import DETAILS, POWER_FIRST
from acesim.markets.exchange.periods import COLUMNS, Block, Periods
from acesim.markets.exchange.terms import Terms

PICTURES = (
    *("supply-demand", "price", "efficiency"),
    *("probabilities", "buyer_market_power", "seller_market_power"),
)
POWER_PICTURES = ("merit-order", "price", "probabilities", "lerner_index", "excess_cost")
NO_SEARCH = "No Nash equilibrium is sought under contracts, storage or several clearings a round."


class Curves(NamedTuple):
    """One round of one run, by unit. Before the first round, the offers are NaN."""

    true_prices: Floats
    capacities: Floats
    offers: Floats
    offered: Floats
    volume: float
    price: float


class Matching(Pricing):
    """The auction's own matching, for lots."""

    def __init__(self, lots: Lots, rules: Rules) -> None:
        super().__init__(lots)
        self._rules, self.is_uniform = rules, rules.uniform

    def clear(self, sheet: Sheet, for_profits: bool = False) -> None:
        sides = self.lots.bids, self.lots.asks
        clear_lots(sheet, sides, self._rules, room_for(len(self.lots.owners)))


def _benchmarks(terms: Terms, rules: Rules, block: Block) -> Floats:
    """Competition knows no floor or cap, so the trade that they prevent is lost efficiency."""
    found = np.empty((len(block[0]), len(COLUMNS)))
    market = rules.k, rules.uniform, terms.offers.floor, terms.offers.cap
    pricings, room = np.array([(0.5, True, -np.inf, np.inf), market]), room_for(len(terms.units))
    find_benchmarks(block[1:], terms.buyers, pricings, rules.residue, room, found)
    return found


class DoubleAuction(Exchange):
    """Buyers and sellers each offer their whole capacity at one price, as in a power exchange.

    The highest bid meets the lowest ask for the smaller of their remaining quantities, and so on
    while bid ≥ ask. The price is:

        discriminatory   ask + k (bid − ask), for each match
        pay-as-bid       the ask, for each match
        uniform          low + k (high − low) for all, where [low, high] clears the offers

    Entries that share an `owner` are one trader, which chooses one markup for all its units. A
    seller may also choose a share to withhold from each, and may have sold some output forward.
    Storage buys and sells by thresholds. Capacities, values and costs may follow a series.
    """

    name = "double-auction"
    Parameters = AuctionParameters  # type: ignore[assignment]
    outputs = OUTPUTS

    parameters: AuctionParameters

    def _lay_out(self) -> None:
        terms = self.terms
        self.rules = rules = Rules.of(self.parameters, len(terms.units))
        contracts = (unit.keys.contract for unit in terms.units[terms.buyers :])
        self._is_plain = terms.clearings == 1 and not any(contracts)
        if not self._is_plain:
            lots = Lots(terms, self.stores)
            competition = rules._replace(k=0.5, uniform=True, pro_rata=True)
            truthful = None  # a store's best schedule may end on a step, and leave the price to k
            if not (rules.uniform and self.stores.actions):
                truthful = Matching(lots, rules._replace(pro_rata=True))
            return self._clear_by(Matching(lots, rules), Matching(lots, competition), truthful)
        self.periods = Periods(terms, self.bands, partial(_benchmarks, terms, rules))
        self.foregone_by_clearing = not terms.offers.are_prices or self.details != DETAILS

    def _open_book(self) -> Book:
        if self._is_plain:
            return OrderBook(self.periods, self.rules, self.foregone_by_clearing)
        return super()._open_book()

    def _choose_what_is_shown(self) -> None:
        terms, prices, buyers = self.terms, self.terms.prices, self.terms.buyers
        dearest = terms.offers.prices(prices.highest)[buyers:].max()
        inelastic = prices.lowest[:buyers].min() > 2 * abs(dearest)
        self.pictures = PICTURES
        if inelastic or terms.period > 1 or len(self.traders) < len(self.units):
            self.measures, self.pictures = POWER_FIRST, POWER_PICTURES

    @property
    def _pays_as_bid(self) -> bool:
        return not self.rules.uniform and self.rules.k == 0

    def _tie_breakers(self, actions: Integers) -> Floats:
        return np.zeros(actions.shape) if self.rules.pro_rata else super()._tie_breakers(actions)

    def curves(self, round: int, played: Integers) -> Curves:
        """For pictures, from played[rounds, traders] up to `round`. Of its last clearing."""
        book, offers, now = self.book_in(round), self.terms.offers, self.periods.now
        if not round:
            true, sizes = now.true_prices.copy(), now.capacities.copy()
            return Curves(true, sizes, true * np.nan, sizes, 0.0, np.nan)
        actions, owners = played[-1].astype(np.int64), self.terms.owners
        price, volume = book.clear(actions[:, None], np.zeros((len(actions), 1)))[1][:2, 0]
        true, sizes = now.true_prices.copy(), now.capacities.copy()
        levels, shares = np.divmod(actions[owners], offers.share_counts[owners])
        asked = offers.prices(true)[np.arange(len(true)), levels]
        offered = sizes * offers.admitted(true) * (1 - offers.withheld[owners, shares])
        return Curves(true, sizes, asked, offered, volume, price)

    def search_equilibria(
        self, strategies: Mapping[int, Floats]
    ) -> tuple[dict[str, Any], list[str]]:
        return nash_benchmarks(self.periods, strategies) if self._is_plain else ({}, [NO_SEARCH])
