"""Dotted keys such as `rules.learner.recency`, which sweeps and `--set` use to reach a value."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from acesim.base.errors import InputError, suggestion
from acesim.base.parameters import Parameters, declared_keys, list_keys, tables_in
from acesim.base.sides import SIDES
from acesim.cases.varying.draw import Draw
from acesim.inputs.formula import parsed
from acesim.inputs.series import Series, Source
from acesim.scenario.settings import Settings, all_sections

LENGTHS = ("rounds", "passes")
USUAL_KEYS = ("capacity", "cost", "value")
PARTS = "|".join({**Series.model_fields, **Draw.model_fields})


class Change(NamedTuple):
    """To a key of some traders. `target` is a name, or None for a whole side."""

    target: str | None
    key: str
    path: tuple[str, ...]  # within its series or formula
    value: Any
    round: int  # of the event that makes it, or 0

    def applied_to(self, old: Any) -> Any:
        if not self.path:
            return self.value
        if type(old) in (int, float) and self.path[0] in ("scale", "offset"):
            old = {"formula": repr(old)}
        return with_path(old, self.path, self.value)

    def is_an_input_of(self, given: Any) -> bool:
        formula = given.get("formula") if isinstance(given, dict) else None
        try:
            return isinstance(formula, str) and self.path[1] in parsed(formula).names
        except ValueError:
            return True  # so that what is wrong with the formula is told


@cache
def inner_keys(model: type[Parameters]) -> Mapping[str, FieldInfo]:
    """Those of the tables among its keys, as in "contract.price"."""
    return {
        f"{key}.{inner}": declared
        for key, own in declared_keys(model).items()
        for table in tables_in(own.annotation)
        if not issubclass(table, Source) and key not in list_keys(model)
        for inner, declared in declared_keys(table).items()
    }


def changes_to(
    side: str, changes: Mapping[str, Any], since: Mapping[str, int], model: type[Parameters]
) -> list[Change]:
    """`since` has the rounds of those that events make. `model` is that of the side's entries."""
    found, keys = [], (*model.model_fields, *inner_keys(model))
    for dotted, value in changes.items():
        if (parts := trader_key(dotted, keys)) and parts[0] == side:
            key, *path = parts[2].split(".")
            found.append(Change(parts[1], key, tuple(path), value, since.get(dotted, 0)))
    return sorted(found, key=lambda change: len(change.path))


def flattened(
    table: Mapping[str, Any], prefix: str = "", whole: Callable[[Any], bool] = lambda _: False
) -> Iterator[tuple[str, Any]]:
    """Undo the nesting that TOML makes of a dotted key typed without quotes, down to `whole`."""
    for key, value in table.items():
        if (
            isinstance(value, dict)
            and value
            and (prefix or key in all_sections())
            and not whole(value)
            and not isinstance(value.get("draw"), str)
        ):
            yield from flattened(value, f"{prefix}{key}.", whole)
        else:
            yield f"{prefix}{key}", value


def typed_value(text: str) -> Any:
    """A value typed as in TOML, or a word that has no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def trader_key(key: str, keys: Sequence[str] = USUAL_KEYS) -> tuple[str, str | None, str] | None:
    """`sellers.coal.cost` as (side, name, key); the name is None if all are meant."""
    side, _, rest = key.partition(".")
    if side not in SIDES or not rest:
        return None
    # Its end may reach into a table, and into a series, a formula or a draw: "cost.inputs.co2".
    own, inner = ("|".join(re.escape(k) for k in keys if ("." in k) == is_in) for is_in in (0, 1))
    ends = [r"\w+\.inputs\..+", rf"(?:{own})\.(?:{PARTS})"]
    ends += [rf"(?:{inner})(?:\.inputs\..+|\.(?:{PARTS}))?"] * bool(inner)
    if within := re.search(rf"(?:^|\.)({'|'.join(ends)})$", rest):
        return side, rest[: within.start()] or None, within[1]
    name, _, last = rest.rpartition(".")
    owner, _, table = name.rpartition(".")
    if last not in keys and any(k.startswith(f"{table}.") for k in keys):  # a slip within it
        return side, owner or None, f"{table}.{last}"
    return side, name or None, last


def matching(key: str, axes: Sequence[str]) -> list[str]:
    """The axes that a user may mean by a key or its end, as "pricing" is of "market.pricing"."""
    return [key] if key in axes else [axis for axis in axes if axis.endswith(f".{key}")]


def covers(wide: str, narrow: str) -> bool:
    """Whether setting `wide` sets everything that `narrow` does."""
    if wide == narrow or narrow.startswith(f"{wide}."):
        return True
    one, other = trader_key(wide), trader_key(narrow)
    return bool(one and other and one[1] is None and (one[0], one[2]) == (other[0], other[2]))


def with_value(document: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with one key set, outside the trader entries. What is not changed is shared."""
    first, _, rest = key.partition(".")
    known = [*Settings.model_fields, *all_sections(), "events"]
    if first not in known or (rest and first not in all_sections()):
        paths = f"market.{key}, rules.NAME.{key} or sellers.{key}"
        hint = f". A key of a table needs its whole path, as in {paths}" * (not rest)
        raise InputError(f"matches nothing; {suggestion(first, known)}{hint}".replace("?.", "?"))
    if key in LENGTHS:  # one replaces the other
        document = {name: own for name, own in document.items() if name not in LENGTHS}
    path = key.split(".")
    if first == "rules" and len(path) > 2:
        tables = document.get("rules")
        names = list(tables) if isinstance(tables, dict) else []
        # A table's name may itself hold a dot.
        name = max((n for n in names if rest.startswith(f"{n}.")), key=len, default=None)
        if name is None:
            raise InputError(f"matches no [rules.*] table; {suggestion(path[1], names)}")
        path = [first, name, *rest[len(name) + 1 :].split(".")]
    return with_path(document, path, value)


def with_path(table: Any, path: Sequence[str], value: Any) -> Any:
    """An item of a list is reached by its position, from 1."""
    if not path:
        return value
    if isinstance(table, list | tuple) and path[0].isdecimal():
        if not 0 < (place := int(path[0])) <= len(table):
            raise InputError(f"has no item {place}; the list's items are 1 to {len(table)}")
        return [*table[: place - 1], with_path(table[place - 1], path[1:], value), *table[place:]]
    table = table if isinstance(table, Mapping) else {}
    return {**table, path[0]: with_path(table.get(path[0]), path[1:], value)}
