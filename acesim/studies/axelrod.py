"""Axelrod (1980): a round robin of the repeated prisoner's dilemma."""

import pandas as pd

from acesim.analysis.as_text import with_margin
from acesim.report.market_tables import market_tables
from acesim.report.text import Section
from acesim.results.results import Results
from acesim.scenario.shipped import DATA
from acesim.studies.study import Claim, Reproduction, Study

MOVES = 200
WORKED = {
    ("tit-for-tat", "defector"): (199, 204),
    ("tit-for-tat", "alternator"): (498, 503),
    ("grudger", "alternator"): (597, 107),
}
# They never defect first.
NICE = {
    *("tit-for-tat", "tit-for-two-tats", "generous-tit-for-tat"),
    *("grudger", "win-stay-lose-shift", "cooperator"),
}
FIELD = (
    "The original programs are lost, so the entries here are the classic strategies and a random "
    "player, and no winner is claimed. The claims are of the tournament without noise."
)


def _score(entry: pd.Series) -> str:
    return with_margin(entry["mean"], entry["ci_high"] - entry["mean"], decimals=3)


class Axelrod(Study):
    name = "axelrod"
    title = "Axelrod (1980): a round robin of the repeated prisoner's dilemma"
    scenario_name = "axelrod"

    def assess(self, results: Results) -> Reproduction:
        matches, ranking = (t[t["case"] == 0] for t in (results.matches, results.ranking))
        totals = (matches.set_index(["entry", "opponent"])["mean"] * MOVES).round(6)

        def of(entry: str, opponent: str) -> tuple[float, float]:
            return totals[entry, opponent], totals[opponent, entry]

        claims = [
            Claim(
                f"The totals of {pair[0]} and {pair[1]}",
                "worked: 200 moves, with payoffs 5, 3, 1 and 0",
                "{}, {}".format(*expected),
                "{:g}, {:g}".format(*of(*pair)),
                of(*pair) == expected,
            )
            for pair, expected in WORKED.items()
        ]
        library = list(pd.read_csv(DATA / "axelrod_library.csv").itertuples(index=False))
        equal = sum(of(*row[:2]) == row[2:] for row in library)
        nice = ranking["entry"].isin(NICE)
        last, best = ranking[nice].iloc[-1], ranking[~nice].iloc[0]
        claims += [
            Claim(
                "Every match between deterministic strategies",
                "independent: the Axelrod library",
                f"all {len(library)} equal",
                f"{equal} equal",
                equal == len(library),
            ),
            Claim(
                "The entries that never defect first take the top places",
                "published: Axelrod, 1980, of his own entries",
                f"the top {len(NICE)}, with 95% intervals clear of the others'",
                f"the last of them is number {last['rank']}, with {_score(last)}; "
                f"the best other has {_score(best)}",
                bool(last["ci_low"] > best["ci_high"]),
            ),
        ]
        tables = [market_tables(results, case)[0] for case in results.cases["case"]]
        return Reproduction(results, claims, [Section("The field", [FIELD], tables)], [0, 1])
