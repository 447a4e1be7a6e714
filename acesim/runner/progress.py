"""Says how far a long job has come, where there is no terminal for a bar."""

import math
import sys
import time
from collections.abc import Callable
from datetime import timedelta

Progress = Callable[[int], None]
"""RoundFeedback a number of rounds, summed over runs."""

FIRST_WORD, SECONDS_BETWEEN = 10, 30


class ProgressLines:
    """Call it with the rounds done. If runs may stop early, the time left is an upper bound."""

    def __init__(self, total: int, may_stop: bool) -> None:
        self._total, self._words = total, "at most" if may_stop else "about"
        self._at_first: int | None = None
        self._under_way: tuple[float, int] | None = None
        self._next = math.inf

    def __call__(self, done: int) -> None:
        # What an earlier job did says nothing of speed, and nor does the wait for the compiler.
        now, self._at_first = time.monotonic(), done if self._at_first is None else self._at_first
        if self._under_way is None and done > self._at_first:
            self._under_way, self._next = (now, done), now + FIRST_WORD
        then, before = self._under_way or (now, done)
        if now < self._next or not before < done < self._total:
            return
        left = timedelta(seconds=round((self._total - done) * (now - then) / (done - before)))
        words = f"{done / self._total:.0%} done; {self._words} {left} left."
        print(words, file=sys.stderr, flush=True)
        self._next = now + SECONDS_BETWEEN
