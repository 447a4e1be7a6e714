"""Each learner's chance of each action, as a heat map."""

from statistics import mode

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.image import PcolorImage

from acesim.base.arrays import Floats
from acesim.core.actions import Actions
from acesim.core.measures import Measure
from acesim.plots.captions import remark
from acesim.plots.mixing import NEXT_ROUND, odds_of
from acesim.plots.run import RunView
from acesim.plots.style import (
    COLOURS,
    Entries,
    colour_bar,
    finish,
    name_rows,
    name_ticks,
    reference_style,
    shortened,
    write_on,
)

MOST_ROWS, COLUMNS, LONGEST_NAME = 200, 300, 18
MOST_ROWS_OF_AXES = 12  # which can all be named in the smallest plot
MOST_WRITTEN = (6, 5)  # rows and columns of cells that hold their figures
# The root of the chance sets the shade, so that an even spread over many actions still shows.
SHADES = colormaps["Blues"].with_extremes(bad="#E4E4E4")
ROOT = 0.5

Extent = tuple[float, float]


def _row(values: Floats, chances: Floats, columns: Floats) -> Floats:
    """Each column takes the chance of the nearest value, and none outside the trader's range."""
    values, places = np.unique(values, return_inverse=True)
    chances = np.bincount(places, chances).astype(float)
    gaps = np.diff(values) if len(values) > 1 else np.full(1, 6 * (columns[1] - columns[0]))
    row = chances[(values[:-1] + np.diff(values) / 2).searchsorted(columns)]
    row[(columns < values[0] - gaps[0] / 2) | (columns > values[-1] + gaps[-1] / 2)] = np.nan
    # Where values lie closer than columns, a peak must not fall between two of them.
    np.fmax.at(row, columns.searchsorted(values).clip(max=len(columns) - 1), chances)
    return row


def _traders_shown(run: RunView) -> list[int]:
    """Only the learners: the rest would crowd them, and a load's bid of 1,000 squeeze them."""
    market, shown = run.market, np.flatnonzero(run.learners)
    if not len(shown):
        sides = np.array([trader.side for trader in market.traders])
        is_a_load = (sides == "buyer") & ((sides == "buyer").sum() == 1 < len(sides) - 1)
        shown = np.flatnonzero(~is_a_load)
    axes = np.array([_first_axis(market.actions[trader]) for trader in shown.tolist()])
    if "" not in axes:  # prices and markups cannot share an axis
        shown = shown[axes == mode(axes)]
    return shown[np.unique(np.linspace(0, len(shown) - 1, MOST_ROWS).round().astype(int))].tolist()


def _first_axis(actions: Actions) -> str:
    return next(iter(actions.axes), "")


def _axes_shown(ax: Axes, run: RunView, actions: list[Actions]) -> list[str]:
    """The first, and any others in its unit while each of them has room for a row."""
    first, *others = dict.fromkeys(axis for own in actions for axis in own.axes)
    alike = [own for own in others if run.unit(own) == run.unit(first) != ""]
    alike *= len(actions) * (1 + len(alike)) <= MOST_ROWS_OF_AXES
    if alike:
        remark(ax, "A trader makes its choices together, and a row sums over its others.")
    if hidden := [Measure(own).words.lower() for own in others if own not in alike]:
        remark(ax, f"A row sums over the further choice of “{'” and “'.join(hidden)}”.")
    return [first, *alike]


def _along(actions: Actions, axis: str, chances: Floats) -> Floats:
    """Summed over the other axes."""
    grid = chances.reshape([len(own) for own in actions.axes.values()])
    grid = np.moveaxis(grid, list(actions.axes).index(axis), 0)
    return grid.reshape(len(grid), -1).sum(axis=1)


def _by_value(values: list[Floats], chances: list[Floats]) -> tuple[Floats, Extent]:
    """Rows of even columns."""
    low, high = min(own.min() for own in values), max(own.max() for own in values)
    pad = max(np.diff(np.sort(own)).max(initial=0.0) for own in values) / 2
    pad = pad or (high - low) / 100 or 1.0
    columns = np.linspace(low - pad, high + pad, 2 * COLUMNS + 1)[1::2]
    rows = [_row(own, chance, columns) for own, chance in zip(values, chances, strict=True)]
    return np.array(rows), (low - pad, high + pad)


def _by_label(actions: list[Actions], chances: list[Floats]) -> tuple[Floats, list[str]]:
    """Rows with a column for each label that any trader has."""
    labels = [[own.label(action) for action in range(len(own))] for own in actions]
    names = dict.fromkeys(name for own in labels for name in own)
    places = {name: place for place, name in enumerate(names)}
    rows = np.full((len(actions), len(places)), np.nan)
    for row, own, chance in zip(rows, labels, chances, strict=True):
        row[[places[name] for name in own]] = chance
    return rows, list(names)


def _paint(ax: Axes, rows: Floats, extent: Extent, label: str) -> None:
    norm, edges = PowerNorm(ROOT, 0, 1), (*extent, len(rows) - 0.5, -0.5)
    # Unlike imshow this does no resampling, which is most of the time of a live frame.
    cells = (np.linspace(*extent, rows.shape[1] + 1), np.arange(len(rows) + 1) - 0.5)
    colours = SHADES(norm(np.ma.masked_invalid(rows)), bytes=True)
    ax.add_image(PcolorImage(ax, *cells, colours, extent=edges))
    ax.set(xlim=edges[:2], ylim=edges[2:])
    colour_bar(ax, SHADES, norm, label)
    if np.isnan(rows).mean(axis=1).max() > 0.01:  # more than a sliver at an end
        remark(ax, "Grey marks choices that a trader does not have.")
    if len(rows) <= MOST_WRITTEN[0] and rows.shape[1] <= MOST_WRITTEN[1]:
        for row, column in np.argwhere(~np.isnan(rows)):
            write_on(ax, column, row, f"{rows[row, column]:.0%}", colours[row, column] / 255, 9)


def _explain(ax: Axes, run: RunView, traders: list[int], spans: list[str]) -> None:
    """Who is left out, and what the rows with a star show."""
    learners = sum(run.learners)
    if not learners:
        remark(ax, "No rule here learns.")
    elif len(traders) < learners:
        why = "" if len(traders) == MOST_ROWS else ": the rest have another kind of choice"
        remark(ax, f"{len(traders):,} of the {learners:,} learners are shown{why}.")
    elif learners < len(run.learners):
        remark(ax, "Traders that do not learn are left out.")
    played = [own for own in dict.fromkeys(spans) if own != NEXT_ROUND]
    if played:
        remark(ax, f"A row with * has each choice's share of {', or of '.join(played)}.")
    rows = zip(traders, spans, strict=True)
    if any(span != NEXT_ROUND and run.probabilities[t] is not None for t, span in rows):
        remark(ax, "Play mixes or cycles, which the chances for the next round alone would hide.")


def plot_probabilities(ax: Axes, run: RunView) -> None:
    traders, entries = _traders_shown(run), Entries()
    actions = [run.market.actions[trader] for trader in traders]
    odds = [odds_of(run, trader) for trader in traders]
    chances, spans = [own.shares for own in odds], [own.span for own in odds]
    axes = set(map(_first_axis, actions))
    parts = [(row, "") for row in range(len(traders))]  # of each row, its trader and its axis
    if len(axes) == 1 and (axis := axes.pop()):
        kinds = _axes_shown(ax, run, actions)
        pairs = [(row, own) for row, _ in parts for own in kinds if own in actions[row].axes]
        rows, extent = _by_value(
            [actions[row].axes[own] for row, own in pairs],
            [_along(actions[row], own, chances[row]) for row, own in pairs],
        )
        x_label = run.label(axis)
        if kinds[1:]:
            parts = [(row, f": {Measure(own).words.lower()}") for row, own in pairs]
            x_label = f"Choice ({run.unit(axis)})"
        # A mean over all draws is no guide to the choice at one of them.
        references = {} if run.sees_draws else run.references_along(axis, *extent)
        for place, (theory, value) in enumerate(references.items()):
            line = ax.axvline(value, **reference_style(theory, place))
            line.set_color(COLOURS[1])
            entries.append((line, theory))
    else:
        rows, labels = _by_label(actions, chances)
        extent, x_label = (-0.5, len(labels) - 0.5), "Action"
        name_ticks(ax.xaxis, labels, most=5, longest=32 // min(len(labels), 5))
    # Shares of play are of all the draws and bands.
    if NEXT_ROUND in spans and run.sees_draws:
        x_label += ", at the draws last seen"
    elif NEXT_ROUND in spans and len(run.market.context_shares) > 1:
        shown = {run.contexts[trader] for trader in traders}
        x_label += (
            ", as last seen" if len(shown) > 1 else f", in band {min(shown)} (0 is the lowest)"
        )
    marks = ["*" * (span != NEXT_ROUND) for span in spans]
    scale = "* Share of play" if all(marks) else "Chance, or * share of play"
    _explain(ax, run, traders, spans)
    _paint(ax, rows, extent, scale if any(marks) else "Chance in the next round")
    names = [run.market.traders[t].name + mark for t, mark in zip(traders, marks, strict=True)]
    name_rows(ax, [shortened(names[row], LONGEST_NAME) + own for row, own in parts], longest=40)
    finish(ax, x_label, "", entries, grid=False)
