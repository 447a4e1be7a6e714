"""Changes to a market's terms at a given round."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Parameters, key_of
from acesim.base.sides import section_of
from acesim.cases.items import item_changes
from acesim.core.market import Unit
from acesim.inputs.series import as_plain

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

    def document(self, before: Parameters, units: Sequence[Unit]) -> dict[str, Any]:
        """Its changes, as dotted keys. `before` has the market's keys until then."""
        keys: dict[str, Any] = {}
        for key, value in self.market.items():
            dotted = f"market.{key_of(type(before), key)}"
            keys |= item_changes(dotted, getattr(before, key), value) or {dotted: value}
        for place, own in self.units.items():
            unit = units[place]
            prefix = f"{section_of(unit.side)}.{unit.name}"
            keys |= {f"{prefix}.{key}": value for key, value in own.items()}
        return {key: as_plain(value) for key, value in keys.items()}


def documents_of(events: Iterable[Event], first: Terms) -> Iterator[tuple[Event, dict[str, Any]]]:
    """Each event in turn, with its changes as dotted keys."""
    parameters, units = first
    for event in events:
        yield event, event.document(parameters, units)
        parameters = parameters.model_copy(update=event.market)


def in_every_pass(dated: Sequence[Event], rounds: int) -> tuple[Event, ...]:
    """The last of these events is in the first round of the second pass, and undoes the others."""
    period = dated[-1].round - 1
    recurring = [own for own in dated if own.round > 1 and (own.market or own.units)]
    starts = range(0, rounds, period) if recurring else range(0)
    if len(starts) * len(recurring) > limits.EVENTS_IN_ALL_PASSES:
        problem = (
            f"come in every pass, and so past the limit of {limits.EVENTS_IN_ALL_PASSES:,} times"
        )
        raise InputError([Fault("events", problem)])
    later = (replace(own, round=own.round + start) for start in starts for own in recurring)
    at_once = (own for own in dated if own.round == 1)
    return *at_once, *(own for own in later if own.round <= rounds)
