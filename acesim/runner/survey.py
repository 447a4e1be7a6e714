"""Sets up one run of each case, to write a job's manifest and to size its plan."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from acesim.analysis.manifest import Manifest, without_series
from acesim.analysis.sources import own_code, worked_out
from acesim.base.arrays import Floats
from acesim.base.errors import Fault, InputError, listing, suggestion
from acesim.base.registry import is_built_in
from acesim.cases.case import Case
from acesim.cases.terms import mean_references
from acesim.core.measures import Measure
from acesim.core.outputs import Record, by_name
from acesim.engine import greedy_play, regret, stability, totals
from acesim.engine.batch import Batch
from acesim.engine.group import Group
from acesim.recording.endings.trader_classes import advice_if_unknown
from acesim.runner.own_code.identity import Identity
from acesim.runner.plan import CaseSize, Plan
from acesim.runner.source import ENGINE
from acesim.scenario.scenario import Scenario
from acesim.storage.layout import FORMAT_VERSION
from acesim.storage.versions import installed


def survey(scenario: Scenario) -> tuple[Manifest, Plan]:
    """Set up one run of each case, to describe the job and to size it."""
    code = Identity(scenario.cases)
    with code.playing():
        manifest, plan = _survey(scenario, code)
    return manifest | ({"unknown_code": code.doubts} if code.doubts else {}), plan


def _survey(scenario: Scenario, code: Identity) -> tuple[Manifest, Plan]:
    cases: list[dict[str, Any]] = []
    sizes, reported = [], None
    series: dict[str, Floats] = {}
    identity = hashlib.sha256(json.dumps([ENGINE, code.digests]).encode())
    # All cases share their tables, and so a column of times has one zone.
    zones = [c.calendar.zone for c in scenario.cases if c.calendar and c.calendar.start is not None]
    dated = {"zone_of_results": next(filter(None, zones), "")} if zones else {}
    for case in scenario.cases:
        batch = Batch(case, [0])
        sizes.append(CaseSize.of(batch))
        measures = [m.in_units(case.unit_names) for m in (*batch.market.measures, *_of_runs(batch))]
        reported = reported or measures
        if [each.name for each in measures] != [each.name for each in reported]:
            raise InputError(
                "the cases of a sweep must have the same measures; run them separately"
            )
        document = without_series(case.document(), series)
        entry = _describe(batch) | dated | {"scenario": document, "runs": scenario.runs}
        played = json.dumps([entry["labels"], document], sort_keys=True, default=str)
        identity.update((played + code.of_traders(case)).encode())
        cases.append(_sharing(entry, cases[-1] if cases else None))
    first, reported = scenario.cases[0], reported or []
    if (meant := scenario.verdict_measure) not in (None, *(names := [m.name for m in reported])):
        hint = suggestion(str(meant), names)
        raise InputError([Fault("verdict_measure", f"is no measure of these results; {hint}")])
    stopping = ["last_round"] if any(size.may_stop for size in sizes) else []
    manifest = {
        "format_version": FORMAT_VERSION,
        "hash": identity.hexdigest(),
        "name": scenario.name,
        "description": scenario.description,
        "verdict_by": scenario.verdict_by,
        "verdict_measure": scenario.verdict_measure,
        "runs": scenario.runs,
        "seed": scenario.cases[0].seed,
        "versions": dict(installed()),
        "played_with": [],
        "scenario": scenario.document,
        "overrides": scenario.overrides,
        "tables": dict(scenario.table_checksums),
        "own_code": own_code(kind for case in scenario.cases for kind in case.classes),
        "axes": scenario.axes,
        "ranges": scenario.ranges,
        "sampled": scenario.sampled,
        "measures": [vars(each) for each in reported if each.name in first.series],
        "run_measures": [vars(each) for each in reported if each.name not in first.series],
        "summarised": stopping + [each.name for each in reported],
        "series": series,
        "cases": cases,
    }
    return manifest, Plan(sizes, scenario.runs)


def _sharing(new: Any, old: Any) -> Any:
    """`new`, with the very objects of `old` where the two agree: cases differ in little."""
    if repr(new) == repr(old):
        return old
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: _sharing(value, old.get(key)) for key, value in new.items()}
    return new


def _describe(batch: Batch) -> dict[str, Any]:
    case, market = batch.case, batch.market
    notes = [*case.notes, *market.notes(case.learners(market))]
    if late := [event.round for event in case.events if event.round > case.rounds]:
        notes.append(f"The run ends before the event of round {late[0]:,}.")
    of_agents = _of_trader_classes(batch, notes) if case.trader_classes else {}
    return {
        "case": case.number,
        "labels": dict(case.labels),
        "traders": {
            "trader": [trader.name for trader in market.traders],
            "side": [trader.side for trader in market.traders],
            "rule": [trader.rule for trader in market.traders],
        },
        "learners": case.learners(market).tolist(),
        "worked_out": {group.name: worked_out(group.rules) for group in batch.find(Group)},
        "benchmarks": market.benchmarks(),
        "notes": notes,
        "assumptions": [own.key for own in market.assumptions()],
        "pictures": case.pictures(market),
        **of_agents,
        "records": list(by_name(market.outputs, Record)),
        **({"variant": market.variant.section} if market.variant else {}),
        **({"has_draws": True} if case.has_draws else {}),
        **(_of_time(case) if case.calendar else {}),
        **_references(batch),  # last, since it leaves the market with its last terms
    }


def _of_trader_classes(batch: Batch, notes: list[str]) -> dict[str, Any]:
    """It also adds to the case's `notes`."""
    assert batch.case.trader_classes is not None
    kinds = batch.case.trader_classes.by_trader.values()
    own = dict.fromkeys(kind.__name__ for kind in kinds if not is_built_in(kind.__module__))
    notes.append(
        f"Played with Trader classes of your own: {listing(own)}. The benchmarks are those of the "
        "scenario as written, and what was learned is that of the rules."
    )
    names = [kind.__name__ for kind in kinds]
    return {"trader_classes": names, "advice_if_unknown": advice_if_unknown(batch)}


def _of_time(case: Case) -> dict[str, Any]:
    """`measured_length` is what a mean is multiplied by, about, to make a total."""
    assert case.calendar is not None
    length = float(totals.measured_weights(case).mean()) * case.average_last
    return {"calendar": asdict(case.calendar), "measured_length": length}


def _references(batch: Batch) -> dict[str, Any]:
    """Over the rounds that are measured; and with events, from each to the next."""
    case, market = batch.case, batch.market
    first_measured = case.rounds - case.average_last + 1
    stretches, measured = [], []
    for rounds in case.stretches(market):
        if case.events:
            stretches.append({"round": rounds.start, "references": market.references_over(rounds)})
        if own := range(max(rounds.start, first_measured), rounds.stop):
            measured.append((len(own) / case.average_last, market.references_over(own)))
    references = mean_references(measured)
    if case.calendar and not np.ptp(weights := totals.measured_weights(case)):
        flows, length = (
            [own.name for own in totals.flows_of(market)],
            weights[0] * case.average_last,
        )
        references = {
            theory: own
            | {totals.PREFIX + n: x and x * length for n, x in own.items() if n in flows}
            for theory, own in references.items()
        }
    return {"references": references, "stretches": stretches if len(stretches) > 1 else []}


def _of_runs(batch: Batch) -> list[Measure]:
    case = batch.case
    return [
        *(totals.measures_of(batch.market) if case.calendar else ()),
        *(regret.MEASURES if case.regret else ()),
        *(stability.MEASURES if case.stop_when_stable else ()),
        *(greedy_play.measures_of(batch.market) if case.greedy_play else ()),
    ]
