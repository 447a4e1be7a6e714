"""The versions on the page: it plays run 0 of each, and draws them."""

import itertools
import threading
import time
import traceback
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from acesim.app.many_runs import Spread
from acesim.app.numbers import Numbers, numbers_of
from acesim.app.panels import Board, Frame, Version
from acesim.app.setup import VERSIONS
from acesim.app.trace import Trace
from acesim.base import limits
from acesim.base.errors import ContractError
from acesim.scenario.scenario import Scenario
from acesim.storage.spreadsheet import csv_text

MOST_NAMED, MOST_DESCRIBED = 3, 6
SECONDS_OF_A_BLOCK = 0.05


class Shown(NamedTuple):
    """The numbers and pictures of one round."""

    round: int
    when: str
    numbers: list[Numbers]
    frames: list[Frame]
    learned: list[str]
    notes: list[str]


class Stage:
    """It plays on past the scenario's last round, unless that is a cap or its events recur."""

    def __init__(self, spec: Scenario) -> None:
        self.spec, self.traces, case = spec, [Trace(own) for own in spec.cases], spec.cases[0]
        self.last = case.rounds if case.stop_when_stable or case.dated_events else limits.ROUNDS
        self.failure, self._block = "", 1
        self._lock = threading.Lock()  # a download comes from another thread than play
        market = self.traces[0].market
        self._notes = [*case.notes, *market.notes(case.learners(market))]
        self._board = Board(market, case, self.names)

    @property
    def round(self) -> int:
        return max(trace.round for trace in self.traces)

    @property
    def has_converged(self) -> bool:
        return all(trace.is_over for trace in self.traces)

    @property
    def can_play(self) -> bool:
        return not (self.failure or self.has_converged or self.round >= self.last)

    @property
    def status(self) -> str:
        """How the run has ended, if it has."""
        window = self.spec.cases[0].stop_when_stable
        named = zip(VERSIONS, self.traces, strict=False)
        over = [f"{name} in round {own.round:,}" for name, own in named if own.is_over]
        if over:
            who = " " + ", ".join(over) if self.traces[1:] else ""
            return f"Converged{':' * bool(who)}{who}. No best action changed for {window:,} rounds."
        if self.round >= self.last:
            return (
                "This is the scenario's last round"
                + ", and it has not converged" * bool(window)
                + "."
            )
        return ""

    def play(self, last: int, seconds: float = float("inf")) -> None:
        """Up to this round, or for about so long."""
        deadline = time.monotonic() + seconds
        while self.can_play and self.round < last and (start := time.monotonic()) < deadline:
            first = self.round
            with self._lock:
                self._play_block(min(last, self.last, first + self._block))
            pace = (self.round - first) / max(time.monotonic() - start, 1e-9)
            self._block = max(1, min(int(SECONDS_OF_A_BLOCK * pace), 32 * self._block, self.last))

    def _play_block(self, last: int) -> None:
        for trace in self.traces:
            try:
                trace.play(last)
            except Exception as error:  # of a user's own rule or market
                self.failure = f"Round {trace.batch.clock.round:,} failed: {error}"
                if not isinstance(error, ContractError):
                    traceback.print_exc()
                return

    @property
    def names(self) -> list[str]:
        """Each version, by the rules in which the versions differ."""
        rules = [[each.type.name for each in case.rules.values()] for case in self.spec.cases]
        differing = [len(set(group)) > 1 for group in zip(*rules, strict=True)]
        kept = [[r for r, d in zip(own, differing, strict=True) if d] or own for own in rules]
        kept = [list(dict.fromkeys(own)) for own in kept]
        names = [", ".join(own) if len(own) <= MOST_NAMED else f"{len(own)} rules" for own in kept]
        return names if len(names) == 1 else list(map("{}: {}".format, VERSIONS, names))

    def draw(self, spreads: Sequence[Spread] = ()) -> Shown:
        versions, numbers = [], []
        for name, trace, spread in itertools.zip_longest(self.names, self.traces, spreads):
            courses = trace.courses(name if self.traces[1:] else "This run")
            if spread:
                courses = {measure: spread.behind(own, measure) for measure, own in courses.items()}
            versions.append(Version(trace.view(), courses))
            numbers.append(numbers_of(name, trace, spread))
        calendar, when = self.spec.cases[0].calendar, ""
        if calendar and calendar.start is not None and self.round:
            when = f"{calendar.time(self.round):%Y-%m-%d %H:%M}"
        frames = self._board.frames(versions)
        return Shown(self.round, when, numbers, frames, self._learned(), self._notes)

    def _learned(self) -> list[str]:
        """What the first traders have learned, of those whose rules can say."""
        lines: list[str] = []
        for version, trace in zip(VERSIONS, self.traces, strict=False):
            prefix = f"{version} · " * (len(self.traces) > 1)
            first = (own for group in trace.batch.groups for own in group.traders[:MOST_DESCRIBED])
            told = (
                f"{prefix}{rule.names[row]}: {words}"
                for rule, row in map(trace.batch.rule_of, first)
                if (words := rule.describe(row, 0))
            )
            lines += itertools.islice(told, MOST_DESCRIBED)
        return lines

    def series_file(self) -> str:
        with self._lock:
            return csv_text(pd.concat([trace.table() for trace in self.traces]))
