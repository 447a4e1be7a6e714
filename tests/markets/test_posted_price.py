import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.optimize import minimize, minimize_scalar
from support import LINEAR, beans, benchmarks_of, play_round, refusal
from toys import batch_of

import acesim

CALVANO = {"type": "logit", "quality": 2, "outside_quality": 0, "differentiation": 0.25}
SHOPPERS = {"type": "shoppers", "valuation": 1, "bargain_hunters": 0.75}
HALF_TO_ONE = {"min": 0.5, "max": 1, "count": 251}


def post(sellers, prices, /, **market):
    """The measures and the sellers' rows when each posts its price."""
    fixed = [{"rule": f"p{place}", **seller} for place, seller in enumerate(sellers)]
    rules = {f"p{place}": {"type": "fixed", "action": price} for place, price in enumerate(prices)}
    results = acesim.run(beans(fixed, top={"rules": rules}, **market))
    return results.runs.iloc[0], results.traders


def test_one_seller_to_order():
    run, seller = post([{"cost": 2}], [6])
    assert seller[["offer", "quantity", "made", "profit"]].values.tolist() == [[6, 40, 40, 160]]
    # Buyers keep ½ × 40 × 4. The most surplus is ½ × 80 × 8.
    assert (run["buyer_profit"], run["efficiency"]) == (80, 100 * 240 / 320)
    assert math.isnan(run["profit_gain"])


def test_a_daily_seller_pays_for_what_is_unsold():
    _, seller = post([{"cost": 2, "capacity": 60}], [8], production="daily")
    assert seller[["quantity", "made", "profit"]].values.tolist() == [[20, 60, 160 - 120]]


def test_price_and_quantity_with_rising_marginal_cost():
    making = {"production": "daily", "quantities": [30, 50]}
    _, seller = post([{"cost": 1, "cost_slope": 0.1}], [{"price": 7, "quantity": 50}], **making)
    assert seller["profit"][0] == pytest.approx(7 * 30 - 50 - 0.1 * 50**2 / 2)


@pytest.mark.parametrize(
    ("capacities", "prices", "sold"),
    [
        ([None, None], [4, 5], [60, 0]),
        ([None, None, None], [4, 4, 5], [30, 30, 0]),
        ([20, None], [4, 5], [20, 30]),
        ([55, None], [4, 5], [55, 0]),
        ([None, 10, 22], [4, 4, 4], [28, 10, 22]),
        ([0, None], [3, 5], [0, 50]),
    ],
)
def test_the_cheapest_sells_first_to_the_keenest_and_ties_split(capacities, prices, sold):
    _, sellers = post([{"cost": 0, "capacity": capacity} for capacity in capacities], prices)
    assert sellers["quantity"].tolist() == sold


def test_a_rounding_residue_is_not_sold():
    sellers = [{"cost": 0, "capacity": capacity} for capacity in (0.1, 0.7, 5)]
    demand = {"type": "table", "points": [[9, 0.8]]}
    assert post(sellers, [1, 2, 3], demand=demand)[1]["quantity"][2] == 0


def plain_sales(prices, stocks):
    """Demand 100 − 10 p in fractions: equal shares are offered until none is left or taken."""
    sold = [Fraction(0)] * len(prices)
    for price in sorted(set(prices)):
        left = max(100 - 10 * price - sum(sold), 0)
        while left and (
            willing := [i for i, own in enumerate(prices) if own == price and sold[i] < stocks[i]]
        ):
            share = Fraction(left, len(willing))
            for seller in willing:
                taken = min(share, stocks[seller] - sold[seller])
                sold[seller], left = sold[seller] + taken, left - taken
    return sold


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 70)), min_size=1, max_size=7))
@settings(max_examples=60)
def test_sales_equal_a_plain_clearing_and_efficiency_never_passes_100(sellers):
    grid = [1, 2, 5, 8]
    entries = [{"cost": place + 1, "capacity": stock} for place, stock in sellers]
    batch = batch_of(beans(entries, prices=grid))
    outcome = play_round(batch, [place for place, _ in sellers])
    expected = plain_sales([grid[place] for place, _ in sellers], [stock for _, stock in sellers])
    assert outcome.details[1, :, 0] == pytest.approx([float(each) for each in expected])
    tallies = dict(zip(batch.market.tallies, outcome.tallies[:, 0], strict=True))
    assert tallies["surplus"] <= tallies["best_surplus"]


@pytest.mark.parametrize("prices", [2, 900])
def test_so_do_those_of_many_sellers_who_choose_their_stocks(prices):
    grid, stocks = np.arange(1, prices + 1) / 128, [0, 1, 2, 7]
    scenario = beans(
        [{"cost": 0, "count": 80}], prices=grid.tolist(), production="daily", quantities=stocks
    )
    places, levels = np.random.default_rng(0).integers([2, 4], size=(80, 2)).T
    outcome = play_round(batch_of(scenario), 4 * places + levels)
    expected = plain_sales([*map(Fraction, grid[places])], [stocks[own] for own in levels])
    assert outcome.details[1, :, 0] == pytest.approx([float(each) for each in expected])


@pytest.mark.parametrize(("price", "sold"), [(0.5, 100), (2, 90), (3.5, 60), (9, 35), (9.5, 0)])
def test_a_table_is_straight_between_its_points_in_any_order(price, sold):
    demand = {"type": "table", "points": [[4, 40], [1, 100], [9, 35], [3, 80]]}
    assert post([{"cost": 0}], [price], demand=demand, prices=[price])[0]["volume"] == sold


def test_shoppers():
    market = {"demand": SHOPPERS, "prices": [0.6, 0.9, 1, 1.1]}
    _, sellers = post([{"cost": 0.5}] * 5, [0.6, 0.6, 0.9, 1, 1.1], **market)
    assert sellers["quantity"].tolist() == pytest.approx([0.425, 0.425, 0.05, 0.05, 0])
    _, sellers = post([{"cost": 0.5, "capacity": 0.5}, {"cost": 0.5}], [0.6, 1], **market)
    assert sellers["quantity"].tolist() == [0.5, 0.5]


def test_logit_shares_and_consumer_surplus():
    sellers = [{"cost": 1}, {"cost": 1, "quality": 2.5}]
    run, rows = post(sellers, [1.5, 1.8], demand=CALVANO | {"outside_quality": 0.1, "buyers": 10})
    weights = np.exp(np.array([2 - 1.5, 2.5 - 1.8, 0.1]) / 0.25)
    assert rows["quantity"].tolist() == pytest.approx(10 * weights[:2] / weights.sum())
    assert run["buyer_profit"] == pytest.approx(10 * (0.25 * np.log(weights.sum()) - 0.1))


def test_the_published_nash_and_monopoly_prices_of_calvano_and_others():
    scenario = beans([{"cost": 1, "count": 2}], demand=CALVANO, prices=[1.4, 2])
    found = benchmarks_of(scenario)
    assert found["nash_prices"] == pytest.approx([1.47293] * 2, abs=5e-6)
    assert found["collusive_price"] == pytest.approx(1.92498, abs=5e-6)
    assert found["competitive_price"] == 1
    for name, gain in (("nash", 0), ("collusive", 1)):
        price = found[f"{name}_price"]
        run, _ = post([{"cost": 1}] * 2, [price] * 2, demand=CALVANO, prices=[price])
        assert run["profit_gain"] == pytest.approx(gain, abs=1e-9)


def test_logit_benchmarks_of_unlike_sellers_equal_a_numerical_search():
    costs, slopes = np.array([1, 0.5, 1.2]), np.array([0, 2, 0])
    qualities, capacities = np.array([2, 1.8, 2.6]), np.array([9, 9, 0.3])
    keys = zip(costs, slopes, qualities, capacities, strict=True)
    names = ("cost", "cost_slope", "quality", "capacity")
    found = benchmarks_of(beans([dict(zip(names, k, strict=True)) for k in keys], demand=CALVANO))

    def profits(prices):
        weights = np.exp((qualities - prices) / 0.25)
        sold = np.minimum(weights / (weights.sum() + 1), capacities)
        return sold * (prices - costs - slopes * sold / 2)

    for seller, price in enumerate(found["nash_prices"]):
        reply = minimize_scalar(
            lambda p, s=seller: -profits(np.where(np.arange(3) == s, p, found["nash_prices"]))[s],
            bounds=(1, 3),
        )
        assert price == pytest.approx(reply.x, abs=1e-4)
    cartel = minimize(lambda prices: -profits(prices).sum(), [2, 2, 2.5], method="Nelder-Mead")
    assert found["collusive_seller_profit"] == pytest.approx(-cartel.fun, abs=1e-5)


def test_logit_with_hardly_any_differentiation_is_bertrand():
    demand = CALVANO | {"differentiation": 1e-6, "quality": 10}
    found = benchmarks_of(beans([{"cost": 2}, {"cost": 3}], demand=demand))
    assert found["nash_price"] == pytest.approx(3, abs=1e-3)
    assert found["collusive_price"] == pytest.approx(10, abs=1e-3)


@pytest.mark.parametrize("sellers", [2, 3, 6, 300])
def test_like_sellers_compete_down_to_cost(sellers):
    found = benchmarks_of(beans([{"cost": 2, "count": sellers}]))
    assert (found["nash_price"], found["nash_seller_profit"]) == (2, 0)
    assert (found["collusive_price"], found["collusive_seller_profit"]) == (6, 160)
    assert found["pure_nash"] == ("several" if sellers <= 3 else "found")


@pytest.mark.parametrize("costs", [(2, 4), (5, 2, 7, 4, 6)])
def test_the_cheapest_maker_undercuts_the_next_ones_cost(costs):
    found = benchmarks_of(beans([{"cost": cost} for cost in costs]))
    assert (found["competitive_price"], found["nash_price"]) == (2, 3.9)


def test_small_capacities_have_the_price_that_clears_them_as_their_equilibrium():
    found = benchmarks_of(beans([{"cost": 0, "capacity": 20, "count": 2}]))
    assert (found["pure_nash"], found["nash_price"], found["competitive_price"]) == ("unique", 6, 6)


def test_edgeworth_cycles_have_no_pure_equilibrium_and_none_is_shown():
    results = acesim.run(beans([{"cost": 0, "capacity": 45, "count": 2}]))
    found = results.benchmarks.iloc[0]
    assert (found["pure_nash"], found["nash_price"]) == ("none", None)
    assert list(results.references("price")) == ["Competitive", "Collusive"]
    assert results.runs["profit_gain"].isna().all()
    assert "No pure Nash equilibrium exists" in results.manifest["cases"][0]["notes"][0]


def test_a_search_that_was_not_whole_does_not_claim_that_none_exists():
    found = benchmarks_of(
        beans([{"cost": 0, "capacity": 28, "count": 4}], prices={"min": 0, "max": 6, "count": 251})
    )
    assert (found["pure_nash"], found["nash_price"]) == ("none found", None)


def test_shoppers_have_only_a_mixed_equilibrium():
    found = benchmarks_of(beans([{"cost": 0.5, "count": 5}], demand=SHOPPERS, prices=HALF_TO_ONE))
    assert (found["pure_nash"], found["mixed_nash_seller_profit"]) == ("none", 5 * 0.025)
    assert found["collusive_seller_profit"] == 5 * 0.1


@given(st.integers(2, 4), st.integers(2, 9), st.sampled_from([0, 0.1, 0.5, 0.9]))
@settings(max_examples=30)
def test_the_short_list_for_shoppers_holds_every_equilibrium(sellers, count, hunters):
    demand, prices = SHOPPERS | {"bargain_hunters": hunters}, HALF_TO_ONE | {"count": count}
    scenario = beans([{"cost": 0.5, "count": sellers}], demand=demand, prices=prices)
    market = scenario.cases[0].build_market()
    every, short = market.game.all_equilibria(), market.game.equilibria_among(market._suspects())
    assert {tuple(sorted(each)) for each in every.T} == {tuple(sorted(each)) for each in short.T}


def test_the_competitive_outcome_adds_up_rising_and_flat_costs():
    # Supply is 10 (p − 1) + 15 from p = 2. It meets 100 − 10 p at 4.75.
    found = benchmarks_of(beans([{"cost": 1, "cost_slope": 0.1}, {"cost": 2, "capacity": 15}]))
    assert (found["competitive_price"], found["competitive_volume"]) == (4.75, 52.5)
    assert found["competitive_seller_profit"] == 37.5 * 3.75 / 2 + 15 * 2.75


def test_no_price_or_efficiency_exists_when_nothing_is_worth_making():
    run, _ = post([{"cost": 12}], [10])
    assert run[["price", "efficiency"]].isna().all()


def test_a_seller_can_leave_the_mesa_model_and_a_cost_can_change():
    model = acesim.MarketModel(beans([{"cost": 2, "count": 2}], "best-response", rounds=9))
    model.step()
    model.traders["seller-2"].remove()
    model.traders["seller-1"].cost = 4
    model.run_model()
    assert model.benchmarks["collusive_price"] == model.traders["seller-1"].offer == 7


def around_the_benchmarks(**event):
    top = {"events": [{"round": 2, **event}]} if event else {}
    market = {"demand": CALVANO, "prices": {"count": 15, "margin": 0.1}}
    return beans([{"cost": 1, "count": 2}], {"type": "fixed", "position": 10}, 2, top=top, **market)


def test_a_grid_around_the_benchmarks_stays_when_costs_change():
    price = pytest.approx(1.47293 + (1.92498 - 1.47293) * (1.2 * 10 / 14 - 0.1), abs=1e-5)
    results = acesim.run(around_the_benchmarks(**{"sellers.cost": 1.3}))
    assert results.series["price"].tolist() == [price, price]
    assert results.market(0).prices[10] == price
    model = acesim.MarketModel(around_the_benchmarks())
    model.step()
    model.traders["seller-1"].cost = 1.3
    model.step()
    assert model.traders["seller-1"].offer == price


def test_an_event_that_sets_the_prices_lays_the_grid_anew():
    event = {"sellers.cost": 1.3, "market.prices": {"count": 15, "margin": 0}}
    market = acesim.run(around_the_benchmarks(**event)).market(0)
    ends = [market.benchmarks()[f"{name}_price"] for name in ("nash", "collusive")]
    assert market.prices[[0, -1]] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"demand": LINEAR | {"slop": 1}}, 'market.demand.slop: unknown key; did you mean "slope"'),
        ({"demand": {"type": "linear", "slope": 1}}, "market.demand.intercept: is required"),
        ({"demand": LINEAR | {"slope": -10}}, "market.demand.slope: must be"),
        ({"demand": {"type": "cubic"}}, 'whose type is one of "linear"'),
        ({"demand": 5}, 'whose type is one of "linear"'),
        ({"demand": {"type": "table", "points": [[1, 5], [2, 9]]}}, "must not rise"),
        ({"demand": {"type": "table", "points": [[1, 5], [1, 4]]}}, "the price 1 twice"),
        ({"demand": {"type": "table", "points": [[1, 5, 2]]}}, "[price, quantity]"),
        ({"demand": {"type": "logit", "differentiation": 1}}, "sellers.quality: is required"),
        ({"prices": {"min": 5, "max": 1, "count": 3}}, "market.prices.max: must be more than min"),
        ({"prices": []}, "market.prices: must not be an empty list"),
        ({"production": "daily"}, "sellers.capacity: is required"),
        ({"quantities": [1]}, 'has no effect unless production = "daily"'),
        ({"sellers": [{"cost": 1, "quality": 1}]}, "sellers.quality: has no effect"),
        ({"revision_probability": 0}, "must be more than 0"),
        (
            {
                "production": "daily",
                "prices": {"min": 0, "max": 1, "count": 9999},
                "quantities": {"min": 0, "max": 1, "count": 9999},
            },
            "past the limit",
        ),
    ],
)
def test_bad_input(keys, message):
    assert message in refusal(beans, **keys)


def test_the_type_of_demand_may_be_in_any_letter_case():
    assert benchmarks_of(beans(demand=LINEAR | {"type": "Linear"}))["collusive_price"] == 6
