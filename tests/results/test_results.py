import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import auction, electricity, refusal
from toys import race

import acesim
from acesim.base import limits
from acesim.base.estimate import Estimate


def test_the_last_round_is_always_in_the_series_and_rows_hold_means():
    every = acesim.run(electricity(rounds=25)).series
    thinned = acesim.run(electricity(rounds=25, record_every=10)).series
    assert thinned["round"].tolist() == [10, 20, 25] * 4
    rows = every.groupby(["run", (every["round"] - 1) // 10])
    for measure in ("price", "efficiency", "seller_market_power"):
        assert thinned[measure].to_numpy() == pytest.approx(rows[measure].mean(), nan_ok=True)


def test_per_run_measures_average_the_last_rounds_and_leave_out_missing_prices():
    results = acesim.run(electricity(rounds=40, average_last=33, record=["traders"]))
    last = results.series.query("round > 7")
    assert last["price"].isna().any()
    by_run = last.assign(turnover=last["price"] * last["volume"]).groupby("run")
    for measure in ("price", "volume", "efficiency", "buyer_profit", "buyer_market_power"):
        assert results.runs[measure].to_numpy() == pytest.approx(by_run[measure].mean())
    weighted = by_run["turnover"].sum() / by_run["volume"].sum()
    assert results.runs["weighted_price"].to_numpy() == pytest.approx(weighted)
    details = ["offer", "quantity", "profit"]
    by_trader = results.trader_series.query("round > 7").groupby(["run", "trader"], sort=False)
    assert results.traders[details].to_numpy() == pytest.approx(
        by_trader[details].mean().to_numpy()
    )


def test_the_summary_is_students_interval():
    results = acesim.run(electricity(runs=12))
    prices = results.runs["price"].dropna()
    assert 2 < len(prices) < 12
    row = results.summary.set_index("measure").loc["price"]
    interval = stats.t.interval(0.95, len(prices) - 1, prices.mean(), stats.sem(prices))
    expected = [prices.mean(), prices.std(), *interval, len(prices)]
    assert row[["mean", "sd", "ci_low", "ci_high", "n"]].tolist() == pytest.approx(expected)


def test_what_too_few_runs_cannot_give_is_missing():
    assert np.isnan(Estimate.of([np.nan])[:4]).all()
    assert Estimate.of([3, np.nan]) == pytest.approx((3, np.nan, np.nan, np.nan, 1), nan_ok=True)
    assert Estimate.of([0.1] * 3) == (0.1, 0, 0.1, 0.1, 3)


def test_a_sweep_has_a_single_runs_columns_and_its_swept_keys():
    single = acesim.run(auction([(1, 10)], [(1, 20)]))
    swept = acesim.run(auction([(1, 10)], [(1, 20)], top={"sweep": {"market.k": [0, 1]}}))
    assert swept.runs[["case", "market.k", "price"]].to_numpy().tolist() == [[0, 0, 10], [1, 1, 20]]
    assert list(swept.runs.drop(columns="market.k")) == list(single.runs)
    assert list(swept.series) == list(single.series)


def test_runs_that_stop_early_are_measured_on_their_own_last_rounds():
    keys = {"rounds": 12, "runs": 30, "average_last": 3, "record": ["traders"]}
    results = acesim.run(race("script", record_every=4, **keys))
    assert 5 <= results.runs["last_round"].min() < results.runs["last_round"].max() == 12
    for run, last, distance in results.runs[["run", "last_round", "distance"]].to_numpy():
        steps = results.trader_series.query(f"run == {run} and trader == 'player-1'")["action"]
        walked = steps.cumsum().to_numpy()
        assert len(walked) == last
        assert (walked[:-1] < 10).all()
        assert distance == pytest.approx(walked[-3:].mean())
        assert results.traders.query(f"run == {run}")["profit"].iloc[0] == pytest.approx(
            steps[-3:].mean()
        )
        series = results.series.query(f"run == {run}")
        assert series["round"].tolist() == [*range(4, int(last), 4), last]
        means = [walked[start : start + 4].mean() for start in range(0, len(walked), 4)]
        assert series["distance"].tolist() == pytest.approx(means)
        assert results.learned.query(f"run == {run}")["description"].iloc[1] == f"{last:.0f} turns"


def test_trader_series_and_learned_keep_to_their_stated_sizes(monkeypatch):
    monkeypatch.setattr(limits, "DEFAULT_TRADER_SERIES_ROWS", 9 * 4)
    monkeypatch.setattr(limits, "LEARNED_NUMBERS", 9 * 30 * 2)
    results = acesim.run(electricity(rounds=30, average_last=1))
    series = results.trader_series
    assert (set(series["run"]), series["round"].unique().tolist()) == ({0}, [11, 22, 30])
    assert series["offer"].tail(9).tolist() == results.traders["offer"].head(9).tolist()
    assert set(results.learned["run"]) == {0, 1}


def test_output_past_the_limit_is_refused_before_any_work():
    assert "the limit is" in refusal(acesim.run, electricity(rounds=10**9, record_every=1))
    assert "the limit is" in refusal(acesim.run, electricity(rounds=10**4, runs=10**6))
    assert "workers must be" in refusal(acesim.run, electricity(), workers=0)


def test_the_manifest_holds_a_scenario_that_needs_no_files():
    results = acesim.run(acesim.load("pricing-rules", {"rounds": 20, "runs": 3}))
    again = acesim.run(acesim.Scenario(runs=3, **results.manifest["cases"][3]["scenario"]))
    own = results.runs.query("case == 3").reset_index(drop=True)
    pd.testing.assert_series_equal(again.runs["price"], own["price"], check_exact=True)


def test_thinning_does_not_lock_on_to_the_day(monkeypatch):
    monkeypatch.setattr(limits, "DEFAULT_TRADER_SERIES_ROWS", 2 * 100)
    scenario = auction([(9, 10)], [({"values": list(range(1, 25))}, 99)], rounds=1200)
    assert set(acesim.run(scenario).trader_series["round"] % 24) == set(range(24))


@pytest.mark.parametrize(
    ("load", "top", "last_round"),
    [
        ({"values": [1] * 40 + [15] * 8}, {}, 48),
        ({"values": [1] * 40 + [15] * 8}, {"rounds": 1000, "average_last": 20}, 40),
        (1, {"average_last": 200, "events": [{"round": 500, "buyers.capacity": 15}]}, 699),
    ],
)
def test_a_run_that_stops_early_is_measured_on_the_rounds_of_its_benchmark(load, top, last_round):
    scenario = auction([(9, 10), (9, 30)], [(load, 99)], rounds=960, top={"stop_when_stable": 5})
    results = acesim.run(scenario.updated(top))
    assert results.runs["last_round"].item() == last_round
    assert results.runs["price"].item() == pytest.approx(results.references("price")["Competitive"])


def test_another_markets_record_is_empty_and_its_derived_table_is_refused():
    results = acesim.run("cournot", runs=1, rounds=5)
    assert results.price_duration.empty
    assert not hasattr(results, "ranking")
    assert 'has no table "ranking"' in refusal(getattr, results, "ranking")
