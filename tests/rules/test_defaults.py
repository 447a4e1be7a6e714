"""With its defaults, a rule does not stop learning by accident."""

import known_markets
import numpy as np
import pytest
from known_markets import OTHERS, USUAL
from support import auction
from toys import batch_of

import acesim
from acesim.base.registry import is_built_in
from acesim.scenario.catalog import RULES

LEARNING = [own.name for own in RULES.members() if is_built_in(own.__module__) and own.learns]
LEARNING.remove("derivative-follower")
ON_JAX = ("neural-network", "deep-q")


def mean(known, rule, rounds=20_000, runs=30):
    return acesim.run(known.scenario(rule, rounds, runs)).runs[known.measure].mean()


@pytest.mark.parametrize("count", [2, 50])
@pytest.mark.parametrize("rule", LEARNING)
def test_every_rule_finds_the_one_good_action(rule, count):
    lengths = (2000, 3) if rule in ON_JAX else (20_000, 60)  # the manual has the slow ones in full
    assert mean(known_markets.one_good_action(count), rule, *lengths) >= 0.9


@pytest.mark.parametrize("market", [USUAL["Dilemma"], OTHERS["Dilemma × 1,000"]])
@pytest.mark.parametrize(
    "rule", ["q-learning", "roth-erev", "modified-roth-erev", "ewa", "regret-matching", "hedge"]
)
def test_they_defect_in_the_dilemma(rule, market):
    assert mean(market, rule) >= 0.9


@pytest.mark.parametrize("market", ["Bertrand", "Slack", "Tight"])
def test_q_learning_ends_within_a_grid_step_of_nash(market):
    assert USUAL[market].is_hit(mean(USUAL[market], "q-learning"))


@pytest.mark.parametrize("rule", ["q-learning", "roth-erev", "modified-roth-erev", "ewa"])
def test_more_rounds_bring_bertrand_prices_nearer_to_cost(rule):
    assert mean(USUAL["Bertrand"], rule, 20_000) < mean(USUAL["Bertrand"], rule, 500) - 0.02


def exploration_left(scenario):
    batch = batch_of(scenario, [0])
    for _ in range(scenario.cases[0].rounds):
        batch.step()
    return [rule.noise.max() for rule in batch.groups[-1].rules]


def test_exploration_ends_at_the_same_level_in_every_band_and_at_any_length():
    load = {"values": [1, 1, 1, 2]}
    for rounds in (40, 4000):
        scenario = auction([(5, 10)], [(load, 20)], "q-learning", rounds, span=9, demand_bands=[2])
        assert exploration_left(scenario) == pytest.approx([np.exp(-9)] * 2)


def test_parameters_that_are_given_stay_as_given():
    def left(**keys):
        return exploration_left(USUAL["Dilemma"].scenario({"type": "q-learning", **keys}, 100))

    assert left(exploration=0.3) == [0.3]
    assert left(exploration_decay=0.01) == pytest.approx([np.exp(-1)])


@pytest.mark.parametrize(
    "rule",
    [
        {"type": "genetic", "mutation": 0.1},
        {"type": "genetic-programming", "crossover": 0.5},
        {"type": "evolution-strategy", "narrowing": False},
        {"type": "modified-roth-erev", "recency": 0.1, "experimentation": 0.2},
        {"type": "ewa", "attraction_decay": 0.9, "relative_sensitivity": 50},
    ],
)
def test_a_rule_whose_keys_are_given_plays_the_same_at_any_length(rule):
    short, long = (
        acesim.run(USUAL["Cournot"].scenario(rule, rounds, 2, record_every=1)).series
        for rounds in (100, 1000)
    )
    assert long.query("round <= 100")["price"].tolist() == short["price"].tolist()


def test_planned_rounds_make_a_short_run_the_start_of_a_long_one():
    short, long = (
        acesim.run(USUAL["Cournot"].scenario("q-learning", runs=2, record_every=1, **keys)).series
        for keys in ({"rounds": 100, "planned_rounds": 1000}, {"rounds": 1000})
    )
    assert long.query("round <= 100")["price"].tolist() == short["price"].tolist()
