"""What a market for goods reports, and the tallies behind it."""

from acesim.base.arrays import Floats
from acesim.core.measures import FLOW, INCOME, MEAN_PRICE, Measure
from acesim.kernels.steps import step

MEASURES: tuple[Measure, ...] = (
    MEAN_PRICE,
    Measure("volume", "Quantity sold", unit=FLOW),
    Measure(
        "efficiency",
        "100 × total surplus / the most that there could be",
        unit="%",
        tally="surplus",
        per="best_surplus",
        scale=100,
    ),
    Measure("seller_profit", "Of all sellers together", unit=INCOME),
    Measure(
        "profit_gain",
        "(profit − the nearest Nash profit) / (collusive profit − the highest Nash profit), where "
        "those two differ; so 0 within the range of equilibria",
        unit="ratio",
        tally="over_nash",
        per="gain_from_collusion",
    ),
    Measure("buyer_profit", "Consumer surplus", unit=INCOME, headline=False),
    Measure(
        "seller_market_power",
        "(profit − competitive profit) / competitive profit, where that is above 0",
        unit="ratio",
        tally="over_competitive",
        per="competitive_profit",
        headline=False,
    ),
)
TALLIES = (
    *("price", "volume", "surplus", "seller_profit", "buyer_profit"),
    *("over_nash", "over_competitive", "best_surplus", "gain_from_collusion", "competitive_profit"),
)


@step
def tally(
    prices: Floats,
    sold: Floats,
    profits: Floats,
    worth: Floats,
    theory: tuple[float, ...],
    tallies: Floats,
) -> None:
    """Fills [TALLIES, runs], from arrays that are [sellers, runs] but for the `worth` of sales."""
    best_surplus, nash_low, nash_high, gain_from_collusion, competitive_profit, rounding = theory
    for run in range(len(worth)):
        revenue = volume = earned = 0.0
        for seller in range(len(sold)):
            revenue += prices[seller, run] * sold[seller, run]
            volume += sold[seller, run]
            earned += profits[seller, run]
        surplus = worth[run] - revenue + earned
        if abs(surplus - best_surplus) <= rounding * best_surplus:
            surplus = best_surplus
        over_nash = earned - min(max(earned, nash_low), nash_high)
        if abs(over_nash) <= rounding * revenue:
            over_nash = 0.0
        values = (
            revenue / volume, volume, surplus, earned, worth[run] - revenue,
            over_nash, earned - competitive_profit, best_surplus, gain_from_collusion,
            max(competitive_profit, 0.0),
        )  # fmt: skip
        for row, value in enumerate(values):
            tallies[row, run] = value
