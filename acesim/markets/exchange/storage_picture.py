"""What storage holds through a round, beside the best schedule, and under the price."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import InputError
from acesim.kernels.steps import at_once, step
from acesim.markets.exchange.clearings.lots import Sheet
from acesim.markets.exchange.market import Exchange
from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.scales import SpacedTicks, briefly, inner_limits, usual_range, widened
from acesim.plots.style import COLOURS, Entries, Style, finish, reference_style, strip_above

HELD: Style = {"color": COLOURS[0], "alpha": 0.35, "linewidth": 0}
BEST = reference_style("Competitive")
THRESHOLDS = (("Buys below", "v", COLOURS[2]), ("Sells above", "^", COLOURS[1]))


class Day(NamedTuple):
    """By clearing and store: what it buys and sells, and the price at its bus."""

    bought: Floats
    sold: Floats
    prices: Floats

    def held(self, market: Exchange) -> Floats:
        """By all stores together, at the start and after each clearing."""
        changes = self.bought @ market.stores.efficiencies - self.sold.sum(axis=1)
        return np.append(0.0, changes.cumsum().clip(0)) * (market.parameters.hours or 1)


def replayed(market: Exchange, round: int, actions: Integers) -> Day:
    """The draws that broke ties are not kept, so equal offers are taken in a fixed order."""
    lots = market.competition.ideal.lots
    day = Day(*np.zeros((3, market.terms.clearings, len(market.stores.owners))))

    def note(sheet: Sheet, clearing: Integers) -> None:
        cleared = sheet.cleared
        _note(cleared.sold[0], cleared.prices[0], lots.of_stores, lots.buses, clearing, tuple(day))

    column = actions.astype(np.int64)[:, None].copy()
    with at_once():
        market.book_in(round).clear(column, np.full(column.shape, 0.5), note)
    return day


@step
def _note(sold: Floats, prices: Floats, lots: Any, buses: Any, clearing: int, day: Any) -> None:
    for store in range(lots.shape[1]):
        day[0][clearing, store] = -sold[lots[0, store]]
        day[1][clearing, store] = sold[lots[1, store]] + sold[lots[2, store]]
        day[2][clearing, store] = prices[buses[lots[0, store]]]


def _with_foresight(market: Exchange, round: int) -> Day:
    terms, lots = market.terms, market.competition.ideal.lots
    periods = (round - 1) % terms.rounds * terms.clearings + np.arange(terms.clearings)
    rows = terms.prices.rows(periods), terms.supplies.over(periods)
    schedules, prices = market.competition.schedules(rows)
    return Day(schedules[:, 0], schedules[:, 1], prices[:, lots.buses[lots.of_stores[0]]])


def _thresholds(market: Exchange, actions: Integers) -> Floats:
    """[buying or selling, owners]. Nobody buys above the price at which it sells."""
    stores = market.stores
    places = np.divmod(actions[len(market.terms.traders) :], stores.counts)
    below, above = (stores.thresholds[np.arange(len(own)), own] for own in places)
    return np.array([np.minimum(below, above), above])


def _price_limits(ax: Axes, prices: Floats, thresholds: Floats) -> tuple[float, float]:
    if not len(known := prices[~np.isnan(prices)]):
        known = np.zeros(1)
    ends = np.append(usual_range(known), thresholds)
    low, high = widened(ends.min(), ends.max())
    spare = 0.03 * (high - low)
    low, high = inner_limits(ax, low - spare * (low != 0), high + spare)
    if known.min() < low or known.max() > high:
        words = f"from {briefly(known.min(), 4)} to {briefly(known.max(), 4)}"
        remark(ax, f"Prices go off the scale: they run {words}.")
    return low, high


def _draw_prices(ax: Axes, run: RunView, best: Day, played: Day | None) -> Entries:
    shown = np.array([own.prices.mean(axis=1) for own in (best, played) if own])
    chosen = _thresholds(run.market, run.path.actions[-1]) if played else np.empty((2, 0))
    limits, edges = _price_limits(ax, shown, chosen), np.arange(len(best.prices) + 1)
    strip = strip_above(ax, run.label("price"))
    strip.stairs(shown[0], edges, baseline=None, zorder=3, **BEST)
    if played:
        strip.stairs(shown[1], edges, baseline=None, color=COLOURS[0], linewidth=1.5)
        if np.ptp(played.prices, axis=1).max() > 0:
            remark(ax, "The price is the mean of those at the stores' buses.")
    entries: Entries = []
    for prices, (words, marker, colour) in zip(chosen, THRESHOLDS, strict=True):
        style: Style = {"color": colour, "marker": marker, "markersize": 5}
        # Lines for several owners would hide the price.
        width = 0.7 * (chosen.shape[1] == 1)
        for price in np.unique(prices):
            at = 0 if marker == "v" else 1
            strip.plot(
                edges[[0, -1]], [price] * 2, lw=width, markevery=[at], clip_on=False, **style
            )
        entries.append((Line2D([], [], linewidth=0, **style), words))
    if chosen.shape[1] > 1:
        remark(ax, "Each owner has a triangle of each kind, and some may coincide.")
    strip.set(xlim=(0, edges[-1]), ylim=limits)
    return entries


def plot_storage(ax: Axes, run: RunView) -> None:
    market: Exchange = run.market
    if not market.stores.actions:
        raise InputError('there is no plot "storage" of a market that has no [[storage]]')
    round, hours = run.last_round, market.parameters.hours
    best, edges = _with_foresight(market, max(round, 1)), np.arange(market.terms.clearings + 1)
    played = replayed(market, round, run.path.actions[-1]) if round else None
    if played:
        ax.fill_between(edges, played.held(market), **HELD)
    size = market.stores.energies[market.stores.powers > 0].sum() * (hours or 1)
    entries: Entries = [
        (Patch(**HELD), "As played"),
        (ax.plot(edges, best.held(market), **BEST)[0], "Competitive"),
        (ax.axhline(size, color="#777777", linewidth=0.8), "Full"),
        *_draw_prices(ax, run, best, played),
    ]
    remark(ax, "Competitive storage foresees the round, and keeps to a schedule of most surplus.")
    ax.set(xlim=(0, edges[-1]), ylim=(0, 1.05 * size or 1.0))
    x_label = "Hours into the round" if hours == 1 else "Clearings into the round"
    ax.xaxis.set_major_locator(SpacedTicks(integer=True))
    finish(ax, x_label, run.unit_names.filled("Held ({units})"), entries)
