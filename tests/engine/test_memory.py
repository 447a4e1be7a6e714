"""What is observed, when a run is stable, and greedy play."""

import numpy as np
import pandas as pd
import pytest
from support import auction, beans, game, play_round, refusal
from toys import batch_of, toy

import acesim
from acesim import Need

QUICK = {
    "rules.algorithm.exploration_decay": 3e-3,
    "market.prices.count": 4,
    "rules.algorithm.initial_value": 0,
    "stop_when_stable": 300,
    "rounds": 20_000,
    "record_every": 100,
    "average_last": 60,
    "runs": 12,
}


def test_the_state_is_everyones_last_actions_oldest_first():
    batch = batch_of(game(*np.zeros((2, 2, 3)), observation="last-actions", memory=2), range(900))
    assert len(set(batch.observer.discrete_state(batch.market)[0])) == 36
    for actions in ([1, 1], [1, 2], [0, 1]):
        play_round(batch, actions)
    assert set(batch.observer.discrete_state(batch.market).ravel()) == {
        (1 * 3 + 2) * 6 + (0 * 3 + 1)
    }


def test_the_last_price_is_the_nearest_level_and_no_trade_is_a_state_of_its_own():
    keys = {"span": 10, "offers": 11, "observation": "last-price", "price_levels": 3}
    batch = batch_of(auction([(1, 10)], [(1, 20)], "random", **keys), range(4))
    play_round(batch, [[2, 6, 10, 0], [0, 4, 8, 1]])  # at 11, 15 and 19; and none
    assert batch.observer.discrete_state(batch.market)[1].tolist() == [0, 1, 2, 3]


def test_a_markets_own_state_comes_before_what_is_remembered():
    batch = batch_of(toy({"type": "corridor", "observation": "last-actions"}, ["random"]))
    play_round(batch, [1])
    assert batch.observer.discrete_state(batch.market)[0, 0] == 1 * 2 + 1


def test_any_rule_with_a_greedy_action_stops_once_that_has_held():
    results = acesim.run(beans(rule="best-response", rounds=99, top={"stop_when_stable": 7}))
    assert results.runs[["last_round", "stable", "rounds_to_stable"]].values.tolist() == [[8, 1, 1]]


def test_a_run_that_hits_the_cap_is_marked():
    scenario = beans(rule="derivative-follower", rounds=50, top={"stop_when_stable": 7})
    results = acesim.run(scenario, out="out")
    assert results.runs[["last_round", "stable"]].values.tolist() == [[50, 0]]
    assert results.runs["rounds_to_stable"].isna().all()
    assert "1 run(s) hit the cap" in (results.folder / "report.html").read_text(encoding="utf-8")


def test_a_rule_that_cannot_say_when_it_changes_is_refused():
    assert "does not say when" in refusal(toy, "bandit", ["replay"], stop_when_stable=5)


def test_each_run_stops_on_its_own_whatever_its_batch_and_is_measured_on_its_last_rounds():
    scenario = acesim.load("calvano", QUICK)
    together, apart = acesim.run(scenario), acesim.run(scenario, workers=2, out="out", report=False)
    for name in ("runs", "traders", "greedy_play"):
        pd.testing.assert_frame_equal(
            getattr(together, name), getattr(apart, name), check_exact=True, check_dtype=False
        )
    runs = together.runs
    assert runs["last_round"].nunique() == 12
    assert (runs["last_round"] == runs["rounds_to_stable"] + 300).all()
    model = acesim.MarketModel(scenario, run=5)
    model.run_model()
    prices = model.datacollector.get_model_vars_dataframe()["price"]
    assert (len(prices), prices.tail(60).mean()) == pytest.approx(
        tuple(runs.loc[5, ["last_round", "price"]])
    )


class ByState(acesim.Rule):
    """Plays the action that it lists for each state."""

    name = "by-state"
    needs = frozenset({Need.DISCRETE_STATE})

    class Parameters(acesim.Rule.Parameters):
        actions: tuple[int, ...]

    def choose(self, observation):
        return np.take(self.parameters.actions, observation.discrete_state)

    greedy = choose

    def learn(self, feedback):
        pass


def duopoly(*actions, **top):
    """Prices 2 and 6 at a cost of 0. Sharing pays 80 or 120, and undercutting 160."""
    rule, sellers = {"type": "by-state", "actions": actions}, [{"cost": 0, "count": 2}]
    return acesim.run(beans(sellers, rule, 3, 8, top, prices=[2, 6], observation="last-actions"))


def test_a_strategy_that_punishes_for_one_round():
    results = duopoly(1, 0, 0, 1, deviator="seller-2")
    names = [
        "cycle_length",
        "cycle_price",
        "cycle_profit_gain",
        "rival_response",
        "returns_to_cycle",
    ]
    assert results.runs[names].drop_duplicates().values.tolist() == [[1, 6, 1, -4, 1]]
    assert results.runs["deviation_gain"][0] == (40 - 40) / 25
    path = results.greedy_play.query("run == 0 and after_deviation")
    assert path["offer"].tolist()[:8] == [6, 6, 6, 2, 2, 2, 6, 6]
    assert path.query("forced")[["step", "trader"]].values.tolist() == [[1, "seller-2"]]
    deviator, rival = results.plot("deviation").lines[:2]
    assert (deviator.get_ydata()[:4].tolist(), rival.get_ydata()[:4].tolist()) == (
        [6, 2, 2, 6],
        [6, 6, 2, 6],
    )


def test_a_high_price_that_is_only_a_failure_to_learn_shows_no_response():
    run = duopoly(1, 1, 1, 1).runs.iloc[0]
    assert (run["cycle_profit_gain"], run["rival_response"], run["deviation_gain"]) == (
        1,
        0,
        40 / 25,
    )


def test_a_cycle_is_measured_once_round():
    results = duopoly(1, 1, 1, 0)
    assert results.runs[["cycle_length", "cycle_price"]].drop_duplicates().values.tolist() == [
        [2, 4]
    ]
    assert len(results.greedy_play.query("not after_deviation")) == 8 * 2 * 2
