"""`[[events]]`: dotted keys that change at a given round or time."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import Field

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.in_file import InFile
from acesim.base.parameters import Parameters
from acesim.base.sides import SIDES
from acesim.cases.events import Event, Terms
from acesim.inputs.calendar import Calendar, Moment, Step
from acesim.scenario.keys import covers, flattened
from acesim.scenario.validation import validated

# These shape the traders, or what the engine keeps for them.
FIXED = (
    *("type", "name", "rule", "count", "owner", "file", "columns", *InFile.model_fields),
    *("observation", "memory", "price_levels", "revision_probability", "demand_bands", "markup"),
)
OF_A_ROUND = ("market.clearings", "market.hours")


class When(Parameters):
    round: int | None = Field(None, ge=1, description="The first round in which the changes hold")
    time: Moment | None = Field(None, description="Or the date or time from which, in every pass")


def _round_of(when: When, calendar: Calendar | None, place: str, faults: list[Fault]) -> int | None:
    if (when.round is None) == (when.time is None):
        faults.append(Fault(f"{place}.round", "is required, or else a time, but not both"))
    elif when.time is None:
        return when.round
    else:
        try:
            return (calendar or Calendar(Step(1, "s"))).round_at(when.time)
        except ValueError as error:
            faults.append(Fault(f"{place}.time", str(error)))
    return None


def _by_round(given: Any, calendar: Calendar | None) -> dict[int, dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise InputError([Fault("events", "must be a list of entries: write [[events]]")])
    if len(given) > limits.EVENTS:
        raise InputError([Fault("events", f"lists too many; the limit is {limits.EVENTS:,}")])
    if len({"time" in event for event in given if event.keys() & When.model_fields}) > 1:
        raise InputError([Fault("events", "must all have a round, or all a time")])
    faults: list[Fault] = []
    rounds: dict[int, dict[str, Any]] = {}
    for position, event in enumerate(given, start=1):
        place, changes = f"events[{position}]", dict(flattened(event))
        keys = {key: changes.pop(key) for key in When.model_fields if key in changes}
        when = validated(When, keys, place, faults)
        if when is None or (round := _round_of(when, calendar, place, faults)) is None:
            continue
        if not changes:
            faults.append(Fault(place, 'changes nothing; add a key such as "sellers.cost" = 30'))
        for key in changes:
            section, _, rest = key.partition(".")
            last = rest if section == "market" else rest.rpartition(".")[2]
            if section not in ("market", *SIDES) or not rest:
                faults.append(Fault(f"{place}.{key}", "is not a key of the market or of a trader"))
            elif last in FIXED or key in OF_A_ROUND:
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
    terms_with: Callable[[Mapping[str, Any], Mapping[str, int]], Terms],
    calendar: Calendar | None,
) -> tuple[tuple[Event, ...], bool]:
    """The events, and whether they are dated. The last of those leads into the next pass.

    `terms_with` resolves the scenario under some changes, given the rounds in which events make
    them. `changes` are the case's own.
    """
    events, before, since, by_round = [], first, dict[str, int](), _by_round(given, calendar)
    a_pass = calendar.rounds if calendar and given and "time" in given[0] else None
    for round, own in by_round.items():
        if a_pass and round > a_pass:  # at the very end
            continue
        since |= dict.fromkeys(own, round)
        # A later change to all of a side wins over an earlier one to some of it.
        changes = {
            k: v for k, v in changes.items() if not any(covers(wide, k) for wide in own)
        } | own
        try:
            after = terms_with(changes, since)
        except InputError as error:
            raise at_round(round, error) from None
        events.append(Event.between(round, before, after))
        before, first = after, after if round == 1 else first
    if a_pass:
        events.append(Event.between(a_pass + 1, before, first))
    return tuple(events), a_pass is not None


def at_round(round: int, error: InputError) -> InputError:
    return InputError(Fault(f"events, round {round}", str(fault)) for fault in error.faults)
