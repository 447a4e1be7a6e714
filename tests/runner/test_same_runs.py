"""Run i is the same run, however it is played."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import electricity, write
from toys import batch_of

import acesim

ROUNDS = 1000
VARIANTS = {
    "modified": {},
    "original, large, uniform": {
        "rules__learner__type": "roth-erev",
        "sellers__count": 10,
        "market__pricing": "uniform",
        "rounds": 100,
    },
    "boltzmann, mixed, pro rata": {
        "rules__learner__choice": "gibbs-boltzmann",
        "rules__learner__cooling": 0.99,
        "buyers__factory__rule": "random",
        "sellers__gas__offers": 7,
        "sellers__capacity": 3.3,
        "market__ties": "pro-rata",
        "rounds": 100,
    },
    "rescaled often": {"rules__learner__recency": 0.9, "market__offers": 3, "rounds": 200},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_mesa_a_batch_of_one_a_batch_of_500_and_two_workers_make_the_same_offers(variant):
    scenario = electricity(**{"rounds": ROUNDS, **VARIANTS[variant]}, runs=500, record=["traders"])
    rounds, watched = scenario.cases[0].rounds, [0, 1, 249, 250, 499]
    wide = batch_of(scenario, range(500))
    expected = np.array([wide.step().details[:, :, watched] for _ in range(rounds)])
    stored = acesim.run(scenario, workers=2).trader_series
    for column, run in enumerate(watched):
        alone = batch_of(scenario, [run])
        model = acesim.MarketModel(scenario, run=run)
        model.run_model()
        tables = [model.datacollector.get_agent_vars_dataframe(), stored[stored["run"] == run]]
        own = expected[..., column].transpose(0, 2, 1).reshape(-1, 3)
        for table in tables:
            assert np.array_equal(table[["offer", "quantity", "profit"]], own)
        assert np.array_equal(
            [alone.step().details[..., 0] for _ in range(rounds)], expected[..., column]
        )


def test_ten_runs_differ_and_are_the_same_ten_every_time():
    ten = acesim.run(electricity(runs=10))
    assert ten.traders.groupby("run")["offer"].sum().nunique() == 10
    others = [(10, 1), (10, 2), (500, 1), (501, 2)]
    for other in (acesim.run(electricity(runs=runs), workers=n) for runs, n in others):
        for name in ("runs", "traders", "series", "trader_series", "learned"):
            first_ten = getattr(other, name).query("run < 10")
            pd.testing.assert_frame_equal(first_ten, getattr(ten, name), check_exact=True)
    reseeded = acesim.run(electricity(runs=10, seed=1))
    assert not reseeded.runs["price"].dropna().isin(ten.runs["price"]).any()


SCRIPT = """
import sys
import acesim

class Highest(acesim.Rule):
    name = "highest"

    class Parameters(acesim.Rule.Parameters):
        back: int = 1

    def choose(self, observation):
        if FAULTY and self.round == 3:
            return 1 / 0
        return self.action_counts[:, None] - self.parameters.back

    def learn(self, feedback):
        pass

FAULTY = len(sys.argv) > 1
scenario = acesim.load("electricity", {"buyers.rule": "highest", "rounds": 5, "runs": 4})
print(acesim.run(scenario, workers=2).traders["offer"][:3].tolist())
"""


def test_a_rule_in_a_script_with_no_main_guard_runs_on_two_workers():
    command = [sys.executable, write("script.py", SCRIPT)]
    assert subprocess.check_output(command, text=True) == "[37.0, 17.0, 12.0]\n"
    failed = subprocess.run([*command, "faulty"], text=True, capture_output=True)
    assert failed.returncode == 1
    assert re.search(r'script.py", line \d+, in choose\n +return 1 / 0', failed.stderr)
