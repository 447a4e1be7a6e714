"""What the auction reports, and the tallies behind it."""

from dataclasses import replace

from acesim.core.arrays import Floats, Integers
from acesim.core.kernel import kernel
from acesim.core.measures import FLOW, INCOME, MEAN_PRICE, PRICE, Measure
from acesim.markets.double_auction.clearing import TOTALS

# Total profit within this share of the competitive total is the same sum in another order.
ROUNDING = 1e-10
LAST_DIGITS = 1e-13

COMPARISONS = (
    *("total_profit", "buyer_over_competitive", "seller_over_competitive"),
    *("buyer_over_truthful", "seller_over_truthful"),
    *("competitive_total", "competitive_buyer", "competitive_seller"),
    *("production_cost", "excess_cost", "unserved", "over_competitive_price"),
    "competitive_price",
)
COMPARED = len(COMPARISONS)
TALLIES = TOTALS + COMPARISONS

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
    Measure("consumer_cost", "What buyers pay in all", unit=INCOME, tally="turnover"),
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
USUAL = MEASURES + tuple(replace(each, headline=False, in_series=False) for each in OF_POWER)
POWER_FIRST = (
    *(replace(each, headline=each.name == "price", in_series=True) for each in MEASURES),
    *OF_POWER,
)


@kernel
def _less(values: Floats, benchmark: float, rounding: float, gaps: Floats) -> None:
    for run in range(len(values)):
        gap = values[run] - benchmark
        gaps[run] = gap if abs(gap) > rounding * abs(benchmark) else 0.0


@kernel
def compare(tallies: Floats, buyer_row: int, seller_row: int, benchmarks: Floats) -> None:
    """Fill the COMPARISONS of profits. `benchmarks` is a row of Equilibria.compared."""
    buyer, seller, found = tallies[buyer_row], tallies[seller_row], tallies[-COMPARED:]
    best = benchmarks[0] + benchmarks[1]
    for run in range(len(buyer)):
        total = buyer[run] + seller[run]
        found[0, run] = best if abs(total - best) <= ROUNDING * best else total
    for place in range(4):
        _less(seller if place % 2 else buyer, benchmarks[place], LAST_DIGITS, found[1 + place])
    for run in range(len(buyer)):
        found[5, run], found[6, run], found[7, run] = best, benchmarks[0], benchmarks[1]


@kernel
def compare_costs(
    tallies: Floats,
    rows: tuple[int, int, int],
    benchmarks: Floats,
    costs: Floats,
    supplies: Floats,
    merit_order: Integers,
) -> None:
    """Fill the others, from the `rows` of volume, turnover and the sellers' profit."""
    volume, turnover, seller = tallies[rows[0]], tallies[rows[1]], tallies[rows[2]]
    found, price, demand = tallies[-COMPARED:], benchmarks[4], benchmarks[5]
    made, excess, unserved, over = found[8], found[9], found[10], found[11]
    for run in range(len(seller)):
        made[run] = excess[run] = turnover[run] - seller[run]
    ahead = 0.0
    for unit in merit_order:
        cost, supply = costs[unit], supplies[unit]
        for run in range(len(seller)):
            excess[run] -= cost * min(max(volume[run] - ahead, 0.0), supply)
        ahead += supply
    for run in range(len(seller)):
        noise = ROUNDING * max(abs(turnover[run]), abs(made[run]))
        excess[run] = excess[run] if excess[run] > noise else 0.0
        short, gap = demand - volume[run], turnover[run] - price * volume[run]
        unserved[run] = short if short > LAST_DIGITS * demand else 0.0
        over[run] = gap if abs(gap) > noise else 0.0
        found[12, run] = price
