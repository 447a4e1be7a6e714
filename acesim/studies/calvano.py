"""Calvano, Calzolari, Denicolò and Pastorello (2020): Q-learning firms learn to collude."""

from acesim.analysis.as_text import with_margin
from acesim.base.estimate import Estimate
from acesim.report.text import Section
from acesim.results.results import Results
from acesim.studies.study import Claim, Expected, Reproduction, Study, agrees

PAPER = "published: Calvano, Calzolari, Denicolò and Pastorello, 2020"
PACKAGE = "published: the authors' replication package"
PRICES = {"Nash": 1.47293, "Collusive": 1.92498}


PROFIT_GAIN, MILLIONS_OF_ROUNDS = Expected(0.849, 0.112, 1000), Expected(1.751, 0.293, 1000)

METHOD = (
    "A run ends once no firm's best action in any state has changed for 100,000 rounds, and is "
    "measured on the cycle that greedy play then reaches. From that cycle the first firm is forced "
    "to play its best reply for one round."
)


class Calvano(Study):
    name = "calvano"
    title = "Calvano, Calzolari, Denicolò and Pastorello (2020): algorithmic collusion"
    scenario_name = "calvano"

    def assess(self, results: Results) -> Reproduction:
        runs, theory = results.runs, results.references("price")
        response, returns = (Estimate.of(runs[n]) for n in ("rival_response", "returns_to_cycle"))
        claims = [
            Claim(
                "The Nash and the monopoly price",
                PACKAGE,
                " and ".join(map(str, PRICES.values())),
                " and ".join(f"{theory[name]:.5f}" for name in PRICES),
                all(round(theory[name], 5) == price for name, price in PRICES.items()),
            ),
            Claim(
                "Every run becomes stable",
                PAPER,
                f"all {len(runs):,}",
                f"{runs['stable'].sum():,.0f}",
                bool(runs["stable"].all()),
            ),
            agrees("The profit gain", PACKAGE, Estimate.of(runs["cycle_profit_gain"]), PROFIT_GAIN),
            agrees(
                "Millions of rounds before the stable window",
                PACKAGE,
                Estimate.of(runs["rounds_to_stable"] / 1e6),
                MILLIONS_OF_ROUNDS,
            ),
            Claim(
                "After one firm undercuts, its rival cuts its price too",
                PAPER,
                "a change whose 95% interval is below 0",
                with_margin(response.mean, response.margin),
                response.ci_high < 0,
            ),
            Claim(
                "Prices then return",
                PAPER,
                "to the same cycle within 25 rounds, in most runs",
                f"in {returns.mean:.0%}",
                returns.mean > 0.5,
            ),
        ]
        gain = Estimate.of(runs["cycle_profit_gain"])
        answer = (
            f"The firms' profit gain is {with_margin(gain.mean, gain.margin)}, where 0 is the Nash "
            f"profit and 1 the monopoly's; the paper has {PROFIT_GAIN.mean}. When one undercuts, "
            f"its rival's price changes by {with_margin(response.mean, response.margin)}."
        )
        return Reproduction(results, claims, [Section("Method", [METHOD])], [0], answer=[answer])
