"""Adaline, networks with hidden layers, and deep Q-learning."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import beans, electricity, game, play_round, refusal

import acesim
from acesim.base import extras
from acesim.base.estimate import Estimate

CORNERS, AND, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], [0, 1, 1, 0]


def test_a_threshold_unit_learns_and_but_only_a_network_learns_xor():
    assert acesim.train_threshold_unit(CORNERS, AND).predict(CORNERS).tolist() == AND
    assert acesim.train_threshold_unit(CORNERS, XOR).errors.min() >= 0.25
    assert acesim.train_network(CORNERS, XOR).predict(CORNERS) == pytest.approx(XOR, abs=0.02)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sampled_from([1e-3, 1, 1e4]))
def test_adaline_reaches_the_least_squares_weights_in_any_units(seed, scale):
    draws = np.random.default_rng(seed)
    inputs = draws.uniform(5, 9, (40, 3)) * scale
    targets = 2 + inputs @ [1, -2, 0.5] / scale + draws.normal(size=40)
    rows = np.column_stack([np.ones(40), inputs])
    best = np.linalg.lstsq(rows, targets)[0]
    assert rows @ acesim.train_adaline(inputs, targets).weights == pytest.approx(
        rows @ best, abs=0.02
    )


def test_the_rule_adaline_reaches_the_least_squares_weights_of_what_it_has_seen():
    table = np.array([[3, 0], [5, 1]])
    rules = {"own": {"type": "adaline", "exploration": 1, "learning_rate_decay": 0.7}}
    scenario = game(table, table.T, observation="last-actions", noise=0.1, top={"rules": rules})
    players = [{"rule": "own"}, {"rule": "tit-for-tat"}]
    batch = acesim.Batch(scenario.updated({"players": players}).cases[0], [0])
    seen = []
    for _ in range(8000):
        features = batch.observations()[0].features.ravel()
        seen.append([batch.step().payoffs[0, 0], batch.actions[0, 0], 1, *features])
    paid, played, *inputs = np.array(seen).T
    for action in (0, 1):
        best = np.linalg.lstsq(np.array(inputs).T[played == action], paid[played == action])[0]
        assert batch.groups[0].rule.weights[0, 0, action] == pytest.approx(best, abs=0.15)


def test_one_step_of_adaline():
    rule = {"type": "adaline", "learning_rate": 0.1}
    batch = acesim.Batch(
        beans(rule=rule, prices=[2, 6, 10], observation="last-actions").cases[0], [0]
    )
    play_round(batch, [2])
    play_round(batch, [1])  # pays 160, after a price at the top of its range
    assert batch.groups[0].rule.weights[0, 0, 1].tolist() == pytest.approx([16, 16])


def test_features_name_each_remembered_round_and_serve_where_states_are_too_many():
    keys = {"rules__learner": {"type": "adaline"}, "market__observation": "last-actions"}
    batch = acesim.Batch(electricity(**keys, market__memory=2).cases[0], [0])
    play_round(batch, [29] * 9)
    play_round(batch, [0] * 8 + [29])
    assert batch.observations()[0].features[0, :, 0].tolist() == [1] * 9 + [0] * 8 + [1]
    assert batch.groups[0].rule.feature_names[::9] == ["city price, 2 rounds ago", "city price"]


def test_deep_q_finds_the_shortest_path_in_eight_runs_of_ten():
    found = 0
    for values in acesim.run("deep-cliff").learned["action_values"]:
        best = np.reshape(values, (4, 12, 4)).argmax(axis=2)
        up, down, right = 0, 1, 3
        found += best[3, 0] == up and (best[2, :11] == right).all() and best[2, 11] == down
    assert found >= 8


@pytest.mark.parametrize("rule", ["adaline", "neural-network", "deep-q"])
def test_it_beats_random_choice_in_the_auction_and_the_bean_market(rule):
    """In the auction the two cheapest sellers learn, and everyone else is random."""
    keys = {"runs": 8, "average_last": 200, "buyers.rule": "random", "sellers.rule": "random"}
    for name, scenario in (
        ("coal", acesim.load("electricity", keys)),
        ("grocer", beans([{"name": "grocer", "cost": 2}], rounds=600, runs=8)),
    ):
        profits = []
        for each in (scenario, scenario.updated({f"sellers.{name}.rule": rule})):
            traders = acesim.run(each).traders
            own = traders[traders["trader"].str.startswith(name)]
            profits.append(Estimate.of(own.groupby("run")["profit"].mean()))
        assert profits[1].ci_low > profits[0].ci_high


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(extras.MODULES, "deep", ("a_module_that_is_not_installed",))
    assert 'pip install -e ".[deep]"' in refusal(beans, rule="deep-q")
