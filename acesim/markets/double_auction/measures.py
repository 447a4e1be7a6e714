"""What the auction reports, and the tallies behind it."""

from acesim.core.arrays import Floats
from acesim.core.kernel import kernel
from acesim.core.measures import FLOW, INCOME, PRICE, Measure
from acesim.markets.double_auction.clearing import TOTALS

# Total profit within this share of the competitive total is the same sum in another order.
ROUNDING = 1e-10

COMPARISONS = (
    "total_profit",
    "buyer_over_competitive",
    "seller_over_competitive",
    "buyer_over_truthful",
    "seller_over_truthful",
    "competitive_total",
    "competitive_buyer",
    "competitive_seller",
)
COMPARED = len(COMPARISONS)
TALLIES = TOTALS + COMPARISONS

MEASURES = (
    Measure(
        "price", "Weighted by volume within a round, and a plain mean across rounds", unit=PRICE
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


@kernel
def compare(tallies: Floats, buyer_row: int, seller_row: int, benchmarks: Floats) -> None:
    """Fill the COMPARISONS rows from the profits and benchmarks[competitive or truthful, side]."""
    buyer, seller = tallies[buyer_row], tallies[seller_row]
    comparisons = tallies[-COMPARED:]
    competitive_buyer, competitive_seller = benchmarks[0, 0], benchmarks[0, 1]
    truthful_buyer, truthful_seller = benchmarks[1, 0], benchmarks[1, 1]
    best = competitive_buyer + competitive_seller
    for run in range(len(buyer)):
        total = buyer[run] + seller[run]
        comparisons[0, run] = best if abs(total - best) <= ROUNDING * best else total
    for run in range(len(buyer)):
        comparisons[1, run] = buyer[run] - competitive_buyer
        comparisons[3, run] = buyer[run] - truthful_buyer
    for run in range(len(buyer)):
        comparisons[2, run] = seller[run] - competitive_seller
        comparisons[4, run] = seller[run] - truthful_seller
    for run in range(len(buyer)):
        comparisons[5, run] = best
        comparisons[6, run] = competitive_buyer
        comparisons[7, run] = competitive_seller
