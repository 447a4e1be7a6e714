"""Times the two sides of a ratio in turns, and gives each its median."""

import gc
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from plain_mesa import PlainMarket

import acesim

ROUNDS = 1000


class Finding(NamedTuple):
    words: str
    met: bool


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
