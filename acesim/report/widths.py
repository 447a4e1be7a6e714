"""The cells of a table, their widths in characters, and how to cut it if it is too wide."""

import re
from dataclasses import dataclass, replace

from rich.cells import cell_len

GAP = 2  # between columns
# A longer word or figure may be broken, and a longer cell is prose.
LONGEST_UNBROKEN = 30
SHORTEST_LINE = {"text": 14, "prose": 20}
THEORY = "Theory"  # begins a row among the cases that is a theory's, whose name comes next


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # these are set to the left, and the figures after them to the right


def card_labels(table: Grid, row: list[str]) -> list[str]:
    """The headings of a row's cells, where it stands alone. A theory is no value of a swept key."""
    if row[0] == THEORY and table.text_columns > 1:
        return ["", "", *table.header[2:]]
    return table.header


def longest_line(text: str) -> int:
    return max(map(cell_len, text.split("\n")))


def _longest_word(text: str) -> int:
    return max(map(cell_len, re.split(r"\s", text)))


def least_widths(table: Grid) -> list[int]:
    """Of each column. Text and headings wrap between words, and a figure stays whole."""

    def least(cell: str, is_text: bool) -> int:
        whole, kind = longest_line(cell), kind_of(cell, is_text)
        if kind == "text" and not is_text:  # a name above figures, which may break at a hyphen
            return _longest_word(cell.replace("-", "- "))
        return max(_longest_word(cell), min(whole, SHORTEST_LINE.get(kind, whole)))

    widths = []
    for place, heading in enumerate(table.header):
        cells = (least(row[place], place < table.text_columns) for row in table.rows)
        widths.append(min(max([_longest_word(heading), *cells]), LONGEST_UNBROKEN) + GAP)
    return widths


def in_panels(table: Grid, room: int) -> list[Grid]:
    """Tables of at most that width, each with the columns of text and some of the figures."""
    widths, first = least_widths(table), table.text_columns
    if sum(widths) <= room or first >= len(widths):
        return [table]
    # Labels that take most of the room stand in the first panel, and only their first column later.
    repeated = first if sum(widths[:first]) < 0.6 * room else min(first, 1)
    panels: list[list[int]] = [list(range(min(first, repeated)))]
    for column in range(repeated, len(widths)):
        is_full = sum(widths[own] for own in (*panels[-1], column)) > room
        if is_full and len(panels[-1]) > repeated:
            panels.append(list(range(repeated)))
        panels[-1].append(column)
    return [
        replace(
            table,
            header=[table.header[own] for own in columns],
            rows=[
                [row[own] for own in columns]
                for row in table.rows
                if row[0] != THEORY or any(row[own] for own in columns if own >= first)
            ],
            text_columns=sum(own < first for own in columns),
        )
        for columns in panels
    ]


def kind_of(cell: str, is_text: bool) -> str:
    """How the page may wrap a cell, in keeping with those widths."""
    if _longest_word(cell) + GAP > LONGEST_UNBROKEN:
        return "long"
    if longest_line(cell) > LONGEST_UNBROKEN:
        return "prose"
    return "figure" if re.search(r"\d", cell) and not is_text else "text"
