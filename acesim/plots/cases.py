"""A measure across the cases of a sweep. Each `summary` has their means and intervals, in order."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, product

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from acesim.base.arrays import Floats
from acesim.core.measures import Measure
from acesim.plots.captions import remark
from acesim.plots.scales import briefly, fit_axis, is_flat, to_scale, widened
from acesim.plots.style import (
    COLOURS,
    OVER_LINES,
    RANGE_ENDS,
    ROW,
    Entries,
    Style,
    colour_bar,
    finish,
    head,
    name_rows,
    name_ticks,
    reference_style,
    size_of,
    width_of,
    write_on,
)

References = Sequence[Mapping[str, float]]

INTERVAL = ["mean", "ci_low", "ci_high"]
# In points: the type of the figures in cells, and then its smallest.
TYPE_SIZES = (8.3, 7.2, 6.2)
# Of a figure and of a line, for type of one point.
DIGIT_WIDTH, LINE_HEIGHT = 0.64, 1.25
MOST_IN_BRACKETS = 2
ROOM = 0.17  # for a dot's figure, as a share of the plot's width


def _by_theory(references: References) -> dict[str, Floats]:
    theories = dict.fromkeys(name for own in references for name in own)
    return {name: np.array([own.get(name, np.nan) for own in references]) for name in theories}


def _dots_in_words(lows: Floats, highs: Floats) -> str:
    if (highs > lows).any():
        return "Mean, 95% interval"
    return "Every run" if np.isfinite(lows).any() else "The run"


def plot_dots(
    ax: Axes, measure: Measure, names: Sequence[str], summary: pd.DataFrame, references: References
) -> None:
    """For cases that have no order to draw a line along."""
    rows = np.arange(len(names))
    means, lows, highs = summary[INTERVAL].to_numpy().T
    ax.hlines(rows, lows, highs, color=COLOURS[0], linewidth=1.6)
    (dots,) = ax.plot(means, rows, "o", color=COLOURS[0], markersize=5)
    entries: Entries = [(dots, _dots_in_words(lows, highs))]
    ends = (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
    for place, (theory, values) in enumerate(_by_theory(references).items()):
        entries.append(
            (ax.plot(values.repeat(3), ends, **reference_style(theory, place))[0], theory)
        )
    name_rows(ax, names)
    finish(ax, measure.label, "", entries)
    if len(names) * ROW <= size_of(ax)[1]:
        _write_beside(ax, means, np.fmin(lows, means), np.fmax(highs, means), references)


def _write_beside(
    ax: Axes, means: Floats, lows: Floats, highs: Floats, references: References
) -> None:
    """Each mean, on the side of its interval that has more room before an edge or a benchmark."""
    left, right = ax.get_xlim()
    # An interval that fills the plot would push its figure on to the row's name.
    if (is_tight := np.maximum(right - highs, lows - left) <= ROOM * (right - left)).any():
        right = left + (highs[is_tight].max() - left) / (1 - 1.1 * ROOM)
        ax.set_xlim(left, right)
    style: Style = {"va": "center", "fontsize": "x-small", "bbox": OVER_LINES | {"pad": 0.5}}
    gap, width = 0.025 * (right - left), ROOM * (right - left)
    for row, (mean, low, high) in enumerate(zip(means, lows, highs, strict=True)):
        lines = [*references[row].values()] if references else []
        after = (right - high > width, not any(high < at < high + width for at in lines))
        before = (low - left > width, not any(low - width < at < low for at in lines))
        if np.isnan(mean):
            ax.text(left + gap, row, "no value", **style)
        elif (*after, right - high) > (*before, low - left):
            ax.text(high + gap, row, to_scale(mean, right - left), **style)
        else:
            ax.text(low - gap, row, to_scale(mean, right - left), ha="right", **style)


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
    entries: Entries = [(line, "Mean of runs" if np.isfinite(lows).any() else "The run")]
    if (highs > lows).any():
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
    written: Callable[[float, float], str] | None,
    limits: tuple[float, float] | None = None,
    references: References = (),
) -> None:
    """A heat map. `rows` and `columns` are a title and names, and `written` words a cell.

    With no `label` it has no colour bar. Limits that mirror each other get a colour for each sign.
    """
    shape = (len(rows[1]), len(columns[1]))
    means, margins = (summary[key].to_numpy(float) for key in ("mean", "margin"))
    known = means[~np.isnan(means)]
    low, high = limits or ((known.min(), known.max()) if known.size else (0.0, 1.0))
    colours = colormaps["PuOr" if low == -high != 0 else "viridis"].with_extremes(bad="#E4E4E4")
    low, high = widened(low, high)
    norm, span = Normalize(low, high), high - low
    ax.imshow(means.reshape(shape), colours, norm, aspect="auto", interpolation="nearest")
    shared, differing = split_benchmarks(references)
    above = [f"{theory}: {briefly(value, 4)}" for theory, value in shared.items()]
    if written:
        cells = [written(*own) for own in zip(means, margins, strict=True)]
        whole = [own.replace(" ±", "\n±").replace("-", "−") for own in cells]
        brackets = [
            "".join(f"\n({briefly(own[cell])})" for own in differing.values())
            for cell in range(len(means))
        ]
        wordings = [
            ([mean + rest for mean, rest in zip(own, brackets, strict=True)] if more else own)
            for more in (True, False)
            for own in (whole, [to_scale(mean, span) for mean in means])
        ]
        cells = _write_in_cells(ax, shape, wordings, colours(norm(means)))
        if any("(" in cell for cell in cells):
            above.append(f"In brackets: {', then '.join(differing)}")
        else:
            for theory, own in differing.items():
                above.append(f"{theory}: {briefly(np.nanmin(own))} to {briefly(np.nanmax(own))}")
        if any("±" in cell for cell in cells):
            remark(ax, "A cell has the mean ± its 95% margin of error.")
    head(ax, "\n".join(above) if len("; ".join(above)) > 50 else "; ".join(above))
    name_rows(ax, rows[1])
    _name_columns(ax, columns[1])
    if label:
        colour_bar(ax, colours, norm, label)
    finish(ax, columns[0], rows[0], [], grid=False)


def split_benchmarks(references: References) -> tuple[dict[str, float], dict[str, Floats]]:
    """The benchmarks that all cases share, and the first few of those that differ."""
    shared, differing = dict[str, float](), dict[str, Floats]()
    for theory, own in _by_theory(references).items():
        if is_flat(own.min(), own.max()):
            shared[theory] = own[0]
        elif not theory.endswith(RANGE_ENDS) and len(differing) < MOST_IN_BRACKETS:
            differing[theory] = own
    return shared, differing


def _write_in_cells(
    ax: Axes, shape: tuple[int, int], wordings: list[list[str]], colours: Floats
) -> list[str]:
    """The first wording that fits, if any does."""
    width, height = np.divide(size_of(ax), shape[::-1])
    for cells, size in product(wordings, TYPE_SIZES):
        lines = [cell.splitlines() for cell in cells]
        # A point or a comma is half as wide as a figure.
        widest = max(
            (len(line) - sum(map(line.count, "., ()")) / 2 for own in lines for line in own),
            default=0,
        )
        if size * widest * DIGIT_WIDTH + 2 <= width and (
            size * max(map(len, lines)) * LINE_HEIGHT <= height
        ):
            for (row, column), words, fill in zip(np.ndindex(shape), cells, colours, strict=True):
                write_on(ax, column, row, words, fill, size)
            return cells
    return []


def _name_columns(ax: Axes, names: Sequence[str]) -> None:
    room = size_of(ax)[0]
    # A name of a letter or two stays upright, and a slanted one needs more room.
    pitch = 1.15 if max(map(width_of, names)) <= 2 else 1.6
    name_ticks(ax.xaxis, names, int(room / (pitch * ROW)))
    ax.tick_params("x", labelsize="small")
    labels = ax.get_xticklabels()
    widths = [width_of(own.get_text()) for own in labels]
    pair = max(map(sum, pairwise(widths)), default=0)
    is_crowded = (pair / 2 + 0.4) * TYPE_SIZES[0] * DIGIT_WIDTH > room / len(labels)
    for text in labels if is_crowded else ():
        text.set(rotation=40, ha="right", rotation_mode="anchor")
