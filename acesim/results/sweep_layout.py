"""How the cases of a sweep are named and laid out in a plot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acesim.analysis.as_text import figure
from acesim.analysis.result_tables import ResultTables
from acesim.base.words import capitalised, key_in_words
from acesim.plots.cases import split_benchmarks
from acesim.plots.scales import told_apart

MOST_DOTS = 20  # of a sweep over three keys or more
MOST_COLUMNS = 6  # unless there would be more rows still
MOST_WRITTEN = (50, 14)  # rows and columns
# Of the Axes, in inches.
WIDTHS, HEIGHTS = (3.0, 5.0), (2.3, 8.0)
LINE, ROW, COLUMN = 0.135, 0.18, 0.5

Side = tuple[str, list[str]]
"""The title of one side of a plot, and the names along it."""


class Layout(NamedTuple):
    """A heat map if it has `columns`; or else a line, or a row for each case."""

    cases: list[int]  # row by row
    rows: Side
    columns: Side | None
    is_line: bool
    size: tuple[float, float]


def axes_in_words(results: ResultTables, axes: Sequence[str]) -> str:
    return capitalised(", ".join(key_in_words(axis, results.axes) for axis in axes))


def _values(results: ResultTables, axis: str, cases: Sequence[int]) -> list[str]:
    values = [results.manifest["cases"][case]["labels"][axis] for case in cases]
    if results.cases[axis].dtype.kind == "f" and None not in values:
        return told_apart(values)
    return [own if isinstance(own, str) else " ".join(figure(own).split()) for own in values]


def case_names(
    results: ResultTables, cases: Sequence[int], axes: Sequence[str] | None = None
) -> list[str]:
    """Their values of the swept keys, with no more digits than tell them apart."""
    columns = [_values(results, axis, cases) for axis in axes or results.axes]
    return [", ".join(own[place] for own in columns) for place in range(len(cases))]


def case_in_words(results: ResultTables, case: int) -> str:
    """As `pricing: uniform; k: 0.5`."""
    return "; ".join(
        f"{key_in_words(axis, results.axes)}: {_values(results, axis, [case])[0]}"
        for axis in results.axes
    )


def layout_of(results: ResultTables, measure: str) -> Layout:
    """Large enough for each case to have its name and its figures, up to a page."""
    axes, cases = results.axes, list(range(len(results.cases)))

    def side(along: Sequence[str], cases: list[int]) -> Side:
        return axes_in_words(results, along), case_names(results, cases, along)

    if len(axes) < 2 or (len(axes) > 2 and len(cases) <= MOST_DOTS):
        is_line = len(axes) == 1 and results.cases[axes[0]].dtype.kind in "iuf"
        height = HEIGHTS[0] if is_line else np.clip(ROW * len(cases), 1.2, HEIGHTS[1])
        return Layout(cases, side(axes, cases), None, is_line, (WIDTHS[0], height))
    grid = np.reshape(cases, (-1, results.cases[axes[-1]].nunique()))
    down, across = axes[:-1], axes[-1:]
    if grid.shape[1] > max(MOST_COLUMNS, len(grid)):
        grid, down, across = grid.T, across, down
    lines = 2 + len(split_benchmarks([results.references(measure, case) for case in cases])[1])
    size = np.clip(COLUMN * grid.shape[1], *WIDTHS), np.clip(LINE * lines * len(grid), *HEIGHTS)
    if grid.shape[0] > MOST_WRITTEN[0] or grid.shape[1] > MOST_WRITTEN[1]:
        size = WIDTHS[0], WIDTHS[0]  # a page would not hold its figures
    rows, columns = side(down, grid[:, 0].tolist()), side(across, grid[0].tolist())
    return Layout(grid.ravel().tolist(), rows, columns, False, size)
