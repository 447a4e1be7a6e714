"""Storage, which buys below one price and sells above another. It is empty between rounds."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.core.actions import Actions
from acesim.core.market import Market
from acesim.kernels.steps import step
from acesim.markets.exchange.offers import shared
from acesim.markets.exchange.terms import Terms
from acesim.markets.grids import as_typed, evenly_spaced, points_of

THRESHOLDS = 11
# As a share of prices: enough to keep two offers apart.
APART = 1e-7


def usual_thresholds(prices: Floats, terms: Terms) -> Floats:
    """Over the competitive `prices` but their spikes, and a span of markups if one was given."""
    offers, known = terms.offers, prices[~np.isnan(prices)]
    low, high = np.quantile(known, [0, 0.98]).tolist() if len(known) else (0.0, 0.0)
    span = terms.parameters.span or 0.0
    low, high = max(low, 0.0), min(high + span * (high if offers.are_relative else 1), offers.cap)
    first, last = (as_typed(float(f"{own:.3g}")) for own in (low, max(high, 1.1 * low) or 1.0))
    return np.array(evenly_spaced(first, last, THRESHOLDS))


class Stores:
    """Each has three lots: a bid, an ask, and what it must sell now to be empty by the round's end.

    The last takes any price. Nor does a store buy what it would have no time to sell.

    Attributes:
        actions: of each trader that owns some, once `set_thresholds` has been called.
        extremes: a price below every ask, and one above every bid.
    """

    def __init__(self, market: Market, terms: Terms) -> None:
        self._units, self._first = market.units, len(terms.traders)
        self._traders, self.clearings = market.traders[self._first :], terms.clearings
        self.owners = market.owners[len(terms.units) :]
        keys = [unit.keys for unit in market.units[len(terms.units) :]]
        self.powers, self.efficiencies = (
            np.array([getattr(own, key) for own in keys], float) for key in ("power", "efficiency")
        )
        # In units of power × the length of a clearing.
        self.energies = np.array([own.energy for own in keys], float) / (
            terms.parameters.hours or 1
        )
        self.actions = [Actions.grid(buy_below=[0.0], sell_above=[0.0])] * len(self._traders)
        offers, prices = terms.offers, terms.prices
        lowest = float(offers.prices(prices.lowest).min(initial=0.0)) if keys else 0.0
        highest = float(np.abs(prices.highest).max()) + 1
        self.extremes = min(lowest, prices.lowest.min()) - APART, highest

    @property
    def need_a_range(self) -> bool:
        return any(not shared("thresholds", own, self._units) for own in self._traders)

    def set_thresholds(self, usual: Floats | None) -> None:
        grids = (shared("thresholds", own, self._units) for own in self._traders)
        points: list[Any] = [points_of(own) if own else usual for own in grids]
        self.actions = [Actions.grid(buy_below=own, sell_above=own) for own in points]
        self.counts = np.array([len(own) for own in points], np.int64)
        self.thresholds = np.zeros((len(points), self.counts.max(initial=0)))
        for row, own in zip(self.thresholds, points, strict=True):
            row[: len(own)] = own

    def payoff_bounds(self, highest_price: float) -> tuple[Floats, Floats]:
        """For the mean clearing. At worst, the last charge is sold for nothing."""
        dearest = self.thresholds.max(axis=1, initial=0.0)[self.owners - self._first]
        bought = self.powers * (self.clearings - 1)
        lost = np.minimum(self.energies / self.efficiencies, bought) * (dearest - self.extremes[0])
        lost += bought * (1 - self.efficiencies) * dearest
        most = bought * (highest_price - self.extremes[0])
        owners = self.owners - self._first
        return -np.bincount(owners, lost) / self.clearings, np.bincount(
            owners, most
        ) / self.clearings

    def write_offers(
        self, lots: Any, chosen: Any, levels: Floats, clearing: Integers, offered: Any
    ) -> None:
        """A step. `chosen` are the actions and tie-breakers, and `levels` is [runs, stores]."""
        choices = self.owners, self._first, self.thresholds, self.counts, self.extremes[0]
        sizes = self.powers, self.energies, self.efficiencies, self.clearings
        _write_offers(lots, chosen, choices, sizes, levels, clearing, offered)

    def follow(self, lots: Any, schedules: Floats, row: Integers, offered: Any) -> None:
        """A step that offers, at any price, what schedules[row, buys or sells, store] has."""
        _follow(lots, schedules, row, self.extremes, offered)

    def take_in(self, lots: Any, sold: Floats, levels: Floats) -> None:
        _take_in(lots, sold, self.efficiencies, levels)


@step
def _write_offers(
    lots: Any, chosen: Any, choices: Any, sizes: Any, levels: Floats, clearing: int, offered: Any
) -> None:
    (actions, draws), (owners, first, thresholds, counts, lowest) = chosen, choices
    powers, energies, efficiencies, clearings = sizes
    prices, _, lows, highs, priorities = offered
    for run in range(len(levels)):
        for store, owner in enumerate(owners):
            bid, ask, rest = lots[0, store], lots[1, store], lots[2, store]
            levels[run, store] = level = levels[run, store] if clearing else 0.0
            power, tie = powers[store], draws[owner, run]
            buy, sell = divmod(actions[owner, run], counts[owner - first])
            below, above = thresholds[owner - first, buy], thresholds[owner - first, sell]
            later = power * (clearings - 1 - clearing)
            room = max(min(energies[store], later) - level, 0.0) / efficiencies[store]
            due = min(max(level - later, 0.0), power)
            prices[run, bid] = min(below, above - APART * (1 + above))  # or it would sell to itself
            prices[run, ask], prices[run, rest] = above, lowest
            lows[run, bid] = -min(room, power)
            highs[run, ask], highs[run, rest] = max(min(level, power) - due, 0.0), due
            priorities[run, bid], priorities[run, ask], priorities[run, rest] = 2 - tie, tie, tie


@step
def _follow(lots: Any, schedules: Floats, row: int, extremes: Any, offered: Any) -> None:
    prices, _, lows, highs, _ = offered
    for store in range(lots.shape[1]):
        bid, rest = lots[0, store], lots[2, store]
        prices[0, bid], lows[0, bid] = extremes[1], -schedules[row, 0, store]
        prices[0, rest], highs[0, rest] = extremes[0], schedules[row, 1, store]


@step
def _take_in(lots: Any, sold: Floats, efficiencies: Floats, levels: Floats) -> None:
    """level ← level + efficiency × bought − sold."""
    for run in range(len(levels)):
        for store, efficiency in enumerate(efficiencies):
            given = sold[run, lots[1, store]] + sold[run, lots[2, store]]
            level = levels[run, store] - efficiency * sold[run, lots[0, store]] - given
            levels[run, store] = max(level, 0.0)
