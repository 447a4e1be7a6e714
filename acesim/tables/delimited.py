"""A text table under each likely separator."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.in_file import InFile
from acesim.tables.cells import Cells
from acesim.tables.grid import (
    EMPTY_ROWS_SEARCHED,
    ROWS_SEARCHED_FOR_HEADER,
    Grid,
    Line,
    Reading,
    check_size,
)
from acesim.tables.quotes import check_quotes, count_lines, without_space_before_quotes
from acesim.tables.text import decoded, read_bytes

SEPARATORS = ",;\t|"
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
BLOCK_BYTES = 1 << 23


def text_readings(path: Path, how: InFile) -> list[Reading]:
    content, notes = _utf8_of(path, how.encoding)
    return [_reading(content, separator, notes) for separator in SEPARATORS]


def _utf8_of(path: Path, encoding: str | None) -> tuple[bytes, list[str]]:
    content = read_bytes(path, limits.TABLE_BYTES)
    # Laboratory software gives such names to plain text too.
    if path.suffix.lower() in OTHER_WORKBOOKS and content.startswith((b"\xd0\xcf", b"PK\x03\x04")):
        raise InputError("is a kind of workbook that is not read; save it as xlsx or CSV")
    text, notes = decoded(content, path, encoding)
    del content  # a large file is held twice at most
    return text.encode(errors="replace"), notes


def _reading(content: bytes, separator: str, notes: list[str]) -> Reading:
    filled = (line for line, _ in _lines(content, separator) if line.width)
    head = list(itertools.islice(filled, ROWS_SEARCHED_FOR_HEADER))
    if not head and b'"' in content:
        head = [Line(1, ['"'])]  # so that the quote which hides every row is named
    below, lines = partial(_below, content, separator, head), partial(_each, content, separator)
    return Reading(head, below, lines, separator, notes=tuple(notes))


def _each(content: bytes, separator: str) -> Iterator[Line]:
    """Each line is taken alone, so that a quote in one table does no harm to the next."""
    check_size(count_lines(content), 1)
    for number, found in enumerate(LINE.finditer(content), 1):
        text = found[0].decode()
        cells = text.split(separator)
        if '"' in text:
            with suppress(csv.Error):
                cells = next(csv.reader([text], delimiter=separator))
        yield Line(number, [cell.strip() for cell in cells])


def _lines(content: bytes, separator: str) -> Iterator[tuple[Line, int]]:
    """The first rows, each with the offset of its end."""
    end = 0

    def texts() -> Iterator[str]:
        nonlocal end
        for found in LINE.finditer(content):
            end = found.end()
            yield found[0].decode()

    reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # a huge cell: the separator is another, or a quote is stray
        for number, cells in enumerate(itertools.islice(reader, EMPTY_ROWS_SEARCHED), 1):
            yield Line(number, [" ".join(cell.split()) for cell in cells]), end


def _below(content: bytes, separator: str, head: list[Line], header: Line) -> Grid:
    seen = Counter(len(line.cells) for line in head if line.number > header.number)
    count = max([header.width, *(own for own, _ in seen.most_common(1))])
    check_size(count_lines(content), count)
    content = without_space_before_quotes(content, separator.encode())
    fewest = min([header.width, *(own for own in seen if own > 1)])
    check_quotes(content, separator.encode(), fewest)
    content = _with_blank_lines_marked(content)
    ends = (end for line, end in _lines(content, separator) if line.number == header.number)
    body = pa.py_buffer(content)[next(ends, len(content)) :]
    uneven: list[Any] = []
    table = _parsed(body, separator, count, uneven)
    rows = np.arange(len(table) + len(uneven)) + header.number + 1
    counts, overflows = np.full(len(rows), count), np.zeros(len(rows), np.bool_)
    columns = table.columns
    del table
    if uneven:
        at = np.array([row.number - 1 for row in uneven])
        counts[at] = [row.actual_columns for row in uneven]
        evened = [_evened(row, separator, header) for row in uneven]
        overflows[at] = [spills for _, spills in evened]
        lines = "".join(f"{text}\n" for text, _ in evened).encode()
        more = _parsed(pa.py_buffer(lines), separator, count, [])
        order = np.argsort(np.concatenate([np.flatnonzero(counts == count), at]))
        for place, extra in enumerate(more.columns):
            columns[place] = pa.concat_arrays(columns[place].chunks + extra.chunks).take(order)
    for column in columns[header.width :]:
        overflows |= Cells(column).filled()
    return Grid(rows, [*map(Cells, columns[: header.width])], counts, overflows)


def _with_blank_lines_marked(content: bytes) -> bytes:
    """With a space in it, a blank line is one cell. Arrow would take it for a row of empty ones."""
    content = re.sub(rb"\n(?=[\r\n])", b"\n ", content)
    return re.sub(rb"\r(?=\r)", b"\r ", content) if b"\r" in content else content


def _parsed(body: Any, separator: str, count: int, uneven: list[Any]) -> Any:
    """The rows that have `count` cells, as text. The others are put in `uneven`."""

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    schema = pa.schema([(str(place), pa.string()) for place in range(count)])
    if not body.size:
        return schema.empty_table()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # With threads, Arrow does not know an uneven row's number.
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES, column_names=schema.names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
    except pa.ArrowInvalid:
        raise InputError(f"is not a CSV table: a row is over {BLOCK_BYTES:,} bytes long") from None


def _evened(row: Any, separator: str, header: Line) -> tuple[str, bool]:
    """The row with the expected number of cells, and whether it had something past them."""
    count = row.expected_columns
    if row.actual_columns < count:
        return row.text + separator * (count - row.actual_columns), False
    try:
        cells = next(csv.reader([row.text], delimiter=separator))
    except csv.Error:
        place = f"row {header.number + row.number}"
        raise InputError([Fault(place, "has more cells than the header")]) from None
    past = "".join(cells[count:]).strip()
    cells[count - 1] += past
    return separator.join('"' + c.replace('"', '""') + '"' for c in cells[:count]), bool(past)
