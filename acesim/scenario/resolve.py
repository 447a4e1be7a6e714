"""Makes one case from a scenario's document, collecting every fault on the way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from acesim.base.errors import Fault, InputError, suggestion
from acesim.base.parameters import Parameters, list_keys
from acesim.base.registry import Registry
from acesim.base.sides import SIDES, section_of
from acesim.cases.case import Case, RuleChoice
from acesim.cases.events import Terms, in_every_pass
from acesim.core.component import Component
from acesim.core.market import Market, Unit
from acesim.core.measures import UnitNames
from acesim.engine import greedy_play, regret, stability, totals
from acesim.engine.batch import Batch
from acesim.engine.tracing_check import check_tracing
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.changes import make_changes
from acesim.scenario.course import course_of
from acesim.scenario.drafts import Draft, draft_side
from acesim.scenario.events import at_round
from acesim.scenario.folder import TableFolder
from acesim.scenario.keys import LENGTHS, changes_to, trader_key, with_value
from acesim.scenario.lists import ItemList, take_lists
from acesim.scenario.origins import Origins
from acesim.scenario.series.values import Values
from acesim.scenario.settings import Settings, all_sections
from acesim.scenario.sweep import Point
from acesim.scenario.units import build_units
from acesim.scenario.validation import validated
from acesim.scenario.variants import as_variant, name_entries
from acesim.scenario.varying import validated_terms

Kind = TypeVar("Kind", bound=Component)

RESULT_COLUMNS = (
    "case",
    "run",
    "round",
    "last_round",
    "measure",
    "mean",
    "sd",
    "ci_low",
    "ci_high",
    "n",
)


def resolve_case(
    document: Mapping[str, Any], point: Point, number: int, tables: TableFolder
) -> tuple[Settings, Case]:
    """The document with the point's changes made. Raises InputError with all that is wrong."""
    faults: list[Fault] = []
    changed = _with_changes(document, point.changes, faults)
    tabled = [*all_sections(), "events"]
    top = {key: value for key, value in changed.items() if key not in tabled}
    settings = validated(Settings, top, "", faults, [*tabled, "sweep", "sampling"])
    if not top.keys() & set(LENGTHS):
        faults.append(Fault("rounds", "is required. Rounds in each run"))
    rules = _rule_tables(changed.get("rules", {}), faults)
    values = Values(tables, settings or Settings())
    origins = Origins()
    market_type, parameters, units = _terms(
        changed, point.changes, {}, rules, values, origins, faults
    )
    if faults or not (settings and market_type and parameters):
        raise InputError(faults)

    def terms_with(changes: Mapping[str, Any], since: Mapping[str, int]) -> Terms:
        later = _with_changes(document, changes, faults)
        _, parameters, units = _terms(later, changes, since, rules, values, Origins(), faults)
        if faults or not parameters:
            raise InputError(faults)
        return parameters, units

    assert values.period is not None
    rows = values.period.calendar
    unit_names = UnitNames(settings.currency, settings.quantity_unit, rows is not None)
    first, given = (parameters, units), changed.get("events", [])
    with origins.told():
        course = course_of(first, given, point.changes, terms_with, rows, unit_names)
    events, variant = course.events, market_type.variant
    whole = bool(variant and variant.measures_all_rounds)
    lengths = settings.lengths(course.period, whole, course.rows_per_round)
    used = dict.fromkeys(unit.keys.rule for unit in units)
    case = Case(
        market_type=market_type,
        market_parameters=course.parameters,
        units=units,
        rules={name: choice for name in used if (choice := rules[name])},
        **lengths._asdict(),
        planned=settings.planned_rounds,
        seed=settings.seed,
        record=settings.record,
        regret=settings.regret,
        unit_names=unit_names,
        stop_when_stable=settings.stop_when_stable,
        deviator=settings.deviator,
        events=in_every_pass(events, lengths.rounds) if course.are_dated else events,
        dated_events=events if course.are_dated else (),
        calendar=course.calendar,
        notes=(*course.notes, *values.period.notes, *tables.notes),
        period=course.period or 1,
        varying=course.varying,
        number=number,
        labels=point.labels,
    )
    with origins.told():
        market = check_whole(case)
    series = tuple(measure.name for measure in market.measures if measure.in_series)
    return settings, replace(case, series=series, details=market.details)


def _with_changes(
    document: Mapping[str, Any], changes: Mapping[str, Any], faults: list[Fault]
) -> Mapping[str, Any]:
    """But for those to traders and to the items of lists, which may reach the rows of a table."""
    within = tuple(f"market.{key}." for key in _list_keys(document, changes))
    for key, value in changes.items():
        try:
            if trader_key(key) is None and not key.startswith(within):
                document = with_value(document, key, value)
        except InputError as error:
            faults.append(Fault(key, str(error)))
    return document


def _list_keys(document: Mapping[str, Any], changes: Mapping[str, Any]) -> Iterable[str]:
    """Those of the market that the changes will leave."""
    market = changes.get("market", document.get("market"))
    name = changes.get("market.type", market.get("type") if isinstance(market, dict) else None)
    return list_keys(MARKETS[name].Parameters) if isinstance(name, str) and name in MARKETS else ()


def _terms(
    document: Mapping[str, Any],
    changes: Mapping[str, Any],
    since: Mapping[str, int],
    rules: dict[str, RuleChoice | None],
    values: Values,
    origins: Origins,
    faults: list[Fault],
) -> tuple[type[Market] | None, Parameters | None, tuple[Unit, ...]]:
    market_type, keys = _typed_table(MARKETS, document.get("market"), "market", faults)
    if market_type is None:
        return None, None, ()
    market, found = Draft(keys, "market"), list[Fault]()
    market_type = as_variant(market_type, market, document, found)
    model = market_type.Parameters
    lists = take_lists(market, model, changes, since, values.tables, found)
    drafts = _drafts(document, market_type, changes, since, values, found)
    of_lists = {place: own for place, own in lists.items() if own}
    values.fill_in(
        {"market": [market], **{place: own.drafts for place, own in of_lists.items()}, **drafts},
        {"market": model, **{p: own.model for p, own in of_lists.items()}, **market_type.sides},
        found,
    )
    parameters = _parameters(model, market, lists, faults, found)
    faults += found
    _link_rules([draft for side in drafts.values() for draft in side], rules, faults)
    if market_type.variant and market_type.variant.named_by_rule:
        name_entries([draft for side in drafts.values() for draft in side])
    units = build_units(drafts, market_type.sides, faults)
    origins.units = {f"{section_of(unit.side)}.{unit.name}": draft for unit, draft in units}
    origins.lists = of_lists
    return market_type, parameters, tuple(unit for unit, _ in units)


def _parameters(
    model: type[Parameters],
    market: Draft,
    lists: Mapping[str, ItemList | None],
    faults: list[Fault],
    earlier: list[Fault],
) -> Parameters | None:
    """After `earlier` faults, formulas have not been worked out, so no item is checked."""
    of_items, own = list[Fault](), list[Fault]()
    items = {at: None if earlier or not it else it.items(of_items) for at, it in lists.items()}
    keys = {at.removeprefix("market."): it for at, it in items.items() if it is not None}
    parameters = validated_terms(model, market.keys | keys, "market", own)
    if lacking := items.keys() - {f"market.{key}" for key in keys}:
        parameters, own = None, [fault for fault in own if fault.place not in {"market", *lacking}]
    faults += own + of_items
    return parameters


def _typed_table(
    registry: Registry[Kind], table: Any, place: str, faults: list[Fault]
) -> tuple[type[Kind] | None, dict[str, Any]]:
    """A table whose `type` says which keys it may have, and its other keys."""
    if not isinstance(table, dict):
        faults.append(Fault(place, f'must be a table: write [{place}], and type = "..." below it'))
        return None, {}
    keys = dict(table)
    name = keys.pop("type", None)
    try:
        if not isinstance(name, str):
            raise InputError(f"is required, as text; {suggestion('', registry.names())}")
        return registry[name], keys
    except InputError as error:
        faults.append(Fault(f"{place}.type", str(error)))
        return None, {}


def _rule_choice(table: Any, place: str, faults: list[Fault]) -> RuleChoice | None:
    kind, keys = _typed_table(RULES, table, place, faults)
    parameters = validated(kind.Parameters, keys, place, faults) if kind else None
    return RuleChoice(kind, parameters) if kind and parameters else None


def _rule_tables(tables: Any, faults: list[Fault]) -> dict[str, RuleChoice | None]:
    if not isinstance(tables, dict):
        faults.append(Fault("rules", "must hold named tables, such as [rules.learner]"))
        return {}
    return {name: _rule_choice(table, f"rules.{name}", faults) for name, table in tables.items()}


def _link_rules(
    drafts: list[Draft], rules: dict[str, RuleChoice | None], faults: list[Fault]
) -> None:
    """A trader names a table, five bits, or a rule type with its defaults; in any letter case."""
    spellings = {name.lower(): name for name in [*RULES.names(), *rules]}
    for draft in drafts:
        name = draft.keys.get("rule")
        if not isinstance(name, str) or name in rules:
            continue
        if re.fullmatch("[01]{5}", name):
            rules[name] = _rule_choice({"type": "five-bits", "bits": name}, f"rules.{name}", faults)
        elif name.lower() in spellings:
            name = draft.keys["rule"] = spellings[name.lower()]
            if name not in rules:
                rules[name] = _rule_choice({"type": name}, f"rules.{name}", faults)
        else:
            hint = suggestion(name, dict.fromkeys([*rules, *RULES.names()]))
            faults.append(Fault(draft.place("rule"), f'unknown rule "{name}"; {hint}'))


def _drafts(
    document: Mapping[str, Any],
    market_type: type[Market],
    changes: Mapping[str, Any],
    since: Mapping[str, int],
    values: Values,
    faults: list[Fault],
) -> dict[str, list[Draft]]:
    sections = [section_of(side) for side in market_type.sides]
    for key in [*document, *changes]:
        section = key.partition(".")[0]
        if section in SIDES and section not in sections:
            only = " and ".join(filter(None, (", ".join(sections[:-1]), sections[-1])))
            problem = f'a "{market_type.name}" market has only {only}'
            faults.append(Fault(key, problem))
    drafts = {}
    for side, model in market_type.sides.items():
        section, before = section_of(side), len(faults)
        own = changes_to(section, changes, since, model)
        drafts[side] = draft_side(section, document.get(section), model, own, values.tables, faults)
        values.name_owners(drafts[side], model, faults)
        if len(faults) == before:  # or a change might name a row that could not be read
            make_changes(section, drafts[side], own, model, faults)
    return drafts


def check_whole(case: Case) -> Market:
    """Set up one run, which shows whether the market and the rules suit each other."""
    faults: list[Fault] = []
    try:
        batch = Batch(case, [0])
        market = batch.market
    except InputError as error:
        faults += error.faults
        market = case.build_market()
    faults += market.check(case.learners(market))
    names = [trader.name for trader in market.traders]
    if case.deviator is not None and case.deviator not in names:
        faults.append(Fault("deviator", f"names no trader; {suggestion(case.deviator, names)}"))
    more = (*regret.MEASURES, *stability.MEASURES, *greedy_play.measures_of(market))
    more += tuple(totals.measures_of(market)) * (case.calendar is not None)
    taken = {*RESULT_COLUMNS, *(each.name for each in (*market.measures, *more))}
    for column in taken.intersection(case.labels):
        faults.append(Fault("sweep", f'the results have a column "{column}" already; rename it'))
    if faults:
        raise InputError(faults)
    check_tracing(batch)
    measures = market.measures
    for event in case.events:
        try:
            batch.change_terms(*event.applied(market.parameters, market.units))
            if market.measures != measures:
                raise InputError("would change what is measured")
        except InputError as error:
            raise at_round(event.round, error) from None
    return market
