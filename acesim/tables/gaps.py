"""Finds the empty rows of a series that may be rounds, so that later ones would shift."""

import re
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.tables.cells import Cells

COUNTER = re.compile(r"hour|period|round|step|time|day|week|month|year|stunde|heure|hora|^[thn#]?$")


class Empty(NamedTuple):
    rows: Integers
    is_blank: Bools  # a line without even the separators that a spreadsheet writes


def missing_rounds(rows: Integers, empty: Empty, others: list[tuple[str, Cells]]) -> Integers:
    """The first row of each such gap. `others` are the columns that are not read as numbers."""
    candidates = empty.rows[~empty.is_blank] if others else empty.rows
    candidates = candidates[candidates < rows[-1]]
    after, first = np.unique(np.searchsorted(rows, candidates), return_index=True)
    steps = np.diff(rows)
    if not len(after) or (len(after) >= len(steps) > 1 and (steps == 2).all()):
        return candidates[:0]  # an empty row after every one
    is_labelled = False
    for header, column in others:
        values = column.figures().either
        if np.isnan(values).all():
            is_labelled |= bool(column.filled().all())
            continue
        rises = np.diff(values)
        elsewhere = np.delete(rises, after[after > 0] - 1)
        step = float(np.median(elsewhere)) if len(elsewhere) else 1
        is_steady = len(elsewhere) > 2 and (elsewhere == step).mean() > 0.7
        if step > 0 and (is_steady or COUNTER.search(header.casefold())):
            return candidates[first][_skips(values, after, step)]
    return candidates[:0] if is_labelled else candidates[first]


def _skips(counts: Floats, after: Integers, step: float) -> Bools:
    """One that starts again, as hours do each day, should do so from its usual end."""
    before, now = counts[after - 1], counts[after]
    is_cut = (before < np.nanmax(counts)) | (now > np.nanmin(counts))
    return np.where(
        after == 0, now == 2 * step, np.where(now < before, is_cut, now - before > 1.5 * step)
    )
