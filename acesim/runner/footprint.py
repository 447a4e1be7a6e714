"""The memory that a job needs. What its input takes is measured, in the process that loaded it."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from acesim.inputs.series import Series
from acesim.runner.plan import Plan

# A process that has played a small case; and what storing tables and drawing a report add to it.
BYTES_TO_PLAY, BYTES_TO_REPORT = 250_000_000, 220_000_000
BYTES_A_CASE, COPIES_OF_A_PIECE = 30_000, 3
MOST_BYTES_A_NUMBER = 400  # of a series, while it is read and checked


def peak_memory() -> int | None:
    """The most that this process has held, in bytes, where the system tells."""
    # On Linux `getrusage` would count the process that started this one.
    with suppress(OSError):
        if found := re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes()):
            return 1024 * int(found[1])
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _numbers_in_series(plan: Plan) -> int:
    lengths = {
        id(own): len(own.values)
        for size in plan.sizes
        for keys in (size.case.market_parameters, *(unit.keys for unit in size.case.units))
        for own in vars(keys).values()
        if isinstance(own, Series)
    }
    return sum(lengths.values())


def memory_of(plan: Plan) -> int:
    """Of the process that runs the job, in bytes. A worker needs less."""
    most = MOST_BYTES_A_NUMBER * _numbers_in_series(plan)
    loaded = max(0, (peak_memory() or BYTES_TO_PLAY + most) - BYTES_TO_PLAY)
    loaded_again = min(loaded, most)  # the report sets a case up from the stored series
    piece = max(size.piece_bytes * min(plan.runs, size.batch_runs) for size in plan.sizes)
    playing = BYTES_A_CASE * len(plan.sizes) + COPIES_OF_A_PIECE * piece
    return BYTES_TO_PLAY + BYTES_TO_REPORT + loaded + loaded_again + playing
