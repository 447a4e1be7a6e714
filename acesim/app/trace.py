"""The run that is watched. It is played in compiled blocks, and its record has a bounded size."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.frames import frame_of
from acesim.app.stretches import Stretches
from acesim.base.arrays import Array, Floats
from acesim.cases.case import Case
from acesim.cases.terms import References, TermsByRound
from acesim.core.measures import Averages
from acesim.core.outputs import Table, by_name, loaded
from acesim.engine.batch import Batch
from acesim.engine.greedy_play import choices, greedy_play
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.plots.run import CaseView, Rounds, RunView, of_measure
from acesim.plots.series import Course
from acesim.recording.keeping import keep
from acesim.recording.market_records import Kept, records_of

MOST_POINTS = 400
# Few enough that a single run's trend shows through its noise.
MOST_MEANS = 126
PATH_ROUNDS, NUMBERS_IN_A_PATH = 300, 100_000
LONGEST_BLOCK, NUMBERS_IN_A_BLOCK = 8192, 1_000_000
NUMBERS_OF_A_MEAN = 20_000_000
SERIES_ROWS, NUMBERS_IN_A_SERIES = 100_000, 2_000_000


def _ring_for(kept: Kept) -> Floats:
    """A mean of many numbers, such as a large network's flows, is of fewer rounds than in a job."""
    most = max(1, NUMBERS_OF_A_MEAN // kept.size) if kept.is_a_mean and kept.size else kept.rounds
    return np.empty((min(kept.rounds, most), *kept.shape, 1))


class _Latest(Recorder):
    """Rings of the last rounds. Round r is in row r, less whole turns."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        market, traders = batch.market, len(batch.market.traders)
        numbers = len(market.tallies) + (len(market.details) + 1) * traders
        self.length = length = min(max(2, NUMBERS_IN_A_BLOCK // numbers), LONGEST_BLOCK)
        self.tallies = np.empty((length, len(market.tallies), 1))
        self.actions = np.empty((length, traders, 1), np.int64)
        self.details = np.empty((length, len(market.details), traders, 1))
        self.records = {kept.name: (kept, _ring_for(kept)) for kept in records_of(batch)}

    def record(self, round: Round) -> None:
        outcome: Any = round.outcome
        pairs = [(outcome.tallies, self.tallies), (outcome.details, self.details)]
        pairs += [(kept.read(round), ring) for kept, ring in self.records.values()]
        for values, ring in [(round.actions, self.actions), *pairs]:
            keep(values, self.slots, ring, round.number)


class Trace:
    """Run 0 of a case. `is_over` says whether it has ended by itself."""

    def __init__(self, case: Case) -> None:
        self.case, self.batch, self.round = case, Batch(case, [0]), 0
        self.market = market = self.batch.market
        self._latest, self._terms = _Latest(self.batch), TermsByRound(case)
        self.batch.watch(self._latest)
        self._references_from = cache(lambda round: self._terms.in_round(round).references())
        self.measures = [own for own in market.measures if own.in_series or own.headline]
        shape, traders = (2, len(self.measures)), len(market.traders)
        rows = min(SERIES_ROWS, NUMBERS_IN_A_SERIES // max(shape[1], 1))
        self._series, self._lines = Stretches(rows, shape), Stretches(MOST_MEANS, shape)
        points = min(MOST_POINTS, NUMBERS_IN_A_PATH // traders)
        self._details = Stretches(points, (len(market.details), traders))
        self._actions = Stretches(points, (traders,), last=True)
        self.is_over = False

    def play(self, last: int) -> None:
        while self.round < last and not self.is_over:
            self.batch.play(min(last, self.round + self._latest.length))
            first, self.round = self.round, self.batch.rounds_played
            self.is_over = self.batch.finished() is not None
            latest, count = self._latest, self.round - first
            # Each round is taken as a run of its own, to get its part of every measure.
            averages = Averages.of_measures(self.measures, self.market.tallies, count)
            averages.add(self._last(latest.tallies, count).T.copy()[None])
            for own in (self._series, self._lines):
                own.add(np.moveaxis(averages.totals, -1, 0))
            self._details.add(self._last(latest.details, count))
            self._actions.add(self._last(latest.actions, count))

    def _last(self, ring: Array, count: int) -> Array:
        """The latest rounds, as far as the ring and the run reach."""
        rounds = np.arange(self.round - min(count, len(ring), self.round), self.round) + 1
        return ring[..., 0].take(rounds % max(len(ring), 1), axis=0)

    def _values(self, totals: Floats) -> dict[str, Floats]:
        """By measure, from totals[..., sum or weight, measure]."""
        sums, weights = np.moveaxis(totals, -2, 0)
        means = np.divide(sums, weights, out=np.full(sums.shape, np.nan), where=weights != 0)
        return {own.name: own.scale * means[..., n] for n, own in enumerate(self.measures)}

    def last_round(self) -> dict[str, float]:
        if not self.round:
            return {}
        last = self._last(self._latest.tallies, 1)[0].tolist()
        tallies = dict(zip(self.market.tallies, last, strict=True))
        return {own.name: own.in_round(tallies) for own in self.measures}

    def recent_means(self, rounds: int) -> tuple[int, dict[str, float]]:
        """With the number of rounds that they are of, which in a long run may be a few more."""
        count, totals = self._series.latest(rounds)
        return count, {name: float(own) for name, own in self._values(totals).items()}

    def references(self, rounds: int) -> References:
        """What theory predicts for so many of the latest rounds."""
        if self.case.period > 1:
            return self._terms.over(self.round - rounds + 1, max(self.round + 1, 2))
        return self._steps()[-1][1]

    def _steps(self) -> list[tuple[int, References]]:
        """The references from each event on. Under a series they are found point by point."""
        events = self.case.events if self.case.period == 1 else ()
        rounds = {1, *(own.round for own in events if own.round <= self.round)}
        return [(own, self._references_from(own)) for own in sorted(rounds)]

    def courses(self, name: str) -> dict[str, Course]:
        """Each measure over time, as a line with this name."""
        rounds, steps, courses = self._lines.ends, self._steps(), {}
        for measure, values in self._values(self._lines.rows).items():
            own = [(round, of_measure(references, measure)) for round, references in steps]
            course = Course(name, rounds, values, own[-1][1], calendar=self.case.calendar)
            courses[measure] = course._replace(steps=own if own[1:] else ())
            if self.case.period > 1 and self.round:
                courses[measure] = course.beside(self._terms, measure)
        return courses

    def view(self) -> RunView:
        market, latest, ends = self.market, self._latest, self._details.ends
        count = min(PATH_ROUNDS, max(2, NUMBERS_IN_A_PATH // len(market.traders)))
        actions, details = (self._last(own, count) for own in (latest.actions, latest.details))
        numbers = np.arange(self.round - len(actions), self.round) + 1
        means = self._details.rows / np.diff(ends, prepend=0)[:, None, None]
        return RunView(
            market,
            self._case(),
            self.case.unit_names,
            self.case.calendar,
            learners=self.case.learners(market).tolist(),
            path=self._rounds(numbers, actions, details),
            whole=replace(self._rounds(ends, self._actions.rows, means), averaged=True),
            rounds=self._lines.ends,
            measures=self._values(self._lines.rows),
            probabilities=self.batch.probabilities(),
            action_values=self._action_values,
            deviation=self._deviation,
            contexts=self.batch.round.contexts[:, 0].tolist(),
        )

    def _rounds(self, numbers: Array, actions: Array, details: Floats) -> Rounds:
        by_name = zip(self.market.details, details.swapaxes(0, 1), strict=True)
        return Rounds(numbers, actions, dict(by_name))

    def _case(self) -> CaseView:
        return CaseView("", self._steps()[-1][1], self._profits, self._own_table)

    def _own_table(self, name: str, runs: int | None = None) -> pd.DataFrame:
        market = self.market
        if table := by_name(market.outputs, Table).get(name):
            return pd.DataFrame(loaded(table.rows)(market, self._case()))
        kept, ring = self._latest.records[name]
        values = kept.of_rounds(np.moveaxis(self._last(ring, len(ring)), 0, -1))
        traders = {"trader": [trader.name for trader in market.traders]}
        case = {"case": self.case.number, "traders": traders}
        return frame_of(name, kept.table([(0, values)]), case)

    def _action_values(self, trader: int) -> Floats | None:
        rule, row = self.batch.rule_of(trader)
        return rule.action_values(row, 0)

    def _profits(self) -> Floats:
        totals = self._details.rows[:, self.market.details.index("profit")].sum(axis=0)
        return totals[:, None] / (self.round or np.nan)

    def _deviation(self) -> tuple[int, Floats] | None:
        play = greedy_play(self.batch, np.ones(1, bool))
        if play is not None and play.cycle_lengths[0]:
            return play.deviator, choices(self.market, play.disturbed.actions)
        return None

    def table(self) -> pd.DataFrame:
        """With the columns of series.parquet. A row of a long run is the mean of some rounds."""
        series, calendar = self._series, self.case.calendar
        keys: dict[str, Any] = {"case": self.case.number, "run": 0, "round": series.ends}
        if calendar and calendar.start is not None:
            keys["time"] = calendar.times(np.arange(len(series.ends)) * series.every + 1)
        values = self._values(series.rows)
        return pd.DataFrame(keys | {n: own for n, own in values.items() if n in self.case.series})
