"""Sweeps over ranges."""

import numpy as np
import pytest
from support import auction, refusal

import acesim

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
    assert table["first_order"][:3].tolist() == pytest.approx([0.2, 0.8, 0], abs=0.12)
    assert table["first_order"][3:].isna().all()


def test_the_report_maps_each_rule_and_draws_the_line_of_90_per_cent():
    scenario = acesim.load("npt-sensitivity", {"sampling.points": 32, "runs": 4, "rounds": 300})
    results = acesim.run(scenario, out="out")
    assert (results.folder / "report.html").read_text("utf-8").count('alt="Efficiency, rules') == 2
    ax = results.plot_map("efficiency", where={"rules.learner.type": "roth-erev"}, level=90)
    line = np.vstack([path.vertices for path in ax.collections[-1].get_paths()])
    assert line[:, 1].max() < 0.3  # the original rule needs little experimentation
    assert "say which cases" in refusal(results.plot_map, "efficiency")


def test_refusals():
    assert "needs a count; or add [sampling]" in refusal(swept, {COST: {"min": 0, "max": 1}})
    assert "more than min" in refusal(swept, {COST: {"min": 1, "max": 1, "count": 2}})
    assert "no range to draw from" in refusal(swept, {COST: [1]}, sampling={"points": 4})
    assert "30 points" in refusal(acesim.run(swept({COST: [1, 2]})).sensitivity)
