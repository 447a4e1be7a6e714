"""What each trader may offer: a price for its one unit, or a markup for all that it has."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.base.sides import section_of
from acesim.core.actions import Actions, check_action_count
from acesim.core.market import TraderFacts, Unit
from acesim.inputs.series import Series
from acesim.kernels.steps import at_once, step
from acesim.markets.grids import as_typed, evenly_spaced, points_of

DIGITS = 12
# What a seller may choose beside its level, each with the key of its grid.
FURTHER_CHOICES = ("top_markup", "withheld")


def true_price(unit: Unit) -> float | Series:
    """A buyer's value or a seller's cost."""
    given = unit.keys.value if unit.side == "buyer" else unit.keys.cost
    return given if type(given) is Series else float(f"{given:.15g}")  # as it was typed


def default_span(units: Sequence[Unit]) -> Decimal:
    values, costs = ({true_price(u) for u in units if u.side == s} for s in ("buyer", "seller"))
    highest = max(own.numbers.highest if isinstance(own, Series) else own for own in values)
    lowest = min(own.numbers.lowest if isinstance(own, Series) else own for own in costs)
    return max(as_typed(highest) - as_typed(lowest), Decimal(0))


def shared(key: str, trader: TraderFacts, units: Sequence[Unit]) -> Any:
    """A key on which all of a trader's units must agree, if they give it."""
    given = {vars(units[unit].keys).get(key) for unit in trader.units} - {None}
    if len(given) > 1:
        problem = f'differs between the units of "{trader.name}", which takes one decision for all'
        raise InputError([Fault(f"{section_of(trader.side)}.{key}", problem)])
    return given.pop() if given else None


def _around(low: Decimal, middle: Decimal, high: Decimal, count: int) -> list[float]:
    """So many numbers from low to high, one of which is `middle`, evenly spaced on each side."""
    if count == 1:
        return [float(middle)]
    if not low < middle < high:
        return evenly_spaced(low, high, count)
    below = min(max(round((count - 1) * (middle - low) / (high - low)), 1), count - 2)
    lower = evenly_spaced(low, middle, below + 1)[:-1] if below else []
    return lower + evenly_spaced(middle, high, count - below)


@lru_cache(256)  # the cases of a sweep mostly share them
def _prices(
    true: float, side: str, offers: Any, reach: Decimal, below: Decimal, floor: float, cap: float
) -> tuple[float, ...]:
    lowest, highest, own = map(as_typed, (floor, cap, true))

    def held(price: Decimal) -> Decimal:
        return min(max(price, lowest), highest)

    if not isinstance(offers, int):
        return tuple(sorted(float(held(as_typed(price))) for price in offers))
    low, high = (own - reach, own) if side == "buyer" else (own - below, own + reach)
    return tuple(_around(held(low), held(own), held(high), offers))


class Offers:
    """A trader's action is a level, which is a price or a markup, and its further choices.

    Attributes:
        levels: [traders, most levels]; a shorter row repeats its last.
        top_markup, withheld: [traders, most combinations of the FURTHER_CHOICES], likewise.
        counts, share_counts: each trader's number of levels, and of those combinations.
        choices: the names of those that somebody has.
        markups: the levels, as amounts or as shares of the true price.
        by_markup: which traders' levels are markups.
        kinds: for each trader, a number that it shares with its copies.
        are_prices: whether every action is just a price for one unit.
    """

    def __init__(
        self,
        parameters: Any,
        units: Sequence[Unit],
        owning: Sequence[TraderFacts],
        owners: Integers,
        true: Sequence[float | Series],
        span: Decimal,
    ) -> None:
        """`true` has each unit's true price. `span` is for traders that do not set their own."""
        self.are_relative, self._owners = parameters.markup != "absolute", owners
        self._are_lerner = parameters.markup == "lerner"
        floor, cap = parameters.price_floor, parameters.price_cap
        self.floor = -np.inf if floor is None else float(as_typed(floor))
        self.cap = np.inf if cap is None else float(as_typed(cap))
        self._buying: Bools = np.array([unit.side == "buyer" for unit in units])

        kinds: dict[Any, tuple[int, TraderFacts]] = {}
        keys = (tuple([id(units[unit].keys) for unit in own.units]) for own in owning)
        pairs = zip(keys, owning, strict=True)
        self.kinds = np.array([kinds.setdefault(key, (len(kinds), own))[0] for key, own in pairs])
        traders = [own for _, own in kinds.values()]
        wanted = [shared("offers", each, units) or parameters.offers for each in traders]
        counts = [each if isinstance(each, int) else len(each) for each in wanted]
        shares = [self._further(parameters, each, units) for each in traders]
        share_counts = [math.prod(map(len, each.values())) for each in shares]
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
            own, unit = shared("span", trader, units), trader.units[0]
            reach = span if own is None else as_typed(own)
            below = parameters.reach_below(reach) if trader.side == "seller" else Decimal(0)
            is_owned = len(trader.units) > 1 or units[unit].keys.owner is not None
            by_markup.append(self.are_relative or is_owned or type(true[unit]) is Series)
            grid: Any
            if by_markup[-1]:
                grid = self._markups(trader, offers, reach, below)
            else:
                grid = _prices(true[unit], trader.side, offers, reach, below, self.floor, self.cap)
            row[:] = grid + grid[-1:] * (most_levels - len(grid))
            axes = {"markup" if by_markup[-1] else "price": row[: len(grid)]}
            actions.append(Actions(axes | held))
        further = np.zeros((len(FURTHER_CHOICES), len(traders), most_shares))
        for place, held in enumerate(shares):
            for axis in held:
                values = Actions(held).values(axis)
                row = further[FURTHER_CHOICES.index(axis), place]
                row[:], row[: len(values)] = values[-1], values
        self.levels, self.top_markup, self.withheld, self.by_markup, self.counts = (
            np.asarray(own)[self.kinds] for own in (levels, *further, by_markup, counts)
        )
        self.share_counts, self.markups = np.asarray(share_counts)[self.kinds], self.levels
        if self._are_lerner:
            selling = np.array([own.side == "seller" for own in owning])[:, None]
            self.markups = self.levels / (1 - self.levels * selling)
        self.choices = tuple(name for name in FURTHER_CHOICES if any(name in own for own in shares))
        self.actions = [actions[kind] for kind in self.kinds.tolist()]
        self.are_prices = not any(by_markup) and not self.choices

    @staticmethod
    def _further(market: Any, trader: TraderFacts, units: Sequence[Unit]) -> dict[str, Floats]:
        """The grids of those choices that a trader has."""
        keys = FURTHER_CHOICES if trader.side == "seller" else ()
        grids = {key: shared(key, trader, units) or getattr(market, key, None) for key in keys}
        points = {key: points_of(grid) for key, grid in grids.items() if grid}
        return {key: own for key, own in points.items() if own.any()}

    def _markups(
        self, trader: TraderFacts, offers: Any, reach: Decimal, below: Decimal
    ) -> list[float]:
        if not isinstance(offers, int):
            problem = (
                f'cannot list prices for "{trader.name}", which chooses a markup; '
                "give their number, and a span"
            )
            raise InputError([Fault(f"{trader.side}s.offers", problem)])
        if self.are_relative and trader.side == "buyer":
            reach = min(reach, Decimal(1))
        elif self._are_lerner and reach >= 1:
            problem = f"must be less than 1 for a Lerner markup, a share of the ask, not {reach}"
            raise InputError([Fault("market.span", problem)])
        return _around(0 - below, Decimal(0), reach, offers)

    def prices(self, true_prices: Floats) -> Floats:
        """[units, levels]. Among a trader's units they are in the order of the true prices."""
        table = self.levels[self._owners]
        if not self.are_prices:
            with at_once():
                self.mark_up(true_prices, table)
        return table

    def mark_up(self, true_prices: Floats, table: Floats) -> None:
        """A step that brings a table of `prices` to other true prices."""
        traders = self._owners, self.by_markup, self.markups
        _mark_up(
            true_prices, self._buying, traders, (self.are_relative, self.floor, self.cap), table
        )

    def admitted(self, true_prices: Floats) -> Bools:
        """False for a seller above the cap or a buyer below the floor."""
        return np.where(self._buying, true_prices >= self.floor, true_prices <= self.cap)

    def truthful_actions(self, true_prices: Floats) -> Integers:
        """Each trader's action that offers everything at its true price, or −1."""
        own = np.empty(len(self.levels))
        own[self._owners] = true_prices.clip(self.floor, self.cap)
        matches = self.levels == np.where(self.by_markup, 0.0, own)[:, None]
        exists = matches.any(axis=1) & (self.withheld[:, 0] == 0) & (self.top_markup[:, 0] == 0)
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
