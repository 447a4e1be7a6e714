"""z-Tree's raw output, in which each period adds its tables, with their headers, to one file.

Every line starts with the session, the treatment's number and the table's name.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from acesim.base.errors import Fault, InputError, listing
from acesim.tables.cells import Cells
from acesim.tables.columns import plain
from acesim.tables.grid import Grid, Line, Reading

SESSION, TREATMENT, TABLE, FIRST_VARIABLE = range(4)
NO_VALUE = "-"


class _Record(NamedTuple):
    row: int
    cells: dict[str, str]  # by variable, since a later period may have more of them


def is_ztree(reading: Reading) -> bool:
    return any(_is_header(line, "globals") or _is_header(line, "subjects") for line in reading.head)


def _is_header(line: Line, table: str) -> bool:
    cells = line.cells
    return cells[TABLE : FIRST_VARIABLE + 1] == [table, "Period"] and cells[TREATMENT].isdecimal()


def subjects_table(reading: Reading, treatment: int | None, actions: Sequence[str]) -> Reading:
    """One treatment's, as a plain table. `actions` are the headers that the choice may have."""
    treatments = _treatments(reading)
    if not treatments:
        raise InputError('is from z-Tree, but has no rows of its table "subjects"')
    number, notes = _chosen(treatments, treatment, actions)
    records = treatments[number]
    names = _variables(records)
    header = Line(records[0].row - 1, names)
    columns = ([record.cells.get(name, "") for record in records] for name in names)
    grid = Grid(
        np.array([record.row for record in records]),
        [Cells(pa.array(column, pa.string())) for column in columns],
    )
    # z-Tree writes a decimal point in every country, which is what "," lets the reader assume.
    separator = ";" if reading.separator == ";" else ","
    return Reading([header], lambda _: grid, separator=separator, notes=(*reading.notes, *notes))


def _treatments(reading: Reading) -> dict[int, list[_Record]]:
    found: dict[int, list[_Record]] = {}
    names: list[str] = []
    for line in reading.lines():
        cells = line.cells
        if _is_header(line, "subjects"):
            names = cells[FIRST_VARIABLE : line.width]
        elif cells[TABLE:FIRST_VARIABLE] == ["subjects"]:
            values = ["" if cell == NO_VALUE else cell for cell in cells[FIRST_VARIABLE:]]
            is_cut_short = bool(reading.separator) and len(values) < len(names)
            if is_cut_short or any(values[len(names) :]) or not cells[TREATMENT].isdecimal():
                problem = "does not fit the header above it; restore the file as z-Tree saved it"
                raise InputError([Fault(f"row {line.number}", problem)])
            own = {"Session": cells[SESSION], **dict(zip(names, values, strict=False))}
            if "Session" not in names and "session" in map(plain, names):
                del own["Session"]  # the treatment has a variable of its own for that
            found.setdefault(int(cells[TREATMENT]), []).append(_Record(line.number, own))
    return found


def _variables(records: list[_Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.cells))


def _chosen(
    treatments: dict[int, list[_Record]], wanted: int | None, actions: Sequence[str]
) -> tuple[int, list[str]]:
    """A treatment without the choice, such as a welcome or a quiz, is not in question."""
    if wanted is not None:
        if wanted not in treatments:
            raise InputError(f"has no treatment {wanted}; choose from: {_described(treatments)}")
        return wanted, []
    sought = set(map(plain, actions))
    played = {n: own for n, own in treatments.items() if sought & set(map(plain, _variables(own)))}
    if len(played or treatments) > 1:
        raise InputError(
            f"has several treatments: {_described(played or treatments)}. Choose one with "
            "--treatment N (in Python, treatment=N)"
        )
    (number,) = played or treatments
    note = f"has the choices in treatment {number} alone, so the others are left out"
    return number, [note] * (len(treatments) > 1)


def _described(treatments: dict[int, list[_Record]]) -> str:
    periods = {n: len({own.cells["Period"] for own in rows}) for n, rows in treatments.items()}
    return listing(f"{n} ({count} period{'s' * (count != 1)})" for n, count in periods.items())
