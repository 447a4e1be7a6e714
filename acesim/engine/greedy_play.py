"""Play with no exploration and no learning: its cycle, and what follows one forced deviation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.core.market import Market
from acesim.core.measures import INCOME, Averages, Measure
from acesim.engine.batch import ACT, BEGIN, CLEAR, OBSERVE, Batch
from acesim.engine.foregone import foregone_payoffs
from acesim.kernels.steps import Program, cell, step, tracing, when
from acesim.kernels.sums import in_order

LONGEST_SEARCH = 500
ROUNDS_AFTER = 25

OF_THE_DEVIATION = (
    Measure(
        "rival_response",
        "In the round after one trader's forced deviation, how far its rivals' price or other "
        "choice is from what it would have been",
    ),
    Measure(
        "deviation_gain",
        f"What the deviator gains, over {ROUNDS_AFTER} rounds from its deviation, undiscounted",
        unit=INCOME,
        headline=False,
    ),
    Measure(
        "returns_to_cycle",
        f"1 if play is back on its cycle {ROUNDS_AFTER} rounds after the deviation",
        unit="share",
        headline=False,
    ),
)


def measures_of(market: Market) -> list[Measure]:
    on_the_cycle = [
        replace(
            each,
            name=f"cycle_{each.name}",
            help=f"{each.words} on the cycle that greedy play reaches",
            title=f"{each.words} on the cycle",
            headline=each.name in ("price", "profit_gain", "payoff"),
        )
        for each in market.measures
        if each.headline
    ]
    length = Measure("cycle_length", "Rounds in the cycle that greedy play reaches", headline=False)
    return [*on_the_cycle, length, *OF_THE_DEVIATION]


class Path(NamedTuple):
    """Rounds of greedy play, as [steps, ..., runs]. A state is the one that its round led to."""

    actions: Integers
    details: Floats
    payoffs: Floats
    tallies: Floats
    states: Integers


@dataclass(frozen=True)
class GreedyPlay:
    """`undisturbed` starts on the cycle. `disturbed` has the same first round, then deviates."""

    deviator: int
    cycle_lengths: Integers  # 0 where none was found
    undisturbed: Path
    disturbed: Path
    measures: Floats  # [measures_of(market), runs]


def _greedy_round(batch: Batch, deviate: Callable[[], None] = lambda: None) -> Integers:
    """The steps of a round of greedy actions, from which nobody learns. Returns the next states."""
    batch.round.as_given[0] = 1
    batch.call(BEGIN)
    batch.call(OBSERVE)
    for group in batch.groups:
        group.choose_greedily(batch.round)
    deviate()
    batch.call(ACT)
    batch.call(CLEAR)
    return batch.observer.discrete_state(batch.market)[0]


@step
def _look_back(
    round: int, start: int, states: Integers, seen: Integers, cycles: Integers, until: Integers
) -> None:
    now, lengths, entries = round - start, cycles[0], cycles[1]
    all_found = True
    for run, state in enumerate(states):
        seen[run, now] = state
        for before in range(0 if lengths[run] else now):
            if seen[run, before] == state:
                lengths[run], entries[run] = now - before, before
        all_found &= lengths[run] > 0
    if all_found:
        until[0] = round


def _reach_the_cycle(batch: Batch) -> Integers:
    """Play until every run has met a state twice, and return each one's cycle: [length, entry].

    Its entry is the step at which it first met that state.
    """
    runs, start = len(batch.runs), batch.clock.round
    seen, cycles = np.empty((runs, LONGEST_SEARCH + 1), np.int64), np.zeros((2, runs), np.int64)
    seen[:, 0], until = batch.observer.discrete_state(batch.market)[0], cell(start + LONGEST_SEARCH)
    with tracing() as trace:
        _look_back(batch.round.number, start, _greedy_round(batch), seen, cycles, until)
    Program(trace).repeat(batch.clock.now, until)
    return cycles


@step
def _is_due(round: int, rounds: Integers, due: Integers) -> None:
    due[0] = 0
    for own in rounds:
        due[0] |= own == round


@step
def _take_the_best(round: int, rounds: Integers, payoffs: Floats, actions: Integers) -> None:
    for run in range(len(actions)):
        if rounds[run] == round:
            actions[run] = 0
            for action in range(len(payoffs)):
                if payoffs[action, run] > payoffs[actions[run], run]:
                    actions[run] = action


@step
def _note(round: int, firsts: Integers, values: Array, path: Array) -> None:
    for run, first in enumerate(firsts):
        for row in range(len(values) if 0 <= round - first < len(path) else 0):
            path[round - first, row, run] = values[row, run]


def _paths(twice: Batch, entries: Integers, length: int, deviator: int) -> list[Path]:
    """The undisturbed and the disturbed path from each run's entry, in a batch that has it twice.

    In the second, the `deviator` plays in the second round what pays it most there.
    """
    round, market, runs = twice.round, twice.market, len(entries)
    firsts = np.tile(twice.clock.round + 1 + entries, 2)
    deviations = np.where(np.arange(2 * runs) < runs, -1, firsts + 1)

    def deviate() -> None:
        _is_due(round.number, deviations, due := cell())
        with when(due):
            wanted = np.arange(len(market.traders)) == deviator
            payoffs = foregone_payoffs(market, round.proposals, wanted)
            own = payoffs[deviator, : market.action_counts[deviator]]
            _take_the_best(round.number, deviations, own, round.proposals[deviator])

    with tracing() as trace:
        states = _greedy_round(twice, deviate)
        outcome: Any = round.outcome
        noted = round.actions, outcome.details, outcome.payoffs, outcome.tallies, states
        paths = [np.empty((length, *own.shape), own.dtype) for own in noted]
        for own, path in zip(noted, paths, strict=True):
            _note(
                round.number, firsts, own.reshape(-1, 2 * runs), path.reshape(length, -1, 2 * runs)
            )
    Program(trace).repeat(twice.clock.now, cell(firsts.max() - 1 + length))
    return [
        Path(*(own[..., :runs] for own in paths)),
        Path(*(own[: ROUNDS_AFTER + 1, ..., runs:] for own in paths)),
    ]


def choices(market: Market, actions: Integers) -> Floats:
    """actions[steps, traders, runs] as values on their first axis; labels keep their positions."""
    values = np.empty(actions.shape)
    for trader, own in enumerate(market.actions):
        axis = own.values(next(iter(own.axes))) if own.axes else np.arange(len(own))
        values[:, trader] = axis[actions[:, trader]]
    return values


def greedy_play(batch: Batch, marked: Bools) -> GreedyPlay | None:
    """For the marked runs, or None if a rule has no greedy action. The batch is left as it is."""
    market, case, places = batch.market, batch.case, np.flatnonzero(marked)
    search, runs = batch.fork(places), len(places)
    if any(own is None for own in search.ask("greedy")):
        return None
    lengths, entries = _reach_the_cycle(search)
    names = [trader.name for trader in market.traders]
    deviator = names.index(case.deviator) if case.deviator else int(case.learners(market).argmax())
    length = max(lengths.max(), ROUNDS_AFTER + 1)
    undisturbed, disturbed = _paths(batch.fork(np.tile(places, 2)), entries, length, deviator)

    on_the_cycle = np.arange(len(undisturbed.states))[:, None] < lengths
    headlines = [measure for measure in market.measures if measure.headline]
    averages = Averages.of_measures(headlines, market.tallies, runs)
    averages.add(np.where(on_the_cycle[:, None], undisturbed.tallies, np.nan))
    after = [choices(market, path.actions[2:3])[0] for path in (disturbed, undisturbed)]
    moves = np.delete(after[0] - after[1], deviator, axis=0)
    gains = disturbed.payoffs[1:, deviator] - undisturbed.payoffs[1 : ROUNDS_AFTER + 1, deviator]
    rows = [
        lengths,
        in_order(moves) / len(moves) if len(moves) else np.full(runs, np.nan),
        in_order(gains) / ROUNDS_AFTER,
        ((undisturbed.states == disturbed.states[-1]) & on_the_cycle).any(axis=0),
    ]
    measures = np.where(lengths > 0, np.vstack([averages.values(), *rows]), np.nan)
    return GreedyPlay(deviator, lengths, undisturbed, disturbed, measures)
