"""DC optimal power flow, against HiGHS on the plain program, and against worked figures."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from networks import PGLIB, PlainFlow, library_case, network
from support import needs

import acesim
from acesim.markets.power_network import dispatch, simplex

RUNS = 6


def random_network(seed):
    """Half have round numbers, which tie and end on steps. Some fall apart, or are short."""
    draw = np.random.default_rng(seed)
    is_round, is_sloped, buses = draw.random() < 0.5, draw.random() < 0.5, int(draw.integers(2, 13))

    def number(low, high, step):
        return float(
            step * draw.integers(low // step, high // step + 1)
            if is_round
            else draw.uniform(low, high)
        )

    def bus():
        return int(draw.integers(buses))

    pairs = [(own, int(draw.integers(own))) for own in range(1, buses)]
    pairs += [
        draw.choice(buses, 2, replace=False).tolist() for _ in range(draw.integers(buses + 1))
    ]
    lines = [
        (*ends, number(1, 3, 1) / 10, number(10, 60, 10) * (draw.random() < 0.8), keys)
        for ends in pairs
        for keys in [{"in_service": bool(draw.random() < 0.85)}]
    ]
    sellers = [
        (bus(), number(0, 80, 10), number(0, 50, 10), {"cost_slope": slope, "min_output": 0.0})
        for slope in (
            number(0, 2, 1) / 4 * (is_sloped and draw.random() < 0.7)
            for _ in range(draw.integers(1, 16))
        )
    ]
    lost = 1000 * (draw.random() < 0.6)
    buyers = [
        (bus(), number(10, 60, 10), lost or number(20, 90, 10)) for _ in range(draw.integers(1, 8))
    ]
    if draw.random() < 0.3:  # the load at its own bus can always take what one must sell
        sellers.append((buyers[0][0], 30.0, 40.0, {"cost_slope": 0.0, "min_output": 10.0}))
    return buses, lines, sellers, buyers, is_round, float(draw.choice([0, 0.5, 1]))


def check_against_highs(seed):
    buses, lines, sellers, buyers, is_round, k = random_network(seed)
    names = [{"name": own} for own in range(buses)]
    scenario = network(lines, sellers, buyers, "random", buses=names, span=20, offers=3, k=k)
    batch = acesim.Batch(scenario.cases[0], range(RUNS))
    offers, quantities, _ = batch.step().details
    used = [place for place, own in enumerate(lines) if own[4]["in_service"]]
    plain = PlainFlow(
        buses, [(*lines[own][:4], 0) for own in used], [u[0] for u in buyers + sellers]
    )
    at = np.array([own[0] for own in buyers + sellers])
    lows = np.array([-own[1] for own in buyers] + [own[3]["min_output"] for own in sellers])
    highs = np.array([0.0] * len(buyers) + [own[1] for own in sellers])
    slopes = np.array([0.0] * len(buyers) + [own[3]["cost_slope"] for own in sellers])
    for run in range(RUNS):
        asks, sold = np.nan_to_num(offers[:, run]), quantities[:, run] * np.where(lows < 0, -1, 1)
        prices, (flows, imbalance) = batch.market.bus_prices[:, run], plain.flows(sold)
        assert imbalance < 1e-6
        assert ((lows <= sold) & (sold <= highs)).all()
        assert (np.abs(flows) <= plain.limits + 1e-6).all()
        assert batch.market.line_flows[0, used, run] == pytest.approx(flows, abs=1e-6)
        # A convex program's optimum is also the optimum of its tangent there.
        tangents = asks + slopes * sold
        assert tangents @ sold == pytest.approx(plain.solve(tangents, lows, highs), abs=1e-3)
        if not is_round and not slopes.any() and (sold[lows < 0] < 0).all():
            trades = np.isin(np.arange(buses), at[sold != 0])
            assert prices[trades] == pytest.approx(plain.prices[trades], abs=1e-6)
        # Prices are right if no unit would trade otherwise at them, nor the lines earn more rent.
        margins = (prices[at] - tangents)[highs > lows]
        assert (margins[(sold < highs - 1e-4)[highs > lows]] < 1e-4).all()
        assert (margins[(sold > lows + 1e-4)[highs > lows]] > -1e-4).all()
        transport = PlainFlow(buses, [(*lines[own][:4], 0) for own in used], np.arange(buses))
        known, put_in = np.nan_to_num(prices), plain.at @ sold
        most = transport.solve(known, put_in - 1, put_in + 1)
        assert known @ put_in == pytest.approx(most, abs=1e-3)


@settings(max_examples=80)
@given(st.integers(0, 2**32))
def test_cost_and_prices_are_those_of_highs(seed):
    check_against_highs(seed)


@pytest.mark.parametrize("seed", range(6))
def test_highs_takes_over_where_the_quick_method_gives_up(seed, monkeypatch):
    """With room for no line, every clearing in which one binds is given to HiGHS."""
    asked, ask = [], dispatch.Dispatch._ask_highs
    monkeypatch.setattr(simplex, "MOST_BINDING", 0)
    monkeypatch.setattr(dispatch.Dispatch, "_ask_highs", lambda *own: asked.append(ask(*own)))
    for own in range(4 * seed, 4 * seed + 4):
        check_against_highs(own)
    assert asked


@needs(PGLIB)
@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("case5_pjm", 17_479.90),
        ("case24_ieee_rts__api", 148_857.40),
        ("case118_ieee", 93_132.68),
        ("case300_ieee", 517_585.54),
    ],
)
def test_the_librarys_cases_cost_what_pypower_finds(name, cost):
    row = acesim.run(library_case(name)).runs.iloc[0]
    assert row["production_cost"] == pytest.approx(cost, abs=0.01)
    assert (row["efficiency"], row["unserved"], row["excess_cost"]) == (100, 0, 0)
