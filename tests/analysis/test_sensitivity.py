"""Sweeps over ranges."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sensitivity import DESIGNS, FUNCTIONS, trial
from support import auction, refusal

import acesim
from acesim.analysis.variance_shares import variance_shares
from acesim.report.sensitivity import sensitivity_section

COST, VALUE, IDLE = "sellers.cost", "buyers.value", "market.span"


def swept(sweep, **top):
    return auction([(1, 1)], [(1, 20)], runs=2, k=0.5, offers=1, top={"sweep": sweep, **top})


def labels(scenario, key):
    return [case.labels[key] for case in scenario.cases]


def test_a_range_with_a_count_is_a_grid():
    assert labels(swept({COST: {"min": 0, "max": 0.3, "count": 4}}), COST) == [0, 0.1, 0.2, 0.3]
    unquoted = {"sellers": {"cost": {"min": 0.01, "max": 1, "count": 3, "log": True}}}
    assert labels(swept(unquoted), COST) == [0.01, 0.1, 1]
    assert labels(swept({"rounds": {"min": 1, "max": 3, "count": 9, "whole": True}}), "rounds") == [
        1,
        2,
        3,
    ]


@pytest.mark.parametrize("method", ["sobol", "latin-hypercube"])
def test_a_sample_has_one_point_in_each_stretch_of_each_range(method):
    sweep = {COST: {"min": 0, "max": 16}, VALUE: {"min": 20, "max": 36}}
    scenario = swept(sweep, sampling={"method": method, "points": 16})
    assert sorted(map(int, labels(scenario, COST))) == list(range(16))
    assert sorted(map(int, labels(scenario, VALUE))) == list(range(20, 36))
    pinned = scenario.updated({VALUE: 30, "sampling.points": 4})
    assert labels(pinned, VALUE) == [30] * 4


@pytest.mark.parametrize("design", ["sobol", "latin-hypercube", "grid"])
def test_each_key_gets_its_share_of_the_variance(design):
    """The price is midway between cost and value, whose ranges are as 1 to 2. So 1/5 and 4/5."""
    count = {"count": 5} if design == "grid" else {}
    sweep = {COST: {"min": 0, "max": 5}, VALUE: {"min": 10, "max": 20}, IDLE: {"min": 0, "max": 1}}
    top = {} if count else {"sampling": {"method": design, "points": 128}}
    results = acesim.run(swept({key: own | count for key, own in sweep.items()}, **top))
    table = results.sensitivity(["price", "volume"])
    assert table["first_order"][:3].tolist() == pytest.approx([0.2, 0.8, 0], abs=0.005)
    assert table["first_order"][3:].isna().all()


@pytest.mark.parametrize("method", DESIGNS)
def test_a_weak_key_keeps_its_share_on_few_points(method):
    """The ranges are as 3 to 1, so the shares are 9/10 and 1/10."""
    sweep = {COST: {"min": 0, "max": 9}, VALUE: {"min": 10, "max": 13}}
    table = acesim.run(swept(sweep, sampling={"method": method, "points": 64})).sensitivity("price")
    assert table["first_order"].tolist() == pytest.approx([0.9, 0.1], abs=0.005)
    assert ((table["ci_low"] < [0.9, 0.1]) & (table["ci_high"] > [0.9, 0.1])).all()
    assert (table["ci_high"] - table["ci_low"]).max() < 0.02


@pytest.mark.parametrize("noise", [0, 0.7])
@pytest.mark.parametrize("design", [*DESIGNS, "grid"])
def test_the_intervals_cover_known_shares(design, noise):
    """benchmarks/sensitivity.py does this at full size. 0.9 is 2.4 standard errors below 0.95."""
    trials = [trial(name, design, 64, noise, seed) for name in FUNCTIONS for seed in range(5)]
    assert np.concatenate([own["covered"] for own in trials]).mean() >= 0.9


def test_ishigamis_shares_are_found_closely():
    found = trial("Ishigami", "sobol", 256, 0, 0)
    assert found["error"].max() < 0.01
    assert found["width"].max() < 0.05


@given(st.integers(0, 10**6), st.integers(2, 10), st.sampled_from([2, 5, 10**6]))
@settings(max_examples=20)
def test_shares_are_shares_whatever_the_units(seed, keys, values):
    draws = np.random.default_rng(seed)
    points = draws.integers(values, size=(30, keys)) / values
    means, none = draws.normal(size=30) + points[:, 0], np.empty((30, 0))
    share, low, high = found = variance_shares(points, means, none)
    assert ((low >= 0) & (low <= share) & (share <= high) & (high <= 1)).all()
    assert share.sum() <= 1 + 1e-9
    in_others = variance_shares(np.exp(points), 7 - 1e6 * means, none)
    assert np.array(in_others) == pytest.approx(np.array(found), abs=1e-6)


def test_on_a_grid_only_chance_gives_an_interval_width():
    sweep = {COST: {"min": 0, "max": 5, "count": 6}, VALUE: {"min": 10, "max": 20, "count": 6}}

    def widths(**keys):
        table = acesim.run(swept(sweep).updated(keys)).sensitivity("price")
        return (table["ci_high"] - table["ci_low"]).to_numpy()

    assert widths() == pytest.approx([0, 0], abs=1e-12)
    assert np.isnan(widths(runs=1)).all()
    by_chance = {"sellers.rule": "random", "market.offers": 9, "market.span": 20}
    assert (widths(runs=10, rounds=20, **by_chance) > 0.001).all()


def test_a_large_table_is_read_by_case_and_a_failed_case_leaves_no_shares(monkeypatch):
    def fails_if_dear(market, actions, clear=acesim.DoubleAuction.clear):
        assert market.parameters.k < 1 or all(getattr(u.keys, "cost", 0) < 5 for u in market.units)
        return clear(market, actions)

    monkeypatch.setattr(acesim.DoubleAuction, "clear", fails_if_dear)
    sweep = {COST: {"min": 0, "max": 5, "count": 6}, VALUE: {"min": 10, "max": 20, "count": 6}}
    keys = {"sellers.rule": "random", "market.offers": 3, "market.span": 4, "runs": 5}
    with pytest.warns(match="failed"):
        results = acesim.run(swept({"market.k": [0.5, 1], **sweep}).updated(keys))
    whole = results.sensitivity("price")
    assert whole["ci_low"].isna().tolist() == [False, False, True, True]
    monkeypatch.setattr("acesim.analysis.sensitivity.MOST_ROWS_AT_ONCE", 0)
    assert results.sensitivity("price").equals(whole)


@pytest.mark.parametrize("name", ["key", "first_order", "sampling_error"])
def test_an_axis_may_have_the_name_of_a_column(name):
    sweep = {COST: {"min": 0, "max": 5}, VALUE: {"min": 10, "max": 20}}
    sweep[name] = {"one": {"rounds": 1}, "two": {"rounds": 2}}
    results = acesim.run(swept(sweep, sampling={"points": 32}))
    table = results.sensitivity("price")
    assert table[f"sweep.{name}"].tolist() == ["one", "one", "two", "two"]
    assert table["key"].tolist() == [COST, VALUE] * 2
    assert table["first_order"].tolist() == pytest.approx([0.2, 0.8] * 2, abs=0.02)
    assert [row[0] for row in sensitivity_section(results).tables[0].rows][-1] == "two"


def test_the_report_maps_each_rule_and_draws_the_line_of_90_per_cent():
    scenario = acesim.load("npt-sensitivity", {"sampling.points": 32, "runs": 4, "rounds": 300})
    results = acesim.run(scenario, out="out")
    assert (results.folder / "report.html").read_text("utf-8").count('alt="Efficiency, rule =') == 2
    ax = results.plot_map("efficiency", where={"rules.learner.type": "roth-erev"}, level=90)
    line = np.vstack([path.vertices for path in ax.collections[-1].get_paths()])
    assert line[:, 1].max() < 0.3  # the original rule needs little experimentation
    assert "say which cases" in refusal(results.plot_map, "efficiency")


def test_refusals():
    assert "needs a count; or add [sampling]" in refusal(swept, {COST: {"min": 0, "max": 1}})
    assert "more than min" in refusal(swept, {COST: {"min": 1, "max": 1, "count": 2}})
    assert "no range to draw from" in refusal(swept, {COST: [1]}, sampling={"points": 4})
    assert "30 points" in refusal(acesim.run(swept({COST: [1, 2]})).sensitivity)
