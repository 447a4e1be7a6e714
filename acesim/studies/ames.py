"""Sun and Tesfatsion's AMES test bed: generators learn to raise prices behind a congested line."""

import numpy as np

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section
from acesim.results.results import Results
from acesim.runner.job import Job
from acesim.studies.study import Claim, Expected, Reproduction, Study, agrees

PROGRAM = "independent: a separate program of our own"
STORED = f"{PROGRAM}, which agrees with a stored output of AMES"
PRICES_BY_HOUR = {0: (15.17, 35.50, 31.65, 21.05, 16.21), 17: (14.02, 78.24, 66.07, 32.61, 17.32)}
MEAN_PRICE, COST_OF_THE_DAY = 25.1763, 453_500.25
WITH_LEARNING = {
    "random offers": ("on day 1, when offers are random", Expected(65.7, 26.0, 300)),
    "AMES's defaults": ("on day 422 with AMES's defaults", Expected(66.3, 23.6, 300)),
    "scaled to profit": ("on day 1,000 with scaled parameters", Expected(143.8, 25.5, 300)),
}
METHOD = (
    "A generator's 100 actions are pairs of markups, each of ten values from 0 to 0.75. They set "
    "where its offer starts and ends. It learns from the day's profit by modified Roth-Erev, with "
    "Gibbs-Boltzmann choice. AMES's defaults are a propensity of 6,000 and a temperature of 1,000. "
    "The scaled parameters are the most that it could earn in a day, and a hundredth of that.",
    "We have seen no table of the AMES papers, so no figure with learning is a published one.",
)


class Ames(Study):
    name = "ames"
    title = "Sun and Tesfatsion's AMES test bed: market power behind a congested line"
    scenario_name = "ames"

    def _truthful(self, **keys: object) -> Results:
        truthful = {"sweep": {}, "runs": 1, "rounds": 1, "sellers.rule": "truthful"}
        return Job(self.scenario().updated(truthful | keys)).run()

    def _of_truthful_offers(self) -> list[Claim]:
        claims, day = [], self._truthful()
        for hour, expected in PRICES_BY_HOUR.items():
            found = self._truthful(rounds=hour + 1, **{"market.clearings": 1}).buses
            prices = found.sort_values("bus")["price"].round(2).tolist()
            listed = (", ".join(f"{price:.2f}" for price in own) for own in (expected, prices))
            words = f"Truthful prices at buses 1 to 5, in hour {hour}"
            claims.append(
                Claim(words, STORED, next(listed), next(listed), np.allclose(prices, expected))
            )
        price, cost = day.runs.loc[0, ["mean_bus_price", "production_cost"]]
        full = day.lines[day.lines["congested_share"] > 0]
        return [
            *claims,
            Claim(
                "The mean truthful price over buses and hours, and the day's cost",
                STORED,
                f"{MEAN_PRICE} and {COST_OF_THE_DAY:,}",
                f"{price:.4f} and {cost:,.2f}",
                (round(price, 4), round(cost, 2)) == (MEAN_PRICE, COST_OF_THE_DAY),
            ),
            Claim(
                "Under truthful offers only one line is full",
                STORED,
                "1-2, in 100% of hours",
                "; ".join(
                    f"{own.line}, in {own.congested_share:.0%} of hours"
                    for own in full.itertuples()
                ),
                full["line"].tolist() == ["1-2"]
                and bool(np.isclose(full["congested_share"].min(), 1)),
            ),
        ]

    def assess(self, results: Results) -> Reproduction:
        by_case = results.runs.groupby("learning")["mean_bus_price"]
        found = {name: Estimate.of(by_case.get_group(name)) for name in WITH_LEARNING}
        claims = self._of_truthful_offers() + [
            agrees(f"The mean price {words}", PROGRAM, found[name], expected)
            for name, (words, expected) in WITH_LEARNING.items()
        ]
        at_random, usual, scaled = (with_margin(own.mean, own.margin) for own in found.values())
        answer = (
            f"The mean price is {MEAN_PRICE:.2f} under truthful offers, and {at_random} under "
            f"random ones. With AMES's default parameters the generators learn a price of {usual}. "
            f"With parameters that are scaled to their profits, they learn {scaled}."
        )
        sections = [Section("Method", list(METHOD))]
        return Reproduction(results, claims, sections, [1, 2], answer=[answer])
