import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import mesa
import pandas as pd
import pytest
from support import auction, cournot, electricity, game, refusal, write

import acesim
from acesim import MarketModel, Trader

TABLES = [
    "runs", "traders", "series", "trader_series", "learned", "price_duration", "gains", "summary",
    "endings",
]  # fmt: skip
PRICING = {"market.pricing": ["uniform", "discriminatory"]}
# The second action pays 1 more, whatever the rival does.
DILEMMA = [[2, 0], [3, 1]], [[2, 3], [0, 1]]


def assert_same_tables(one, other, names=TABLES):
    for name in names:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


class Idle(Trader):
    pass


class Obedient(Trader):
    def choose(self):
        return super().choose()


class Restless(Trader):
    def choose(self):
        if self.random.random() < 0.2 or self.model.measures["seller_profit"] > 300:
            return int(self.rng.integers(len(self.actions)))
        return super().choose()

    def learn(self):
        if self.model.steps % 5:
            super().learn(payoff=lambda profit: 0.5 * profit)

    def step(self):
        if self.random.random() < 0.05:
            self.change(cost=self.cost + 1)
        if self.name == "oil-2" and self.model.round == 12:
            self.remove()


class Reader(Trader):
    def choose(self):
        if self.model.round < 3:
            return 0
        return int(self.model.datacollector.model_vars["efficiency"][-2]) % len(self.actions)


def playing(action, until=10**9):
    class Playing(Trader):
        def choose(self):
            return action if self.model.round < until else super().choose()

    return Playing


@pytest.mark.parametrize("kind", [Idle, Obedient])
@pytest.mark.parametrize(
    "scenario",
    [
        electricity(regret=True, sweep=PRICING),
        game(*DILEMMA, rule="fictitious-play", rounds=90, runs=3, top={"stop_when_stable": 20}),
    ],
)
def test_a_class_that_changes_nothing_gives_the_plain_tables(scenario, kind):
    own, plain = acesim.run(scenario, trader_class=kind), acesim.run(scenario)
    if kind is Obedient and scenario.cases[0].greedy_play:
        assert own.runs["cycle_length"].isna().all()
        assert own.runs["last_round"].tolist() == plain.runs["last_round"].tolist()
        assert_same_tables(own, plain, set(TABLES) - {"runs", "summary"})
    else:
        assert_same_tables(own, plain, [*TABLES, "greedy_play"])


@pytest.mark.parametrize("kind", [Restless, Reader])
def test_each_run_is_that_of_the_model_stepped_by_hand(kind):
    scenario = electricity(sweep=PRICING, record=["traders"], runs=3, average_last=5)
    results = acesim.run(scenario, trader_class={"sellers": kind})
    for case, run in [(0, 0), (1, 2)]:
        model = MarketModel(scenario, run, case=case, trader_class={"sellers": kind})
        model.run_model()
        collected = model.datacollector.get_model_vars_dataframe()
        series = results.series.query("case == @case and run == @run").reset_index(drop=True)
        pd.testing.assert_frame_equal(series[list(collected)], collected, check_exact=True)
        last = results.trader_series.query("case == @case and run == @run and round == 30")
        profits = last.set_index("trader")["profit"]
        assert all(profits[name] == own.profit for name, own in model.traders.items())


def test_the_tables_hold_what_the_classes_played():
    sellers = [{"cost": 10, "name": "a"}, {"cost": 10, "name": "b"}]
    scenario = cournot(sellers, rounds=4, runs=2, top={"sweep": {"sellers.a.cost": [10, 20]}})
    results = acesim.run(scenario, trader_class={"sellers": playing(20), "a": playing(30)})
    assert results.runs["price"].tolist() == [100 - 30 - 20] * 4
    assert results.traders["profit"].tolist() == [30 * 40, 20 * 40] * 2 + [30 * 30, 20 * 40] * 2
    assert results.compare("sellers.a.cost", measures="price")["difference"].tolist() == [0]


def test_a_folder_resumes_and_answers_for_its_classes_alone(tmp_path):
    scenario, out, classes = electricity(), tmp_path / "out", {"sellers": Restless}
    acesim.run(scenario, runs=2, trader_class=classes, out=out, report=False)
    with ThreadPoolExecutor(2) as threads:
        more = acesim.run(scenario, trader_class=classes, out=out, executor=threads, workers=2)
    assert "unknown_code" not in more.manifest
    whole = acesim.run(scenario, trader_class=classes)
    assert_same_tables(more, whole, ["runs", "series", "summary", "endings"])
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "classes of your own: Restless" in page
    assert "In the rounds that are judged" in page
    for other in (None, {"sellers": Obedient}, {"oil": Restless}):
        assert "another scenario" in refusal(acesim.run, scenario, trader_class=other, out=out)


def test_classes_of_one_name_are_told_apart():
    one, two = playing(1), playing(2)
    choices = [one, two, {"sellers": one, "buyers": two}, {"sellers": one, "oil": two}]
    choices.append({"sellers": one, "oil": two, "buyers": two})
    hashes = [acesim.run(electricity(runs=1), trader_class=c).manifest["hash"] for c in choices]
    assert len(set(hashes)) == len(choices)
    assert acesim.run(electricity(runs=1), trader_class=playing(1)).manifest["hash"] == hashes[0]


SCRIPT = """
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import acesim

QUANTITY = 7

if __name__ == "__main__":
    scenario = acesim.load("cournot", {"rounds": 5, "runs": 2, "sellers.rule": "random"})
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        acesim.run(scenario, executor=pool)
        assert not pool.submit(eval, "'mesa' in __import__('sys').modules").result()
        assert "mesa" not in sys.modules

    class Steady(acesim.Trader):
        def choose(self):
            return self.actions.nearest(quantity=QUANTITY) + self.random.randrange(2)

    sent = acesim.run(scenario, trader_class=Steady, workers=2)
    assert sent.trader_series["action"].nunique() == 2
    assert sent.series.equals(acesim.run(scenario, trader_class=Steady).series)
"""


def test_a_scripts_class_reaches_workers_and_others_import_no_mesa(tmp_path):
    script = write(tmp_path / "script.py", SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


class Taxed(Trader):
    def learn(self):
        super().learn(payoff=lambda profit: -profit)


class Deaf(Trader):
    def learn(self):
        pass


@pytest.mark.parametrize(
    ("rule", "kind", "ending", "reason"),
    [
        ("best-response", playing(0, until=10), "equilibrium", ""),
        ("best-response", playing(0), "unknown", "In the rounds that are judged"),
        ("best-response", Taxed, "unknown", "In the rounds that are judged"),
        ("best-response", Deaf, "unknown", "In the rounds that are judged"),
        ("random", playing(0), "unknown", "No rule learns"),
        ("random", Idle, "no-learners", ""),
    ],
)
def test_an_ending_is_given_only_where_the_rules_played(rule, kind, ending, reason):
    found = acesim.run(game(*DILEMMA, rule=rule, rounds=60, runs=2), trader_class=kind).endings
    assert found["ending"].tolist() == [ending]
    assert found["advice"][0].startswith(reason)


def test_a_late_change_of_the_market_in_one_run_leaves_the_ending_unknown():
    class Late(Trader):
        def step(self):
            if self.model.round == 28 and self.model.batch.runs[0] == 1:
                self.cost += 1

    results = acesim.run(electricity(average_last=5), trader_class={"oil": Late})
    assert results.endings["ending"].tolist() == ["unknown"]
    assert set(results.gains.loc[results.gains["gain_by_band"].isna(), "run"]) == {1}


def test_deviations_are_not_played_out_without_the_classes():
    scenario = game(*DILEMMA, rule="q-learning", rounds=60, runs=2, observation="last-actions")
    results = acesim.run(scenario, trader_class=Obedient)
    assert results.endings["advice"][0].startswith("A rule looks ahead")
    assert results.greedy_play.empty


def test_a_judgement_plays_the_classes():
    sweep = {"sweep": {"market.demand.intercept": [100, 110]}}
    scenario = cournot([{"cost": 10, "count": 2}], "best-response", 10, 2, sweep)

    class Nothing(Trader):
        def choose(self):
            return 0

    found = acesim.judge(scenario, "market.demand.intercept", "volume", trader_class=Nothing)
    assert set(found.table["difference"]) == {0}
    assert set(found.table["ending"]) == {"unknown"}
    assert "equilibrium" not in found.sentence


def test_models_do_not_outlive_their_runs():
    models = weakref.WeakSet()

    class Telling(Trader):
        def step(self):
            models.add(self.model)

    acesim.run(electricity(), trader_class=Telling)
    gc.collect()
    assert not models


def test_what_cannot_be_played_is_refused():
    class Quitter(Trader):
        def step(self):
            self.model.running = False

    scenario = auction([(1, 1)], [(1, 2)], rounds=3)
    for wrong in (mesa.Agent, "Idle", {"sellers": acesim.Ewa}):
        assert "subclass of acesim.Trader" in refusal(acesim.run, scenario, trader_class=wrong)
    assert 'did you mean "sellers"' in refusal(acesim.run, scenario, trader_class={"sellrs": Idle})
    with pytest.raises(acesim.ContractError, match="only the scenario ends a run"):
        acesim.run(scenario, trader_class=Quitter)
