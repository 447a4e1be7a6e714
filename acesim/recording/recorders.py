"""What is kept of a batch's play: the series, and averages over the last rounds."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers, aligned
from acesim.cases.case import Case
from acesim.core.measures import Averages
from acesim.engine import totals
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.engine.stability import Stability
from acesim.kernels.steps import cell, step, when
from acesim.recording.keeping import SomeRounds, keep

# Rows gathered before they go into the series, which lies run by run: four whole cache lines.
ROWS_BUFFERED = 32
HOURS_OF_A_WEEK = 168


def series_rows(case: Case) -> int:
    return -(-case.rounds // case.record_every)


def trader_series_step(case: Case, traders: int) -> int:
    """Every how many rounds traders are recorded."""
    if "traders" in case.record:
        return 1
    least = -(-case.rounds // max(1, limits.DEFAULT_TRADER_SERIES_ROWS // traders))
    # A step with a factor in common with a day, a week or a pass would keep only some hours.
    cycle = HOURS_OF_A_WEEK * case.period
    return next(step for step in itertools.count(least) if math.gcd(step, cycle) == 1)


@step
def _flush(
    buffer: Floats, slots: Integers, count: Integers, written: Integers, series: Floats
) -> None:
    first, rows = np.uint64(written[0]), count[0]
    for measure in range(len(series)):
        for run, slot in enumerate(slots):
            own = series[measure, slot]
            for row in range(rows):
                own[first + np.uint64(row)] = buffer[row, measure, run]
    written[0], count[0] = written[0] + rows, 0


@step
def _count_a_row(count: Integers, due: Integers, every: int) -> None:
    count[0], due[0] = count[0] + 1, due[0] + every


class SeriesRecorder(Recorder):
    """Each measure's average over every `record_every` rounds."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        market, runs = batch.market, len(batch.runs)
        self.every = batch.case.record_every
        measures = [each for each in market.measures if each.name in batch.case.series]
        self.names = [each.name for each in measures]
        self.values = np.empty((len(measures), runs, series_rows(batch.case)))
        self.last_round = np.zeros(runs, np.int64)
        self._averages = Averages.of_measures(measures, market.tallies, runs)
        self._due, self._count, self._written = cell(self.every), cell(), cell()
        self._buffer = aligned((ROWS_BUFFERED, len(measures), runs))

    def record(self, round: Round) -> None:
        tallies: Any = round.outcome.tallies
        row = self._count.reshape(())
        if self.every > 1:
            self._averages.add(tallies[None])
        with when(round.now, self._due):
            if self.every > 1:
                self._averages.move_to(self._buffer, row)
            else:
                self._averages.of_one_round(tallies, self._buffer, row)
            _count_a_row(self._count, self._due, self.every)
            with when(self._count, ROWS_BUFFERED):
                self._flush()

    def _flush(self) -> None:
        _flush(self._buffer, self.slots, self._count, self._written, self.values)

    def close(self, batch: Batch, ending: Bools) -> None:
        self._flush()
        row, unfinished = divmod(batch.rounds_played, self.every)
        if unfinished:
            self.values[:, self.slots[ending], row] = self._averages.values()[:, ending]
        self.last_round[self.slots[ending]] = batch.rounds_played
        self._averages.keep_runs(~ending)
        self._buffer = aligned((ROWS_BUFFERED, len(self.names), int((~ending).sum())))


class LastRoundsRecorder(Recorder):
    """Averages, over a run's last rounds, of the rows that `read` takes from each."""

    def __init__(
        self,
        batch: Batch,
        read: Callable[[Round], Any],
        rows: int,
        fresh: Callable[[int], Averages] | None = None,
    ) -> None:
        """`fresh` gives the averages for a number of runs; by default, each row's plain mean."""
        super().__init__(batch)
        runs, self._window = len(batch.runs), batch.case.average_last
        self._read, self._fresh = read, fresh or partial(Averages.of_rows, rows)
        self._averages = self._fresh(runs)
        # Where any round may be a run's last, the window's rounds must be kept until it is known.
        self._ring = np.empty((self._window, rows, runs)) if batch.case.stop_when_stable else None
        self.values = np.empty((len(self._averages), runs))

    def record(self, round: Round) -> None:
        with when(round.now, round.measured_from):
            rows = self._read(round)
            if self._ring is None:
                self._averages.add(rows.reshape(1, -1, len(self.slots)))
            else:
                keep(rows, self.slots, self._ring, round.number)

    def close(self, batch: Batch, ending: Bools) -> None:
        slots, averages = self.slots[ending], self._averages
        if self._ring is not None:
            last = batch.rounds_played
            places = np.arange(max(1, last - self._window + 1), last + 1) % self._window
            averages = self._fresh(len(slots))
            averages.add(np.ascontiguousarray(self._ring[:, :, slots][places]))
        self.values[:, slots] = averages.values()


@step
def _weigh(round: int, weights: Floats, source: Floats, rows: Integers, weighted: Floats) -> None:
    weight = weights[(round - 1) % len(weights)]
    for place, row in enumerate(rows):
        for lane in range(source.shape[1]):
            weighted[place, lane] = weight * source[row, lane]


def _weighted(weights: Floats, tallies: Integers, details: Integers, round: Round) -> Floats:
    """These rows of the tallies, and then of the details."""
    outcome: Any = round.outcome
    by_trader = outcome.details.reshape(len(outcome.details), -1)
    rows = np.empty((len(tallies) + len(details) * len(outcome.payoffs), len(round.ending)))
    first, rest = rows[: len(tallies)], rows[len(tallies) :].reshape(-1, by_trader.shape[1])
    _weigh(round.number, weights, outcome.tallies, tallies, first)
    _weigh(round.number, weights, by_trader, details, rest)
    return rows


class TotalRecorder(LastRoundsRecorder):
    """Sums, over a run's last rounds, of the flows among the measures and the traders' details."""

    def __init__(self, batch: Batch) -> None:
        market = batch.market
        self._flows, self._details = totals.flows_of(market), totals.details_of(market.details)
        tallies = np.array([market.tallies.index(own.tally) for own in self._flows], int)
        details = np.array([market.details.index(name) for name in self._details], int)
        read = partial(_weighted, np.array(totals.weights_of(batch.case), float), tallies, details)
        super().__init__(batch, read, len(tallies) + len(details) * len(market.traders))

    def close(self, batch: Batch, ending: Bools) -> None:
        super().close(batch, ending)
        self.values[:, self.slots[ending]] *= min(self._window, batch.rounds_played)

    def by_run(self) -> dict[str, Floats]:
        rows = zip(self._flows, self.values, strict=False)
        return {totals.PREFIX + flow.name: flow.scale * own for flow, own in rows}

    def by_trader(self) -> dict[str, Floats]:
        """Each is [traders, runs]."""
        rows = self.values[len(self._flows) :].reshape(len(self._details), -1, self.values.shape[1])
        return {totals.PREFIX + name: own for name, own in zip(self._details, rows, strict=True)}


class StabilityRecorder(Recorder):
    """Whether each run became stable, and when."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.values = np.full((2, len(batch.runs)), np.nan)

    def close(self, batch: Batch, ending: Bools) -> None:
        for stability in batch.find(Stability):
            last = stability.last_change()[ending]
            stable = last <= batch.rounds_played - stability.window
            self.values[:, self.slots[ending]] = stable, np.where(stable, last, np.nan)


class TraderSeriesRecorder(Recorder):
    """Traders' actions and details round by round: in run 0, or in all runs if asked for."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        case, market = batch.case, batch.market
        self.recorded = len(batch.runs) if "traders" in case.record else int(batch.runs[0] == 0)
        self.every = trader_series_step(case, len(market.traders))
        rows, traders = -(-case.rounds // self.every), len(market.traders)
        self._actions = np.empty((rows, traders, self.recorded), np.int64)
        self._details = np.empty((rows, len(market.details), traders, self.recorded))
        self.actions = self._actions.transpose(2, 0, 1)  # [runs, rows, traders]
        self.details = self._details.transpose(1, 3, 0, 2)  # the same, for each detail
        self._rounds = SomeRounds(np.arange(1, rows + 1) * self.every)

    def record(self, round: Round) -> None:
        if self.slots[0] < self.recorded:
            with self._rounds.when_due(round) as row:
                self._write(round, row)

    def _write(self, round: Round, row: Integers | int) -> None:
        keep(round.actions, self.slots, self._actions, row)
        keep(round.outcome.details, self.slots, self._details, row)  # type: ignore[arg-type]

    def close(self, batch: Batch, ending: Bools) -> None:
        if batch.rounds_played % self.every:
            self._write(batch.round, batch.rounds_played // self.every)
