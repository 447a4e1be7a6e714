import itertools
from fractions import Fraction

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


def birth_and_death(up, down):
    moves = np.diag(up, 1) + np.diag(down, -1)
    return moves + np.diag(1 - moves.sum(axis=1))


def by_detailed_balance(up, down):
    weights = [Fraction(1)]
    for rise, fall in zip(up, down, strict=True):
        weights.append(weights[-1] * Fraction(rise) / Fraction(fall))
    total = sum(weights)
    return np.array([float(weight / total) for weight in weights])


def test_a_chain_that_seldom_crosses_between_its_ends():
    chain = birth_and_death([0.001] * 5 + [0.5] * 5, [0.5] * 5 + [0.001] * 4 + [0.0005])
    ends = acesim.stationary_distribution(chain)[[0, -1]]
    assert ends == pytest.approx([0.33288859, 0.66577718], abs=1e-8)
    up, down = [1e-100] * 5 + [0.5] * 5, [0.5] * 5 + [1e-100] * 4 + [0.5e-100]
    ends = acesim.stationary_distribution(birth_and_death(up, down))[[0, -1]]
    assert ends == pytest.approx([1 / 3, 2 / 3])


@given(st.integers(0, 10**6), st.integers(1, 12))
@settings(max_examples=40)
def test_rare_moves_keep_their_digits_in_any_order_of_the_states(seed, steps):
    draws = np.random.default_rng(seed)
    up, down = 0.5 * 10 ** draws.uniform(-20, 0, (2, steps))
    order = draws.permutation(steps + 1)
    found = acesim.stationary_distribution(birth_and_death(up, down)[np.ix_(order, order)])
    assert found == pytest.approx(by_detailed_balance(up, down)[order], rel=1e-11, abs=0)


@given(st.integers(0, 10**6))
@settings(max_examples=25)
def test_a_stationary_distribution_stays_and_has_nothing_where_the_chain_leaves(seed):
    chain = np.random.default_rng(seed).dirichlet(np.ones(6), size=6)
    chain[2:, :2] = 0
    chain /= chain.sum(axis=1, keepdims=True)
    found = acesim.stationary_distribution(chain)
    assert (found @ chain, found.sum()) == (pytest.approx(found), pytest.approx(1))
    assert found[:2].tolist() == [0, 0]


def test_however_rare_a_move_it_joins_two_sets():
    assert acesim.stationary_distribution([[1, 1e-300], [0, 1]]).tolist() == [0, 1]
    forked = [[1, 1e-30, 1e-30], [0, 1, 0], [0, 0, 1]]
    assert "several stationary" in refusal(acesim.stationary_distribution, forked)


def test_a_chain_that_cannot_be_used_says_why():
    assert "it is transposed" in refusal(acesim.stationary_distribution, np.transpose(CHAIN))
    message = refusal(acesim.stationary_distribution, [[0.5, 0.4], [0.2, 0.8]])
    assert message == "row 1 of the matrix sums to 0.9, not 1"
    assert "several stationary" in refusal(acesim.stationary_distribution, np.eye(2))
    assert "2 probabilities" in refusal(acesim.n_step_distribution, CHAIN, [1, 1])


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.95, 0.9999, 0.999999]))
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


@pytest.mark.parametrize("solve", [acesim.value_iteration, acesim.policy_iteration])
class TestALongWayAhead:
    @pytest.mark.parametrize("discount", [0.999, 0.9999, 1 - 1e-8, 1 - 1e-14])
    def test_a_perpetuity(self, solve, discount):
        assert solve([[[1]]], [[1]], discount).values == pytest.approx([1 / (1 - discount)], 1e-12)

    def test_a_small_gain_in_every_step_is_not_taken_for_a_tie(self, solve):
        """The first action pays more now, and leads to a state that pays nothing."""
        transitions = [[[0, 1], [1, 0]], [[1, 0], [1, 0]]]
        discount = 1 - 1e-9
        values = solve(transitions, [[2, 0], [1.0001, 0]], discount).values
        assert values[0] == pytest.approx(1.0001 / (1 - discount))

    @pytest.mark.parametrize("terminal", [[1], []])
    @pytest.mark.parametrize("chance", [1e-4, 1e-9, 1e-18])
    def test_the_wait_for_a_rare_end(self, solve, chance, terminal):
        values = solve([[[1 - chance, chance], [0, 1]]], [[1, 0]], 1, terminal).values
        assert values == pytest.approx([1 / chance, 0], rel=1e-12)

    def test_a_small_cost_for_ever_is_worse_than_a_large_one_once(self, solve):
        found = solve([np.eye(2), [[0, 1], [0, 1]]], [[-1e-7, 0], [-1, 0]], 1, [1])
        assert (found.values[0], found.policy[0]) == (-1, 1)

    def test_doing_nothing_for_ever_is_better_than_a_slow_loss(self, solve):
        slow = [[1 - 1e-6, 0, 1e-6], [0, 1 - 1e-6, 1e-6], [0, 0, 1]]
        found = solve([slow, np.eye(3)], [[-1, 1, 0], [0, 0, 0]], 1, [2])
        assert found.values == pytest.approx([0, 1e6, 0])

    def test_the_steps_of_a_climb_against_the_odds(self, solve):
        """The step up from state k takes (1 + down × the last one's time) / up."""
        times = itertools.accumulate(range(7), lambda last, _: (1 + last / 2) * 1000, initial=1000)
        chain = birth_and_death([0.001] * 8, [0.5] * 8)
        assert solve([chain], [[1] * 9], 1, [8]).values[0] == pytest.approx(sum(times), rel=1e-12)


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
