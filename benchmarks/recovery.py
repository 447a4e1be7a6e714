"""Whether `fit` finds the rule and the parameters that made a table. Exits with 1 if it does not.

python benchmarks/recovery.py
"""

import sys

import pandas as pd

import acesim

DATA_SETS, LEAST_COVERED = 20, 16
TRUTHS = {
    "roth-erev": {"recency": 0.15, "experimentation": 0.2, "initial_propensity": 4},
    "ewa": {
        "imagination": 0.4,
        "attraction_decay": 0.8,
        "experience_decay": 0.6,
        "sensitivity": 0.8,
    },
}


def recovers(rule: str) -> bool:
    """Each data set has 60 subjects, in pairs, who play Shapley's game for 80 rounds."""
    estimates, picked = [], 0
    for seed in range(DATA_SETS):
        keys = {"rules.true": {"type": rule, **TRUTHS[rule]}, "players.rule": "true", "seed": seed}
        size = {"runs": 30, "rounds": 80, "average_last": 1, "record": ["traders"]}
        scenario = acesim.load("shapley", keys | size)
        found = acesim.fit(
            acesim.run(scenario).trader_series, scenario, list(TRUTHS), starts=2, folds=2
        )
        estimates.append(found.estimates.query("rule == @rule"))
        picked += found.best == rule
    table = pd.concat(estimates)
    table["covered"] = table["key"].map(TRUTHS[rule]).between(table["ci_low"], table["ci_high"])
    by_key = table.groupby("key").agg(mean=("estimate", "mean"), covered=("covered", "sum"))
    print(
        f"{rule}: picked in {picked} of {DATA_SETS}\n{by_key.assign(true=pd.Series(TRUTHS[rule]))}"
    )
    return picked == DATA_SETS and by_key["covered"].min() >= LEAST_COVERED


if __name__ == "__main__":
    verdicts = [recovers(rule) for rule in sys.argv[1:] or TRUTHS]
    sys.exit(not all(verdicts))
