"""Each market's foregone payoffs equal what clearing the round again would pay."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import LINEAR, auction, beans, cournot, electricity, game
from toys import batch_of, toy

import acesim
from acesim.markets.double_auction.order_book import OrderBook

SIZES = st.sampled_from([0, 0.1, 0.2, 0.3, 0.7, 1, 1, 2, 3, 5, 1e7])


def assert_equal_to_clearing_again(scenario, runs=12, largest=100):
    batch = batch_of(scenario, range(runs))
    actions, market = batch.choose(), batch.market
    again = acesim.Market.foregone_payoffs(market, actions)
    exists = np.arange(again.shape[1]) < market.action_counts[:, None]
    quick = market.foregone_payoffs(actions)
    assert np.isfinite(quick).all()
    # Beside a trader of ten million, a small one's quantity has a rounding error of 10⁻⁹.
    assert np.abs(quick - again)[exists].max() < 1e-11 + 1e-13 * largest


@pytest.mark.parametrize("ties", ["random", "pro-rata"])
@pytest.mark.parametrize("pricing", ["discriminatory", "uniform", "pay-as-bid"])
@settings(max_examples=120)
@given(
    asks=st.lists(st.tuples(SIZES, st.integers(-3, 6)), min_size=1, max_size=6),
    bids=st.lists(st.tuples(SIZES, st.integers(0, 10)), min_size=1, max_size=6),
    k=st.sampled_from([0, 0.3, 1]),
    cap=st.sampled_from([None, 5]),
)
def test_in_the_auction(pricing, ties, asks, bids, k, cap):
    keys = {"pricing": pricing, "ties": ties, "k": k, "price_cap": cap, "span": 4, "offers": 5}
    assert_equal_to_clearing_again(
        auction(asks, bids, "random", **keys), largest=max(asks + bids)[0]
    )


@pytest.mark.parametrize("pricing", ["discriminatory", "uniform"])
def test_in_a_large_auction_with_lists_of_offers(pricing):
    keys = {"sellers__count": 12, "buyers__count": 7, "buyers__capacity": 13.1}
    lists = {"sellers__gas__offers": [10, 16, 17], "market__offers": 9, "market__pricing": pricing}
    assert_equal_to_clearing_again(electricity(**keys, **lists), runs=5, largest=1000)


def test_the_auction_is_cleared_once_a_round(monkeypatch):
    batch, calls, clear = batch_of(electricity(sellers__rule="ewa")), [], OrderBook.clear
    monkeypatch.setattr(OrderBook, "clear", lambda *given: calls.append(1) or clear(*given))
    assert batch.step().foregone_payoffs.shape == (9, 30, 1)
    assert len(calls) == 1


DEMANDS = [
    LINEAR,
    {"type": "table", "points": [[1, 100], [3, 80], [4, 40], [9, 35]]},
    {"type": "shoppers", "valuation": 8, "bargain_hunters": 0.6, "buyers": 90},
    {"type": "logit", "quality": 7, "differentiation": 1.5, "buyers": 90},
    {"type": "logit", "quality": 7, "differentiation": 0.001, "buyers": 90},
]
SELLERS = st.lists(
    st.fixed_dictionaries(
        {
            "cost": st.integers(0, 5),
            "cost_slope": st.sampled_from([0, 0.1]),
            "capacity": st.sampled_from([0, 5, 10, 30, 33.3, 1000]),
        }
    ),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize("demand", DEMANDS, ids=lambda demand: demand["type"])
@settings(max_examples=25)
@given(
    sellers=SELLERS,
    making=st.sampled_from(
        [{}, {"production": "daily"}, {"production": "daily", "quantities": [0, 12, 50]}]
    ),
)
def test_with_posted_prices(demand, sellers, making):
    scenario = beans(sellers, prices=[2, 4, 7, 9.5], demand=demand, **making)
    assert_equal_to_clearing_again(scenario)


@pytest.mark.parametrize("demand", DEMANDS[:2], ids=lambda demand: demand["type"])
@settings(max_examples=25)
@given(sellers=SELLERS)
def test_in_cournot(demand, sellers):
    assert_equal_to_clearing_again(cournot(sellers, quantities=[0, 5, 35, 50], demand=demand))


@given(shape=st.lists(st.integers(1, 4), min_size=2, max_size=4), seed=st.integers(0, 99))
@settings(max_examples=25)
def test_in_a_matrix_game(shape, seed):
    assert_equal_to_clearing_again(
        game(*np.random.default_rng(seed).normal(size=(len(shape), *shape)))
    )


def test_a_market_with_state_that_has_none_of_its_own_gets_them_and_plays_on_unchanged():
    batch = batch_of(toy("race", ["best-response", "random"], rounds=9))
    first = batch.step()
    assert first.foregone_payoffs[0, :, 0].tolist() == [0, 1, 2]
    start = batch.actions[0, 0]
    assert [batch.step().tallies[0][0] for _ in range(2)] == [start + 2, start + 4]
