"""Plays one piece of a job: a range of runs of one case. This is all that a worker imports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from acesim.core import regret, stability
from acesim.core.arrays import Array, Integers
from acesim.core.batch import Batch
from acesim.core.case import Case
from acesim.core.duration import duration_curve
from acesim.core.loop import Closer, Recorder, play
from acesim.core.market import Market
from acesim.core.measures import Averages
from acesim.experiment.greedy_recorder import GreedyRecorder
from acesim.experiment.learned_recorder import LearnedRecorder
from acesim.experiment.recorders import (
    DurationRecorder,
    LastRoundsRecorder,
    SeriesRecorder,
    StabilityRecorder,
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
    batch = Batch(piece.case, piece.runs)
    runs, market = batch.runs, batch.market
    traders, measures = len(market.traders), [measure.name for measure in market.measures]
    averages = partial(Averages.of_measures, market.measures, market.tallies)
    last = LastRoundsRecorder(batch, attrgetter("tallies"), len(market.tallies), averages)
    own = LastRoundsRecorder(batch, attrgetter("details"), len(market.details) * traders)
    series, trader_series = SeriesRecorder(batch), TraderSeriesRecorder(batch)
    learned = LearnedRecorder(batch)
    recorders: list[Recorder] = [series, last, own, trader_series]
    durations = DurationRecorder(batch)
    if durations.prices.size:
        recorders.append(durations)
    if piece.case.regret:
        gains = LastRoundsRecorder(batch, regret.gains, traders * market.action_counts.max())
        batch.foregone_from = min(batch.foregone_from, gains.first_round)
        recorders.append(gains)
    if len(piece.case.series) < len(measures):
        market.all_measures_from = last.first_round
    stable, greedy = StabilityRecorder(batch), GreedyRecorder(batch)
    closers: list[Closer] = [learned, stable, *[greedy] * piece.case.greedy_play]
    play(batch, piece.case.rounds, recorders, progress=progress, closers=closers)

    ends, by_run = series.last_round, dict(zip(measures, last.values, strict=True))
    details = _of_all_cases(piece.case, market, own.values.reshape(-1, traders, len(runs)))
    if piece.case.regret:
        regrets = regret.regret(gains.values.reshape(traders, -1, len(runs)), market)
        details["regret"] = regrets
        by_run |= regret.of_all_traders(regrets)
    if piece.case.stop_when_stable:
        by_run |= zip([each.name for each in stability.MEASURES], stable.values, strict=True)
    if piece.case.greedy_play:
        by_run |= zip(greedy.names, greedy.values, strict=True)
    by_trader = {"action": trader_series.actions}
    by_trader |= _of_all_cases(piece.case, market, trader_series.details)
    shares, prices = duration_curve(durations.prices.T)
    return {
        "runs": {
            "run": runs,
            **({"last_round": ends} if batch.may_stop else {}),
            **by_run,
        },
        "traders": _by_trader(runs, traders, {name: each.T for name, each in details.items()}),
        "series": _by_round(
            runs, ends, series.every, dict(zip(series.names, series.values, strict=True))
        ),
        "trader_series": _by_round(
            runs[: trader_series.recorded],
            ends[: trader_series.recorded],
            trader_series.every,
            by_trader,
            traders,
        ),
        "learned": _by_trader(
            runs[: learned.recorded],
            traders,
            {
                "band": np.indices(learned.greedy.shape)[2],
                "probabilities": learned.probabilities,
                "greedy": learned.greedy,
                "description": learned.descriptions,
                "action_values": learned.action_values,
            },
            market.bands,
        ),
        "price_duration": {
            "run": runs.repeat(len(shares)),
            "share": np.tile(shares, len(runs)),
            "price": prices.T.ravel(),
        },
        "greedy_play": greedy.table(),
    }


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
