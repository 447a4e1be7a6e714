"""The one reader of users' tables: CSV as people and spreadsheets really save it."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from acesim.core import limits
from acesim.core.errors import Fault, InputError, listing
from acesim.scenario.numbers import decimal_marks, is_ambiguous, number
from acesim.scenario.text import read_text

SEPARATORS = ",;\t|"
ROWS_SEARCHED_FOR_HEADER = 50
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum):?", re.IGNORECASE)


class Column(NamedTuple):
    header: str
    numeric: bool
    required: bool = False  # the table must have the column
    filled: bool = False  # and every row must have a value in it


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    values: dict[str, str | float]  # by key; an empty cell is left out


def read_table(path: Path, columns: Mapping[str, Column], decimal: str | None = None) -> list[Row]:
    """The rows below the header, with the wanted columns under their keys."""
    text = read_text(path)
    separator, header_row = _find_header(text, columns.values(), path)
    rows = itertools.dropwhile(lambda row: row[0] < header_row, _rows(text, separator, path))
    _, header = next(rows)
    positions = _positions(header, columns, path)
    faults: list[Fault] = []
    body = list(itertools.islice(_body(rows, header, faults), limits.TABLE_ROWS + 1))
    if len(body) > limits.TABLE_ROWS:
        raise InputError(f"has more rows than the limit of {limits.TABLE_ROWS:,}", str(path))
    numeric = [place for key, place in positions.items() if columns[key].numeric]
    figures = {cells[place] for _, cells in body for place in numeric}
    mark = decimal or _decimal_mark(figures, separator)

    table = []
    for row, cells in body:
        values: dict[str, str | float] = {}
        for key, position in positions.items():
            try:
                if cells[position]:
                    is_number = columns[key].numeric
                    values[key] = _figure(cells[position], mark) if is_number else cells[position]
                elif columns[key].filled:
                    raise ValueError("is empty; fill it in, or delete the row")
            except ValueError as error:
                faults.append(Fault(f'row {row}, column "{header[position]}"', str(error)))
        table.append(Row(row, values))
    if not table and not faults:
        raise InputError("has no rows below its header", str(path))
    if faults:
        raise InputError(faults, str(path))
    return table


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", " ", header).strip().casefold()


def _rows(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row, cells in enumerate(reader, start=1):
            stripped = [" ".join(cell.split()) for cell in cells]
            if any(stripped):
                yield row, stripped
    except csv.Error as error:
        raise InputError(f"is not a CSV table: {error}", str(path)) from None


def _find_header(text: str, columns: Collection[Column], path: Path) -> tuple[str, int]:
    """The separator and the row that name the most of the wanted columns."""
    wanted = {_plain(column.header) for column in columns}
    candidates = [
        (len(wanted.intersection(map(_plain, cells))), len(cells), separator, row, cells)
        for separator in SEPARATORS
        for row, cells in itertools.islice(_rows(text, separator, path), ROWS_SEARCHED_FOR_HEADER)
    ]
    if not candidates:
        raise InputError("is empty", str(path))
    matches, _, separator, row, cells = max(
        candidates, key=lambda each: (each[0], 0 if each[0] else each[1], -each[3])
    )
    found = set(map(_plain, cells))
    missing = [c.header for c in columns if c.required and _plain(c.header) not in found]
    if missing or not matches:
        names = " or ".join(f'"{name}"' for name in missing or [c.header for c in columns])
        raise InputError(
            f"has no column {names}; its columns are: {listing(filter(None, cells))}", str(path)
        )
    return separator, row


def _positions(header: list[str], columns: Mapping[str, Column], path: Path) -> dict[str, int]:
    plain = list(map(_plain, header))
    positions = {}
    for key, column in columns.items():
        if plain.count(_plain(column.header)) > 1:
            raise InputError(f'has two columns "{column.header}"; rename one', str(path))
        if _plain(column.header) in plain:
            positions[key] = plain.index(_plain(column.header))
    return positions


def _body(
    rows: Iterator[tuple[int, list[str]]], header: list[str], faults: list[Fault]
) -> Iterator[tuple[int, list[str]]]:
    """The rows of data, each as wide as the header."""
    width = max(place for place, name in enumerate(header) if name) + 1
    for row, cells in rows:
        first = next(filter(None, cells))
        if cells == header:
            continue
        if TOTAL.fullmatch(first):
            problem = f'"{first}" looks like a sum of the other rows; delete the row, or rename it'
            faults.append(Fault(f"row {row}", problem))
        elif any(cells[width:]):
            problem = (
                f"has more cells than the header's {width}; "
                "put quotes round any cell that holds the separator"
            )
            faults.append(Fault(f"row {row}", problem))
        else:
            yield row, cells + [""] * (width - len(cells))


def _decimal_mark(figures: set[str], separator: str) -> str | None:
    """The table's decimal mark, or None if its numbers do not settle it."""
    marks = decimal_marks(figures)
    if len(marks) == 1:
        return marks.pop()
    if separator == "," and not any("," in figure for figure in figures):
        return "."
    return None


def _figure(cell: str, mark: str | None) -> float:
    if mark is None and is_ambiguous(cell):
        raise ValueError(
            f'"{cell}" could be {number(cell, "."):g} or {number(cell, ","):g}; write it without '
            'doubt, or give the decimal mark beside the file\'s name: decimal = "." or ","'
        )
    for each in mark or ".,":
        if (value := number(cell, each)) is not None:
            return value
    raise ValueError(f'"{cell}" is not a number')
