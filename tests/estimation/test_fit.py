"""Maximum likelihood from tables of choices."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from recovery import TRUTHS
from support import DATA, beans, needs, refusal, write

import acesim
from acesim.core.parameters import Share

HUMANS = DATA / "rock-paper-scissors" / "WXZ2014.csv"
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


def test_other_headers_entries_and_orders_give_the_same_fit():
    def likelihood(choices, **options):
        found = acesim.fit(choices, game(), "ewa", fix=TRUTHS["ewa"], **options)
        return found.scores.set_index("rule")["log_likelihood"]["ewa"]

    plain = likelihood(table("a,1,C,D", "a,2,D,C", "b,1,D,D", "b,2,D,C"))
    other = table("x;2;1;0;1", "y;1;1;0;0", "x;1;1;1;0", "y;2;1;0;1", header="Lab;T;Seat;Own;Other")
    columns = {"subject": ["lab", "seat"], "round": "t", "action": "own", "rivals": "other"}
    assert likelihood(other, columns=columns, actions={1: "C", 0: "D"}) == plain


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


@pytest.mark.parametrize(
    ("rows", "rule", "message"),
    [
        (["a,1,C,C", "a,3,C,C"], "ewa", 'row 3: subject "a" jumps from round 1 to 3'),
        (
            ["a,1,C,C", "b,1,C,C", "a,1,D,C"],
            "ewa",
            'row 4: repeats round 1 of subject "a", from row 2',
        ),
        (
            ["a,1,C,C", "a,2,C,X"],
            "ewa",
            'row 3, column "rival_action": "X" is not one of the actions',
        ),
        (["a,1,1,C"], "ewa", '"1" is not one of the actions'),
        (["a,1,C,C", "a,2,,C"], "ewa", 'row 3, column "action": is empty'),
        (["a,1,C,C"], "genetic", "gives no probabilities"),
    ],
)
def test_refusals(rows, rule, message):
    assert message in refusal(acesim.fit, table(*rows), game(), rule)


def test_a_rule_that_needs_the_rivals_actions_is_refused_without_them():
    choices = table("a,1,C,3", header="subject,round,action,payoff")
    assert "needs the rivals' actions" in refusal(acesim.fit, choices, game(), "ewa")
    assert "neither" in refusal(
        acesim.fit, table("a,1,C", header="subject,round,action"), game(), "ewa"
    )


@needs(HUMANS)
def test_the_choices_of_wang_xu_and_zhou_are_read_as_they_are():
    found = acesim.fit(HUMANS, "rock-paper-scissors", "random")
    assert (found.subjects, found.choices) == (72, 21_600)
    assert found.scores["held_out"].item() == pytest.approx(-23_730.03, abs=0.005)
