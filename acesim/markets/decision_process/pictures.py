"""What a player has learned of a decision process: its values and its policy."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from acesim.plots.captions import remark
from acesim.plots.run import RunView
from acesim.plots.scales import widened
from acesim.plots.style import COLOURS, colour_bar, finish, head, name_rows

ARROWS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
ENDS = "#D9D9D9"


def plot_values(ax: Axes, run: RunView) -> None:
    """A rule that keeps no values is shown the exact ones."""
    market = run.market
    learned, exact, ends = run.action_values(0), market.solution, market.process.ends
    table = exact.action_values
    if learned is not None:
        # Over what it remembers of earlier rounds, if it observes those too.
        table = np.fmax.reduce(learned.reshape(len(ends), -1, learned.shape[1]), axis=1)
    values, policy = np.nanmax(table, axis=1), np.nanargmax(table, axis=1)
    whose = "Optimal" if learned is None else "Learned"
    words = f"{whose} value"
    if learned is None:
        head(ax, "The optimum, since this rule keeps no values")
    if not hasattr(market, "grid"):
        states = np.flatnonzero(~ends)
        (dots,) = ax.plot(values[states], np.arange(len(states)), "o", color=COLOURS[0])
        (bars,) = ax.plot(exact.values[states], np.arange(len(states)), "k|", markersize=14)
        labels = market.actions[0].labels
        names = [f"{market.states[state]}: {labels[policy[state]]}" for state in states]
        name_rows(ax, names, longest=24)
        finish(ax, "Value", "State: best action", [(dots, words), (bars, "Optimal value")])
        return
    # No shade so dark as to hide an arrow.
    shades = ListedColormap(colormaps["YlGnBu_r"](np.linspace(0.3, 1))).with_extremes(bad=ENDS)
    norm = Normalize(*widened(exact.values[~ends].min(), exact.values[~ends].max()))
    rows, columns = market.grid
    edges = (0.5, columns + 0.5, rows + 0.5, 0.5)
    cells = np.where(ends, np.nan, values).reshape(rows, columns)
    ax.imshow(cells, shades, norm, aspect="auto", interpolation="nearest", extent=edges)
    decided = ~ends & ((table == values[:, None]).sum(axis=1) < table.shape[1])
    down, across = np.divmod(np.flatnonzero(decided), columns)
    ways = np.array([ARROWS[label] for label in market.actions[0].labels])[policy[decided]]
    ax.quiver(
        across + 1, down + 1, *ways.T, pivot="middle", scale=1.5 * max(rows, columns), width=0.007
    )
    for column, name in ((columns, "G"), *([((columns + 1) / 2, "cliff")] * (columns > 3))):
        ax.text(column, rows, name, ha="center", va="center")
    ax.text(1, rows + 0.45, "S", ha="center", va="bottom", fontsize="small")
    ax.set(xlim=edges[:2], ylim=edges[2:])
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    # The scale is that of the optimum, which learned values may pass at either end.
    colour_bar(ax, shades, norm, words, "neither" if learned is None else "both")
    if (~ends & ~decided).any():
        remark(ax, "In a cell with no arrow, all actions have the same value.")
    arrow = Line2D([], [], color="black", marker=r"$\rightarrow$", markersize=10, linestyle="")
    finish(ax, "Column (S start, G goal)", "Row", [(arrow, f"{whose} action")], grid=False)
