"""Times the two sides of a ratio in turns, and gives each its median."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
from plain_mesa import PlainMarket

import acesim

ROUNDS = 1000


class Finding(NamedTuple):
    words: str
    met: bool | None  # None if it could not be measured here


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # or one job would pay for the garbage of the one before
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works: Callable[[], object], repeats: int = 11) -> list[float]:
    for work in works:
        work()  # loads the kernels
    times = [[seconds(work) for work in works] for _ in range(repeats)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def step_through(model: object, rounds: int = ROUNDS) -> None:
    for _ in range(rounds):
        model.step()  # type: ignore[attr-defined]


def plain_run() -> None:
    step_through(PlainMarket())


def against(
    name: str, target: float, theirs: Callable[[], object], rounds: int, ours: acesim.Scenario
) -> Finding:
    """Time per round of one run. `theirs` plays `rounds`; ours ends with its tables built."""

    def run() -> object:
        results = acesim.run(ours, workers=1)
        return results.series, results.runs, results.traders, results.summary

    slow, quick = medians(theirs, run)
    slow, quick = slow / rounds, quick / (ours.runs * ours.cases[0].rounds)
    return Finding(
        f"{name}: {slow / quick:.3g}× (target {target:g}×); "
        f"{quick * 1e6:.3f} against {slow * 1e6:.1f} µs a round",
        slow / quick >= target,
    )


def command(
    *arguments: str, out: Path | None = None, largest: bool = False, **environment: str
) -> tuple[float, int]:
    """A command's wall time, and the peak memory of all its processes or the largest."""
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "acesim", *arguments, "--out", str(out or folder)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
        )
        looked, family = start, [process]
        while process.poll() is None:
            try:
                # Looking for children takes time from a job that uses every core, so it is rare.
                if time.perf_counter() > looked + 1:
                    looked, family = (
                        time.perf_counter(),
                        [process, *process.children(recursive=True)],
                    )
                sizes = [member.memory_info().rss for member in family]
                peak = max(peak, max(sizes) if largest else sum(sizes))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.1)
        if process.returncode:
            raise RuntimeError(f"acesim {' '.join(arguments)} exited with {process.returncode}")
        return time.perf_counter() - start, peak
