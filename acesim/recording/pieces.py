"""Plays one piece of a job: a range of runs of one case. This is all that a worker imports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from acesim.base.arrays import Array, Integers
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.measures import Averages
from acesim.engine import regret, stability
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder, play
from acesim.recording.endings.gains import GainRecorder, no_gains
from acesim.recording.endings.trader_classes import can_be_tested
from acesim.recording.endings.trends import TrendRecorder
from acesim.recording.greedy_recorder import GreedyRecorder
from acesim.recording.learned_recorder import LearnedRecorder
from acesim.recording.market_records import recorders_of
from acesim.recording.recorders import (
    LastRoundsRecorder,
    SeriesRecorder,
    StabilityRecorder,
    TotalRecorder,
    TraderSeriesRecorder,
)

Columns = dict[str, Array]
Tables = dict[str, Columns]
"""The rows of each result table but for the columns that name the case. `trader` is an index."""


@dataclass(frozen=True)
class Piece:
    case: Case
    runs: range


def play_piece(piece: Piece, progress: Callable[[int], None] | None = None) -> Tables:
    if piece.case.trader_classes:
        return piece.case.trader_classes.play(piece.case, piece.runs, progress)
    kept = Recording(batch := Batch(piece.case, piece.runs))
    play(batch, kept.recorders, progress)
    return kept.tables()


class Recording:
    """The recorders that a case needs, and the tables that they make."""

    def __init__(self, batch: Batch) -> None:
        case, market = batch.case, batch.market
        self._batch, self._case, self._market = batch, case, market
        self._runs, self._may_stop, self._traders = (
            batch.runs,
            bool(case.stop_when_stable),
            len(market.traders),
        )
        averages = partial(Averages.of_measures, market.measures, market.tallies)
        details, contexts = len(market.details) * self._traders, len(market.context_shares)
        self._last = LastRoundsRecorder(
            batch, attrgetter("outcome.tallies"), len(market.tallies), averages
        )
        self._details = LastRoundsRecorder(batch, attrgetter("outcome.details"), details)
        self._series, self._by_trader = SeriesRecorder(batch), TraderSeriesRecorder(batch)
        self._learned = LearnedRecorder(batch)
        self._stable, self._greedy = StabilityRecorder(batch), GreedyRecorder(batch)
        self.recorders: list[Recorder] = [self._series, self._last, self._details, self._by_trader]
        self.recorders += [self._learned, self._stable]
        self._own = recorders_of(batch)
        self.recorders += [own for own in self._own if own.kept.rounds]
        if case.calendar:
            self._totals = TotalRecorder(batch)
            self.recorders.append(self._totals)
        if case.greedy_play and not case.trader_classes:  # it would play the rules without them
            self.recorders.append(self._greedy)
        if case.regret:
            cells = contexts * self._traders * market.action_counts.max()
            self._regret = LastRoundsRecorder(batch, regret.gains, cells)
            self.recorders.append(self._regret)
        self._trends = TrendRecorder(batch)
        self.gains = GainRecorder(batch) if can_be_tested(batch) else None
        self.recorders += [self._trends, *([self.gains, self.gains.cycles] if self.gains else ())]

    def tables(self) -> Tables:
        series, (runs, traders) = self._series, self._over_the_last_rounds()
        measures = dict(zip(series.names, series.values, strict=True))
        return {
            "runs": runs,
            "traders": traders,
            "series": _by_round(self._runs, series.last_round, series.every, measures),
            "trader_series": self._trader_series(),
            "learned": self._what_was_learned(),
            **{own.kept.name: own.table() for own in self._own},
            "greedy_play": self._greedy.table(),
            "gains": self.gains.table() if self.gains else no_gains(),
            "trends": self._trends.table(),
        }

    def _over_the_last_rounds(self) -> tuple[Columns, Columns]:
        """The tables `runs` and `traders`."""
        case, market, traders, runs = self._case, self._market, self._traders, self._runs
        by_run: Columns = {"run": runs}
        if self._may_stop:
            by_run["last_round"] = self._series.last_round
        by_run |= zip([each.name for each in market.measures], self._last.values, strict=True)
        details = _of_all_cases(case, market, self._details.values.reshape(-1, traders, len(runs)))
        if case.calendar:
            by_run, details = by_run | self._totals.by_run(), details | self._totals.by_trader()
        if case.regret:
            gains = self._regret.values.reshape(len(market.context_shares), traders, -1, len(runs))
            details["regret"] = regret.regret(self._batch, gains)
            by_run |= regret.of_all_learners(details["regret"])
        if case.stop_when_stable:
            by_run |= zip([m.name for m in stability.MEASURES], self._stable.values, strict=True)
        if case.greedy_play:
            by_run |= zip(self._greedy.names, self._greedy.values, strict=True)
        return by_run, _by_trader(runs, traders, {name: own.T for name, own in details.items()})

    def _trader_series(self) -> Columns:
        kept = self._by_trader
        values = {"action": kept.actions} | _of_all_cases(self._case, self._market, kept.details)
        runs, ends = self._runs[: kept.recorded], self._series.last_round[: kept.recorded]
        return _by_round(runs, ends, kept.every, values, self._traders)

    def _what_was_learned(self) -> Columns:
        learned = self._learned
        values = {
            "band": np.indices(learned.greedy.shape)[2],
            "probabilities": learned.probabilities,
            "greedy": learned.greedy,
            "description": learned.descriptions,
            "action_values": learned.action_values,
        }
        return _by_trader(
            self._runs[: learned.recorded], self._traders, values, learned.greedy.shape[2]
        )


def _of_all_cases(case: Case, market: Market, details: Array) -> Columns:
    """A detail that only other cases have is missing in this one."""
    own = dict(zip(market.details, details, strict=True))
    return {n: own[n] if n in own else np.full(details.shape[1:], np.nan) for n in case.details}


def _by_trader(runs: Integers, traders: int, values: Columns, each: int = 1) -> Columns:
    """Rows from arrays shaped [runs, traders] or [runs, traders, each]."""
    own = np.arange(traders).repeat(each)
    keys = {"run": runs.repeat(len(own)), "trader": np.tile(own, len(runs))}
    return keys | {name: array.ravel() for name, array in values.items()}


def _by_round(
    runs: Integers, ends: Integers, every: int, values: Columns, traders: int | None = None
) -> Columns:
    """Rows from arrays shaped [runs, rows] or [runs, rows, traders], up to each run's end."""
    lengths = -(-ends // every)
    longest = int(lengths.max(initial=0))
    rounds = np.arange(1, longest + 1) * every
    columns = {"round": np.minimum(rounds, ends[:, None])}
    columns |= {name: array[:, :longest] for name, array in values.items()}
    if (lengths < longest).any():
        played = np.arange(longest) < lengths[:, None]
        columns = {name: array[played] for name, array in columns.items()}
    keys = {"run": runs.repeat(lengths), "round": columns.pop("round").ravel()}
    if traders is not None:
        keys = {name: array.repeat(traders) for name, array in keys.items()}
        keys["trader"] = np.tile(np.arange(traders), int(lengths.sum()))
    return keys | {name: array.ravel() for name, array in columns.items()}
