"""What a job will take, from a short trial of a few of its cases."""

import time
from dataclasses import replace
from typing import NamedTuple

from acesim.analysis.as_text import summed_up
from acesim.cases.case import Case
from acesim.engine.batch import Batch
from acesim.recording.pieces import Recording
from acesim.runner.footprint import memory_of
from acesim.runner.job import Job
from acesim.runner.own_code.identity import Identity
from acesim.runner.plan import CaseSize

CASES_TRIED, SECONDS_OF_A_TRIAL = 4, 0.15
FEWEST_ROUNDS_TRIED = 32
# Beside the play itself: to hand a piece in, and to store a number.
SECONDS_A_PIECE, SECONDS_A_NUMBER = 0.03, 6e-8
BYTES_A_NUMBER = 8


class Cost(NamedTuple):
    rounds: int  # of all runs of all cases
    rows: int  # of results
    seconds: float  # on one worker, if no run stops early
    memory: int  # bytes, of one process
    disk: int  # bytes, before compression
    notes: list[str]  # on the set-up


def _seconds_a_round(case: Case, width: int, most: int) -> float:
    """Of at `most` its first so many rounds, with all that is recorded of them."""
    batch = Batch(case, range(width))
    batch.watch(*Recording(batch).recorders)

    def timed(rounds: int) -> float:
        first, start = batch.rounds_played, time.perf_counter()
        batch.play(min(first + rounds, most))
        return (time.perf_counter() - start) / (batch.rounds_played - first)

    batch.program()  # which compiles its steps
    pace, rounds = timed(1), 1
    while batch.rounds_played < most and (rounds == 1 or pace * rounds < SECONDS_OF_A_TRIAL / 2):
        pace = timed(rounds := 2 * rounds)
    return pace


def _seconds(size: CaseSize, runs: int) -> float:
    """The measured rounds are tried apart: with `regret` they can take many times as long."""
    case, width = size.case, min(runs, size.batch_runs)
    measured = 0 if size.may_stop else case.average_last
    seconds = SECONDS_A_PIECE
    if measured < case.rounds:
        seconds += (case.rounds - measured) * _seconds_a_round(case, width, case.rounds - measured)
    if measured:
        length = min(max(measured, FEWEST_ROUNDS_TRIED), case.rounds)
        last = replace(case, rounds=length, average_last=length, planned=case.planned_rounds)
        seconds += measured * _seconds_a_round(last, width, length)
    return runs / width * seconds


def cost_of(job: Job) -> Cost:
    """Cases are ranked by their work, and each is taken to be as quick as the nearest tried."""

    def work(size: CaseSize) -> float:
        return size.case.rounds * size.work + size.work_of_regret

    plan = job.plan
    ranked, seconds = sorted(plan.sizes, key=work), 0.0
    groups = min(CASES_TRIED, len(ranked))
    with Identity([size.case for size in ranked]).playing():
        for group in range(groups):
            alike = ranked[len(ranked) * group // groups : len(ranked) * (group + 1) // groups]
            tried = alike[len(alike) // 2]
            seconds += _seconds(tried, plan.runs) * sum(map(work, alike)) / work(tried)
    numbers = plan.runs * sum(size.rows * (len(size.case.series) + 3) for size in plan.sizes)
    seconds, disk = seconds + SECONDS_A_NUMBER * numbers, BYTES_A_NUMBER * numbers
    notes = summed_up([case["notes"] for case in job.manifest["cases"]])
    notes += [
        f"Stored runs will not be reused, since {doubt}."
        for doubt in job.manifest.get("unknown_code", [])
    ]
    return Cost(plan.rounds, plan.rows, seconds, memory_of(plan), disk, notes)
