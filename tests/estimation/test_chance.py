"""Fitting where chance decides payoffs, and the table cannot say all that it did."""

import math

import numpy as np
import pandas as pd
import pytest
from support import refusal

import acesim

SUBJECTS = 200
LOGIT = {"rules": "best-response", "fix": {"sensitivity": 1}}


class Gamble(acesim.Market):
    """Safe pays 1. Risky pays 4 or 0 on a coin, which is shown as the price; and a normal shock."""

    name = "gamble"
    measures = (acesim.Measure("price"),)

    class Parameters(acesim.Market.Parameters):
        shock: float = 0

    def prepare(self):
        return [acesim.Actions.labelled(["safe", "risky"])]

    def payoff_bounds(self):
        return -99, 99

    def price_range(self):
        return 0, 4

    def clear(self, actions):
        prize = 4 * (self.random.uniform("coin") < 0.5)
        prize = prize + self.parameters.shock * self.random.normal("shock")
        return acesim.Outcome(np.where(actions, prize, 1.0), prize)


def gamble(rule="random", seed=0, **market):
    return acesim.Scenario(
        rounds=20,
        runs=10,
        seed=seed,
        record=["traders"],
        market={"type": "gamble", **market},
        rules={"logit": {"type": "best-response", "sensitivity": 1}},
        players=[{"rule": rule}],
    )


def all_play(*rounds):
    """Each round is an action and its payoff."""
    rows = [(who, n, *own) for who in range(SUBJECTS) for n, own in enumerate(rounds, 1)]
    return pd.DataFrame(rows, columns=["subject", "round", "action", "payoff"])


def score(found):
    return found.scores.set_index("rule")["log_likelihood"]["best-response"]


@pytest.mark.parametrize(
    ("first", "advantage", "within"),
    [(("safe", 1), 2 - 1, 0.02), (("risky", 4), 4 - 1, 1e-6), (("risky", 0), 0 - 1, 1e-6)],
)
def test_a_foregone_payoff_is_its_mean_given_the_subjects_own(first, advantage, within):
    found = acesim.fit(all_play(first, ("risky", 4)), gamble(), **LOGIT)
    expected = math.log(1 / 2) - math.log1p(math.exp(-advantage))
    assert score(found) / SUBJECTS == pytest.approx(expected, abs=within)
    assert "Under best-response, subjects are taken to learn from the mean" in found.notes[0]


def test_results_are_fitted_with_the_draws_that_they_had():
    played = acesim.run(gamble("logit", seed=7))
    found = acesim.fit(played, gamble(), **LOGIT)
    prizes = played.series["price"].to_numpy().reshape(10, 20)[:, :-1]
    risky = played.trader_series["action"].to_numpy().reshape(10, 20)[:, 1:]
    advantages = np.where(risky, prizes - 1, 1 - prizes)
    assert score(found) == pytest.approx(10 * math.log(1 / 2) - np.log1p(np.exp(-advantages)).sum())
    assert found.notes == []


def test_payoffs_that_chance_decided_must_be_given_and_possible():
    choices = all_play(("safe", 1), ("risky", 4))
    message = refusal(acesim.fit, choices.drop(columns="payoff"), gamble(), "roth-erev")
    assert "has a payoff that chance decided" in message
    assert "payoffs disagree" in refusal(acesim.fit, all_play(("risky", 2)), gamble(), "random")


@pytest.mark.parametrize("seed", range(1, 6))
def test_payoffs_with_a_continuous_shock_pass_though_no_replay_gives_them(seed):
    played = acesim.run(gamble(seed=100 * seed, shock=3)).trader_series
    assert acesim.fit(played, gamble(shock=3), "random").choices == 200


def test_a_rule_that_observes_what_chance_did_is_refused():
    choices = all_play(("safe", 1), ("safe", 1), ("safe", 1))
    message = refusal(acesim.fit, choices, gamble(observation="last-price"), "q-learning")
    assert "what it observes depends on chance" in message
