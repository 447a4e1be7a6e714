"""The sellers' units in the order of their costs, beside their offers."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from acesim.base.arrays import Integers
from acesim.markets.double_auction.market import DoubleAuction
from acesim.markets.exchange.equilibrium import benchmark_by_period
from acesim.markets.exchange.storage_picture import replayed
from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.style import COLOURS, GREY, Entries, Style, finish

MOST_OWNERS = 6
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
    widths, owners = curves.capacities[sellers], market.terms.owners[sellers]
    entries: Entries = []
    edges = np.append(0.0, widths.cumsum())
    heights = curves.true_prices[sellers]
    for name, traders, colour in _owners(run, np.unique(market.terms.owners[buyers:])):
        style: Style = {"color": colour, "alpha": 0.6, "linewidth": 0}
        own = np.isin(owners, traders)
        ax.bar(edges[:-1][own], heights[own], widths[own], align="edge", **style)
        free = own & (heights == 0)  # such as wind, whose bar has no height
        ax.hlines(heights[free], edges[:-1][free], edges[1:][free], colour, linewidth=5)
        entries.append((Patch(**style), name))
    last = "Last clearing's" if market.terms.clearings > 1 else "Last round's"
    if round:
        asking = buyers + curves.offers[buyers:].argsort(kind="stable")
        asking = asking[curves.offered[asking] > 0]
        at, asks = np.append(0.0, curves.offered[asking].cumsum()), curves.offers[asking]
        asks = np.append(asks, asks[-1:])
        (line,) = ax.step(at[: len(asks)], asks, "k", where="post", linewidth=1.2)
        entries.append((line, f"{last} offers"))
    demand = benchmark_by_period(market.periods, "demand") / market.terms.rounds_length
    if market.terms.clearings > 1:
        remark(ax, f"This is the last of a round's {market.terms.clearings:,} clearings.")
    if np.ptp(demand) > 0:
        ax.axvspan(demand.min(), demand.max(), zorder=0, **DEMAND)
        entries.append((Patch(**DEMAND), "Range of demand"))
    load = curves.capacities[:buyers].sum()
    now = ax.axvline(load, color="#333333", linestyle="--", linewidth=1)
    entries.append((now, f"{last} demand" if round and np.ptp(demand) > 0 else "Demand"))
    if round and market.stores.actions:
        day = replayed(market, round, run.path.actions[-1])
        rest = load + day.bought[-1].sum() - day.sold[-1].sum()
        entries.append((ax.axvline(rest, color="#333333", ls=":", lw=1.2), "Net of storage"))
        remark(ax, "Storage has no bar. What it sells then is taken off demand.")
    ax.set_xlim(0, 1.03 * max(market.terms.supplies.highest[buyers:].sum(), demand.max()) or 1.0)
    finish(ax, run.label("quantity"), run.label("price"), entries)
