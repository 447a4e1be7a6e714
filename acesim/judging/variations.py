"""A case with one thing changed: its learners' rule, its length, or one of its assumptions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from acesim.analysis.as_text import figure
from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Parameters
from acesim.cases.case import Case, RuleChoice
from acesim.cases.events import Event, in_every_pass
from acesim.core.market import Assumption
from acesim.scenario.catalog import RULES
from acesim.scenario.varying import validated_terms

LENGTH = "length"
# By how much each kind of assumption is varied, down and up.
FACTORS = {"grid": 2, "span": 4, "bands": 2}


class Variation(NamedTuple):
    name: str
    topic: str
    change: Callable[[Case], Case]


def under_rule(case: Case, name: str) -> Case:
    """Every learner takes this rule, with its defaults."""
    kept = {own: choice for own, choice in case.rules.items() if not choice.type.learns}
    units = tuple(
        unit
        if unit.keys.rule in kept
        else replace(unit, keys=unit.keys.model_copy(update={"rule": name}))
        for unit in case.units
    )
    if len(kept) == len(case.rules):
        return case
    rules = kept | {name: RuleChoice(RULES[name], RULES[name].Parameters())}
    return replace(case, units=units, rules=rules)


def twice_as_long(case: Case) -> Case:
    """Events keep their place in the run; with a series, their place in its last passes."""
    added = -(-case.rounds // case.period) * case.period
    if case.rounds + added > limits.ROUNDS:
        raise InputError(f"the limit is {limits.ROUNDS:,} rounds")
    has_series = case.period > 1
    events: Iterator[Event] = (
        replace(own, round=own.round + (added if has_series else own.round - 1))
        for own in case.events
    )
    if case.dated_events:
        events = iter(in_every_pass(case.dated_events, case.rounds + added))
    is_a_share = not has_series and not case.stop_when_stable
    return replace(
        case,
        rounds=case.rounds + added,
        average_last=case.average_last * (2 if is_a_share and case.average_last > 1 else 1),
        planned=case.planned and 2 * case.planned,
        record_every=2 * case.record_every,
        stop_when_stable=case.stop_when_stable and 2 * case.stop_when_stable,
        events=tuple(events),
    )


def variations_of(cases: tuple[Case, Case]) -> Iterator[Variation]:
    """An assumption in which the two cases differ is what is being compared, and stays."""
    yield Variation("twice as long", LENGTH, twice_as_long)
    first, second = (case.build_market().assumptions() for case in cases)
    for assumption in (own for own in first if own in second):
        for factor in (1 / FACTORS[assumption.topic], FACTORS[assumption.topic]):
            value = _scaled(assumption.value, assumption.topic, factor)
            if value != assumption.value:
                name = f"{assumption.key} = {figure(value)}"
                if isinstance(value, Parameters):
                    name = f"{assumption.key}.count = {dict(value)['count']}"
                yield Variation(name, assumption.topic, partial(_with, assumption, factor))


def _scaled(value: Any, topic: str, factor: float) -> Any:
    """A list is left as it is: the user chose each of its values."""
    if isinstance(value, Parameters):
        return value.model_copy(update={"count": _scaled(dict(value)["count"], topic, factor)})
    if not isinstance(value, int | float):
        return value
    if topic == "grid":  # the steps are scaled, so a finer grid keeps every point
        return max(round((value - 1) * factor) + 1, min(value, 3))
    return max(int(value * factor), 1) if topic == "bands" else value * factor


def _with(assumption: Assumption, factor: float, case: Case) -> Case:
    key, topic, value = assumption
    faults: list[Fault] = []

    def changed(keys: Any, old: Any) -> Any:
        new = _scaled(old, topic, factor)
        return (
            validated_terms(type(keys), dict(keys) | {key: new}, "", faults) if new != old else keys
        )

    units = tuple(
        replace(unit, keys=changed(unit.keys, getattr(unit.keys, key, None))) for unit in case.units
    )
    parameters = changed(case.market_parameters, value)
    if faults:
        raise InputError(faults)
    return replace(case, market_parameters=parameters, units=units)
