"""Sorts the rows of a table into subjects' histories, and finds whom each met."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from acesim.base.errors import Fault
from acesim.estimation.columns import Table, how_to_name
from acesim.tables.reader import Row

Cells = tuple[str | float, ...]


class Subject(NamedTuple):
    name: Cells
    rows: list[Row]  # in the order of its rounds


def round_of(table: Table, row: Row) -> float:
    return float(row.values[table.headers["round"][0]])


def subjects_in(table: Table) -> list[Subject]:
    """Sessions and letter case part subjects only where they would otherwise repeat a round."""
    _check_filled(table)
    keys = ["run", "trader"] if table.is_by_run else ["subject"]
    subjects, repeats = list[Subject](), math.inf
    for by, any_case in product([keys, ["session", *keys]], [True, False]):
        found = _grouped(table, by, any_case)
        if (fewer := _repeats(table, found)) < repeats:
            subjects, repeats = found, fewer
        if not repeats:
            break
    faults = [fault for subject in subjects for fault in _breaks(table, subject)]
    if repeats > len(table.rows) / 10:
        how = how_to_name("subject", "Session", *table.headers["subject"][-1:] or ["Subject"])
        faults.insert(0, Fault("", f"if several subjects share each name, part them with {how}"))
    if faults:
        raise table.refusal(faults)
    table.notes.extend(_handovers(table, subjects)[:1])
    return subjects


def _handovers(table: Table, subjects: list[Subject]) -> list[str]:
    """A slip in a name parts one history into two, with no gap in either."""
    ends = {round_of(table, own.rows[-1]) + 1: own for own in subjects}
    return [
        f'{table.source} has the subject "{_name(ends[first])}" until round {first - 1:g} and '
        f'"{_name(own)}" from then on. They are taken to be two; if not, give them one name.'
        for own in subjects
        if (first := round_of(table, own.rows[0])) in ends
    ]


def _name(subject: Subject) -> str:
    return " ".join(map(str, subject.name))


def _check_filled(table: Table) -> None:
    """Cells of actions are left to their reader, since not every trader fills them all."""
    who = "run" if table.is_by_run else "subject"
    keys = (who, "round", "group", "payoff", "trader", "session")
    needed = [header for key in keys for header in table.headers[key]]
    empty = [
        table.place(row.number, h) for row in table.rows for h in needed if h not in row.values
    ]
    if empty:
        raise table.refusal([Fault(place, "is empty; fill it in") for place in empty])


def _grouped(table: Table, keys: Sequence[str], any_case: bool) -> list[Subject]:
    headers = [header for key in keys for header in table.headers[key]]
    found: dict[Cells, list[Row]] = {}
    for row in table.rows:
        name = (str(row.values[header]) for header in headers)
        found.setdefault(tuple(map(str.casefold, name) if any_case else name), []).append(row)
    for rows in found.values():
        rows.sort(key=lambda row: round_of(table, row))
    return [Subject(tuple(rows[0].values[h] for h in headers), rows) for rows in found.values()]


def _repeats(table: Table, subjects: list[Subject]) -> int:
    return sum(len(rows) - len({round_of(table, row) for row in rows}) for _, rows in subjects)


def _breaks(table: Table, subject: Subject) -> Iterator[Fault]:
    who = f'subject "{_name(subject)}"'
    for before, row in pairwise(subject.rows):
        last, this = round_of(table, before), round_of(table, row)
        if this == last:
            problem = f"repeats round {this:g} of {who}, from {table.place(before.number)}"
            yield Fault(table.place(row.number), problem)
        elif this != last + 1:
            problem = f"{who} jumps from round {last:g} to {this:g}; every round is needed"
            yield Fault(table.place(row.number), problem)


def groups_in(table: Table, size: int) -> list[list[Row]]:
    """The rows of those who played each other in a round, who must be `size` in number."""
    # With a subject named by session and seat, the session names its group too.
    headers = [*table.headers["subject"][:-1], *table.headers["session"]]
    headers += [*table.headers["group"], *table.headers["round"]]
    groups: dict[Cells, list[Row]] = {}
    for row in table.rows:
        groups.setdefault(tuple(row.values[header] for header in headers), []).append(row)
    if odd := [rows for rows in groups.values() if len(rows) != size]:
        problem = (
            f"has {len(odd[0])} subject(s) in its group in this round, but the scenario has {size} "
            f"traders; {len(odd):,} group(s) are of the wrong size. If the column does not say who "
            f"met whom, leave it out with {how_to_name('group')}"
        )
        raise table.refusal(
            [Fault(table.place(odd[0][0].number, table.headers["group"][-1]), problem)]
        )
    return list(groups.values())
