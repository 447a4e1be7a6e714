"""What the page remembers of a live run. A frame reads a bounded part, however long the run."""

from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.frames import frame_of
from acesim.base.arrays import Floats, Integers
from acesim.cases.terms import References, TermsByRound
from acesim.core.outputs import Table, by_name, loaded
from acesim.engine.greedy_play import choices, greedy_play
from acesim.model import MarketModel
from acesim.plots.run import CaseView, Rounds, RunView, of_measure
from acesim.plots.series import Course
from acesim.plots.stretches import band_of, mean_of
from acesim.recording.market_records import records_of

MOST_POINTS = 400
# Few enough that a single run's trend shows through its noise.
MOST_MEANS = 125
PATH_ROUNDS = 300
NUMBERS_IN_A_PATH = 100_000

Row = tuple[int, Integers, Floats]


def _joined(earlier: Row, later: Row) -> Row:
    return later[0], later[1], earlier[2] + later[2]


class Trace:
    def __init__(self, model: MarketModel) -> None:
        self.model = model
        self._names = [name for name in model.measures if name in model.batch.case.series]
        self._values = array("d")  # every measure of every round
        self._step, self._kept = 1, np.empty((3, 0, len(self._names)))
        self._references = [(1, model.market.references())]  # from each event on
        self._events = {event.round for event in model.batch.case.events}
        self._terms = TermsByRound(model.batch.case) if model.market.period > 1 else None
        rows = max(2, NUMBERS_IN_A_PATH // len(model.traders))
        self._path: deque[Row] = deque(maxlen=min(PATH_ROUNDS, rows))
        self._whole: list[Row] = []  # with the details summed over stretches of rounds
        self._every, self._most_rows = 1, min(MOST_POINTS, rows) // 2 * 2
        self._records = {
            kept.name: (kept, deque[Floats](maxlen=kept.rounds)) for kept in records_of(model.batch)
        }

    def step(self) -> None:
        model, before = self.model, self.model.round
        model.step()
        if model.round == before:
            return  # the run is over
        if model.round in self._events:
            self._references.append((model.round, model.market.references()))
        self._values.extend(map(model.measures.__getitem__, self._names))
        for kept, rounds in self._records.values():
            rounds.append(kept.read(model.batch.round)[..., 0].copy())
        row = (model.round, model.batch.actions[:, 0], np.array(model.outcome.details)[:, :, 0])
        self._path.append(row)
        if (model.round - 1) % self._every:
            self._whole[-1] = _joined(self._whole[-1], row)
        else:
            if len(self._whole) == self._most_rows:
                pairs = zip(self._whole[::2], self._whole[1::2], strict=True)
                self._whole, self._every = [_joined(*pair) for pair in pairs], 2 * self._every
            self._whole.append(row)

    def view(self) -> RunView:
        rounds, (means, _, _) = self._series()
        lengths = np.diff([row[0] for row in self._whole], prepend=0)
        whole = [(*row[:2], row[2] / n) for row, n in zip(self._whole, lengths, strict=True)]
        return RunView(
            self.model.market,
            self._case(),
            self.model.batch.case.unit_names,
            self.model.batch.case.calendar,
            learners=self.model.batch.case.learners(self.model.market).tolist(),
            path=self._rounds(self._path),
            whole=replace(self._rounds(whole), averaged=True),
            rounds=rounds,
            measures=dict(zip(self._names, means.T, strict=True)),
            probabilities=self.model.probabilities,
            action_values=self._action_values,
            deviation=self._deviation,
            contexts=self.model.batch.round.contexts[:, 0].tolist(),
        )

    def _case(self) -> CaseView:
        return CaseView("", self._references[-1][1], self._profits, self._own_table)

    def _own_table(self, name: str, runs: int | None = None) -> pd.DataFrame:
        market = self.model.market
        if table := by_name(market.outputs, Table).get(name):
            return pd.DataFrame(loaded(table.rows)(market, self._case()))
        kept, rounds = self._records[name]
        values = np.moveaxis(np.array(rounds, float).reshape(len(rounds), *kept.shape), 0, -1)
        traders = {"trader": [trader.name for trader in market.traders]}
        case = {"case": self.model.batch.case.number, "traders": traders}
        return frame_of(name, kept.table([(0, values)]), case)

    def _action_values(self, trader: int) -> Floats | None:
        rule, row = self.model.batch.rule_of(trader)
        return rule.action_values(row, 0)

    def _profits(self) -> Floats:
        row, traders = self.model.market.details.index("profit"), len(self.model.market.traders)
        totals = sum((each[2][row] for each in self._whole), np.zeros(traders))
        return totals[:, None] / (self.model.round or np.nan)

    def _deviation(self) -> tuple[int, Floats] | None:
        play = greedy_play(self.model.batch, np.ones(1, bool))
        if play is not None and play.cycle_lengths[0]:
            return play.deviator, choices(self.model.market, play.disturbed.actions)
        return None

    def _rounds(self, rows: Sequence[Row]) -> Rounds:
        details, traders = self.model.market.details, len(self.model.market.traders)
        numbers = np.array([row[0] for row in rows], np.int64)
        actions = np.array([row[1] for row in rows], np.int64).reshape(-1, traders)
        values = np.array([row[2] for row in rows]).reshape(-1, len(details), traders)
        return Rounds(numbers, actions, dict(zip(details, values.swapaxes(0, 1), strict=True)))

    def courses(self, name: str) -> dict[str, Course]:
        """Each measure over time, as a line with this name."""
        rounds, (means, *band) = self._series()
        references, courses = self._references[-1][1], {}
        for column, measure in enumerate(self._names):
            steps = [(round, of_measure(own, measure)) for round, own in self._references]
            courses[measure] = Course(
                name,
                rounds,
                means[:, column],
                of_measure(references, measure),
                np.array(band)[:, :, column] if self._step > 1 else None,
                steps if len(steps) > 1 else (),
                banded="rounds",
                calendar=self.model.batch.case.calendar,
            )
            if self._terms and len(rounds):
                courses[measure] = courses[measure].beside(self._terms, measure)
        return courses

    @property
    def references(self) -> References:
        """What theory predicts for the latest round."""
        market, latest = self.model.market, max(self.model.round, 1)
        if market.period > 1:
            return market.references_over(range(latest, latest + 1))
        return self._references[-1][1]

    def _series(self) -> tuple[Integers, Floats]:
        """The ends of stretches of rounds, and [mean, low or high; stretches; measures].

        Whole stretches are kept until their length doubles.
        """
        played, width = self.model.round, len(self._names)
        while played > self._step * MOST_MEANS:
            self._step, self._kept = 2 * self._step, self._kept[:, :0]
        done = self._kept.shape[1] * self._step
        fresh = np.full((-(-(played - done) // self._step), self._step, width), np.nan)
        fresh.reshape(-1)[: (played - done) * width] = self._values[done * width :]
        found = np.hstack([self._kept, [mean_of(fresh), *band_of(fresh)]])
        self._kept = found[:, : played // self._step]
        return np.minimum(np.arange(1, found.shape[1] + 1) * self._step, played), found

    def table(self) -> pd.DataFrame:
        """Every round, with the columns of series.parquet."""
        played, case = self.model.round, self.model.batch.case.number
        values = np.array(self._values).reshape(played, len(self._names))
        keys: dict[str, Any] = {"case": case, "run": 0, "round": np.arange(1, played + 1)}
        if self.model.date is not None:
            keys["time"] = self.model.batch.case.calendar.times(keys["round"])  # type: ignore[union-attr]
        return pd.DataFrame(keys | dict(zip(self._names, values.T, strict=True)))
