"""Checks keys of a market or a trader, any number among which may be a draw or a series."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args, get_origin

import numpy as np

from acesim.base.errors import Fault
from acesim.base.parameters import Entry, Parameters, tables_in
from acesim.cases.varying.draw import Draw
from acesim.cases.varying.keys import Keys, Path, takes_a_series, usual_value, with_values
from acesim.core.market import Market
from acesim.inputs.series import Series
from acesim.scenario.keys import with_path
from acesim.scenario.validation import validated

OF_A_SERIES = frozenset({"file", "values", "formula"})


def holds_numbers(annotation: Any) -> bool:
    return annotation in (int, float) or any(map(holds_numbers, get_args(annotation)))


def _takes_any_keys(annotation: Any) -> bool:
    """As does a user's key that is a dict, in which "draw" may be the result of a game."""
    is_a_mapping = (get_origin(annotation) or annotation) in (dict, Mapping)
    return is_a_mapping or any(map(_takes_any_keys, get_args(annotation)))


def is_a_draw(given: Any) -> bool:
    return isinstance(given, dict) and "draw" in given


def standing_for_numbers(
    keys: Mapping[str, Any], *models: type[Parameters]
) -> Iterator[tuple[Path, Any]]:
    """The draws, series and formulas among the keys of a table, and of the tables within it."""
    for key, given in keys.items():
        if isinstance(given, float | int | str):
            continue
        kinds = [
            model.model_fields[key].annotation for model in models if key in model.model_fields
        ]
        tables = [table for kind in kinds for table in tables_in(kind)]
        if isinstance(given, list | tuple):
            if kinds and not any(map(_takes_any_keys, kinds)):
                yield from _in_a_list(given, (key,), tables)
        elif not isinstance(given, dict):
            if kinds and isinstance(given, Draw | Series):
                yield (key,), given
        elif any(map(_takes_any_keys, kinds)):
            continue
        elif Series in tables or (is_a_draw(given) and any(map(holds_numbers, kinds))):
            yield (key,), given
        elif tables and not (any(map(holds_numbers, kinds)) and _is_only_a_series(given, tables)):
            yield from (((key, *path), own) for path, own in standing_for_numbers(given, *tables))
        elif any(map(holds_numbers, kinds)) and given.keys() & OF_A_SERIES:
            yield (key,), given


def _in_a_list(
    items: Sequence[Any], path: Path, tables: list[type[Parameters]]
) -> Iterator[tuple[Path, Any]]:
    """An item's key is its position, from 1."""
    for place, own in enumerate(items, 1):
        if isinstance(own, list | tuple):
            yield from _in_a_list(own, (*path, str(place)), tables)
        elif (
            isinstance(own, Draw | Series)
            or is_a_draw(own)
            or (isinstance(own, dict) and _is_only_a_series(own, tables))
        ):
            yield (*path, str(place)), own


def _is_only_a_series(given: dict[str, Any], tables: list[type[Parameters]]) -> bool:
    return bool((given.keys() & OF_A_SERIES).difference(*(own.model_fields for own in tables)))


def validated_terms(
    model: type[Keys],
    keys: Mapping[str, Any],
    place: str | Callable[[str], str],
    faults: list[Fault],
    also_known: Iterable[str] = (),
) -> Keys | None:
    """As `validated`, with each draw and loaded series in its place, if its values fit there."""

    def where(key: str) -> str:
        return place(key) if callable(place) else ".".join(filter(None, (place, key)))

    varying: dict[Path, Draw | Series] = {}
    before = len(faults)
    for path, given in standing_for_numbers(keys, model):
        dotted = where(".".join(path))
        if is_a_draw(given):
            given = validated(Draw, given, dotted, faults)
        elif isinstance(given, dict) or (len(path) == 1 and _is_its_own(given, model, path[0])):
            continue
        # The other keys that all markets or entries have shape what the engine keeps.
        common = (Entry if issubclass(model, Entry) else Market.Parameters).model_fields
        if path[0] in common.keys() - {"noise"}:
            faults.append(
                Fault(dotted, "holds for a whole run, so it cannot be a draw or a series")
            )
        elif given is not None:
            varying[path] = given
    if len(faults) > before:
        return None
    for path, own in varying.items():
        keys = with_path(keys, path, usual_value(own))
    checked = validated(model, keys, place, faults, also_known)
    if checked is None or not varying:
        return checked
    for path, own in varying.items():
        numbers = np.asarray(own.numbers)
        # A key of whole numbers shows by a value that is none.
        for at in {numbers.argmin(), numbers.argmax(), (numbers % 1).argmax()}:
            found: list[Fault] = []
            validated(model, with_path(keys, path, float(numbers[at])), place, found)
            when = f"in round {at + 1:,}" if isinstance(own, Series) else "which can be drawn"
            for key, problem in found:
                cause = (
                    ""
                    if key == (dotted := where(".".join(path)))
                    else f", where {dotted} = {numbers[at]:g}"
                )
                faults.append(Fault(key, f"{problem}{cause}, {when}"))
    return with_values(checked, varying, checked=False) if len(faults) == before else None


def _is_its_own(given: Any, model: type[Parameters], key: str) -> bool:
    return isinstance(given, Series) and takes_a_series(model, key)
