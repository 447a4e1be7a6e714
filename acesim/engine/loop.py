"""The round loop."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from acesim.core.arrays import Bools
from acesim.core.market import Outcome
from acesim.engine.batch import Batch, Override

ROUNDS_PER_PROGRESS_REPORT = 100

Step = Callable[[Override | None], Outcome]
"""Plays one round of a batch, in place of `Batch.step`."""


class Closer(Protocol):
    """Looks at runs as they end."""

    def close(self, batch: Batch, ending: Bools) -> None:
        """Called after the last round of these live runs, just before they are dropped."""


class Recorder(Closer, Protocol):
    """Watches a batch play."""

    def record(self, batch: Batch, outcome: Outcome) -> None:
        """Called after every round."""


class Sampler(Recorder, Protocol):
    """Is called only in `next_round`, which it then moves on. A call in every round is dear."""

    next_round: int


def play(
    batch: Batch,
    rounds: int,
    recorders: Sequence[Recorder] = (),
    override: Override | None = None,
    progress: Callable[[int], None] | None = None,
    closers: Sequence[Closer] = (),
    samplers: Sequence[Sampler] = (),
    step: Step | None = None,
) -> None:
    """Play up to round `rounds`, dropping runs as they finish. The last to end stay in the batch.

    `progress` is told the rounds played so far, times all the runs. Those that have ended still
    count, since a round takes nearly as long without them.
    """
    may_stop, runs, step = batch.may_stop, len(batch.runs), step or batch.step
    closers = (*recorders, *samplers, *closers)
    while batch.rounds_played < rounds:
        outcome = step(override)
        for recorder in recorders:
            recorder.record(batch, outcome)
        for sampler in samplers:
            if sampler.next_round == batch.rounds_played:
                sampler.record(batch, outcome)
        if progress is not None and batch.rounds_played % ROUNDS_PER_PROGRESS_REPORT == 0:
            progress(runs * batch.rounds_played)
        if may_stop and batch.rounds_played < rounds:
            ending = batch.finished(outcome)
            if ending is not None:
                if ending.all():
                    break
                for closer in closers:
                    closer.close(batch, ending)
                batch.keep_runs(~ending)
    for closer in closers:
        closer.close(batch, np.ones(len(batch.runs), bool))
