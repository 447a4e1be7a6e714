"""What each trader may offer: a price for its one unit, or a markup for all that it has."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from acesim.core import limits
from acesim.core.actions import Actions, check_action_count
from acesim.core.arrays import Bools, Floats, Integers
from acesim.core.errors import Fault, InputError
from acesim.core.market import Participant, Unit
from acesim.core.series import Series
from acesim.markets.double_auction.parameters import AuctionParameters
from acesim.markets.grids import as_typed, evenly_spaced, points_of

DIGITS = 12


def true_price(unit: Unit) -> float | Series:
    """A buyer's value or a seller's cost."""
    given = unit.keys.value if unit.side == "buyer" else unit.keys.cost
    return given if isinstance(given, Series) else float(as_typed(given))


def default_span(units: Sequence[Unit]) -> Decimal:
    values, costs = ([true_price(u) for u in units if u.side == s] for s in ("buyer", "seller"))
    highest = max(own.numbers.highest if isinstance(own, Series) else own for own in values)
    lowest = min(own.numbers.lowest if isinstance(own, Series) else own for own in costs)
    return max(as_typed(highest) - as_typed(lowest), Decimal(0))


def _shared(key: str, trader: Participant, units: Sequence[Unit]) -> Any:
    """A key on which all of a trader's units must agree, if they give it."""
    given = {getattr(units[unit].keys, key, None) for unit in trader.units} - {None}
    if len(given) > 1:
        problem = f'differs between the units of "{trader.name}", which takes one decision for all'
        raise InputError([Fault(f"{trader.side}s.{key}", problem)])
    return given.pop() if given else None


@lru_cache(256)  # the cases of a sweep mostly share them
def _prices(
    true: float, side: str, offers: Any, reach: Decimal, floor: float, cap: float
) -> tuple[float, ...]:
    lowest, highest, own = map(as_typed, (floor, cap, true))

    def held(price: Decimal) -> Decimal:
        return min(max(price, lowest), highest)

    if not isinstance(offers, int):
        return tuple(sorted(float(held(as_typed(price))) for price in offers))
    low, high = (own - reach, own) if side == "buyer" else (own, own + reach)
    return tuple(evenly_spaced(held(low), held(high), offers) if offers > 1 else [float(held(own))])


class Offers:
    """A trader's action is a level, which is a price or a markup, and a share to withhold.

    Attributes:
        levels: [traders, most levels]; a shorter row repeats its last.
        withheld: [traders, most shares], likewise.
        by_markup: which traders' levels are markups.
    """

    def __init__(
        self,
        parameters: AuctionParameters,
        units: Sequence[Unit],
        traders: Sequence[Participant],
        owners: Integers,
        span: Decimal,
    ) -> None:
        """`span` is for traders that do not set their own."""
        self._relative, self._owners = parameters.markup == "relative", owners
        floor, cap = parameters.price_floor, parameters.price_cap
        self.floor = -np.inf if floor is None else float(as_typed(floor))
        self.cap = np.inf if cap is None else float(as_typed(cap))
        self._buying: Bools = np.array([unit.side == "buyer" for unit in units])
        marked = [u.keys.owner is not None or isinstance(true_price(u), Series) for u in units]
        self.by_markup: Bools = (np.bincount(owners, marked) > 0) | self._relative

        wanted = [_shared("offers", each, units) or parameters.offers for each in traders]
        self.counts = np.array([each if isinstance(each, int) else len(each) for each in wanted])
        shares = [self._shares(parameters, each, units) for each in traders]
        self.share_counts = np.array([len(each) for each in shares])
        pairs = self.counts * self.share_counts
        check_action_count(traders[pairs.argmax()].name, int(pairs.max()))
        most = int(self.counts.max() * self.share_counts.max())
        if len(units) * most > limits.ACTIONS_OF_ALL_TRADERS:
            raise InputError(
                f"{len(units):,} traders with up to {most:,} offers each are past the "
                f"limit of {limits.ACTIONS_OF_ALL_TRADERS:,} offers in all"
            )
        self.withheld = np.array(
            [own + own[-1:] * (self.share_counts.max() - len(own)) for own in shares]
        )
        self.levels = np.empty((len(traders), self.counts.max()))
        for row, trader, offers, marks in zip(
            self.levels, traders, wanted, self.by_markup, strict=True
        ):
            own = _shared("span", trader, units)
            reach = span if own is None else as_typed(own)
            if marks:
                grid = self._markups(trader, offers, reach)
            else:
                price = true_price(units[trader.units[0]])
                grid = [*_prices(price, trader.side, offers, reach, self.floor, self.cap)]
            row[:] = grid + grid[-1:] * (len(row) - len(grid))

    @staticmethod
    def _shares(
        market: AuctionParameters, trader: Participant, units: Sequence[Unit]
    ) -> list[float]:
        grid = trader.side == "seller" and (_shared("withheld", trader, units) or market.withheld)
        return points_of(grid).tolist() if grid else [0.0]

    def _markups(self, trader: Participant, offers: Any, reach: Decimal) -> list[float]:
        if not isinstance(offers, int):
            problem = (
                f'cannot list prices for "{trader.name}", which chooses a markup; '
                "give their number, and a span"
            )
            raise InputError([Fault(f"{trader.side}s.offers", problem)])
        if self._relative and trader.side == "buyer":
            reach = min(reach, Decimal(1))
        return evenly_spaced(Decimal(0), reach, offers) if offers > 1 else [0.0]

    def actions(self) -> list[Actions]:
        found = []
        for trader, (count, shares) in enumerate(zip(self.counts, self.share_counts, strict=True)):
            axes = {"markup" if self.by_markup[trader] else "price": self.levels[trader, :count]}
            if self.withheld[trader].any():
                axes["withheld"] = self.withheld[trader, :shares]
            found.append(Actions(axes))
        return found

    def prices(self, true_prices: Floats) -> Floats:
        """[units, levels]. Among a trader's units they are in the order of the true prices."""
        table = self.levels[self._owners]
        if (marked := self.by_markup[self._owners]).any():
            true, markups = true_prices[marked, None], table[marked]
            steps = markups * (np.maximum(true, 0.0) if self._relative else 1.0)
            offers = true + np.where(self._buying[marked, None], -steps, steps)
            # Rounded, so that offers that are equal on paper are equal.
            decimals = DIGITS - int(np.log10(np.abs(offers).max() or 1.0))
            offers = np.where(steps == 0, true, offers.round(decimals))
            table[marked] = offers.clip(self.floor, self.cap)
        return table

    def admitted(self, true_prices: Floats) -> Bools:
        """False for a seller above the cap or a buyer below the floor."""
        return np.where(self._buying, true_prices >= self.floor, true_prices <= self.cap)

    def truthful_actions(self, true_prices: Floats) -> Integers:
        """Each trader's action that offers everything at its true price, or −1."""
        own = np.empty(len(self.levels))
        own[self._owners] = true_prices.clip(self.floor, self.cap)
        matches = self.levels == np.where(self.by_markup, 0.0, own)[:, None]
        exists = matches.any(axis=1) & (self.withheld[:, 0] == 0)
        return np.where(exists, matches.argmax(axis=1) * self.share_counts, -1)

    def spacings(self) -> Floats:
        """The widest gap between each trader's neighbouring levels."""
        return np.diff(self.levels, axis=1).max(axis=1, initial=0.0)
