"""A table of choices, and the columns that it may have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from acesim.base.errors import Fault, InputError
from acesim.estimation.otree import Origin
from acesim.tables.reader import Row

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
    notes: list[str]
    origins: Sequence[Origin] = ()  # by a row's number, if the file has many rounds to a row

    @property
    def is_by_run(self) -> bool:
        """Whether it is laid out as acesim records play, with a row for each trader of a run."""
        return bool(self.headers["run"] and self.headers["trader"] and not self.headers["subject"])

    def cells(self, row: Row, key: str) -> tuple[str | float, ...]:
        return tuple(row.values[header] for header in self.headers[key])

    def row_name(self, number: int) -> str:
        if not self.origins:
            return str(number)
        return f"{self.origins[number].row} (round {self.origins[number].round})"

    def place(self, number: int, *headers: str) -> str:
        """Of a row, or of its cells under these headers, as the user sees the file."""
        if not headers:
            return f"row {self.row_name(number)}"
        if self.origins:
            number, _, written = self.origins[number]
            headers = tuple(written.get(header, header) for header in headers)
        return f"row {number}, column " + ", ".join(f'"{header}"' for header in headers)

    def refusal(self, faults: str | Sequence[Fault]) -> InputError:
        return InputError(faults, self.source)
