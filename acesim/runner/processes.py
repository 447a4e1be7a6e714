"""Worker processes on this machine. They need no `__main__` guard, and work in a notebook."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

from acesim.base import limits
from acesim.base.errors import InputError


def cores() -> int:
    from loky import cpu_count  # which knows of a container's share

    return cpu_count()


def within_the_limit(workers: int) -> int:
    if not 1 <= workers <= limits.WORKERS:
        raise InputError(f"workers must be from 1 to {limits.WORKERS}, not {workers}")
    return workers


def _wait_for_the_end_of(parent: int) -> None:
    if sys.platform == "win32":  # where an orphan keeps its parent's id
        import _winapi

        with suppress(OSError):  # it has ended already
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.2)


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        _wait_for_the_end_of(parent)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _follow_and_give_way(parent: int) -> None:
    _follow(parent)
    if hasattr(os, "nice"):
        os.nice(10)


@contextmanager
def processes(count: int, give_way: bool = False) -> Iterator[Executor]:
    """They are killed on leaving. Those that `give_way` let this process have a core first."""
    from loky import ProcessPoolExecutor

    start = _follow_and_give_way if give_way else _follow
    executor = ProcessPoolExecutor(count, initializer=start, initargs=(os.getpid(),))
    try:
        yield executor
    finally:
        executor.shutdown(wait=True, kill_workers=True)
