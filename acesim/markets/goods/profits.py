"""Costs and profits. Arrays have sellers first and runs last."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from acesim.core.arrays import Floats
from acesim.core.kernel import kernel


@register_jitable  # type: ignore[untyped-decorator,misc,unused-ignore]
def profit(price: Any, sold: Any, made: Any, cost: Any, slope: Any) -> Any:
    """Revenue less the area under marginal cost, which is cost + slope × quantity."""
    return price * sold - made * (cost + slope * made / 2)


@kernel
def profits_by_action(
    prices: Floats, faced: Floats, stocks: Floats, costs: Floats, slopes: Floats, daily: bool
) -> Floats:
    """[sellers, prices, stocks, runs], from the demand faced[seller, price, run]."""
    sellers, _, runs = faced.shape
    profits = np.empty((sellers, len(prices), stocks.shape[1], runs))
    for seller in range(sellers):
        cost, slope = costs[seller], slopes[seller]
        for place, price in enumerate(prices):
            demand = faced[seller, place]
            for level, stock in enumerate(stocks[seller]):
                row = profits[seller, place, level]
                for run in range(runs):
                    sold = min(demand[run], stock)
                    row[run] = profit(price, sold, stock if daily else sold, cost, slope)
    return profits
