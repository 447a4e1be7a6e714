"""A measure across the cases of a sweep. Each `summary` has their means and intervals, in order."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from acesim.base.arrays import Floats
from acesim.core.measures import Measure
from acesim.plots.style import (
    COLOURS,
    OVER_LINES,
    Entries,
    Style,
    colour_bar,
    finish,
    fit_axis,
    name_ticks,
    reference_style,
)

References = Sequence[Mapping[str, float]]

INTERVAL = ["mean", "ci_low", "ci_high"]
MOST_ROWS_NAMED = 20
MOST_WRITTEN = (10, 6)  # rows and columns of cells that hold their figures


def _by_theory(references: References) -> dict[str, Floats]:
    theories = dict.fromkeys(name for own in references for name in own)
    return {name: np.array([own.get(name, np.nan) for own in references]) for name in theories}


def plot_dots(
    ax: Axes, measure: Measure, names: Sequence[str], summary: pd.DataFrame, references: References
) -> None:
    """For cases that have no order to draw a line along."""
    rows = np.arange(len(names))
    means, lows, highs = summary[INTERVAL].to_numpy().T
    ax.hlines(rows, lows, highs, color=COLOURS[0], linewidth=1.6)
    (dots,) = ax.plot(means, rows, "o", color=COLOURS[0], markersize=5)
    entries: Entries = [(dots, "Mean, 95% interval" if np.isfinite(lows).any() else "The run")]
    ends = (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
    for place, (theory, values) in enumerate(_by_theory(references).items()):
        entries.append(
            (ax.plot(values.repeat(3), ends, **reference_style(theory, place))[0], theory)
        )
    for row in rows[np.isnan(means)]:
        ax.text(
            0.02, row, "no value", va="center", bbox=OVER_LINES, transform=ax.get_yaxis_transform()
        )
    finish(ax, measure.label, "", entries)
    ax.locator_params("x", nbins=4)  # or sums of money would run into each other
    name_ticks(ax.yaxis, names, MOST_ROWS_NAMED)
    ax.set_ylim(len(names) - 0.5, -0.5)


def plot_line(
    ax: Axes,
    measure: Measure,
    key: str,
    values: Floats,
    summary: pd.DataFrame,
    references: References,
) -> None:
    """Against the values of one swept key."""
    order = values.argsort()
    values, (means, lows, highs) = values[order], summary[INTERVAL].to_numpy()[order].T
    marker = "o" if len(values) <= 30 else None
    (line,) = ax.plot(values, means, color=COLOURS[0], marker=marker, markersize=4)
    band: Style = {"color": COLOURS[0], "alpha": 0.2, "linewidth": 0}
    ax.fill_between(values, lows, highs, **band)
    entries: Entries = [(line, "Mean of runs")]
    if np.isfinite(lows).any():
        entries.append((Patch(**band), "95% interval"))
    for place, (theory, own) in enumerate(_by_theory(references).items()):
        entries.append((ax.plot(values, own[order], **reference_style(theory, place))[0], theory))
    fit_axis(ax, "x", values)
    finish(ax, key, measure.label, entries)


def plot_grid(
    ax: Axes,
    label: str,
    rows: tuple[str, Sequence[str]],
    columns: tuple[str, Sequence[str]],
    summary: pd.DataFrame,
    written: Callable[[float, float], str],
    limits: tuple[float, float] | None = None,
) -> None:
    """A heat map. `rows` and `columns` are a title and names, and `written` words a cell.

    With no `label` it has no colour bar. Limits that mirror each other get a colour for each sign.
    """
    shape = (len(rows[1]), len(columns[1]))
    means, margins = (summary[key].to_numpy().reshape(shape) for key in ("mean", "margin"))
    known = means[~np.isnan(means)]
    low, high = limits or ((known.min(), known.max()) if known.size else (0.0, 1.0))
    colours = colormaps["PuOr" if low == -high != 0 else "viridis"].with_extremes(bad="#E4E4E4")
    norm = Normalize(low, high) if low < high else Normalize(low - 1, high + 1)
    ax.imshow(means, colours, norm, aspect="auto", interpolation="nearest")
    if shape[0] <= MOST_WRITTEN[0] and shape[1] <= MOST_WRITTEN[1]:
        for (row, column), mean in np.ndenumerate(means):
            dark = np.dot(colours(norm(mean))[:3], (0.3, 0.59, 0.11)) < 0.53
            words = written(mean, margins[row, column]).replace(" ±", "\n±")
            colour = "white" if dark else "black"
            ax.text(column, row, words, ha="center", va="center", fontsize="small", color=colour)
    name_ticks(ax.yaxis, rows[1], MOST_ROWS_NAMED)
    name_ticks(ax.xaxis, columns[1], most=12)
    if max(map(len, columns[1])) * min(shape[1], 12) > 40:
        for text in ax.get_xticklabels():
            text.set(rotation=30, ha="right", rotation_mode="anchor")
    if label:
        colour_bar(ax, colours, norm, label)
    finish(ax, columns[0], rows[0], [], grid=False)
