"""Chooses the rows that `only` asks for."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from acesim.base.arrays import Bools
from acesim.base.errors import Fault, InputError, listing
from acesim.tables.cells import Cells, written
from acesim.tables.grid import Grid
from acesim.tables.table import UNCALCULATED

SLIP, VALUES_COMPARED = 0.75, 10_000


def chosen_rows(
    grid: Grid, only: Mapping[str, Any], places: Mapping[str, int], decimal: str | None
) -> tuple[Bools, list[str]]:
    """Which rows match, and notes of the values that none has."""
    kept, notes = np.ones(len(grid.rows), np.bool_), []
    for header, given in only.items():
        column, values = grid.columns[places[header]], _listed(given)
        if column.uncalculated is not None and column.uncalculated.any():
            place = f'row {grid.rows[column.uncalculated][0]}, column "{header}"'
            raise InputError([Fault(place, UNCALCULATED)])
        texts, which = column.distinct()
        matches = _matches(texts, values, decimal)
        matched = np.any(matches, axis=0)
        others = [texts[place] for place in np.flatnonzero(~matched)[:VALUES_COMPARED]]
        for value in (own for own, found in zip(values, matches, strict=True) if not found.any()):
            problem = f'has no row with "{written(value)}" in the column "{header}"'
            if like := _slip_for(written(value), others):
                raise InputError(f'{problem}; did you mean "{like}"?')
            if not matched.any():
                raise InputError(f"{problem}; choose from: {listing(filter(None, texts))}")
            notes.append(problem)
        kept &= matched[which]
    if not kept.any():
        raise InputError(f"has no row that matches all of {listing(only)}; ask for less in `only`")
    return kept, notes


def might_be_chosen(grid: Grid, only: Mapping[str, Any]) -> Bools:
    """Of rows whose cells have shifted, and so cannot be told by their columns."""
    cells = zip(*(column.text().to_pylist() for column in grid.columns), strict=True)
    sought = [[_folded(written(value)) for value in _listed(given)] for given in only.values()]
    lines = (_folded("".join(row)) for row in cells)
    return np.array(
        [all(any(v in line for v in own) for own in sought) for line in lines], np.bool_
    )


def _listed(given: Any) -> tuple[Any, ...]:
    return given if isinstance(given, tuple) else (given,)


def _folded(text: str) -> str:
    return "".join(text.replace('"', "").split()).casefold()


def _matches(texts: list[str], values: tuple[Any, ...], decimal: str | None) -> list[Bools]:
    """For each value, which of the texts are it. The number 1 is also 1.0 and 01."""
    folded = np.array([*map(_folded, texts)], object)
    matches = [folded == _folded(written(value)) for value in values]
    numeric = [place for place, value in enumerate(values) if type(value) in (int, float)]
    if numeric:
        bare = Cells.of([text.replace('"', "") for text in texts])
        figures = bare.under(decimal) if decimal else bare.figures().either
        for place in numeric:
            matches[place] |= figures == values[place]
    return matches


def _slip_for(value: str, others: list[str]) -> str | None:
    """Zone 3 is no slip for Zone 1."""
    digits = re.findall(r"\d", value)
    alike = {_folded(own): own for own in others if re.findall(r"\d", own) == digits}
    close = difflib.get_close_matches(_folded(value), alike, 1, SLIP)
    return alike[close[0]] if close else None
