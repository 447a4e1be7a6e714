"""Prices and payments in a network, worked by hand; and that with no lines it is the auction."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from networks import network
from support import ROOT, RTS_GMLC, needs, refusal, write

import acesim

LINE = [("north", "south", 0.1, 30)]
PLANTS = [("north", 100, 10), ("south", 100, 50)]
# Equal lines: two thirds of what goes from one corner to another takes the direct one.
TRIANGLE = [(1, 2, 0.1, 0), (2, 3, 0.1, 0), (1, 3, 0.1, 40)]


def cleared(*arguments, **keys):
    results = acesim.run(network(*arguments, **keys))
    by_bus = dict(zip(results.buses["bus"], results.buses["price"], strict=True))
    return results.runs.iloc[0], by_bus, results


def test_a_full_line_parts_prices_and_earns_the_difference():
    row, prices, results = cleared(LINE, PLANTS, [("south", 80, 500)])
    assert prices == {"north": 10, "south": 50}
    assert row["production_cost"] == 30 * 10 + 50 * 50
    assert (row["congestion_rent"], row["consumer_cost"]) == (30 * 40, 80 * 50)
    assert (row["net_consumer_cost"], row["efficiency"]) == (2800, 100)
    assert results.lines.loc[0, ["line", "flow", "congested_share"]].tolist() == [
        "north-south",
        30,
        1,
    ]
    assert results.manifest["cases"][0]["benchmarks"]["pivotal_behind_lines"] == {"seller-2": 1}


def test_a_loop_can_make_a_price_higher_than_every_offer():
    """One more unit at bus 3 takes two more from bus 2 and one less from bus 1: 2 × 50 − 10."""
    _, prices, results = cleared(TRIANGLE, [(1, 100, 10), (2, 100, 50)], [(3, 90, 500)])
    assert prices == pytest.approx({"1": 10, "2": 50, "3": 90})
    assert results.traders["quantity"].tolist() == pytest.approx([90, 30, 60])
    assert results.lines["flow"].tolist() == pytest.approx([-10, 50, 40])


def test_a_tap_multiplies_the_reactance_and_a_shift_drives_a_flow_round():
    lines = [(1, 2, 0.1, 0), (1, 2, 0.1, 0, {"tap": 3})]
    assert cleared(lines, [(1, 99, 1)], [(2, 40, 9)])[2].lines["flow"].tolist() == pytest.approx(
        [30, 10]
    )
    lines = [(1, 2, 0.1, 0), (1, 2, 0.1, 0, {"shift": np.degrees(0.02)})]  # 100 × 0.02 / 0.2 = 10
    results = cleared(lines, [(1, 99, 1)], [(2, 40, 9)])[2]
    assert results.lines["flow"].tolist() == pytest.approx([30, 10])
    assert results.lines["line"].tolist() == ["1-2", "1-2 (2)"]


@pytest.mark.parametrize(("k", "north", "south"), [(0, 10, 50), (0.5, 15, 55), (1, 20, 60)])
def test_where_load_ends_on_a_step_k_places_each_price_in_its_range(k, north, south):
    plants = [("north", 30, 10), ("north", 30, 20), ("south", 50, 50), ("south", 50, 60)]
    prices = cleared(LINE, plants, [("south", 80, 500)], k=k)[1]
    assert prices == pytest.approx({"north": north, "south": south})


def test_a_shortage_has_the_price_of_lost_load_and_islands_clear_apart():
    lines = [*LINE, ("south", "isle", 0.1, 0, {"in_service": False})]
    buyers = [("south", 200, 500), ("isle", 5, 300)]
    row, prices, results = cleared(lines, PLANTS, buyers, buses=[{"name": "rock"}])
    assert prices == pytest.approx(
        {"rock": np.nan, "north": 10, "south": 500, "isle": 300}, nan_ok=True
    )
    assert row["unserved"] == 70 + 5
    assert "3 islands" in " ".join(results.notes)


def test_a_line_outage_is_an_event():
    events = [{"round": 2, "market.lines.north-south.in_service": False}]
    lines = [(*LINE[0], {"name": "north-south"})]
    scenario = network(lines, PLANTS, [("south", 20, 500)], rounds=2, top={"events": events})
    assert acesim.run(scenario).series["price"].tolist() == [10, 50]


def test_minimum_output_fixed_costs_and_negative_load():
    """The dear plant must make 20, a negative load puts in 10, and the cheap plant makes 50."""
    plants = [("north", 100, 10), ("south", 100, 50, {"min_output": 20, "fixed_cost": 7})]
    row, _, results = cleared(
        [("north", "south", 1, 0)], plants, [("south", 80, 99), ("north", -10, 99)]
    )
    assert (row["production_cost"], row["volume"], row["unserved"]) == (500 + 1000 + 7, 70, 0)
    assert results.traders["profit"].tolist()[2:] == [0, 20 * (10 - 50) - 7]


def test_sloped_offers_meet_at_one_marginal_cost():
    """10 + x / 2 = 20 + (50 − x) / 4 at x = 30."""
    plants = [(1, 99, 10, {"cost_slope": 0.5}), (1, 99, 20, {"cost_slope": 0.25})]
    row, prices, _ = cleared([], plants, [(1, 50, 99)])
    assert (prices["1"], row["production_cost"]) == pytest.approx((25, 300 + 225 + 400 + 50))


@pytest.mark.parametrize(
    ("markup", "top", "price"),
    [
        (0.5, 0, 20),
        (0, 0.5, 10 + (30 - 10) * 0.4),
        (0.2, 0.5, 12.5 + (30 - 12.5) * 0.4),
        (0.5, 0.5, 28),
    ],
)
def test_an_offer_runs_from_its_marked_up_start_to_its_marked_up_top(markup, top, price):
    """True cost rises from 10 to 15 at capacity, of which 40% is needed."""
    rules = {"own": {"type": "fixed", "action": {"markup": markup, "top_markup": top}}}
    plant = (1, 100, 10, {"cost_slope": 0.05, "rule": "own", "top_markup": [0, 0.5]})
    keys = {"markup": "lerner", "span": 0.5, "offers": 6, "top": {"rules": rules}}
    assert cleared([], [plant], [(1, 40, 99)], **keys)[1]["1"] == pytest.approx(price)


def test_pay_as_bid_pays_asks_and_leaves_no_rent():
    row, _, results = cleared(
        LINE, PLANTS, [("south", 80, 500), ("north", 10, 400)], pricing="pay-as-bid"
    )
    assert (row["consumer_cost"], row["congestion_rent"]) == pytest.approx((400 + 2500, 0))
    assert results.traders["profit"].tolist()[2:] == [0, 0]


@pytest.mark.parametrize(("redispatch", "profit"), [("cost", 0), ("market", 50 * 20)])
def test_redispatch_pays_true_cost_or_the_nodal_price_of_the_offers(redispatch, profit):
    """The southern plant asks 70, and is turned up by 50. The northern one buys that back at 10."""
    plants = [PLANTS[0], (*PLANTS[1], {"rule": "fixed", "offers": [70]})]
    row, prices, results = cleared(
        LINE, plants, [("south", 80, 500)], pricing="zonal", redispatch=redispatch
    )
    assert (prices["south"], row["redispatched"], row["congestion_rent"]) == (10, 50, 0)
    assert row["redispatch_cost"] == 50 * (50 - 10) + profit
    assert results.traders["profit"].tolist()[1:] == [0, profit]
    assert (row["net_consumer_cost"], row["efficiency"]) == (2800 + profit, 100)


def test_at_cost_the_operator_calls_the_cheapest_and_undoes_no_markup_for_economy_alone():
    """In the south the plant that costs 50 asks 90, and one that costs 60 asks 60."""
    plants = [
        ("north", 100, 10),
        ("south", 100, 50, {"rule": "fixed", "offers": [90]}),
        ("south", 100, 60),
    ]
    plants.append(("north", 100, 5, {"rule": "fixed", "offers": [20]}))
    results = cleared(LINE, plants, [("south", 80, 500)], pricing="zonal")[2]
    assert results.traders["quantity"].tolist() == [80, 30, 50, 0, 0]


def test_only_a_redispatch_market_lets_sellers_ask_below_cost_by_default():
    def lowest(**keys):
        market = (
            network(LINE, PLANTS, [("south", 8, 99)], span=6, offers=5, **keys)
            .cases[0]
            .build_market()
        )
        return market.actions[2].values("price").tolist()

    assert lowest() == lowest(pricing="zonal") == [50, 51.5, 53, 54.5, 56]
    assert lowest(pricing="zonal", redispatch="market") == [44, 47, 50, 53, 56]
    assert lowest(span_below=1) == [49, 50, 52, 54, 56]


ROUND = st.sampled_from([0, 10, 10, 20, 25, 40])
SIDE = st.lists(
    st.tuples(st.sampled_from("abc"), ROUND, ROUND, st.sampled_from([None, "x", "y"])),
    min_size=1,
    max_size=5,
)


@settings(max_examples=40)
@given(
    SIDE,
    SIDE,
    st.sampled_from(["nodal", "pay-as-bid", "zonal", "market"]),
    st.sampled_from([0, 0.5, 1]),
    st.booleans(),
)
def test_with_no_line_that_binds_it_is_the_double_auction(asks, bids, pricing, k, withholds):
    def entries(rows, price, side, buses):
        return [
            {
                "capacity": size,
                price: own + 15 * (side == "b"),
                "rule": "random",
                "owner": owner and side + owner,
            }
            | ({"bus": bus} if buses else {})
            for bus, size, own, owner in rows
        ]

    def played(buses, **market):
        keys = {"span": 20, "offers": 3, "k": k, "withheld": [0, 0.5] if withholds else None}
        sides = {
            "sellers": entries(asks, "cost", "s", buses),
            "buyers": entries(bids, "value", "b", buses),
        }
        results = acesim.run(
            acesim.Scenario(rounds=12, average_last=12, runs=3, market=keys | market, **sides)
        )
        return results.runs, results.traders

    lines = [{"from": a, "to": b, "reactance": 1, "limit": 500} for a, b in ("ab", "bc", "ca")]
    design = (
        {"pricing": "zonal", "redispatch": "market"}
        if pricing == "market"
        else {"pricing": pricing}
    )
    ours = played(True, type="power-network", lines=lines, span_below=0, **design)
    theirs = played(
        False, type="double-auction", pricing=pricing if pricing == "pay-as-bid" else "uniform"
    )
    # The auction's benchmark is always midway in a range of prices, and the network's follows k.
    of_theory = "competitive_price|_power|lerner" if k != 0.5 else "nothing"
    for own, other in zip(ours, theirs, strict=True):
        numbers = other.select_dtypes(float).drop(columns=other.filter(regex=of_theory).columns)
        np.testing.assert_allclose(own[numbers.columns], numbers, atol=1e-6)


def test_learners_play_as_in_the_auction():
    keys = {"rounds": 3 * 168, "runs": 3, "sweep": {}, "sellers.plants.rule": "ewa"}
    auction = acesim.run(acesim.load("power-week", keys | {"market.pricing": "uniform"}))
    ours = acesim.run(acesim.load("power-week", keys | {"market.type": "power-network"}))
    for name in ("price", "production_cost", "consumer_cost", "efficiency", "lerner_index"):
        assert ours.runs[name].tolist() == pytest.approx(auction.runs[name].tolist())


def test_one_offer_stands_for_several_clearings_and_figures_are_by_round_or_by_hour():
    load = [("south", {"values": [20, 80, 20, 20]}, 500)]
    by_round = acesim.run(network(LINE, PLANTS, load, rounds=2, clearings=2))
    assert by_round.series["production_cost"].tolist() == [200 + 2800, 400]
    assert by_round.series["price"].tolist() == [(200 + 4000) / 100, 10]
    assert by_round.lines["congested_share"].tolist() == [0.25]
    hourly = acesim.run(network(LINE, PLANTS, load, rounds=2, clearings=2, top={"step": "30min"}))
    assert hourly.series["production_cost"].tolist() == [1500, 200]
    assert hourly.runs["total_production_cost"].item() == 1700


@pytest.mark.parametrize(
    ("lines", "sellers", "words"),
    [
        (
            LINE,
            [("nroth", 9, 1)],
            'sellers.seller-1.bus: is "nroth", which no line reaches; did you mean "north"?',
        ),
        (LINE, [(None, 9, 1)], "bus: is required"),
        ([("north", "south", 0, 0)], PLANTS, "market.lines.1.reactance: must not be 0"),
        ([("south", "South", 1, 0)], PLANTS, "a line must join two buses"),
        ([(*LINE[0],), ("north", "south", -0.1, 0)], PLANTS, "cancel each other"),
        (LINE, [("north", 9, 1, {"min_output": 10})], "must be at most the capacity, which is 9"),
        (
            LINE,
            [("north", 99, 1, {"min_output": 40})],
            "seller-1.min_output: forces 40 into the network, but the load and the lines can "
            "take only 30",
        ),
    ],
)
def test_what_cannot_be_a_network_is_refused(lines, sellers, words):
    assert words in refusal(network, lines, sellers, [("south", 80, 500)])


def test_a_fault_in_a_table_names_its_row():
    write("lines.csv", "from,to,reactance,limit\na,b,0.1,30\n")
    keys = {"market": {"type": "power-network", "lines": {"file": "lines.csv"}}, "rounds": 1}
    keys["buyers"] = [{"bus": "B", "capacity": 50, "value": 9, "rule": "truthful"}]
    keys["sellers"] = [{"file": "plants.csv", "rule": "truthful"}]
    for row, place in (
        ("c,99,1,0", 'row 3, column "bus"'),
        ("a,99,1,31", 'row 3, column "min_output"'),
    ):
        write("plants.csv", f"bus,capacity,cost,min_output\nb,99,2,0\n{row}\n")
        assert f"plants.csv, {place}" in refusal(acesim.Scenario, **keys)


def test_too_many_buses_are_refused():
    lines = [(f"a{own}", f"b{own}", 1, 0) for own in range(2501)]
    assert "the limit is 5,000" in refusal(network, lines, [("a0", 1, 1)], [("b0", 1, 2)])


@needs(RTS_GMLC)
def test_a_year_of_rts_gmlc_has_the_figures_of_a_separate_program():
    for table in RTS_GMLC.glob("*.csv"):
        Path(table.name).symlink_to(table)
    keys = {"sellers.rule": "truthful", "passes": 1, "runs": 1, "sweep": {}}
    scenario = acesim.load(shutil.copy(ROOT / "docs/rts-gmlc/network.toml", "."), keys)
    names = ["production_cost", "weighted_price", "congestion_rent", "curtailed_share"]
    for limits, expected, hours in (
        ({}, [38_105.77, 19.6456, 3_156.79, 0.0415], 2483),
        ({"market.lines.limit": 0}, [37_461.09, 19.2657, 0, 0.0249], 0),
    ):
        row = acesim.run(scenario.updated(limits)).runs.iloc[0]
        assert [
            round(row[name], n) for name, n in zip(names, (2, 4, 2, 4), strict=True)
        ] == expected
        assert row["congested_share"] * 8784 == pytest.approx(hours)


def test_a_demand_with_no_limit_costs_no_precision():
    results = cleared(LINE, [("north", 100, 10), ("south", 0.125, 20)], [("south", 1e15, 45)])[2]
    assert results.traders["quantity"].tolist() == [30.125, 30, 0.125]


def test_a_seller_that_a_cap_shuts_out_of_one_clearing_still_takes_part_in_the_round():
    plants = [(1, 50, {"values": [80, 10]})]
    results = cleared([], plants, [(1, 20, 99)], clearings=2, price_cap=60)[2]
    assert results.traders[["quantity", "markup"]].iloc[1].tolist() == [20, 0]


def test_with_no_lines_an_ending_is_found_from_the_first_of_many_runs():
    """A monopolist earns 10 × its markup, up to the span."""
    keys = {"rounds": 200, "runs": 40, "span": 1, "offers": 2}
    results = acesim.run(network([], [(1, 20, 10, {"rule": "ewa"})], [(1, 10, 99)], **keys))
    assert results.endings["ending"].tolist() == ["equilibrium"]
    assert results.runs["price"].mean() == pytest.approx(11, abs=0.05)
