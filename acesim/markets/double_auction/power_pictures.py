"""The pictures that a power market is read by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import InputError
from acesim.markets.double_auction.duration import duration_curve
from acesim.markets.double_auction.equilibrium import benchmark_by_period
from acesim.markets.double_auction.market import DoubleAuction
from acesim.plots.captions import remark
from acesim.plots.run import CaseView, RunView, of_measure
from acesim.plots.scales import briefly
from acesim.plots.series import MOST_BANDS
from acesim.plots.style import COLOURS, GREY, Entries, Style, finish, reference_style, say_within

# A price this many times the usual high one would press the rest of the curve flat.
OUT_OF_SCALE = 2.5
MOST_RUNS, MOST_OWNERS = 1000, 6
DEMAND: Style = {"color": "#777777", "alpha": 0.18, "linewidth": 0}


def _owners(run: RunView, sellers: Integers) -> list[tuple[str, Integers, str]]:
    """Who shares a colour, and under what name. Of many owners, the learners stand out."""
    learns = np.array(run.learners)[sellers]
    chosen = sellers[learns] if len(sellers) > MOST_OWNERS and learns.any() else sellers
    others = np.setdiff1d(sellers, chosen)
    if len(chosen) <= MOST_OWNERS:
        named = zip(chosen[:, None], COLOURS, strict=False)
        groups = [(run.market.traders[own[0]].name, own, colour) for own, colour in named]
    else:
        groups = [("Learners' units" if len(others) else "Cost", chosen, COLOURS[0])]
    return groups + [("Others' units", others, GREY)] * bool(len(others))


def plot_merit_order(ax: Axes, run: RunView) -> None:
    market: DoubleAuction = run.market
    round, buyers = run.last_round, market.terms.buyers
    curves = market.curves(round, run.path.actions)
    sellers = buyers + curves.true_prices[buyers:].argsort(kind="stable")
    sellers = sellers[curves.capacities[sellers] > 0]
    widths, owners = curves.capacities[sellers], market.owners[sellers]
    entries: Entries = []
    edges = np.append(0.0, widths.cumsum())
    heights = curves.true_prices[sellers]
    for name, traders, colour in _owners(run, np.unique(market.owners[buyers:])):
        style: Style = {"color": colour, "alpha": 0.6, "linewidth": 0}
        own = np.isin(owners, traders)
        ax.bar(edges[:-1][own], heights[own], widths[own], align="edge", **style)
        free = own & (heights == 0)  # such as wind, whose bar has no height
        ax.hlines(heights[free], edges[:-1][free], edges[1:][free], colour, linewidth=5)
        entries.append((Patch(**style), name))
    if round:
        asking = buyers + curves.offers[buyers:].argsort(kind="stable")
        asking = asking[curves.offered[asking] > 0]
        at, asks = np.append(0.0, curves.offered[asking].cumsum()), curves.offers[asking]
        asks = np.append(asks, asks[-1:])
        (line,) = ax.step(at[: len(asks)], asks, "k", where="post", linewidth=1.2)
        entries.append((line, "Last round's offers"))
    demand = benchmark_by_period(market.periods, "demand")
    if np.ptp(demand) > 0:
        ax.axvspan(demand.min(), demand.max(), zorder=0, **DEMAND)
        entries.append((Patch(**DEMAND), "Range of demand"))
    now = ax.axvline(curves.capacities[:buyers].sum(), color="#333333", linestyle="--", linewidth=1)
    entries.append((now, "Last round's demand" if round and np.ptp(demand) > 0 else "Demand"))
    ax.set_xlim(0, 1.03 * max(market.terms.supplies.highest[buyers:].sum(), demand.max()) or 1.0)
    finish(ax, run.label("quantity"), run.label("price"), entries)


def _durations(case: CaseView) -> tuple[Floats, Floats]:
    """The shares, and prices[shares, runs]."""
    table = case.table("price_duration", MOST_RUNS)
    runs = max(1, table["run"].nunique())
    shares, prices = (table[name].to_numpy().reshape(runs, -1) for name in ("share", "price"))
    return shares[0], prices.T


def plot_durations(ax: Axes, run: RunView, cases: Sequence[CaseView], title: str) -> None:
    """The competitive curve is drawn if the cases share it."""
    market: DoubleAuction = run.market
    curves = {case.name: _durations(case) for case in cases}
    if run.has_played and not any(len(shares) for shares, _ in curves.values()):
        raise InputError('there is no plot "price-duration" of a market that follows no series')
    entries: Entries = []
    shares, competitive = duration_curve(benchmark_by_period(market.periods, "price"))
    drawn = [(shares, competitive)]
    for (name, (at, prices)), colour in zip(curves.items(), COLOURS, strict=False):
        traded = ~np.isnan(prices).all(axis=1)
        at, prices = at[traded], prices[traded]
        means = np.nanmean(prices, axis=1)
        drawn.append((at, means))
        if len(at) and prices.shape[1] > 1 and len(curves) <= MOST_BANDS:
            band = np.nanquantile(prices, [0.1, 0.9], axis=1)
            ax.fill_between(at, band[0], band[1], color=colour, alpha=0.18, linewidth=0)
            remark(ax, "A band holds the middle 80% of runs.")
        entries.append((ax.plot(at, means, color=colour)[0], name))
    if len({of_measure(own.predicted, "price").get("Competitive") for own in cases}) == 1:
        line = ax.plot(shares, competitive, **reference_style("Competitive"))[0]
        entries.append((line, "Competitive"))
    known = np.concatenate([prices[~np.isnan(prices)] for _, prices in drawn])
    usual = max(np.nanmax(prices[at >= 0.02], initial=0.0) for at, prices in drawn)
    if not len(known):
        say_within(ax, "Nothing trades")
    elif known.max() > OUT_OF_SCALE * usual > 0:
        ax.set_ylim(min(known.min(), 0.0), 1.6 * usual)
        words = f"The top rounds reach {briefly(known.max(), 4)}"
        ax.text(0.98, 0.98, words, fontsize="small", ha="right", va="top", transform=ax.transAxes)
    ax.set_xlim(0, 1)
    finish(ax, "Share of rounds with a price at least as high", run.label("price"), entries, title)
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def plot_price_duration(ax: Axes, run: RunView) -> None:
    name = "Mean of runs" if run.case.table("price_duration", 2)["run"].any() else "The run"
    plot_durations(ax, run, [replace(run.case, name=name)], "")
