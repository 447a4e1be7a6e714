"""`[[events]]`: dotted keys that change at a given round."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import Field

from acesim.core import limits
from acesim.core.errors import Fault, InputError
from acesim.core.events import Event, Terms
from acesim.core.parameters import Parameters
from acesim.scenario.keys import covers, flattened
from acesim.scenario.settings import SIDES
from acesim.scenario.validation import validated

# These shape the traders, or what the engine keeps for them.
FIXED = (
    *("type", "name", "rule", "count", "owner", "file", "columns", "sheet", "decimal"),
    *("observation", "memory", "price_levels", "revision_probability", "demand_bands", "markup"),
)


class When(Parameters):
    round: int = Field(ge=1, description="The first round in which the changes hold")


def _by_round(given: Any) -> dict[int, dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise InputError([Fault("events", "must be a list of entries: write [[events]]")])
    if len(given) > limits.EVENTS:
        raise InputError([Fault("events", f"lists too many; the limit is {limits.EVENTS:,}")])
    faults: list[Fault] = []
    rounds: dict[int, dict[str, Any]] = {}
    for position, event in enumerate(given, start=1):
        place, changes = f"events[{position}]", dict(flattened(event))
        when = validated(
            When, {"round": changes.pop("round")} if "round" in changes else {}, place, faults
        )
        if when is None:
            continue
        round = when.round
        if not changes:
            faults.append(Fault(place, 'changes nothing; add a key such as "sellers.cost" = 30'))
        for key in changes:
            section, _, rest = key.partition(".")
            last = rest if section == "market" else rest.rpartition(".")[2]
            if section not in ("market", *SIDES) or not rest:
                faults.append(Fault(f"{place}.{key}", "is not a key of the market or of a trader"))
            elif last in FIXED:
                faults.append(Fault(f"{place}.{key}", "cannot change during a run"))
            elif key in rounds.get(round, {}):
                faults.append(Fault(f"{place}.{key}", f"is set twice in round {round}"))
        rounds.setdefault(round, {}).update(changes)
    if faults:
        raise InputError(faults)
    return dict(sorted(rounds.items()))


def read_events(
    given: Any,
    changes: Mapping[str, Any],
    first: Terms,
    terms_with: Callable[[Mapping[str, Any]], Terms],
) -> tuple[Event, ...]:
    """`terms_with` resolves the scenario under some changes. `changes` are the case's own."""
    events, before = [], first
    for round, own in _by_round(given).items():
        # A later change to all of a side wins over an earlier one to some of it.
        changes = {
            k: v for k, v in changes.items() if not any(covers(wide, k) for wide in own)
        } | own
        try:
            after = terms_with(changes)
        except InputError as error:
            raise at_round(round, error) from None
        events.append(Event.between(round, before, after))
        before = after
    return tuple(events)


def at_round(round: int, error: InputError) -> InputError:
    return InputError(Fault(f"events, round {round}", str(fault)) for fault in error.faults)
