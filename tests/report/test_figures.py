"""What each picture shows, and the files that a report saves."""

import warnings
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib import font_manager, pyplot
from PIL import Image
from support import auction, beans, electricity, game, write

import acesim
from acesim.core.measures import MEAN_PRICE
from acesim.plots import fonts
from acesim.plots.captions import caption
from acesim.plots.cases import plot_dots
from acesim.plots.differences import plot_differences
from acesim.plots.scales import told_apart
from acesim.plots.series import Course, plot_series
from acesim.plots.stretches import band_of
from acesim.report import figures
from acesim.report.summary import summary_table


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def words(texts):
    return [text.get_text() for text in texts]


def drawn(drawing):
    """The Axes of a report's figure, at its size there."""
    figure = pyplot.figure(figsize=drawing.size)
    drawing.draw(figure)
    figure.canvas.draw()
    return figure.axes[0]


def assert_apart(texts):
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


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
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("Sellers' cost", "k")
    # The competitive price is midway between the cost and the value of 20.
    cells = [f"{price}\n(15)" for price in (10, 15, 20)] + [f"{p}\n(17)" for p in (14, 17, 20)]
    assert (words(ax.texts), ax.get_title()) == (cells, "In brackets: Competitive")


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


def percentages(ax):
    return [int(own.removesuffix("%")) for own in words(ax.texts)]


@pytest.mark.parametrize("rule", ["fictitious-play", "best-response", "regret-matching", "ewa"])
def test_a_player_that_is_sure_of_its_next_move_is_still_seen_to_mix(rule):
    results = acesim.run(acesim.load("matching-pennies", {"runs": 1, "players.rule": rule}))
    assert max(results.learned["probabilities"][0]) > 0.95
    ax = results.plot("probabilities")
    tails = 100 * results.trader_series.query("trader == 'row'")["action"].mean()
    assert percentages(ax)[1] == pytest.approx(tails, abs=0.6)
    assert percentages(ax) == pytest.approx([50] * 4, abs=10)
    assert words(ax.get_yticklabels())[0] == "row*"
    assert "mixes or cycles" in caption("", ax)


def test_neither_player_of_shapleys_game_seems_to_have_settled():
    ax = acesim.run(acesim.load("shapley", {"runs": 1})).plot("probabilities")
    assert min(percentages(ax)) > 0


@pytest.mark.parametrize("rule", ["hedge", "roth-erev"])
def test_nor_does_a_rule_that_explores_and_goes_round_slowly(rule):
    """Shapley's game has no pure equilibrium, and each action has had its spell."""
    for seed in range(3):
        scenario = acesim.load("shapley", {"runs": 1, "players.rule": rule, "seed": seed})
        shares = percentages(acesim.run(scenario).plot("probabilities"))
        assert 10 < min(shares) < max(shares) < 67


def test_a_wide_interval_does_not_push_its_figure_on_to_the_name():
    summary = pd.DataFrame({"mean": [5.0, 1], "ci_low": [0.0, 0.9], "ci_high": [10.0, 1.1]})
    ax = pyplot.figure(figsize=(3, 1)).add_axes((0, 0, 1, 1))
    plot_dots(ax, MEAN_PRICE, ["wide", "narrow"], summary, [])
    assert len(ax.texts) == 2
    for box in (text.get_window_extent() for text in ax.texts):
        assert ax.bbox.x0 < box.x0 < box.x1 < ax.bbox.x1


def test_a_player_that_changed_its_mind_once_is_not_said_to_mix():
    """Action a is dominant until round 70 of 100, and b from then on."""
    first = np.array([[1, 1], [0, 0]])
    event = {"round": 70, "market.payoffs": np.stack([1 - first, 1 - first.T], axis=-1).tolist()}
    scenario = game(first, first.T, rule="best-response", rounds=100, top={"events": [event]})
    ax = acesim.run(scenario).plot("probabilities")
    assert (percentages(ax), caption("", ax)) == ([0, 100, 0, 100], "")


def test_a_game_of_constant_sum_draws_one_players_payoff_and_not_their_mean():
    results = acesim.run(acesim.load("matching-pennies", {"runs": 2}))
    assert [own.title for own in figures.over_time(results, [0])] == ["row earns over time"]
    assert caption("Mean", results.plot("payoff")) == "Mean. It is 0 throughout."


def test_a_report_leaves_out_a_measure_that_never_moves():
    """Every price on the grid sells to all buyers, so nothing is ever lost."""
    results = acesim.run(acesim.load("pricebots", {"runs": 1, "rounds": 50, "average_last": 10}))
    titles = [own.title for own in figures.over_time(results, [0, 1])]
    assert titles == ["Price over time", "Seller profit over time"]


def test_the_telling_cases_have_learners_and_the_typical_and_extreme_outcomes():
    """A monopolist's price rises with its cost, of which 3.2 is the median."""
    sweep = {
        "sellers.rule": ["random", "best-response"],
        "sellers.cost": [2.8, 3, 3.2, 0, 8, 3.4, 4],
    }
    results = acesim.run(beans(rounds=5, top={"sweep": sweep, "average_last": 1}))
    chosen = results.cases.loc[figures.telling_cases(results, range(14), 3)]
    assert chosen[list(sweep)].values.tolist() == [["best-response", own] for own in (3.2, 0, 8)]
    titles = [[own.title for own in figures.of_first_run(results, case)] for case in (0, 7)]
    assert ["has learned" in " ".join(own) for own in titles] == [False, True]


def test_a_heat_map_of_22_cases_has_every_name_and_figure():
    sweep = {"sellers.cost": [10, 14], "market.k": [own / 10 for own in range(11)]}
    results = acesim.run(auction([(1, 10)], [(1, 20)], top={"sweep": sweep}))
    ax = drawn(next(own for own in figures.comparisons(results) if own.title.startswith("Price")))
    prices = [cost + k * (20 - cost) for k in sweep["market.k"] for cost in (10, 14)]
    assert [float(own.split()[0]) for own in words(ax.texts)] == pytest.approx(prices)
    assert len(ax.get_yticklabels()) == 11
    assert_apart([*ax.texts, *ax.get_yticklabels()])


def test_a_heat_map_with_no_room_for_figures_gives_the_range_of_its_benchmark():
    sweep = {"sellers.cost": list(range(16)), "market.k": [own / 15 for own in range(16)]}
    results = acesim.run(auction([(1, 10)], [(1, 20)], top={"sweep": sweep}))
    ax = drawn(next(own for own in figures.comparisons(results) if own.title.startswith("Price")))
    assert (words(ax.texts), ax.get_title()) == ([], "Competitive: 10 to 17.5")


def test_each_of_22_named_cases_has_its_name_and_figure():
    cases = {f"cost-{cost}": {"sellers.cost": cost} for cost in range(22)}
    results = acesim.run(auction([(1, 10)], [(1, 30)], top={"sweep": {"fuel": cases}}))
    ax = drawn(next(own for own in figures.comparisons(results) if own.title.startswith("Price")))
    assert words(ax.get_yticklabels()) == list(cases)
    assert list(map(float, words(ax.texts))) == [(cost + 30) / 2 for cost in range(22)]
    assert_apart([*ax.texts, *ax.get_yticklabels()])


def test_among_many_owners_the_learners_are_named():
    def sellers(**keys):
        rules = ["ewa" if place in (17, 33) else "random" for place in range(40)]
        return [{"name": f"s{n}", "cost": 2, "rule": own, **keys} for n, own in enumerate(rules)]

    power = auction([(1, 1)], [(30, 1000)], rounds=3, span=5)
    results = acesim.run(power.updated({"sellers": sellers(capacity=1)}))
    assert words(results.plot("probabilities").get_yticklabels()) == ["s17", "s33"]
    legend = words(results.plot("merit-order").get_legend().texts)
    assert legend[:3] == ["s17", "s33", "Others' units"]
    results = acesim.run(beans(sellers(), rounds=3))
    legend = words(results.plot("offers").get_legend().texts)
    assert legend[:3] == ["s17", "s33", "Each other seller"]
    assert next(figures.of_first_run(results, 0)).title == "Profit curve of s17"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0.0002, 0.0002 * 10**0.5], ["0.0002", "0.000632"]),
        ([0.1 + 0.2, 1250.5], ["0.3", "1,250.5"]),
        ([1.00011111, 1.00022222], ["1.0001", "1.0002"]),
    ],
)
def test_a_swept_value_has_only_the_digits_that_it_needs(values, labels):
    assert told_apart(values) == labels


@pytest.mark.parametrize(("level", "noise", "least"), [(0, 9e-12, 1), (100, 1e-9, 5)])
def test_an_axis_does_not_magnify_rounding_error(level, noise, least):
    ax, values = pyplot.subplots()[1], level + noise * (-1.0) ** np.arange(30)
    plot_series(ax, MEAN_PRICE, [Course("run", np.arange(1, 31), values, {})])
    assert np.ptp(ax.get_ylim()) > least


@pytest.mark.parametrize("size", [1, 10**3, 10**7])
def test_long_numbers_on_an_axis_are_written_out_and_kept_apart(size):
    results = acesim.run(auction([(size, 10)], [(size, 20)]))
    ax = drawn(next(figures.of_first_run(results, 0)))
    assert f"{size:,}" in [own.removesuffix(".0") for own in words(ax.get_xticklabels())]
    assert_apart(ax.get_xticklabels())


def test_a_caption_speaks_only_of_what_is_drawn():
    def captions(scenario, out):
        acesim.run(scenario, out=out)
        return " ".join(pd.read_csv(f"{out}/figures/captions.csv")["caption"]).lower()

    alone = captions(beans(rule="ewa", rounds=5), "alone")
    assert "rival" not in alone
    assert "grey" not in alone
    assert "its rival is" in captions(beans([{"cost": 2, "count": 2}], "ewa", 5), "two")
    assert "grey" in captions(electricity(), "auction")


def test_a_ratio_over_time_marks_the_summarys_level_where_that_is_another():
    """At a price of 6 and a cost of 2, surplus is 100 of 180 or 420 of 500."""
    demand = {"type": "linear", "slope": 10, "intercept": {"values": [80, 120]}}
    top = {"average_last": 20}
    scenario = beans(rounds=20, prices=[6], demand=demand, top=top)
    ax = acesim.run(scenario).plot("efficiency")
    assert ax.lines[0].get_ydata().mean() == pytest.approx(100 * (100 / 180 + 420 / 500) / 2)
    assert ax.lines[-1].get_xydata().tolist() == [[20, pytest.approx(100 * 520 / 680)]]
    assert "mean of ratios" in caption("", ax)
    steady = acesim.run(beans(rounds=20, top=top)).plot("efficiency")
    assert "Ratio of totals" not in words(steady.get_legend().texts)


def test_differences_are_drawn_with_their_intervals_and_amounts():
    rows = [("a", 3, 2, 4, "stuck"), ("b", -1, -2.5, 0.5, "equilibrium"), ("c", 0, 0, 0, "stuck")]
    table = pd.DataFrame(rows, columns=["rule", "difference", "ci_low", "ci_high", "ending"])
    ax = plot_differences(None, table.assign(variation=""), "Difference")
    assert words(ax.get_yticklabels()) == ["a", "b", "c"]
    assert words(ax.texts) == ["+3.0 (2.0 to 4.0)", "−1.0 (−2.5 to 0.5)", "0"]
    bars = [own.tolist() for bar in ax.collections for own in bar.get_segments()]
    assert bars[:2] == [[[-2.5, 1], [0.5, 1]], [[2, 0], [4, 0]]]
    assert plot_differences(None, table[:1].assign(variation="x"), "").get_xlim()[0] < 0


def test_a_learner_in_a_classic_strategys_seat_has_its_own_name():
    keys = {"runs": 1, "rounds": 5, "rules": {"grudger": {"type": "q-learning"}}}
    ax = acesim.run(acesim.load("axelrod", keys)).plot("ranking", 0)
    assert {"q-learning", "grudger"} & set(words(ax.get_yticklabels())) == {"q-learning"}
    assert caption("", ax) == '"q-learning" has the seat of "grudger".'


# Of the private use area, so that no installed font has it.
RARE_LETTER = "\U0010fff0"


def rare_font():
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 700))
    pen.lineTo((800, 0))
    pen.closePath()
    glyphs, font = dict.fromkeys([".notdef", "rare"], pen.glyph()), FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(RARE_LETTER): "rare"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (800, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare", "styleName": "Regular", "psName": "Rare"})
    font.setupOS2()
    font.setupPost()
    font.save(path := Path("rare.ttf").absolute())
    return str(path)


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_name_takes_an_installed_font_or_the_caption_says_why_not(is_installed, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [rare_font()] * is_installed)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    for name in ("_installed", "_families"):
        monkeypatch.setattr(fonts, name, getattr(fonts, name).__wrapped__)
    results = acesim.run(beans(top={"currency": RARE_LETTER}), out="out")
    first = pd.read_csv("out/figures/captions.csv").iloc[0]
    svg = Path(f"out/figures/{first['file']}.svg").read_text(encoding="utf-8")
    assert ("#Rare-" in svg) == is_installed
    # With no font it is left as text, which a browser can draw with one of its own.
    assert (f"{RARE_LETTER} per unit)</text>" in svg) == (not is_installed)
    assert (fonts.NO_FONT in first["caption"]) == (not is_installed)
    if is_installed:
        with warnings.catch_warnings(action="error"):  # of a missing letter
            results.plot("price").figure.canvas.draw()
