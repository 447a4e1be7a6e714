"""The price duration curve, of one case or of several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from acesim.base.arrays import Floats
from acesim.base.errors import InputError
from acesim.markets.exchange.duration import duration_curve
from acesim.markets.exchange.equilibrium import benchmark_by_period
from acesim.markets.exchange.market import Exchange
from acesim.plots.captions import remark
from acesim.plots.run import CaseView, RunView, of_measure
from acesim.plots.scales import briefly
from acesim.plots.series import MOST_BANDS
from acesim.plots.style import COLOURS, Entries, finish, reference_style, say_within

# A price this many times the usual high one would press the rest of the curve flat.
OUT_OF_SCALE = 2.5
MOST_RUNS = 1000


def _durations(case: CaseView) -> tuple[Floats, Floats]:
    """The shares, and prices[shares, runs]."""
    table = case.table("price_duration", MOST_RUNS)
    runs = max(1, table["run"].nunique())
    shares, prices = (table[name].to_numpy().reshape(runs, -1) for name in ("share", "price"))
    return shares[0], prices.T


def plot_durations(ax: Axes, run: RunView, cases: Sequence[CaseView], title: str) -> None:
    """The competitive curve is drawn if the cases share it."""
    market: Exchange = run.market
    curves = {case.name: _durations(case) for case in cases}
    if run.has_played and not any(len(shares) for shares, _ in curves.values()):
        raise InputError('there is no plot "price-duration" of a market that follows no series')
    entries: Entries = []
    by_period = benchmark_by_period(market.periods, "price")
    shares, competitive = duration_curve(by_period[:: market.terms.clearings])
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
    if (clearings := market.terms.clearings) > 1:
        remark(
            ax, f"A round's price is a mean over its {clearings:,} clearings, which hides peaks."
        )
    ax.set_xlim(0, 1)
    finish(ax, "Share of rounds with a price at least as high", run.label("price"), entries, title)
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def plot_price_duration(ax: Axes, run: RunView) -> None:
    name = "Mean of runs" if run.case.table("price_duration", 2)["run"].any() else "The run"
    plot_durations(ax, run, [replace(run.case, name=name)], "")
