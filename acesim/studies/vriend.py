"""Vriend (2000): one algorithm, and two outcomes, by whom a firm learns from."""

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section
from acesim.results.results import Results
from acesim.studies.study import Claim, Reproduction, Study

PAPER = "published: Vriend, 2000; direction only"
WHY = (
    "A firm that makes more than its rivals lowers their profits more than its own, as long as the "
    "price is above cost. So copying the most profitable firm leads to the competitive output, "
    "while comparing one's own trials does not. Demand is linear here, which the paper's is not."
)


class Vriend(Study):
    name = "vriend"
    title = "Vriend (2000): individual and social learning in a Cournot market"
    scenario_name = "vriend"

    def assess(self, results: Results) -> Reproduction:
        theory, claims = results.references("volume"), []
        middle = (theory["Nash"] + theory["Competitive"]) / 2
        for learning, near, far, side in (
            ("social", "Competitive", "Nash", "above"),
            ("individual", "Nash", "Competitive", "below"),
        ):
            runs = results.runs[results.runs["rules.firm.learning"] == learning]
            output = Estimate.of(runs["volume"])
            claims.append(
                Claim(
                    f"Under {learning} learning, output ends nearer {theory[near]:g} ({near}) "
                    f"than {theory[far]:g} ({far})",
                    PAPER,
                    f"a 95% interval {side} {middle:g}",
                    with_margin(output.mean, output.margin),
                    output.ci_low > middle if side == "above" else output.ci_high < middle,
                )
            )
        return Reproduction(results, claims, [Section("Why", [WHY])], [0, 1])
