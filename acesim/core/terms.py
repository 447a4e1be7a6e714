"""A case's market in each round, which events may change."""

import copy
from bisect import bisect_right
from dataclasses import replace

from acesim.core import limits
from acesim.core.case import Case
from acesim.core.market import Market


class Terms:
    """`first` is the market before any event. If terms `vary`, the numbers of rounds matter."""

    def __init__(self, case: Case) -> None:
        self.case, self.first, moving = case, case.build_market(), case.build_market()
        # A table may go on past the scenario's last round.
        endless = replace(case, rounds=limits.ROUNDS)
        stretches = [(rounds.start, copy.copy(moving)) for rounds in endless.stretches(moving)]
        self._starts, self._markets = zip(*stretches, strict=True)
        self.vary = bool(case.events) or case.period > 1

    def in_round(self, round: int) -> Market:
        return self._markets[bisect_right(self._starts, round) - 1]
