import pytest
from hypothesis import given, settings, strategies as st
from support import LINEAR, benchmarks_of, cournot, play_round
from toys import batch_of

import acesim


@given(st.integers(1, 40), st.integers(20, 500), st.sampled_from([0.01, 1, 7]), st.integers(0, 19))
@settings(max_examples=40)
def test_like_firms_follow_the_textbook(n, a, b, c):
    demand = {"type": "inverse-linear", "intercept": a, "slope": b}
    found = benchmarks_of(cournot([{"cost": c, "count": n}], demand=demand))
    assert found["nash_volume"] / n == pytest.approx((a - c) / (b * (n + 1)), rel=1e-10)
    assert found["competitive_volume"] / n == pytest.approx((a - c) / (b * n), rel=1e-10)
    assert found["collusive_volume"] == pytest.approx((a - c) / (2 * b), rel=1e-10)
    assert found["competitive_seller_profit"] == 0


@pytest.mark.parametrize(
    ("sellers", "made"),
    [
        ([{"cost": 10}, {"cost": 25}], [35, 20]),
        ([{"cost": 10}, {"cost": 70}], [45, 0]),
        ([{"cost": 10, "capacity": 10}, {"cost": 10}], [10, 40]),
        ([{"cost": 20, "cost_slope": 1, "count": 2}], [20, 20]),
    ],
)
def test_unlike_firms(sellers, made):
    assert benchmarks_of(cournot(sellers))["nash_quantities"] == made


def test_linear_demand_means_the_same_as_with_posted_prices():
    outcome = play_round(batch_of(cournot([{"cost": 2, "count": 2}], demand=LINEAR)), [10, 30])
    assert outcome.payoffs[:, 0].tolist() == [10 * (6 - 2), 30 * (6 - 2)]


def test_the_price_stops_at_zero():
    outcome = play_round(batch_of(cournot([{"cost": 2, "count": 2}])), [60, 60])
    assert (outcome.tallies[0, 0], outcome.payoffs[0, 0]) == (0, -120)


def test_a_table_is_solved_on_the_grid_and_its_cartel_finds_the_higher_peak():
    line = {"type": "table", "points": [[0, 100], [100, 0]]}
    found = benchmarks_of(cournot([{"cost": 10, "count": 2}], demand=line, quantities=[20, 30, 45]))
    assert found["nash_quantities"] == [30, 30]
    peaks = {"type": "table", "points": [[1, 100], [3, 80], [4, 40], [9, 35], [10, 0]]}
    found = benchmarks_of(cournot([{"cost": 0, "count": 2}], demand=peaks))
    assert (found["collusive_price"], found["collusive_seller_profit"]) == (9, 315)


def test_fictitious_play_ends_at_nash_with_no_regret():
    scenario = cournot([{"cost": 20, "count": 3}], "fictitious-play", 500, 5, {"regret": True})
    runs = acesim.run(scenario).runs
    assert runs["volume"].tolist() == pytest.approx([60] * 5, abs=1)
    assert runs["largest_regret"].max() < 0.5
