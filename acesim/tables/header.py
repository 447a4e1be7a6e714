"""Finds a table's header: its separator or sheet, and its row."""

from collections.abc import Collection
from typing import NamedTuple

from acesim.base.errors import InputError, listing
from acesim.tables.columns import Column, plain
from acesim.tables.grid import Line, Reading
from acesim.tables.numbers import is_a_number

HEADERS_SUGGESTED = 3


class _Header(NamedTuple):
    matches: int
    reading: Reading
    line: Line


def _best_header(reading: Reading, wanted: set[str]) -> _Header | None:
    best, widest = None, 0
    for line in reading.head:
        found, width = wanted.intersection(map(plain, line.cells)), sum(map(bool, line.cells))
        # A header such as "4" must not be found among the data below the real one.
        if width <= widest and all(map(is_a_number, found)):
            found = set()
        # With no match anywhere, the widest row is taken, so that its columns can be listed.
        if best is None or len(found) > best.matches or (not best.matches and width > widest):
            best = _Header(len(found), reading, line)
        widest = max(widest, width)
        if best.matches == len(wanted) > 0:
            break
    return best


def find_header(ways: list[Reading], columns: Collection[Column]) -> tuple[Reading, Line]:
    """The reading and the row that name the most of the wanted columns."""
    wanted = {plain(column.header) for column in columns} - {""}
    required = {plain(column.header): column.header for column in columns if column.required}
    headers = [header for way in ways if (header := _best_header(way, wanted))]
    if not headers:
        raise InputError("is empty")
    best = max(headers, key=lambda h: (h.matches, 0 if h.matches else h.line.width, -h.line.number))
    found = set(map(plain, best.line.cells))
    missing = [header for own, header in required.items() if own not in found]
    if missing or (wanted and not best.matches):
        if best.reading.separator:
            best.reading.below(best.line)  # which names a stray quote that hides the header
        leading = [column.header for column in columns][:HEADERS_SUGGESTED]
        names = " or ".join(f'"{name}"' for name in missing or leading)
        others = listing(filter(None, best.line.cells))
        hint = "".join(f". It {note}" for note in best.reading.notes)
        raise InputError(f"has no column {names}; its columns are: {others}{hint}")
    fitting = [h for h in headers if h.matches and required.keys() <= set(map(plain, h.line.cells))]
    if best.reading.sheet and len(fitting) > 1:
        sheets = listing(f'"{header.reading.sheet}"' for header in fitting)
        raise InputError(f'has these columns on the sheets {sheets}; choose one with sheet = "..."')
    return best.reading, best.line
