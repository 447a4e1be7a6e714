"""Dask, as an executor."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from acesim.base import extras
from acesim.base.errors import InputError

SECONDS_TO_CONNECT, SECONDS_BETWEEN_COUNTS = 10, 2


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """With the number of tasks that its workers can run at once, as they stand now."""
    extras.require("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f'no Dask scheduler answers at "{address}": {error}') from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))


class Attendance:
    """Says when a Dask cluster has no workers, since its tasks then wait without a word."""

    def __init__(self, executor: Executor) -> None:
        is_of_dask = type(executor).__module__.startswith("distributed.")
        self._client = getattr(executor, "_client", None) if is_of_dask else None
        self._present: bool | None = None
        self._next = 0.0
        self.has_workers()

    def has_workers(self) -> bool:
        """Any other executor is taken to have some."""
        if self._client is None:
            return True
        if time.monotonic() >= self._next:
            self._next, before = time.monotonic() + SECONDS_BETWEEN_COUNTS, self._present
            try:
                address, self._present = (
                    self._client.scheduler.address,
                    bool(self._client.nthreads()),
                )
            except (OSError, AttributeError):  # the scheduler is gone, and the tasks will say so
                return False
            if self._present and before is False:
                print(f'"{address}" has a worker; the job goes on.', file=sys.stderr, flush=True)
            elif not self._present and before is not False:
                what = "has lost its last worker" if before else "has no workers yet"
                print(f'"{address}" {what}; the job waits for one.', file=sys.stderr, flush=True)
        return bool(self._present)
