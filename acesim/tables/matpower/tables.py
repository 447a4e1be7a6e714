"""A case as tables of lines, sellers, buyers and buses, whose headers are a scenario's keys."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from math import isinf
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from acesim.base import limits
from acesim.base.errors import InputError
from acesim.base.in_file import InFile
from acesim.tables.cells import Cells
from acesim.tables.columns import Column, plain
from acesim.tables.grid import Grid, Line, Reading
from acesim.tables.matpower.case import CaseFile, Record
from acesim.tables.matpower.costs import blocks_of
from acesim.tables.matpower.statements import refusal
from acesim.tables.opening import table_of
from acesim.tables.table import Table
from acesim.tables.text import decoded, read_bytes

ISOLATED, USUAL_BASE = 4, 100
UNLIMITED = 1e9  # MW, for Inf
# The columns that must be read, unless they have only these values.
HARMLESS = {
    **dict.fromkeys(("min_output", "cost_slope", "limit", "shift"), (0,)),
    **{"tap": (0, 1), "in_service": (1,)},
}

Rows = Iterator[tuple[int, dict[str, Any]]]
"""Each with its line in the file."""


class _Network:
    def __init__(self, case: CaseFile) -> None:
        self.case, self.notes = case, case.notes
        self._buses: dict[int, Record] = {}
        for row in case.records("bus"):
            if (first := self._buses.setdefault(number := row.whole("bus_i"), row)) is not row:
                raise refusal(row.line, f"repeats bus {number} of row {first.line}; renumber one")

    def _at(self, row: Record, header: str) -> dict[str, Any] | None:
        """The columns of the bus that a row names. None if it is isolated."""
        if (bus := self._buses.get(number := row.whole(header))) is None:
            raise refusal(row.line, f"names bus {number}, which {self.case.name}.bus does not have")
        if bus.number("type") == ISOLATED:
            return None
        return {"bus": number, "area": bus.number("area"), "zone": bus.number("zone")}

    def buses(self) -> Rows:
        for row in self._buses.values():
            if at := self._at(row, "bus_i"):
                yield row.line, {"name": at.pop("bus"), **at}

    def buyers(self) -> Rows:
        for number, row in self._buses.items():
            # At a voltage of 1, a shunt takes Gs.
            if (at := self._at(row, "bus_i")) and (load := row.number("Pd") + row.number("Gs")):
                yield row.line, {"name": f"load-{number}", **at, "capacity": load}

    def lines(self) -> Rows:
        seen, scale = Counter[str](), USUAL_BASE / self.case.base
        for row in self.case.records("branch"):
            start, end = self._at(row, "fbus"), self._at(row, "tbus")
            if not (start and end):
                continue
            seen[name := f"{start['bus']}-{end['bus']}"] += 1
            limit = row.number("rateA", may_be_infinite=True)
            keys = {
                "name": name if seen[name] == 1 else f"{name}-{seen[name]}",
                "from": start["bus"],
                "to": end["bus"],
                "reactance": row.number("x") * scale,
                "limit": 0.0 if limit == np.inf else max(limit, -UNLIMITED),
                "tap": row.number("ratio"),
                "shift": row.number("angle"),
                "in_service": int(row.number("status") != 0),
            }
            yield row.line, keys

    def sellers(self) -> Rows:
        costs = self.case.records("gencost")  # any further rows are of reactive power
        for position, row in enumerate(self.case.records("gen"), 1):
            if row.number("status") <= 0 or not (at := self._at(row, "bus")):
                continue
            if position > len(costs):
                gencost = f"{self.case.name}.gencost"
                raise refusal(row.line, f"has no cost; give {gencost} a row for each generator")
            blocks = blocks_of(
                costs[position - 1], *(self._output(row, h) for h in ("Pmin", "Pmax"))
            )
            name = f"gen-{position}"
            for number, block in enumerate(blocks, 1):
                names = {"name": f"{name}-{number}", "owner": name} if blocks[1:] else {}
                yield row.line, {"name": name, "owner": "", **names, **at, **block._asdict()}

    def _output(self, row: Record, header: str) -> float:
        if not isinf(output := row.number(header, may_be_infinite=True)):
            return output
        self.notes.append(f"has an infinite {header}, which is read as {UNLIMITED:,.0f} MW")
        return float(np.copysign(UNLIMITED, output))

    def meant_by(self, keys: Collection[str]) -> Callable[[], Rows]:
        if "from" in keys and "to" in keys:
            return self.lines
        if "cost" in keys or "value" in keys:
            return self.sellers if "cost" in keys else self.buyers
        if "name" in keys and "rule" not in keys:
            return self.buses
        raise InputError("is a MATPOWER case, which has only lines, buses, sellers and buyers")


def case_table(
    path: Path, columns: Mapping[str, Column], how: InFile, keys: Collection[str]
) -> Table:
    """`keys` are all that the rows can have, and those that the user has said to ignore."""
    if how.sheet is not None:
        raise InputError("has no sheets, since it is not a workbook")
    # Only comments can be other than ASCII, so the encoding needs no note.
    text, _ = decoded(read_bytes(path, limits.TABLE_BYTES), path, how.encoding)
    network = _Network(CaseFile.of(text))
    if not (rows := list((meant := network.meant_by(keys))())):
        raise InputError(f"has no {meant.__name__}")
    headers = list(rows[0][1])
    cells = [Cells(pa.array([row[header] for _, row in rows])) for header in headers]
    grid = Grid(np.array([line for line, _ in rows]), cells)
    notes = tuple(dict.fromkeys(network.notes))
    reading = Reading([Line(0, headers)], lambda _: grid, notes=notes, has_only_data=True)
    table = table_of([reading], str(path), columns, how, limits.TABLE_ROWS)
    used = {plain(own) for own in (*keys, *(column.header for column in columns.values()))}
    _check_unused(table, [header for header in headers if plain(header) not in used])
    return table


def _check_unused(table: Table, headers: list[str]) -> None:
    if "fixed_cost" in headers and table.numbers("fixed_cost").any():
        table.notes.append("has fixed costs, which this market leaves out")
    matter = {h: ~np.isin(table.numbers(h), HARMLESS[h]) for h in headers if h in HARMLESS}
    if lost := [header for header, rows in matter.items() if rows.any()]:
        at, ignored = matter[lost[0]].argmax(), ", ".join(f'{own} = ""' for own in lost)
        raise refusal(
            table.rows[at],
            f"has {lost[0]} = {table.numbers(lost[0])[at]:g}, but this market has no key for that. "
            f"To do without, add columns = {{ {ignored} }}",
        )
