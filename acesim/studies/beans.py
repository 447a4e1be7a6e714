"""The bean market: where a derivative follower finds the best price, and where it does not."""

from typing import NamedTuple

import pandas as pd

from acesim.analysis.as_text import figure, in_a_row, with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section, TextTable
from acesim.results.results import Results
from acesim.studies.study import Claim, Reproduction, Study

WORKED = "worked: arithmetic on the demand curve"
# One point of the grid of prices, and the largest of the drawn steps of price and quantity.
STEP, NEAR_PRICE, NEAR_QUANTITY = 0.1, 0.3, 3.0


class Optimum(NamedTuple):
    price: float
    volume: float
    seller_profit: float

    def __str__(self) -> str:
        return f"price {self.price:g}, quantity {self.volume:g}, profit {self.seller_profit:g}"


BEST = {
    "to-order": Optimum(6, 40, 160),
    "daily": Optimum(5, 50, 130),
    "two-peaks": Optimum(9, 35, 315),
    "one-at-a-time": Optimum(7, 30, 135),
    "both-at-once": Optimum(7, 30, 135),
}


class Beans(Study):
    name = "beans"
    title = "The bean market: where a derivative follower finds the best price, and where not"
    scenario_name = "beans"

    def assess(self, results: Results) -> Reproduction:
        stalls = results.cases.set_index("case")["stall"]
        ends = dict(list(results.traders.groupby(results.traders["case"].map(stalls))))
        found = {
            row.stall: Optimum(
                row.collusive_price, row.collusive_volume, row.collusive_seller_profit
            )
            for row in results.benchmarks.itertuples()
        }
        claims = [
            Claim(
                "Each stall's best price and quantity are as worked out",
                WORKED,
                "\n".join(f"{stall}: {best}" for stall, best in BEST.items()),
                "the same" if found == BEST else "\n".join(map(str, found.values())),
                found == BEST,
            ),
            circles("To order, the follower circles the best price", ends["to-order"], 6, 159.9),
            circles("So it does with 60 lb made daily", ends["daily"], 5, 129.9),
            circles("From a price of 1 it stays on the lower peak", ends["two-peaks"], 3, 234.9),
            sticks_on_the_demand_curve(ends["one-at-a-time"]),
            finds_price_and_quantity(ends["both-at-once"]),
        ]
        section = Section("Where the follower ends", tables=[_table(ends, found)])
        profits = (f"{row[3]} of {row[5]} ({row[0]})" for row in section.tables[0].rows)
        answer = f"Of the best profit at each stall, the follower earns {in_a_row([*profits])}."
        return Reproduction(results, claims, [section], stalls.index.tolist(), answer=[answer])


def circles(claim: str, ends: pd.DataFrame, price: float, profit_a_step_away: float) -> Claim:
    near = ((ends["offer"] - price).abs() <= STEP) & (ends["profit"] >= profit_a_step_away)
    return Claim(
        claim,
        WORKED,
        f"every run within {STEP:g} of {price:g}, earning at least {profit_a_step_away:g}",
        f"{near.sum()} of {len(ends)} runs; mean profit {ends['profit'].mean():.2f}",
        bool(near.all()),
    )


def _near_the_best(ends: pd.DataFrame) -> pd.Series:
    best = BEST["both-at-once"]
    price_is_near = (ends["offer"] - best.price).abs() <= NEAR_PRICE
    return price_is_near & ((ends["made"] - best.volume).abs() <= NEAR_QUANTITY)


def sticks_on_the_demand_curve(ends: pd.DataFrame) -> Claim:
    on_the_curve = (ends["made"] - (100 - 10 * ends["offer"])).abs() <= NEAR_QUANTITY
    stuck = on_the_curve & ~_near_the_best(ends)
    return Claim(
        "Moving price and quantity one at a time, it sticks on the demand curve",
        "worked: there, a move along either axis alone loses",
        f"most runs within {NEAR_QUANTITY:g} of the curve, and not near the best",
        f"{stuck.sum()} of {len(ends)} runs",
        bool(stuck.mean() > 0.5),
    )


def finds_price_and_quantity(ends: pd.DataFrame) -> Claim:
    near = _near_the_best(ends)
    return Claim(
        "Moving both at once, it ends near the best",
        "independent: 86 to 100% of starts",
        f"most runs within {NEAR_PRICE:g} of price 7 and {NEAR_QUANTITY:g} of quantity 30",
        f"{near.sum()} of {len(ends)} runs",
        bool(near.mean() > 0.5),
    )


def _table(ends: dict[str, pd.DataFrame], best: dict[str, Optimum]) -> TextTable:
    rows = []
    for stall, optimum in best.items():
        means = (Estimate.of(ends[stall][column]) for column in ("offer", "made", "profit"))
        cells = [with_margin(each.mean, each.margin) for each in means]
        rows.append([stall, *cells, figure(optimum.price), figure(optimum.seller_profit)])
    header = ["Stall", "Price", "Made", "Profit", "Best price", "Best profit"]
    return TextTable("", header, rows, "Means across runs ± their 95% margins of error.")
