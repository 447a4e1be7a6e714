"""Takes a file to a table: finds its header, chooses its rows, and refuses those that mislead."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.in_file import InFile
from acesim.tables.choosing import chosen_rows, might_be_chosen
from acesim.tables.columns import Column, Headers
from acesim.tables.delimited import text_readings
from acesim.tables.frames import frame_reading, parquet_reading
from acesim.tables.gaps import Empty
from acesim.tables.grid import Grid, Line, Reading
from acesim.tables.header import find_header
from acesim.tables.matpower import is_a_case_file
from acesim.tables.numbers import is_a_number
from acesim.tables.summaries import summaries
from acesim.tables.table import Table
from acesim.tables.widths import notes_on, widths_of

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm")


def readings(source: "Path | pd.DataFrame", how: InFile) -> list[Reading]:
    if not isinstance(source, Path):
        return [frame_reading(source)]
    if is_a_case_file(source.name):
        raise InputError("is a MATPOWER case, which holds no series and no choices")
    if source.suffix.lower() in WORKBOOKS:
        from acesim.tables.sheets import sheet_readings  # openpyxl is slow to import

        return sheet_readings(source, how.sheet)
    if how.sheet is not None:
        raise InputError("has no sheets, since it is not a workbook")
    if source.suffix.lower() == ".parquet":
        return [parquet_reading(source)]
    return text_readings(source, how)


def table_of(
    ways: list[Reading], source: str, columns: Mapping[str, Column], how: InFile, most_rows: int
) -> Table:
    only = how.only or {}
    choosers = {header: Column(header, False, required=True) for header in only}
    reading, header = find_header(ways, [*columns.values(), *choosers.values()])
    reading = _for_one_column(ways, header, how) or reading
    grid, notes, separator = reading.below(header), list(reading.notes), reading.separator
    has_only_data = reading.has_only_data
    del reading, ways  # and with them the file's text
    headers = Headers(header.cells[: header.width], source)
    places, chosen_by = headers.places(columns), headers.places(choosers)
    grid, empty = _without_empty_rows(grid, header)

    needed = [place for key, place in places.items() if columns[key].filled]
    widths = widths_of(grid, header, places.values(), needed)
    kept, too_long = np.ones(len(grid.rows), np.bool_), np.flatnonzero(widths.too_long)
    if only:
        too_long = too_long[might_be_chosen(grid.take(too_long), only)]
    if len(too_long):
        problem = (
            f"has more cells than the header's {header.width}; delete the stray separator, or "
            "put quotes round the cell that holds it"
        )
        rows = grid.rows[too_long[: limits.FAULTS_SOUGHT]]
        raise InputError(Fault(f"row {row}", problem) for row in rows)
    if only:
        kept, unmatched = chosen_rows(grid, only, chosen_by, how.decimal)
        notes += unmatched
    if kept.sum() > most_rows:
        raise InputError(f"has more rows than the limit of {most_rows:,}")
    notes += notes_on(widths, kept, grid.rows)
    grid = grid.take(np.flatnonzero(kept))

    numeric = {place: columns[key].numeric for key, place in places.items()}
    faults, doubts = (
        ([], []) if has_only_data else summaries(grid, headers.written, numeric, chosen_by.values())
    )
    if faults:
        raise InputError(faults)
    is_csv = separator == "," and len(header.cells) > 1
    return Table(headers, grid, columns, empty, notes + doubts, how.decimal, is_csv)


def _for_one_column(ways: list[Reading], header: Line, how: InFile) -> Reading | None:
    """Where commas are decimal marks, a spreadsheet saves a lone column with no quotes."""
    way = next((way for way in ways if way.separator == ";"), None)
    if way is None or len(header.cells) > 1 or header not in way.head:
        return None
    if how.decimal:
        return way
    cells = [line.cells[0] for line in way.head if line.number > header.number]
    if sum("," in cell and is_a_number(cell) for cell in cells) < 2:
        return None
    note = "has one column, so the commas in it are taken as part of its numbers"
    return way._replace(notes=(*way.notes, note))


def _without_empty_rows(grid: Grid, header: Line) -> tuple[Grid, Empty]:
    """Nor those that repeat the header, as the pages of a report do."""
    is_empty = grid.rows_like([""] * header.width)
    is_data = ~is_empty
    if not all(map(is_a_number, filter(None, header.cells))):
        is_data &= ~grid.rows_like(header.cells)
    if not is_data.any():
        raise InputError("has no rows below its header")
    is_blank = np.zeros_like(is_empty) if grid.counts is None else grid.counts == 1
    return grid.take(np.flatnonzero(is_data)), Empty(grid.rows[is_empty], is_blank[is_empty])
