"""Uses of the list of all profiles: a profile is one action for each trader, as a column."""

import math
from collections.abc import Callable

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel
from acesim.core.market import Outcome

MOST_TABULATED = 5000
# Foregone payoffs worked out for one set of mean payoffs, and at once.
BUDGET, CHUNK = 20_000_000, 500_000


def count_of(counts: Integers) -> float:
    return math.prod(map(float, counts))


def strides_of(counts: Integers) -> Integers:
    """How far apart in the list two profiles are that differ by one step of a trader's action."""
    return np.append(np.cumprod(counts[:0:-1])[::-1], 1)


def all_profiles(counts: Integers) -> Integers:
    """The last trader's action varies fastest."""
    return np.arange(counts.prod()) // strides_of(counts)[:, None] % counts[:, None]


def in_parts(profiles: Integers, size: int) -> list[Integers]:
    """`size` is how many numbers one profile gives rise to."""
    width = max(1, CHUNK // size)
    starts = range(0, profiles.shape[1], width)
    return [np.ascontiguousarray(profiles[:, start : start + width]) for start in starts]


def against_random_rivals(
    counts: Integers, foregone: Callable[[Integers], Floats], budget: int = BUDGET
) -> Floats:
    """[traders, actions]: exact if every profile can be tried, or else from a fixed sample."""
    size = len(counts) * int(counts.max())
    affordable = max(16, budget // size)
    if count_of(counts) <= affordable:
        profiles = all_profiles(counts)
    else:
        profiles = np.random.default_rng(0).integers(
            counts[:, None], size=(len(counts), affordable)
        )
    totals = sum(foregone(part).sum(axis=2) for part in in_parts(profiles, size))
    return totals / profiles.shape[1]


@kernel
def _look_up(table: Floats, counts: Integers, actions: Integers, found: Floats) -> None:
    runs = actions.shape[1]
    places = np.zeros(runs, np.uint64)
    for trader in range(len(counts)):
        for run in range(runs):
            places[run] = places[run] * np.uint64(counts[trader]) + np.uint64(actions[trader, run])
    for row in range(len(table)):
        source, target = table[row], found[row]
        for run in range(runs):
            target[run] = source[places[run]]


class OutcomeTable:
    """The outcome of every profile, for a market with no chance and no state of its own.

    The last of the outcome's details must be the payoff.
    """

    def __init__(self, counts: Integers, tallies: Floats, details: Floats) -> None:
        self._counts, self._tallies = counts, len(tallies)
        self._table = np.vstack([tallies, details.reshape(-1, tallies.shape[1])])

    def outcome(self, actions: Integers) -> Outcome:
        traders, runs = actions.shape
        found = np.empty((len(self._table), runs))
        _look_up(self._table, self._counts, actions, found)
        details = found[self._tallies :].reshape(-1, traders, runs)
        return Outcome(details[-1], found[: self._tallies], details)
