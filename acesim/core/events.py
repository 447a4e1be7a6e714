"""Changes to a market's terms at a given round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from acesim.core.market import Unit
from acesim.core.parameters import Parameters

Terms = tuple[Parameters, tuple[Unit, ...]]


@dataclass(frozen=True)
class Event:
    """The keys that differ from `round` on: the market's, and each unit's by its place."""

    round: int
    market: Mapping[str, Any]
    units: Mapping[int, Mapping[str, Any]]

    @classmethod
    def between(cls, round: int, before: Terms, after: Terms) -> "Event":
        def changes(old: Parameters, new: Parameters) -> dict[str, Any]:
            return {key: value for key, value in new if value != getattr(old, key)}

        pairs = enumerate(zip(before[1], after[1], strict=True))
        units = {place: own for place, (a, b) in pairs if (own := changes(a.keys, b.keys))}
        return cls(round, changes(before[0], after[0]), units)

    def applied(self, parameters: Parameters, units: Sequence[Unit]) -> Terms:
        changed = list(units)
        for place, keys in self.units.items():
            changed[place] = replace(units[place], keys=units[place].keys.model_copy(update=keys))
        return parameters.model_copy(update=self.market), tuple(changed)

    def document(self, units: Sequence[Unit]) -> dict[str, Any]:
        keys = {f"market.{key}": value for key, value in self.market.items()}
        for place, own in self.units.items():
            unit = units[place]
            keys |= {f"{unit.side}s.{unit.name}.{key}": value for key, value in own.items()}
        return {"round": self.round} | {key: _plain(value) for key, value in keys.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Parameters):
        return value.model_dump(mode="json", exclude_none=True)
    return list(value) if isinstance(value, tuple) else value
