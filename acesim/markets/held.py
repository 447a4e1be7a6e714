"""Bounds the memory that blocks of series take, since every event has its own.

The list of them is kept apart from any market, whose code can then be sent to a worker.
"""

import weakref
from collections import deque

import numpy as np

from acesim.core.arrays import Floats

MOST_HELD, NONE_HELD = 16, (-1, np.empty(0))
_holding: deque[weakref.ref["Held"]] = deque()


class Held:
    """One numbered block. Only the few that were filled last keep theirs."""

    block: tuple[int, Floats] = NONE_HELD

    def keep(self, number: int, table: Floats) -> None:
        if self.block[0] < 0:
            _holding.append(weakref.ref(self))
        self.block = number, table
        if len(_holding) > MOST_HELD and (oldest := _holding.popleft()()):
            oldest.block = NONE_HELD
