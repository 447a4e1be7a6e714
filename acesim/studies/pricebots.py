"""Greenwald and Kephart (1999): what pricing programs earn when most buyers compare prices."""

import math
from itertools import pairwise

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section, TextTable
from acesim.results.results import Results
from acesim.studies.study import Claim, Reproduction, Study

SOURCE = "published: Greenwald and Kephart, 1999"
PUBLISHED = {"Nash": 0.025, "Best response": 0.0515, "Followers": 0.0841, "Collusion": 0.10}
INDEPENDENT = {"Best response": 0.0515, "Followers": 0.093}
# The published figure is itself simulated, and comes with no error of its own.
TOLERANCE = 0.02

ASSUMPTIONS = [
    "Assumed: an undercut of 0.002, a revision probability of 0.02, and followers' steps of 0.01 "
    "to 0.02. The paper's buyers arrive one by one at random, which makes a follower's profit "
    "noisy; here each seller gets its expected share. So the followers' figure is not reproduced, "
    "and only its place in the order is checked.",
    "No pure Nash equilibrium exists. The Nash figure is that of the mixed one.",
]


class Pricebots(Study):
    name = "pricebots"
    title = "Greenwald and Kephart (1999): price wars and tacit collusion among pricebots"
    scenario_name = "pricebots"

    def assess(self, results: Results) -> Reproduction:
        sellers = len(results.manifest["cases"][0]["traders"]["trader"])
        theory, runs = results.references("seller_profit"), results.runs.groupby("sellers.rule")
        totals = {
            "Nash": [theory.get("Mixed Nash", math.nan)],
            "Best response": runs.get_group("best-response")["seller_profit"],
            "Followers": runs.get_group("follower")["seller_profit"],
            "Collusion": [theory["Collusive"]],
        }
        ours = {name: Estimate.of([t / sellers for t in own]) for name, own in totals.items()}
        claims = [
            earns("In the mixed Nash equilibrium", "Nash", ours, 1e-9),
            earns("Under collusion", "Collusion", ours, 1e-9),
            earns("Under best response", "Best response", ours, TOLERANCE),
            are_in_order(ours),
        ]
        sections = [Section("Profit per seller", tables=[_table(ours)])]
        sections.append(Section("Assumptions", ASSUMPTIONS))
        miss = (
            "Not reproduced, and so not claimed: Greenwald and Kephart's followers earn "
            f"{PUBLISHED['Followers']:g}, and ours {_shown(ours['Followers'])}."
        )
        answer = (
            f"A seller earns {_shown(ours['Best response'])} per round under best response, and "
            f"{_shown(ours['Followers'])} as a derivative follower. Theory gives "
            f"{ours['Nash'].mean:g} at the mixed Nash equilibrium, and "
            f"{ours['Collusion'].mean:g} under collusion."
        )
        return Reproduction(results, claims, sections, [0, 1], [miss], [answer])


def _shown(estimate: Estimate) -> str:
    return with_margin(estimate.mean, estimate.margin, decimals=4)


def earns(when: str, name: str, ours: dict[str, Estimate], tolerance: float) -> Claim:
    published = PUBLISHED[name]
    within = f", within {tolerance:.0%}" if tolerance >= 0.01 else ""
    holds = abs(ours[name].mean - published) <= tolerance * published
    claim = f"{when} a seller earns {published:g}"
    return Claim(claim, SOURCE, f"{published:g}{within}", _shown(ours[name]), holds)


def are_in_order(ours: dict[str, Estimate]) -> Claim:
    # An exact figure, or a single run, has no interval but itself.
    spans = [(e.ci_low, e.ci_high) if e.n > 1 else (e.mean, e.mean) for e in ours.values()]
    return Claim(
        "Followers earn more than best responders, and both lie between Nash and collusion",
        SOURCE,
        " < ".join(ours) + ", with intervals apart",
        ", ".join(f"{each.mean:.4f}" for each in ours.values()),
        all(lower[1] < higher[0] for lower, higher in pairwise(spans)),
    )


def _table(ours: dict[str, Estimate]) -> TextTable:
    rows = [
        [
            name,
            _shown(estimate),
            f"{PUBLISHED[name]:.4f}",
            f"{estimate.mean - PUBLISHED[name]:+z.4f}",
            f"{INDEPENDENT[name]:.4f}" if name in INDEPENDENT else "",
        ]
        for name, estimate in ours.items()
    ]
    header = ["Pricing", "Ours", "Published", "Difference", "A separate program"]
    return TextTable("", header, rows, "Simulated means are ± their 95% margins of error.")
