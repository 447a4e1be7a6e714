"""A table as rows of text: CSV under each likely separator, sheets, or a DataFrame."""

import csv
import io
import itertools
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from acesim.core import limits
from acesim.core.errors import InputError, suggestion
from acesim.tables.text import read_bytes, read_text

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = ",;\t|"
WORKBOOKS, OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
MOST_COLUMNS = 5000

Rows = Iterator[tuple[int, list[str]]]
"""Those that are not empty, each with its number as a spreadsheet shows it."""


class Stored(str):
    """A cell that a workbook holds as a number, so that its decimal mark is not in doubt."""


class Uncalculated(str):
    """A formula that a program wrote and no spreadsheet has worked out. It is no empty cell."""


class Reading(NamedTuple):
    rows: Callable[[], Rows]
    separator: str = ""
    sheet: str = ""


def readings(path: Path, sheet: str | None) -> list[Reading]:
    # Laboratory software gives such names to plain text too.
    if path.suffix.lower() in OTHER_WORKBOOKS and b"\0" in read_bytes(path):
        problem = "is a kind of workbook that is not read; save it as xlsx or CSV"
        raise InputError(problem, str(path))
    if path.suffix.lower() in WORKBOOKS:
        return _sheets(path, sheet)
    if sheet is not None:
        raise InputError("has no sheets, since it is not a workbook", str(path))
    if path.suffix.lower() == ".parquet":
        return [Reading(partial(_parquet_rows, read_bytes(path), path))]
    text = read_text(path)
    return [Reading(partial(_csv_rows, text, each, path), each) for each in SEPARATORS]


def frame_reading(frame: "pd.DataFrame") -> Reading:
    """Its rows are numbered by their positions, from 0. A named index counts as columns."""
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    cells = frame.astype(object).where(frame.notna(), None)

    def rows() -> Rows:
        lines = itertools.chain([frame.columns], cells.itertuples(index=False, name=None))
        return _filled(([*map(_cell, line)] for line in lines), first=-1)

    return Reading(rows)


def _filled(rows: Iterable[list[str]], first: int = 1) -> Rows:
    return ((number, cells) for number, cells in enumerate(rows, first) if any(cells))


def _csv_rows(text: str, separator: str, path: Path) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        yield from _filled([" ".join(cell.split()) for cell in cells] for cells in reader)
    except csv.Error as error:
        raise InputError(f"is not a CSV table: {error}", str(path)) from None


def _cell(value: Any) -> str:
    if type(value) in (int, float):
        return Stored(repr(value).removesuffix(".0"))
    return "" if value is None else " ".join(str(value).split())


def _sheet_cell(saved: Any, typed: Any) -> str:
    # A formula whose saved value is "" has the type of a string.
    is_uncalculated = typed.data_type == "f" and saved.value is None and saved.data_type == "n"
    return Uncalculated("=") if is_uncalculated else _cell(saved.value)


def _sheet_rows(values: Any, formulas: Any, path: Path) -> Rows:
    values.reset_dimensions()  # some programs record a wrong size
    formulas.reset_dimensions()
    try:
        rows = zip(values.rows, formulas.rows, strict=True)
        yield from _filled([*map(_sheet_cell, row[:MOST_COLUMNS], typed)] for row, typed in rows)
    except Exception as error:
        raise _damaged(path, error) from None


def _parquet_rows(content: bytes, path: Path) -> Rows:
    """The header counts as row 1, as it would in a spreadsheet."""
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        batches = (zip(*b.to_pydict().values(), strict=True) for b in file.iter_batches(10_000))
        rows = itertools.chain([file.schema_arrow.names], itertools.chain.from_iterable(batches))
        yield from _filled([*map(_cell, row)] for row in rows)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"is not a readable Parquet file: {error}", str(path)) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"is not a readable workbook ({error}); save it again as xlsx", str(path))


def _sheets(path: Path, wanted: str | None) -> list[Reading]:
    import openpyxl  # slow to import

    content = io.BytesIO(read_bytes(path))
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(content).infolist())
        if unpacked > limits.UNPACKED_BYTES:
            raise ValueError(f"it unpacks to past the limit of {limits.UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(content, read_only=True)
    except Exception as error:  # a damaged file may fail in the zip, the XML or the workbook
        raise _damaged(path, error) from None
    sheets = [
        own for own in book.worksheets if wanted is None or own.title.lower() == wanted.lower()
    ]
    if not sheets:
        hint = suggestion(wanted or "", book.sheetnames)
        raise InputError(f'has no sheet "{wanted}"; {hint}', str(path))
    return [
        Reading(partial(_sheet_rows, own, formulas[own.title], path), sheet=own.title)
        for own in sheets
    ]
