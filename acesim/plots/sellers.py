"""A seller's profit curve, and sellers' prices over time."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from acesim.base.arrays import Floats, Integers
from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.series import draw_references, finish_over_time
from acesim.plots.style import COLOURS, GREY, Entries, Style, colour_bar, finish

MOST_NAMED, MOST_LINES, MOST_CELLS, MOST_STEPS = 6, 40, 120, 2000
PATH: Style = {"marker": ".", "markersize": 5, "linewidth": 0.6, "alpha": 0.7}
FIRST: Style = {"color": "black", "marker": "s", "markerfacecolor": "none", "linestyle": ""}
LAST: Style = {"marker": "o", "markeredgecolor": "black", "linestyle": ""}
BEST: Style = {
    "color": "black",
    "marker": "*",
    "markersize": 10,
    "linestyle": "",
    "markerfacecolor": "w",
}


def plot_profit_curve(ax: Axes, run: RunView, trader: int = 0) -> None:
    """What each action pays against the rivals' last ones, and where the seller has been."""
    market, path = run.market, run.path
    actions, alone = market.actions[trader], len(market.traders) == 1
    last = path.actions[-1] if len(path.numbers) else market.action_counts // 2
    profits = run.foregone_payoffs(last, trader)[: len(actions)]
    played, (first, *second) = path.actions[:, trader], actions.axes
    across = actions.values(first)
    entries: Entries = []
    if second:
        up, y_label = actions.values(second[0]), run.label(second[0])
        _shade(ax, run, trader, profits.reshape(actions.shape))
        heights = up[played]
    else:
        up, y_label = profits, run.label("profit")
        (curve,) = ax.plot(across, profits, color=COLOURS[0], linewidth=1.2)
        curve.set_zorder(2 if alone else 2.5)
        words = "Profit" if alone else "Against last choices"
        entries.append((curve, f"{words}, expected" if run.varying else words))
        heights = path.details["profit"][:, trader]
    if not alone:
        rivals = "Its rival is" if len(market.traders) == 2 else "Its rivals are"
        held = "the choices of the last round" if len(played) else "the middle of the grid"
        remark(ax, f"{rivals} held at {held}.")
        if len(played) and not second:
            remark(ax, "A dot is what it earned in some round, against the choices of that round.")
    steps, best = np.array([across[played], heights]), profits.argmax()
    # Lines between scattered choices, or profits that rivals move, would blot the curve out.
    strides = np.abs(np.diff(steps[0]))
    joined = alone and len(strides) and np.median(strides) <= np.ptp(across) / 10
    # A long path mostly retraces itself, so only its first visits to each point are drawn.
    firsts = np.sort(np.unique(steps, axis=1, return_index=True)[1])
    # Losses are shaded in the colour that a path otherwise has.
    tint: Style = {"color": COLOURS[2 if second else 1]}
    trail: Style = PATH | tint | {"linestyle": "-" if joined else ""}
    ax.plot(*steps[:, firsts[:: -(-len(firsts) // MOST_STEPS) or 1]], **trail)
    entries.append(
        (Line2D([], [], **PATH | tint), "Tried" if run.path_is_whole else "Tried lately")
    )
    marks = [(steps[:, :1], FIRST, "From"), (steps[:, -1:], LAST | tint, "Latest")]
    for point, style, words in [(np.array([across[best], up[best]]), BEST, "Best"), *marks]:
        entries.append((ax.plot(*point, **style)[0], words))
    finish(ax, run.label(first), y_label, entries, grid=not second)


def _shade(ax: Axes, run: RunView, trader: int, profits: Floats) -> None:
    """Losses beyond the best gain get one shade, or they would wash out the peak."""
    bounds = run.market.payoff_bounds()
    lowest, highest = (np.broadcast_to(each, len(run.names))[trader] for each in bounds)
    reach = highest if highest > 0 else abs(lowest) or 1.0
    colours, norm = colormaps["PuOr"], Normalize(-reach, reach)
    across, up = run.market.actions[trader].axes.values()
    columns, rows = (slice(None, None, -(-len(axis) // MOST_CELLS)) for axis in (across, up))
    cells = (across[columns], up[rows], profits[columns, rows].T)
    ax.pcolormesh(*cells, cmap=colours, norm=norm, shading="nearest", rasterized=True)
    colour_bar(ax, colours, norm, run.label("profit"), "min" if lowest < -reach else "neither")


def _draw_many(ax: Axes, rounds: Integers, offers: Floats, kind: str, **style: Any) -> Entries:
    every = -(-offers.shape[1] // MOST_LINES)
    lines = ax.plot(rounds, offers[:, ::every], linewidth=0.6, alpha=0.4, **style)
    return [(lines[0], f"Each {kind}" if every == 1 else f"One {kind} in {every:,}")]


def plot_offers(ax: Axes, run: RunView) -> None:
    rounds, offers, names = run.whole.numbers, run.whole.details["offer"], run.names
    everyone, learners = np.arange(len(names)), np.flatnonzero(run.learners)
    chosen = learners if len(names) > MOST_NAMED and len(learners) else everyone
    if len(chosen) <= MOST_NAMED:
        entries: Entries = [
            (ax.plot(rounds, offers[:, seller], color=colour, linewidth=1.1)[0], names[seller])
            for seller, colour in zip(chosen, COLOURS, strict=False)
        ]
    else:
        kind = "seller" if len(chosen) == len(names) else "learner"
        entries = _draw_many(ax, rounds, offers[:, chosen], kind, color=COLOURS[0])
    if len(others := np.setdiff1d(everyone, chosen)):
        entries += _draw_many(ax, rounds, offers[:, others], "other seller", color=GREY, zorder=1.9)
    entries += draw_references(ax, [run.references_along("price", -np.inf, np.inf)])
    finish_over_time(
        ax,
        [rounds],
        run.label("price"),
        entries,
        averaged=run.whole.averaged,
        calendar=run.calendar,
    )
