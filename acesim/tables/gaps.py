"""Finds the empty rows of a series that may be rounds, so that later ones would shift."""

import re
from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Bools, Integers
from acesim.tables.cells import Cells

COUNTER = re.compile(r"hour|period|round|step|time|day|week|month|year|stunde|heure|hora|^[thn#]?$")


class Empty(NamedTuple):
    rows: Integers
    is_blank: Bools  # a line without even the separators that a spreadsheet writes


def missing_rounds(rows: Integers, empty: Empty, others: list[tuple[str, Cells]]) -> Integers:
    """The first row of each such gap. `others` are the columns that are not read as numbers."""
    candidates = empty.rows[~empty.is_blank] if others else empty.rows
    candidates = candidates[(candidates > rows[0]) & (candidates < rows[-1])]
    after, first = np.unique(np.searchsorted(rows, candidates), return_index=True)
    steps = np.diff(rows)
    if not len(after) or (len(after) == len(steps) > 1 and (steps == 2).all()):
        return candidates[:0]  # an empty row after every one
    is_labelled = False
    for header, column in others:
        values = column.figures().either
        if np.isnan(values).all():
            is_labelled |= bool(column.filled().all())
            continue
        rises = np.diff(values)
        elsewhere = np.delete(rises, after - 1)
        step = np.median(elsewhere) if len(elsewhere) else 1
        is_steady = len(elsewhere) > 2 and (elsewhere == step).mean() > 0.7
        if step > 0 and (is_steady or COUNTER.search(header.casefold())):
            # A count that starts again, as hours do each day, should do so from its usual end.
            ends_early = values[after - 1] < np.nanmax(values)
            starts_late = values[after] > np.nanmin(values)
            rise = rises[after - 1]
            return candidates[first][
                np.where(rise < 0, ends_early | starts_late, rise > 1.5 * step)
            ]
    return candidates[:0] if is_labelled else candidates[first]
