"""Steps with which recorders keep arrays of some rounds."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from acesim.base.arrays import Array, Integers
from acesim.engine.round import Round
from acesim.kernels.steps import NEVER, cell, step, when


@step
def _keep(values: Array, rows: Integers, slots: Integers, ring: Array, place: int) -> None:
    kept = ring[np.uint64(place if place < len(ring) else place % len(ring))]
    for run, slot in enumerate(slots):
        for target, row in enumerate(rows):
            kept[target, np.uint64(slot)] = values[np.uint64(row), run]


def keep(
    values: Array, slots: Integers, ring: Array, place: Integers | int, rows: Integers | None = None
) -> None:
    """ring[place, ..., slot] = values[..., run], for the live runs that have a slot in the ring.

    Places start over at the ring's end. Both arrays are contiguous. `rows` picks among values.
    """
    slots = slots[: slots.searchsorted(ring.shape[-1])]
    if len(slots) and ring.size:
        flat = ring.reshape(len(ring), -1, ring.shape[-1])
        rows = np.arange(flat.shape[1]) if rows is None else rows
        _keep(values.reshape(-1, values.shape[-1]), rows, slots, flat, place)


@step
def _move_on(rounds: Integers, count: Integers, due: Integers) -> None:
    count[0] += 1
    due[0] = rounds[count[0]]


class SomeRounds:
    """Rising rounds in which something is done. The cell `count` has how many are past."""

    def __init__(self, rounds: Integers) -> None:
        self._rounds = np.append(rounds, NEVER).astype(np.int64)
        self.count, self._due = cell(), cell(self._rounds[0])

    @contextmanager
    def when_due(self, round: Round) -> Iterator[Integers]:
        """The steps within are played in those rounds. It gives the place of each among them."""
        with when(round.now, self._due):
            yield self.count.reshape(())
            _move_on(self._rounds, self.count, self._due)
