"""Plays a batch to its end, in blocks of rounds."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from acesim.base.arrays import Bools, Integers
from acesim.engine.batch import Batch
from acesim.engine.round import Feature

# Python returns about this often, for progress and Ctrl-C.
SECONDS_OF_A_BLOCK = 0.1
FIRST_BLOCK, GROWTH = 8, 32


class Recorder(Feature):
    """Keeps something of a batch's play. A run's slot is its place in the batch at the start."""

    def __init__(self, batch: Batch) -> None:
        self.slots: Integers = np.arange(len(batch.runs))

    def close(self, batch: Batch, ending: Bools) -> None:
        """Called after the last round of these live runs, just before they are dropped."""


def play(
    batch: Batch,
    recorders: Sequence[Recorder] = (),
    progress: Callable[[int], None] | None = None,
    play_to: Callable[[int], None] | None = None,
) -> None:
    """Runs are dropped as they finish. The last to end stay in the batch.

    `progress` is told the rounds played so far, times all the runs, ended or not. `play_to` takes
    the place of `Batch.play`.
    """
    rounds, runs, block = batch.case.rounds, len(batch.runs), FIRST_BLOCK
    batch.watch(*recorders)
    while (first := batch.rounds_played) < rounds:
        # The measured rounds may be far slower, so their pace is found afresh.
        if (unmeasured := batch.round.measured_from.item() - 1 - first) >= 0:
            block = min(block, unmeasured or FIRST_BLOCK)
        start = time.perf_counter()
        (play_to or batch.play)(min(first + block, rounds))
        pace = (batch.rounds_played - first) / max(time.perf_counter() - start, 1e-9)
        block = max(1, min(int(SECONDS_OF_A_BLOCK * pace), GROWTH * block, rounds))
        if progress is not None:
            progress(runs * batch.rounds_played)
        if (ending := batch.finished()) is not None and batch.rounds_played < rounds:
            if ending.all():
                break
            for recorder in recorders:
                recorder.close(batch, ending)
                recorder.slots = recorder.slots[~ending]
            batch.keep_runs(~ending)
    for recorder in recorders:
        recorder.close(batch, np.ones(len(batch.runs), bool))
    batch.watch()  # a recorder may hold the batch, and only the garbage collector frees a circle
