"""The sheets of a workbook."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from openpyxl.utils import range_boundaries

from acesim.base import limits
from acesim.base.errors import InputError, suggestion
from acesim.tables.cells import Cells, Uncalculated, written
from acesim.tables.grid import (
    EMPTY_ROWS_SEARCHED,
    ROWS_SEARCHED_FOR_HEADER,
    Grid,
    Line,
    Reading,
    check_size,
)
from acesim.tables.text import read_bytes

# When it reads row by row, openpyxl tells of neither merged cells nor whether there are formulas.
MERGED = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
TO_BE_CALCULATED = re.compile(rb"fullCalcOnLoad=[\"'](?:1|true)")


def sheet_readings(path: Path, wanted: str | None) -> list[Reading]:
    content = read_bytes(path, limits.TABLE_BYTES)
    try:
        parts = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in parts.infolist()) > limits.UNPACKED_BYTES:
            raise ValueError(f"it unpacks to past the limit of {limits.UNPACKED_BYTES:,} bytes")
        settings = (parts.read(name) for name in parts.namelist() if name.endswith("workbook.xml"))
        is_pending = any(map(TO_BE_CALCULATED.search, settings))
        book = _opened(content, data_only=True)
    except Exception as error:  # a damaged file may fail in the zip, the XML or the workbook
        raise _damaged(error) from None
    sheets = [
        _Sheet(own, content, is_pending)
        for own in book.worksheets
        if wanted is None or own.title.lower() == wanted.lower()
    ]
    if not sheets:
        raise InputError(f'has no sheet "{wanted}"; {suggestion(wanted or "", book.sheetnames)}')
    return [Reading(own.head(), own.below, own.lines, sheet=own.saved.title) for own in sheets]


def _opened(content: bytes, data_only: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _damaged(error: Exception) -> InputError:
    return InputError(f"is not a readable workbook ({error}); save it again as xlsx")


def _rows(sheet: Any, **options: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs record a wrong size
    try:
        yield from sheet.iter_rows(**options)
    except Exception as error:
        raise _damaged(error) from None


@dataclass
class _Sheet:
    saved: Any  # with the values that formulas had when it was saved
    content: bytes
    is_pending: bool  # the program that wrote it left its formulas for a spreadsheet to work out

    def head(self) -> list[Line]:
        lines = itertools.islice(self.lines(), EMPTY_ROWS_SEARCHED)
        filled = (line for line in lines if any(line.cells))
        head = list(itertools.islice(filled, ROWS_SEARCHED_FOR_HEADER))
        # In a header of two rows, the names that need only one are merged over both.
        cells = {line.number: line.cells for line in head}
        for left, top, _, bottom in map(range_boundaries, self._layout[0]):
            if left <= len(cells.get(top, ())):
                for own in (line.cells for line in head if top < line.number <= bottom):
                    own += [""] * (left - len(own))
                    own[left - 1] = cells[top][left - 1]
        return head

    def lines(self) -> Iterator[Line]:
        for number, row in enumerate(_rows(self.saved, values_only=True), 1):
            check_size(number, len(row))
            yield Line(number, [*map(written, row)])

    def below(self, header: Line) -> Grid:
        first, width = header.number + 1, header.width
        merged, has_formulas = self._layout
        numbers, rows, pending = [], [], []
        saved = _rows(self.saved, min_row=first, max_col=width)
        typed: Iterator[Any] = itertools.repeat(())
        if has_formulas:
            sheet = _opened(self.content, data_only=False)[self.saved.title]
            typed = _rows(sheet, min_row=first, max_col=width)
        calculated = set()
        for number, (cells, formulas) in enumerate(zip(saved, typed, strict=False), first):
            check_size(number, width)
            row = [cell.value for cell in cells]
            for place, formula in enumerate(formulas):
                if formula.data_type != "f":
                    continue
                shown = Uncalculated(formula.value if isinstance(formula.value, str) else "=")
                # A formula whose saved value is "" has the type of a string.
                if row[place] is None and cells[place].data_type == "n":
                    row[place] = shown
                elif row[place] == 0 and self.is_pending:
                    pending.append((row, place, shown))
                else:
                    calculated.add(place)
            numbers.append(number)
            rows.append(row)
        # Such a program stores 0, unless it is given the values, as it was if some are not 0.
        for row, place, shown in pending:
            if place not in calculated:
                row[place] = shown
        _fill_merged(rows, first, merged)
        columns = [Cells.of([row[place] for row in rows]) for place in range(width)]
        return Grid(np.array(numbers, np.int64), columns)

    @cached_property
    def _layout(self) -> tuple[list[str], bool]:
        try:
            with self.saved._get_source() as source:
                xml = source.read()
        except Exception as error:
            raise _damaged(error) from None
        return [found.decode() for found in MERGED.findall(xml)], bool(FORMULA.search(xml))


def _fill_merged(rows: list[list[Any]], first: int, merged: list[str]) -> None:
    """A cell merged over rows belongs to each. A row with nothing of its own stays empty."""
    has_own = [any(cell not in (None, "") for cell in row) for row in rows] if merged else []
    for left, top, _, bottom in map(range_boundaries, merged):
        if first <= top < first + len(rows) and left <= len(rows[0]):
            for position in range(top - first + 1, min(bottom - first + 1, len(rows))):
                if has_own[position]:
                    rows[position][left - 1] = rows[top - first][left - 1]
