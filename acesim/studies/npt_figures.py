"""Sets a table of figures for the NPT cells beside ours."""

import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from acesim.analysis.as_text import MISSING, with_margin
from acesim.base.errors import Fault, InputError, listing
from acesim.base.estimate import Estimate
from acesim.report.text import Section, TextTable
from acesim.studies.npt_cells import SHOWN, Cell, Cells
from acesim.tables.reader import Column, read_table

# Half the last digit of a figure given to three decimals.
ROUNDING = 0.0005

COLUMNS = {
    **{key: Column(key, key not in Cell._fields[:2], True, True) for key in Cell._fields},
    **{key: Column(key, True) for key in ("runs", *SHOWN, *(f"{key}_sd" for key in SHOWN))},
}


class Figure(NamedTuple):
    cell: Cell
    measure: str
    mean: float
    sd: float | None
    runs: float | None

    def gap(self, ours: Estimate) -> float | None:
        """Our mean less this one, in combined standard errors; None if there is no spread to use.

        The two variances are pooled, as they are equal if the two agree. In a cell whose
        efficiency is 100 in nearly every run, one sample alone often shows no spread at all.
        """
        if self.sd is None or self.runs is None or ours.n < 2:
            return None
        squares = (self.runs - 1) * self.sd**2 + (ours.n - 1) * ours.sd**2
        error = math.sqrt(squares / (self.runs + ours.n - 2) * (1 / self.runs + 1 / ours.n))
        return (ours.mean - self.mean) / math.hypot(error, ROUNDING)


def read_figures(path: Path, known: Collection[Cell]) -> list[Figure]:
    figures: list[Figure] = []
    faults: list[Fault] = []
    first_row: dict[Cell, int] = {}
    for row in read_table(path, COLUMNS):
        values: dict[str, Any] = row.values
        names = [values[key].casefold().replace(" ", "-") for key in Cell._fields[:2]]
        named = (*names, *(values[key] for key in Cell._fields[2:]))
        cell = next((cell for cell in known if cell == named), None)
        place = f"row {row.number}"
        if cell is None:
            faults.append(Fault(place, _not_a_cell(named, known)))
        elif first_row.setdefault(cell, row.number) != row.number:
            faults.append(Fault(place, f"repeats the cell of row {first_row[cell]}"))
        elif values.get("runs", 1) < 1:
            faults.append(Fault(place, "runs must be at least 1"))
        else:
            figures += [
                Figure(cell, key, values[key], values.get(f"{key}_sd"), values.get("runs"))
                for key in SHOWN
                if key in values
            ]
    if not figures and not faults:
        faults.append(Fault("", f"has no figures; fill in any of the columns {listing(SHOWN)}"))
    if faults:
        raise InputError(faults, str(path))
    return figures


def _not_a_cell(named: tuple[Any, ...], known: Collection[Cell]) -> str:
    for place, key in enumerate(Cell._fields[:2]):
        options = dict.fromkeys(str(cell[place]) for cell in known)
        if named[place] not in options:
            return f'unknown {key} "{named[place]}"; choose from: {listing(options)}'
    sizes = dict.fromkeys("({}, {}, {}, {})".format(*cell[2:]) for cell in known)
    return f"is no cell; ({listing(Cell._fields[2:])}) must be one of: {listing(sizes)}"


def gaps(figures: list[Figure], cells: Cells) -> Iterator[tuple[Figure, float]]:
    for figure in figures:
        gap = figure.gap(cells.estimate(figure.cell, figure.measure))
        if gap is not None:
            yield figure, gap


def side_by_side(figures: list[Figure], cells: Cells, name: str) -> Section:
    rows = []
    for figure in figures:
        ours, (words, digits) = cells.estimate(figure.cell, figure.measure), SHOWN[figure.measure]
        gap = figure.gap(ours)
        rows.append(
            [
                f"{figure.cell}, {figure.cell.rule}",
                words,
                f"{figure.mean:g}",
                with_margin(ours.mean, ours.margin, digits),
                f"{ours.mean - figure.mean:+z.{digits}f}",
                MISSING if gap is None else f"{gap:+z.1f}",
            ]
        )
    header = ["Cell", "Measure", "File", "acesim", "Gap", "z"]
    note = "z is the gap in combined standard errors; it needs the file's runs and _sd columns."
    return Section(f"Against {name}", tables=[TextTable("", header, rows, note, text_columns=2)])
