"""Finds pure Nash equilibria. A profile is one action for each player, as a column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.choice import TIE
from acesim.markets.profiles import all_profiles, count_of, in_parts

MOST_PROFILES = 1_000_000
# Foregone payoffs worked out in all, when not every profile is tried.
BUDGET = 50_000_000


def equilibria_of_table(payoffs: Floats) -> Integers:
    """[players, equilibria], from payoffs[player, first's action, second's action, ...]."""
    stable = np.ones(payoffs.shape[1:], bool)
    for player, own in enumerate(payoffs):
        stable &= own >= own.max(axis=player, keepdims=True) - TIE * np.abs(own).max()
    return np.argwhere(stable).T


@dataclass(frozen=True)
class Game:
    """A game that is given by functions of [players, profiles], as a market's payoffs are."""

    counts: Integers
    payoffs: Callable[[Integers], Floats]
    foregone: Callable[[Integers], Floats]

    @property
    def is_small(self) -> bool:
        return len(self.counts) <= 20 and count_of(self.counts) <= MOST_PROFILES

    def affords(self, profiles: int) -> bool:
        return profiles * self._size <= BUDGET

    @property
    def _size(self) -> int:
        return len(self.counts) * int(self.counts.max())

    def all_equilibria(self) -> Integers:
        """By trying every profile of a small game."""
        profiles = all_profiles(self.counts)
        table = np.hstack([self.payoffs(part) for part in in_parts(profiles, len(self.counts))])
        return equilibria_of_table(table.reshape(-1, *self.counts))

    def equilibria_among(self, profiles: Integers) -> Integers:
        stable = [~self._replies(part)[1].any(axis=0) for part in in_parts(profiles, self._size)]
        return profiles[:, np.concatenate(stable)]

    def equilibria_reached(self, starts: Integers) -> Integers:
        """Those that best replies, one player at a time, reach within the budget."""
        affordable = max(1, BUDGET // self._size)
        kept = np.linspace(0, starts.shape[1] - 1, min(starts.shape[1], max(1, affordable // 2)))
        profiles, found = starts[:, kept.astype(int)], []
        for turn in range(50 * len(self.counts)):
            affordable -= profiles.shape[1]
            if not profiles.size or affordable < 0:
                break
            answers = [self._replies(part) for part in in_parts(profiles, self._size)]
            replies, gains = (np.hstack(each) for each in zip(*answers, strict=True))
            moving = gains.any(axis=0)
            found.append(profiles[:, ~moving])
            movers = (np.roll(gains, -turn, axis=0).argmax(axis=0) + turn) % len(self.counts)
            columns = np.arange(profiles.shape[1])
            profiles[movers, columns] = replies[movers, columns]
            profiles = np.unique(profiles[:, moving], axis=1)
        return np.unique(np.hstack(found), axis=1)

    def _replies(self, profiles: Integers) -> tuple[Integers, Bools]:
        """Each player's best reply, and whether it would gain by it."""
        foregone = self.foregone(profiles)
        played = np.take_along_axis(foregone, profiles[:, None], axis=1)[:, 0]
        tolerance = TIE * np.abs(foregone).max(axis=1)
        return foregone.argmax(axis=1), foregone.max(axis=1) > played + tolerance
