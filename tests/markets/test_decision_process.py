import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import benchmarks_of, play_round, refusal
from toys import batch_of

import acesim

CHAIN = [[0.95, 0.05], [0.03, 0.97]]


def cliff(rule="random", rounds=1, **market):
    market = {"type": "cliff-walk", **market}
    return acesim.Scenario(rounds=rounds, runs=1, market=market, players=[{"rule": rule}])


def random_process(seed):
    draws = np.random.default_rng(seed)
    return draws.dirichlet(np.ones(3), size=(2, 3)), draws.normal(size=(2, 3))


def test_the_worked_chain():
    assert acesim.n_step_distribution(CHAIN, [0.6, 0.4]) == pytest.approx([0.582, 0.418])
    assert acesim.n_step_distribution(CHAIN, [1, 0], 1000) == pytest.approx([0.375, 0.625])
    assert acesim.stationary_distribution(CHAIN) == pytest.approx([0.375, 0.625])
    assert acesim.stationary_distribution([[0, 1], [1, 0]]) == pytest.approx([0.5, 0.5])


def test_a_chain_that_cannot_be_used_says_why():
    assert "it is transposed" in refusal(acesim.stationary_distribution, np.transpose(CHAIN))
    message = refusal(acesim.stationary_distribution, [[0.5, 0.4], [0.2, 0.8]])
    assert message == "row 1 of the matrix sums to 0.9, not 1"
    assert "several stationary" in refusal(acesim.stationary_distribution, np.eye(2))
    assert "2 probabilities" in refusal(acesim.n_step_distribution, CHAIN, [1, 1])


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.95]))
@settings(max_examples=25)
def test_both_iterations_find_the_best_of_all_policies(seed, discount):
    transitions, rewards = random_process(seed)
    worth = {
        policy: np.linalg.solve(
            np.eye(3) - discount * transitions[policy, range(3)], rewards[policy, range(3)]
        )
        for policy in itertools.product(range(2), repeat=3)
    }
    best = max(worth, key=lambda policy: worth[policy].sum())
    for solve in (acesim.value_iteration, acesim.policy_iteration):
        values, policy, _ = solve(transitions, rewards, discount)
        assert (tuple(policy), values) == (best, pytest.approx(worth[best], rel=1e-9))


@given(st.integers(0, 10**6))
@settings(max_examples=15)
def test_backward_induction_equals_a_plain_recursion(seed):
    transitions, rewards = random_process(seed)

    def value(state, left):
        ahead = [value(other, left - 1) for other in range(3)] if left > 1 else [0] * 3
        return max(rewards[a, state] + 0.9 * transitions[a, state] @ ahead for a in range(2))

    expected = [[value(state, left) for state in range(3)] for left in (3, 2, 1)]
    found = acesim.backward_induction(transitions, rewards, 3, 0.9).values
    assert found == pytest.approx(np.array(expected))


def test_the_cliffs_worked_values():
    found = benchmarks_of(cliff())
    assert (found["episode_length"], found["episode_return"]) == (13, -12)
    assert found["values"]["row 3 column 1"] == pytest.approx(-(1 - 0.9**11) / 0.1)
    assert found["policy"]["row 4 column 1"] == "up"
    assert benchmarks_of(cliff(columns=10, goal_reward=100, discount=1))["discounted_return"] == 90
    assert benchmarks_of(cliff(horizon=3, discount=1))["discounted_return"] == -3


def test_an_episode_ends_at_the_goal_the_cliff_or_the_horizon_and_starts_again():
    batch = batch_of(cliff(horizon=14))
    for path, total, cut_short in (
        ([0, *[3] * 11, 1], -12, False),
        ([3], -100, False),
        ([2] * 14, -14, True),
    ):
        *before, last = (play_round(batch, [action]) for action in path)
        assert not any(each.terminated[0] or each.truncated[0] for each in before)
        assert (last.tallies[1, 0], last.truncated[0], last.terminated[0]) == (
            total,
            cut_short,
            not cut_short,
        )
        assert batch.market.place[0, 0] == 36


def test_states_are_visited_as_the_chain_says_and_a_closed_action_acts_as_an_open_one():
    keys = {"players.rule": "fixed", "rounds": 2000, "average_last": 1900, "runs": 50}
    reward = acesim.run(acesim.load("machine", keys)).summary.iloc[0]
    # Always "run", and so "service" when broken: the shares of time are 24 : 18 : 12.
    expected = (24 * 10 + 18 * 6 - 12 * 8) / 54
    assert reward["mean"] == pytest.approx(expected, abs=4 * reward["sd"] / 50**0.5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"market.states": ["a", "b"]}, "a row for each of the 2 states"),
        ({"market.rewards": [[1, 2], [3, 4]]}, "rewards must be [action][state], 2 by 3"),
        ({"market.terminal": ["brokn"]}, 'no state "brokn"; did you mean "broken"'),
        ({"market.terminal": ["good"]}, "cannot start in a terminal state"),
        ({"market.transitions": [[[1, 1, 1], [0, 0, 0], [0, 0, 0]]] * 2}, "it is transposed"),
        ({"market.transitions": [[[1, 0, 0], [1, 0, 0], [0, 0, 0]]] * 2}, "state 3 has no open"),
        ({"market.discount": 1}, "the values do not settle"),
        ({"players.count": 2}, "has one player"),
        ({"market.observation": "last-price"}, "has no price to observe"),
    ],
)
def test_bad_input(keys, message):
    assert message in refusal(acesim.load, "machine", keys)
