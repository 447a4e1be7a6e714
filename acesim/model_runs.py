"""Plays the runs of a job as Mesa models, one after another, for a user's Trader classes."""

import copy
import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import mesa
import numpy as np

from acesim.base.errors import ContractError
from acesim.cases.case import Case
from acesim.engine.loop import play
from acesim.model import MarketModel, Trader, TraderClass, classes_by_trader
from acesim.recording.endings.gains import COLUMNS
from acesim.recording.endings.sampling import window_of
from acesim.recording.pieces import Recording, Tables
from acesim.scenario.scenario import Scenario

# All that a model calls. A class that has none of its own cannot change a run.
HOOKS = ("__init__", "choose", "learn", "step")
# A model and its agents hold each other, so only the garbage collector frees their arrays.
MOST_GARBAGE_BYTES = 100_000_000


def with_trader_class(scenario: Scenario, trader_class: TraderClass) -> Scenario:
    """The scenario, with its cases set to be played by these classes."""
    outline, played, cases = copy.copy(scenario), copy.copy(scenario), []
    outline.cases = ()  # or each case would take all the others with it to a worker
    for case in scenario.cases:
        classes = classes_by_trader(case.build_market(), trader_class)
        if any(map(_acts, classes.values())):
            case = replace(case, trader_classes=ModelRuns(classes, outline))
        cases.append(case)
    played.cases = tuple(cases)
    return played


def _acts(kind: type[Trader]) -> bool:
    return any(getattr(kind, hook) is not getattr(Trader, hook) for hook in HOOKS)


class _CollectorWanted(BaseException):
    """Not an Exception, so that it passes through an agent's own `except`."""


class _RecordedModel(MarketModel):
    """A model that the round loop steps."""

    def play_to(self, last: int) -> None:
        while self.round < last and not self._over:
            if not self.running:
                raise ContractError(
                    f"an agent set model.running to False in round {self.round}, but under "
                    "acesim.run only the scenario ends a run; set its rounds or stop_when_stable"
                )
            self.step()


class _UncollectedModel(_RecordedModel):
    """The recorders make the tables, so a DataCollector would only take time and memory."""

    def _collect(self) -> None:
        pass

    def _create_collector(self, *reporters: Any) -> None:
        pass

    @property
    def datacollector(self) -> Any:
        raise _CollectorWanted

    @datacollector.setter
    def datacollector(self, collector: Any) -> None:
        raise _CollectorWanted


@dataclass(frozen=True)
class ModelRuns:
    """Each run needs a model of its own, since an agent may change its market."""

    by_trader: Mapping[str, type[Trader]]
    outline: Scenario  # without its cases

    def play(self, case: Case, runs: range, progress: Callable[[int], None] | None) -> Tables:
        spec = copy.copy(self.outline)
        spec.cases = (case,)
        kind: type[_RecordedModel] = _UncollectedModel
        parts: list[Tables] = []
        garbage = 0

        def report(rounds: int) -> None:
            if progress is not None:
                progress(len(parts) * case.rounds + rounds)

        while len(parts) < len(runs):
            try:
                tables, size = self._play_one(kind, spec, runs[len(parts)], report)
            except _CollectorWanted:  # the run starts over, with a collector for its agents to read
                kind = _RecordedModel
                continue
            parts.append(tables)
            report(0)
            if (garbage := garbage + size) > MOST_GARBAGE_BYTES:
                gc.collect()
                garbage = 0
        return {
            name: {key: np.concatenate([part[name][key] for part in parts]) for key in columns}
            for name, columns in parts[0].items()
        }

    def _play_one(
        self, kind: type[_RecordedModel], spec: Scenario, run: int, report: Callable[[int], None]
    ) -> tuple[Tables, int]:
        """The run's tables, and the bytes of its state."""
        model = kind(spec, run, trader_class=self.by_trader)
        try:
            kept = Recording(model.batch)
            play(model.batch, kept.recorders, report, model.play_to)
        finally:
            # Mesa 3.3 numbers agents in a table that would keep every model alive.
            getattr(mesa.Agent, "_ids", {}).pop(model, None)
        tables = kept.tables()
        if model._stepped_in > model.round - window_of(model.batch.case):
            for column in set(COLUMNS) - {"stakes"}:  # which intervals need too
                tables["gains"][column][:] = np.nan
        return tables, model.batch.state_bytes()
