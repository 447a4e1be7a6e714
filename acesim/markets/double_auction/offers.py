"""The prices that each trader may offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from acesim.core import limits
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import InputError
from acesim.core.market import Unit
from acesim.markets.double_auction.parameters import AuctionParameters
from acesim.markets.grids import as_typed, evenly_spaced


def true_price(unit: Unit) -> Decimal:
    """A buyer's value or a seller's cost."""
    return as_typed(unit.keys.value if unit.side == "buyer" else unit.keys.cost)


def default_span(units: Sequence[Unit]) -> Decimal:
    highest_value = max(true_price(unit) for unit in units if unit.side == "buyer")
    lowest_cost = min(true_price(unit) for unit in units if unit.side == "seller")
    return max(highest_value - lowest_cost, Decimal(0))


@dataclass(frozen=True)
class OfferTable:
    """Each unit's offers, lowest first."""

    prices: Floats  # [units, most offers]; a shorter row repeats its last price
    counts: Integers
    true_prices: Floats
    truthful_prices: Floats  # the true price, held within the floor and cap
    admitted: Bools  # false for a seller above the cap or a buyer below the floor

    @classmethod
    def build(
        cls, parameters: AuctionParameters, units: Sequence[Unit], span: Decimal
    ) -> "OfferTable":
        """`span` is for units that do not set their own."""
        wanted = [unit.keys.offers or parameters.offers for unit in units]
        counts = np.array([each if isinstance(each, int) else len(each) for each in wanted])
        if len(units) * counts.max() > limits.ACTIONS_OF_ALL_TRADERS:
            raise InputError(
                f"{len(units):,} traders with up to {counts.max():,} offers each are past the "
                f"limit of {limits.ACTIONS_OF_ALL_TRADERS:,} offers in all"
            )
        floor = as_typed(-np.inf if parameters.price_floor is None else parameters.price_floor)
        cap = as_typed(np.inf if parameters.price_cap is None else parameters.price_cap)

        def held(price: Decimal) -> Decimal:
            return min(max(price, floor), cap)

        prices = np.empty((len(units), counts.max()))
        true_prices = [true_price(unit) for unit in units]
        admitted = []
        for row, unit, own, offers in zip(prices, units, true_prices, wanted, strict=True):
            reach = span if unit.keys.span is None else as_typed(unit.keys.span)
            low, high = (own - reach, own) if unit.side == "buyer" else (own, own + reach)
            if not isinstance(offers, int):
                grid = sorted(float(held(as_typed(price))) for price in offers)
            elif offers == 1:
                grid = [float(held(own))]
            else:
                grid = evenly_spaced(held(low), held(high), offers)
            row[:] = grid + grid[-1:] * (len(row) - len(grid))
            admitted.append(own >= floor if unit.side == "buyer" else own <= cap)
        truthful = np.array([held(price) for price in true_prices], float)
        return cls(prices, counts, np.array(true_prices, float), truthful, np.array(admitted))

    def truthful_actions(self) -> Integers:
        """Where each unit's truthful price is among its offers, or −1."""
        matches = self.prices == self.truthful_prices[:, None]
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)

    def spacings(self) -> Floats:
        """The widest gap between each unit's neighbouring offers."""
        return np.diff(self.prices, axis=1).max(axis=1, initial=0.0)
