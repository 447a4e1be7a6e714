import known_markets
import numpy as np
import pytest
from scipy import stats
from support import auction, beans, refusal

import acesim
from acesim.report.comparison import usual_comparison


def swept(rules, runs=20, **more):
    sweep = {"market.pricing": ["uniform", "pay-as-bid"], "sellers.rule": rules, **more}
    top = {"sweep": sweep, "rules": {"greedy": {"type": "fixed", "position": -1}}}
    return acesim.run(auction([(5, 10), (5, 14)], [(8, 99)], rounds=20, runs=runs, span=9, top=top))


def test_differences_are_those_of_a_paired_t_test():
    results = swept(["random", "roth-erev"])
    row = results.compare("pricing", measures="consumer_cost").iloc[1]
    own, base = (results.runs.query(f"case == {case}")["consumer_cost"] for case in (3, 1))
    interval = stats.ttest_rel(own, base).confidence_interval()
    assert row[["case", "baseline_case", "sellers.rule"]].tolist() == [3, 1, "roth-erev"]
    assert row[["ci_low", "ci_high"]].tolist() == pytest.approx(list(interval))
    back = results.compare("market.pricing", "pay-as-bid", "consumer_cost")
    assert back["difference"][1] == pytest.approx(-row["difference"])


def test_the_verdict_says_whether_the_sign_holds():
    results = swept(["truthful", "greedy"])
    assert results.compare("pricing", measures="consumer_cost")["difference"].tolist() == [-20, -20]
    assert results.verdict("pricing", "consumer_cost") == (
        "Consumer cost is lower under pay-as-bid than under uniform for both rules tried: by 20 "
        "per round (11 to 18%) under truthful and greedy."
    )
    assert "is the same under" in results.verdict("pricing", "volume")
    assert "the runs cannot tell" in swept(["random"], runs=1).verdict("pricing", "consumer_cost")


def test_a_sign_that_differs_is_named():
    """A markup under pay-as-bid raises the price, but not where a cap is at the cost."""
    sweep = {"sellers.rule": ["truthful", "greedy"], "market.price_cap": [10, 50]}
    top = {"sweep": sweep, "rules": {"greedy": {"type": "fixed", "position": -1}}}
    results = acesim.run(auction([(9, 10)], [(8, 99)], runs=2, span=9, top=top))
    assert results.verdict("rule", "price").endswith(
        "depends on price cap: higher by 9 per unit (90%) for price cap = 50, and the same "
        "for price cap = 10."
    )


def test_refusals():
    results = swept(["truthful"])
    assert "is not a swept key" in refusal(results.compare, "k")
    assert 'is never "flat"' in refusal(results.compare, "pricing", "flat")
    assert 'did you mean "price"' in refusal(results.compare, "pricing", measures="prise")


class Broken(acesim.SimpleRule):
    name = "always-broken"

    def choose(self, observation):
        raise ZeroDivisionError

    def learn(self, feedback):
        pass


def test_a_case_that_failed_is_no_baseline():
    top = {"sweep": {"sellers.rule": [Broken.name, "truthful", "greedy"]}}
    top["rules"] = {"greedy": {"type": "fixed", "position": -1}}
    with pytest.warns(UserWarning, match="1 of 3 cases failed"):
        results = acesim.run(auction([(9, 10)], [(8, 99)], runs=2, span=9, top=top))
    assert results.verdict("rule", "price") == (
        "Price is higher under greedy than under truthful, by 9 per unit (90%)."
    )


def test_with_one_swept_key_a_measure_gets_one_sentence():
    results = acesim.run(
        auction([(1, 10)], [(1, 20)], runs=2, top={"sweep": {"market.k": [0.5, 0, 1]}})
    )
    assert results.verdict("k", "price") == (
        "Price, against k = 0.5: lower by 5 per unit (33%) for k = 0, and higher by "
        "5 per unit (33%) for k = 1."
    )


def test_joint_intervals_are_those_of_a_paired_t_test_at_bonferronis_level():
    results = swept(["random", "roth-erev", "ewa", "hedge"])
    row = results.compare("pricing", measures="consumer_cost").iloc[0]
    own, base = (results.runs.query(f"case == {case}")["consumer_cost"] for case in (4, 0))
    interval = stats.ttest_rel(own, base).confidence_interval(1 - 0.05 / 4)
    assert row[["joint_low", "joint_high"]].tolist() == pytest.approx(list(interval))


def test_of_200_comparisons_with_no_effect_at_most_8_per_cent_name_a_direction():
    """Two seeds under six rules. One by one, 1 − 0.95⁶ = 26% of such verdicts would name one."""
    rules = ["random", "roth-erev", "modified-roth-erev", "q-learning", "ewa", "hedge"]
    top = {"sweep": {"seed": [1, 2], "sellers.rule": rules}}
    prices = {"min": 1, "max": 10, "count": 10}
    whole = acesim.run(
        beans([{"cost": 2, "count": 2}], rounds=20, runs=4000, top=top, prices=prices)
    )
    runs, named = whole.runs, 0
    whole.manifest["runs"] = 20
    for first in range(0, 4000, 20):
        own = runs[runs["run"].between(first, first + 19)]
        whole.runs = own.assign(run=own["run"] - first)
        sentence = whole.verdict("seed", "price")
        named += "higher" in sentence or "lower" in sentence
    assert named <= 16


def test_rules_that_reached_an_equilibrium_are_kept_apart():
    """Two firms' Nash price is 20 + 80 / 3, and seven firms' is 20 + 80 / 8."""
    sweep = {"sellers.count": [2, 7], "sellers.rule": ["best-response", "fictitious-play"]}
    scenario = known_markets.cournot(quantities=121).scenario("random", 2000, 5, sweep=sweep)
    settled, other = acesim.run(scenario).verdict("count", "price").split("; where they did not")
    assert "where the learners reached an equilibrium, by 16.7" in settled
    assert settled.endswith("under fictitious-play")
    assert other.endswith("under best-response (cycling).")


def test_a_run_has_one_verdict_on_the_key_that_changes_the_market():
    def told(**top):
        sweep = {"rounds": [2, 3], "market.span": [5, 9], "sellers.rule": ["random", "truthful"]}
        sweep["market.k"] = [0, 0.2, 0.4, 0.6, 1]
        scenario = auction([(5, 10)], [(8, 99)], runs=2, top={"sweep": sweep, **top})
        return usual_comparison(acesim.run(scenario)).paragraphs

    (sentence,) = told()
    assert sentence.startswith("Consumer cost")
    assert "under k = 1" in sentence[:60]
    (sentence,) = told(verdict_by="rule", verdict_measure="volume")
    assert sentence.startswith("Volume is the same under truthful as under random")
    assert "is not a swept key" in refusal(told, verdict_by="pricing")
    assert 'did you mean "volume"' in refusal(told, verdict_measure="volum")


@pytest.mark.parametrize("name", ["sign", "difference", "ending", "baseline", "gain", "margin"])
def test_an_axis_may_have_the_name_of_a_column(name):
    sweep = {name: {"low": {"market.k": 0}, "high": {"market.k": 1}}}
    acesim.run(auction([(1, 10)], [(1, 20)], runs=2, top={"sweep": sweep}), out="out")
    results = acesim.open_results("out")
    table = results.compare(name, measures="price")
    for own in (table, results.summary, results.endings, results.runs):
        assert own.columns.is_unique
    assert np.array_equal(table[["difference", "sign"]], np.array([[10, "higher"]], object))
    assert results.verdict(name, "price").startswith("Price is higher under high than under low")


def test_where_rules_are_compared_each_has_its_own_ending():
    at_random = {"rules.learner.type": "q-learning", "rules.learner.exploration": 1}
    sweep = {"rule": {"at-random": at_random, "hedge": {"rules.learner.type": "hedge"}}}
    results = acesim.run(known_markets.dilemma().scenario("ewa", 300, 9, sweep=sweep))
    assert results.verdict("rule").endswith("equilibrium under hedge, and noisy under at-random.")
