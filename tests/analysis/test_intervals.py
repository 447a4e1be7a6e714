"""Error bars where a rare outcome makes most of the spread."""

import numpy as np
import pytest
from scipy import stats
from support import auction, electricity

import acesim
from acesim.analysis.summary import margins


def test_intervals_cover_an_efficiency_that_is_100_in_nearly_every_run():
    """Its mean is that of all 5,000 runs, near 99.9."""
    sweep = {"seed": list(range(50))}
    summary = acesim.run(electricity(rounds=1000, runs=100, record_every=1000, sweep=sweep)).summary
    own = summary.query("measure == 'efficiency'")
    assert (own["sd"] == 0).sum() > 20
    mean = own["mean"].mean()
    assert mean < 99.99
    assert ((own["ci_low"] <= mean) & (own["ci_high"] >= mean)).sum() >= 45
    assert 0 < margins(own).min() < margins(own).max() < 2
    assert (own.query("sd == 0")["ci_high"] == 100).all()


def test_the_width_is_0_where_nothing_is_random():
    results = acesim.run(
        auction([(5, 10), (5, 14)], [(8, 99)], rounds=20, runs=9, top={"regret": True})
    )
    assert (margins(results.summary).dropna() == 0).all()


def test_a_spread_that_all_runs_share_in_gets_students_interval():
    results = acesim.run(auction([(5, 10), (5, 14)], [(8, 99)], "random", rounds=200, runs=40))
    prices = results.runs["price"]
    expected = stats.t.interval(0.95, 39, np.mean(prices), stats.sem(prices))
    row = results.summary.set_index("measure").loc["price"]
    assert row[["ci_low", "ci_high"]].tolist() == pytest.approx(list(expected))
