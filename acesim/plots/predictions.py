"""Observed choices beside a rule's predictions."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from acesim.plots.style import COLOURS, Entries, finish, reference_style

MOST_POINTS = 30
GREY, DOTS = "#555555", {"marker": "o", "markersize": 3.5, "linestyle": ""}


def plot_play(ax: Axes, play: pd.DataFrame, rule: str) -> None:
    """A point is the mean over a stretch of rounds. Of many lines, the highest are drawn."""
    first, last = play["round"].min(), play["round"].max()
    width = -(-(last - first + 1) // MOST_POINTS)
    ends = (first - 1 + ((play["round"] - first) // width + 1) * width).clip(upper=last)
    weighted = play[["observed", "predicted"]].mul(play["n"], axis=0).assign(n=play["n"])
    sums = weighted.groupby([play["of"], ends], sort=False).sum()
    highest = play.groupby("of")["observed"].mean().nlargest(len(COLOURS)).index
    entries: Entries = []
    for name, colour in zip(play["of"][play["of"].isin(highest)].unique(), COLOURS, strict=False):
        own = sums.loc[name].sort_index()
        line = ax.plot(own.index, own["predicted"] / own["n"], color=colour)[0]
        ax.plot(own.index, own["observed"] / own["n"], color=colour, **DOTS)  # type: ignore[arg-type]
        entries += [(line, name)] if name else []
    entries.append((Line2D([], [], color=GREY, **DOTS), "Observed"))  # type: ignore[arg-type]
    entries.append((Line2D([], [], color=GREY), f"Predicted by {rule}"))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    finish(ax, "Round", ", or ".join(play["measure"].unique()), entries)


def plot_calibration(ax: Axes, groups: pd.DataFrame, rule: str) -> None:
    """A good rule's dots lie on the diagonal."""
    dots = ax.plot(groups["predicted"], groups["observed"], "o", color=COLOURS[0])[0]
    low, high = groups.min(axis=None), groups.max(axis=None)
    ends = [max(low - 0.05 * high, 0.0), min(1.05 * high, 1.0)]
    diagonal = ax.plot(ends, ends, **reference_style("Competitive"))[0]
    entries: Entries = [(dots, "Actions of like chance"), (diagonal, "As predicted")]
    finish(ax, f"Chance under {rule}", "Share that were chosen", entries)
