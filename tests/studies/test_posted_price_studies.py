import pytest
from support import refusal

import acesim
from acesim.studies.beans import Beans
from acesim.studies.pricebots import Pricebots


def verdicts(study, runs, **overrides):
    results = acesim.run(study().scenario(runs).updated(overrides))
    return study().assess(results).claims["holds"].tolist()


def test_the_bean_table_holds():
    reproduction = acesim.reproduce("beans", out="out")
    assert reproduction.claims["holds"].tolist() == [True] * 6
    assert (reproduction.results.folder / "report.html").exists()


def test_every_claim_about_the_follower_fails_for_random_prices():
    assert verdicts(Beans, 20, rounds=10, **{"sellers.rule": "random"}) == [True] + [False] * 5


def test_the_claim_about_the_best_prices_fails_on_a_grid_that_lacks_them():
    assert not verdicts(Beans, 2, rounds=10, **{"market.prices.max": 9.95})[0]


def test_the_pricebot_figures_hold():
    reproduction = acesim.reproduce("pricebots", workers=2)
    assert reproduction.claims["holds"].tolist() == [True] * 4
    followers = reproduction.results.runs.query("case == 1")["seller_profit"].mean() / 5
    assert followers == pytest.approx(0.093, rel=0.02)  # the independent implementation's
    assert "followers earn 0.0841, and ours 0.09" in reproduction.verdict.paragraphs[1]


def test_the_pricebot_claims_fail_in_another_market():
    changes = {"sellers.cost": 0.6, "rounds": 300, "average_last": 100}
    assert verdicts(Pricebots, 4, **changes)[:3] == [False] * 3
    swapped = {"rules.follower": {"type": "fixed"}, "rounds": 300, "average_last": 100}
    assert not verdicts(Pricebots, 4, **swapped)[3]


def test_a_study_that_takes_no_figures_says_so():
    assert "takes no table" in refusal(acesim.reproduce, "beans", against="figures.csv")
