"""The Mesa model that SolaraViz steps: run 0 of each version on the page."""

import itertools
import threading
import traceback

import mesa
import numpy as np
import pandas as pd

from acesim.analysis.as_text import figure
from acesim.app.panels import Board, Version
from acesim.app.setup import VERSIONS
from acesim.app.trace import Trace
from acesim.base.errors import ContractError
from acesim.engine.regret import of_all_learners
from acesim.model import MarketModel
from acesim.report.text import TextTable
from acesim.scenario.scenario import Scenario
from acesim.storage.spreadsheet import csv_text

MOST_ROUNDS = 5_000_000
DIGITS = 5
MOST_COLUMNS, MOST_NAMED, MOST_DESCRIBED = 8, 3, 6


class Stage(mesa.Model):  # type: ignore[misc]
    """It plays on past the scenario's last round.

    Reset builds a new Stage from the parameters that the first one was given, so the scenario
    comes in a dict, under "spec", which the page keeps up to date.
    """

    running: bool

    def __init__(self, current: dict[str, Scenario]) -> None:
        super().__init__(rng=0)
        self.spec = current["spec"]
        self.models = [MarketModel(self.spec, case=case.number) for case in self.spec.cases]
        for model in self.models:
            model.datacollector = mesa.DataCollector()  # a Trace keeps less, for longer
        self.traces = [Trace(model) for model in self.models]
        self.why_stopped = ""
        self.lock = threading.RLock()  # Play steps in a thread of its own
        first, case = self.models[0], self.spec.cases[0]
        self.notes = [self.spec.description, *first.market.notes(case.learners(first.market))]
        self._board = Board(first.market, case, self.names)
        self.draw()

    def draw(self) -> None:
        """Bring `shown`, the numbers and pictures of one round, up to date."""
        with self.lock:
            named = zip(self.traces, self.names, strict=True)
            frames = self._board.frames([Version(own.view(), own.courses(n)) for own, n in named])
            self.shown = self._numbers(), frames, self._learned()

    @property
    def round(self) -> int:
        return max(model.round for model in self.models)

    def step(self) -> None:
        with self.lock:
            if not self.running:
                return
            before = self.round
            try:
                for trace in self.traces:
                    trace.step()
            except Exception as error:
                # From a user's own rule or market. SolaraViz would replace the page with a trace.
                self.why_stopped = f"Round {before + 1:,} failed: {error}. Reset starts again."
                if not isinstance(error, ContractError):
                    traceback.print_exc()
                self.running = False
            if self.round == MOST_ROUNDS:
                self.why_stopped = (
                    f"The page stops at round {MOST_ROUNDS:,}. For more, use acesim run."
                )
            if self.running and self.round == before:
                self.why_stopped = f"The run ended in round {before:,}. Reset starts again."
            if self.round in (before, MOST_ROUNDS):
                self.running = False

    @property
    def names(self) -> list[str]:
        """Each version, by the rules in which the versions differ."""
        rules = [[each.type.name for each in case.rules.values()] for case in self.spec.cases]
        differing = [len(set(group)) > 1 for group in zip(*rules, strict=True)]
        kept = [[r for r, d in zip(own, differing, strict=True) if d] or own for own in rules]
        kept = [list(dict.fromkeys(own)) for own in kept]
        names = [", ".join(own) if len(own) <= MOST_NAMED else f"{len(own)} rules" for own in kept]
        return names if len(names) == 1 else list(map("{}: {}".format, VERSIONS, names))

    def _numbers(self) -> TextTable:
        """The last round's headline measures, above what theory predicts."""
        first, references = self.models[0], self.traces[0].references
        case, headlines = first.batch.case, [m for m in first.market.measures if m.headline]
        shown = headlines[:MOST_COLUMNS]
        when = f", {first.date:%Y-%m-%d %H:%M}" if first.date and self.round else ""
        header = [
            f"Round {self.round:,}{when}",
            *(m.in_units(case.unit_names).label for m in shown),
        ]
        rows = []
        for name, model in zip(self.names, self.models, strict=True):
            values = [model.measures[measure.name] for measure in shown]
            if case.regret:
                regrets = np.array([[trader.regret] for trader in model.traders.values()])
                values.append(of_all_learners(regrets)["regret"].item())
            rows.append([name, *(figure(value, DIGITS) for value in values)])
        for theory, own in references.items():
            predicted = [figure(own[m.name], DIGITS) if m.name in own else "" for m in shown]
            rows.append([theory, *predicted, *[""] * case.regret])
        more = len(headlines) - len(shown)
        note = f"The series that you can download has {more:,} more measures." if more else ""
        return TextTable("", header + ["Recent regret"] * case.regret, rows, note)

    def _learned(self) -> list[str]:
        """What the first traders have learned, of those whose rules can say."""
        lines: list[str] = []
        for version, model in zip(VERSIONS, self.models, strict=False):
            prefix = f"{version} · " * (len(self.models) > 1)
            told = (
                f"{prefix}{name}: {words}"
                for group in model.batch.groups
                for name in group.rule.names[:MOST_DESCRIBED]
                if (words := model.traders[name].description)
            )
            lines += itertools.islice(told, MOST_DESCRIBED)
        return lines

    def series_file(self) -> str:
        with self.lock:
            return csv_text(pd.concat([trace.table() for trace in self.traces]))
