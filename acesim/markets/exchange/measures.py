"""What an exchange reports, and the tallies behind it."""

from dataclasses import replace
from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.core.measures import FLOW, INCOME, MEAN_PRICE, PRICE, Measure
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

# Total profit within this share of the competitive total is the same sum in another order.
ROUNDING = 1e-10
LAST_DIGITS = 1e-13

TOTALS = ("price", "volume", "turnover", "buyer_profit", "seller_profit")
COMPARISONS = (
    *("total_profit", "buyer_over_competitive", "seller_over_competitive"),
    *("buyer_over_truthful", "seller_over_truthful"),
    *("competitive_total", "competitive_buyer", "competitive_seller"),
    *("production_cost", "excess_cost", "unserved", "over_competitive_price"),
    *("competitive_price", "consumer_cost"),
)
TALLIES = TOTALS + COMPARISONS
DETAILS = ("offer", "quantity", "profit")

MEASURES = (
    MEAN_PRICE,
    Measure(
        "competitive_price",
        "What theory predicts for the price in the same rounds",
        unit=PRICE,
        headline=False,
        in_series=False,
    ),
    Measure("volume", "Quantity traded", unit=FLOW),
    Measure(
        "efficiency",
        "100 × total profit / total profit at the competitive outcome",
        unit="%",
        tally="total_profit",
        per="competitive_total",
        scale=100,
    ),
    Measure("buyer_profit", "Of all buyers together", unit=INCOME, headline=False),
    Measure("seller_profit", "Of all sellers together", unit=INCOME, headline=False),
    *(
        Measure(
            f"{side}_market_power",
            f"({side}s' profit − their competitive profit) / their competitive profit",
            unit="ratio",
            tally=f"{side}_over_competitive",
            per=f"competitive_{side}",
        )
        for side in ("buyer", "seller")
    ),
    *(
        Measure(
            f"strategic_{side}_power",
            f"{side.capitalize()}s' market power less the structural part, "
            "which they have under truthful offers",
            unit="ratio",
            tally=f"{side}_over_truthful",
            per=f"competitive_{side}",
            headline=False,
        )
        for side in ("buyer", "seller")
    ),
    Measure(
        "weighted_price",
        "Weighted by volume throughout",
        unit=PRICE,
        tally="turnover",
        per="volume",
        headline=False,
    ),
)

# What those who design power markets read. Against a value of lost load, efficiency says little.
OF_POWER = (
    Measure("consumer_cost", "What buyers pay in all", unit=INCOME),
    Measure("production_cost", "The sellers' cost of what they sold", unit=INCOME),
    Measure(
        "excess_cost",
        "Production cost less the least cost of the same volume",
        unit=INCOME,
    ),
    Measure("unserved", "The buyers' capacity less the volume", unit=FLOW),
    Measure(
        "lerner_index",
        "(price − competitive price) / price, weighted by volume throughout",
        unit="ratio",
        tally="over_competitive_price",
        per="turnover",
    ),
)
OF_STORAGE = Measure("storage_profit", "Of all storage together", unit=INCOME)
USUAL = MEASURES + tuple(replace(each, headline=False, in_series=False) for each in OF_POWER)
POWER_FIRST = (
    *(replace(each, headline=each.name == "price", in_series=True) for each in MEASURES),
    *OF_POWER,
)


@inner_kernel
def _less(value: float, benchmark: float) -> float:
    return value - benchmark if abs(value - benchmark) > LAST_DIGITS * abs(benchmark) else 0.0


@inner_kernel
def _compare(benchmarks: Floats, best: float, tallies: Floats) -> None:
    volume, turnover, buyer, seller = tallies[1], tallies[2], tallies[3], tallies[4]
    price, buyers_get, sellers_get = benchmarks[0], benchmarks[3], benchmarks[4]
    truthful_buyers, truthful_sellers, demand = benchmarks[7], benchmarks[8], benchmarks[9]
    found, runs = tallies[len(TOTALS) :], len(volume)
    total, made, excess, unserved, over = found[0], found[8], found[9], found[10], found[11]
    for run in range(runs):
        total[run] = best if abs(total[run] - best) <= ROUNDING * best else total[run]
    for run in range(runs):
        own = buyer[run]
        found[1, run], found[3, run] = _less(own, buyers_get), _less(own, truthful_buyers)
    for run in range(runs):
        own = seller[run]
        found[2, run], found[4, run] = _less(own, sellers_get), _less(own, truthful_sellers)
    for run in range(runs):
        found[5, run], found[6, run] = best, buyers_get
    for run in range(runs):
        found[7, run], found[12, run] = sellers_get, price
    for run in range(runs):
        noise = ROUNDING * max(abs(turnover[run]), abs(made[run]))
        short, gap = demand - volume[run], turnover[run] - price * volume[run]
        excess[run] = excess[run] if excess[run] > noise else 0.0
        unserved[run] = short if short > LAST_DIGITS * demand else 0.0
        over[run] = gap if abs(gap) > noise else 0.0


@step
def compare_totals(period: Any, buyers: int, tallies: Floats) -> None:
    """Fill the COMPARISONS from the TOTALS of a `Period`, where buyers pay sellers and no more."""
    costs, supplies, merit_order, benchmarks, _ = period
    volume, turnover, buyer, seller = tallies[1], tallies[2], tallies[3], tallies[4]
    found, runs, ahead = tallies[len(TOTALS) :], len(volume), 0.0
    total, made, excess, paid = found[0], found[8], found[9], found[13]
    for run in range(runs):
        total[run], paid[run] = buyer[run] + seller[run], turnover[run]
    for run in range(runs):
        made[run] = excess[run] = turnover[run] - seller[run]
    for unit in merit_order[buyers:]:
        cost, supply = costs[unit], supplies[unit]
        for run in range(runs):
            excess[run] -= cost * min(max(volume[run] - ahead, 0.0), supply)
        ahead += supply
        if ahead >= benchmarks[9]:
            break
    _compare(benchmarks, benchmarks[3] + benchmarks[4], tallies)


@step
def compare_accounts(benchmarks: Floats, best: Floats, tallies: Floats) -> None:
    """The same where the total profit and the costs have been added up. `best[0]` is the most
    that the total can be.
    """
    volume, turnover = tallies[1], tallies[2]
    for run in range(len(volume)):
        tallies[0, run] = turnover[run] / volume[run] if volume[run] > 0.0 else np.nan
    _compare(benchmarks, best[0], tallies)
