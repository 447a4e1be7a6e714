"""What was run, as a scenario file that needs no other file and gives the same numbers.

It is made from the cases as they were played, since the file as given lacks the defaults, the
overrides and the contents of its tables. What all cases share becomes the body, and what differs
goes to the axis of the sweep that it follows.
"""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import tomli_w

from acesim.analysis.manifest import STORED, Manifest, with_series
from acesim.analysis.sources import TRADER
from acesim.base.sides import SIDES, side_of
from acesim.core.variants import VARIANTS
from acesim.inputs.series import with_tables_changed, written_out
from acesim.scenario.sweep import by_axis, take_sweep

Path = tuple[str, ...]
Keys = dict[Path, Any]
# The axis of a sweep whose own axes cannot be told apart, because some key follows two of them.
COMBINED = "combination"
# Stands for the keys of a rule table that a case does not use, and so may have any values.
UNUSED = object()


def scenario_as_run(manifest: Manifest, most_values: int | None = None) -> str:
    """As TOML. With `most_values`, a longer series is only counted, so that a page can show it."""

    def counted(table: dict[str, Any]) -> dict[str, Any]:
        count = len(manifest["series"][table[STORED]]) if STORED in table else 0
        return {"values": f"{count:,} numbers"} if most_values and count > most_values else table

    document = with_tables_changed(_document(manifest), counted)
    document = written_out(with_series(document, manifest["series"]))
    comments = (line for own in _comments(manifest) for line in textwrap.wrap(own, 98))
    printable = ("".join(filter(str.isprintable, line)) for line in comments)
    # Written at once, a sweep's lists would come before its tables, and its cases in another order.
    runs = groupby(document.pop("sweep", {}).items(), lambda axis: isinstance(axis[1], list))
    parts = [document, *({"sweep": dict(axes)} for _, axes in runs)]
    text = "\n".join(tomli_w.dumps(part, indent=1) for part in parts)
    return "".join(f"# {line}\n" for line in printable) + text


def count_of_values(manifest: Manifest) -> int:
    """How many numbers its series come to."""
    keys: list[str | None] = []
    with_tables_changed(_document(manifest), lambda table: keys.append(table.get(STORED)))
    return sum(len(manifest["series"][key]) for key in keys if key)


def _comments(manifest: Manifest) -> Iterator[str]:
    yield f"{manifest['name']}, as acesim {manifest['versions']['acesim']} ran it."
    if manifest["overrides"]:
        yield f"It includes the changes that were made to {', '.join(manifest['overrides'])}."
    for name, checksum in manifest.get("tables", {}).items():
        yield f"Written out here: the table {name}, whose SHA-256 was {checksum}"
    for own in manifest.get("own_code", ()):
        how = "as trader_class in Python" if own["kind"] == TRADER else "with --plugin"
        where = f", from {own['file']}, whose SHA-256 was {own['sha256']}" if "file" in own else ""
        yield f'To be given {how}: the {own["kind"]} "{own["name"]}"{where}'


def _document(manifest: Manifest) -> dict[str, Any]:
    cases = [own["scenario"] for own in manifest["cases"]]
    # Events name single traders, and a variant may name them after their rules.
    as_listed = any("events" in own or own.keys() & VARIANTS.names() for own in cases)
    keys = [dict(_leaves({k: v for k, v in own.items() if k not in SIDES})) for own in cases]
    body: dict[str, Any] = {key: manifest[key] for key in ("description", "runs")}
    sides = {}
    for side in (side for side in SIDES if any(side in own for own in cases)):
        entries = [own.get(side, []) for own in cases]
        entries = entries if as_listed else [_with_counts(own, side) for own in entries]
        sides[side] = _shared_entries(side, entries, keys, manifest["axes"])
    columns = _columns(keys)
    for path, column in list(columns.items()):
        if path[0] not in sides and _is_constant(column):
            _put(body, path, _first(columns.pop(path)))
        elif path[0] == "rules":
            _put(body, path[:2], body.get("rules", {}).get(path[1], {}))
    sweep = _sweep(manifest, columns)
    asked = ("verdict_measure", "verdict_by")[: 1 + (COMBINED not in sweep.get("sweep", {}))]
    body |= {key: manifest[key] for key in asked if manifest.get(key)}
    if not sweep:
        body.pop("verdict_by", None)
    document = body | {side: entries for side, entries in sides.items() if entries} | sweep
    # An event that takes away a unit's owner has None, which TOML lacks.
    return with_tables_changed(
        document, lambda t: {k: "" if v is None else v for k, v in t.items()}
    )


def _leaves(table: Mapping[str, Any], within: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in table.items():
        is_table = isinstance(value, dict) and value and not value.keys() & {STORED, "draw"}
        if is_table and (not within or within == ("rules",) or "." not in "".join(value)):
            yield from _leaves(value, (*within, key))
        else:
            yield (*within, key), value


def _put(table: dict[str, Any], path: Path, value: Any) -> None:
    for key in path[:-1]:
        table = table.setdefault(key, {})
    table[path[-1]] = value


def _with_counts(units: Sequence[dict[str, Any]], side: str) -> list[dict[str, Any]]:
    """Like traders as one entry with a count, and without the names that they would get anyway."""
    entries: list[dict[str, Any]] = []
    unnamed = 0
    for keys, alike in groupby(units, lambda own: {k: v for k, v in own.items() if k != "name"}):
        names = [own["name"] for own in alike]
        stem, count = names[0].removesuffix("-1"), len(names)
        if names == [f"{side_of(side)}-{unnamed + copy + 1}" for copy in range(count)]:
            entries.append({"count": count} | keys)
            unnamed += count
        elif count > 1 and names == [f"{stem}-{copy + 1}" for copy in range(count)]:
            entries.append({"name": stem, "count": count} | keys)
        else:
            entries += [{"name": name, "count": 1} | keys for name in names]
    return entries


def _shared_entries(
    side: str, cases: list[list[dict[str, Any]]], keys: list[Keys], axes: Sequence[str]
) -> list[dict[str, Any]]:
    """The entries with what all cases share. What differs is added to each case's `keys`."""
    names = [entry.get("name") for entry in cases[0]]
    shared, differing = [dict(entry) for entry in cases[0]], dict[Path, list[Any]]()
    can_name = all([entry.get("name") for entry in own] == names for own in cases)
    used = (key for own in cases for entry in own for key in entry)
    for key in dict.fromkeys(used) if can_name else ():
        columns = [[own[place].get(key) for own in cases] for place in range(len(names))]
        is_alike = all(column == columns[0] for column in columns)
        for name, entry, column in zip(names, shared, columns, strict=True):
            if not _is_constant(column):
                of_all = is_alike and f"{side}.{name}.{key}" not in axes
                can_name &= of_all or name is not None
                differing[(side, key) if of_all else (side, str(name), key)] = column
                entry.pop(key, None)
    differing = differing if can_name else {(side,): list(cases)}
    for path, column in differing.items():
        for own, value in zip(keys, column, strict=True):
            own[path] = value
    return shared if can_name else []


def _columns(cases: list[Keys]) -> dict[Path, list[Any]]:
    """Each key's value in each case. It is None where the key is not given."""

    def value(own: Keys, path: Path) -> Any:
        return UNUSED if path[0] == "rules" and (*path[:2], "type") not in own else own.get(path)

    paths = dict.fromkeys(path for own in cases for path in own)
    return {path: [value(own, path) for own in cases] for path in paths}


def _first(column: list[Any]) -> Any:
    return next(value for value in column if value is not UNUSED)


def _is_constant(column: list[Any]) -> bool:
    return _follows(column, [0] * len(column)) is not None


def _follows(column: list[Any], points: Sequence[int]) -> dict[int, Any] | None:
    """Its value at each point of an axis; None if it differs between cases of one point."""
    found: dict[int, Any] = {}
    for point, value in zip(points, column, strict=True):
        if value is not UNUSED and found.setdefault(point, value) != value:
            return None
    return found


class _Axis:
    """The labels that a sweep varies together, and the keys that follow them."""

    def __init__(self, names: Sequence[str], labels: Sequence[Mapping[str, Any]]) -> None:
        self.names, places = names, dict[str, int]()
        own = [{name: case[name] for name in names} for case in labels]
        self.points = [places.setdefault(repr(case), len(places)) for case in own]
        self.labels = list(dict(zip(self.points, own, strict=True)).values())
        self.changes: list[dict[str, Any]] = [{} for _ in self.labels]

    def takes(self, path: Path, column: list[Any]) -> bool:
        if (values := _follows(column, self.points)) is None:
            return False
        for point, changes in enumerate(self.changes):
            if (value := values[point] if point in values else _first(column)) is not None:
                changes[".".join(path)] = value
        return True

    @property
    def is_plain(self) -> bool:
        """Whether it sets just the keys that it is named after."""
        return self.changes == self.labels

    def bundles(self, name: str) -> dict[str, Any]:
        found = {}
        for point, (labels, changes) in enumerate(zip(self.labels, self.changes, strict=True)):
            own = labels.get(name, point)
            others = {k: v for k, v in labels.items() if k != name and v is not None}
            title = own if isinstance(own, str) else json.dumps(own)
            found[title] = changes | ({"labels": others} if others else {})
        return found


def _sweep(manifest: Manifest, columns: dict[Path, list[Any]]) -> dict[str, Any]:
    labels, sampled = [own["labels"] for own in manifest["cases"]], manifest["sampled"]
    groups: list[list[str]] = []
    for name in labels[0]:  # a bundle's own labels follow its axis
        if not groups or (name in manifest["axes"] and name not in sampled[1:]):
            groups.append([])
        groups[-1].append(name)
    axes = [axis for names in groups if len((axis := _Axis(names, labels)).labels) > 1]
    are_apart = all(any(axis.takes(*own) for axis in axes) for own in columns.items())
    if not are_apart or any(own.names == sampled and not own.is_plain for own in axes):
        whole = _Axis(list(labels[0]), labels)
        for path, column in columns.items():
            whole.takes(path, column)
        return {"sweep": {COMBINED: whole.bundles(COMBINED)}}
    given, sampling = take_sweep(dict(manifest["scenario"]), dict(manifest["overrides"]))
    ranges, sweep = dict(by_axis(given)), dict[str, Any]()
    for axis in axes:
        name = axis.names[0]
        values = [own[name] for own in axis.labels]
        # TOML can open [sweep] only once, so its lists must follow each other.
        are_lists = [isinstance(own, list) for own in sweep.values()]
        can_list = (not any(are_lists) or are_lists[-1]) and dict not in map(type, values)
        if axis.is_plain and name in manifest["ranges"]:
            sweep |= {own: ranges[own] for own in axis.names}
        else:
            sweep[name] = values if axis.is_plain and can_list else axis.bundles(name)
    is_sampled = sweep.keys() & set(sampled)
    return ({"sweep": sweep} if sweep else {}) | ({"sampling": sampling} if is_sampled else {})
