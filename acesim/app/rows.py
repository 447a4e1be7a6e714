"""The traders as the page lists them: a row for each stretch of copies."""

import itertools
import re
from dataclasses import replace
from typing import Any, NamedTuple

from acesim.app.setup import Setup, Table, unused, with_inner
from acesim.base import limits
from acesim.base.errors import InputError
from acesim.base.sides import side_of
from acesim.scenario.validation import shown
from acesim.scenario.varying import holds_numbers


class Row(NamedTuple):
    side: str
    names: tuple[str, ...]
    keys: Table

    @property
    def title(self) -> str:
        return _stem(self.names[0]) if self.names[1:] else self.names[0]


def _stem(name: str) -> str:
    return re.sub(r"-\d+$", "", name)


def rows_of(setup: Setup, side: str) -> list[Row]:
    """Copies follow each other, and differ only in the number at the end of their names."""
    alike = itertools.groupby(setup.keys[side].items(), lambda own: (_stem(own[0]), own[1]))
    return [Row(side, tuple(name for name, _ in own), keys) for (_, keys), own in alike]


def _with_entries(setup: Setup, side: str, entries: Table) -> Setup:
    if not entries and not setup.model_of(side).is_optional:
        raise InputError(f"the market needs at least one of its {side}")
    return replace(setup, keys=setup.keys | {side: entries})


def with_key(setup: Setup, row: Row, key: str, value: Any) -> Setup:
    """For all its copies. A key within a table is dotted. None stands for the default."""
    entries = dict(setup.keys[row.side])
    for name in entries.keys() & row.names:
        entries[name] = with_inner(entries[name], tuple(key.split(".")), value)
    return _with_entries(setup, row.side, entries)


def with_count(setup: Setup, row: Row, count: Any) -> Setup:
    """The last copies go, or new ones follow them. A count of 0 removes the row."""
    if type(count) is not int or not 0 <= count <= limits.TRADERS:
        raise InputError(f"must be a whole number from 0 to {limits.TRADERS:,}, not {shown(count)}")
    taken, gone, entries = {name for _, name, _ in setup.entries()}, set(row.names[count:]), {}
    numbered = (f"{_stem(row.names[0])}-{number}" for number in itertools.count(2))
    free = (name for name in numbered if name not in taken)
    for name, keys in setup.keys[row.side].items():
        if name not in gone:
            entries[name] = keys
        if name == row.names[-1]:
            entries |= {next(free): dict(keys) for _ in range(count - len(row.names))}
    return _with_entries(setup, row.side, entries)


def with_another(setup: Setup, side: str) -> Setup:
    """Like the last of its side, but on its own."""
    entries, taken = setup.keys[side], {name for _, name, _ in setup.entries()}
    like = next(reversed(entries.values())) if entries else _first_of(setup, side)
    last = {key: own for key, own in like.items() if key != "owner"}
    name = unused(f"new {side_of(side)}", taken, " {}")
    return _with_entries(setup, side, entries | {name: last})


def _first_of(setup: Setup, side: str) -> Table:
    """Its rule and any key that says where it is are another trader's. Required numbers are 1."""
    others = {key: own for *_, entry in setup.entries() for key, own in entry.items()}
    keys: Table = {}
    for key, declared in setup.model_of(side).model_fields.items():
        if holds_numbers(declared.annotation):
            keys |= {key: 1} if declared.is_required() else {}
        elif key in others and (declared.is_required() or isinstance(others[key], str)):
            keys[key] = others[key]
    return keys
