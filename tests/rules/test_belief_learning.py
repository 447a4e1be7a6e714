"""Best response, fictitious play and EWA."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import auction, beans, cournot, electricity, game, play_round
from toys import batch_of, toy

import acesim
from acesim.kernels.choice import boltzmann
from acesim.scenario.catalog import RULES

SHARES = st.sampled_from([0, 0.3, 0.9, 1])


def table_game(table, seed=0, **keys):
    tables = np.random.default_rng(seed).integers(0, 9, size=(2, 3, 4))
    return game(*tables, rule="own", top={"rules": {"own": table}}, **keys), tables


def after(scenario, history):
    batch = batch_of(scenario, range(history.shape[2]))
    for actions in history:
        play_round(batch, actions)
    return batch.groups[0].rule


def random_history(rounds, runs=1, seed=0):
    return np.random.default_rng(seed).integers([[3], [4]], size=(rounds, 2, runs))


@given(SHARES, SHARES, SHARES, st.sampled_from([0, 1, 5]), st.integers(0, 99))
@settings(max_examples=60)
def test_ewa_follows_its_equation(delta, phi, rho, experience, seed):
    keys = {"imagination": delta, "attraction_decay": phi, "experience_decay": rho}
    keys |= {"initial_experience": experience, "initial_attraction": 2, "sensitivity": 0.7}
    scenario, (payoffs, _) = table_game({"type": "ewa", **keys}, seed)
    history, attractions = random_history(12, seed=seed), [2.0] * 3
    for own, rival in history[:, :, 0]:
        old, experience = experience, rho * experience + 1
        for j in range(3):
            weight = delta + (1 - delta) * (j == own)
            attractions[j] = (phi * old * attractions[j] + weight * payoffs[j, rival]) / experience
    weights = np.exp(0.7 * np.array(attractions))
    chances = after(scenario, history).probabilities(None)[0, :, 0]
    assert chances == pytest.approx([*weights / weights.sum(), 0], rel=1e-9)


def test_ewa_without_imagination_has_roth_erevs_propensities():
    ewa = {"type": "ewa", "imagination": 0, "experience_decay": 0, "attraction_decay": 0.85}
    roth_erev = {"type": "roth-erev", "experimentation": 0, "recency": 0.15}
    history = random_history(60, runs=5)
    first = after(table_game(ewa | {"initial_attraction": 3})[0], history)
    second = after(table_game(roth_erev | {"initial_propensity": 3})[0], history)
    assert first.attractions == pytest.approx(second.propensities(), rel=1e-10)
    assert not batch_of(table_game(ewa)[0]).step().foregone_payoffs


def test_ewa_with_full_imagination_and_memory_ranks_actions_as_fictitious_play_does():
    ewa = {"type": "ewa", "imagination": 1, "experience_decay": 1, "attraction_decay": 1}
    for rounds in (1, 7, 60):
        history = random_history(rounds, runs=20)
        first = after(table_game(ewa)[0], history)
        second = after(table_game({"type": "fictitious-play"})[0], history)
        assert first.attractions * (rounds + 1) == pytest.approx(second.values)
        assert np.array_equal(first.greedy(None), second.greedy(None))


def test_ewa_with_equal_decays_is_weighted_fictitious_play():
    keys = {"imagination": 1, "experience_decay": 0.8, "attraction_decay": 0.8}
    scenario, (payoffs, _) = table_game({"type": "ewa", "initial_experience": 0, **keys})
    history = random_history(15)
    beliefs = np.bincount(history[:, 1, 0], 0.8 ** np.arange(14, -1, -1), 4)
    expected = payoffs @ beliefs / beliefs.sum()
    assert after(scenario, history).attractions[0, :3, 0] == pytest.approx(expected)


@pytest.mark.parametrize("rule", ["best-response", "fictitious-play"])
def test_the_best_reply_is_to_the_last_round_or_to_the_joint_frequencies(rule):
    tables = np.random.default_rng(1).normal(size=(3, 4, 2, 3))
    history = np.random.default_rng(2).integers([[4], [2], [3]], size=(9, 3, 30))
    believed = history[-1:] if rule == "best-response" else history
    expected = tables[0][:, believed[:, 1], believed[:, 2]].sum(axis=1).argmax(axis=0)
    assert np.array_equal(after(game(*tables, rule=rule), history).choose(None)[0], expected)


def test_ties_are_broken_at_random_even_if_rounding_hides_them():
    row = np.array([[0.1, 0.2], [0.3, 0], [0, 0]])
    history = np.array([[[0], [0]], [[0], [1]]]).repeat(2000, axis=2)
    chosen = after(game(row, row, rule="fictitious-play"), history).choose(None)[0]
    assert np.bincount(chosen, minlength=3) / 2000 == pytest.approx([0.5, 0.5, 0], abs=0.045)


def test_fictitious_play_goes_to_a_half_in_matching_pennies():
    keys = {"rounds": 10_000, "average_last": 10_000, "runs": 10, "record_every": 10_000}
    runs = acesim.run(acesim.load("matching-pennies", keys)).runs
    # The frequencies close in as 1 / √t.
    assert np.abs(runs[["row plays heads", "column plays heads"]] - 0.5).max(axis=None) < 0.02


def test_fictitious_play_cycles_ever_more_slowly_in_shapleys_game():
    keys = {"rounds": 5000, "runs": 10, "record": ["traders"]}
    played = acesim.run(acesim.load("shapley", keys)).trader_series.query("trader == 'row'")
    for _, run in played.groupby("run"):
        actions = run["action"].to_numpy()
        spells = np.diff(np.flatnonzero(np.diff(actions)))[-4:]
        assert (np.diff(spells) > 0).all()
        assert np.abs(np.bincount(actions) / 5000 - 1 / 3).max() > 0.05


def test_best_response_in_a_cournot_duopoly_halves_the_distance_to_nash():
    batch = batch_of(cournot([{"cost": 10, "count": 2}], "best-response"))
    play_round(batch, [14, 14])
    path = [batch.step().details[0, 0, 0] for _ in range(4)]
    assert path == [38, 26, 32, 29]


def test_proportional_choice_in_matching_pennies_has_no_negative_propensity():
    for rule in ("roth-erev", "modified-roth-erev"):
        batch = batch_of(acesim.load("matching-pennies", {"players.rule": rule}), range(20))
        for _ in range(300):
            batch.step()
            assert batch.groups[0].rule.propensities().min() >= 0


@pytest.mark.parametrize("sensitivity", [None, 0, 1, 1e15])
def test_payoffs_of_a_billion_do_not_overflow(sensitivity):
    tables = {"own": {"type": "ewa", "sensitivity": sensitivity, "imagination": 1}}
    batch = batch_of(toy({"type": "bandit", "payoffs": [-1e9, 0, 1e9]}, ["own"], tables=tables))
    batch.step()
    chances = batch.groups[0].rule.probabilities(None)[0, :, 0]
    assert chances == pytest.approx([1 / 3] * 3 if sensitivity == 0 else [0, 0, 1], abs=1e-5)


def test_logit_probabilities_are_exact_over_the_whole_range_of_exponents():
    gaps = -(np.random.default_rng(0).uniform(0, 1, 5000) ** 4) * 699
    values = np.array([[np.zeros(5000), gaps]])
    chances = boltzmann(values, np.ones((1, 5000)), np.array([2]))[0]
    assert chances[1] / chances[0] == pytest.approx(np.exp(gaps), rel=2e-15, abs=0)


def test_ewas_default_is_not_blunted_by_a_buyer_of_lost_load():
    def actions(value):
        scenario = auction([(10, 10), (10, 20), (10, 30)], [(15, value)], rounds=200, span=20)
        return acesim.run(scenario.updated({"sellers.rule": "ewa"})).trader_series["action"]

    assert actions(100).equals(actions(100_000))


LEARNERS = [r.name for r in RULES.members() if r.learns and "acesim." in r.__module__]


@pytest.mark.parametrize("rule", LEARNERS)
def test_each_rule_with_its_defaults_clearly_beats_random_at_any_scale(rule):
    """Random prices earn 88 on average, and the best earns 160."""
    chance = np.mean([(p - 2) * (100 - 10 * p) for p in np.linspace(1, 10, 91)])
    means = []
    for scale in (1, 1000, 0.001):
        scenario = beans(
            [{"cost": 2 * scale}],
            rule,
            rounds=500,
            runs=50,
            prices={"min": scale, "max": 10 * scale, "count": 91},
            demand={"type": "linear", "intercept": 100, "slope": 10 / scale},
        )
        profit = acesim.run(scenario).summary.set_index("measure").loc["seller_profit"]
        assert profit["ci_low"] / scale > chance + (160 - chance) / 3
        means.append(profit["mean"] / scale)
    assert means == pytest.approx([means[0]] * 3, rel=1e-6)


def test_a_list_of_attractions_must_fit_the_actions():
    with pytest.raises(acesim.InputError, match="initial_attraction lists 2 numbers"):
        electricity(rules__learner={"type": "ewa", "initial_attraction": [1, 2]})
