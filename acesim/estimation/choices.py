"""Reads a table of choices into the seats of a market."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from acesim.core import limits
from acesim.core.actions import Actions
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import Fault, InputError, listing, suggestion
from acesim.core.market import Market
from acesim.scenario.numbers import number
from acesim.scenario.tables import Column, Row, read_table

# The headers that are looked for, in order, unless others are given.
HEADERS = {
    "subject": ("subject", "id", "participant"),
    "round": ("round", "period", "trial"),
    "action": ("action", "choice"),
    "rivals": ("rival_action", "rival", "other.choice", "other_choice"),
    "payoff": ("payoff", "profit"),
    "trader": ("trader", "role"),
    "run": ("run",),
    "case": ("case",),
}
NUMERIC = ("round", "payoff", "case")


@dataclass(frozen=True)
class Choices:
    """Arrays are [rounds, traders, runs]. A subject is a trader whose choices count."""

    actions: Integers
    counted: Bools
    payoffs: Floats | None
    has_rivals: bool

    @property
    def seats(self) -> list[int]:
        return np.flatnonzero(self.counted.any(axis=(0, 2))).tolist()


class _Decoder:
    """Finds an action by its label, the start of its label, or its value on the grid."""

    def __init__(self, market: Market, names: Mapping[str, Any], by_position: bool) -> None:
        self._market, self._by_position = market, by_position
        self._names = {str(cell).casefold(): str(action) for cell, action in names.items()}
        self._found: dict[tuple[int, str], int] = {}

    def __call__(self, seat: int, cell: str) -> int:
        if (seat, cell) not in self._found:
            text = self._names.get(cell.casefold(), cell)
            self._found[seat, cell] = self._find(self._market.actions[seat], text)
        return self._found[seat, cell]

    def _find(self, actions: Actions, text: str) -> int:
        value = number(text, "," if "," in text else ".")
        if self._by_position and value in range(len(actions)):
            return int(value or 0)
        labels = [label.casefold() for label in actions.labels]
        fitting = [place for place, label in enumerate(actions.labels) if label == text]
        fitting = fitting or [p for p, label in enumerate(labels) if label == text.casefold()]
        if value is None:
            fitting = fitting or [
                p for p, own in enumerate(labels) if own.startswith(text.casefold())
            ]
        elif len(actions.axes) == 1 and not self._by_position:
            (values,) = actions.axes.values()
            fitting = np.flatnonzero(np.abs(values - value) <= 1e-6 * np.abs(values).max())[
                :1
            ].tolist()
        if len(fitting) != 1:
            known = listing(actions.label(action) for action in range(min(len(actions), 20)))
            raise ValueError(f'"{text}" is not one of the actions: {known}')
        return fitting[0]


def _read(
    path: Path, given: Mapping[str, Any], sheet: str | None
) -> tuple[list[Row], dict[str, list[str]]]:
    """The rows, with cells under their headers, and the headers that each key has."""
    for key in given.keys() - HEADERS.keys():
        raise InputError(f'there is no column key "{key}"; {suggestion(key, HEADERS)}')
    named = {key: [own] if isinstance(own, str) else list(own) for key, own in given.items()}
    columns = {
        h: Column(h, key in NUMERIC) for key in HEADERS.keys() - named.keys() for h in HEADERS[key]
    }
    columns |= {h: Column(h, key in NUMERIC, True) for key, own in named.items() for h in own}
    rows = read_table(path, columns, sheet=sheet, most_rows=limits.SERIES_ROWS)
    present = {header for row in rows for header in row.values}
    present -= {header for own in named.values() for header in own}
    found = {key: [h for h in own if h in present][:1] for key, own in HEADERS.items()}
    return rows, found | named


def read_choices(
    path: Path,
    market: Market,
    columns: Mapping[str, Any],
    names: Mapping[str, Any],
    traders: Sequence[str],
    case: int,
    sheet: str | None = None,
) -> Choices:
    """A table with `run` and `trader`, and no `subject`, is one that acesim recorded."""
    rows, headers = _read(path, columns, sheet)
    seats = {trader.name: seat for seat, trader in enumerate(market.traders)}
    for name in set(traders) - seats.keys():
        raise InputError(f'no trader is named "{name}"; {suggestion(name, seats)}')
    recorded = bool(headers["run"] and headers["trader"] and not headers["subject"])
    if recorded:
        headers |= {"subject": headers["run"] + headers["trader"], "rivals": []}
        rows = [row for row in rows if row.values.get("case", case) == case]
    elif len(traders) > 1 and not headers["trader"]:
        raise InputError(
            "has no column for each subject's role, so name just one trader", str(path)
        )
    for key in ("subject", "round", "action"):
        if not headers[key]:
            usual = " or ".join(f'"{header}"' for header in HEADERS[key])
            raise InputError(
                f"has no column {usual}; name yours with --column {key}=HEADER", str(path)
            )
    if headers["rivals"] and len(headers["rivals"]) != len(seats) - 1:
        problem = f"needs a column for each of the {len(seats) - 1} rivals: --column rivals=A,B,..."
        raise InputError(problem, str(path))

    faults: list[Fault] = []
    subjects = _by_subject(rows, headers, faults)
    if faults or not subjects:
        raise InputError(faults or f"has no rows of case {case}", str(path))
    runs = {
        key: place
        for place, key in enumerate(dict.fromkeys(k[:1] if recorded else k for k in subjects))
    }
    shape = (max(map(len, subjects.values())), len(seats), len(runs))
    if math.prod(shape) > 20 * limits.SERIES_ROWS:
        raise InputError(
            f"has rounds × traders × subjects past the limit of {20 * limits.SERIES_ROWS:,}",
            str(path),
        )
    actions, present, payoffs = np.zeros(shape, np.int64), np.zeros(shape, bool), np.zeros(shape)
    decode = _Decoder(market, names, by_position=recorded)
    for subject, own in subjects.items():
        roles = {str(row.values[h]) for row in own for h in headers["trader"]} or set(traders)
        role = min(roles, default=market.traders[0].name)
        run = runs[subject[:1] if recorded else subject]
        if len(roles) > 1 or role not in seats:
            problem = f"a subject must play one trader throughout; {suggestion(role, seats)}"
            faults.append(Fault(f'row {own[0].number}, column "{headers["trader"][0]}"', problem))
            continue
        others = [seat for seat in seats.values() if seat != seats[role]]
        cells = list(
            zip([seats[role], *others], headers["action"] + headers["rivals"], strict=False)
        )
        present[: len(own), seats[role], run] = True
        for round, row in enumerate(own):
            payoffs[round, seats[role], run] = sum(float(row.values[h]) for h in headers["payoff"])
            for seat, header in cells:
                try:
                    actions[round, seat, run] = decode(seat, str(row.values[header]))
                except ValueError as error:
                    faults.append(Fault(f'row {row.number}, column "{header}"', str(error)))
    if faults:
        raise InputError(faults, str(path))
    whole = recorded and (present == present[:, :1]).all()
    chosen = np.isin(list(seats), traders)[:, None] | (not traders)
    if not (present & chosen).any():
        raise InputError(f"has no choices of {listing(traders)}", str(path))
    has_rivals = bool(whole or headers["rivals"] or len(seats) == 1)
    if not has_rivals and not headers["payoff"]:
        problem = (
            "has neither the rivals' actions nor the payoff; name a column with "
            "--column rivals=HEADER or payoff=HEADER"
        )
        raise InputError(problem, str(path))
    return Choices(actions, present & chosen, payoffs if headers["payoff"] else None, has_rivals)


def _by_subject(
    rows: list[Row], headers: Mapping[str, list[str]], faults: list[Fault]
) -> dict[tuple[Any, ...], list[Row]]:
    """Each subject's rows, in the order of its rounds."""
    needed = [h for key in HEADERS.keys() - {"run", "case"} for h in headers[key]]
    subjects: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        if empty := sorted(header for header in needed if header not in row.values):
            faults += [
                Fault(f'row {row.number}, column "{h}"', "is empty; fill it in") for h in empty
            ]
        else:
            subjects.setdefault(tuple(row.values[h] for h in headers["subject"]), []).append(row)
    round = headers["round"][0]
    for key, own in () if faults else subjects.items():
        own.sort(key=lambda row: row.values[round])
        for before, row in pairwise(own):
            last, this = float(before.values[round]), float(row.values[round])
            who = f'subject "{" ".join(map(str, key))}"'
            if this == last:
                faults.append(
                    Fault(
                        f"row {row.number}",
                        f"repeats round {this:g} of {who}, from row {before.number}",
                    )
                )
            elif this != last + 1:
                faults.append(
                    Fault(
                        f"row {row.number}",
                        f"{who} jumps from round {last:g} to {this:g}; every round is needed",
                    )
                )
    return subjects
