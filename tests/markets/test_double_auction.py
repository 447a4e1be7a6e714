import numpy as np
import pytest
from support import RTS_GMLC, auction, electricity, needs, refusal
from toys import batch_of

import acesim

FLEET = RTS_GMLC / "gen.csv"


def offers(scenario):
    return [each.axes["price"].tolist() for each in scenario.cases[0].build_market().actions]


def test_offers_run_from_the_true_price_over_the_span():
    assert offers(auction([(1, 10)], [(1, 20)], offers=3, span=4)) == [[16, 18, 20], [10, 12, 14]]
    assert offers(auction([(1, 10)], [(1, 20)], offers=3)) == [[10, 15, 20], [10, 15, 20]]
    assert offers(auction([(1, 10)], [(1, 20)], offers=1)) == [[20], [10]]


def test_a_floor_or_cap_moves_the_end_of_the_range_before_it_is_divided():
    limits = {"offers": 3, "span": 40, "price_floor": 0, "price_cap": 30}
    scenario = auction([(1, 10), (1, -8)], [(1, 20), (1, 1000)], **limits)
    assert offers(scenario) == [[0, 10, 20], [30, 30, 30], [10, 20, 30], [0, 15, 30]]
    assert offers(scenario.updated({"sellers.offers": [50, 10, -9]}))[2] == [0, 10, 30]


def test_offers_that_are_equal_on_paper_are_equal():
    bids, asks = offers(auction([(1, 0.1)], [(1, 0.1 + 0.6)], offers=7))
    assert bids == asks == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]


def test_a_trader_beyond_the_floor_or_cap_stays_out_and_that_costs_efficiency():
    scenario = auction([(1, 10), (1, 40)], [(2, 50), (1, 2)], price_floor=5, price_cap=30)
    results = acesim.run(scenario)
    assert results.traders["quantity"].tolist() == [1, 0, 1, 0]
    assert results.traders["offer"].isna().tolist() == [False, True, False, True]
    assert results.runs["efficiency"][0] == pytest.approx(100 * 40 / (40 + 10))


def test_span_is_required_where_the_default_would_make_the_grid_the_answer():
    asks, bids = [(10, 20), (10, 30)], [(15, 1000)]
    assert "market.span: is required" in refusal(auction, asks, bids, "roth-erev")
    assert auction(asks, bids, "truthful").cases
    assert auction(asks, bids, "roth-erev", span=40).cases
    assert auction(asks, bids, "roth-erev", price_floor=0, price_cap=60).cases


def test_k_is_required_for_discriminatory_pricing_alone():
    assert "market.k: is required" in refusal(auction, [(1, 1)], [(1, 2)], pricing="discriminatory")
    assert auction([(1, 1)], [(1, 2)], pricing="pay-as-bid").cases


def test_the_worked_benchmarks_of_the_nine_npt_cells():
    by_capacity = {0.5: (14, -0.385, 1.667), 1: (16.5, -0.357, 1.250), 2: (26, 0.068, -0.060)}
    for case in acesim.load("npt").cases[:9]:
        cell, found = case.labels, case.build_market().benchmarks()
        ratio = cell["buyers"] * cell["buyer_capacity"] / cell["sellers"] / cell["seller_capacity"]
        keys = ("price", "structural_buyer_power", "structural_seller_power")
        assert [found[key] for key in keys] == pytest.approx(by_capacity[ratio], abs=5e-4)


def test_market_power_is_structural_plus_strategic():
    # Competitive price 15, so 5 each. Truthful at k = 0.2: 12. With an ask of 15: 16.
    scenario = auction([(1, 10)], [(1, 20)], pricing="discriminatory", k=0.2)
    results = acesim.run(scenario.updated({"sellers.offers": [15], "sellers.rule": "fixed"}))
    run = results.runs.iloc[0]
    assert results.benchmarks["structural_seller_power"][0] == pytest.approx((2 - 5) / 5)
    assert run["seller_market_power"] == pytest.approx((6 - 5) / 5)
    assert run["strategic_seller_power"] == pytest.approx((6 - 2) / 5)
    assert run["buyer_market_power"] == pytest.approx((4 - 5) / 5)
    assert run["strategic_buyer_power"] == pytest.approx((4 - 8) / 5)


def test_market_power_is_missing_for_a_side_with_no_competitive_profit():
    run = acesim.run(auction([(5, 0.1 + 0.2)], [(1, 20)], pricing="discriminatory", k=0.5)).runs
    assert np.isnan(run["seller_market_power"][0])
    assert run["buyer_market_power"][0] == pytest.approx(-0.5)


def test_payoff_bounds_and_marginal_cost():
    scenario = auction([(5, 10)], [(2, 20)], "fixed").updated({"sellers.offers": [7, 30]})
    market = batch_of(scenario).market
    assert [bound.tolist() for bound in market.payoff_bounds()] == [[0, -6], [26, 20]]
    assert market.marginal_cost()[1, :2].tolist() == [10, 10]


def test_traders_in_one_market_may_use_different_rules():
    rules = {"buyers__city__rule": "truthful", "sellers__gas__rule": "random"}
    results = acesim.run(electricity(**rules, buyers__smelter__rule="fixed", rounds=200))
    different = results.trader_series.groupby("trader")["offer"].nunique()
    assert different[["city", "smelter", "gas-1"]].tolist() == [1, 1, 30]


@needs(FLEET)
def test_the_rts_gmlc_fleet_meets_5000_mw_at_the_independent_price_and_cost():
    fleet = {
        "file": FLEET,
        "only": {"Fuel": ["Oil", "Coal", "NG", "Nuclear"]},
        "columns": {"name": "GEN UID", "capacity": "PMax MW"},
        "cost": {"formula": "round(1e4 * (`Fuel Price $/MMBTU` * HR_incr_1 / 1000 + VOM)) / 1e4"},
    }
    scenario = acesim.Scenario(
        rounds=1,
        runs=1,
        market={"type": "double-auction", "pricing": "uniform"},
        buyers=[{"value": 1000, "capacity": 5000, "rule": "truthful"}],
        sellers=[fleet | {"rule": "truthful"}],
    )
    run = acesim.run(scenario).runs.iloc[0]
    assert len(scenario.cases[0].units) == 74
    assert run["price"] == pytest.approx(24.6217, abs=5e-5)
    assert run["price"] * 5000 - run["seller_profit"] == pytest.approx(93_912.05, abs=5e-3)
