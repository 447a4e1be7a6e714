"""Estimates one rule, or several side by side on worker processes."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Floats
from acesim.cases.case import RuleChoice
from acesim.cases.terms import TermsByRound
from acesim.estimation.choices import Choices
from acesim.estimation.intervals import intervals
from acesim.estimation.likelihood import LEAST_CHANCE, Replay
from acesim.estimation.search import Surface
from acesim.estimation.space import Space
from acesim.runner.own_code.sending import Packer, Unpacked
from acesim.runner.processes import cores, processes, within_the_limit

# About how often a search asks for the likelihood, for each key; and what starting a worker takes.
PASSES_FOR_A_KEY, SECONDS_FOR_A_WORKER = 200, 5


class Found(NamedTuple):
    peak: Floats
    estimates: list[tuple[Any, ...]]  # key, estimate, ci_low, ci_high and flag
    score: dict[str, float]


@dataclass(frozen=True)
class Effort:
    starts: int
    folds: int
    seed: int


class Problem:
    """One rule and one table. Making it refuses a rule that cannot be fitted there.

    Attributes:
        seconds: a rough guess at the time that `solve` takes.
    """

    def __init__(self, terms: TermsByRound, choices: Choices, space: Space) -> None:
        self.terms, self.space, usual = terms, space, space.parameters_at(space.start)
        self.replay = Replay(terms, choices, RuleChoice(space.kind, usual))
        self.replay.check(usual)
        began = time.perf_counter()
        self.likelihoods(space.start)
        self.seconds = (time.perf_counter() - began) * PASSES_FOR_A_KEY * len(space.start)

    def likelihoods(self, point: Floats) -> Floats:
        return self.replay.by_subject(self.replay.chances(self.space.parameters_at(point)))

    def solve(self, effort: Effort) -> Found:
        space, replay = self.space, self.replay
        surface = Surface(self.likelihoods, space.start)
        peak = surface.highest(effort.starts, effort.seed)
        replay.check(parameters := space.parameters_at(peak))
        low, high, flags = intervals(surface, peak, effort.seed)
        by_key = zip(space.spans.items(), np.transpose([peak, low, high]), flags, strict=True)
        estimates = [(key, *span.at(own).tolist(), flag) for (key, span), own, flag in by_key]
        total, ruled_out = surface.total(peak), replay.chances(parameters) <= LEAST_CHANCE
        score = {
            "parameters": len(peak),
            "log_likelihood": total,
            "aic": 2 * len(peak) - 2 * total,
            "bic": len(peak) * math.log(replay.counted.sum()) - 2 * total,
            "held_out": surface.held_out(peak, effort.folds, effort.seed),
            "ruled_out": int((ruled_out & replay.counted).sum()),
        }
        return Found(peak, estimates, score)


def _solve_sent(sent: bytes, effort: Effort) -> Found:
    with Unpacked(sent) as problem:
        return problem.solve(effort)


def solve_all(
    problems: Sequence[Problem], effort: Effort, workers: int | None, done: Callable[[str], None]
) -> list[Found]:
    """`done` is told each rule's name. With None, as many workers start as the job is worth."""
    longest_first = sorted(problems, key=lambda problem: -problem.seconds)
    if workers is None:
        spared = sum(problem.seconds for problem in longest_first[1:])
        workers = min(cores(), 1 + int(spared // SECONDS_FOR_A_WORKER))
    workers, found = min(within_the_limit(workers), len(problems)), {}
    if workers == 1:
        for problem in problems:
            found[problem] = problem.solve(effort)
            done(problem.space.kind.name)
        return list(found.values())
    kinds = [*problems[0].terms.case.kinds, *(problem.space.kind for problem in problems)]
    packer = Packer(kinds)
    with processes(workers) as executor:
        sent = {
            executor.submit(_solve_sent, packer.pack(problem), effort): problem
            for problem in longest_first
        }
        for future in as_completed(sent):
            found[sent[future]] = future.result()
            done(sent[future].space.kind.name)
    return [found[problem] for problem in problems]
