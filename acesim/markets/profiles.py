"""Uses of the list of all profiles: a profile is one action for each trader, as a column."""

import math
from collections.abc import Callable

import numpy as np

from acesim.base.arrays import Floats, Integers, aligned
from acesim.kernels.steps import step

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
def _number(strides: Integers, actions: Integers, profiles: Integers) -> None:
    for trader, stride in enumerate(strides):
        for run in range(len(profiles)):
            profiles[run] = (profiles[run] if trader else 0) + stride * actions[trader, run]


@step
def _look_up(table: Floats, rows: Integers, profiles: Integers, found: Floats) -> None:
    """Four runs at a time, whose places in the table then stay in registers."""
    at, whole = np.uint64, len(profiles) // 4 * 4
    for run in range(0, whole, 4):
        a, b, c, d = at(run), at(run + 1), at(run + 2), at(run + 3)
        p, q, r, s = at(profiles[a]), at(profiles[b]), at(profiles[c]), at(profiles[d])
        for row in rows:
            four = table[p, row], table[q, row], table[r, row], table[s, row]
            found[row, a], found[row, b], found[row, c], found[row, d] = four
    for run in range(whole, len(profiles)):
        p = at(profiles[run])
        for row in rows:
            found[row, at(run)] = table[p, row]


class ProfileTable:
    """Some numbers for every profile, given as [rows, profiles] in the order of `all_profiles`."""

    def __init__(self, counts: Integers, rows: Floats) -> None:
        self.strides, self.by_profile = strides_of(counts), np.ascontiguousarray(rows.T)
        self._varying = np.flatnonzero((rows != rows[:, :1]).any(axis=1)).astype(np.uint64)

    def profiles(self, actions: Integers) -> Integers:
        """Each run's place in the list, as a step."""
        _number(self.strides, actions, profiles := np.empty(actions.shape[1], np.int64))
        return profiles

    def look_up(self, actions: Integers) -> Floats:
        """[rows, runs], as steps."""
        found = aligned((self.by_profile.shape[1], actions.shape[1]))
        found[:] = self.by_profile[0, :, None]
        _look_up(self.by_profile, self._varying, self.profiles(actions), found)
        return found
