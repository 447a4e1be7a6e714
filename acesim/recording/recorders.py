"""What is kept of a batch's play. A run's slot is its place in the batch at the start."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from acesim.core import limits
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.case import Case
from acesim.core.market import Outcome
from acesim.core.measures import Averages
from acesim.engine import totals
from acesim.engine.batch import Batch

# Rounds gathered before they are averaged: enough to share the cost of a call, and to fill whole
# cache lines of the series.
ROUNDS_BUFFERED = 16
NUMBERS_BUFFERED = 40_000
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


class _Recorder:
    def __init__(self, batch: Batch) -> None:
        self.slots: Integers = np.arange(len(batch.runs))


class SeriesRecorder(_Recorder):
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
        used = [market.tallies.index(name) for m in measures for name in (m.tally, m.per) if name]
        self._rows = max(used, default=-1) + 1
        self._buffer = np.empty((ROUNDS_BUFFERED, self._rows, runs))
        self._buffered = 0

    def record(self, batch: Batch, outcome: Outcome) -> None:
        if self._buffer.size:
            self._buffer[self._buffered] = outcome.tallies[: self._rows]
        self._buffered += 1
        if self._buffered == ROUNDS_BUFFERED:
            self._flush(batch)

    def _flush(self, batch: Batch) -> None:
        first = batch.rounds_played - self._buffered + 1
        block = self._buffer[: self._buffered]
        self._averages.add_to_series(block, first, self.every, self.slots, self.values)
        self._buffered = 0

    def close(self, batch: Batch, ending: Bools) -> None:
        self._flush(batch)
        row, unfinished = divmod(batch.rounds_played, self.every)
        if unfinished:
            self.values[:, self.slots[ending], row] = self._averages.values()[:, ending]
        self.last_round[self.slots[ending]] = batch.rounds_played
        self.slots = self.slots[~ending]
        self._averages.keep_runs(~ending)
        self._buffer = np.empty((*self._buffer.shape[:2], len(self.slots)))


class LastRoundsRecorder(_Recorder):
    """Averages, over a run's last rounds, of the rows that `read` takes from each outcome."""

    def __init__(
        self,
        batch: Batch,
        read: Callable[[Outcome], Any],
        rows: int,
        fresh: Callable[[int], Averages] | None = None,
    ) -> None:
        """`fresh` gives the averages for a number of runs; by default, each row's plain mean."""
        super().__init__(batch)
        runs, self._window = len(batch.runs), batch.case.average_last
        self._read, self._fresh = read, fresh or partial(Averages.of_rows, rows)
        self._averages = self._fresh(runs)
        self.values = self._averages.values()
        self.first_round = 1 if batch.may_stop else batch.case.rounds - self._window + 1
        # Where any round may be a run's last, the window's rounds must be kept until it is known.
        self._kept = np.empty((self._window, rows, runs)) if batch.may_stop else None
        buffered = min(max(NUMBERS_BUFFERED // max(rows * runs, 1), 1), ROUNDS_BUFFERED)
        self._buffer, self._buffered = np.empty((buffered * (not batch.may_stop), rows, runs)), 0

    def record(self, batch: Batch, outcome: Outcome) -> None:
        if not batch.may_end_by(batch.rounds_played + self._window - 1):
            return
        rows = np.asarray(self._read(outcome)).reshape(-1, len(self.slots))
        if self._kept is not None:
            self._kept[batch.rounds_played % self._window][:, self.slots] = rows
            return
        self._buffer[self._buffered] = rows
        self._buffered += 1
        if self._buffered == len(self._buffer):
            self._averages.add(self._buffer)
            self._buffered = 0

    def close(self, batch: Batch, ending: Bools) -> None:
        slots, averages = self.slots[ending], self._averages
        if self._kept is not None:
            last = batch.rounds_played
            places = np.arange(max(1, last - self._window + 1), last + 1) % self._window
            averages = self._fresh(len(slots))
            averages.add(np.ascontiguousarray(self._kept[:, :, slots][places]))
        else:
            averages.add(self._buffer[: self._buffered])
        self.values[:, slots] = averages.values()
        self.slots = self.slots[~ending]


class TotalRecorder(LastRoundsRecorder):
    """Sums, over a run's last rounds, of the flows among the measures and the traders' details."""

    def __init__(self, batch: Batch) -> None:
        market, self._batch = batch.market, batch
        self._flows, self._details = totals.flows_of(market), totals.details_of(market.details)
        self._tallies = [market.tallies.index(own.tally) for own in self._flows]
        self._rows = [market.details.index(name) for name in self._details]
        self._weights = totals.weights_of(batch.case).tolist()
        rows = len(self._tallies) + len(self._rows) * len(market.traders)
        super().__init__(batch, self._weighted, rows)

    def _weighted(self, outcome: Outcome) -> Floats:
        runs = len(self.slots)
        tallies = np.asarray(outcome.tallies).reshape(-1, runs)[self._tallies]
        rows = np.concatenate([tallies, np.asarray(outcome.details)[self._rows].reshape(-1, runs)])
        rows *= self._weights[(self._batch.rounds_played - 1) % len(self._weights)]
        return rows

    def close(self, batch: Batch, ending: Bools) -> None:
        slots = self.slots[ending]
        super().close(batch, ending)
        self.values[:, slots] *= min(self._window, batch.rounds_played)

    def by_run(self) -> dict[str, Floats]:
        rows = zip(self._flows, self.values, strict=False)
        return {totals.PREFIX + flow.name: flow.scale * own for flow, own in rows}

    def by_trader(self) -> dict[str, Floats]:
        """Each is [traders, runs]."""
        rows = self.values[len(self._flows) :].reshape(len(self._rows), -1, self.values.shape[1])
        return {totals.PREFIX + name: own for name, own in zip(self._details, rows, strict=True)}


class StabilityRecorder(_Recorder):
    """Whether each run became stable, and when."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.values = np.full((2, len(batch.runs)), np.nan)

    def close(self, batch: Batch, ending: Bools) -> None:
        if batch.stability is not None:
            last = batch.stability.last_change()[ending]
            stable = last <= batch.rounds_played - batch.stability.window
            self.values[:, self.slots[ending]] = stable, np.where(stable, last, np.nan)
        self.slots = self.slots[~ending]


class TraderSeriesRecorder(_Recorder):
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
        self._select()

    def _select(self) -> None:
        live = self.slots[self.slots < self.recorded]
        self._live = len(live)
        self._targets = slice(self._live) if self._live == self.recorded else live

    def record(self, batch: Batch, outcome: Outcome) -> None:
        if self._live:
            self._outcome = outcome
            if batch.rounds_played % self.every == 0:
                self._write(batch)

    def _write(self, batch: Batch) -> None:
        row, live = (batch.rounds_played - 1) // self.every, self._live
        self._actions[row][:, self._targets] = batch.actions[:, :live]
        self._details[row][:, :, self._targets] = np.asarray(self._outcome.details)[:, :, :live]

    def close(self, batch: Batch, ending: Bools) -> None:
        if self._live:
            self._write(batch)
        self.slots = self.slots[~ending]
        self._select()
