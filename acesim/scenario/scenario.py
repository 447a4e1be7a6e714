"""A validated scenario, and its cases."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from pydantic import BaseModel

from acesim.base import limits
from acesim.base.errors import Fault, InputError, suggestion
from acesim.cases.case import Case
from acesim.scenario.catalog import type_of
from acesim.scenario.folder import TableFolder
from acesim.scenario.keys import matching
from acesim.scenario.plugins import load_installed_plugins
from acesim.scenario.resolve import resolve_case
from acesim.scenario.sweep import (
    SAMPLE,
    Axis,
    Point,
    combinations,
    read_axes,
    take_sweep,
    without_effect,
)


class Scenario:
    """A repeated market, its traders and their rules. Making one validates it.

    The keywords are the keys of a scenario file. Wherever the file has a table, give a dict or
    the typed class that declares it, such as `DoubleAuction.Parameters` or `DoubleAuction.Buyer`.

    Attributes:
        cases: every combination of the sweep, resolved; one case if there is no sweep.
        axes: the names of the sweep's axes. `ranges` are those over a range, and `sampled`
            those whose values are drawn together.
        document: the keys as given, as plain data.
        overrides: dotted keys that win over the document and its sweep.
    """

    def __init__(self, **keys: Any) -> None:
        self._resolve(keys, {}, "scenario", TableFolder(Path.cwd()), "")

    @classmethod
    def from_document(
        cls,
        document: Mapping[str, Any],
        name: str,
        tables: TableFolder,
        source: str = "",
        overrides: Mapping[str, Any] | None = None,
    ) -> "Scenario":
        """`source` is the file that its faults are said to be in."""
        scenario = cls.__new__(cls)
        scenario._resolve(document, overrides or {}, name, tables, source)
        return scenario

    def updated(self, overrides: Mapping[str, Any]) -> "Scenario":
        """A new scenario with dotted keys changed, as in `updated({"market.k": 0.3})`."""
        merged = {**self.overrides, **overrides}
        return self.from_document(self.document, self.name, self._tables, self._source, merged)

    def with_cases(self, cases: Sequence[Case], runs: int) -> "Scenario":
        """A scenario of these cases in place of its own. Their labels are its axes."""
        scenario = copy.copy(self)
        numbered = [replace(case, number=number) for number, case in enumerate(cases)]
        scenario.cases, scenario.runs = _recording_alike(numbered), runs
        scenario.axes, scenario.ranges, scenario.sampled = list(cases[0].labels), [], []
        return scenario

    def case(self, number: int) -> Case:
        """One of its cases, from 0."""
        if number not in range(len(self.cases)):
            last = len(self.cases) - 1
            raise InputError(f"there is no case {number}; they are numbered 0 to {last}")
        return self.cases[number]

    @property
    def table_files(self) -> Mapping[str, Path]:
        """The tables that were read, by the names that the scenario gives them."""
        return self._tables.files

    @property
    def table_checksums(self) -> Mapping[str, str]:
        """The SHA-256 of each of those, as it was read."""
        return self._tables.checksums

    def _resolve(
        self,
        document: Mapping[str, Any],
        overrides: Mapping[str, Any],
        name: str,
        tables: TableFolder,
        source: str,
    ) -> None:
        load_installed_plugins()
        self.name, self._tables, self._source = name, tables, source
        try:
            self.document: dict[str, Any] = _plain(document)
            self.overrides: dict[str, Any] = _plain(overrides)
            self.cases = self._cases()
        except InputError as error:
            raise InputError(error.faults, source) from None

    def _cases(self) -> tuple[Case, ...]:
        faults: list[Fault] = []
        body, overrides = dict(self.document), dict(self.overrides)
        axes = read_axes(*take_sweep(body, overrides), overrides, faults)
        self.sampled = [key for axis in axes if axis.name == SAMPLE for key in axis.ranges]
        self.axes = [axis.name for axis in axes if axis.name != SAMPLE] + self.sampled
        self.ranges = [key for axis in axes for key in axis.ranges]
        cases = self._resolved(body, overrides, axes, faults)
        if not faults:
            used = {name for case in cases for name in case.rules}
            faults += without_effect(axes, overrides, body.get("rules", {}).keys() - used)
        if (
            not faults
            and self.axes
            and self.verdict_by
            and not matching(self.verdict_by, self.axes)
        ):
            hint = suggestion(self.verdict_by, self.axes)
            faults.append(Fault("verdict_by", f"is not a swept key; {hint}"))
        if faults:
            raise InputError(faults)
        return _recording_alike(cases)

    def _resolved(
        self, body: dict[str, Any], overrides: dict[str, Any], axes: list[Axis], faults: list[Fault]
    ) -> list[Case]:
        """A fault that strikes many cases is given once."""
        count = math.prod(len(axis.points) for axis in axes)
        cases: list[Case] = []
        struck: dict[Fault, list[Point]] = {}
        traders = 0
        for number, point in enumerate(combinations(axes)):
            point = Point({**overrides, **point.changes}, point.labels)
            try:
                settings, case = resolve_case(body, point, number, self._tables)
            except InputError as error:
                for fault in dict.fromkeys(error.faults):
                    struck.setdefault(fault, []).append(point)
                if len(error.faults) * (number + 1) > limits.TRADERS:
                    count = number + 1  # enough to go on with
                    break
                continue
            self.description, self.runs = settings.description, settings.runs
            self.verdict_by, self.verdict_measure = settings.verdict_by, settings.verdict_measure
            if cases and case.units == cases[-1].units:  # as in most sweeps, which saves memory
                case = replace(case, units=cases[-1].units)
            cases.append(case)
            traders += len(case.units)
            if traders / len(cases) * count > limits.TRADERS_IN_ALL_CASES:
                limit = f"{limits.TRADERS_IN_ALL_CASES:,}"
                faults.append(Fault("sweep", f"has past the limit of {limit} traders in all cases"))
                break
        for fault, points in struck.items():
            where = "" if len(points) == count else f" (where {describe_labels(points[0].labels)})"
            faults.append(Fault(fault.place, fault.problem + where))
        return cases

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}: {len(self.cases)} case(s) of {self.runs} run(s)>"


def _recording_alike(cases: list[Case]) -> tuple[Case, ...]:
    """The cases share their tables of results, so each records what any does."""
    looks_back = any(case.stop_when_stable or case.observes for case in cases)
    cycles = all(c.market_type.repeats and c.period == 1 and not c.has_draws for c in cases)
    # Greedy play lets everyone move in every round.
    cycles &= all(dict(case.market_parameters)["timing"] == "simultaneous" for case in cases)
    shared: dict[str, Any] = {
        "greedy_play": looks_back and cycles,
        "series": tuple(dict.fromkeys(name for case in cases for name in case.series)),
        "details": tuple(dict.fromkeys(name for case in cases for name in case.details)),
    }
    return tuple(replace(case, **shared) for case in cases)


def describe_labels(labels: Mapping[str, Any]) -> str:
    """A case in words, such as `market.pricing = uniform, supply = tight`."""
    return ", ".join(f"{column} = {value}" for column, value in labels.items() if value is not None)


def _has_dates(value: Any) -> TypeGuard[Any]:
    """Whether it is one of pandas' series, with times as its index."""
    return hasattr(value, "tolist") and hasattr(getattr(value, "index", None), "year")


def _plain(value: Any, depth: int = 0) -> Any:
    """A copy made of the types that a TOML file holds."""
    if depth > limits.NESTING:
        raise InputError(f"is nested past the limit of {limits.NESTING} levels")
    if isinstance(value, BaseModel):
        kind = type_of(value)
        value = ({"type": kind} if kind else {}) | value.model_dump(
            exclude_unset=True, by_alias=True
        )
    if _has_dates(value):
        value = {"values": value}
    if isinstance(value, Mapping) and _has_dates(dated := value.get("values")):
        value = {**value, "values": dated.tolist(), "time": dated.index.astype(str).tolist()}
    if hasattr(value, "tolist"):  # NumPy's and pandas' types
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple) and all(type(each) is float for each in value):
        return list(value)  # a series, which may be long
    if isinstance(value, list | tuple | range):
        return [_plain(inner, depth + 1) for inner in value]
    return str(value) if isinstance(value, Path) else value
