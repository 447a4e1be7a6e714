"""A case's market in each round, which events may change."""

import copy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from acesim.base import limits
from acesim.cases.case import Case
from acesim.core.market import Market

References = dict[str, dict[str, float | None]]
"""What each theory predicts for each measure."""


def mean_references(parts: Sequence[tuple[float, References]]) -> References:
    """Each part has its share. A value that any part lacks does not exist."""

    def mean(theory: str, name: str) -> float | None:
        found = [(share, own.get(theory, {}).get(name)) for share, own in parts]
        exists = all(value is not None for _, value in found)
        return sum(share * (value or 0.0) for share, value in found) if exists else None

    first = parts[0][1]
    if len(parts) == 1:
        return first
    return {theory: {name: mean(theory, name) for name in own} for theory, own in first.items()}


class TermsByRound:
    """`first` is the market before any event. If terms `vary`, the numbers of rounds matter."""

    def __init__(self, case: Case) -> None:
        self.case, self.first, moving = case, case.build_market(), case.build_market()
        # A table may go on past the scenario's last round.
        endless = replace(case, rounds=limits.ROUNDS)
        stretches = [(rounds.start, copy.copy(moving)) for rounds in endless.stretches(moving)]
        self._starts, self._markets = zip(*stretches, strict=True)
        self.vary = bool(case.events) or case.period > 1
        self._known: dict[tuple[int, int], References] = {}

    def in_round(self, round: int) -> Market:
        return self._markets[bisect_right(self._starts, round) - 1]

    def references_until(self, ends: Sequence[int]) -> list[tuple[int, References]]:
        """Each of these rounds, with the mean since the one before, as a plot averages them."""
        stretches = list(pairwise([1, *(end + 1 for end in ends)]))
        self._known = {own: self._known.get(own) or self.over(*own) for own in stretches}
        return list(zip(ends, self._known.values(), strict=True))

    def over(self, first: int, after: int) -> References:
        """The mean from the round `first` to the one before `after`."""
        edges = [first, *(start for start in self._starts if first < start < after), after]
        parts = [range(*own) for own in pairwise(edges)]
        found = (self.in_round(own.start).references_over(own) for own in parts)
        shares = (len(own) / (after - first) for own in parts)
        return mean_references(list(zip(shares, found, strict=True)))
