"""Maximum likelihood from tables of choices."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from recovery import TRUTHS
from support import auction, beans, refusal, write

import acesim
from acesim.base.parameters import Share

QUICK = {"starts": 1, "folds": 0}


def game(**keys):
    return acesim.load("prisoners-dilemma", {"regret": False, **keys})


def simulated(rule, seed=0, runs=20, rounds=50):
    keys = {"rules.true": {"type": rule, **TRUTHS[rule]}, "players.rule": "true", "regret": False}
    keys |= {"seed": seed, "runs": runs, "rounds": rounds, "average_last": 1, "record": ["traders"]}
    return acesim.load("shapley", keys)


def table(*rows, header="subject,round,action,rival_action"):
    return write("choices.csv", "\n".join([header, *rows]))


def test_the_likelihood_of_roth_erev_is_the_product_of_its_shares():
    # From (1, 1): C earns 3, which gives (3.3, 1.5); then D earns 1, which gives (3.17, 2.15).
    keys = {"recency": 0.1, "experimentation": 0.2, "initial_propensity": 1}
    found = acesim.fit(
        table("a,1,C,C", "a,2,D,D", "a,3,C,D", "b,7,D,C"), game(), "roth-erev", fix=keys
    )
    scores = found.scores.set_index("rule")
    expected = math.log(1 / 2 * 1.5 / 4.8 * 3.17 / 5.32 * 1 / 2)
    assert scores["log_likelihood"].to_dict() == pytest.approx(
        {"roth-erev": expected, "random": 4 * math.log(1 / 2)}
    )
    assert (found.subjects, found.choices) == (2, 4)


@pytest.mark.parametrize(("rule", "gap"), [("best-response", 1), ("fictitious-play", 1.5)])
def test_the_belief_rules_have_a_logit_form(rule, gap):
    """Defecting pays 2 more against C, and 1 more against D."""
    found = acesim.fit(
        table("a,1,C,C", "a,2,D,D", "a,3,D,D"), game(), rule, fix={"sensitivity": 0.7}
    )
    expected = math.log(1 / 2) - math.log1p(math.exp(-0.7 * 2)) - math.log1p(math.exp(-0.7 * gap))
    assert found.scores.set_index("rule")["log_likelihood"][rule] == pytest.approx(expected)


class Coin(acesim.SimpleRule):
    name = "biased-coin"

    class Parameters(acesim.SimpleRule.Parameters):
        bias: Share = 0.5
        idle: Share = 0.5

    def choose(self, observation):
        return int(self.random.random() > self.parameters.bias)

    def learn(self, feedback):
        pass

    def probabilities(self, observation):
        return [self.parameters.bias, 1 - self.parameters.bias]


def test_a_plug_in_gets_the_estimate_interval_and_scores_of_a_proportion():
    heads = np.random.default_rng(0).random(60) < 0.3
    rows = [f"{subject},1,{'C' if head else 'D'},0" for subject, head in enumerate(heads)]
    found = acesim.fit(
        table(*rows, header="id,period,choice,payoff"), game(), Coin.name, starts=1, folds=60
    )
    share, count = heads.mean(), heads.sum()
    bias, idle = found.estimates.to_dict("records")
    margin = 2 * (share * (1 - share) / 60) ** 0.5
    assert bias["estimate"] == pytest.approx(share, abs=1e-3)
    assert [bias["ci_low"], bias["ci_high"]] == pytest.approx(
        [share - margin, share + margin], abs=0.025
    )
    assert (bias["flag"], idle["flag"]) == ("", "not pinned down")
    score = found.scores.set_index("rule").loc[Coin.name]
    total = count * math.log(share) + (60 - count) * math.log(1 - share)
    left_out = count * math.log((count - 1) / 59) + (60 - count) * math.log((59 - count) / 59)
    expected = [total, 4 - 2 * total, 2 * math.log(60) - 2 * total, left_out]
    assert score[["log_likelihood", "aic", "bic", "held_out"]].tolist() == pytest.approx(
        expected, abs=0.02
    )


def test_an_estimate_at_a_bound_is_flagged():
    rows = [f"{subject},{round},D,C" for subject in "abc" for round in (1, 2)]
    found = acesim.fit(table(*rows), game(), Coin.name, fix={"idle": 0}, **QUICK)
    assert found.estimates[["estimate", "flag"]].values.tolist() == [[0, "at a bound"]]


class Leaning(Coin):
    """With no bias it does not matter which way it leans. Any bias favours C."""

    name = "leaning-coin"

    def probabilities(self, observation):
        lean = 0.1 + 20 * (self.parameters.idle - 0.7) ** 2
        heads = 0.5 + 0.49 * math.tanh(10 * self.parameters.bias * lean)
        return [heads, 1 - heads]


@pytest.mark.parametrize("subjects", [1, 10])
def test_a_key_that_another_at_its_bound_leaves_idle_is_not_pinned_down(subjects):
    rows = [f"{n % subjects},{n // subjects},D,C" for n in range(100)]
    bias, idle = acesim.fit(table(*rows), game(), Leaning, **QUICK).estimates.itertuples()
    assert (bias.estimate, bias.flag) == (0, "at a bound")
    assert (idle.ci_low, idle.ci_high) == (0, 1)
    assert "not pinned down" in idle.flag


def test_an_interval_at_a_bound_reaches_as_far_as_the_data_allow():
    """No C in 60 choices rejects a chance p where −60 log(1 − p) is more than 3.84 / 2."""
    rows = [f"{subject},{round},D,C" for subject in range(6) for round in range(10)]
    found = acesim.fit(table(*rows), game(), Coin.name, fix={"idle": 0}, **QUICK).estimates
    assert found["ci_high"][0] == pytest.approx(1 - math.exp(-1.92 / 60), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_an_interval_holds_every_value_that_fits_as_well_with_the_others_unchanged(seed):
    """Random choices give Roth-Erev a vast initial propensity, and then little else matters."""
    keys = {"players.rule": "random", "runs": 10, "rounds": 30, "average_last": 1}
    scenario = game(seed=seed, record=["traders"], **keys)
    choices = acesim.run(scenario).trader_series
    found = acesim.fit(choices, scenario, "roth-erev", starts=2, folds=0)
    best = found.estimates.set_index("key")

    def likelihood(**keys):
        fix = best["estimate"].to_dict() | keys
        scores = acesim.fit(choices, scenario, "roth-erev", fix=fix, **QUICK).scores
        return scores.set_index("rule")["log_likelihood"]["roth-erev"]

    least = likelihood() - 1.92
    for key in ("recency", "experimentation"):
        for value in (0, 0.5, 1):
            inside = best["ci_low"][key] - 1e-5 <= value <= best["ci_high"][key] + 1e-5
            assert inside or likelihood(**{key: value}) < least


@pytest.mark.parametrize("rule", TRUTHS)
def test_the_true_rule_is_picked_from_a_recorded_table_and_can_be_pasted(rule):
    scenario = simulated(rule, runs=40)
    acesim.run(scenario, out="out", report=False)
    found = acesim.fit(
        "out/trader_series.parquet", scenario, [*TRUTHS, "fictitious-play"], starts=1, folds=2
    )
    assert (found.best, found.subjects) == (rule, 80)
    pasted = tomllib.loads(found.toml())["rules"][f"fitted-{rule}"]
    decay = "recency" if rule == "roth-erev" else "attraction_decay"
    assert pasted[decay] == pytest.approx(TRUTHS[rule][decay], abs=0.07)
    scenario.updated({"rules.true": pasted})


@pytest.mark.parametrize("rule", TRUTHS)
def test_the_intervals_cover_the_truth(rule):
    """benchmarks/recovery.py does this at full size."""
    covered = []
    for seed in range(4):
        scenario = simulated(rule, seed)
        found = acesim.fit(acesim.run(scenario).trader_series, scenario, rule, **QUICK).estimates
        covered += (
            found["key"].map(TRUTHS[rule]).between(found["ci_low"], found["ci_high"]).tolist()
        )
    assert np.mean(covered) >= 0.8


def test_prices_are_found_on_the_grid_and_the_pictures_show_them():
    choices = pd.DataFrame({"subject": 1, "round": [1, 2], "action": [5.5, 6.1]})
    found = acesim.fit(choices, beans(), "random")
    predicted, observed = found.plot().lines
    assert (list(predicted.get_ydata()), list(observed.get_ydata())) == (
        pytest.approx([5.5, 5.5]),
        [5.5, 6.1],
    )
    assert found.plot("calibration").lines[0].get_ydata() == pytest.approx([1 / 91])
    found.save("out")
    assert len(list(Path("out").iterdir())) == 4
    assert "is in use" in refusal(found.save, "out")


def test_a_key_that_moves_the_likelihood_in_steps_is_found_by_scanning():
    """Below 0.62 the rule expects C, and from there D. Four in five choices are D."""

    class Threshold(Coin):
        name = "threshold"

        def probabilities(self, observation):
            return [0.2, 0.8] if 0.62 <= self.parameters.bias <= 0.7 else [0.8, 0.2]

    rows = [f"{subject},{round},{'CDDDD'[round]},C" for subject in range(9) for round in range(5)]
    found = acesim.fit(table(*rows), game(), Threshold, fix={"idle": 0}, **QUICK)
    (bias,) = found.estimates.itertuples()
    assert 0.6 <= bias.ci_low <= 0.62 <= bias.estimate <= 0.7 <= bias.ci_high <= 0.72
    assert bias.flag == "stepwise"
    expected = 9 * (math.log(0.2) + 4 * math.log(0.8))
    assert found.scores["log_likelihood"][0] == pytest.approx(expected)


def test_weights_that_are_no_probabilities_are_refused():
    class Weights(Coin):
        name = "weights"

        def probabilities(self, observation):
            return [2, 3]

    with pytest.raises(acesim.ContractError, match="sum to 1"):
        acesim.fit(table("a,1,C,C"), game(), Weights)


def test_workers_find_the_same_and_take_a_rule_that_has_no_file():
    class Local(Coin):
        name = "local-coin"

    played = acesim.run(simulated("ewa", runs=3, rounds=6).updated({"players.rule": "random"}))
    choices = played.trader_series.assign(action=lambda rows: rows["action"] % 2)
    options = {"columns": {"payoff": []}, **QUICK}
    one, two = (
        acesim.fit(choices, game(), [Local, "fictitious-play"], workers=n, **options)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.estimates, two.estimates)


def test_play_has_a_line_for_each_side_in_its_own_prices():
    scenario = auction([(1, 10)], [(1, 30)], rule="random", offers=3, span=4)
    choices = pd.DataFrame(
        {"subject": [1, 2], "round": 1, "role": ["buyer-1", "seller-1"], "action": [26, 14]}
    )
    play = acesim.fit(choices.assign(group=1), scenario, "random").play()
    assert play[["of", "observed", "predicted"]].values.tolist() == [
        ["buyer-1", 26, pytest.approx(28)],
        ["seller-1", 14, pytest.approx(12)],
    ]
