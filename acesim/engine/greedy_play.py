"""Play with no exploration and no learning: its cycle, and what follows one forced deviation."""

from dataclasses import dataclass, replace

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.market import Market, Outcome
from acesim.core.measures import INCOME, Averages, Measure
from acesim.core.sums import in_order
from acesim.engine.batch import Batch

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


@dataclass(frozen=True)
class Path:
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


def _step(batch: Batch, deviator: int | None = None) -> Outcome:
    """A round of the rules' greedy actions, from which nobody learns.

    The `deviator` plays instead what pays it most in this round.
    """
    batch.begin()
    actions, market = np.empty_like(batch.round.actions), batch.market
    for group, greedy in zip(batch.groups, batch.ask("greedy"), strict=True):
        actions[group.rows] = greedy
    if deviator is not None:
        payoffs = np.asarray(market.foregone_payoffs(actions))
        actions[deviator] = payoffs[deviator, : market.action_counts[deviator]].argmax(axis=0)
    return batch.clear(actions, exactly=True)


def _state(batch: Batch) -> Integers:
    return batch.observer.discrete_state(batch.market)[0].copy()


def _play(batch: Batch, rounds: int, deviator: int | None = None) -> Path:
    played = []
    for step in range(rounds):
        own = _step(batch, deviator if step == 1 else None)
        played.append((batch.actions, own.details, own.payoffs, own.tallies, _state(batch)))
    return Path(*map(np.array, zip(*played, strict=True)))


def _reach_the_cycle(batch: Batch) -> Integers:
    """Play until every run has met a state twice, and return each one's cycle: [length, entry].

    Its entry is the step at which it first met that state. How long all this takes depends on the
    other runs, so it is done on a fork.
    """
    seen = [_state(batch)]
    lengths, entries = np.zeros((2, len(batch.runs)), np.int64)
    while not lengths.all() and len(seen) <= LONGEST_SEARCH:
        _step(batch)
        state = _state(batch)
        again = np.array(seen) == state
        fresh = again.any(axis=0) & (lengths == 0)
        entries[fresh] = again.argmax(axis=0)[fresh]
        lengths[fresh] = len(seen) - entries[fresh]
        seen.append(state)
    return np.array([lengths, entries])


def choices(market: Market, actions: Integers) -> Floats:
    """actions[steps, traders, runs] as values on their first axis; labels keep their positions."""
    values = np.empty(actions.shape)
    for trader, own in enumerate(market.actions):
        axis = own.values(next(iter(own.axes))) if own.axes else np.arange(len(own))
        values[:, trader] = axis[actions[:, trader]]
    return values


def greedy_play(batch: Batch, runs: Bools) -> list[tuple[Integers, GreedyPlay]]:
    """For these runs, in groups, each with its places among them. The batch is left as it is.

    There are none if a rule has no greedy action.
    """
    start = batch.fork(runs)
    if any(own is None for own in start.ask("greedy")):
        return []
    lengths, entries = _reach_the_cycle(start.fork())
    groups, waiting = [], start
    for entry in range(entries.max() + 1):
        if (arrived := entries == entry).any():
            play = _from_the_cycle(waiting.fork(arrived), lengths[arrived])
            groups.append((np.flatnonzero(arrived), play))
        _step(waiting)
    return groups


def _from_the_cycle(batch: Batch, lengths: Integers) -> GreedyPlay:
    market, case, runs = batch.market, batch.case, len(batch.runs)
    names = [trader.name for trader in market.traders]
    deviator = names.index(case.deviator) if case.deviator else int(case.learners(market).argmax())
    undisturbed = _play(batch.fork(), max(lengths.max(), ROUNDS_AFTER + 1))
    disturbed = _play(batch, ROUNDS_AFTER + 1, deviator)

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
