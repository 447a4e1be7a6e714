"""Finds a stray quote in a text table, which would join cells or swallow the rows below it."""

import re

from acesim.base.errors import Fault, InputError
from acesim.tables.numbers import is_a_number

QUOTED = rb'"(?:[^"]++|"")*+"'
LINE_END = re.compile(rb"\r\n?|\n")
REST_OF_LINE = re.compile(rb"[^\r\n]*")
FIX = 'delete it, or close it. In place of a ditto mark ("), repeat the value'


def without_space_before_quotes(content: bytes, separator: bytes) -> bytes:
    """People type `a, "b"`, but a quote counts only at the very start of a cell."""
    ends = re.escape(separator) + rb"\r\n"
    if not re.search(rb'"(?<=[ %b] ")' % ends, content) and not content.startswith(b' "'):
        return content
    return re.sub(rb"(?<![^%b]) *+(%b)" % (ends, QUOTED), rb"\1", content)


def check_quotes(content: bytes, separator: bytes, fewest_cells: int) -> None:
    """`fewest_cells` is what a line needs in order to pass for a row of the table."""
    if b'"' not in content:
        return
    ends = re.escape(separator) + rb"\r\n"
    cell_end = re.compile(rb"[ \t]*?(?:[%b]|\Z)" % ends)
    # Cells quoted within one line, and quotes inside a cell, such as the inches in 12".
    harmless = re.compile(
        rb'(?:[^"]*+(?:(?<=[^%b])"|"(?:[^"\r\n]++|"")*+"(?=[%b]|\Z)))*+[^"]*+' % (ends, ends)
    )
    quoted, start, breaks_in_cells = re.compile(QUOTED), 0, 0
    while (start := _end_of(harmless, content, start)) < len(content):
        end = _end_of(quoted, content, start)
        cell = content[start:end]
        breaks = len(LINE_END.findall(cell))
        if not cell or ((breaks or separator in cell) and not cell_end.match(content, end)):
            problem = f"has a quote that is not closed at the end of its cell; {FIX}"
        elif breaks and _holds_rows(content, start, end, separator, fewest_cells):
            problem = f"has a quote that takes the next {breaks:,} row(s) into one cell; {FIX}"
        else:
            start, breaks_in_cells = end, breaks_in_cells + breaks
            continue
        row = count_lines(content[:start]) - breaks_in_cells
        raise InputError([Fault(f"row {row}", problem)])


def count_lines(content: bytes) -> int:
    returns = content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0
    return content.count(b"\n") + returns + 1


def _end_of(pattern: re.Pattern[bytes], content: bytes, start: int) -> int:
    found = pattern.match(content, start)
    return found.end() if found else start


def _holds_rows(content: bytes, start: int, end: int, separator: bytes, fewest_cells: int) -> bool:
    """Whether a cell of several lines is a pair of ditto marks, or its lines are like rows."""
    inside = content[start + 1 : end - 1].strip(b" ")
    edges = separator + b"\r\n"
    if separator in inside and inside[0] in edges and inside[-1] in edges:
        return True
    first = content.rfind(b"\n", 0, start) + 1
    first = max(first, content.rfind(b"\r", first, start) + 1)
    lines = content[first : _end_of(REST_OF_LINE, content, end)].replace(b'"', b"").splitlines()
    wide = [cells for line in lines if len(cells := line.split(separator)) >= fewest_cells]
    return any(is_a_number(cell.decode().strip()) for cells in wide[1:] for cell in cells)
