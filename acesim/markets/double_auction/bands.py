"""The bands of demand in which traders learn apart."""

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.core.errors import Fault, InputError
from acesim.markets.double_auction.parameters import AuctionParameters
from acesim.markets.double_auction.schedule import Schedule

# Demand is worked out as it is needed, this many numbers at a time: an event starts afresh.
BLOCK = 100_000


def free_supply_varies(prices: Schedule, capacities: Schedule, buyers: int) -> bool:
    """If it does not, it tells no rounds apart, and bands are of the buyers' capacity itself."""
    moves = (capacities.lowest < capacities.highest) | (prices.highest > 0)
    return bool((moves & (prices.lowest <= 0))[buyers:].any())


class Demand:
    """The buyers' capacity; if it `is_net`, less that of the sellers whose cost is 0 or less."""

    def __init__(self, prices: Schedule, capacities: Schedule, buyers: int, is_net: bool) -> None:
        self._prices, self._capacities, self._buyers = prices, capacities, buyers
        self.is_net, self._period = is_net, max(prices.period, capacities.period)
        self._width, self._blocks = max(1, BLOCK // len(prices.now)), dict[int, Floats]()

    def _block(self, block: int) -> Floats:
        if block not in self._blocks:
            periods = np.arange(block * self._width, min((block + 1) * self._width, self._period))
            capacities, buyers = self._capacities.over(periods), self._buyers
            demand = capacities[:, :buyers].sum(axis=1)
            if self.is_net:
                demand -= (capacities * (self._prices.over(periods) <= 0))[:, buyers:].sum(axis=1)
            self._blocks[block] = demand
        return self._blocks[block]

    def in_period(self, period: int) -> float:
        block, row = divmod(period, self._width)
        return self._block(block)[row]

    def by_period(self) -> Floats:
        return np.concatenate([self._block(n) for n in range(-(-self._period // self._width))])


def _refusal(problem: str) -> InputError:
    return InputError([Fault("market.demand_bands", problem)])


def bands_by_period(starts: list[float], demand: Demand) -> Integers:
    return np.searchsorted(starts, demand.by_period(), "right")


def band_starts(parameters: AuctionParameters, demand: Demand) -> list[float]:
    """The demand at which each band but the lowest begins."""
    bands = parameters.demand_bands
    if bands in (1, ()):
        return []
    if parameters.revision_probability < 1:
        raise _refusal("cannot be used with a revision_probability: a trader holds just one action")
    if not isinstance(bands, int):
        return sorted(set(bands))
    levels = np.sort(demand.by_period())
    starts = levels[len(levels) * np.arange(1, bands) // bands]
    if starts[-1] == levels[0]:
        raise _refusal("needs a demand that varies; or list the quantities at which bands begin")
    return np.unique(starts[starts > levels[0]]).tolist()
