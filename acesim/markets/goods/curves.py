"""Demand and supply as lines through points, and where they lead."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from acesim.base.arrays import Floats
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step


@inner_kernel
def _piece(starts: Floats, quantity: float, to_the_right: bool) -> int:
    """The last piece that starts before this quantity, or at it if `to_the_right`; or the first."""
    piece, pieces = np.uint64(0), len(starts)
    while pieces > 1:
        half = pieces // 2
        start = starts[piece + np.uint64(half)]
        piece += np.uint64(half * (start <= quantity if to_the_right else start < quantity))
        pieces -= half
    return piece  # type: ignore[return-value]


@step
def _prices(
    pieces: tuple[Floats, ...], most: float, beyond: float, right: bool, sizes: Floats, out: Floats
) -> None:
    starts, prices, slopes, _ = pieces
    for place in range(len(out)):
        # A sum of quantities that passes a jump by a rounding error has not passed it.
        nudged = sizes[place] * (1 + 1e-13 if right else 1 - 1e-13)
        piece = _piece(starts, nudged, right)
        price = prices[piece] + slopes[piece] * (sizes[place] - starts[piece])
        out[place] = beyond if nudged > most else max(price, 0.0)


@step
def _areas(pieces: tuple[Floats, ...], most: float, sizes: Floats, out: Floats) -> None:
    starts, prices, slopes, areas = pieces
    for place in range(len(out)):
        quantity = min(sizes[place], most)
        piece = _piece(starts, quantity, False)
        past = quantity - starts[piece]
        out[place] = areas[piece] + past * (prices[piece] + slopes[piece] * past / 2)


class Curve:
    """Price against quantity, straight between its points. It may jump.

    `price_at` and `area` are steps, for contiguous floats.
    """

    def __init__(self, quantities: Floats, prices: Floats, beyond: float) -> None:
        """Quantities rise from 0. `beyond` is the price past the last."""
        self.quantities, self.prices, self._beyond = quantities, prices, beyond
        self.most = float(quantities[-1])
        widths = np.diff(quantities)
        slopes = np.divide(np.diff(prices), widths, out=np.zeros(len(widths)), where=widths > 0)
        areas = np.append(0.0, np.cumsum(widths * (prices[:-1] + prices[1:]) / 2))
        # At 0 there is no left, so the first piece of any width serves.
        kept = slice((widths > 0).argmax(), len(widths))
        self._pieces = tuple(own[kept] for own in (quantities, prices, slopes, areas))

    @classmethod
    def of_demand(cls, points: Sequence[tuple[float, float]]) -> "Curve":
        """From (price, quantity). Nobody buys above the highest, and no more below the lowest."""
        prices, quantities = np.array(sorted(points, reverse=True)).T
        return cls(np.r_[0.0, quantities, quantities[-1]], np.r_[prices[0], prices, 0.0], 0.0)

    @classmethod
    def of_supply(cls, costs: Floats, slopes: Floats, capacities: Floats) -> "Curve":
        """The marginal cost of sellers who share out production at least cost."""
        tops = costs + slopes * capacities
        rising = tops > costs
        levels = np.unique([costs, tops])
        starts, ends = levels.searchsorted(costs), levels.searchsorted(tops)
        rates = np.divide(capacities, tops - costs, out=np.zeros(len(costs)), where=rising)
        changes = np.bincount(starts, rates, len(levels)) - np.bincount(ends, rates, len(levels))
        ramps = np.append(0.0, np.maximum(changes.cumsum()[:-1], 0.0) * np.diff(levels))
        steps = np.bincount(starts, capacities * ~rising, len(levels))
        return cls(np.column_stack([ramps, steps]).cumsum(), levels.repeat(2), np.inf)

    def price_at(self, quantity: ArrayLike, side: Literal["left", "right"] = "left") -> Floats:
        """At a jump, the price just to that side of it."""
        sizes, prices = np.asarray(quantity, float).ravel(), np.empty(np.shape(quantity))
        _prices(self._pieces, self.most, self._beyond, side == "right", sizes, prices.ravel())
        return prices

    def quantity_at(self, price: Floats) -> Floats:
        """The most that is traded at each price."""
        if self._beyond:
            return np.interp(price, self.prices, self.quantities, left=0.0)
        return np.interp(-price, -self.prices, self.quantities, left=0.0)

    def area(self, quantity: ArrayLike) -> Floats:
        """What the first units are worth to buyers, or cost to make."""
        areas = np.empty(np.shape(quantity))
        _areas(self._pieces, self.most, np.asarray(quantity, float).ravel(), areas.ravel())
        return areas


def best_quantity(gain: Callable[[Floats], Floats], demand: Curve, supply: Curve) -> float:
    """The largest quantity at which `gain` is highest. Between kinks it is quadratic."""
    kinks = np.union1d(demand.quantities, supply.quantities)
    kinks = kinks[kinks <= min(demand.most, supply.most)]
    middles, reach = (kinks[:-1] + kinks[1:]) / 2, np.diff(kinks) / 4
    before, at, after = (gain(middles + way * reach) for way in (-1, 0, 1))
    bend = before - 2 * at + after
    offsets = np.divide(before - after, 2 * bend, out=np.full(len(at), np.inf), where=bend < 0)
    inside = np.abs(offsets) < 2 - 1e-9
    candidates = np.append(kinks, middles[inside] + offsets[inside] * reach[inside])
    gains = gain(candidates)
    return float(candidates[gains >= gains.max() - 1e-14 * np.abs(gains).max()].max())


def crossing(demand: Curve, supply: Curve) -> tuple[float, float]:
    """The quantity of most surplus, and the middle of the prices that clear it."""
    quantity = best_quantity(lambda q: demand.area(q) - supply.area(q), demand, supply)
    low = np.maximum(demand.price_at(quantity, "right"), supply.price_at(quantity, "left"))
    high = np.minimum(demand.price_at(quantity, "left"), supply.price_at(quantity, "right"))
    return quantity, float(low + high) / 2
