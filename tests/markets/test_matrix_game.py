import itertools

import nashpy
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import benchmarks_of, game, play_round, refusal
from toys import batch_of

import acesim


def equilibria(*tables):
    """Each as the players' vectors of probabilities; and whether the game is degenerate."""
    found, strategies = benchmarks_of(game(*tables)), []
    for each in found["pure_equilibria"] + found["mixed_equilibria"]:
        mixes = [{own: 1} if isinstance(own, str) else own for own in each["play"].values()]
        pairs = zip(mixes, np.shape(tables[0]), strict=True)
        strategies.append([[mix.get(chr(97 + a), 0) for a in range(n)] for mix, n in pairs])
    return strategies, found["degenerate"]


def assert_no_regret(row, column, strategies):
    assert strategies
    for x, y in strategies:
        assert (sum(x), sum(y)) == pytest.approx((1, 1))
        assert (row @ y).max() - x @ row @ y < 1e-9
        assert (x @ column).max() - x @ column @ y < 1e-9


@pytest.mark.parametrize(
    ("name", "pure", "mixed"),
    [
        ("prisoners-dilemma", [["D", "D"]], None),
        ("chicken", [["swerve", "straight"], ["straight", "swerve"]], [0.9, 0.1]),
        ("stag-hunt", [["stag", "stag"], ["hare", "hare"]], [0.75, 0.25]),
        ("matching-pennies", [], [0.5, 0.5]),
        ("rock-paper-scissors", [], [1 / 3] * 3),
        ("shapley", [], [1 / 3] * 3),
    ],
)
def test_the_shipped_games(name, pure, mixed):
    found = benchmarks_of(acesim.load(name))
    assert [list(each["play"].values()) for each in found["pure_equilibria"]] == pure
    mixes = [list(own.values()) for e in found["mixed_equilibria"] for own in e["play"].values()]
    assert mixes == ([pytest.approx(mixed)] * 2 if mixed else [])


def test_a_zero_sum_game_that_trips_support_enumeration():
    row = np.array([[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, -1], [-1, 1, 1, 0]])
    assert_no_regret(row, -row, equilibria(row, -row)[0])


def test_a_degenerate_game_is_flagged():
    row, column = np.array([[-3, 3], [-3, 5]]), np.array([[2, 7], [4, 2]])
    strategies, degenerate = equilibria(row, column)
    assert degenerate
    # Against a, the row player is indifferent. The column player keeps to a up to 2/7.
    assert strategies == [[[0, 1], [1, 0]], [pytest.approx([2 / 7, 5 / 7]), [1, 0]]]
    assert "degenerate" in acesim.run(game(row, column)).manifest["cases"][0]["notes"][0]


@given(st.integers(2, 5), st.integers(2, 5), st.integers(0, 10**6), st.sampled_from([1e-6, 1, 1e9]))
@settings(max_examples=40)
def test_games_without_ties_have_the_equilibria_that_nashpy_finds(rows, columns, seed, scale):
    row, column = np.random.default_rng(seed).normal(size=(2, rows, columns))
    ours, degenerate = equilibria(row * scale, column * scale)
    theirs = list(nashpy.Game(row, column).vertex_enumeration())
    assert not degenerate
    assert len(ours) % 2 == 1
    rounded = [{tuple(np.concatenate(pair).round(6) + 0) for pair in e} for e in (ours, theirs)]
    assert rounded[0] == rounded[1]


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 10**6))
@settings(max_examples=60)
def test_games_full_of_ties_get_only_true_equilibria_and_at_least_one(rows, columns, seed):
    row, column = np.random.default_rng(seed).integers(3, size=(2, rows, columns))
    assert_no_regret(row, column, equilibria(row, column)[0])


@given(st.lists(st.integers(1, 3), min_size=3, max_size=4), st.integers(0, 10**6))
@settings(max_examples=30)
def test_payoffs_and_pure_equilibria_of_several_players(shape, seed):
    tables = np.random.default_rng(seed).integers(4, size=(len(shape), *shape))
    cells = list(itertools.product(*map(range, shape)))
    stable = [
        [chr(97 + action) for action in cell]
        for cell in cells
        if all(
            table[cell] >= table[(*cell[:player], other, *cell[player + 1 :])]
            for player, table in enumerate(tables)
            for other in range(shape[player])
        )
    ]
    found = benchmarks_of(game(*tables))
    assert [list(each["play"].values()) for each in found["pure_equilibria"]] == stable
    assert found["mixed_equilibria"] is None
    outcome = play_round(batch_of(game(*tables), range(len(cells))), np.transpose(cells))
    assert np.array_equal(outcome.payoffs, tables.reshape(len(shape), -1))


def test_measures_name_players_and_actions_as_typed():
    rules = {
        "rules.c": {"type": "fixed", "action": "C"},
        "rules.d": {"type": "fixed", "action": "D"},
    }
    players = {"players.row.rule": "c", "players.column.rule": "d"}
    results = acesim.run(acesim.load("prisoners-dilemma", rules | players | {"rounds": 3}))
    expected = {"payoff": 2.5, "equilibrium_play": 0, "row earns": 0, "column earns": 5}
    expected |= {"row plays C": 1, "column plays C": 0, "regret": 0.5, "largest_regret": 1}
    assert results.runs.iloc[0][list(expected)].to_dict() == expected
    assert results.measures["row plays C"].label == "row plays C"
    assert results.references("row earns") == {"Nash": 1}


def test_numbered_actions_suit_a_derivative_follower():
    own = np.tile([[0], [1], [2], [1], [0]], 5)
    scenario = game(own, own.T, rule="derivative-follower", rounds=40, actions=[1, 2, 3, 4, 5])
    assert acesim.run(scenario).runs["payoff"][0] == 1.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"market.payoffs": [[3, 0], [5, 1]]},
            "payoffs[1][1] must be a list of 2: one for each player",
        ),
        ({"market.payoffs": [[[3, 3], [0, 5]], [[5, 0]]]}, "payoffs[2] must be a list of 2"),
        (
            {"market.payoffs": [[[3, 3], [0, "5"]], [[5, 0], [1, 1]]]},
            "payoffs[1][2][2] must be a number",
        ),
        ({"market.payoffs": [[[3, 3], [0, np.nan]], [[5, 0], [1, 1]]]}, "must be a number"),
        ({"market.actions": ["C", "D", "E"]}, "one for each action of player 1"),
        ({"market.actions": ["C", "C"]}, "lists an action twice"),
        ({"market.actions": ["C", 1]}, "all numbers, or all short names"),
        ({"market.actions": [["C", "D"], "C"]}, "one such list for each player"),
        ({"players.count": 2}, "the payoffs are for 2 players, but there are 4"),
    ],
)
def test_bad_input(keys, message):
    assert message in refusal(acesim.load, "prisoners-dilemma", keys)
