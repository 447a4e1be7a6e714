"""Dask, as an executor."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from acesim.core import extras
from acesim.core.errors import InputError

SECONDS_TO_CONNECT = 10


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
        if not (threads := sum(client.nthreads().values())):
            warnings.warn(f'"{address}" has no workers yet; the job waits for one', stacklevel=1)
        yield client.get_executor(pure=False), max(1, threads)
