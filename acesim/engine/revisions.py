"""Occasional revision: a trader holds its action until chance lets it think again."""

from typing import NamedTuple

import numpy as np

from acesim.core.arrays import Bools, Floats
from acesim.core.component import Component
from acesim.core.market import Market


class Lesson(NamedTuple):
    """Who learns now, and from what. The fields are those of Feedback, for all traders."""

    active: Bools
    payoff: Floats
    foregone_payoffs: Floats | None
    rounds: Floats


class Revisions(Component):
    """After each round a trader revises with the market's `revision_probability`.

    It then learns from its means since its last revision, and chooses afresh for the next round.
    """

    due: Bools  # [traders, runs]: who chooses in the next round
    rounds_held: Floats
    payoff_sums: Floats
    foregone_sums: Floats

    def __init__(self, market: Market, with_foregone: bool) -> None:
        self._market = market
        self._with_foregone = with_foregone

    def setup(self) -> None:
        counts = self._market.action_counts
        self.state("due", len(counts), True)
        self.state("rounds_held", len(counts))
        self.state("payoff_sums", len(counts))
        if self._with_foregone:
            self.state("foregone_sums", (len(counts), counts.max()))

    def review(self, played: Bools, payoffs: Floats, foregone: Floats | None) -> Lesson:
        """Take in a round, for the traders that `played` in it."""
        chance = self._market.parameters.revision_probability
        revising = played & (self.random.uniform("revision") < chance)
        np.copyto(self.due, revising, where=played)
        self.rounds_held += played
        self.payoff_sums += payoffs * played
        rounds = np.maximum(self.rounds_held, 1.0)
        means = None
        if foregone is not None:
            self.foregone_sums += foregone if played.all() else foregone * played[:, None]
            traders, runs = np.nonzero(revising)
            means = np.zeros(foregone.shape)
            sums = self.foregone_sums[traders, :, runs]
            means[traders, :, runs] = sums / rounds[traders, runs, None]
            self.foregone_sums[traders, :, runs] = 0.0
        lesson = Lesson(revising, self.payoff_sums / rounds, means, rounds)
        self.rounds_held[revising] = self.payoff_sums[revising] = 0.0
        return lesson
