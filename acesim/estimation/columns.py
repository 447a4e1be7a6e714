"""Finds the columns of a table of choices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from acesim.core import limits
from acesim.core.errors import Fault, InputError, suggestion
from acesim.core.in_file import InFile
from acesim.tables.reader import Column, Row, name_of, read_table

# The headers that are looked for, in order, unless others are given. Most of those with a dot are
# oTree's.
HEADERS = {
    "subject": ("subject", "id", "participant", "participant.code"),
    "round": ("round", "period", "trial", "subsession.round_number"),
    "action": ("action", "choice", "player.action", "player.choice"),
    "rivals": ("rivals", "rival", "rival_action", "other_choice", "other.choice"),
    "group": ("group", "pair", "group.id_in_subsession"),
    "payoff": ("payoff", "profit", "player.payoff"),
    "trader": ("trader", "role", "player.role"),
    "session": ("session", "session.code"),
    "run": ("run",),
    "case": ("case",),
}
NUMERIC = ("round", "payoff", "case")

Columns = Mapping[str, str | Sequence[str]]


def how_to_name(key: str, *headers: str) -> str:
    """In words for both the command line and Python. No headers leave a column out."""
    listed = f'"{headers[0]}"' if len(headers) == 1 else str(list(headers)).replace("'", '"')
    return f'--column {key}={",".join(headers)} (in Python, columns={{"{key}": {listed}}})'


@dataclass(frozen=True)
class Table:
    """Cells are under their headers. A key has several headers, one, or none."""

    source: str
    rows: list[Row]
    headers: dict[str, list[str]]
    given: frozenset[str]  # the keys whose headers the user named

    @property
    def is_by_run(self) -> bool:
        """Whether it is laid out as acesim records play, with a row for each trader of a run."""
        return bool(self.headers["run"] and self.headers["trader"] and not self.headers["subject"])

    def cells(self, row: Row, key: str) -> tuple[str | float, ...]:
        return tuple(row.values[header] for header in self.headers[key])

    def refusal(self, faults: str | Sequence[Fault]) -> InputError:
        return InputError(faults, self.source)


def read_columns(source: Path | pd.DataFrame, given: Columns, sheet: str | None) -> Table:
    for key in given.keys() - HEADERS.keys():
        raise InputError(f'there is no column key "{key}"; {suggestion(key, HEADERS)}')
    named = {key: [own] if isinstance(own, str) else list(own or ()) for key, own in given.items()}
    usual = {key: own for key, own in HEADERS.items() if key not in named}
    # Each key's first header leads, since a refusal names the first few.
    sought = [(own[0], key) for key, own in usual.items()]
    sought += [(header, key) for key, own in usual.items() for header in own]
    columns = {header: Column(header, key in NUMERIC) for header, key in sought}
    for key, own in named.items():
        columns |= {header: Column(header, key in NUMERIC, required=True) for header in own}
    rows = read_table(source, columns, InFile(sheet=sheet), limits.SERIES_ROWS)
    present = {header for row in rows for header in row.values}.difference(*named.values())
    found = {key: [header for header in own if header in present][:1] for key, own in usual.items()}
    table = Table(name_of(source), rows, found | named, frozenset(named))
    for key in ("round", "action") if table.is_by_run else ("subject", "round", "action"):
        if not table.headers[key]:
            raise table.refusal(f'has no column "{key}"; name yours with {how_to_name(key, "X")}')
    return table


def place_of(row: int, header: str) -> str:
    return f'row {row}, column "{header}"'
