"""Round robins, and the evolutionary tournament."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from support import game, refusal

import acesim

PAYS = {(1, 1): 3, (1, 0): 0, (0, 1): 5, (0, 0): 1}


def tournament(*rules, **keys):
    players = [{"rule": rule} for rule in rules]
    return acesim.load("axelrod", {"players": players, "sweep": {}, "runs": 1, **keys})


def scores(results):
    return results.matches.set_index(["entry", "opponent"])["mean"]


def by_hand(own, other, moves):
    replies = [dict(zip(PAYS, map(int, bits[1:]), strict=True)) for bits in (own, other)]
    last, total = (int(own[0]), int(other[0])), 0
    for _ in range(moves):
        total += PAYS[last]
        last = replies[0][last], replies[1][last[::-1]]
    return total


@settings(max_examples=10)
@given(st.lists(st.integers(0, 31), min_size=2, max_size=5, unique=True))
def test_five_bit_strings_score_what_a_plain_loop_gives(numbers):
    entries = [f"{number:05b}" for number in numbers]
    results = acesim.run(tournament(*entries, rounds=11))
    expected = {(a, b): by_hand(a, b, 11) / 11 for a in entries for b in entries}
    assert scores(results).to_dict() == pytest.approx(expected)
    for entry in entries:
        mean = np.mean([expected[entry, other] for other in entries])
        assert results.runs[f"{entry} scores"].item() == pytest.approx(mean)
        assert results.ranking.set_index("entry")["mean"][entry] == pytest.approx(mean)


def test_the_order_of_the_actions_does_not_say_which_is_to_cooperate():
    swapped = {"market.actions": ["D", "C"], "market.payoffs": [[[1, 1], [5, 0]], [[0, 5], [3, 3]]]}
    found = scores(acesim.run(tournament("tit-for-tat", "defector", **swapped))) * 200
    assert found.tolist() == pytest.approx([600, 199, 204, 200])


def test_noise_flips_each_move_by_its_chance():
    results = acesim.run(tournament("cooperator", "defector", runs=200, **{"market.noise": 0.1}))
    # 0.9 × 0.1 × (3 + 1) + 0.1² × 5, and 0.81 × 3 + 0.09 × 5 + 0.01
    assert scores(results)["cooperator", "defector"] == pytest.approx(0.41, abs=0.02)
    assert scores(results)["cooperator", "cooperator"] == pytest.approx(2.89, abs=0.02)


def test_noise_picks_any_other_action_evenly():
    runs = acesim.run(
        game(*np.zeros((2, 3, 3)), rule="fixed", rounds=500, runs=400, noise=0.3)
    ).runs
    shares = [runs[f"player-1 plays {action}"].mean() for action in "abc"]
    assert shares == pytest.approx([0.7, 0.15, 0.15], abs=0.01)


def test_generous_tit_for_tat_lets_a_third_of_defections_pass():
    found = scores(acesim.run(tournament("generous-tit-for-tat", "defector", runs=200)))
    assert found["generous-tit-for-tat", "defector"] == pytest.approx(199 / 200 * 2 / 3, abs=0.01)


def test_shares_grow_in_proportion_to_scores():
    shares = acesim.run(tournament("cooperator", "defector", runs=2)).shares
    own = shares[shares["entry"] == "cooperator"]
    # 1.5 against 3; then 1 against 7/3.
    assert own["share"][:3].tolist() == pytest.approx([1 / 2, 1 / 3, 3 / 17])
    assert own["ci_low"].tolist() == pytest.approx(own["share"].tolist())


def test_scores_below_zero_are_measured_from_the_lowest_payoff():
    years = [[[-2, -2], [-5, 0]], [[0, -5], [-4, -4]]]
    shares = acesim.run(tournament("cooperator", "defector", **{"market.payoffs": years})).shares
    assert shares["share"][2] == pytest.approx(1 / 3)


def test_a_learner_sees_its_own_match_alone_and_learns_each_apart():
    keys = {"market.observation": "last-actions", "rounds": 6000, "average_last": 200, "runs": 10}
    keys["rules.q"] = {"type": "q-learning", "exploration_decay": 1e-3}
    seats = acesim.run(tournament("q", "tit-for-tat", "cooperator", **keys)).traders
    found = seats.groupby("trader")["profit"].median()
    assert found[["q v tit-for-tat", "q v cooperator"]].tolist() == pytest.approx([3, 5], abs=0.1)


def test_without_twins_equal_scores_share_a_rank_and_there_are_no_shares():
    results = acesim.run(
        tournament("grudger", "grudger", "defector", **{"tournament.twins": False}), out="out"
    )
    assert results.ranking[["rank", "entry"]].values.tolist() == [
        [1, "grudger (1)"], [1, "grudger (2)"], [3, "defector"],
    ]  # fmt: skip
    assert (len(results.matches), len(results.shares)) == (6, 0)
    assert pd.read_csv("out/ranking.csv")["mean"].tolist() == pytest.approx([1.9975, 1.9975, 1.02])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"market.payoffs": [[[3, 3], [0, 5]], [[4, 0], [1, 1]]]}, "must be symmetric"),
        ({"tournament.noise": 0.1}, "belongs in [market]"),
        ({"players": [{"rule": "defector"}]}, "from 2 to the limit of 100"),
        ({"players.count": 51}, "not 102"),
        ({"rules.x": {"type": "five-bits", "bits": "1102"}}, "five digits"),
    ],
)
def test_refusals(keys, message):
    assert message in refusal(tournament, "cooperator", "defector", **keys)


def test_only_a_matrix_game_has_a_tournament():
    assert 'needs a "matrix-game"' in refusal(acesim.load, "cournot", {"tournament": {}})
