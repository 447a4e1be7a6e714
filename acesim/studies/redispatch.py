"""After Hirth and Schlecht: a market for redispatch pays firms to make congestion worse."""

from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.as_text import with_margin
from acesim.base.errors import listing
from acesim.base.estimate import Estimate
from acesim.report.text import Section, TextTable
from acesim.results.results import Results
from acesim.runner.job import Job
from acesim.studies.study import Claim, Reproduction, Study

WORKED = "worked: from the scenario's figures, which are our assumptions and not the paper's"
RULE, DESIGN = "sellers.plants.rule", "market.redispatch"
NODAL_PRICES = {"north": 30, "south": 60}
# These cost more than any price, so only gaming can earn them anything.
NEVER_NEEDED = [f"north-{cost}" for cost in range(66, 71)]
WHY = (
    "A plant that expects to be turned down can buy its output back at the northern price of 30. "
    "So it gains from selling at the zonal price, whatever its cost, and asks just over 30. A "
    "southern plant that expects 60 when it is turned up asks no less than that. The market then "
    "sells even more from the north, all of which must be undone."
)
GAMES = (
    "A rule games the market if more is redispatched than at cost, and the five northern plants "
    "that are never needed make a profit: each with a 95% interval above 0."
)


def _foreseeing(plants: list[Any]) -> dict[str, Any]:
    """Asks that make the most of the redispatch market's prices."""
    keys: dict[str, Any] = {"market.offers": 61}
    for plant in plants:
        bus, cost = plant.keys.bus, plant.keys.cost
        if cost > NODAL_PRICES["north"] if bus == "north" else cost < NODAL_PRICES["south"]:
            keys[f"sellers.{plant.name}.rule"] = bus
    asks = NODAL_PRICES | {"north": NODAL_PRICES["north"] + 1}
    return keys | {"rules": {bus: {"type": "fixed", "action": ask} for bus, ask in asks.items()}}


class Redispatch(Study):
    name = "redispatch"
    title = "After Hirth and Schlecht: gaming a market for redispatch"
    scenario_name = "redispatch"

    def _worked(self) -> list[Claim]:
        once = {"sweep": {}, "runs": 1, "rounds": 1, RULE: "truthful"}
        truthful = self.scenario().updated(once)
        plants = [own for own in truthful.cases[0].units if own.side == "seller"]
        prices = Job(truthful.updated({"market.pricing": "nodal"})).run().buses["price"].tolist()
        claims = [
            _matches("Nodal prices in the north and the south", [*NODAL_PRICES.values()], prices)
        ]
        for words, keys, expected in (
            ("at cost", {DESIGN: "cost"}, [50, 10_000, 200_000]),
            ("in a market", {DESIGN: "market"}, [50, 10_000, 300_000]),
            (
                "in a market that firms foresee",
                {DESIGN: "market"} | _foreseeing(plants),
                [60, 15_000, 450_000],
            ),
        ):
            found = Job(truthful.updated(keys)).run().runs
            figures = found.loc[0, ["price", "redispatched", "redispatch_cost"]].tolist()
            claims.append(
                _matches(
                    f"The price, and what is redispatched {words} and its cost", expected, figures
                )
            )
        return claims

    def assess(self, results: Results) -> Reproduction:
        idle = results.traders[results.traders["trader"].isin(NEVER_NEEDED)]
        profits = idle.groupby(["case", "run"])["profit"].sum().rename("idle_profit")
        by_run = results.runs.join(profits, ["case", "run"]).set_index([RULE, DESIGN, "run"])
        by_run = by_run.sort_index()
        endings, rows = results.endings.set_index([RULE, DESIGN])["ending"], []
        rules = dict.fromkeys(results.cases[RULE], False)
        for rule in rules:
            at_cost, market = (by_run.loc[rule, design] for design in ("cost", "market"))
            more = Estimate.of(market["redispatched"] - at_cost["redispatched"])
            rules[rule] = more.ci_low > 0 and Estimate.of(market["idle_profit"]).ci_low > 0
            figures = (
                market[name] for name in ("price", "redispatched", "redispatch_cost", "idle_profit")
            )
            cells = [_shown(own) for own in (*figures, at_cost["redispatched"])]
            rows.append([rule, "yes" if rules[rule] else "no", endings[rule, "market"], *cells])
        header = ["Rule", "Games it", "Ending", "Price", "Redispatched", "Cost of redispatch"]
        header += ["Profit of plants never needed", "Redispatched at cost"]
        table = TextTable("With a market for redispatch", header, rows, GAMES, text_columns=3)
        gaming, others = ([rule for rule in rules if rules[rule] == own] for own in (True, False))
        answer = [f"Firms learn to game the redispatch market under {listing(gaming)}."] * bool(
            gaming
        )
        answer += [f"The runs do not show it under {listing(others)}."] * bool(others)
        sections = [Section("Which rules learn to game it", [WHY], [table])]
        drawn = results.cases.loc[results.cases[RULE] == next(iter(gaming or rules)), "case"]
        return Reproduction(results, self._worked(), sections, drawn.tolist(), answer=answer)


def _shown(values: pd.Series) -> str:
    return with_margin((own := Estimate.of(values)).mean, own.margin)


def _matches(claim: str, expected: list[int], found: list[float]) -> Claim:
    listed = ["; ".join(f"{figure:,.10g}" for figure in own) for own in (expected, found)]
    return Claim(claim, WORKED, listed[0], listed[1], bool(np.allclose(found, expected, rtol=1e-9)))
