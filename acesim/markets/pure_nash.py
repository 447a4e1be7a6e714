"""Finds pure Nash equilibria. A profile is one action for each player, as a column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.kernels.choice import TIE
from acesim.kernels.kernel import kernel
from acesim.markets.profiles import all_profiles, count_of, in_parts

MOST_PROFILES = 1_000_000
# Foregone payoffs worked out in all, when not every profile is tried.
BUDGET = 50_000_000

PureNash = Literal["unique", "several", "found", "none", "none found"]


def equilibria_of_table(payoffs: Floats) -> Integers:
    """[players, equilibria], from payoffs[player, first's action, second's action, ...]."""
    stable = np.ones(payoffs.shape[1:], bool)
    for player, own in enumerate(payoffs):
        stable &= own >= own.max(axis=player, keepdims=True) - TIE * np.abs(own).max()
    return np.argwhere(stable).T


def status_of(found: Integers, complete: bool) -> PureNash:
    """`complete` tells whether the equilibria found are all that exist."""
    if not found.size:
        return "none" if complete else "none found"
    return "found" if not complete else "several" if found.shape[1] > 1 else "unique"


@dataclass(frozen=True)
class Game:
    """A game that is given by functions of [players, profiles], as a market's payoffs are.

    Attributes:
        budget: how many payoffs a search may work out.
        foregone: each action's payoff to each player, if there is a quick way to them all.
    """

    counts: Integers
    payoffs: Callable[[Integers], Floats]
    budget: int = BUDGET
    foregone: Callable[[Integers], Floats] | None = None

    @property
    def is_small(self) -> bool:
        return len(self.counts) <= 20 and count_of(self.counts) <= min(MOST_PROFILES, self.budget)

    @property
    def size(self) -> int:
        """The payoffs that it takes to test one profile."""
        return len(self.counts) * int(self.counts.max())

    def affords(self, profiles: int) -> bool:
        return profiles * self.size <= self.budget

    def all_equilibria(self) -> Integers:
        """By trying every profile of a small game."""
        profiles = all_profiles(self.counts)
        table = np.hstack([self.payoffs(part) for part in in_parts(profiles, len(self.counts))])
        return equilibria_of_table(table.reshape(-1, *self.counts))

    def equilibria_among(self, profiles: Integers) -> Integers:
        return profiles[:, self._moves(profiles, 0)[0] < 0]

    def equilibria_reached(self, starts: Integers) -> Integers:
        """Those that best replies, one player at a time, reach within the budget."""
        left = max(self.budget, self.size)
        count = min(starts.shape[1], max(1, left // self.size // 2))
        profiles, found = starts[:, np.linspace(0, starts.shape[1] - 1, count).astype(int)], []
        for turn in range(50 * len(self.counts)):
            if not 0 < profiles.shape[1] * self.size <= left:
                break
            movers, replies, work = self._moves(profiles, turn)
            left, moving = left - work, np.flatnonzero(movers >= 0)
            found.append(profiles[:, movers < 0])
            profiles[movers[moving], moving] = replies[moving]
            profiles = _distinct(profiles[:, moving])
        return _distinct(np.hstack(found))

    def _moves(self, profiles: Integers, turn: int) -> tuple[Integers, Integers, int]:
        """The first player from `turn` on that would gain, or −1; its reply; and the work done."""
        players, columns = len(self.counts), np.arange(profiles.shape[1])
        if self.foregone:
            answers = [_replies(self.foregone(own), own) for own in in_parts(profiles, self.size)]
            best, gains = (np.hstack(each) for each in zip(*answers, strict=True))
            movers = (np.roll(gains, -turn, axis=0).argmax(axis=0) + turn) % players
            work = len(columns) * self.size
            return np.where(gains.any(axis=0), movers, -1), best[movers, columns], work
        movers, replies, work = np.full(len(columns), -1), np.zeros(len(columns), np.int64), 0
        for player in np.roll(np.arange(players), -turn):
            count, asked = self.counts[player], profiles[:, columns]
            tried = asked.repeat(count, axis=1)
            tried[player] = np.tile(np.arange(count), len(columns))
            payoffs = self.payoffs(tried)[player].reshape(-1, count).T
            (best,), (gains,) = _replies(payoffs[None], asked[player, None])
            movers[columns[gains]], replies[columns] = player, best
            columns, work = columns[~gains], work + payoffs.size
            if not columns.size:
                break
        return movers, replies, work


def _replies(foregone: Floats, profiles: Integers) -> tuple[Integers, Bools]:
    """Each player's best reply, and whether it would gain by it."""
    return _best_of(np.ascontiguousarray(foregone, float), np.ascontiguousarray(profiles), TIE)


@kernel
def _best_of(foregone: Floats, profiles: Integers, tie: float) -> tuple[Integers, Bools]:
    best, gains = np.zeros(profiles.shape, np.int64), np.empty(profiles.shape, np.bool_)
    for player in range(len(profiles)):
        for column in range(profiles.shape[1]):
            reply, highest, size = 0, -np.inf, 0.0
            for action in range(foregone.shape[1]):
                payoff = foregone[player, action, column]
                reply += (action - reply) * (payoff > highest)
                highest, size = max(highest, payoff), max(size, abs(payoff))
            played = foregone[player, profiles[player, column], column]
            best[player, column], gains[player, column] = reply, highest > played + tie * size
    return best, gains


def _distinct(profiles: Integers) -> Integers:
    """In order. As bytes, since `np.unique` along an axis is slow with many players."""
    rows = np.ascontiguousarray(profiles.T, ">u4")
    return profiles[:, np.unique(rows.view(f"V{4 * len(profiles)}"), return_index=True)[1]]
