"""Keeps what greedy play does once a run has ended."""

from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Array, Bools, Integers
from acesim.engine.batch import Batch
from acesim.engine.greedy_play import ROUNDS_AFTER, GreedyPlay, greedy_play, measures_of
from acesim.engine.loop import Recorder


class GreedyRecorder(Recorder):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._runs, self._details, self._all = batch.runs, batch.market.details, batch.case.details
        measures = measures_of(batch.market) if batch.case.greedy_play else []
        self.names = [measure.name for measure in measures]
        self.values = np.full((len(self.names), len(self._runs)), np.nan)
        rows_of_a_run = 2 * (ROUNDS_AFTER + 1) * len(batch.market.traders)
        self._runs_kept = max(1, limits.GREEDY_PLAY_ROWS // rows_of_a_run)
        self._rows: dict[int, list[dict[str, Array]]] = {}

    def close(self, batch: Batch, ending: Bools) -> None:
        if (play := greedy_play(batch, ending)) is None:
            return
        self.values[:, self.slots[ending]] = play.measures
        for column, run in enumerate(batch.runs[ending].tolist()):
            if run < self._runs_kept and play.cycle_lengths[column]:
                self._rows[run] = [self._path(play, column, run, each) for each in (0, 1)]

    def _path(self, play: GreedyPlay, column: int, run: int, deviates: int) -> dict[str, Array]:
        path = play.disturbed if deviates else play.undisturbed
        steps = ROUNDS_AFTER + 1 if deviates else play.cycle_lengths[column]
        step, trader = np.indices((steps, path.actions.shape[1])).reshape(2, -1)
        details = path.details[step, :, trader, column].T
        return self._columns(
            run,
            deviates,
            step,
            trader,
            path.actions[step, trader, column],
            details,
            (step == 1) & (trader == play.deviator),
        )

    def _columns(
        self,
        run: int,
        deviates: int,
        step: Integers,
        trader: Integers,
        action: Integers,
        details: Any,
        forced: Bools,
    ) -> dict[str, Array]:
        return {
            "run": np.full(len(step), run),
            "after_deviation": np.full(len(step), bool(deviates)),
            "step": step,
            "trader": trader,
            "forced": forced & bool(deviates),
            "action": action,
            **{name: np.full(len(step), np.nan) for name in self._all},
            **dict(zip(self._details, details, strict=True)),
        }

    def table(self) -> dict[str, Array]:
        none = np.zeros(0, np.int64)
        parts = [self._columns(0, 0, none, none, none, np.zeros((len(self._details), 0)), none > 0)]
        parts += [part for run in sorted(self._rows) for part in self._rows[run]]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
