"""The record of what was run: enough to read the results, and to run them again."""

import hashlib
import inspect
import json
import platform
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from acesim.core import greedy_play, regret, stability
from acesim.core.batch import Batch
from acesim.core.component import Component
from acesim.core.errors import InputError
from acesim.core.measures import Measure
from acesim.core.version import __version__
from acesim.experiment.documents import without_series
from acesim.experiment.plan import CaseSize, Plan
from acesim.scenario.scenario import Scenario

FORMAT_VERSION = 1
PACKAGES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "mesa")

Manifest = dict[str, Any]


def survey(scenario: Scenario) -> tuple[Manifest, Plan]:
    """Set up one run of each case, to describe the job and to size it."""
    cases, sizes = [], []
    series: dict[str, list[float]] = {}
    for case in scenario.cases:
        batch = Batch(case, [0])
        sizes.append(CaseSize.of(batch))
        cases.append(_describe(batch) | {"scenario": without_series(case.document(), series)})
    names = [[m["name"] for m in (*case["measures"], *case["run_measures"])] for case in cases]
    if any(own != names[0] for own in names):
        raise InputError("the cases of a sweep must have the same measures; run them separately")
    identity = [__version__, _own_code(scenario), [(c["labels"], c["scenario"]) for c in cases]]
    manifest = {
        "format_version": FORMAT_VERSION,
        "hash": hashlib.sha256(
            json.dumps(identity, sort_keys=True, default=str).encode()
        ).hexdigest(),
        "name": scenario.name,
        "description": scenario.description,
        "runs": scenario.runs,
        "seed": scenario.cases[0].seed,
        "versions": dict(_versions()),
        "scenario": scenario.document,
        "overrides": scenario.overrides,
        "axes": scenario.axes,
        "series": series,
        "cases": cases,
    }
    return manifest, Plan(sizes, scenario.runs)


def _describe(batch: Batch) -> dict[str, Any]:
    case, market = batch.case, batch.market
    measures = [each.in_units(case.unit_names) for each in (*market.measures, *_of_runs(batch))]
    notes = market.notes(case.learners(market))
    if late := [event.round for event in case.events if event.round > case.rounds]:
        notes.append(f"The run ends before the event of round {late[0]:,}.")
    return {
        "case": case.number,
        "labels": dict(case.labels),
        "traders": {
            "trader": [trader.name for trader in market.traders],
            "side": [trader.side for trader in market.traders],
            "rule": [trader.rule for trader in market.traders],
        },
        "learners": case.learners(market).tolist(),
        "benchmarks": market.benchmarks(),
        "notes": notes,
        "measures": [asdict(each) for each in measures if each.name in case.series],
        "run_measures": [asdict(each) for each in measures if each.name not in case.series],
        "pictures": case.pictures(market),
        **_references(batch),  # last, since it leaves the market with its last terms
    }


def _references(batch: Batch) -> dict[str, Any]:
    """Over the rounds that are measured; and with events, from each to the next."""
    case, market = batch.case, batch.market
    first_measured = case.rounds - case.average_last + 1
    stretches, measured = [], []
    for rounds in case.stretches(market):
        stretches.append({"round": rounds.start, "references": market.references_over(rounds)})
        if own := range(max(rounds.start, first_measured), rounds.stop):
            measured.append((len(own) / case.average_last, market.references_over(own)))
    references = measured[0][1]
    for theory, values in references.items():
        for name in values if len(measured) > 1 else ():
            parts = [(share, own.get(theory, {}).get(name)) for share, own in measured]
            exists = all(value is not None for _, value in parts)
            values[name] = sum(share * (value or 0.0) for share, value in parts) if exists else None
    return {"references": references, "stretches": stretches if len(stretches) > 1 else []}


def _of_runs(batch: Batch) -> list[Measure]:
    case = batch.case
    return [
        *(regret.MEASURES if case.regret else ()),
        *(stability.MEASURES if case.stop_when_stable else ()),
        *(greedy_play.measures_of(batch.market) if case.greedy_play else ()),
    ]


@cache
def _versions() -> dict[str, str]:
    own = {"acesim": __version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in PACKAGES}


def _own_code(scenario: Scenario) -> list[str]:
    """The source of the user's own rules and markets, so that an edit makes new results."""
    kinds: set[type[Component]] = {case.market_type for case in scenario.cases}
    kinds |= {rule.type for case in scenario.cases for rule in case.rules.values()}
    ancestors = {ancestor for kind in kinds for ancestor in kind.as_written().__mro__}
    own = [
        a for a in ancestors if a.__module__.partition(".")[0] not in ("acesim", "abc", "builtins")
    ]
    return sorted({*map(_source, own), *map(inspect.getsource, _helper_modules(own))})


def _helper_modules(kinds: list[type]) -> set[ModuleType]:
    """The files beside the classes' own that those import, directly or through each other."""
    homes = {home for kind in kinds if (home := inspect.getmodule(kind)) and _folder(home)}
    found: set[ModuleType] = set()
    unread = list(homes)
    while unread:
        module = unread.pop()
        for value in list(vars(module).values()):
            used = inspect.getmodule(value)
            if used and used not in found | homes and _folder(used) == _folder(module):
                found.add(used)
                unread.append(used)
    return {module for module in found if Path(module.__file__ or "").stat().st_size}


def _folder(module: ModuleType) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).parent if file and file.endswith(".py") else None


def _source(kind: type) -> str:
    try:
        if kind.__module__ != "__main__":
            return inspect.getsource(inspect.getmodule(kind) or kind)
        # A script also holds the call to run, whose number of runs must not change the hash.
        return inspect.getsource(kind)
    except (OSError, TypeError):
        # A class typed into a notebook or a prompt has no file; its compiled methods stand in.
        members = vars(kind).values()
        return repr([_compiled(each.__code__) for each in members if inspect.isfunction(each)])


def _compiled(code: Any) -> Any:
    constants = [_compiled(each) if inspect.iscode(each) else each for each in code.co_consts]
    return code.co_code, code.co_names, constants
