import pytest
from scipy import stats
from support import auction, refusal

import acesim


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
        "Consumer cost is lower under pay-as-bid than under uniform, under both rules tried."
    )
    assert "is the same under" in results.verdict("pricing", "volume")
    assert "the runs cannot tell" in swept(["random"], runs=1).verdict("pricing", "consumer_cost")


def test_a_sign_that_differs_is_named():
    """A markup under pay-as-bid raises the price, but not where a cap is at the cost."""
    sweep = {"sellers.rule": ["truthful", "greedy"], "market.price_cap": [10, 50]}
    top = {"sweep": sweep, "rules": {"greedy": {"type": "fixed", "position": -1}}}
    results = acesim.run(auction([(9, 10)], [(8, 99)], runs=2, span=9, top=top))
    assert results.verdict("rule", "price").endswith(
        "not hold throughout; higher for price_cap = 50; the same for price_cap = 10."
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
    assert results.verdict("rule", "price") == "Price is higher under greedy than under truthful."


def test_with_one_swept_key_a_measure_gets_one_sentence():
    results = acesim.run(
        auction([(1, 10)], [(1, 20)], runs=2, top={"sweep": {"market.k": [0.5, 0, 1]}})
    )
    assert results.verdict("k", "price") == (
        "Price, against market.k = 0.5: higher for market.k = 1; lower for market.k = 0."
    )
