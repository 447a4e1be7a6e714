"""Makes one case from a scenario's document, collecting every fault on the way."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from acesim.core import greedy_play, regret, stability
from acesim.core.batch import Batch
from acesim.core.case import Case, RuleChoice
from acesim.core.component import Component
from acesim.core.errors import Fault, InputError, suggestion
from acesim.core.market import Market, Unit
from acesim.core.measures import UnitNames
from acesim.core.parameters import Parameters
from acesim.core.registry import Registry
from acesim.markets.tournament import RoundRobin
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.entries import Draft, TableFolder, build_units, draft_side
from acesim.scenario.keys import trader_key, with_value
from acesim.scenario.settings import SECTIONS, SIDES, Settings
from acesim.scenario.sweep import Point
from acesim.scenario.tournament import as_tournament, name_entries
from acesim.scenario.validation import validated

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
    for key, value in point.changes.items():
        try:
            if trader_key(key) is None:
                document = with_value(document, key, value)
        except InputError as error:
            faults.append(Fault(key, str(error)))
    top = {key: value for key, value in document.items() if key not in SECTIONS}
    settings = validated(Settings, top, "", faults, [*SECTIONS, "sweep"])
    market_type, parameters = _typed_table(MARKETS, document.get("market"), "market", faults)
    if "tournament" in document and market_type is not None:
        market_type, parameters = as_tournament(market_type, parameters, document, faults)
    rules = _rule_tables(document.get("rules", {}), faults)
    units: list[Unit] = []
    if market_type is not None:
        drafts = _drafts(document, market_type, point.changes, tables, faults)
        _link_rules([draft for side in drafts.values() for draft in side], rules, faults)
        if market_type is RoundRobin:
            name_entries(drafts["player"])
        units = build_units(drafts, market_type.sides, faults)
    if faults or not (settings and market_type and parameters):
        raise InputError(faults)
    used = dict.fromkeys(unit.keys.rule for unit in units)
    case = Case(
        market_type=market_type,
        market_parameters=parameters,
        units=tuple(units),
        rules={name: choice for name in used if (choice := rules[name])},
        rounds=settings.rounds,
        seed=settings.seed,
        average_last=settings.rounds_measured(whole=market_type is RoundRobin),
        record_every=settings.rounds_per_row,
        record=settings.record,
        regret=settings.regret,
        unit_names=UnitNames(settings.currency, settings.quantity_unit),
        stop_when_stable=settings.stop_when_stable,
        deviator=settings.deviator,
        number=number,
        labels=point.labels,
    )
    _check_whole(case)
    return settings, case


def _typed_table(
    registry: Registry[Kind], table: Any, place: str, faults: list[Fault]
) -> tuple[type[Kind] | None, Parameters | None]:
    """A table whose `type` says which keys it may have."""
    if not isinstance(table, dict):
        faults.append(Fault(place, f'must be a table: write [{place}], and type = "..." below it'))
        return None, None
    keys = dict(table)
    name = keys.pop("type", None)
    try:
        if not isinstance(name, str):
            raise InputError(f"is required, as text; {suggestion('', registry.names())}")
        kind = registry[name]
    except InputError as error:
        faults.append(Fault(f"{place}.type", str(error)))
        return None, None
    return kind, validated(kind.Parameters, keys, place, faults)


def _rule_choice(table: Any, place: str, faults: list[Fault]) -> RuleChoice | None:
    kind, parameters = _typed_table(RULES, table, place, faults)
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
    tables: TableFolder,
    faults: list[Fault],
) -> dict[str, list[Draft]]:
    sections = [f"{side}s" for side in market_type.sides]
    for key in [*document, *changes]:
        section = key.partition(".")[0]
        if section in SIDES and section not in sections:
            problem = f'a "{market_type.name}" market has only {" and ".join(sections)}'
            faults.append(Fault(key, problem))
    return {
        side: draft_side(f"{side}s", document.get(f"{side}s"), model, changes, tables, faults)
        for side, model in market_type.sides.items()
    }


def _check_whole(case: Case) -> None:
    """Set up one run, which shows whether the market and the rules suit each other."""
    faults: list[Fault] = []
    try:
        market = Batch(case, [0]).market
    except InputError as error:
        faults += error.faults
        market = case.build_market()
    faults += market.check(case.learners(market))
    names = [trader.name for trader in market.traders]
    if case.deviator is not None and case.deviator not in names:
        faults.append(Fault("deviator", f"names no trader; {suggestion(case.deviator, names)}"))
    more = (*regret.MEASURES, *stability.MEASURES, *greedy_play.measures_of(market))
    taken = {*RESULT_COLUMNS, *(each.name for each in (*market.measures, *more))}
    for column in taken.intersection(case.labels):
        faults.append(Fault("sweep", f'the results have a column "{column}" already; rename it'))
    if faults:
        raise InputError(faults)
