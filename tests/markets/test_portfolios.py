"""Owners, withholding, and the measures of a power market."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import auction, play_round, refusal

import acesim
from acesim.base.estimate import Estimate


def power(plants, demand, rule="truthful", rounds=1, runs=1, top=None, **market):
    """From (owner, capacity, cost)."""
    return acesim.Scenario(
        rounds=rounds,
        runs=runs,
        market={"type": "double-auction", "pricing": "uniform", "span": 20, "offers": 3, **market},
        buyers=[{"name": "load", "value": 1000, "capacity": demand, "rule": "truthful"}],
        sellers=[{"owner": o, "capacity": size, "cost": c, "rule": rule} for o, size, c in plants],
        **(top or {}),
    )


PLANTS = [("A", 50, 30), ("B", 100, 20), ("A", 100, 10), ("B", 50, 45)]


def one_round(scenario, actions):
    batch = acesim.Batch(scenario.cases[0], [0])
    outcome, market = play_round(batch, actions), batch.market
    tallies = dict(zip(market.tallies, outcome.tallies[:, 0], strict=True))
    details = dict(zip(market.details, outcome.details[:, 1:, 0].tolist(), strict=True))
    return {each.name: each.in_round(tallies) for each in market.measures}, details


def test_one_markup_moves_all_of_an_owners_plants():
    # A asks 30 and 50, and B 20 and 45. B's dear plant runs in place of A's.
    measures, details = one_round(power(PLANTS, 220), [2, 2, 0])
    assert (details["quantity"], details["profit"]) == ([100, 120], [3500, 2500])
    assert details["markup"] == [20, 0]
    assert details["offer"] == pytest.approx([110 / 3, 85 / 3])
    expected = {"price": 45, "consumer_cost": 9900, "production_cost": 3900, "excess_cost": 300}
    expected |= {"unserved": 0, "lerner_index": (45 - 30) / 45}
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


def test_a_relative_markup_is_a_share_of_each_cost():
    scenario = power(PLANTS, 220, markup="relative", span=0.4, pricing="pay-as-bid")
    _, details = one_round(scenario, [0, 2, 1])
    assert details["profit"] == pytest.approx([100 * 4 + 20 * 12, 100 * 4])


def test_withholding_takes_a_share_of_every_plant_and_can_cause_a_shortage():
    measures, details = one_round(power(PLANTS, 240, withheld=[0, 0.5]), [2, 1, 0])
    assert (details["quantity"], details["withheld"]) == ([75, 150], [0.5, 0])
    assert (measures["price"], measures["unserved"]) == (1000, 15)
    # 225 would cost least as 100 at 10, 100 at 20 and 25 at 30.
    assert measures["excess_cost"] == pytest.approx(500 + 750 + 2000 + 2250 - 3750)


def test_concentration_needs_no_simulation():
    found = power([*PLANTS, ("C", 200, 50)], 320).cases[0].build_market().benchmarks()
    assert found["hhi"] == 30**2 + 30**2 + 40**2
    assert found["residual_supply_index"] == {"A": 350 / 320, "B": 350 / 320, "C": 300 / 320}


UNITS = st.lists(st.tuples(st.integers(0, 4), st.integers(1, 6)), min_size=1, max_size=5)
RULES = st.fixed_dictionaries(
    {
        "pricing": st.sampled_from(["uniform", "discriminatory", "pay-as-bid"]),
        "ties": st.sampled_from(["random", "pro-rata"]),
        "k": st.sampled_from([0, 0.3, 1]),
    }
)


@settings(max_examples=60)
@given(UNITS, UNITS, RULES)
def test_owners_of_one_unit_trade_as_traders_without_owners_do(asks, bids, keys):
    """Those are cleared by other kernels, which are held to exact fractions."""
    plain = auction(asks, bids, "random", span=2, offers=3, **keys)
    names = [unit.name for unit in plain.cases[0].units]
    owned = plain.updated(
        {
            f"{s}s": [e | {"owner": f"{s}-{n + 1}"} for n, e in enumerate(plain.document[f"{s}s"])]
            for s in ("buyer", "seller")
        }
    )
    actions = np.random.default_rng(0).integers(3, size=(len(names), 20))
    markups = np.vstack([2 - actions[: len(bids)], actions[len(bids) :]])
    outcomes = []
    for scenario, played in ((plain, actions), (owned, markups)):
        batch = acesim.Batch(scenario.updated({"regret": True}).cases[0], range(20))
        batch.foregone_from = 1
        outcomes.append(play_round(batch, played))
    one, other = outcomes
    np.testing.assert_allclose(one.details, other.details[:3], atol=1e-12)
    np.testing.assert_allclose(
        np.delete(one.tallies, [5, 6], 0), np.delete(other.tallies, [5, 6], 0), atol=1e-12
    )
    other.foregone_payoffs[: len(bids)] = other.foregone_payoffs[: len(bids), ::-1].copy()
    np.testing.assert_allclose(one.foregone_payoffs, other.foregone_payoffs, atol=1e-12)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from("ABCDE"), st.integers(0, 4), st.integers(1, 9)),
        min_size=1,
        max_size=12,
    ),
    st.integers(1, 25),
    RULES,
)
def test_an_owner_earns_what_its_plants_would_alone_at_the_same_offers(plants, demand, keys):
    keys = keys | {"ties": "pro-rata", "span": 4}
    owners = list(dict.fromkeys(owner for owner, _, _ in plants))
    choices = dict(zip(owners, np.random.default_rng(demand).integers(6, size=5), strict=False))
    _, together = one_round(
        power(plants, demand, withheld=[0, 0.25], **keys), [2, *choices.values()]
    )
    alone = [(None, size * (1 - choices[o] % 2 / 4), cost) for o, size, cost in plants]
    _, apart = one_round(
        power(alone, demand, **keys), [2, *(choices[o] // 2 for o, _, _ in plants)]
    )
    for detail in ("quantity", "profit"):
        sums = np.bincount([owners.index(o) for o, _, _ in plants], apart[detail])
        assert together[detail] == pytest.approx(sums, abs=1e-9)


@pytest.mark.parametrize("rule", ["modified-roth-erev", "ewa", "q-learning"])
def test_a_pivotal_owner_raises_the_price_and_splitting_it_lowers_the_price(rule):
    """Demand is 450, and the fringe has 300 at 20. The competitive price is 20 either way."""
    prices = []
    for owners in ("GGGGGG", "ABCDEF"):
        plants = [*((owner, 100, 20) for owner in owners), *((o, 100, 20) for o in "XYZ")]
        runs = acesim.run(power(plants, 450, rule, 1500, 30, span=40, offers=9)).runs
        prices.append(Estimate.of(runs["price"]))
    assert prices[0].ci_low > 45
    assert prices[1].ci_high < prices[0].ci_low - 10


def test_cases_with_and_without_owners_share_their_tables():
    sweep = {
        "firms": {"one": {"sellers.owner": "all", "market.withheld": [0, 0.1]}, "two": {"seed": 0}}
    }
    scenario = auction([(1, 10), (1, 12)], [(1, 20)], top={"sweep": sweep})
    results = acesim.run(scenario, out="out")
    assert results.traders["withheld"].isna().tolist() == [False] * 2 + [True] * 3
    assert results.series["consumer_cost"].tolist() == [11, 11]


def test_an_owner_in_mesa_changes_one_unit_at_a_time():
    model = acesim.MarketModel(power(PLANTS, 220))
    owner = model.traders["A"]
    assert owner.cost == {"seller-1": 30, "seller-3": 10}
    assert "name a unit" in refusal(setattr, owner, "cost", 5)
    owner.change("seller-1", capacity=0)
    model.step()
    assert model.measures["price"] == 45


def test_refusals():
    assert "from 0 to 1" in refusal(power, PLANTS, 1, withheld=[0, 10])
    scenario = power(PLANTS, 1)
    assert "chooses a markup" in refusal(scenario.updated, {"sellers.offers": [1, 2]})
    spans = [entry | {"span": n} for n, entry in enumerate(scenario.document["sellers"])]
    assert 'differs between the units of "A"' in refusal(scenario.updated, {"sellers": spans})
