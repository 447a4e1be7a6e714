"""Finds the draws and series among a market's keys, and puts numbers in their place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.parameters import SCALARS, Parameters, tables_in
from acesim.base.sides import section_of
from acesim.cases.events import Event, Terms
from acesim.cases.varying.draw import Draw
from acesim.core.market import Unit
from acesim.inputs.series import Series

Keys = TypeVar("Keys", bound=Parameters)
Path = tuple[str, ...]
Varying = Draw | Series


class Place(NamedTuple):
    """A key of the market, or of the unit at this position."""

    unit: int | None
    path: Path

    @property
    def key(self) -> str:
        """As in "market.demand.intercept" or "cost"."""
        return ".".join(("market",) * (self.unit is None) + self.path)

    def dotted(self, units: Sequence[Unit]) -> str:
        unit = None if self.unit is None else units[self.unit]
        return f"{section_of(unit.side)}.{unit.name}.{self.key}" if unit else self.key


def levels_of(key: float | Varying) -> Floats:
    """The values that a key can have, all equally likely: a draw's, a series', or its only one."""
    return np.asarray(key.numbers if isinstance(key, Varying) else [key], float)


def usual_value(key: Varying) -> float:
    """Where one value must stand for all: a draw's middle level, or a series' first number."""
    numbers = key.numbers
    return float(numbers[(len(numbers) - 1) // 2 if isinstance(key, Draw) else 0])


@cache
def takes_a_series(model: type[Parameters], key: str) -> bool:
    """Whether its market follows one by itself."""
    return Series in tables_in(model.model_fields[key].annotation)


def part_of(whole: Any, key: str) -> Any:
    """A key of a table, or an item of a list by its position from 1. None if there is no such."""
    if isinstance(whole, tuple):
        return whole[int(key) - 1] if key.isdecimal() and 0 < int(key) <= len(whole) else None
    return getattr(whole, key, None)


def varying_in(keys: Any) -> Iterator[tuple[Path, Varying]]:
    """In a table or a list, at any depth."""
    is_table = isinstance(keys, Parameters)
    for key, own in vars(keys).items() if is_table else enumerate(keys, 1):
        if type(own) in SCALARS:
            continue
        if type(own) is Series and is_table and takes_a_series(keys.__class__, str(key)):
            continue
        if type(own) is Draw or type(own) is Series:
            yield (str(key),), own
        elif type(own) is tuple or isinstance(own, Parameters):
            yield from (((str(key), *path), inner) for path, inner in varying_in(own))


def places_in(parameters: Parameters, units: Sequence[Unit]) -> dict[Place, Varying]:
    tables = [(None, parameters), *enumerate(unit.keys for unit in units)]
    return {Place(unit, path): own for unit, keys in tables for path, own in varying_in(keys)}


def ever_varying(terms: Terms, events: Sequence[Event]) -> dict[Place, Varying]:
    """Each place that varies at any time, with its first draw, or else a series."""
    found = places_in(*terms)
    for event in events:
        terms = event.applied(*terms)
        for unit in (*[None] * bool(event.market), *event.units):
            for path, own in varying_in(terms[0] if unit is None else terms[1][unit].keys):
                if not isinstance(found.get(Place(unit, path)), Draw):
                    found[Place(unit, path)] = own
    return found


def with_values(keys: Any, values: Mapping[Path, Any], checked: bool = True) -> Any:
    """A copy with these keys set. If it is `checked`, the others that vary are at a usual value."""
    if checked:
        values = {path: usual_value(own) for path, own in varying_in(keys)} | dict(values)
    changes = {path[0]: own for path, own in values.items() if len(path) == 1}
    for key in {path[0] for path in values if len(path) > 1}:
        inner = {path[1:]: own for path, own in values.items() if path[0] == key}
        changes[key] = with_values(part_of(keys, key), inner, checked)
    if isinstance(keys, tuple):
        return tuple(changes.get(str(place), own) for place, own in enumerate(keys, 1))
    if not checked:
        return keys.model_copy(update=changes)
    return keys.model_validate({key: getattr(keys, key) for key in keys.model_fields_set} | changes)


def terms_at(parameters: Parameters, units: Sequence[Unit], values: Mapping[Place, float]) -> Terms:
    """With numbers in these places. Whatever else varies is left so."""
    by_unit: dict[int | None, dict[Path, float]] = {}
    for place, value in values.items():
        by_unit.setdefault(place.unit, {})[place.path] = value

    def settled(keys: Keys, own: Mapping[Path, float]) -> Keys:
        left = {path: varying for path, varying in varying_in(keys) if path not in own}
        return with_values(with_values(keys, own), left, checked=False)

    changed = list(units)
    for unit, own in by_unit.items():
        if unit is None:
            parameters = settled(parameters, own)
        else:
            changed[unit] = replace(units[unit], keys=settled(units[unit].keys, own))
    return parameters, tuple(changed)
