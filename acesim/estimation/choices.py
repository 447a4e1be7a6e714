"""Seats the subjects of a table in a market, with what they and their rivals chose."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError, listing, suggestion
from acesim.cases.terms import TermsByRound
from acesim.core.actions import Actions
from acesim.core.naming import positions_of
from acesim.estimation.columns import Table, how_to_name
from acesim.estimation.decoding import Decoder, code_of, columns_for, rounding_of
from acesim.estimation.subjects import Subject, groups_in, round_of, subjects_in
from acesim.tables.reader import Row

Decode = Callable[[str, Actions, Sequence[str]], int]


@dataclass(frozen=True)
class Choices:
    """Arrays are [rounds, traders, runs]. A subject is a trader whose choices count."""

    actions: Integers
    counted: Bools
    payoffs: Floats | None
    rows: Integers  # of the table, where a choice is counted
    has_rivals: bool

    @property
    def runs(self) -> range:
        return range(self.actions.shape[2])

    @property
    def seats(self) -> list[int]:
        return np.flatnonzero(self.counted.any(axis=(0, 2))).tolist()


class _Seated(NamedTuple):
    rows: list[Row]
    seat: int
    run: int
    first: int  # the place of its first round


class _Cells(NamedTuple):
    """Where the table has the action that belongs at [round, seat, run]."""

    place: tuple[int, int, int]
    row: Row
    headers: Sequence[str]


def read_choices(
    table: Table,
    terms: TermsByRound,
    names: Mapping[Any, Any],
    roles: Mapping[Any, str],
    traders: str | Sequence[str],
) -> Choices:
    """A table by run keeps its runs. In any other, each subject has a run of its own."""
    market = terms.first
    chosen, count = positions_of(market, traders), len(market.traders)
    if table.is_by_run or count == 1:
        table = replace(table, headers=table.headers | {"rivals": [], "group": []})
    elif table.headers["rivals"]:
        table = replace(table, headers=table.headers | {"group": []})
    seated = _seat(table, terms, roles, chosen)
    rounds = max(own.first + len(own.rows) for own in seated)
    shape = (rounds, count, max(own.run for own in seated) + 1)
    if math.prod(shape) > limits.SEATED_CHOICES:
        most = f"{limits.SEATED_CHOICES:,}"
        raise table.refusal(f"has rounds × traders × subjects past the limit of {most}")
    present, rows, payoffs = np.zeros(shape, bool), np.zeros(shape, np.int64), np.zeros(shape)
    for own in seated:
        stretch = slice(own.first, own.first + len(own.rows)), own.seat, own.run
        present[stretch], rows[stretch] = True, [row.number for row in own.rows]
        payoffs[stretch] = [sum(map(float, table.cells(row, "payoff"))) for row in own.rows]
    counted = present & (np.isin(range(count), chosen)[:, None] | (not chosen))
    if not counted.any():
        raise table.refusal(f"has no choices of {listing(market.traders[s].name for s in chosen)}")
    is_whole = table.is_by_run and "rivals" not in table.given and (present == present[:, :1]).all()
    has_rivals = bool(is_whole or table.headers["rivals"] or table.headers["group"] or count == 1)
    if not has_rivals and not table.headers["payoff"]:
        raise table.refusal(
            "has neither the rivals' actions nor the payoff; name a column for rivals, group or "
            f"payoff, as in {how_to_name('rivals', 'X')}"
        )
    actions = _actions(table, terms, seated, names, shape)
    return Choices(actions, counted, payoffs if table.headers["payoff"] else None, rows, has_rivals)


def _seat(
    table: Table, terms: TermsByRound, roles: Mapping[Any, str], chosen: list[int]
) -> list[_Seated]:
    subjects, runs = subjects_in(table), dict[object, int]()
    if table.headers["trader"]:
        seats = _seats_by_role(table, terms, subjects, roles)
    elif len(chosen) > 1:
        raise table.refusal("has no column for each subject's role, so name just one trader")
    else:
        seats = (chosen or [0]) * len(subjects)
    seated = []
    for (name, rows), seat in zip(subjects, seats, strict=True):
        first = round_of(table, rows[0]) - 1 if terms.vary else 0.0
        if first < 0 or not first.is_integer():
            problem = "must be a round of the scenario, from 1, since its terms change by round"
            raise table.refusal(
                [Fault(table.place(rows[0].number, table.headers["round"][0]), problem)]
            )
        run = runs.setdefault(name[:-1] if table.is_by_run else name, len(runs))
        seated.append(_Seated(rows, seat, run, int(first)))
    return seated


def _seats_by_role(
    table: Table, terms: TermsByRound, subjects: list[Subject], roles: Mapping[Any, str]
) -> list[int]:
    names = {trader.name: seat for seat, trader in enumerate(terms.first.traders)}
    for name in set(roles.values()) - names.keys():
        raise InputError(f'a role is given as "{name}", no trader; {suggestion(str(name), names)}')
    known = {code_of(name): seat for name, seat in names.items()}
    known |= {code_of(cell): names[name] for cell, name in roles.items()}
    header, faults, seats = table.headers["trader"][0], dict[str, Fault](), []
    seat_of = {
        cell: names[cell] if cell in names and cell not in roles else known.get(code_of(cell))
        for cell in {str(row.values[header]) for row in table.rows}
    }
    for _, rows in subjects:
        cell = str(rows[0].values[header])
        seat = seat_of[cell]
        if seat is None:
            problem = (
                f'"{cell}" is none of the traders: {listing(names)}; map it with --role '
                f'{cell}=TRADER (in Python, roles={{"{cell}": TRADER}})'
            )
            faults.setdefault(cell, Fault(table.place(rows[0].number, header), problem))
        elif other := next((r for r in rows if seat_of[str(r.values[header])] != seat), None):
            problem = f'was "{cell}" in {table.place(rows[0].number)}; a subject must keep its role'
            faults[f"row {other.number}"] = Fault(table.place(other.number, header), problem)
        seats.append(seat or 0)
    if faults:
        raise table.refusal(list(faults.values()))
    return seats


def _cells(table: Table, terms: TermsByRound, seated: list[_Seated]) -> Iterator[_Cells]:
    """Each subject's own, and its rivals': from columns, or from the rows of its group."""
    market, headers = terms.first, table.headers
    everyone = range(len(market.traders))
    seat_of = {row.number: own.seat for own in seated for row in own.rows}
    groups = groups_in(table, len(everyone)) if headers["group"] else []
    group_of = {row.number: rows for rows in groups for row in rows}
    for rows in groups if headers["trader"] else ():
        if len({seat_of[row.number] for row in rows}) < len(rows):
            problem = "is in a group in which two subjects have the same role"
            raise table.refusal([Fault(table.place(rows[0].number), problem)])
    for own in seated:
        others = [seat for seat in everyone if seat != own.seat] if not table.is_by_run else []
        columns = _rivals_columns(table, [market.actions[seat] for seat in others])
        for round, row in enumerate(own.rows, own.first):
            yield _Cells((round, own.seat, own.run), row, headers["action"])
            for seat, theirs in zip(others, columns, strict=False):
                yield _Cells((round, seat, own.run), row, theirs)
            met = [other for other in group_of.get(row.number, ()) if other is not row]
            met.sort(key=lambda other: seat_of[other.number])
            for seat, other in zip(others, met, strict=False):
                yield _Cells((round, seat, own.run), other, headers["action"])


def _rivals_columns(table: Table, rivals: list[Actions]) -> list[list[str]]:
    headers, widths = table.headers["rivals"], list(map(columns_for, rivals))
    if headers and len(headers) != sum(widths):
        raise table.refusal(
            f"needs {sum(widths)} column(s) for the {len(rivals)} rival(s), in the scenario's "
            f"order, not {len(headers)}; name them with {how_to_name('rivals', 'X', 'Y')}"
        )
    remaining = iter(headers)
    return [[next(remaining) for _ in range(width)] for width in widths] if headers else []


def _actions(
    table: Table,
    terms: TermsByRound,
    seated: list[_Seated],
    names: Mapping[Any, Any],
    shape: tuple[int, ...],
) -> Integers:
    """acesim records an action by its position. A table with no `case` may be another's."""
    headers = table.headers["action"] + table.headers["rivals"]
    cells = {str(row.values[h]) for row in table.rows for h in headers if h in row.values}
    decoder = Decoder(names, (trader.name for trader in terms.first.traders), rounding_of(cells))
    ways: list[Decode] = [decoder.by_value]
    if table.is_by_run and "action" not in table.given and not names:
        ways = [decoder.by_position] if table.headers["case"] else [*ways, decoder.by_position]
    tried = [_decoded(table, _cells(table, terms, seated), terms, way, shape) for way in ways]
    found = [actions for actions, faults in tried if not faults]
    if not found:
        raise table.refusal(tried[0][1])
    if not np.array_equal(found[0], found[-1]):
        raise table.refusal(
            "has actions that could be values or positions. For values, say "
            f'{how_to_name("action", headers[0])}; for positions, keep the column "case"'
        )
    return found[0]


def _decoded(
    table: Table,
    wanted: Iterator[_Cells],
    terms: TermsByRound,
    decode: Decode,
    shape: tuple[int, ...],
) -> tuple[Integers, list[Fault]]:
    """A fault that recurs is given once, with its first rows."""
    actions, found = np.zeros(shape, np.int64), dict[tuple[Any, ...], int | str]()
    wrong: dict[tuple[tuple[str, ...], str], set[int]] = {}
    for place, row, headers in wanted:
        market, seat = terms.in_round(place[0] + 1), place[1]
        own = market.actions[seat]
        cells = tuple(str(row.values.get(header, "")) for header in headers[: columns_for(own)])
        if (key := (id(market), seat, cells)) not in found:
            try:
                if "" in cells:
                    raise ValueError("is empty; fill it in")
                found[key] = decode(market.traders[seat].name, own, cells)
            except ValueError as error:
                found[key] = str(error)
        if isinstance(action := found[key], str):
            wrong.setdefault((tuple(headers[: len(cells)]), action), set()).add(row.number)
        else:
            actions[place] = action
    faults = []
    for (headers, problem), rows in wrong.items():
        first, *rest = sorted(rows)
        others = listing(map(table.row_name, rest))
        again = f". The same in {len(rest):,} more row(s): {others}" if rest else ""
        faults.append(Fault(table.place(first, *headers), problem + again))
    return actions, faults
