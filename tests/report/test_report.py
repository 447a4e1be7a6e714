import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from support import auction, electricity, refusal

import acesim
from acesim.analysis.as_text import figure, measured, with_margin

NAMES = ["=1+1", "<b>x</b>", "[red]x", "$a^$", "_hidden"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def named_cases():
    sweep = {"$b^$": {name: {"market.k": place / 10} for place, name in enumerate(NAMES)}}
    top = {"sweep": sweep, "description": "<script>alert(1)</script>"}
    return auction([(1, 10)], [(1, 20)], rounds=3, runs=2, top=top)


def test_the_report_is_one_file_with_users_text_as_text():
    acesim.run(named_cases(), out="out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert "<b>" not in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert page.count("<img") > 5
    links = re.findall(r'(?:src|href)="([^"]*)', page)
    assert all(link.startswith("data:") for link in links)
    assert page.count("data:image/") == page.count("<img")  # each figure is there once


def test_users_text_is_drawn_as_typed():
    ax = acesim.run(named_cases()).plot("price")
    ax.figure.canvas.draw()  # would fail on $a^$ as mathematics
    assert [text.get_text() for text in ax.get_legend().get_texts()][:5] == NAMES


def test_a_series_plot_shows_the_mean_the_band_and_the_competitive_price():
    results = acesim.run(electricity(runs=20))
    ax = results.plot("price")
    mean, competitive = ax.get_lines()
    by_round = results.series.groupby("round")["price"]
    assert mean.get_ydata() == pytest.approx(by_round.mean().to_numpy())
    assert list(competitive.get_ydata()) == [14, 14]
    heights = np.concatenate([path.vertices[:, 1] for path in ax.collections[0].get_paths()])
    assert heights.max() == pytest.approx(by_round.quantile(0.9).max())
    assert (ax.get_xlabel(), results.plot("efficiency").get_ylabel()) == ("Round", "Efficiency (%)")


def test_supply_and_demand_are_drawn_true_and_as_offered():
    scenario = auction([(2, 12), (3, 10)], [(4, 20)], offers=2, span=5)
    ax = acesim.run(scenario.updated({"buyers.rule": "fixed"})).plot("supply-demand")
    demand, bids, supply, *_ = (line.get_xydata() for line in ax.get_lines())
    assert (demand[0].tolist(), bids[0].tolist()) == ([0, 20], [0, 15])
    assert (supply[:, 0].tolist(), supply[:2, 1].tolist()) == ([0, 3, 5], [10, 12])


@pytest.mark.parametrize("asks", [[(1, 30)], [(0, 10)]])
def test_a_market_with_no_trade_still_has_a_report(asks):
    acesim.run(auction(asks, [(asks[0][0], 20)]), out="out")
    assert "efficiency does not exist" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_plot_that_cannot_be_drawn_says_why():
    results = acesim.run(named_cases())
    assert 'did you mean "price"' in refusal(results.plot, "prices")
    assert "numbered 0 to 4" in refusal(results.plot, "price", case=5)
    assert "choose with case=" in refusal(results.plot, "supply-demand")


def test_figures_have_as_many_digits_as_their_margin_supports():
    assert with_margin(15.7312, 0.2449) == "15.73 ± 0.24"
    assert with_margin(19153.2, 344.1) == "19,153 ± 344"
    assert with_margin(-0.00001, 0.02) == "0.000 ± 0.020"
    assert with_margin(1.79012, 0.00998) == "1.790 ± 0.010"
    assert with_margin(1750268, 47653) == "1,750,300 ± 47,700"
    assert with_margin(5.3e-8, 1.24e-8) == "5.3 × 10⁻⁸ ± 1.2 × 10⁻⁸"
    assert with_margin(np.nan, np.nan) == "–"


def test_a_rounding_error_is_neither_a_margin_nor_a_figure():
    assert [with_margin(74.9921875, 0), with_margin(30508.45, 1e-11)] == ["74.99", "30,508"]
    assert [with_margin(-9.09e-14, 2e-13), measured([-9.09e-14, 1 / 3])] == ["0", "0, 0.3333"]


def test_a_setting_keeps_the_digits_that_were_typed():
    typed = [figure(own) for own in (1234.56, 0.1 + 0.2, 4e-12, 0.000632455532)]
    assert typed == ["1,234.56", "0.3", "4 × 10⁻¹²", "0.0006325"]
