"""The one reader of users' tables: CSV, xlsx and Parquet, as people and programs save them."""

import difflib
import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from acesim.core import limits
from acesim.core.errors import Fault, InputError, listing
from acesim.tables.numbers import decimal_marks, is_ambiguous, number
from acesim.tables.sheets import Reading, Stored, Uncalculated, frame_reading, readings

if TYPE_CHECKING:
    import pandas as pd

ROWS_SEARCHED_FOR_HEADER, HEADERS_SUGGESTED = 50, 3
NEARLY = 0.85
LEAST_ROWS_SUMMED, SUM_ROUNDING = 8, 1e-3
UNIT = re.compile(r" ?[(\[].*[)\]]$")
TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|average|mean):?", re.IGNORECASE)


class Column(NamedTuple):
    header: str
    numeric: bool
    required: bool = False  # the table must have the column
    filled: bool = False  # and every row must have a value in it
    watched: bool = False  # if it is absent, a header that is nearly the same is refused


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    values: dict[str, str | float]  # by key; an empty cell is left out


def read_table(
    table: "Path | pd.DataFrame",
    columns: Mapping[str, Column],
    decimal: str | None = None,
    sheet: str | None = None,
    in_order: bool = False,
    most_rows: int = limits.TABLE_ROWS,
) -> list[Row]:
    """The rows below the header, with the wanted columns under their keys.

    Rows that are `in_order` are rounds: none may be left out.
    """
    source = name_of(table)
    ways = readings(table, sheet) if isinstance(table, Path) else [frame_reading(table)]
    reading, header_row = _find_header(ways, columns.values(), source)
    rows = itertools.dropwhile(lambda row: row[0] < header_row, reading.rows())
    _, header = next(rows)
    positions = _positions(header, columns, source)
    faults: list[Fault] = []
    wanted = _body(rows, header, list(positions.values()), faults, bool(reading.sheet))
    body = list(itertools.islice(wanted, most_rows + 1))
    if len(body) > most_rows:
        raise InputError(f"has more rows than the limit of {most_rows:,}", source)
    if in_order and sum(map(bool, header)) == len(positions):
        faults += _gaps([row for row, _ in body], header[min(positions.values())])
    numeric = [place for place, key in enumerate(positions) if columns[key].numeric]
    figures = {c[place] for _, c in body for place in numeric if not isinstance(c[place], Stored)}
    mark = decimal or _decimal_mark(figures, reading.separator)

    if_empty = "is empty; fill it in" + ", or delete the row" * (not in_order)
    found = []
    for row, cells in body:
        values: dict[str, str | float] = {}
        for (key, position), cell in zip(positions.items(), cells, strict=True):
            try:
                if isinstance(cell, Uncalculated):
                    raise ValueError("is a formula with no value; save the file in a spreadsheet")
                if cell:
                    values[key] = _figure(cell, mark) if columns[key].numeric else str(cell)
                elif columns[key].filled:
                    raise ValueError(if_empty)
            except ValueError as error:
                faults.append(Fault(f'row {row}, column "{header[position]}"', str(error)))
        found.append(Row(row, values))
    faults += _sums(found, {key: header[p] for key, p in positions.items() if columns[key].numeric})
    if not found and not faults:
        raise InputError("has no rows below its header", source)
    if faults:
        raise InputError(faults, source)
    return found


def name_of(table: "Path | pd.DataFrame") -> str:
    return str(table) if isinstance(table, Path) else "The DataFrame"


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", " ", header).strip().casefold()


def _is_a_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


class _Header(NamedTuple):
    matches: int
    reading: Reading
    row: int
    cells: list[str]


def _best_header(reading: Reading, wanted: set[str]) -> _Header | None:
    best, widest = None, 0
    for row, cells in itertools.islice(reading.rows(), ROWS_SEARCHED_FOR_HEADER):
        found, width = wanted.intersection(map(_plain, cells)), sum(map(bool, cells))
        # A header such as "4" must not be found among the data below the real one.
        if width <= widest and all(map(_is_a_number, found)):
            found = set()
        # With no match anywhere, the widest row is taken, so that its columns can be listed.
        if best is None or len(found) > best.matches or (not best.matches and width > widest):
            best = _Header(len(found), reading, row, cells)
        widest = max(widest, width)
    return best


def _find_header(
    ways: list[Reading], columns: Collection[Column], source: str
) -> tuple[Reading, int]:
    """The separator or sheet, and the row, that name the most of the wanted columns."""
    wanted = {_plain(column.header) for column in columns}
    required = {_plain(column.header): column.header for column in columns if column.required}
    headers = [header for way in ways if (header := _best_header(way, wanted))]
    if not headers:
        raise InputError("is empty", source)
    best = max(headers, key=lambda h: (h.matches, 0 if h.matches else len(h.cells), -h.row))
    found = set(map(_plain, best.cells))
    missing = [header for plain, header in required.items() if plain not in found]
    if missing or not best.matches:
        leading = [column.header for column in columns][:HEADERS_SUGGESTED]
        names = " or ".join(f'"{name}"' for name in missing or leading)
        others = listing(filter(None, best.cells))
        raise InputError(f"has no column {names}; its columns are: {others}", source)
    fitting = [h for h in headers if h.matches and required.keys() <= set(map(_plain, h.cells))]
    if best.reading.sheet and len(fitting) > 1:
        sheets = listing(f'"{header.reading.sheet}"' for header in fitting)
        problem = f'has these columns on the sheets {sheets}; choose one with sheet = "..."'
        raise InputError(problem, source)
    return best.reading, best.row


def _positions(header: list[str], columns: Mapping[str, Column], source: str) -> dict[str, int]:
    plain = list(map(_plain, header))
    positions = {}
    for key, column in columns.items():
        if plain.count(_plain(column.header)) > 1:
            raise InputError(f'has two columns "{column.header}"; rename one', source)
        if _plain(column.header) in plain:
            positions[key] = plain.index(_plain(column.header))
    spare = {
        UNIT.sub("", own): header[p] for p, own in enumerate(plain) if p not in positions.values()
    }
    for key in (key for key, own in columns.items() if own.watched and key not in positions):
        for like in difflib.get_close_matches(_plain(columns[key].header), spare, 1, NEARLY):
            raise InputError(
                f'has the column "{spare[like]}", but none named "{columns[key].header}". To read '
                f'it, add columns = {{ {key} = "{spare[like]}" }}; to ignore it, {key} = "" there',
                source,
            )
    return positions


def _body(
    rows: Iterator[tuple[int, list[str]]],
    header: list[str],
    places: list[int],
    faults: list[Fault],
    in_a_workbook: bool,
) -> Iterator[tuple[int, list[str]]]:
    """The rows of data, with the cells at these places alone."""
    width = max(place for place, name in enumerate(header) if name) + 1
    may_repeat = not all(map(_is_a_number, filter(None, header)))
    for row, cells in rows:
        first = next(filter(None, cells))
        if may_repeat and cells == header:
            continue
        if TOTAL.fullmatch(first):
            problem = (
                f'"{first}" looks like a summary of the other rows; delete the row, or rename it'
            )
            faults.append(Fault(f"row {row}", problem))
        elif any(cells[width:]) and not in_a_workbook:
            problem = (
                f"has more cells than the header's {width}; "
                "put quotes round any cell that holds the separator"
            )
            faults.append(Fault(f"row {row}", problem))
        elif any(cells[:width]):
            yield row, [cells[place] if place < len(cells) else "" for place in places]


def _gaps(rows: list[int], column: str) -> list[Fault]:
    """With no other column, such as the hour, an empty row may be a round that lacks its number."""
    steps = [after - before for before, after in itertools.pairwise(rows)]
    if len(steps) > 1 and set(steps) == {2}:
        return []  # an empty row after every one
    problem = "is empty, and might be a round; fill it in, or delete the row"
    gaps = (row + 1 for row, step in zip(rows, steps, strict=False) if step > 1)
    return [Fault(f'row {row}, column "{column}"', problem) for row in gaps]


def _sums(rows: list[Row], headers: Mapping[str, str]) -> list[Fault]:
    """A last row of sums that has no label, or one in another language.

    Among few rows it could be chance, unless it also lacks a cell that all the others have.
    """
    *others, last = rows or [Row(0, {})]
    lacks_a_cell = len(others) > 1 and all(row.values.keys() - last.values.keys() for row in others)
    for key in (key for key in headers if key in last.values):
        above = [float(row.values.get(key, 0)) for row in others]
        enough = sum(value > 0 for value in above) >= (2 if lacks_a_cell else LEAST_ROWS_SUMMED)
        total = float(last.values[key])
        if enough and min(above) >= 0 and math.isclose(total, sum(above), rel_tol=SUM_ROUNDING):
            problem = "is the sum of the rows above; delete the row, or move it if it is no total"
            return [Fault(f'row {last.number}, column "{headers[key]}"', problem)]
    return []


def _decimal_mark(figures: set[str], separator: str) -> str | None:
    """The table's decimal mark, or None if its numbers do not settle it."""
    marks = decimal_marks(figures)
    if len(marks) == 1:
        return marks.pop()
    if separator == "," and not any("," in figure for figure in figures):
        return "."
    return None


def _figure(cell: str, mark: str | None) -> float:
    if isinstance(cell, Stored):
        return float(cell)
    if mark is None and is_ambiguous(cell):
        raise ValueError(
            f'"{cell}" could be {number(cell, "."):g} or {number(cell, ","):g}; write it without '
            'doubt, or give the decimal mark beside the file\'s name: decimal = "." or ","'
        )
    for each in mark or ".,":
        if (value := number(cell, each)) is not None:
            return value
    raise ValueError(f'"{cell}" is not a number')
