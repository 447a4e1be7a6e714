"""What a job will take, from a short trial of a few of its cases."""

import time
from typing import NamedTuple

from acesim.core.batch import Batch
from acesim.experiment.job import Job
from acesim.experiment.plan import CaseSize
from acesim.experiment.wording import summed_up

CASES_TRIED, SECONDS_OF_A_TRIAL = 4, 0.15
# Beside the play itself: to set a piece up, to record a round, and to store a number.
SECONDS_A_PIECE, SECONDS_A_ROUND, SECONDS_A_NUMBER = 0.03, 2e-5, 6e-8
BYTES_OF_A_PROCESS, BYTES_A_CASE = 450_000_000, 30_000
COPIES_OF_A_PIECE = 3
BYTES_A_NUMBER = 8


class Cost(NamedTuple):
    rounds: int  # of all runs of all cases
    rows: int  # of results
    seconds: float  # on one worker, if no run stops early
    memory: int  # bytes, of one process
    disk: int  # bytes, before compression
    notes: list[str]  # on the set-up


def _seconds(size: CaseSize, runs: int) -> float:
    width = min(runs, size.batch_runs)
    batch = Batch(size.case, range(width))
    for _ in range(2):  # compiles
        batch.step()
    start, rounds = time.perf_counter(), 0
    while not rounds or (
        time.perf_counter() - start < SECONDS_OF_A_TRIAL and rounds < size.case.rounds
    ):
        batch.step()
        rounds += 1
    each = (time.perf_counter() - start) / rounds + SECONDS_A_ROUND
    return runs / width * (each * size.case.rounds + SECONDS_A_PIECE)


def cost_of(job: Job) -> Cost:
    """Cases are ranked by their work, and each is taken to be as quick as the nearest tried."""

    def work(size: CaseSize) -> float:
        return size.case.rounds * size.work

    plan = job.plan
    ranked, seconds = sorted(plan.sizes, key=work), 0.0
    groups = min(CASES_TRIED, len(ranked))
    for group in range(groups):
        alike = ranked[len(ranked) * group // groups : len(ranked) * (group + 1) // groups]
        tried = alike[len(alike) // 2]
        seconds += _seconds(tried, plan.runs) * sum(map(work, alike)) / work(tried)
    numbers = plan.runs * sum(size.rows * (len(size.case.series) + 3) for size in plan.sizes)
    piece = max(size.piece_bytes * min(plan.runs, size.batch_runs) for size in plan.sizes)
    memory = BYTES_OF_A_PROCESS + BYTES_A_CASE * len(ranked) + COPIES_OF_A_PIECE * piece
    seconds, disk = seconds + SECONDS_A_NUMBER * numbers, BYTES_A_NUMBER * numbers
    notes = summed_up([case["notes"] for case in job.manifest["cases"]])
    return Cost(plan.rounds, plan.rows, seconds, memory, disk, notes)
