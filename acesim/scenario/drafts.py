"""Turns entries such as `[[sellers]]`, and the tables that they read, into drafts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field

from acesim.base.errors import Fault, InputError, suggestion
from acesim.base.in_file import InFile
from acesim.base.parameters import Entry, Parameters, declared_keys
from acesim.inputs.formula import parsed
from acesim.scenario.folder import TableFolder
from acesim.scenario.keys import Change, flattened, inner_keys, with_path
from acesim.scenario.validation import validated
from acesim.scenario.varying import holds_numbers
from acesim.tables.matpower import is_a_case_file
from acesim.tables.reader import Column

# Before the header of a column that a formula or `column_from` names, so that it is no key.
NUMBER, TEXT = "number of ", "text of "


class TableSource(InFile):
    """The keys of an entry that reads its traders from a table."""

    file: str = Field(
        description="A CSV, xlsx or Parquet file with a trader on each row, or a MATPOWER case, "
        "relative to the scenario. The keys beside it are defaults"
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
    headers: dict[str, str] = field(default_factory=dict)
    cells: Mapping[str, Any] = field(default_factory=dict)
    worked_out: frozenset[str] = frozenset()  # the keys that a formula has given a number

    def copy(self) -> "Draft":
        return replace(self, keys=dict(self.keys), headers=dict(self.headers))

    def place(self, key: str) -> str:
        if key in self.headers:
            return f'{self.row}, column "{self.headers[key]}"'
        if not key:
            return self.row or self.entry
        is_of_the_row = key in self.worked_out or any(k.startswith(f"{key}.") for k in self.headers)
        return f"{self.row}, " * bool(self.row and is_of_the_row) + f"{self.entry}.{key}"

    def cell(self, kind: str, header: str, place: str) -> Any:
        if kind + header in self.cells:
            return self.cells[kind + header]
        if self.row:
            raise InputError([Fault(f'{self.row}, column "{header}"', f"is needed by {place}")])
        problem = f'names "{header}", but this entry reads no table with file = "..."'
        advice = f"; give it as inputs.{header} = ..." * (kind == NUMBER)
        raise InputError([Fault(place, problem + advice)])


def draft_side(
    section: str,
    entries: Any,
    model: type[Entry],
    changes: Sequence[Change],
    tables: TableFolder,
    faults: list[Fault],
) -> list[Draft]:
    """Of the `changes`, only those that decide what an entry reads are made here."""
    if entries in (None, []) and model.is_optional:
        return []
    if not entries:
        faults.append(Fault(section, f"there are none; add at least one [[{section}]] entry"))
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        faults.append(Fault(section, f"must be a list of entries: write [[{section}]]"))
        return []
    drafts: list[Draft] = []
    for position, entry in enumerate(entries, start=1):
        name = entry.get("name")
        place = f"{section}.{name}" if isinstance(name, str) and name else f"{section}[{position}]"
        own = sorted((c for c in changes if c.target in (None, name)), key=lambda c: bool(c.target))
        changed = {change.key: change.value for change in own if not change.path}
        if "file" in entry:
            drafts += table_drafts(entry, changed, changes, place, model, tables, faults)
        else:
            drafts.append(Draft(dict(entry), place, name))
    return drafts


def _columns_named(given: Any, required: bool) -> Iterator[tuple[str, Column]]:
    """By a formula or a series. What is wrong with either is told when it is worked out."""
    if not isinstance(given, dict):
        return
    inputs = given["inputs"] if isinstance(given.get("inputs"), dict) else {}
    for source in (given, *inputs.values()):
        if isinstance(source, dict) and isinstance(header := source.get("column_from"), str):
            yield TEXT + header, Column(header, False, required, required)
    with suppress(ValueError):
        for name in parsed(given["formula"]).names if isinstance(given.get("formula"), str) else ():
            if name not in inputs:
                yield NUMBER + name, Column(name, True, required, required)


def _columns(
    keys: Mapping[str, Any],
    changed: Mapping[str, Any],
    changes: Sequence[Change],
    headers: Mapping[str, str],
    model: type[Parameters],
) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    named: dict[str, Column] = {}
    set_later = {change.key for change in changes if not change.path}
    inputs = {NUMBER + c.path[1] for c in changes if len(c.path) > 1 and c.path[0] == "inputs"}
    for change in changes:  # which may reach only some rows
        named |= _columns_named(change.applied_to({}), required=False)
    for key, declared in declared_keys(model).items():
        given = keys.get(key)
        own = dict(_columns_named(given, required=True))
        named |= {name: column for name, column in own.items() if name not in inputs}
        is_a_formula = own or (isinstance(given, dict) and "formula" in given)
        header, numeric = headers.get(key, key), holds_numbers(declared.annotation)
        if key not in changed and header and not is_a_formula:
            needed = declared.is_required() and key not in keys and key not in set_later
            # A column such as "Country" is too like "count" to be taken for a slip.
            watched = numeric or key == "owner" or declared.annotation is bool
            watched &= key not in ("count", "offers", "span")
            columns[key] = Column(header, numeric, needed or key in headers, needed, watched)
    for dotted, declared in inner_keys(model).items():
        key, _, inner = dotted.partition(".")
        given = keys[key].get(inner) if isinstance(keys.get(key), dict) else None
        named |= _columns_named(given, required=True)
        if headers.get(dotted) and key not in changed:
            columns[dotted] = Column(headers[dotted], holds_numbers(declared.annotation), True)
    return columns | named


def table_drafts(
    entry: dict[str, Any],
    changed: dict[str, Any],
    changes: Sequence[Change],
    place: str,
    model: type[Parameters],
    tables: TableFolder,
    faults: list[Fault],
) -> Iterator[Draft]:
    """One for each row. `changed` has the keys that changes give all of them."""
    keys = entry | changed
    about_table = {key: keys.pop(key) for key in TableSource.model_fields if key in keys}
    if isinstance(given := about_table.get("columns"), dict):  # a dotted key with no quotes
        about_table["columns"] = {k[1:]: own for k, own in flattened(given, ".")}
    source = validated(TableSource, about_table, place, faults)
    if source is None:
        return
    known = {**declared_keys(model), **inner_keys(model)}
    is_a_case = is_a_case_file(source.file)
    ignored = {key for key, header in source.columns.items() if is_a_case and not header}
    for key in source.columns.keys() - known.keys() - ignored:
        hint = suggestion(key, known)
        faults.append(Fault(f"{place}.columns.{key}", f"unknown key; {hint}"))
    columns = _columns(keys, changed, changes, source.columns, model)
    if is_a_case and "owner" in keys and "owner" not in source.columns:
        columns.pop("owner", None)  # which only holds the segments of a generator together
    try:
        rows = tables.rows(source.file, source, columns, frozenset({*known, *ignored}))
    except InputError as error:
        for where, problem in error.faults:
            if problem.startswith("has no column"):
                lacking = problem.partition(";")[0]
                is_named = any(f'"{c.header}"' in lacking for k, c in columns.items() if " " in k)
                problem += (
                    ". A formula names columns and inputs, in `backticks` if they have spaces"
                    if is_named
                    else '. Point a key at its header with columns = { key = "Header" }, '
                    "or give it one value beside the file's name"
                )
            faults.append(Fault(where, problem))
        return
    name = keys.pop("name", None)
    for position, row in enumerate(rows, start=1):
        numbered = {} if name is None else {"name": f"{name}-{position}"}
        own = {key: cell for key, cell in row.values.items() if key in known}
        headers = {key: columns[key].header for key in own}
        where = f"{source.file}, row {row.number}"
        whole = keys | numbered | own
        for dotted in (key for key in own if "." in key):
            whole = with_path(whole, dotted.split("."), whole.pop(dotted))
        yield Draft(whole, place, entry.get("name"), where, headers, row.values)
