"""Says how far a long job has come, where there is no terminal for a bar."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta

Progress = Callable[[int], None]
"""Told a number of rounds, summed over runs."""

FIRST_WORD, SECONDS_BETWEEN = 10, 30


class ProgressLines:
    """Call it with the rounds done. If runs may stop early, the time left is an upper bound."""

    def __init__(self, total: int, may_stop: bool) -> None:
        self._total, self._words = total, "at most" if may_stop else "about"
        self._last: tuple[float, int] | None = None
        self._next = time.monotonic() + FIRST_WORD

    def __call__(self, done: int) -> None:
        now = time.monotonic()
        # What was done before the first call comes from an earlier job, and says nothing of speed.
        then, before = self._last = self._last or (now, done)
        if now < self._next or not before < done < self._total:
            return
        left = timedelta(seconds=round((self._total - done) * (now - then) / (done - before)))
        print(
            f"{done / self._total:.0%} done; {self._words} {left} left.",
            file=sys.stderr,
            flush=True,
        )
        self._next = now + SECONDS_BETWEEN
