"""What every kind of file is turned into: its first rows, and then the columns below a header."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Integers
from acesim.base.errors import InputError
from acesim.tables.cells import Cells

ROWS_SEARCHED_FOR_HEADER, EMPTY_ROWS_SEARCHED = 50, 10_000


class Line(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def width(self) -> int:
        """Up to the last cell that is not empty."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


@dataclass(frozen=True)
class Grid:
    """The rows below a header, with a column for each of its cells."""

    rows: Integers
    columns: list[Cells]
    counts: Integers | None = None  # of the cells that each row of a text file has
    overflows: Bools | None = None  # whether a row has something past the header's last cell

    def take(self, positions: Integers) -> "Grid":
        if len(positions) == len(self.rows):
            return self
        return replace(
            self,
            rows=self.rows[positions],
            columns=[column.take(positions) for column in self.columns],
            counts=None if self.counts is None else self.counts[positions],
            overflows=None if self.overflows is None else self.overflows[positions],
        )

    def rows_like(self, cells: list[str]) -> Bools:
        """Few rows are left to compare after the first column or two."""
        left = np.arange(len(self.rows))
        for column, cell in zip(self.columns, cells, strict=False):
            if not len(left):
                break
            own = column.take(left)
            left = left[own.equal_to(cell) if cell else ~own.filled()]
        alike = np.zeros(len(self.rows), np.bool_)
        alike[left] = True
        return alike if self.overflows is None else alike & ~self.overflows


class Reading(NamedTuple):
    """One way to take a file: under one separator, or one of its sheets."""

    head: list[Line]  # the first rows that are not empty
    below: Callable[[Line], Grid]
    lines: Callable[[], Iterable[Line]] = tuple  # one by one, for a file of several tables
    separator: str = ""
    sheet: str = ""
    notes: tuple[str, ...] = ()
    has_only_data: bool = False  # if its format allows no row of totals


def check_size(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, limits.TABLE_LINES, "rows"),
        (columns, limits.TABLE_COLUMNS, "columns"),
        (rows * columns, limits.TABLE_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"has more {what} than the limit of {most:,}")
