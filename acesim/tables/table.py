"""A user's table once its header is found and its rows are chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats, Integers
from acesim.base.errors import Fault, InputError, suggestion
from acesim.tables.columns import Column, Headers

if TYPE_CHECKING:  # these import Arrow, which a scenario with no tables need not wait for
    from acesim.tables.cells import Cells
    from acesim.tables.gaps import Empty
    from acesim.tables.grid import Grid

UNCALCULATED = (
    "is a formula with no value, since it was never calculated; "
    "open the file in a spreadsheet, recalculate it and save it"
)
DAY_AND_MONTH = r"^([0-3]?\d\.(0?[1-9]|1[012]))?$"


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    values: dict[str, str | float]  # by key; an empty cell is left out


class Table:
    """Any of its columns can be read, whether it was wanted or not.

    Attributes:
        headers: all of them, as written.
        rows: each row's number, as a spreadsheet shows it.
        notes: what had to be assumed. Each reads on from the file's name. `numbers` may add one.
    """

    def __init__(
        self,
        headers: Headers,
        grid: "Grid",
        wanted: Mapping[str, Column],
        empty: "Empty",
        notes: list[str],
        decimal: str | None,
        has_commas_between_cells: bool,
    ) -> None:
        self.source, self.notes = headers.source, notes
        self.headers = [header for header in headers.written if header]
        self.has_an_index = not headers.written[0]  # as pandas writes one; its header is ""
        self.rows: Integers = grid.rows
        self._headers, self._columns, self._empty = headers, grid.columns, empty
        self._wanted, self._places = wanted, headers.places(wanted)
        self._decimal, self._has_commas_between_cells = decimal, has_commas_between_cells
        self._is_mark_noted = False

    def find(self, header: str) -> str | None:
        """The header as it is written, whatever its case and spacing."""
        place = self._headers.place(header) if header.strip() else None
        return None if place is None else self._headers.written[place]

    def text(self, header: str) -> Any:
        """An Arrow array of strings, with "" for an empty cell, and dates and times as ISO."""
        return self._cells(header).text()

    def numbers(self, header: str) -> Floats:
        """NaN where a cell is empty or no number, for which `fault` has the reason."""
        cells = self._cells(header)
        if self._decimal:
            return cells.under(self._decimal)
        if (quick := cells.plain()) and not (quick[1] == "," and self._has_commas_between_cells):
            values, mark = quick
            if not mark or cells.soon_shows(mark) or self._wanted_marks == {mark}:
                return values
        elif (mark := cells.sole_mark()) and not (mark == "," and self._has_commas_between_cells):
            return cells.under(mark)
        figures = cells.figures()
        if "," in figures.marks and (self._has_commas_between_cells or "." in figures.marks):
            at = int(np.argmax(np.isnan(figures.point) & ~np.isnan(figures.comma)))
            self._note(
                f'has "{cells.at(at)}" in {self._place_of(header, at)}, where the comma is taken '
                'as a decimal mark. To confirm or refuse that, give decimal = "," or "."'
            )
        if not figures.ambiguous.any():
            return figures.either
        marks = figures.marks or set(self._mark)
        if marks == {"."} or marks == {","}:
            return figures.point if "." in marks else figures.comma
        is_plainly_csv = self._has_commas_between_cells and not self._wanted_marks
        if is_plainly_csv and not cells.matching(",").any():
            return figures.point
        faults = (
            Fault(
                self._place_of(header, at),
                f'"{cells.at(at)}" could be {figures.point[at]:g} or {figures.comma[at]:g}; write '
                'it without doubt, or give the decimal mark: decimal = "." or ","',
            )
            for at in np.flatnonzero(figures.ambiguous)[: limits.FAULTS_SOUGHT].tolist()
        )
        raise InputError(faults, self.source)

    def fault(self, header: str, position: int) -> Fault:
        """Why the cell has no number."""
        cells = self._cells(header)
        if cells.uncalculated is not None and cells.uncalculated[position]:
            problem = UNCALCULATED
        else:
            text = cells.at(position)
            problem = f'"{text}" is not a number' if text else "is empty; fill it in"
        return Fault(self._place_of(header, position), problem)

    def missing_rounds(self) -> list[Fault]:
        """For a series with no time stamps: the empty rows that may be rounds."""
        from acesim.tables.gaps import missing_rounds

        read, named = set(self._numeric), self._headers.written
        others = [
            (named[place], cells)
            for place, cells in enumerate(self._columns)
            if place not in read and (named[place] or cells.filled().any())
        ]
        column = named[min(read)] if read else self.headers[0]
        problem = "is empty, and might be a round; fill it in, or delete the row"
        rows = missing_rounds(self.rows, self._empty, others)
        return [Fault(f'row {row}, column "{column}"', problem) for row in rows]

    def records(self) -> list[Row]:
        """Row by row, with the wanted columns under their keys. Any bad cell is refused."""
        found = [Row(number, {}) for number in self.rows.tolist()]
        faults: list[tuple[int, Fault]] = []
        for key, place in self._places.items():
            column, cells = self._wanted[key], self._columns[place]
            filled = cells.filled()
            bad = ~filled & column.filled
            if cells.uncalculated is not None:
                bad |= cells.uncalculated
            try:
                numbers = self.numbers(column.header) if column.numeric else None
            except InputError as error:
                faults += [(0, fault) for fault in error.faults]
                continue
            if numbers is not None:
                bad |= filled & np.isnan(numbers)
            for at in np.flatnonzero(bad)[: limits.FAULTS_SOUGHT].tolist():
                where, problem = self.fault(column.header, at)
                faults.append(
                    (at, Fault(where, problem + ", or delete the row" * (not filled[at])))
                )
            values = cells.text().to_pylist() if numbers is None else numbers.tolist()
            for at in np.flatnonzero(filled).tolist():
                found[at].values[key] = values[at]
        if faults:
            faults.sort(key=lambda own: own[0])
            raise InputError([fault for _, fault in faults], self.source)
        return found

    def _note(self, note: str) -> None:
        """One about the decimal mark is enough, however many columns are read."""
        if not self._is_mark_noted:
            self.notes.append(note)
        self._is_mark_noted = True

    def _cells(self, header: str) -> "Cells":
        place = self._headers.place(header)
        if place is None:
            hint = suggestion(header, self.headers)
            raise InputError(f'has no column "{header}"; {hint}', self.source)
        return self._columns[place]

    def _place_of(self, header: str, position: int) -> str:
        return f'row {self.rows[position]}, column "{self.find(header)}"'

    @property
    def _numeric(self) -> list[int]:
        return [place for key, place in self._places.items() if self._wanted[key].numeric]

    @cached_property
    def _wanted_marks(self) -> set[str]:
        return {mark for place in self._numeric for mark in self._columns[place].marks()}

    @cached_property
    def _mark(self) -> str:
        """The table's decimal mark, if any, for a column whose own numbers do not settle it."""
        marks = self._wanted_marks
        if not marks and not self._has_commas_between_cells:
            # A column of 01.02 and 15.03 may be of dates, and one with words could be anything.
            others = (own for own in self._columns if own.plain() and own.is_text)
            sure = (own for own in others if not own.matching(DAY_AND_MONTH).all())
            marks = {mark for own in sure for mark in own.marks()}
            if len(marks) == 1:
                self._note(
                    f'is read with the decimal mark "{min(marks)}" of its other columns. '
                    'If that is wrong, give decimal = "." or ","'
                )
        return next(iter(marks)) if len(marks) == 1 else ""
