"""What each picture shows, and the files that a report saves."""

import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib import pyplot
from PIL import Image
from support import auction, beans, electricity, write

import acesim
from acesim.core.measures import MEAN_PRICE
from acesim.plots.series import Course, plot_series
from acesim.plots.stretches import band_of
from acesim.report.summary import summary_table


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_one_swept_number_gives_a_line_with_its_band():
    scenario = auction(
        [(1, 10)], [(1, 20)], "random", 5, 6, {"sweep": {"market.k": [1, 0, 0.5]}}, span=5
    )
    results = acesim.run(scenario)
    ax, price = results.plot_cases("price"), results.summary.query("measure == 'price'")
    assert ax.lines[0].get_xydata().tolist() == sorted(price[["market.k", "mean"]].values.tolist())
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx(
        (price["ci_low"].min(), price["ci_high"].max())
    )


def test_two_swept_keys_give_a_heat_map():
    sweep = {"sellers.cost": [10, 14], "market.k": [0, 0.5, 1]}
    ax = acesim.run(auction([(1, 10)], [(1, 20)], top={"sweep": sweep})).plot_cases("price")
    assert ax.images[0].get_array().tolist() == [[10, 15, 20], [14, 17, 20]]
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("sellers.cost", "market.k")
    assert [text.get_text() for text in ax.texts] == ["10", "15", "20", "14", "17", "20"]


def test_the_trades_are_shaded_between_the_offers():
    results = acesim.run(auction([(2, 12), (3, 10)], [(4, 20)], pricing="pay-as-bid"))
    ax = results.plot("supply-demand")
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == 3 * 10 + 1 * 8
    assert [[4, 10.5]] in [line.get_xydata().tolist() for line in ax.lines]


def test_the_heat_map_is_darkest_at_each_traders_offer_and_grey_outside_its_range():
    scenario = auction([(1, 10)], [(1, 30)], "roth-erev", span=10, offers=3)
    table = {"type": "roth-erev", "initial_propensity": [0, 1, 0], "experimentation": 0}
    image = acesim.run(scenario.updated({"rules.roth-erev": table})).plot("probabilities").images[0]
    shades = image.get_array()[:, :, 0]
    prices = np.linspace(*image.axes.get_xlim(), shades.shape[1])
    assert [prices[row == row.min()].mean() for row in shades] == pytest.approx([25, 15], abs=0.2)
    assert (shades[0, prices < 17] == 0xE4).all()


def test_the_profit_curve_and_the_path_on_it():
    follower = {"type": "derivative-follower", "start": 1, "step": 1}
    ax = acesim.run(beans(rule=follower, rounds=4)).plot("profit-curve")
    prices, profits = ax.lines[0].get_data()
    assert profits == pytest.approx((prices - 2) * (100 - 10 * prices))
    assert ax.lines[1].get_xydata().tolist() == [[1, -90], [2, 0], [3, 70], [4, 120]]


def test_frequencies_are_shares_of_all_rounds_so_far_beside_the_equilibrium():
    keys = {"rounds": 25, "average_last": 1, "record_every": 10, "runs": 1}
    results = acesim.run(acesim.load("matching-pennies", keys))
    heads = results.trader_series.query("trader == 'column'")["action"].to_numpy() == 0
    share, equilibrium = results.plot("frequencies of column").lines[:2]
    assert share.get_ydata() == pytest.approx([heads[:n].mean() for n in (10, 20, 25)])
    assert equilibrium.get_ydata() == [0.5, 0.5]


def test_axes_carry_the_scenarios_units_as_typed():
    results = acesim.run(electricity(currency="$^$", quantity_unit="{unit}"))
    ax = results.plot("supply-demand")
    ax.figure.canvas.draw()
    assert (ax.get_xlabel(), ax.get_ylabel()) == (
        "Quantity ({unit} per round)",
        "Price ($^$ per {unit})",
    )


def test_with_200_traders_only_as_many_are_named_as_fit():
    ax = acesim.run(electricity(sellers__count=44, buyers__count=23, runs=1)).plot("probabilities")
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) > 5
    assert not any(one.overlaps(other) for one, other in pairwise(boxes))


def test_each_figure_is_saved_in_both_forms_and_none_is_cut_off():
    acesim.run(electricity(), out="out")
    names = pd.read_csv("out/figures/captions.csv")["file"]
    assert len(names) == 6
    for name in names:
        assert Path(f"out/figures/{name}.svg").read_text(encoding="utf-8").startswith("<?xml")
        pixels = np.asarray(Image.open(f"out/figures/{name}.png").convert("L"))
        assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255 > pixels.min()


def test_more_runs_remove_the_outdated_figures_but_no_file_of_the_users():
    scenario = acesim.load("stag-hunt", {"rounds": 5, "runs": 2})
    acesim.run(scenario, out="out")
    mine = write("out/figures/01-mine.png", "mine")
    acesim.run(scenario.updated({"runs": 3}), out="out", report=False)
    assert list(mine.parent.iterdir()) == [mine]


def test_a_value_between_two_gaps_is_marked():
    values = np.r_[1, np.nan, np.ones(30), np.nan, 2, np.nan, 3, 3]
    ax = pyplot.subplots()[1]
    plot_series(ax, MEAN_PRICE, [Course("run", np.arange(1, 38), values, {})])
    assert np.flatnonzero(ax.lines[0].get_markevery()).tolist() == [0, 33]


@pytest.mark.parametrize(("cost", "words"), [(1, "Nash"), (1.2, "Nash, mean")])
def test_a_line_among_single_sellers_prices_says_if_it_is_their_mean(cost, words):
    sellers = [{"cost": own, "rule": "random"} for own in (1, cost)]
    keys = {"sellers": sellers, "rounds": 5, "runs": 1, "average_last": 1}
    legend = acesim.run(acesim.load("calvano", keys)).plot("offers").get_legend()
    assert words in [text.get_text() for text in legend.get_texts()]


def test_a_cycle_is_not_averaged_away():
    """A follower on the grid 4, 6 must turn round in every round."""
    acesim.run(beans(rule="derivative-follower", rounds=1000, runs=2, prices=[4, 6]), out="out")
    ax = acesim.open_results("out").plot("price")
    assert set(ax.lines[0].get_ydata()) == {5}
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {4, 6}
    assert "the price moves between 4 and 6" in Path("out/report.html").read_text(encoding="utf-8")


@given(arrays(float, (3, 7, 2), elements=st.floats(-9, 9) | st.just(np.nan)))
def test_the_band_is_numpys_quantiles_of_the_values_that_exist(values):
    with warnings.catch_warnings(action="ignore"):  # of stretches with no value
        expected = np.nanquantile(values, [0.1, 0.9], axis=1)
    np.testing.assert_allclose(band_of(values), expected, atol=1e-12)


def test_a_sweep_whose_cases_share_their_benchmarks_shows_them():
    sweep = {"sweep": {"market.k": [0, 1]}}
    table = summary_table(acesim.run(auction([(1, 10)], [(1, 20)], top=sweep)))
    assert [row[1:3] for row in table.rows] == [["0", "10"], ["1", "20"], ["Competitive", "15"]]
