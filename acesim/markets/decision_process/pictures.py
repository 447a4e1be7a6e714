"""What a player has learned of a decision process: its values and its policy."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from acesim.plots.run import RunView
from acesim.plots.style import COLOURS, colour_bar, finish, name_ticks, say_within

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
        say_within(ax, "This rule keeps no values.\nThese are the optimum's, not its own.")
    if not hasattr(market, "grid"):
        states = np.flatnonzero(~ends)
        (dots,) = ax.plot(values[states], np.arange(len(states)), "o", color=COLOURS[0])
        (bars,) = ax.plot(exact.values[states], np.arange(len(states)), "k|", markersize=14)
        labels = market.actions[0].labels
        names = [f"{market.states[state]}: {labels[policy[state]]}" for state in states]
        name_ticks(ax.yaxis, names, most=15, longest=24)
        ax.set_ylim(len(states) - 0.5, -0.5)
        finish(ax, "Value", "State: best action", [(dots, words), (bars, "Optimal")])
        return
    shades = colormaps["YlGnBu_r"].with_extremes(bad=ENDS)
    low, high = exact.values[~ends].min(), exact.values[~ends].max()
    norm = Normalize(low - 0.4 * (high - low or 1.0), high)  # no shade so dark as to hide an arrow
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
    colour_bar(ax, shades, norm, words)
    arrow = Line2D([], [], color="black", marker=r"$\rightarrow$", markersize=10, linestyle="")
    finish(ax, "Column (S start, G goal)", "Row", [(arrow, f"{whose} action")], grid=False)
