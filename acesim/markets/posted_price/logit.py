"""Buyers with tastes of their own. `places` are positions in the grid of prices."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.kernels.steps import step
from acesim.markets.goods.demand import Logit

# Past this, exp overflows or is 0.
LARGEST_EXPONENT = 700.0
# From the logarithms of the sellers' shares, and of the share that buys nothing.
Markup = Callable[[Floats, float], Floats | float]


@step
def _sell(utilities: Floats, buyers: float, places: Integers, stocks: Floats, sold: Floats) -> None:
    """Utilities are [sellers, prices], measured from that of buying nothing."""
    sellers, runs = places.shape
    for run in range(runs):
        best = 0.0
        for seller in range(sellers):
            best = max(best, utilities[seller, places[seller, run]])
        total = np.exp(-best)
        for seller in range(sellers):
            sold[seller, run] = np.exp(utilities[seller, places[seller, run]] - best)
            total += sold[seller, run]
        for seller in range(sellers):
            sold[seller, run] = min(buyers * (sold[seller, run] / total), stocks[seller, run])


@step
def _face(utilities: Floats, buyers: float, places: Integers, after: Floats, faced: Floats) -> None:
    """Fills [sellers, prices, runs]. Rivals are summed as logarithms, from both ends."""
    sellers, runs = places.shape
    for run in range(runs):
        for seller in range(sellers - 1, 0, -1):
            after[seller - 1] = np.logaddexp(after[seller], utilities[seller, places[seller, run]])
        before = -np.inf
        for seller in range(sellers):
            others = np.logaddexp(before, after[seller])
            for place in range(utilities.shape[1]):
                share = 1 / (1 + np.exp(others - utilities[seller, place]))
                faced[seller, place, run] = buyers * share
            before = np.logaddexp(before, utilities[seller, places[seller, run]])


@step
def _worth(sold: Floats, buyers: float, advantages: Floats, mu: float, worth: Floats) -> None:
    """For each buyer: Σ s_i (a_i − a_0) − μ Σ s ln s, where the last sum includes s_0."""
    for run in range(len(worth)):
        outside, each = 1.0, 0.0
        for seller, advantage in enumerate(advantages):
            share = sold[seller, run] / buyers
            outside -= share
            if share > 0.0:
                each += share * (advantage - mu * np.log(share))
        if outside > 0.0:
            each -= mu * outside * np.log(outside)
        worth[run] = buyers * each


class LogitBuyers:
    """A buyer whose chosen seller has sold out buys nothing."""

    def __init__(self, keys: Logit, qualities: Floats, prices: Floats, taking_part: Bools) -> None:
        self._buyers, self._mu = float(keys.buyers), float(keys.differentiation)
        self._advantages = qualities - keys.outside_quality
        utilities = (self._advantages[:, None] - prices) / self._mu
        self._utilities = np.where(taking_part[:, None], utilities, -np.inf)

    def sales(self, places: Integers, stocks: Floats) -> Floats:
        _sell(self._utilities, self._buyers, places, stocks, sold := np.empty(places.shape))
        return sold

    def faced(self, places: Integers, stocks: Floats) -> Floats:
        faced = np.empty((*self._utilities.shape, places.shape[1]))
        _face(self._utilities, self._buyers, places, np.zeros(len(places)), faced)
        return faced

    def worth(self, sold: Floats) -> Floats:
        _worth(sold, self._buyers, self._advantages, self._mu, worth := np.empty(sold.shape[1]))
        return worth

    def equilibria(
        self, costs: Floats, slopes: Floats, capacities: Floats
    ) -> list[tuple[Floats, Floats]]:
        """Prices and sales, off the grid, at the competitive, Nash and collusive outcomes.

        They differ in the markup on marginal cost: 0, μ / (1 − s_i) and μ / s_0.
        """
        sellers = np.array([self._advantages, costs, slopes, capacities]).tobytes()
        return _equilibria(self._buyers, self._mu, sellers)


@lru_cache(maxsize=8)  # a job builds its market many times
def _equilibria(buyers: float, mu: float, sellers: bytes) -> list[tuple[Floats, Floats]]:
    markups: list[Markup] = [
        lambda own, outside: 0.0,
        lambda own, outside: -mu / np.expm1(np.minimum(own, -1e-200)),
        lambda own, outside: mu * np.exp(min(-outside, LARGEST_EXPONENT / 2)),
    ]
    return [_solve(own, buyers, mu, np.frombuffer(sellers).reshape(4, -1)) for own in markups]


def _solve(markup: Markup, buyers: float, mu: float, sellers: Floats) -> tuple[Floats, Floats]:
    """In the logarithms of shares. Given s_0, each share solves an equation of its own."""
    from scipy.optimize import brentq  # slow to import

    advantages, costs, slopes, capacities = sellers
    most = np.log(np.clip(capacities / buyers, np.exp(-LARGEST_EXPONENT), 1.0))

    def asked(own: Floats, outside: float) -> Floats:
        return costs + slopes * buyers * np.exp(own) + markup(own, outside)

    def paid(own: Floats, outside: float) -> Floats:
        return advantages - mu * (own - outside)

    def shares_given(outside: float) -> Floats:
        low, high = np.full(len(costs), -LARGEST_EXPONENT), most
        for _ in range(64):
            middle = (low + high) / 2
            more = paid(middle, outside) > asked(middle, outside)
            low, high = np.where(more, middle, low), np.where(more, high, middle)
        return high

    def excess(outside: float) -> float:
        return float(np.exp(shares_given(outside)).sum() + np.expm1(outside))

    lowest = -max(advantages.max(), 0.0) / mu - 50
    outside = brentq(excess, lowest, 0.0, xtol=1e-15, maxiter=500)
    own = shares_given(outside)
    sold_out = (own == most) & (capacities > 0) & (capacities < buyers)
    prices = np.where(sold_out, paid(own, outside), asked(own, outside))
    return prices, buyers * np.exp(own) * (own > 1 - LARGEST_EXPONENT)
