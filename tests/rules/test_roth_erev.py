from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats
from support import electricity, refusal
from toys import batch_of, toy

import acesim

RULES = ["roth-erev", "modified-roth-erev"]
CHOICES = ["proportional", "gibbs-boltzmann"]


def learner(kind, payoffs, runs=1, turns=None, **parameters):
    market = {"type": "bandit", "payoffs": payoffs, "turns": turns}
    players = ["it"] * len(turns or [1])
    batch = batch_of(toy(market, players, tables={"it": {"type": kind, **parameters}}), range(runs))
    return batch, batch.groups[0].rule


def chances(rule):
    return rule.probabilities(acesim.Observation())[0, :, 0]


def force(action):
    return lambda batch, actions: actions.fill(action)


def play_the_first_action(batch, rounds):
    for _ in range(rounds):
        batch.step(force(0))


def plain_update(kind, propensities, chosen, reward, recency, experimentation):
    """The equations as the paper prints them, in decimals, which neither overflow nor underflow."""
    others = max(len(propensities) - 1, 1)

    def gain(action, propensity):
        if action == chosen:
            return reward * (1 - experimentation)
        return (reward if kind == "roth-erev" else propensity) * experimentation / others

    return [(1 - recency) * q + gain(action, q) for action, q in enumerate(propensities)]


@pytest.mark.parametrize(
    ("kind", "expected"), [("roth-erev", [8.9, 1.9, 1.9]), ("modified-roth-erev", [8.9, 1, 1])]
)
def test_the_worked_update(kind, expected):
    batch, rule = learner(kind, [10, 0, 0], recency=0.1, experimentation=0.2, initial_propensity=1)
    batch.step(force(0))
    assert rule.propensities().ravel() == pytest.approx(expected)


shares = st.sampled_from([0, 1, 0.5, 0.99]) | st.floats(0, 1).map(lambda share: round(share, 3))


@given(
    kind=st.sampled_from(RULES),
    payoffs=st.lists(st.sampled_from([0, 0, 0, 1e-3, 1, 37.5, 1e6]), min_size=1, max_size=40),
    recency=shares,
    experimentation=shares,
    initial=st.sampled_from([0, 1e-3, 1, 4500]),
    rounds=st.sampled_from([1, 5, 60]),
)
@settings(max_examples=300)
def test_the_kernel_follows_the_plain_equation(
    kind, payoffs, recency, experimentation, initial, rounds
):
    keys = {"recency": recency, "experimentation": experimentation, "initial_propensity": initial}
    batch, rule = learner(kind, payoffs, **keys)
    plain = [Decimal(initial)] * len(payoffs)
    rates = Decimal(recency), Decimal(experimentation)
    for _ in range(rounds):
        batch.step()
        action = batch.actions.item()
        plain = plain_update(kind, plain, action, Decimal(payoffs[action]), *rates)
        total = sum(plain)
        expected = np.array([q / total if total else 1 / len(plain) for q in plain], float)
        assert chances(rule) == pytest.approx(expected, abs=1e-9)
        if total > 1e-90:
            assert rule.propensities().ravel() == pytest.approx(
                np.array(plain, float), abs=1e-9 * float(total)
            )
        # The next action is where this round's draw falls among the plain probabilities.
        draw, edges = rule.random.uniform("choice").item(), np.cumsum([0, *expected])
        proposal = rule.choose(None).item()
        assert edges[proposal] - 1e-9 <= draw <= edges[proposal + 1] + 1e-9


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("payoffs", [[0] * 8 + [5], [0] * 9])
def test_the_kernel_still_follows_it_after_many_rescalings(kind, payoffs):
    batch, rule = learner(kind, payoffs, recency=0.3, experimentation=0.6, initial_propensity=2)
    plain = [Decimal(2)] * 9
    for _ in range(3000):
        edges = np.cumsum([0, *(float(q / sum(plain)) for q in plain)])
        draw = rule.random.uniform("choice").item()
        batch.step()
        action = batch.actions.item()
        assert edges[action] - 1e-9 <= draw <= edges[action + 1] + 1e-9
        plain = plain_update(kind, plain, action, payoffs[action], Decimal("0.3"), Decimal("0.6"))
    assert chances(rule) == pytest.approx([float(q / sum(plain)) for q in plain], abs=1e-9)


def test_zero_payoffs_leave_the_original_rule_unchanged_for_ever():
    batch, rule = learner("roth-erev", [0, 0, 0], recency=0.1, initial_propensity=[1, 2, 5])
    batch.play(100_000)
    assert chances(rule) == pytest.approx([1 / 8, 2 / 8, 5 / 8])


def test_the_first_reward_after_a_long_drought_swamps_what_went_before():
    batch, rule = learner("roth-erev", [0, 0, 1e-6], experimentation=0.2, initial_propensity=1e6)
    play_the_first_action(batch, 10_000)
    batch.step(force(2))
    assert chances(rule) == pytest.approx([0.1, 0.1, 0.8])


@pytest.mark.parametrize("choice", CHOICES)
def test_probabilities_stay_finite_when_propensities_outgrow_a_float(choice):
    keys = {"recency": 0.01, "experimentation": 0.5, "choice": choice}
    batch, rule = learner("modified-roth-erev", [1, 2], **keys)
    batch.play(100_000)
    assert np.isfinite(chances(rule)).all()
    assert chances(rule).sum() == pytest.approx(1)


def test_the_original_rule_never_learns_when_experimentation_is_even():
    batch, rule = learner("roth-erev", [0, 1, 5, 50], experimentation=3 / 4)
    batch.play(500)
    assert chances(rule) == pytest.approx([1 / 4] * 4)


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("recency", [0, 1])
@pytest.mark.parametrize("experimentation", [0, 1])
@pytest.mark.parametrize("payoffs", [[3], [0], [0, 3], [0, 1, 3]])
def test_extreme_parameters_give_valid_probabilities(
    kind, choice, recency, experimentation, payoffs
):
    keys = {"recency": recency, "experimentation": experimentation, "choice": choice}
    batch, rule = learner(kind, payoffs, runs=3, **keys)
    batch.play(250)
    probabilities = rule.probabilities(None)
    assert (probabilities >= 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("kind", RULES)
def test_choice_is_uniform_when_every_propensity_is_zero(kind):
    batch, rule = learner(kind, [0] * 5, runs=5000, recency=1, experimentation=0)
    batch.play(2)
    assert chances(rule).tolist() == [0.2] * 5
    assert stats.chisquare(np.bincount(batch.actions[0])).pvalue > 1e-4


@pytest.mark.parametrize("choice", CHOICES)
def test_choices_have_the_stated_probabilities(choice):
    initial = np.arange(37) % 5
    keys = {"temperature": 2} if choice == "gibbs-boltzmann" else {}
    batch, _ = learner(
        "roth-erev", [0] * 37, runs=40_000, initial_propensity=initial, choice=choice, **keys
    )
    weights = np.exp(initial / 2) if keys else initial
    counts = np.bincount(batch.choose()[0], minlength=37)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] / weights.sum() * 40_000
    assert stats.chisquare(counts[weights > 0], expected).pvalue > 1e-4


@pytest.mark.parametrize("kind", RULES)
def test_payoffs_of_plus_and_minus_one_are_measured_from_the_lowest(kind):
    batch, rule = learner(kind, [-1, 1], recency=0, experimentation=0, initial_propensity=1)
    play_the_first_action(batch, 50)
    batch.step(force(1))
    assert rule.propensities().ravel().tolist() == [1, 3]


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("sign", [1, -1])
def test_boltzmann_choice_does_not_overflow(kind, sign):
    batch, rule = learner(kind, [sign * 1e9, 0], choice="gibbs-boltzmann", temperature=1)
    play_the_first_action(batch, 20)
    assert chances(rule).tolist() == ([1, 0] if sign > 0 else [0, 1])


def test_cooling_and_decay_count_each_traders_own_active_rounds():
    keys = {"choice": "gibbs-boltzmann", "temperature": 8, "cooling": 0.5, "recency": 0.5}
    batch, rule = learner("roth-erev", [0, 0], turns=[1, 3], initial_propensity=64, **keys)
    batch.play(6)
    assert rule.temperature.ravel().tolist() == [8 / 2**6, 8 / 2**2]
    assert rule.propensities()[:, 0, 0] == pytest.approx([1, 16])


def test_cooling_all_the_way_to_zero_makes_choice_greedy():
    batch, rule = learner("roth-erev", [1, 1, 1], choice="gibbs-boltzmann", cooling=0.01)
    batch.play(300)
    assert rule.temperature.item() == 0
    assert chances(rule)[rule.greedy(None).item()] == 1


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("choice", CHOICES)
def test_defaults_learn_and_are_free_of_scale(kind, choice):
    played = []
    for scale in (1, 2**10, 2**-10):
        batch, _ = learner(kind, np.array([0, 1, 2, 8]) * scale, runs=400, choice=choice)
        batch.play(200)
        played.append(batch.actions[0].tolist())
    assert played[0] == played[1] == played[2]
    assert np.take([0, 1, 2, 8], played[0]).mean() > 1.3 * 11 / 4


def test_traders_of_one_rule_may_have_different_numbers_of_actions():
    scenario = electricity(buyers__city__offers=2, sellers__gas__offers=70, runs=50)
    results = acesim.run(scenario.updated({"record": ["traders"]}))
    highest = results.trader_series.groupby("trader")["action"].max()
    assert highest[["city", "factory", "gas-1"]].tolist() == [1, 29, 69]
    first = results.learned.query("run == 0")["probabilities"]
    assert first.map(len).tolist() == [2, 30, 30, 30, 30, 70, 70, 30, 30]
    assert first.map(sum).tolist() == pytest.approx([1] * 9)


def test_parameters_that_cannot_apply_are_refused():
    assert "has no effect unless" in refusal(learner, "roth-erev", [0, 1], temperature=3)
    assert "lists 3 numbers" in refusal(learner, "roth-erev", [0, 1], initial_propensity=[1, 2, 3])
