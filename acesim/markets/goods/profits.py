"""Costs and profits. Arrays have sellers first and runs last."""

from typing import Any

from numba.extending import register_jitable

from acesim.base.arrays import Floats
from acesim.kernels.steps import step


@register_jitable  # type: ignore[untyped-decorator,misc,unused-ignore]
def profit(price: Any, sold: Any, made: Any, cost: Any, slope: Any) -> Any:
    """Revenue less the area under marginal cost, which is cost + slope × quantity."""
    return price * sold - made * (cost + slope * made / 2)


@step
def profits_of(trades: tuple[Floats, ...], costs: Floats, slopes: Floats, profits: Floats) -> None:
    prices, sold, made = trades
    for seller in range(len(profits)):
        cost, slope = costs[seller], slopes[seller]
        for run in range(profits.shape[1]):
            price = prices[seller, run]
            profits[seller, run] = profit(price, sold[seller, run], made[seller, run], cost, slope)


@step
def profits_by_action(
    prices: Floats, faced: Floats, stocks: Floats, costs: Floats, slopes: Floats, daily: bool,
    profits: Floats,
) -> None:  # fmt: skip
    """Fills [sellers, prices, stocks, runs], from the demand faced[seller, price, run]."""
    sellers, _, runs = faced.shape
    for seller in range(sellers):
        cost, slope = costs[seller], slopes[seller]
        for place, price in enumerate(prices):
            demand = faced[seller, place]
            for level, stock in enumerate(stocks[seller]):
                row = profits[seller, place, level]
                for run in range(runs):
                    sold = min(demand[run], stock)
                    row[run] = profit(price, sold, stock if daily else sold, cost, slope)
