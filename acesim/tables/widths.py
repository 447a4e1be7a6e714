"""Finds the rows of a text table whose cells a stray separator may have shifted."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Integers
from acesim.base.errors import listing
from acesim.tables.grid import Grid, Line


class Widths(NamedTuple):
    too_long: Bools
    in_doubt: Bools  # like the others, they end with a separator that the header lacks
    too_short: Bools


def widths_of(grid: Grid, header: Line, read: Collection[int], needed: Collection[int]) -> Widths:
    """`read` are the places of the wanted columns, and `needed` of those that are never empty."""
    none = np.zeros(len(grid.rows), np.bool_)
    if grid.counts is None or grid.overflows is None:
        return Widths(none, none, none)
    counts, last = grid.counts, header.width - 1
    usual = int(np.bincount(counts).argmax())
    padded = (counts > header.width) & ~((counts == usual) & (usual == len(header.cells)))
    in_doubt = none
    if last in needed:
        padded = none  # a shift would have pushed its value past the header
    elif (counts == usual).all() and padded.all() and (last in read or not _is_split(grid)):
        padded, in_doubt = none, padded
    return Widths(grid.overflows | padded, in_doubt, counts < header.width)


def _is_split(grid: Grid) -> bool:
    """Whether the last column may have been empty, and now holds the end of a number."""
    if len(grid.rows) == 1 or len(grid.columns) == 1:
        return True
    start, end = grid.columns[-2:]
    return bool((start.matching(r"^-?\d{1,3}$") & end.matching(r"^\d{3}(\.\d+)?$")).all())


def notes_on(widths: Widths, kept: Bools, rows: Integers) -> list[str]:
    notes = []
    if widths.in_doubt.any():
        notes.append("has one or more empty cells past the header in every row; they are ignored")
    if len(short := rows[widths.too_short & kept]):
        notes.append(
            f"has fewer cells than its header in row(s) {listing(map(str, short[:20]))}; "
            "their last columns are taken as empty"
        )
    return notes
