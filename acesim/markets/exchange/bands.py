"""The bands of demand in which traders learn apart."""

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.markets.exchange.terms import Terms


def _refusal(problem: str) -> InputError:
    return InputError([Fault("market.demand_bands", problem)])


class Bands:
    """They are set by a market's first terms, and keep their meaning through any event.

    Attributes:
        starts: the demand at which each band but the lowest begins.
        shares: of all rounds, for each band.
        is_net: whether demand is the buyers' capacity less that of the sellers whose cost is 0 or
            less. It is not if that never varies, and so tells no rounds apart.
    """

    def __init__(self, terms: Terms) -> None:
        self.starts, self.shares, self.is_net = list[float](), [1.0], False
        bands = terms.parameters.demand_bands
        if bands in (1, ()):
            return
        if terms.parameters.revision_probability < 1:
            raise _refusal(
                "cannot be used with a revision_probability: a trader holds just one action"
            )
        prices, supplies = terms.prices, terms.supplies
        moves = (supplies.lowest < supplies.highest) | (prices.highest > 0)
        self.is_net = bool((moves & (prices.lowest <= 0))[terms.buyers :].any())
        levels = np.sort(self._demand_by_period(terms))
        if isinstance(bands, int):
            starts = levels[len(levels) * np.arange(1, bands) // bands]
            if starts[-1] == levels[0]:
                raise _refusal(
                    "needs a demand that varies; or list the quantities at which bands begin"
                )
            bands = starts[starts > levels[0]].tolist()
        self.starts = sorted(set(bands))
        rounds = np.bincount(self._of(levels), None, len(self))
        # A band that only an event will reach is taken to get as many rounds as any.
        self.shares = np.where(rounds > 0, rounds / terms.period, 1 / len(self)).tolist()

    def __len__(self) -> int:
        return len(self.starts) + 1

    def _of(self, demand: Floats) -> Integers:
        return np.searchsorted(self.starts, demand, "right")

    def _demand(self, terms: Terms, periods: Integers, capacities: Floats) -> Floats:
        demand = capacities[:, : terms.buyers].sum(axis=1)
        if self.is_net:
            is_free = terms.prices.rows(periods) <= 0
            demand = demand - (capacities * is_free)[:, terms.buyers :].sum(axis=1)
        return terms.by_round(demand)

    def _demand_by_period(self, terms: Terms) -> Floats:
        blocks = (self._demand(terms, own, terms.supplies.over(own)) for own in terms.blocks())
        return np.concatenate([*blocks])

    def of(self, terms: Terms, periods: Integers, capacities: Floats) -> Integers:
        """The band of each of these periods, whose `capacities` are [periods, units]."""
        if not self.starts:
            return np.zeros(len(periods), np.int64)
        return self._of(self._demand(terms, periods, capacities))

    def by_period(self, terms: Terms) -> Integers:
        return self._of(self._demand_by_period(terms))
