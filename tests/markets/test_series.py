"""Series, bands of demand and events."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import auction, beans, refusal, write

import acesim
from acesim.kernels import steps
from acesim.markets.exchange import terms

ASKS = [(100, 10), (100, 30)]


def values(*numbers):
    return {"values": list(numbers)}


def test_benchmarks_follow_each_round_and_a_window_is_a_ratio_of_sums():
    scenario = auction(ASKS, [(values(50, 150, 250), 100)], rounds=7, span=5, offers=2)
    results = acesim.run(
        scenario.updated({"rules.up": {"type": "fixed", "position": 1}, "sellers.rule": "up"})
    )
    assert results.series["price"].tolist() == [15, 35, 100, 15, 35, 100, 15]
    run = results.runs.iloc[0]
    competitive = 0 + 100 * 20 + (100 * 90 + 100 * 70)
    assert run["seller_market_power"] == pytest.approx((50 * 5 + 150 * 5) / competitive)
    assert run[["price", "unserved", "efficiency"]].tolist() == pytest.approx([50, 50 / 3, 100])
    assert results.references("price") == {"Competitive": pytest.approx(140 / 3)}
    assert results.price_duration["price"].tolist() == [100, 35, 15]
    assert results.benchmarks["pivotal_share"][0] == pytest.approx(
        {"seller-1": 2 / 3, "seller-2": 2 / 3}
    )


def test_a_cost_follows_a_fuel_price_and_can_change_the_merit_order():
    write("gas.csv", "day,price\n1,2\n2,5\n")
    cost = {"file": "gas.csv", "columns": "price", "scale": 7, "offset": 1}
    results = acesim.run(auction([(100, cost), (100, 30)], [(150, 100)], rounds=2))
    assert results.series["price"].tolist() == [30, 36]
    assert results.series["production_cost"].tolist() == [1500 + 1500, 3000 + 1800]


GAS, LOAD = [15, 15, 40, 25, 25, 50, 35], [50, 150, 120, 80, 190, 110, 60]


def week(**keys):
    """Two plants of 100. The cheaper sets the price, or above a load of 100 the dearer."""
    asks = [(100, values(*GAS)), (100, 30)]
    return auction(asks, [(values(*LOAD), 100)], rounds=20, span=5, offers=2, **keys)


def price_in(round, coal=30):
    period = (round - 1) % 7
    return (max if LOAD[period] > 100 else min)(GAS[period], coal)


@pytest.mark.parametrize("block", [3, 9, 100])
def test_a_series_plays_the_same_in_blocks_of_any_length(block, monkeypatch):
    monkeypatch.setattr(terms, "BLOCK", block)
    results, prices = acesim.run(week(demand_bands=2)), [*map(price_in, range(1, 21))]
    assert results.series["price"].tolist() == prices
    assert results.references("price") == {"Competitive": pytest.approx(np.mean(prices[:7]))}


@pytest.mark.parametrize("block", [6, 100])
def test_a_fork_that_runs_ahead_in_the_middle_of_a_round_leaves_that_round_alone(
    block, monkeypatch
):
    monkeypatch.setattr(terms, "BLOCK", block)
    batch = acesim.Batch(week(demand_bands=[100]).cases[0], [0])
    twin = batch.fork()
    for round in range(1, 10):
        actions = batch.choose()
        twin.play(3 * round - 1)
        assert twin.step().tallies[0, 0] == price_in(3 * round)
        assert batch.round.contexts[0, 0] == (LOAD[(round - 1) % 7] > 100)
        batch.learn(outcome := batch.clear(actions))
        assert outcome.tallies[0, 0] == price_in(round)


def test_terms_that_change_in_the_middle_of_a_round_are_those_of_that_round():
    batch = acesim.Batch(week().cases[0], [0])
    batch.play(2)
    actions, (*units, coal) = batch.choose(), batch.market.units
    cheaper = replace(coal, keys=coal.keys.model_copy(update={"cost": 20.0}))
    batch.change_terms(batch.market.parameters, [*units, cheaper])
    assert batch.clear(actions).tallies[0, 0] == price_in(3, coal=20) == 40


def test_python_plays_no_part_of_a_round_but_to_load_a_block(monkeypatch):
    monkeypatch.setattr(terms, "BLOCK", 12)
    scenario = week(demand_bands=2, withheld=[0, 0.5], rule="roth-erev")
    batch = acesim.Batch(scenario.cases[0], [0, 1], [acesim.Need.FOREGONE_PAYOFFS])
    batch.program()
    returns, play_rows = [], steps.native.play_rows
    monkeypatch.setattr(steps.native, "play_rows", lambda *a: returns.append(1) or play_rows(*a))
    batch.play(4)
    assert len(returns) == 1
    batch.play(7)  # one more to start, and one to go on with the second block
    assert len(returns) == 3


def test_a_seller_sits_out_the_rounds_in_which_it_has_nothing():
    results = acesim.run(auction([(values(0, 5), 0), (9, 30)], [(8, 100)], rounds=2))
    assert results.trader_series.query("trader == 'seller-1'")["offer"].isna().tolist() == [
        True,
        False,
    ]


def test_passes_replace_rounds_and_the_last_whole_pass_is_measured():
    (case, *_) = acesim.load("power-week", {"passes": 3}).cases
    assert (case.rounds, case.average_last) == (504, 168)
    assert acesim.load("power-week", {"rounds": 200}).cases[0].average_last == 168
    assert acesim.load("power-week", {"rounds": 20}).cases[0].average_last == 20


def test_a_series_is_stored_once_and_drawn_without_its_file():
    write("load.csv", "load\n50\n150\n")
    sweep = {"sweep": {"market.k": [0, 1]}}
    acesim.run(
        auction(ASKS, [({"file": "load.csv", "columns": ["load"]}, 100)], rounds=4, top=sweep),
        out="out",
        report=False,
    )
    Path("load.csv").unlink()
    (stored,) = acesim.open_results("out").manifest["series"].values()
    assert list(stored) == [50, 150]
    lines = acesim.open_results("out").plot("price-duration").lines
    assert [line.get_ydata().tolist() for line in lines] == [[30, 10]] * 3


@pytest.mark.parametrize("rule", ["fictitious-play", "adaline", "genetic"])
def test_in_bands_a_seller_undercuts_when_demand_is_low_and_not_when_it_is_pivotal(rule):
    scenario = auction(
        [(100, 10), (100, 25)],
        [(values(80, 180), 1000)],
        rounds=3000,
        runs=5,
        span=40,
        offers=5,
        demand_bands=2,
    )
    sellers = scenario.document["sellers"]
    results = acesim.run(scenario.updated({"sellers": [sellers[0] | {"rule": rule}, sellers[1]]}))
    best = results.learned.query("trader == 'seller-1'").groupby("band")["greedy"].median()
    assert (10 + 10 * best).tolist() == [20, 50]


def test_events_change_any_market_and_its_benchmarks():
    events = [
        {"round": 3, "sellers.cost": 4},
        {"round": 5, "market": {"demand": {"intercept": 120}}},
    ]
    results = acesim.run(
        beans(rule="best-response", rounds=6, top={"events": events, "average_last": 3}), out="out"
    )
    assert results.series["price"].tolist()[1:] == [6, 6, 7, 7, 8]
    assert results.series["seller_profit"].tolist()[1:] == pytest.approx([160, 80, 90, 150, 160])
    assert results.references("price")["Monopoly"] == pytest.approx((7 + 8 + 8) / 3)
    monopoly = results.plot("price").lines[-1]
    assert (list(monopoly.get_xdata()), list(monopoly.get_ydata())) == ([1, 3, 5, 6], [6, 7, 8, 8])
    assert acesim.run(acesim.Scenario(runs=1, **results.document(0))).series.equals(results.series)


@pytest.mark.parametrize(("every", "prices"), [(1, [10, 10, 30, 12, 12, 30]), (2, [10, 21, 21])])
def test_the_competitive_line_follows_a_series_and_events(every, prices):
    top = {"record_every": every, "events": [{"round": 4, "sellers.cheap.cost": 12}]}
    scenario = auction(ASKS, [(values(50, 60, 150), 100)], rounds=6)
    cheap, *others = scenario.document["sellers"]
    scenario = scenario.updated({"sellers": [cheap | {"name": "cheap"}, *others], **top})
    line, competitive = acesim.run(scenario).plot("price").lines
    assert list(line.get_ydata()) == list(competitive.get_ydata())[:-1] == prices


def test_an_outage_ends_and_a_later_change_to_all_wins():
    events = [{"round": 2, "sellers.seller-1.capacity": 0}, {"round": 3, "sellers.capacity": 100}]
    scenario = auction(ASKS, [(50, 100)], rounds=3)
    named = [
        entry | {"name": f"seller-{n + 1}"} for n, entry in enumerate(scenario.document["sellers"])
    ]
    scenario = scenario.updated({"sellers": named, "events": events})
    assert acesim.run(scenario).series["price"].tolist() == [10, 30, 10]
    acesim.check_market(acesim.DoubleAuction, scenario)


def test_no_run_is_stable_before_the_last_event():
    top = {"events": [{"round": 50, "sellers.cost": 4}], "stop_when_stable": 5}
    assert acesim.run(beans(rule="best-response", rounds=99, top=top)).runs["last_round"][0] == 55


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"passes": 2}, "needs a key that follows a series"),
        ({"sellers.capacity": values(1, -2)}, "is -2 in round 2"),
        ({"sellers.capacity": values(1, 2), "buyers.capacity": values(1, 2, 3)}, "drift apart"),
        ({"sellers.capacity": {"file": "a.csv"}}, "needs file"),
        ({"market.demand_bands": 2}, "needs a demand that varies"),
        ({"events": [{"sellers.cost": 1}]}, "events[1].round: is required"),
        ({"events": [{"round": 2, "sellers.rule": "ewa"}]}, "cannot change during a run"),
        ({"events": [{"round": 2, "seed": 3}]}, "not a key of the market or of a trader"),
        ({"events": [{"round": 2, "sellers.cots": 3}]}, "events, round 2: sellers[1].cots"),
        ({"events": [{"round": 2, "market.offers": 3}]}, "round 2: a trader's number of actions"),
    ],
)
def test_refusals(keys, message):
    assert message in refusal(auction(ASKS, [(50, 100)]).updated, keys)


def test_a_seller_that_would_give_its_output_away_is_named():
    keys = {"sellers.plants.rule": "ewa", "passes": 3, "runs": 3}
    shipped = acesim.run(acesim.load("power-week", keys))
    wind = shipped.traders.query("trader == 'wind'").groupby("case")["profit"].mean()
    assert wind[1] > wind[0] / 2 > 0
    assert not any("gives its output away" in note for note in shipped.notes)
    truthful = acesim.check(acesim.load("power-week", keys | {"sellers.wind.rule": "truthful"}))
    assert any("In 1 of the cases: Some sellers do not learn: wind" in n for n in truthful.notes)
