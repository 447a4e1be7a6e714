"""Writes a change to the market as an event, so that a download replays it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from acesim.app.setup import Setup, Table, keys_of
from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.sides import SIDES, section_of
from acesim.cases.events import documents_of
from acesim.cases.items import item_changes
from acesim.scenario.keys import covers
from acesim.scenario.scenario import Scenario


def is_of_the_market(before: Setup, after: Setup) -> bool:
    """Whether the two differ only in the market and its traders. Anything else needs a new run."""

    def rest(setup: Setup) -> Any:
        keys = {key: own for key, own in setup.keys.items() if key not in ("market", *SIDES)}
        return setup.source, setup.case, setup.side_by_side, keys

    return rest(before) == rest(after)


def struck(start: Setup, before: Setup, after: Setup, round: int) -> tuple[Setup, Table]:
    """`start` with an event that turns `before` into `after`; and that event's changes.

    A trader that leaves stays listed, with nothing to trade. One that enters is so from the start.
    """
    start = _with_events_by_round(start)
    both = [replace(own, side_by_side=False).scenario() for own in (before, after)]
    old, new = map(keys_of, both)
    keys, changes = dict(start.keys), dict(_changes("market", old["market"], new["market"]))
    first, second = (own.cases[0].market_parameters for own in both)
    for name, items in second:
        if found := item_changes(dotted := f"market.{name}", getattr(first, name, None), items):
            changes = {key: own for key, own in changes.items() if key != dotted} | found
    for side in (side for side in SIDES if side in keys):
        keys[side] = listed = dict(keys[side])
        absent = _when_absent(start, both, side) if old[side].keys() != new[side].keys() else {}
        for name in {**old[side], **new[side]}:
            then, now = old[side].get(name), new[side].get(name)
            if then is None:  # one that has left may have had other keys than it comes back with
                then = _at_last(start, side, name) if name in listed else now | absent
                listed.setdefault(name, then)
            changes |= _changes(f"{side}.{name}", then, now or then | absent)
    others = [own for own in keys["events"] if own["round"] != round]
    same = next((own for own in keys["events"] if own["round"] == round), {"round": round})
    same = {k: v for k, v in same.items() if not any(covers(wide, k) for wide in changes)}
    return replace(start, keys=keys | {"events": [*others, same | changes]}), changes


def _with_events_by_round(setup: Setup) -> Setup:
    """Events with dates come in every pass, but a shock comes once, and the two cannot mix."""
    if not any("time" in own for own in setup.keys["events"]):
        return setup
    case = setup.scenario().cases[0]
    changes = documents_of(case.events, (case.market_parameters, case.units))
    events = [{"round": own.round, **keys} for own, keys in changes]
    return replace(setup, keys=setup.keys | {"events": events})


def _when_absent(setup: Setup, edited: list[Scenario], side: str) -> Table:
    """The keys that a unit has once it has left."""
    market = setup.source.cases[setup.case].build_market()
    known = (*market.units, *(unit for own in edited for unit in own.cases[0].units))
    units = (unit for unit in known if section_of(unit.side) == side)
    pairs = ((market.without(unit).keys, unit.keys) for unit in units)
    return {key: own for left, keys in pairs for key, own in left if own != getattr(keys, key)}


def _at_last(start: Setup, side: str, name: str) -> Table:
    keys, prefix = dict(start.keys[side][name]), f"{side}.{name}."
    for event in sorted(start.keys["events"], key=lambda own: own["round"]):
        keys |= {k.removeprefix(prefix): own for k, own in event.items() if k.startswith(prefix)}
    return keys


def _is_a_table(given: Any) -> bool:
    return isinstance(given, dict) and not given.keys() & {"draw", "values"}


def _changes(place: str, old: Table, new: Table) -> Iterator[tuple[str, Any]]:
    for key in (key for key in {**old, **new} if old.get(key) != new.get(key)):
        # A scenario file has no way to write "none", but no capacity is as good as the largest.
        if key not in new and key != "capacity":
            problem = "cannot be emptied by a shock; give it a value"
            raise InputError([Fault(f"{place}.{key}", problem)])
        if place != "market" and _is_a_table(old.get(key)) and _is_a_table(new.get(key)):
            list(_changes(f"{place}.{key}", old[key], new[key]))  # an event only adds to a table
        yield f"{place}.{key}", new.get(key, limits.MAGNITUDE)
