"""How dotted keys reach the items of a list of tables, such as a network's lines."""

from collections.abc import Iterable, Sequence
from typing import Any

from acesim.base.parameters import Parameters, as_label, key_of
from acesim.inputs.series import as_plain

# A change to more items than this is written once, if it leaves them all alike.
MOST_WRITTEN_APART = 24


class ItemIndex:
    """Finds items by their name, or else by their position from 1."""

    def __init__(self, names: Iterable[Any]) -> None:
        self._names = [own if isinstance(own := as_label(name), str) else None for name in names]
        self.named: dict[str, list[int]] = {}
        for place, name in enumerate(self._names):
            if name:
                self.named.setdefault(name, []).append(place)

    def find(self, target: str) -> list[int]:
        """Their places, from 0."""
        if target in self.named:
            return self.named[target]
        is_a_position = target.isdecimal() and len(target) < 10
        return [int(target) - 1] if is_a_position and 0 < int(target) <= len(self._names) else []

    def target(self, place: int) -> str | None:
        """What finds this item and no other, if anything does."""
        targets = (self._names[place] or "", str(place + 1))
        return next((own for own in targets if self.find(own) == [place]), None)


def item_changes(dotted: str, old: Any, new: Any) -> dict[str, Any] | None:
    """The dotted keys that make one list of tables into another. None if only the whole will do."""
    if not (type(old) is type(new) is tuple and len(old) == len(new)):
        return None
    by_key: dict[str, dict[int, Any]] = {}
    for place, (a, b) in enumerate(zip(old, new, strict=True)):
        if a is b:
            continue
        if type(a) is not type(b) or not isinstance(a, Parameters):
            return None
        for name, value in b:
            if value != (before := getattr(a, name)):
                # An event cannot empty a key, and would merge one table with another.
                if name == "name" or value is None or isinstance(before, Parameters):
                    return None
                by_key.setdefault(name, {})[place] = value
    index = ItemIndex(getattr(own, "name", None) for own in old)
    changes = {}
    for name, values in by_key.items():
        place, first = next(iter(values.items()))
        key = key_of(type(new[place]), name)
        if len(values) > MOST_WRITTEN_APART and _all_have(new, name, first):
            changes[f"{dotted}.{key}"] = as_plain(first)
            continue
        for place, value in values.items():
            if (target := index.target(place)) is None:
                return None
            changes[f"{dotted}.{target}.{key}"] = as_plain(value)
    return changes


def _all_have(items: Sequence[Parameters], name: str, value: Any) -> bool:
    return all(getattr(own, name) == value for own in items)
