"""The bands in which traders learn apart: of the demand that is left after zero-cost supply."""

import numpy as np

from acesim.core.arrays import Integers
from acesim.core.errors import Fault, InputError
from acesim.markets.double_auction.equilibrium import Equilibria
from acesim.markets.double_auction.parameters import AuctionParameters


def _refusal(problem: str) -> InputError:
    return InputError([Fault("market.demand_bands", problem)])


def bands_by_period(starts: list[float], equilibria: Equilibria) -> Integers:
    return np.searchsorted(starts, equilibria.residual_demands(), "right")


def band_starts(parameters: AuctionParameters, equilibria: Equilibria) -> list[float]:
    """The demand at which each band but the lowest begins."""
    bands = parameters.demand_bands
    if bands in (1, ()):
        return []
    if parameters.revision_probability < 1:
        raise _refusal("cannot be used with a revision_probability: a trader holds just one action")
    if not isinstance(bands, int):
        return sorted(set(bands))
    demand = np.sort(equilibria.residual_demands())
    starts = demand[len(demand) * np.arange(1, bands) // bands]
    if starts[-1] == demand[0]:
        raise _refusal("needs a demand that varies; or list the quantities at which bands begin")
    return np.unique(starts[starts > demand[0]]).tolist()
