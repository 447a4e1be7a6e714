"""Turns `[[buyers]]`, `[[sellers]]` and `[[players]]` entries, and their tables, into units."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import Field

from acesim.core import limits
from acesim.core.errors import Fault, InputError, suggestion
from acesim.core.in_file import InFile
from acesim.core.market import Unit
from acesim.core.parameters import Entry, tables_in
from acesim.core.series import Series
from acesim.scenario.folder import TableFolder
from acesim.scenario.keys import trader_key
from acesim.scenario.validation import validated
from acesim.tables.reader import Column


class TableSource(InFile):
    """The keys of an entry that reads its traders from a table."""

    file: str = Field(
        description="A CSV or xlsx file with a trader on each row, relative to the scenario. "
        "The keys beside it are defaults"
    )
    columns: dict[str, str] = Field(
        {}, description='The header of each key, where it is not the key itself; "" for none'
    )


@dataclass
class Draft:
    """One entry, or one row of an entry's table, before its keys are checked."""

    keys: dict[str, Any]
    entry: str  # its place in the scenario
    entry_name: Any = None
    row: str = ""  # its place in a table
    headers: Mapping[str, str] = field(default_factory=dict)

    def place(self, key: str) -> str:
        if key in self.headers:
            return f'{self.row}, column "{self.headers[key]}"'
        return f"{self.entry}.{key}" if key else self.entry


def draft_side(
    section: str,
    entries: Any,
    model: type[Entry],
    changes: Mapping[str, Any],
    tables: TableFolder,
    faults: list[Fault],
) -> list[Draft]:
    """A side's entries, with tables read and `changes` made. A change wins over a table's cell."""
    if not entries:
        faults.append(Fault(section, f"there are none; add at least one [[{section}]] entry"))
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        faults.append(Fault(section, f"must be a list of entries: write [[{section}]]"))
        return []
    parsed = [(trader_key(key), value) for key, value in changes.items()]
    own = [(key[1], key[2], value) for key, value in parsed if key and key[0] == section]
    own.sort(key=lambda change: change[0] is not None)  # so that a named change comes last
    drafts: list[Draft] = []
    faults_before = len(faults)
    for position, entry in enumerate(entries, start=1):
        name = entry.get("name")
        place = f"{section}.{name}" if isinstance(name, str) and name else f"{section}[{position}]"
        changed = {
            key: value
            for target, key, value in own
            if target == name is not None
            or (target is None and (key not in TableSource.model_fields or "file" in entry))
        }
        if "file" in entry:
            drafts += _table_drafts(entry, changed, place, model, tables, faults)
        else:
            drafts.append(Draft(entry | changed, place, name))
    if len(faults) > faults_before:
        return drafts
    for target, key, value in own:
        rows = [draft for draft in drafts if draft.row and draft.keys.get("name") == target]
        if target is None:
            if key in TableSource.model_fields and not any(draft.row for draft in drafts):
                faults.append(Fault(f"{section}.{key}", "matches no entry that reads a file"))
        elif rows:
            rows[0].keys[key] = value
        elif not any(draft.entry_name == target for draft in drafts):
            names = [draft.keys.get("name") for draft in drafts] + [e.get("name") for e in entries]
            named = dict.fromkeys(name for name in names if isinstance(name, str))
            hint = suggestion(target, named) if named else 'give the entry one, with name = "..."'
            faults.append(Fault(f"{section}.{target}.{key}", f"matches no entry's name; {hint}"))
    for draft in drafts:
        _load_series(draft, model, tables, faults)
    return drafts


def _load_series(
    draft: Draft, model: type[Entry], tables: TableFolder, faults: list[Fault]
) -> None:
    for key, given in draft.keys.items():
        if not isinstance(given, dict) or key not in model.model_fields:
            continue
        found: list[Fault] = []
        if Series in tables_in(model.model_fields[key].annotation):
            try:
                series = validated(Series, given, draft.place(key), found)
                draft.keys[key] = series and tables.loaded(series)
            except InputError as error:
                found += error.faults
        elif given.keys() & {"file", "values"}:
            problem = "can follow a series only in the auction; here, change it with [[events]]"
            found.append(Fault(draft.place(key), problem))
        if found:
            faults += found
            draft.keys[key] = 0  # so that it is not reported a second time


def _holds_numbers(annotation: Any) -> bool:
    return annotation in (int, float) or any(map(_holds_numbers, get_args(annotation)))


def _table_drafts(
    entry: dict[str, Any],
    changed: dict[str, Any],
    place: str,
    model: type[Entry],
    tables: TableFolder,
    faults: list[Fault],
) -> Iterator[Draft]:
    keys = entry | changed
    about_table = {key: keys.pop(key) for key in TableSource.model_fields if key in keys}
    source = validated(TableSource, about_table, place, faults)
    if source is None:
        return
    for key in source.columns.keys() - model.model_fields.keys():
        hint = suggestion(key, model.model_fields)
        faults.append(Fault(f"{place}.columns.{key}", f"unknown key; {hint}"))
    columns = {}
    for key, declared in model.model_fields.items():
        needed = declared.is_required() and key not in keys
        header, numeric = source.columns.get(key, key), _holds_numbers(declared.annotation)
        if key not in changed and header:
            # An empty owner may be a merged cell, and must not make its plant a firm of its own.
            filled = needed or (key == "owner" and key not in keys)
            # A column such as "Country" is too like "count" to be taken for a slip.
            watched = (numeric or key == "owner") and key not in ("count", "offers", "span")
            columns[key] = Column(header, numeric, needed or key in source.columns, filled, watched)
    try:
        rows = tables.rows(source.file, source, columns)
    except InputError as error:
        for where, problem in error.faults:
            if problem.startswith("has no column"):
                problem += (
                    '. Point a key at its header with columns = { key = "Header" }, '
                    "or give it one value beside the file's name"
                )
            faults.append(Fault(where, problem))
        return
    name = keys.pop("name", None)
    for position, row in enumerate(rows, start=1):
        numbered = {} if name is None else {"name": f"{name}-{position}"}
        headers = {key: columns[key].header for key in row.values}
        where = f"{source.file}, row {row.number}"
        yield Draft(keys | numbered | row.values, place, name, where, headers)


def build_units(
    drafts: Mapping[str, list[Draft]], models: Mapping[str, type[Entry]], faults: list[Fault]
) -> list[Unit]:
    """Check each side's drafts, make their copies and name them."""
    checked = [
        (side, draft, validated(models[side], draft.keys, draft.place, faults, ["file", "columns"]))
        for side in drafts
        for draft in drafts[side]
    ]
    total = sum(keys.count for _, _, keys in checked if keys)
    if total > limits.TRADERS:
        faults.append(Fault("", f"there are {total:,} traders; the limit is {limits.TRADERS:,}"))
        return []

    def own_names(draft: Draft, keys: Entry | None) -> list[str]:
        name = draft.keys.get("name")
        if not isinstance(name, str):
            return []
        copies = keys.count if keys else 1
        return [name] if copies == 1 else [f"{name}-{copy + 1}" for copy in range(copies)]

    holders: dict[str, Draft] = {}
    for _, draft, keys in checked:
        for name in own_names(draft, keys):
            if (first := holders.setdefault(name, draft)) is not draft:
                other = first.row or "an earlier trader"
                faults.append(
                    Fault(draft.place("name"), f'"{name}" also names {other}; rename one')
                )
    units: list[Unit] = []
    for side in drafts:
        numbered = (f"{side}-{position}" for position in itertools.count(1))
        free = (name for name in numbered if name not in holders)
        for own_side, draft, keys in checked:
            if own_side == side and keys is not None:
                names = own_names(draft, keys) or itertools.islice(free, keys.count)
                units += [Unit(name, side, keys) for name in names]
    return units
