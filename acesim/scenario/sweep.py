"""The `[sweep]` table: axes whose every combination is a case."""

import itertools
import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.errors import Fault
from acesim.scenario.keys import covers, flattened
from acesim.scenario.ranges import Sampling, SweptRange, is_range
from acesim.scenario.settings import UNSWEPT, all_sections
from acesim.scenario.validation import validated

# The axis of the sampled points. No key has a space, so it can clash with none.
SAMPLE = "sampled points"


@dataclass(frozen=True)
class Point:
    """The keys that a case sets, and the columns that name it in the results."""

    changes: Mapping[str, Any]
    labels: Mapping[str, Any]


@dataclass(frozen=True)
class Axis:
    name: str
    points: list[Point]
    ranges: Sequence[str] = ()  # those of its keys that are swept over a range

    @property
    def keys(self) -> set[str]:
        return {key for point in self.points for key in point.changes}

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for point in self.points for column in point.labels))


def take_sweep(document: dict[str, Any], overrides: dict[str, Any]) -> tuple[Any, Any]:
    """Remove `[sweep]` and `[sampling]` from both, and return them as they then stand."""
    sweep = overrides.pop("sweep", document.pop("sweep", {}))
    sampling = overrides.pop("sampling", document.pop("sampling", None))
    for key in [key for key in overrides if key.startswith("sampling.")]:
        given = sampling if isinstance(sampling, dict) else {}
        sampling = given | {key.removeprefix("sampling."): overrides.pop(key)}
    return sweep, sampling


def read_axes(
    sweep: Any, sampling: Any, overrides: Mapping[str, Any], faults: list[Fault]
) -> list[Axis]:
    """The axes of a sweep. An override wins over the sweep: it pins a list to one value."""
    if not isinstance(sweep, dict):
        faults.append(Fault("sweep", "must be a table: write [sweep]"))
        return []
    axes, sampled = [], {}
    for name, given in by_axis(sweep):
        if not is_range(given):
            axes += _listed_axes(name, given, overrides, faults)
        elif (span := validated(SweptRange, given, f"sweep.{name}", faults)) is None:
            continue
        elif name in overrides:
            axes.append(_axis(name, [overrides[name]]))
        elif span.count is None:
            sampled[name] = span
        else:
            values = dict.fromkeys(span.at(np.linspace(0, 1, span.count)))
            axes.append(replace(_axis(name, values), ranges=[name]))
    if sampled:
        axes += _sampled_axes(sampled, sampling, faults)
    elif sampling is not None and sweep and not any(is_range(own) for _, own in by_axis(sweep)):
        problem = "has no range to draw from; give a key { min, max } in [sweep]"
        faults.append(Fault("sampling", problem))
    found = list(_clashes(axes, overrides))
    cases = math.prod(len(axis.points) for axis in axes)
    if cases > limits.CASES:
        found.append(Fault("sweep", f"makes {cases:,} cases; the limit is {limits.CASES:,}"))
    faults += found
    return [] if found else axes


def _axis(key: str, values: Iterable[Any]) -> Axis:
    return Axis(key, [Point({key: value}, {key: value}) for value in values])


def _listed_axes(
    name: str, given: Any, overrides: Mapping[str, Any], faults: list[Fault]
) -> list[Axis]:
    """None if it is at fault, or if overrides leave its bundles nothing to differ in."""
    if isinstance(given, list) and given:
        return [_axis(name, [overrides[name]] if name in overrides else given)]
    if not (isinstance(given, dict) and given and all(isinstance(b, dict) for b in given.values())):
        problem = (
            f"must be a list of values, a range, or named bundles such as [sweep.{name}.first]"
        )
        faults.append(Fault(f"sweep.{name}", problem))
        return []
    points = [_bundle(name, *bundle, overrides, faults) for bundle in given.items()]
    emptied = any(given.values()) and not any(point.changes for point in points)
    has_labels = any("labels" in bundle for bundle in given.values())
    return [] if emptied and not has_labels else [Axis(name, points)]


def _sampled_axes(ranges: dict[str, SweptRange], sampling: Any, faults: list[Fault]) -> list[Axis]:
    if sampling is None:
        problem = "needs a count; or add [sampling], with the number of points"
        faults += [Fault(f"sweep.{name}", problem) for name in ranges]
    elif how := validated(Sampling, sampling, "sampling", faults):
        drawn = (dict(zip(ranges, values, strict=True)) for values in how.draw([*ranges.values()]))
        return [Axis(SAMPLE, [Point(own, own) for own in drawn], list(ranges))]
    return []


def without_effect(
    axes: Sequence[Axis], overrides: Iterable[str], unused: Collection[str]
) -> Iterator[Fault]:
    """Changes to `unused` rule tables, which would pass for a finding that they do not matter."""

    def table_of(key: str) -> str | None:
        return next((name for name in unused if key.startswith(f"rules.{name}.")), None)

    changes = {key: [key] for key in overrides}
    for axis in axes:
        each = {key: [key] for key in axis.ranges} or {axis.name: list(axis.keys)}
        changes |= {f"sweep.{name}": keys for name, keys in each.items() if name not in changes}
    for place, keys in changes.items():
        if keys and all(tables := list(map(table_of, keys))):
            problem = f'has no effect, since no trader has rule = "{tables[0]}"'
            yield Fault(place, problem + "; to drop the sweep, set sweep={}" * (place != keys[0]))


def by_axis(sweep: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, given in sweep.items():
        leaves = list(flattened({name: given}, whole=is_range))
        # `market.k = [...]` without quotes arrives nested, as bundles do; bundles name sections.
        dotted = all(
            (isinstance(value, list) or is_range(value))
            and not set(key.split(".")[2:3]) & set(all_sections())
            for key, value in leaves
        )
        yield from leaves if dotted else [(name, given)]


def _bundle(
    axis: str, name: str, bundle: dict[str, Any], overrides: Mapping[str, Any], faults: list[Fault]
) -> Point:
    place = f"sweep.{axis}.{name}"
    labels = bundle.get("labels", {})
    if not isinstance(labels, dict) or axis in labels:
        problem = f'must be a table of columns other than "{axis}", such as {{ firms = 3 }}'
        faults.append(Fault(f"{place}.labels", problem))
        labels = {}
    changes = dict(flattened({key: value for key, value in bundle.items() if key != "labels"}))
    for key in [key for key in changes if any(covers(wide, key) for wide in overrides)]:
        del changes[key]
        if labels:
            faults.append(Fault(place, f"sets {key}; overriding that would make its labels false"))
    return Point(changes, {axis: name, **labels})


def _clashes(axes: list[Axis], overrides: Mapping[str, Any]) -> Iterator[Fault]:
    for axis in axes:
        place = f"sweep.{axis.name}"
        for key in sorted(axis.keys):
            if key in UNSWEPT:
                yield Fault(place, f"{key} is the same in every case, and cannot be swept")
            for other in overrides:
                # A sweep may vary one key of a table that an override gives whole.
                within = isinstance(overrides[other], dict) and key.startswith(f"{other}.")
                if other != key and not within and (covers(other, key) or covers(key, other)):
                    yield Fault(place, f"sets {key}, which overlaps the override of {other}")
        names = [json.dumps(point.labels.get(axis.name), default=str) for point in axis.points]
        if len(set(names)) < len(names) and axis.name != SAMPLE:
            yield Fault(place, "lists a value twice")
    for one, other_axis in itertools.combinations(axes[:100], 2):
        place = f"sweep.{other_axis.name}"
        for key, other in itertools.product(sorted(one.keys), sorted(other_axis.keys)):
            if covers(key, other) or covers(other, key):
                yield Fault(place, f'sets {other}, and the axis "{one.name}" sets {key}; keep one')
        for column in set(one.columns).intersection(other_axis.columns):
            yield Fault(place, f'makes the column "{column}", as the axis "{one.name}" does')


def combinations(axes: list[Axis]) -> Iterator[Point]:
    """One point for each case. The last axis varies fastest."""
    columns = [column for axis in axes for column in axis.columns]
    for points in itertools.product(*(axis.points for axis in axes)):
        labels = {column: value for point in points for column, value in point.labels.items()}
        yield Point(
            {key: value for point in points for key, value in point.changes.items()},
            {column: labels.get(column) for column in columns},
        )
