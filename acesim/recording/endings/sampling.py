"""Which runs, learners and rounds are tested for deviations.

The choice follows from the case alone, so that an ending does not depend on how a job is cut up.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.needs import Need
from acesim.engine.batch import Batch

# Work is counted in rounds of one trader in one run. These are the Python of a job, of a round
# and of a test, and the work on one foregone payoff.
A_JOB, A_ROUND, A_TEST, A_PAYOFF = 2_000_000, 1200, 5000, 0.5
WITH_A_SERIES = 3  # times that Python of a round
# Of the work, for the tests. A series makes gains differ widely between rounds, so it needs more.
SHARE, SHARE_WITH_A_SERIES = 0.04, 0.05
RUNS = (32, 16, 8, 4)
MOST_LEARNERS, MOST_ROUNDS, MOST_NUMBERS = 32, 512, 2_000_000
MOST_BYTES = 100_000_000  # of one test
# Rounds in each context: fewer runs are tested to afford the first, and fewer learners the second.
ENOUGH_ROUNDS, FEW_ROUNDS, FEWEST_ROUNDS = 16, 8, 4
# Where deviations are played out.
LEARNERS_AHEAD, ACTIONS_AHEAD, MOST_ROUNDS_AHEAD = 4, 32, 16
SHORTEST_HORIZON, LONGEST_HORIZON, NEGLIGIBLE_WEIGHT = 10, 100, 0.05
SCATTER = np.random.default_rng(0).random(MOST_ROUNDS)


class Sample(NamedTuple):
    runs: int  # the first so many
    learners: Integers
    is_tested: Bools  # marks those among the traders
    discounts: Floats  # of those
    payoff_ranges: Floats
    tried: Integers  # [learners, actions]; one that has fewer than another repeats some
    rounds: int  # in the window
    window: int  # the last rounds of a run, on which it is judged
    horizon: int  # the rounds for which a deviation is played out; 0 if its own round tells all


def window_of(case: Case) -> int:
    """The measured rounds, or if that is more, the last tenth since the last event.

    Under `stop_when_stable` it is at most half of the rounds in which strategies must hold still.
    """
    usual = min(case.rounds // 10, (case.stop_when_stable or case.rounds) // 2)
    since_the_event = case.rounds - max(case.last_event - 1, 0)
    return max(case.average_last, min(max(usual, FEWEST_ROUNDS), since_the_event))


def evenly(items: Integers, most: int) -> Integers:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(np.int64)]


def scattered(length: int, count: int) -> Integers:
    """One of the numbers below `length` from each of `count` equal stretches.

    Even steps would lock on to a cycle, or to an hour of the day.
    """
    edges = np.linspace(0, length, min(count, length) + 1).astype(np.int64)
    return edges[:-1] + (SCATTER[: len(edges) - 1] * (edges[1:] - edges[:-1])).astype(np.int64)


def all_of(rounds: Sequence[Integers]) -> Integers:
    """Every round that is in any of these, once and in order."""
    return np.array(sorted(set(np.concatenate(rounds).tolist())))


def sample_of(batch: Batch) -> Sample:
    """For a case that has learners."""
    case, market = batch.case, batch.market
    learners, window = np.flatnonzero(case.learners(market)), window_of(case)
    discounts, ranges = np.zeros((2, len(market.traders)))
    for group in batch.groups:
        discounts[group.rows] = group.rule.discount_factor
        ranges[group.rows] = group.rule.payoff_range
    # A run that may stop at any time must be tested in every window.
    length, set_up = (window, 0) if case.stop_when_stable else (case.rounds, A_JOB)
    horizon = _horizon(batch, float(discounts[learners].max()), length)
    size, most_actions = max(len(market.traders), len(market.units)), market.action_counts.max()

    foregone_anyway = sum(g.rule.action_counts.sum() for g in batch.groups if g.needs_foregone)

    def affordable(runs: int, count: int) -> int:
        work: float = A_ROUND * (WITH_A_SERIES if case.period > 1 else 1) + runs * size
        work += _work_on_foregone(market, runs, foregone_anyway, size) if foregone_anyway else 0
        budget = (SHARE_WITH_A_SERIES if case.period > 1 else SHARE) * (set_up + length * work)
        if horizon:
            branches = runs * (1 + count * min(most_actions, ACTIONS_AHEAD))
            fits = branches * batch.state_bytes(forked=True) <= MOST_BYTES
            return fits * min(
                int(budget / horizon / (A_ROUND + branches * size)), MOST_ROUNDS_AHEAD
            )
        payoffs = runs * count * most_actions
        work = A_TEST + payoffs + _work_on_foregone(market, runs, count * most_actions, size)
        return int(min(budget / work, MOST_ROUNDS, MOST_NUMBERS / payoffs))

    contexts = len(market.context_shares)
    count = min(len(learners), LEARNERS_AHEAD if horizon else MOST_LEARNERS)
    enough = FEWEST_ROUNDS if horizon else ENOUGH_ROUNDS * contexts * (1 + (case.period > 1))
    choices = RUNS[: 3 if affordable(RUNS[2], 1) else 4]
    runs = next((runs for runs in choices if affordable(runs, count) >= enough), choices[-1])
    runs = min(runs, max(1, MOST_BYTES // (8 * len(market.traders) * int(most_actions))))
    while count > 2 and affordable(runs, count) < min(enough, FEW_ROUNDS * contexts):
        count = max(2, count // 2)
    chosen, rounds = evenly(learners, count), max(affordable(runs, count), FEWEST_ROUNDS)
    counts = market.action_counts[chosen]
    width = min(counts.max(), ACTIONS_AHEAD if horizon else limits.ACTIONS)
    tried = np.arange(width) * (counts[:, None] - 1) // max(width - 1, 1)
    is_tested = np.bincount(chosen, minlength=len(market.traders)) > 0
    return Sample(
        runs, chosen, is_tested, discounts[chosen], ranges[chosen], tried, rounds, window, horizon
    )


def _horizon(batch: Batch, discount: float, length: int) -> int:
    market = batch.market
    reacts = bool(batch.observer.needs) or not market.repeats
    if not discount or not reacts or Need.ACTION_WORTH in market.provides:
        return 0
    enough = math.log(NEGLIGIBLE_WEIGHT, discount) if discount < 1 else math.inf
    return math.ceil(min(enough, LONGEST_HORIZON, max(SHORTEST_HORIZON, length / 50)))


def _work_on_foregone(market: Market, runs: int, wanted: int, size: int) -> float:
    if type(market).foregone_payoffs is Market.foregone_payoffs:
        return wanted * (A_ROUND + runs * size)
    if market.foregone_by_clearing:
        return A_PAYOFF * runs * wanted * size
    return A_PAYOFF * runs * len(market.traders) * market.action_counts.max()
