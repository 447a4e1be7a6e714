"""The pictures and tables that a market adds to its results."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

Function = Callable[..., Any] | str
"""A function, or its address as "module:function", which is imported only when it is called."""


def loaded(function: Function) -> Callable[..., Any]:
    return pkgutil.resolve_name(function) if isinstance(function, str) else function


@dataclass(frozen=True)
class Picture:
    """A picture of a market's own, for the report, the app and `Results.plot`.

    Attributes:
        draw: `draw(ax, run)` draws a `RunView` on Matplotlib's Axes. The app calls it for every
            frame, also before the first round.
        over_time: whether its x axis is the round.
        of_a_trader: whether it is named as "NAME of TRADER". `draw` then also gets `trader`, an
            index; for the name alone, 0.
        draw_cases: `draw_cases(ax, run, cases, title)` draws several `CaseView`s in one plot.
            `run` is of the first of them, and `title` names the swept keys.
    """

    name: str
    title: str
    help: str
    draw: Function
    _: KW_ONLY
    over_time: bool = False
    of_a_trader: bool = False
    draw_cases: Function | None = None


@dataclass(frozen=True)
class Record:
    """A table of a market's own that is kept as the runs play, and stored as NAME.parquet.

    Attributes:
        keeps: the name of a tally, or of declared state whose last axis is the runs. It is read
            after each of the rounds that are measured.
        rows: `rows(market, values)` gives one run's rows, by column: lists, or NumPy arrays of
            numbers or text. `values` has the shape of what is kept, with rounds in place of runs:
            NaN before a run's first. A column `trader` holds indices, which become names.
        last_pass: keep only the last pass through the series, and no rows if there is none.
        mean: keep only the mean over those rounds, so that `values` has no axis of rounds.
    """

    name: str
    keeps: str
    rows: Callable[..., Any]
    _: KW_ONLY
    last_pass: bool = False
    mean: bool = False


@dataclass(frozen=True)
class Table:
    """A table of a market's own that is worked out from the results, and written as NAME.csv.

    Attributes:
        rows: `rows(market, case)` gives the rows of a `CaseView`, as a DataFrame or by column.
        title: if it has one, the report shows it for each case, above its `note`.
        shown: `shown(case)` gives a DataFrame to show there in place of the rows. A named index
            labels its rows, and a cell may be an `Estimate`.
        heading: with one, the table takes the place of the summary of measures in the report and
            the terminal, and the report has the cases under this heading.
    """

    name: str
    rows: Function
    _: KW_ONLY
    title: str = ""
    note: str = ""
    shown: Function | None = None
    heading: str = ""


Output = Picture | Record | Table
Kind = TypeVar("Kind", Picture, Record, Table)


def by_name(outputs: Iterable[Output], kind: type[Kind]) -> dict[str, Kind]:
    """Those of one kind. Of two with one name the later counts, so a subclass can replace one."""
    return {own.name: own for own in outputs if isinstance(own, kind)}
