"""Reads a table of choices, whether it is plain or as laboratory software saves it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ValidationError

from acesim.base import limits
from acesim.base.errors import Fault, InputError, listing, suggestion
from acesim.base.in_file import InFile
from acesim.estimation.columns import HEADERS, NUMERIC, Columns, Table, how_to_name
from acesim.estimation.decoding import value_of
from acesim.estimation.otree import app_in, wide_export
from acesim.estimation.ztree import is_ztree, subjects_table
from acesim.tables.numbers import number
from acesim.tables.opening import readings, table_of
from acesim.tables.reader import Column, name_of


class Part(NamedTuple):
    """Of a laboratory's file that holds several games."""

    treatment: int | None
    app: str | None


def way_of_reading(**keys: Any) -> InFile:
    try:
        return InFile(**keys)
    except ValidationError as error:
        said = ((own["loc"][0], own["msg"].removeprefix("Value error, ")) for own in error.errors())
        raise InputError(Fault(str(key), problem) for key, problem in said) from None


def read_columns(source: Path | pd.DataFrame, given: Columns, how: InFile, part: Part) -> Table:
    for key in given.keys() - HEADERS.keys():
        raise InputError(f'there is no column key "{key}"; {suggestion(key, HEADERS)}')
    named = {key: [own] if isinstance(own, str) else list(own or ()) for key, own in given.items()}
    try:
        table, others = _read(source, named, how, part)
    except InputError as error:
        faults = (Fault(place, _with_options(problem)) for place, problem in error.faults)
        raise InputError(faults, name_of(source)) from None
    present = {h for row in table.rows for h in row.values}.difference(*table.headers.values())
    found = {
        key: [header for header in own if header in present][:1] for key, own in HEADERS.items()
    }
    notes = [f"{table.source} {_with_options(note)}." for note in table.notes]
    table = replace(table, headers=found | table.headers, notes=notes)
    for key in ("round", "action") if table.is_by_run else ("subject", "round", "action"):
        if not table.headers[key]:
            problem = f'has no column "{key}"; name yours with {how_to_name(key, "X")}'
            raise table.refusal(problem + f". Its columns are: {listing(others)}" * bool(others))
    if how.decimal:
        _settle_actions(table, how.decimal)
    return table


def _read(
    source: Path | pd.DataFrame, named: dict[str, list[str]], how: InFile, part: Part
) -> tuple[Table, list[str]]:
    """The table with only the `named` headers settled, and the headers that no key takes."""
    name, ways = name_of(source), readings(source, how)
    raw, wide = next(filter(is_ztree, ways), None), wide_export(ways)
    if part.treatment is not None and not raw:
        raise InputError("has no treatments, since it is not z-Tree's raw output")
    if part.app is not None and not wide:
        raise InputError("has no apps, since it is not oTree's wide export")
    app = part.app or next(filter(None, map(app_in, named.get("action", ()))), None)
    if wide:
        named = {key: [*map(wide.field_for, own)] for key, own in named.items()}
    columns, actions = _columns(named), named.get("action", HEADERS["action"])
    if raw:
        ways = [subjects_table(raw, part.treatment, actions)]
    opened = partial(table_of, ways, name, how=how, most_rows=limits.SERIES_ROWS)
    if wide:
        app = wide.app_for(app, actions, how_to_name("action", "player.X"))
        rows, origins, notes = wide.long(app, columns, actions, opened)
        return Table(name, rows, named, frozenset(named), notes, origins), []
    table = opened(columns)
    taken = set(map(table.find, columns))
    others = [header for header in table.headers if header not in taken]
    return Table(name, table.records(), named, frozenset(named), table.notes), others


def _columns(named: Mapping[str, list[str]]) -> dict[str, Column]:
    usual = {key: own for key, own in HEADERS.items() if key not in named}
    # Each key's first header leads, since a refusal names the first few.
    sought = [(own[0], key) for key, own in usual.items()]
    sought += [(header, key) for key, own in usual.items() for header in own]
    columns = {header: Column(header, key in NUMERIC) for header, key in sought}
    for key, own in named.items():
        columns |= {header: Column(header, key in NUMERIC, required=True) for header in own}
    return columns


def _settle_actions(table: Table, decimal: str) -> None:
    """They are read as text, since they may be labels, yet 1.200 must follow the given mark."""
    headers = table.headers["action"] + table.headers["rivals"]
    cells = {str(row.values[h]) for row in table.rows for h in headers if h in row.values}
    meant = {cell: number(cell, decimal) for cell in cells if value_of(cell) is not None}
    meant = {cell: value for cell, value in meant.items() if value not in (None, value_of(cell))}
    for row in table.rows if meant else ():
        row.values.update({h: repr(meant[c]) for h in headers if (c := row.values.get(h)) in meant})


def _with_options(text: str) -> str:
    """The reader speaks of keys, as a scenario or Python gives them."""
    keys = [key for key in ("sheet", "decimal", "encoding") if f'{key} = "' in text]
    return text + "".join(f" (on the command line, --{key})" for key in keys)
