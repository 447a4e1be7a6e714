import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from support import auction, electricity, refusal

import acesim
from acesim.analysis.as_text import with_margin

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
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert page.count("<img") > 5
    assert all(
        link.startswith(("data:", "figures/"))
        for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert 'src="figures' not in page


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
    assert with_margin(5.3e-28, 1.24e-27) == "5.3e-28 ± 1.2e-27"
    assert [with_margin(24.6217, 0), with_margin(np.nan, np.nan)] == ["24.6217 ± 0", "–"]
