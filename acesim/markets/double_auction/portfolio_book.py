"""Clears the offers of traders that have several units, withhold, or have costs that vary."""

from typing import Any

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.markets.double_auction import walking
from acesim.markets.double_auction.clearing import (
    BUYER_PROFIT,
    DETAILS,
    HIGH,
    LOW,
    PRICE,
    SELLER_PROFIT,
    TOTALS,
    TURNOVER,
    VOLUME,
)
from acesim.markets.double_auction.offers import Offers
from acesim.markets.double_auction.order_book import no_draws, residue_of

ROWS = (PRICE, VOLUME, TURNOVER, LOW, HIGH, BUYER_PROFIT, SELLER_PROFIT)
CHOICES = ("markup", "withheld")  # details that follow the auction's usual ones


class PortfolioBook:
    """As OrderBook. A trader's units share its tie-breaker, and its keenest is served first.

    `capacities` and `true_prices` may be changed in place; after the latter, call `reprice`.
    """

    def __init__(
        self,
        offers: Offers,
        owners: Integers,
        capacities: Floats,
        true_prices: Floats,
        buyers: int,
        *,
        uniform: bool,
        k: float,
        pro_rata: bool,
    ) -> None:
        self.pro_rata = pro_rata
        self._offers, self._owners = offers, owners
        self._capacities, self._true_prices = capacities, true_prices
        self._signs = np.where(np.arange(len(owners)) < buyers, -1.0, 1.0)
        self._buying = int(owners[:buyers].max()) + 1
        self._shares = (offers.withheld, offers.share_counts)
        self._rules = (float(k), pro_rata, uniform, residue_of(len(owners)))
        self._markups = np.where(offers.by_markup[:, None], offers.levels, np.nan)
        self.reprice()

    def reprice(self) -> None:
        """A trader's units of one true price, such as all its wind farms, are cleared as one."""
        self._order = order = np.lexsort((self._signs * self._true_prices, self._owners))
        owners, true = self._owners[order], self._true_prices[order]
        is_new = np.append(True, (owners[1:] != owners[:-1]) | (true[1:] != true[:-1]))
        (self._heads,) = is_new.nonzero()
        self._edges = np.append(0, np.bincount(owners[is_new]).cumsum())
        self._table = self._offers.prices(self._true_prices)[order[is_new]]
        self._true_in_order = true[is_new]

    def _arguments(self, actions: Integers, draws: Floats | None) -> tuple[Any, Any, Any, Any, Any]:
        capacities = np.add.reduceat(self._capacities[self._order], self._heads)
        units = (self._table, capacities, self._true_in_order)
        draws = no_draws(actions) if draws is None else draws
        return actions, draws, (self._edges, self._buying, *units), self._shares, self._rules

    def clear(
        self, actions: Integers, draws: Floats | None = None, spare: int = 0
    ) -> tuple[Floats, Floats]:
        """A trader's offer is the mean of its units', weighted by their capacities."""
        details = np.empty((len(DETAILS) + len(CHOICES), *actions.shape))
        totals = np.empty((len(TOTALS) + spare, actions.shape[1]))
        walking.clear_portfolios(
            *self._arguments(actions, draws), self._markups, ROWS, details, totals
        )
        return details, totals

    def foregone(self, actions: Integers, draws: Floats | None, wanted: Bools | bool) -> Floats:
        counts = self._offers.counts * self._offers.share_counts
        arguments = self._arguments(actions, draws)
        return walking.foregone_of_portfolios(*arguments, counts * wanted, counts.max())
