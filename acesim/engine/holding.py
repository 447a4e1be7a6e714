"""Holding an action: a trader keeps its action until chance, or its turn, lets it think again."""

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.core.component import Component
from acesim.engine.round import Feature, Round
from acesim.kernels.steps import step


@step
def _both(one: Bools, other: Bools, both: Bools) -> None:
    for trader in range(len(both)):
        for run in range(both.shape[1]):
            both[trader, run] = one[trader, run] & other[trader, run]


@step
def _who_revises(
    round: int, in_turn: bool, chance: float, draws: Floats, played: Bools, due: Bools, out: Bools
) -> None:
    for trader in range(len(due)):
        its_turn = not in_turn or trader == round % len(due)
        for run in range(due.shape[1]):
            out[trader, run] = played[trader, run] & (draws[trader, run] < chance) & its_turn
            due[trader, run] = out[trader, run] if played[trader, run] else due[trader, run]


@step
def _count(played: Bools, revising: Bools, held: Floats, rounds: Floats) -> None:
    for trader in range(len(held)):
        for run in range(held.shape[1]):
            so_far = held[trader, run] + played[trader, run]
            rounds[trader, run] = max(so_far, 1.0)
            held[trader, run] = 0.0 if revising[trader, run] else so_far


@step
def _average(
    payoffs: Floats, played: Bools, revising: Bools, rounds: Floats, sums: Floats, means: Floats
) -> None:
    """Of payoffs[traders, any, runs]."""
    for trader in range(len(sums)):
        for row in range(sums.shape[1]):
            for run in range(sums.shape[2]):
                total = sums[trader, row, run] + payoffs[trader, row, run] * played[trader, run]
                means[trader, row, run] = total / rounds[trader, run]
                sums[trader, row, run] = 0.0 if revising[trader, run] else total


class Holding(Component, Feature):
    """After a round a trader revises with the market's `revision_probability`, if its turn is next.

    It then learns from its means since its last revision, and chooses afresh for the next round.
    """

    due: Bools  # [traders, runs]: who chooses in the next round
    rounds_held: Floats
    payoff_sums: Floats
    foregone_sums: Floats

    def __init__(self, action_counts: Integers, with_foregone: bool) -> None:
        self._shape = len(action_counts), int(action_counts.max()) * with_foregone

    def setup(self) -> None:
        traders, actions = self._shape
        self.state("due", traders, True)
        self.state("rounds_held", traders)
        self.state("payoff_sums", (traders, 1))
        self.state("foregone_sums", (traders, actions))

    def begin(self, round: Round) -> None:
        round.free = np.empty_like(self.due)
        _both(round.taking_part, self.due, round.free)

    def learn(self, round: Round) -> None:
        told, keys = round.feedback, round.market.parameters
        played, told.active, told.rounds = told.active, self.due.copy(), self.rounds_held.copy()
        terms = keys.timing == "alternating", float(keys.revision_probability)
        draws = self.random.uniform("revision")
        _who_revises(round.number, *terms, draws, played, self.due, told.active)
        _count(played, told.active, self.rounds_held, told.rounds)

        def means(payoffs: Floats, sums: Floats) -> Floats:
            _average(payoffs, played, told.active, told.rounds, sums, found := np.empty_like(sums))
            return found

        told.payoff = means(told.payoff.reshape(self.payoff_sums.shape), self.payoff_sums)[:, 0]
        if self.foregone_sums.size:
            told.foregone_payoffs = means(round.foregone, self.foregone_sums)
