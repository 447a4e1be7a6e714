"""Forward contracts and storage, in the auction and in a network."""

import highspy
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import refusal

import acesim

UNIFORM, NODAL = {"type": "double-auction", "pricing": "uniform"}, {"type": "power-network"}
BOTH = pytest.mark.parametrize("market", [UNIFORM, NODAL], ids=["auction", "network"])
DESIGNS = [UNIFORM, NODAL, NODAL | {"pricing": "pay-as-bid"}, UNIFORM | {"ties": "pro-rata"}]
DESIGNS += [UNIFORM | {"pricing": own, "k": 0.3} for own in ("pay-as-bid", "discriminatory")]


def pivotal(market, contract, rule, **top):
    """The rival's 60 at 20 cannot meet a load of 100, so "big" sells 40 at any ask."""
    return acesim.Scenario(
        market=market | {"span": 30, "offers": 7},
        buyers=[{"capacity": 100, "value": 200, "rule": "truthful"}],
        sellers=[
            {"name": "big", "capacity": 120, "cost": 10, "rule": rule, "contract": contract},
            {"capacity": 60, "cost": 20, "rule": "truthful"},
        ],
        **top,
    )


@BOTH
@pytest.mark.parametrize("size", [{"quantity": 60}, {"share": 0.5}])
def test_a_seller_gets_the_contracts_price_less_the_spot_price_from_the_buyers(market, size):
    rules = {"own": {"type": "fixed", "action": 40}}
    results = acesim.run(
        pivotal(market, size | {"price": 25}, "own", rules=rules, rounds=1, runs=1)
    )
    row, owed = results.runs.iloc[0], 60 * (25 - 40)
    assert results.traders["profit"].tolist() == [100 * 160 - owed, 40 * 30 + owed, 60 * 20]
    assert (row["price"], row["consumer_cost"], row["production_cost"]) == (40, 4000 + owed, 1600)
    # In competition it sells all at 10, and gains only from its contract.
    assert row["seller_market_power"] == pytest.approx((1500 - 60 * 15) / (60 * 15))


@BOTH
def test_a_contract_lowers_the_markup_that_a_pivotal_seller_learns(market):
    """An ask of 40 earns 1,200 − 40 q, and one of 15 earns 500 − 15 q: more if q is above 28."""

    def ask(quantity):
        scenario = pivotal(market, {"quantity": quantity, "price": 25}, "ewa", rounds=300, runs=4)
        return acesim.run(scenario).traders.query("trader == 'big'")["offer"].mean()

    assert ask(0) > 39
    assert ask(90) < 20


def test_an_event_can_sign_a_contract_in_a_plain_auction():
    events = [{"round": 2, "sellers.big.contract": {"quantity": 10, "price": 30}}]
    scenario = pivotal(UNIFORM, None, "truthful", rounds=2, runs=1, events=events)
    assert acesim.run(scenario).series["consumer_cost"].tolist() == [1000, 1000 + 10 * 20]


def two_periods(rule, efficiency, **top):
    """The price is a tenth of the net load, which is 200 and then 800."""
    store = {"power": 400, "energy": 400, "efficiency": efficiency, "rule": rule}
    return acesim.Scenario(
        market=NODAL,
        buyers=[{"capacity": {"values": [200, 800]}, "value": 200, "rule": "truthful"}],
        sellers=[{"capacity": 2000, "cost": 0, "cost_slope": 0.1, "rule": "truthful"}],
        storage=[store | {"thresholds": {"min": 20, "max": 50, "count": 13}}],
        **top,
    )


@pytest.mark.parametrize("efficiency", [1, 0.8])
def test_the_benchmark_is_a_price_takers_schedule(efficiency):
    charged = (efficiency * 800 - 200) / (1 + efficiency**2)
    results = acesim.run(two_periods("truthful", efficiency, rounds=1, runs=1))
    loads = np.array([200 + charged, 800 - efficiency * charged])
    assert results.references("production_cost")["Competitive"] == pytest.approx(
        0.05 * loads @ loads
    )
    assert results.references("storage_profit")["Competitive"] == 0
    # A truthful store takes the nearest threshold, and those are 25 units apart.
    assert results.traders["charged"].iloc[-1] == pytest.approx(charged, abs=12.5)


@pytest.mark.parametrize("rule", ["ewa", "q-learning"])
def test_a_monopolist_learns_to_charge_half_as_much(rule):
    stores = acesim.run(two_periods(rule, 1, rounds=4000 if rule == "q-learning" else 200, runs=3))
    assert stores.traders.query("trader == 'storage-1'")["charged"].mean() == pytest.approx(
        150, abs=15
    )


def test_a_store_that_is_not_used_up_sets_the_competitive_prices_of_an_auction():
    """It replaces all 30 of the dear plant's output, at 10 / 0.8 for each unit."""
    scenario = acesim.Scenario(
        rounds=1,
        runs=1,
        market=UNIFORM,
        buyers=[{"capacity": {"values": [20, 130]}, "value": 200, "rule": "truthful"}],
        sellers=[{"capacity": 100, "cost": cost, "rule": "truthful"} for cost in (10, 50)],
        storage=[{"power": 60, "energy": 60, "efficiency": 0.8, "rule": "truthful"}],
    )
    results = acesim.run(scenario)
    assert results.references("production_cost")["Competitive"] == pytest.approx(1200 + 30 * 12.5)
    assert results.references("price")["Competitive"] == pytest.approx((200 + 130 * 12.5) / 150)
    assert results.manifest["cases"][0]["benchmarks"]["structural_buyer_power"] == 0


@settings(max_examples=30)
@given(
    st.sampled_from(DESIGNS),
    st.lists(st.integers(30, 150), min_size=2, max_size=8),
    st.sampled_from([1, 0.9, 0.5]),
    st.sampled_from([5, 20, 100]),
    st.sampled_from([None, "15min"]),
)
def test_storage_conserves_energy_and_money(market, loads, efficiency, energy, step):
    store = {"power": 15, "energy": energy, "efficiency": efficiency, "rule": "random", "count": 2}
    scenario = acesim.Scenario(
        rounds=1,
        market=market | {"span": 10, "offers": 3},
        buyers=[{"capacity": {"values": loads}, "value": 200, "rule": "truthful"}],
        sellers=[{"capacity": 70, "cost": cost, "rule": "random"} for cost in (10, 30, 60)],
        storage=[store],
        **({"step": step} if step else {}),
    )
    batch, sold = acesim.Batch(scenario.cases[0], range(20)), []
    market, actions, hours = batch.market, batch.choose(), 0.25 if step else 1
    book, draws = market.book_in(1), np.random.default_rng(0).random(actions.shape)
    lots = book._pricing.lots.of_stores

    def watch(sheet, _):
        acesim.kernels.steps.in_python(lambda: sold.append(sheet.cleared.sold[:, lots].copy()))

    details, tallies = book.clear(actions, draws, watch)
    bought, given_back = -np.array(sold)[:, :, 0], np.array(sold)[:, :, 1:].sum(axis=2)
    levels = hours * (efficiency * bought - given_back).cumsum(axis=0)
    assert -1e-9 <= levels.min() <= levels.max() <= energy + 1e-9
    assert np.abs(levels[-1]).max() < 1e-9
    assert max(bought.max(), given_back.max()) <= 15 + 1e-9
    assert not (bought * given_back).any()
    found = dict(zip(market.tallies, tallies, strict=True))
    rows = dict(zip(market.details, details, strict=True))
    surplus = 200 * found["volume"] - found["production_cost"]
    assert rows["profit"].sum(axis=0) == pytest.approx(surplus)
    assert (surplus <= found["competitive_total"] + 1e-6).all()
    lowest, highest = market.payoff_bounds()
    assert ((lowest[:, None] <= rows["profit"] + 1e-9) & (rows["profit"] <= highest[:, None])).all()


def test_a_round_with_storage_is_a_day_unless_it_is_said_otherwise():
    def clearings(rows, **top):
        load = {"buyers.capacity": {"values": [200] * rows}}
        return (
            two_periods("random", 1, rounds=1, **top)
            .updated(load)
            .cases[0]
            .market_parameters.clearings
        )

    assert (clearings(48), clearings(6), clearings(192, step="15min")) == (24, 6, 96)
    assert "where there is storage" in refusal(
        two_periods("random", 1, rounds=1).updated, {"market.clearings": 1}
    )


def test_a_follower_cannot_serve_both_a_seller_and_a_store():
    shared = two_periods("derivative-follower", 1, rounds=1).updated
    words = '"storage-1" chooses buy_below, sell_above; give each'
    assert words in refusal(shared, {"sellers.rule": "derivative-follower", "market.span": 1})


def test_where_highs_gives_up_on_slopes_they_are_cut_into_steps(monkeypatch):
    """The 2,000 of capacity are 1,000 steps, so the schedule is right to within one of those."""
    options = highspy.Highs.setOptionValue

    def impatient(highs, name, value):
        return options(highs, name, 0 if name == "qp_iteration_limit" else value)

    monkeypatch.setattr(highspy.Highs, "setOptionValue", impatient)
    market = two_periods("random", 0.9, rounds=1).cases[0].build_market()
    schedules, _ = market.competition.schedules(market.terms.sample(2))
    assert 1e-3 < abs(schedules[0, 0, 0] - (0.9 * 800 - 200) / 1.81) < 2


def test_an_infeasible_minimum_output_is_named_beside_storage_too():
    scenario = two_periods("truthful", 1, rounds=1)
    assert "min_output: forces 900" in refusal(scenario.updated, {"sellers.min_output": 900})
