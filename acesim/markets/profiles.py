"""Uses of the list of all profiles: a profile is one action for each trader, as a column."""

import math
from collections.abc import Callable

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.steps import step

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


@step
def _look_up(table: Floats, strides: Integers, actions: Integers, found: Floats) -> None:
    for run in range(actions.shape[1]):
        profile = 0
        for trader in range(len(strides)):
            profile += strides[trader] * actions[trader, run]
        for row in range(len(found)):
            found[row, run] = table[np.uint64(profile), row]


class ProfileTable:
    """Some numbers for every profile, given as [rows, profiles] in the order of `all_profiles`."""

    def __init__(self, counts: Integers, rows: Floats) -> None:
        self.strides, self.by_profile = strides_of(counts), np.ascontiguousarray(rows.T)

    def look_up(self, actions: Integers) -> Floats:
        """[rows, runs], as a step."""
        found = np.empty((self.by_profile.shape[1], actions.shape[1]))
        _look_up(self.by_profile, self.strides, actions, found)
        return found
