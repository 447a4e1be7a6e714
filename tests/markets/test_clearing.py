"""Clearing, on both kernels. A pair such as (5, 10) is a quantity of 5 at a price of 10."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import auction, electricity
from toys import batch_of

import acesim
from acesim.markets.double_auction import order_book

PRICINGS = ["discriminatory", "uniform", "pay-as-bid"]


@pytest.fixture(autouse=True, params=["pairwise", "sorted"])
def kernel(request, monkeypatch):
    monkeypatch.setattr(order_book, "MOST_PAIRS", 10**9 if request.param == "pairwise" else -1)


def clear(asks, bids, **market):
    """The measures of one truthful round, the quantities sold, and the benchmarks."""
    results = acesim.run(auction(asks, bids, **market))
    sold = results.traders.query("side == 'seller'")["quantity"].tolist()
    return results.runs.iloc[0], sold, results.benchmarks.iloc[0]


@pytest.mark.parametrize("ties", ["random", "pro-rata"])
def test_a_rounding_residue_neither_trades_nor_sets_a_price(ties):
    asks = [(0.1, 10), (0.7, 20), (1, 1000)]
    measures, sold, benchmarks = clear(asks, [(0.8, 2000)], k=0, ties=ties)
    assert (measures["price"], sold) == (20, [0.1, 0.7, 0])
    assert (benchmarks["price_low"], benchmarks["price_high"]) == (20, 1000)


def test_a_residue_on_the_other_side_does_not_either():
    measures, sold, _ = clear([(0.1, 10), (0.2, 20), (1, 1000)], [(0.3, 2000)], k=1)
    assert (measures["price"], sold) == (1000, [0.1, 0.2, 0])


def test_a_small_trader_beside_a_huge_one_is_no_residue():
    assert clear([(1e-6, 10)], [(1e12, 20)])[1] == [1e-6]


@pytest.mark.parametrize(("pricing", "price"), [*zip(PRICINGS, [15, 15, 10], strict=True)])
def test_each_pricing_rule(pricing, price):
    assert clear([(1, 10)], [(1, 20)], pricing=pricing, k=0.5)[0]["price"] == price


def test_equal_offers_share_pro_rata():
    measures, sold, _ = clear([(5, 10), (5, 10)], [(7, 20)], ties="pro-rata")
    assert (measures["price"], sold) == (10, [3.5, 3.5])


def test_equal_offers_queue_in_a_fresh_random_order_whatever_the_order_in_the_file():
    results = acesim.run(auction([(5, 10), (5, 10)], [(7, 20)], rounds=4000))
    first = results.trader_series.query("trader == 'seller-1'")["quantity"].to_numpy()
    assert set(first) == {2, 5}
    assert first.mean() == pytest.approx(3.5, abs=4 * 1.5 / math.sqrt(4000))
    assert (first[1:] == first[:-1]).mean() == pytest.approx(0.5, abs=4 * 0.5 / math.sqrt(4000))
    assert set(results.series["price"]) == {10}


def test_the_short_side_sets_the_volume():
    results = acesim.run(auction([(10, 5)], [(4, 9)]))
    assert results.traders["quantity"].tolist() == [4, 4]


def test_a_bid_equal_to_an_ask_trades():
    assert clear([(1, 10)], [(1, 10)])[0]["volume"] == 1


@pytest.mark.parametrize("ties", ["random", "pro-rata"])
def test_a_trader_of_capacity_zero_never_sets_a_price(ties):
    measures, sold, benchmarks = clear([(1, 10), (0, 11), (0, 5)], [(1, 20), (0, 19)], ties=ties)
    assert (measures["price"], benchmarks["price"], sold) == (15, 15, [1, 0, 0])


@pytest.mark.parametrize("pricing", PRICINGS[:2])
def test_negative_prices(pricing):
    assert clear([(5, -20)], [(5, -5)], pricing=pricing, k=0.5)[0]["price"] == -12.5


@pytest.mark.parametrize("pricing", PRICINGS)
def test_no_price_exists_when_every_ask_is_above_every_bid(pricing):
    scenario = auction([(1, 10)], [(1, 20)], "fixed", pricing=pricing, k=0.5)
    run = acesim.run(scenario.updated({"sellers.offers": [16], "buyers.offers": [14]})).runs.iloc[0]
    assert (run["volume"], run["efficiency"]) == (0, 0)
    assert run[["price", "weighted_price"]].isna().all()


@pytest.mark.parametrize("rule", ["truthful", "roth-erev", "modified-roth-erev", "random"])
def test_no_efficiency_exists_when_every_cost_is_above_every_value(rule):
    results = acesim.run(auction([(1, 30), (1, 40)], [(1, 20)], rule, rounds=20, runs=3))
    assert (results.series["volume"] == 0).all()
    assert results.runs[["efficiency", "buyer_market_power"]].isna().all(axis=None)


@pytest.mark.parametrize(("prices", "quantities"), [(1e6, 1), (1, 1e-6), (1e-6, 1e6)])
def test_units_do_not_change_efficiency(prices, quantities):
    def efficiency(price, size):
        asks = [(10 * size, cost * price) for cost in (35, 16, 11, 11)]
        bids = [(7 * size, value * price) for value in (37, 17, 12)]
        keys = {"rounds": 300, "runs": 20, "span": 29 * price}
        return acesim.run(auction(asks, bids, "modified-roth-erev", **keys)).series["efficiency"]

    assert efficiency(prices, quantities).to_numpy() == pytest.approx(efficiency(1, 1), abs=1e-9)


def plain_clearing(offers, capacities, limits, buyers, draws, pricing, k, ties):
    """The rules as the manual words them, one match at a time, in exact fractions."""

    def queue(traders, sign):
        ordered = sorted(
            (t for t in traders if capacities[t]), key=lambda t: (sign * offers[t], draws[t])
        )
        same = offers.__getitem__ if ties == "pro-rata" else None
        blocks = [list(block) for _, block in itertools.groupby(ordered, same)]
        return [
            {"who": b, "offer": offers[b[0]], "left": sum(capacities[t] for t in b)} for b in blocks
        ]

    bids, asks = queue(range(buyers), -1), queue(range(buyers, len(offers)), 1)
    matches = []
    while bids and asks and bids[0]["offer"] >= asks[0]["offer"]:
        quantity = min(bids[0]["left"], asks[0]["left"])
        matches.append((bids[0], asks[0], quantity))
        for side in (bids, asks):
            side[0]["left"] -= quantity
            if not side[0]["left"]:
                side.pop(0)
    quantities, profits, turnover = [0] * len(offers), [0] * len(offers), 0
    for bid, ask, quantity in matches:
        low, high = ask["offer"], bid["offer"]
        if pricing == "uniform":
            low = max([matches[-1][1]["offer"], *(left["offer"] for left in bids[:1])])
            high = min([matches[-1][0]["offer"], *(left["offer"] for left in asks[:1])])
        price = low if pricing == "pay-as-bid" else low + k * (high - low)
        turnover += quantity * price
        for block, sign in ((bid, -1), (ask, 1)):
            for trader in block["who"]:
                own = quantity * capacities[trader] / sum(capacities[t] for t in block["who"])
                quantities[trader] += own
                profits[trader] += own * sign * (price - limits[trader])
    volume = sum(quantities[:buyers])
    return quantities, profits, turnover / volume if volume else math.nan


tenths = st.integers(0, 12).map(lambda n: Fraction(n, 10))
sides = st.lists(
    st.tuples(tenths, tenths.map(lambda n: n - Fraction(1, 2))), min_size=1, max_size=7
)


@given(
    asks=sides,
    bids=sides,
    pricing=st.sampled_from(PRICINGS),
    k=st.sampled_from([0, 0.25, 0.5, 1]),
    ties=st.sampled_from(["random", "pro-rata"]),
    below_cost=st.booleans(),
)
@settings(max_examples=200)
def test_the_kernels_agree_with_a_plain_clearing(asks, bids, pricing, k, ties, below_cost):
    floats = [[(float(size), float(price)) for size, price in side] for side in (asks, bids)]
    scenario = auction(*floats, "random", pricing=pricing, k=k, ties=ties, offers=4, span=0.3)
    if below_cost:
        scenario = scenario.updated({"sellers.offers": [-0.5, 0, 0.3]})
    batch = batch_of(scenario, range(9))
    outcome = batch.step()
    market, buyers = batch.market, len(bids)
    capacities, limits = zip(*bids, *asks, strict=True)
    draws = market.random.uniform("ties")
    for run, actions in enumerate(batch.actions.T):
        offers = [
            limit + Fraction(int(a) - 3, 10) for limit, a in zip(limits, actions, strict=True)
        ]
        offers[buyers:] = [
            Fraction([-5, 0, 3][a], 10) if below_cost else limit + Fraction(int(a), 10)
            for limit, a in zip(limits[buyers:], actions[buyers:], strict=True)
        ]
        terms = (capacities, limits, buyers, draws[:, run], pricing, Fraction(k), ties)
        quantities, profits, price = plain_clearing(offers, *terms)
        _, traded, earned = outcome.details[:, :, run]
        tallies = dict(zip(market.tallies, outcome.tallies[:, run], strict=True))
        assert traded == pytest.approx(np.array(quantities, float), abs=1e-12)
        assert (traded == 0).tolist() == [quantity == 0 for quantity in quantities]
        assert earned == pytest.approx(np.array(profits, float), abs=1e-12)
        assert tallies["price"] == pytest.approx(float(price), abs=1e-12, nan_ok=True)


wild = st.tuples(st.just(0) | st.floats(1e-3, 1e4), st.floats(-1e3, 1e4))


@given(
    asks=st.lists(wild, min_size=1, max_size=30),
    bids=st.lists(wild, min_size=1, max_size=30),
    pricing=st.sampled_from(PRICINGS),
    k=st.floats(0, 1),
    ties=st.sampled_from(["random", "pro-rata"]),
    span=st.sampled_from([0, 1, 500]),
)
@settings(max_examples=150)
def test_what_always_holds(asks, bids, pricing, k, ties, span):
    scenario = auction(asks, bids, "random", pricing=pricing, k=k, ties=ties, offers=3, span=span)
    batch = batch_of(scenario, range(20))
    outcome = batch.step()
    _, traded, earned = outcome.details
    bought, sold = traded[: len(bids)].sum(axis=0), traded[len(bids) :].sum(axis=0)
    assert bought == pytest.approx(sold, rel=1e-11)
    assert (traded >= 0).all()
    assert ([size for size, _ in bids + asks] >= traded.T).all()
    assert (earned >= 0).all()
    assert (batch.market.payoff_bounds()[1] * (1 + 1e-9) >= earned.T).all()
    efficiency = next(measure for measure in batch.market.measures if measure.name == "efficiency")
    for tallies in outcome.tallies.T.tolist():
        assert not efficiency.in_round(dict(zip(batch.market.tallies, tallies, strict=True))) > 100


@pytest.mark.parametrize("ties", ["random", "pro-rata"])
@pytest.mark.parametrize("offers", [1, 30, 3000])
def test_the_two_kernels_agree_on_a_large_market(ties, offers, monkeypatch):
    scenario = electricity(sellers__count=30, buyers__count=25, market__ties=ties, runs=70)
    scenario, details = scenario.updated({"market.offers": offers}), []
    for most in (-1, 10**9):
        monkeypatch.setattr(order_book, "MOST_PAIRS", most)
        details.append(batch_of(scenario, range(70)).step().details)
    assert details[0] == pytest.approx(details[1], abs=1e-9)
