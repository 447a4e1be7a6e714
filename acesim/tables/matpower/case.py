"""The matrices of a case file, in version 2 of MATPOWER's format."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from acesim.base.errors import InputError
from acesim.tables.grid import check_size
from acesim.tables.matpower.statements import Statement, refusal, statements

# The columns that each matrix must have, as MATPOWER's manual names them.
HEADERS = {
    "bus": "bus_i type Pd Qd Gs Bs area Vm Va baseKV zone",
    "gen": "bus Pg Qg Qmax Qmin Vg mBase status Pmax Pmin",
    "branch": "fbus tbus r x b rateA rateB rateC ratio angle status",
    "gencost": "model startup shutdown n",
    "dcline": "fbus tbus status",
}
# Fields that change MATPOWER's own optimal power flow.
OF_THE_USER = {"A": "constraints", "N": "costs", "if": "interface limits", "reserves": "reserves"}
NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][+-]?\d+)?|inf|nan)", re.I | re.ASCII)
SAVE_IT = "The file is read and never run, so load it in MATPOWER and write it out with savecase"


class Record(NamedTuple):
    """One row of a matrix."""

    matrix: str
    line: int
    numbers: list[float]

    def number(self, header: str, may_be_infinite: bool = False) -> float:
        value = self.numbers[HEADERS[self.matrix].split().index(header)]
        if value != value or (abs(value) == np.inf and not may_be_infinite):
            raise refusal(self.line, f"has {value} for {header}; give a finite number")
        return value

    def whole(self, header: str) -> int:
        if not (value := self.number(header)).is_integer() or abs(value) > 1e15:
            raise refusal(self.line, f"has {value:g} for {header}; give a whole number")
        return int(value)


@dataclass
class CaseFile:
    """`fields` has the last statement that defines each."""

    name: str
    fields: dict[str, Statement]

    @classmethod
    def of(cls, text: str) -> "CaseFile":
        found = list(_until_the_end(text))
        names = (re.match(r"(\w+)\.bus=", own.outline) for own in found)
        if (name := next((own[1] for own in names if own), None)) is None:
            raise InputError(
                "defines no mpc.bus, so it is no MATPOWER case of version 2. To convert one of "
                "version 1, load it in MATPOWER and write it out with savecase"
            )
        case = cls(name, {})
        for statement in found:
            case._take(statement)
        version = case.fields.get("version")
        if version and version.outline.partition("=")[2].strip("'") != "2":
            raise refusal(version.line, "must give the version as '2', the only one that is read")
        return case

    def _take(self, statement: Statement) -> None:
        """Code is passed over only if it plainly leaves what is read as it is."""
        target, is_assigned, value = statement.outline.partition("=")
        if statement.outline in ("define_constants", "clear", "clc", "end", "endfunction"):
            return
        if not (is_assigned and re.fullmatch(r"[\w.(){}\[\]]+", target)) or re.match(
            r"(if|for|while|switch)\b", target
        ):
            raise refusal(statement.line, f"is code, which might change the case. {SAVE_IT}")
        variable, field = [*re.split(r"[.({]", target), ""][:2]
        is_among = target == "[]" and any(self.name in cells for _, cells in statement.rows)
        if variable != self.name and not is_among:
            return
        if field in HEADERS:
            is_data = target == f"{self.name}.{field}" and value == "[]"
        elif field == "baseMVA":
            is_data = target == f"{self.name}.{field}" and bool(NUMBER.fullmatch(value))
        else:
            is_data = bool(field) or (
                value in ("struct", "struct()") and not statement.rows and not self.fields
            )
        if not is_data:
            what = f"{self.name}.{field}" if field else self.name
            raise refusal(statement.line, f"works out or changes {what} by code. {SAVE_IT}")
        self.fields[field] = statement

    @property
    def base(self) -> float:
        """In MVA."""
        if (given := self.fields.get("baseMVA")) is None:
            raise InputError(
                f"has no {self.name}.baseMVA; add it, as in {self.name}.baseMVA = 100;"
            )
        if not 0 < (base := _number(given.outline.partition("=")[2], given.line)) < np.inf:
            raise refusal(given.line, "must give a baseMVA of more than 0")
        return base

    def records(self, matrix: str) -> list[Record]:
        """None for a matrix that the file lacks."""
        rows = self.fields[matrix].rows if matrix in self.fields else []
        check_size(len(rows), len(rows[0][1]) if rows else 0)
        found: list[Record] = []
        for line, cells in rows:
            if "," in cells:
                _check_commas(line, cells)
            numbers = [_number(cell, line) for cell in cells if cell != ","]
            if len(numbers) < len(headers := HEADERS[matrix].split()):
                problem = f"a row of {self.name}.{matrix} needs at least {' '.join(headers)}"
                raise refusal(line, f"has {len(numbers)} numbers, but {problem}")
            # A row of costs says how many numbers it has.
            if found and matrix != "gencost" and len(numbers) != len(found[0].numbers):
                first = f"row {found[0].line} has {len(found[0].numbers)}"
                raise refusal(line, f"has {len(numbers)} numbers, but {first}; make them alike")
            found.append(Record(matrix, line, numbers))
        return found

    @property
    def notes(self) -> list[str]:
        notes = [
            f"has {what} of its own in {self.name}.{field}, which are not read"
            for field, what in OF_THE_USER.items()
            if field in self.fields
        ]
        if rows := [own.line for own in self.records("dcline") if own.number("status") > 0]:
            notes.append(
                f"has {len(rows)} DC line(s) in service, from row {rows[0]}. They are left out, as "
                "MATPOWER does unless it is told otherwise"
            )
        return notes


def _until_the_end(text: str) -> list[Statement]:
    """Of the file's first function, without its heading."""
    found = []
    for place, statement in enumerate(statements(text)):
        if not re.match(r"(function|return)\b", statement.outline):
            found.append(statement)
        elif place:
            break
    return found


def _check_commas(line: int, cells: list[str]) -> None:
    """Where commas part only some numbers, they may be decimal marks, and shift the others."""
    pairs = list(pairwise(cells))
    if cells[0] == "," or (",", ",") in pairs:
        raise refusal(line, "has no number before a comma; fill it in")
    if any("," not in pair for pair in pairs):
        problem = "has commas between only some of its numbers; write decimals with a point"
        raise refusal(line, f"{problem}, and put commas between all numbers or none")


def _number(cell: str, line: int) -> float:
    if not NUMBER.fullmatch(cell):
        raise refusal(line, f'has "{cell[:40]}", which is not a plain number; write its value')
    return float(cell.lower().replace("d", "e"))
