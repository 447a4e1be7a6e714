"""Supply and demand, true and as offered, with what was traded."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from acesim.base.arrays import Floats
from acesim.markets.double_auction.market import DoubleAuction
from acesim.plots.captions import remark
from acesim.plots.run import RunView, of_measure
from acesim.plots.scales import briefly
from acesim.plots.style import COLOURS, Entries, Style, finish, reference_style

# Bids this many times above every ask would press the supply curve flat.
OUT_OF_SCALE = 3
TRUE, OFFERED = {"linewidth": 4, "alpha": 0.3}, {"linewidth": 1.4, "alpha": 1.0}
TRADED: Style = {"color": COLOURS[2], "alpha": 0.3, "linewidth": 0}
PRICE: Style = {"color": "black", "marker": "o", "markersize": 5, "linestyle": ""}


def _steps(prices: Floats, capacities: Floats, edge: float, rising: bool) -> tuple[Floats, Floats]:
    """A side's queue: where each step starts, and its price. It ends at the plot's edge."""
    order = np.argsort(prices if rising else -prices)
    order = order[(capacities[order] > 0) & ~np.isnan(prices[order])]
    return np.append(0.0, capacities[order].cumsum()), np.append(prices[order], edge)


def plot_supply_demand(ax: Axes, run: RunView) -> None:
    market: DoubleAuction = run.market
    true, capacities, offers, sizes, volume, price = market.curves(run.last_round, run.path.actions)
    selling, competitive = np.arange(len(true)) >= market.terms.buyers, run.references("price")
    if market.period > 1:
        latest = max(run.last_round, 1)
        competitive = of_measure(market.references_over(range(latest, latest + 1)), "price")

    # Every offer that could be made, so that the scale is the same in every round.
    reach = market.terms.offers.prices(true)[:, [0, -1]].T
    prices = np.where(capacities > 0, [true, *reach], np.nan)
    known = [*prices[~np.isnan(prices)], *competitive.values()] or [0.0]
    bottom, top = min(known), max(known)
    dearest_ask = np.nanmax(prices[:, selling], initial=0.0)
    if top > OUT_OF_SCALE * dearest_ask > 0:
        highest, top = top, 1.15 * max([dearest_ask, *competitive.values()])
        if highest > top:
            words = f"Demand starts off the plot, at {briefly(highest, 4)}"
            ax.text(0.02, 0.98, words, fontsize="small", va="top", transform=ax.transAxes)
    margin = 0.06 * (top - bottom) or 1.0
    far = 100 * margin

    entries: Entries = []
    offered = []
    for name, side, edge in (("Demand", ~selling, bottom - far), ("Supply", selling, top + far)):
        colour, rising = COLOURS[name == "Supply"], name == "Supply"
        lines = ((true, capacities, TRUE, "true"), (offers, sizes, OFFERED, "offered"))
        for values, widths, style, words in lines:
            starts, heights = _steps(values[side], widths[side], edge, rising)
            (line,) = ax.step(starts, heights, where="post", color=colour)
            line.set(**style)
            entries.append((line, f"{name}, {words}"))
        offered.append((starts, heights))

    if (clearings := market.terms.clearings) > 1:  # the volume and the price are the whole round's
        remark(ax, f"This is the last of a round's {clearings:,} clearings, without any storage.")
    elif volume > 0:
        starts = np.union1d(offered[0][0], offered[1][0])
        starts = starts[starts < volume * (1 - 1e-9)]
        bids, asks = (heights[at.searchsorted(starts, "right") - 1] for at, heights in offered)
        asks, bids = np.append(asks, asks[-1]), np.append(bids, bids[-1])
        ax.fill_between(np.append(starts, volume), asks, bids, step="post", **TRADED)
        ax.plot(volume, price, **PRICE)
        remark(ax, "Offers trade where they overlap, and the dot is at the mean price paid.")
    elif run.has_played:
        remark(ax, "Nothing traded in that round.")
    if clearings == 1:
        entries += [(Patch(**TRADED), "Traded"), (Line2D([], [], **PRICE), "Volume and price")]
    else:
        competitive = {}
    for theory, value in competitive.items():
        entries.append((ax.axhline(value, **reference_style(theory)), f"{theory} price"))
    ax.set_ylim(bottom - margin, top + margin)
    ax.set_xlim(0, 1.04 * max(capacities[selling].sum(), capacities[~selling].sum()) or 1.0)
    finish(ax, run.label("quantity"), run.label("price"), entries)
