"""Sellers' markets with several equilibria, none of which is collusion."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import beans, benchmarks_of, cournot, play_round
from toys import batch_of

import acesim

GROCERS = {"prices": {"min": 2, "max": 10, "count": 17}}


def gain(scenario, actions):
    batch = batch_of(scenario)
    tallies = dict(zip(batch.market.tallies, play_round(batch, actions).tallies[:, 0], strict=True))
    return tallies["over_nash"] / tallies["gain_from_collusion"]


def test_the_grocers_have_a_range_of_equilibria():
    # At 2.5 each earns 18.75, and undercutting earns 0. At 3 each earns 35, and undercutting 37.5.
    scenario = beans([{"cost": 2, "count": 2}], "fictitious-play", 300, 3, **GROCERS)
    found, results = benchmarks_of(scenario), acesim.run(scenario)
    assert [found[f"nash_price{end}"] for end in ("", "_low", "_high")] == [2, 2, 2.5]
    assert results.references("seller_profit")["Nash, high"] == 37.5
    assert results.runs[["price", "profit_gain"]].values.tolist() == [[2.5, 0]] * 3
    assert "Nash, high" in [text.get_text() for text in results.plot("price").get_legend().texts]


@pytest.mark.parametrize(
    ("price", "expected"),
    [(1.5, -42.5 / 122.5), (2, 0), (2.5, 0), (3, (70 - 37.5) / 122.5), (6, 1)],
)
def test_profit_gain_is_measured_from_the_nearest_equilibrium(price, expected):
    scenario = beans([{"cost": 2, "count": 2}], prices={"min": 1.5, "max": 10, "count": 18})
    assert gain(scenario, [int(2 * price - 3)] * 2) == pytest.approx(expected)


@given(st.lists(st.integers(5, 30), min_size=2, max_size=3), st.sampled_from([2, 3, 5, 8]))
@settings(max_examples=25)
def test_cournots_range_holds_the_exact_equilibrium_and_every_one_on_the_grid(costs, step):
    grid = np.arange(0, 57, step)
    scenario = cournot([{"cost": cost} for cost in costs], quantities=grid.tolist())
    made = np.array(np.meshgrid(*[grid] * len(costs), indexing="ij"))
    price = np.maximum(100 - made.sum(axis=0), 0)
    profits = [(price - cost) * own for cost, own in zip(costs, made, strict=True)]
    stable = np.all([own == own.max(axis=n, keepdims=True) for n, own in enumerate(profits)], 0)
    exact = Fraction(100 + sum(costs), len(costs) + 1)
    found, prices = benchmarks_of(scenario), [float(exact), *price[stable]]
    assert found["nash_price"] == pytest.approx(float(exact))
    assert found["nash_price_low"] == pytest.approx(min(prices))
    assert found["nash_price_high"] == pytest.approx(max(prices))
    assert all(gain(scenario, actions) == 0 for actions in np.argwhere(stable))


def test_logit_shows_the_grids_equilibria_and_keeps_the_published_measure():
    scenario = acesim.load("calvano")
    market = scenario.cases[0].build_market()

    def profit(own, rival):
        weights = np.exp((2 - np.array([own, rival])) / 0.25)
        return (own - 1) * weights[0] / (weights.sum() + 1)

    best = {rival: max(market.prices, key=lambda p: profit(p, rival)) for rival in market.prices}
    pairs = itertools.product(market.prices, repeat=2)
    highest = max(a for a, b in pairs if best[b] == a and best[a] == b)
    nash, cartel = profit(1.47293, 1.47293), profit(1.92498, 1.92498)
    expected = pytest.approx((profit(highest, highest) - nash) / (cartel - nash), abs=1e-4)
    high = market.references()["Nash, high"]
    assert (high["price"], high["profit_gain"]) == (pytest.approx(highest), expected)
    assert gain(scenario, [market.prices.searchsorted(highest)] * 2) == expected
    assert "no sign of collusion" in " ".join(market.notes(np.ones(2, bool)))
