"""What each trader may offer: a price for its one unit, or a markup for all that it has."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.core.actions import Actions, check_action_count
from acesim.core.market import Market, TraderFacts, Unit
from acesim.inputs.series import Series
from acesim.kernels.steps import at_once, step
from acesim.markets.double_auction.parameters import AuctionParameters
from acesim.markets.grids import as_typed, evenly_spaced, points_of

DIGITS = 12


def true_price(unit: Unit) -> float | Series:
    """A buyer's value or a seller's cost."""
    given = unit.keys.value if unit.side == "buyer" else unit.keys.cost
    return given if type(given) is Series else float(f"{given:.15g}")  # as it was typed


def default_span(units: Sequence[Unit]) -> Decimal:
    values, costs = ({true_price(u) for u in units if u.side == s} for s in ("buyer", "seller"))
    highest = max(own.numbers.highest if isinstance(own, Series) else own for own in values)
    lowest = min(own.numbers.lowest if isinstance(own, Series) else own for own in costs)
    return max(as_typed(highest) - as_typed(lowest), Decimal(0))


def _shared(key: str, trader: TraderFacts, units: Sequence[Unit]) -> Any:
    """A key on which all of a trader's units must agree, if they give it."""
    given = {vars(units[unit].keys).get(key) for unit in trader.units} - {None}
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
        kinds: for each trader, a number that it shares with its copies.
        are_prices: whether every action is just a price for one unit.
    """

    def __init__(self, market: Market, true: Sequence[float | Series], span: Decimal) -> None:
        """`true` has each unit's true price. `span` is for traders that do not set their own."""
        parameters, units = market.parameters, market.units
        self._relative, self._owners = parameters.markup == "relative", market.owners
        floor, cap = parameters.price_floor, parameters.price_cap
        self.floor = -np.inf if floor is None else float(as_typed(floor))
        self.cap = np.inf if cap is None else float(as_typed(cap))
        self._buying: Bools = np.array([unit.side == "buyer" for unit in units])

        kinds: dict[Any, tuple[int, TraderFacts]] = {}
        keys = (tuple([id(units[unit].keys) for unit in own.units]) for own in market.traders)
        pairs = zip(keys, market.traders, strict=True)
        self.kinds = np.array([kinds.setdefault(key, (len(kinds), own))[0] for key, own in pairs])
        traders = [own for _, own in kinds.values()]
        wanted = [_shared("offers", each, units) or parameters.offers for each in traders]
        counts = [each if isinstance(each, int) else len(each) for each in wanted]
        shares = [self._shares(parameters, each, units) for each in traders]
        share_counts = [len(each) for each in shares]
        sizes = [count * own for count, own in zip(counts, share_counts, strict=True)]
        check_action_count(traders[sizes.index(max(sizes))].name, max(sizes))
        most_levels, most_shares = max(counts), max(share_counts)
        if len(units) * (most := most_levels * most_shares) > limits.ACTIONS_OF_ALL_TRADERS:
            raise InputError(
                f"{len(units):,} traders with up to {most:,} offers each are past the "
                f"limit of {limits.ACTIONS_OF_ALL_TRADERS:,} offers in all"
            )
        levels, by_markup, actions = np.empty((len(traders), most_levels)), [], []
        for row, trader, offers, held in zip(levels, traders, wanted, shares, strict=True):
            own, unit = _shared("span", trader, units), trader.units[0]
            reach = span if own is None else as_typed(own)
            is_owned = len(trader.units) > 1 or units[unit].keys.owner is not None
            by_markup.append(self._relative or is_owned or type(true[unit]) is Series)
            grid: Any
            if by_markup[-1]:
                grid = self._markups(trader, offers, reach)
            else:
                grid = _prices(true[unit], trader.side, offers, reach, self.floor, self.cap)
            row[:] = grid + grid[-1:] * (most_levels - len(grid))
            axes = {"markup" if by_markup[-1] else "price": row[: len(grid)]}
            actions.append(Actions(axes | {"withheld": np.array(held)} if any(held) else axes))
        withheld = [own + own[-1:] * (most_shares - len(own)) for own in shares]
        self.levels, self.withheld, self.by_markup, self.counts, self.share_counts = (
            np.asarray(own)[self.kinds]
            for own in (levels, withheld, by_markup, counts, share_counts)
        )
        self.actions = [actions[kind] for kind in self.kinds.tolist()]
        self.are_prices = not any(by_markup) and not any(map(any, shares))

    @staticmethod
    def _shares(
        market: AuctionParameters, trader: TraderFacts, units: Sequence[Unit]
    ) -> list[float]:
        grid = trader.side == "seller" and (_shared("withheld", trader, units) or market.withheld)
        return points_of(grid).tolist() if grid else [0.0]

    def _markups(self, trader: TraderFacts, offers: Any, reach: Decimal) -> list[float]:
        if not isinstance(offers, int):
            problem = (
                f'cannot list prices for "{trader.name}", which chooses a markup; '
                "give their number, and a span"
            )
            raise InputError([Fault(f"{trader.side}s.offers", problem)])
        if self._relative and trader.side == "buyer":
            reach = min(reach, Decimal(1))
        return evenly_spaced(Decimal(0), reach, offers) if offers > 1 else [0.0]

    def prices(self, true_prices: Floats) -> Floats:
        """[units, levels]. Among a trader's units they are in the order of the true prices."""
        table = self.levels[self._owners]
        if not self.are_prices:
            with at_once():
                self.mark_up(true_prices, table)
        return table

    def mark_up(self, true_prices: Floats, table: Floats) -> None:
        """A step that brings a table of `prices` to other true prices."""
        traders = self._owners, self.by_markup, self.levels
        _mark_up(true_prices, self._buying, traders, (self._relative, self.floor, self.cap), table)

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


@step
def _mark_up(true_prices: Floats, buying: Bools, traders: Any, rules: Any, table: Floats) -> None:
    """ask = cost + markup and bid = value − markup, rounded so that equals on paper are equal."""
    (owners, by_markup, markups), (relative, floor, cap), largest = traders, rules, 0.0
    for unit, true in enumerate(true_prices):
        if by_markup[owners[unit]]:
            scale = (max(true, 0.0) if relative else 1.0) * (-1.0 if buying[unit] else 1.0)
            for level in range(table.shape[1]):
                table[unit, level] = markups[owners[unit], level] * scale
            largest = max(largest, abs(true + table[unit, 0]), abs(true + table[unit, -1]))
    decimals = DIGITS - int(np.log10(largest if largest else 1.0))
    up, down = 10.0 ** float(max(decimals, 0)), 10.0 ** float(max(-decimals, 0))
    for unit, true in enumerate(true_prices):
        for level in range(table.shape[1] if by_markup[owners[unit]] else 0):
            markup = table[unit, level]
            offer = np.rint((true + markup) * up / down) * down / up if markup else true
            table[unit, level] = min(max(offer, floor), cap)
