"""Fleets as published: formulas, columns that rows name, and owners."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import ROOT, RTS_GMLC, auction, cournot, needs, refusal, write

import acesim
from acesim.inputs.formula import Formula

PLANTS = """name,owner,fuel type,Size MW,efficiency,emission_factor
A,Atlas,gas,100,0.5,0.2
B,ATLAS,coal,50,0.4,0.35
C,Brook,gas,30,0.25,0.2
D,,coal,20,0.35,0.35
"""
COST = {
    "formula": "(fuel + co2 * emission_factor) / efficiency",
    "inputs": {"fuel": {"file": "fuels.csv", "column_from": "fuel type"}, "co2": 40},
}


def fleet(changes=None, **keys):
    write("plants.csv", PLANTS)
    write("fuels.csv", "date,gas,coal\n2024-01-01,22,7\n2024-01-02,32,14\n")
    write("free.csv", "date,A,B,C,D\n2024-01-01,1,1,1,0.5\n2024-01-02,0.1,1,0,1\n")
    share = {"file": "free.csv", "column_from": "name"}
    capacity = {"formula": "`Size MW` * share", "inputs": {"share": share}}
    sellers = {"file": "plants.csv", "cost": COST, "capacity": capacity, "rule": "truthful"}
    document = auction([(1, 1)], [(60, 500)], rounds=2, span=10).document
    return acesim.Scenario(**document | {"sellers": [sellers | keys]}).updated(changes or {})


def by_name(scenario, key):
    units = [unit for unit in scenario.cases[0].units if unit.side == "seller"]
    given = {unit.name: getattr(unit.keys, key) for unit in units}
    return {
        n: list(own.values) if isinstance(own, acesim.Series) else own for n, own in given.items()
    }


def traders(scenario):
    return {t.name: (len(t.units), t.rule) for t in scenario.cases[0].build_market().traders[1:]}


def test_each_row_names_its_columns_and_a_formula_joins_them():
    scenario = fleet()
    assert by_name(scenario, "cost") == {
        "A": [60, 80],
        "B": [52.5, 70],
        "C": [120, 160],
        "D": [60, 80],
    }
    assert by_name(scenario, "capacity") == {
        "A": [100, 10],
        "B": [50, 50],
        "C": [30, 0],
        "D": [10, 20],
    }
    assert acesim.run(scenario).series["production_cost"].tolist() == [2625 + 600, 3500 + 800]


def test_an_input_or_a_scale_can_be_swept():
    assert by_name(fleet({"sellers.cost.inputs.co2": 0}), "cost")["A"] == [44, 64]
    halved = by_name(fleet({"sellers.Atlas.capacity.scale": 0.5}), "capacity")
    assert (halved["B"], halved["C"]) == ([25, 25], [30, 0])
    swept = fleet({"sweep": {"sellers.cost.inputs.co2": [0, 40]}, "buyers.capacity.scale": 0.5})
    assert acesim.run(swept).runs["price"].tolist() == [(17.5 + 35) / 2, (52.5 + 70) / 2]


def test_a_formula_of_columns_alone_is_a_number_in_any_market():
    write("firms.csv", "name,cost,tax\nA,10,2\nB,20,3\n")
    scenario = cournot([{"file": "firms.csv", "cost": {"formula": "cost * 1.1 + Tax"}}])
    assert by_name(scenario, "cost") == {"A": 13, "B": 25}


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (
            {"formula": "1 / (efficiency - 0.4)"},
            "plants.csv, row 3, sellers[1].cost: has a formula",
        ),
        ({"formula": "eficiency"}, 'has no column "eficiency"'),
        ({"formula": "owner"}, 'row 2, column "owner": "Atlas" is not a number'),
        ({"formula": "9 ** 9 ** 9"}, "gives no number"),
        ({"formula": "1", "inputs": {"gas": 2}}, 'has the input "gas", which no formula names'),
        ({"file": "fuels.csv", "column_from": "name"}, 'fuels.csv: has no column "A"'),
        (COST | {"formula": "co2 / (fuel - 32)"}, "division by 0 does, at 2024-01-02 00:00"),
    ],
)
def test_refusals(cost, message):
    assert message in refusal(fleet, cost=cost)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').mkdir('ran')",
        "a.real",
        "a[0]",
        "a if b else c",
        "lambda: 1",
        "a < b",
        "open(a)",
        "min(a)",
        "max(a, key=b)",
        "1 # + 2",
        "1j",
        "Size MW * 2",
        "",
        "(" * 300 + "1" + ")" * 300,
        "1+" * 600 + "1",
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_is_arithmetic_alone(text):
    assert "sellers[1].cost.formula: is " in refusal(fleet, cost={"formula": text})
    assert not Path("ran").exists()


LEAVES = st.sampled_from([("a", 3.0), ("`b c`", -0.5), ("yield", 7.0), ("2.5", 2.5), ("1e1", 10.0)])
JOINED = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * -{})": lambda a, b: a * -b,
    "({} / (1 + abs({})))": lambda a, b: a / (1 + abs(b)),
    "max({}, 0, {})": lambda a, b: max(a, 0, b),
    "({}^2 + floor({}))": lambda a, b: a * a + b // 1,
}


def _joined(form, left, right):
    return form.format(left[0], right[0]), JOINED[form](left[1], right[1])


@given(
    st.recursive(
        LEAVES,
        lambda own: st.builds(_joined, st.sampled_from(list(JOINED)), own, own),
        max_leaves=6,
    )
)
def test_a_formula_gives_what_python_does(built):
    text, expected = built
    values = {"a": np.full(2, 3.0), "b c": -0.5, "yield": 7.0}
    assert Formula(text).value(values) == pytest.approx(expected)


def test_an_owner_is_one_firm_however_it_is_spelt_and_none_is_a_plant_on_its_own():
    assert traders(fleet({"sellers.atlas.rule": "ewa"})) == {
        "Atlas": (2, "ewa"),
        "Brook": (1, "truthful"),
        "D": (1, "truthful"),
    }
    assert 'did you mean "Brook"' in refusal(fleet, {"sellers.Brok.rule": "ewa"})


def test_a_last_plant_with_no_owner_is_no_total():
    write("few.csv", "name,owner,cost,capacity\nA,NORD AG,1,100\nB,Nord AG,2,50\nC,,9,150\n")
    scenario = fleet({"sellers": [{"file": "few.csv", "rule": "truthful"}]})
    assert traders(scenario) == {"NORD AG": (2, "truthful"), "C": (1, "truthful")}


def test_a_merger_or_a_divestiture_is_one_line():
    learning = {"sellers.Atlas.rule": "ewa", "sellers.Atlas.span": 5, "sellers.C.span": 9}
    merged = fleet(learning | {"sellers.Brook.owner": "Atlas"})
    assert traders(merged) == {"Atlas": (3, "ewa"), "D": (1, "truthful")}
    sold = fleet({"sellers.B.owner": "New", "sellers.New.rule": "ewa", "sellers.Atlas.cost": 1})
    assert traders(sold)["New"] == (1, "ewa")
    assert by_name(sold, "cost")["B"] == [52.5, 70]
    assert list(traders(fleet({"sellers.Atlas.owner": ""}))) == ["A", "B", "Brook", "D"]
    swept = fleet({"sweep": {"sellers.Brook.owner": ["Brook", "Atlas"]}}, capacity=50)
    assert acesim.equilibrium(swept)["hhi"].tolist() == [2500 + 625 + 625, 75**2 + 625]


def test_an_owner_may_be_a_number():
    regions = {"formula": "`Size MW` // 50"}
    scenario = fleet({"sellers.2.owner": 1}, owner=regions)
    assert traders(scenario) == {"1": (2, "truthful"), "0": (2, "truthful")}


def test_a_later_event_for_an_owner_wins_over_an_earlier_one_for_its_unit():
    events = [{"round": 1, "sellers.B.cost": 1}, {"round": 2, "sellers.Atlas.cost": 2}]
    found = acesim.run(fleet({"events": events})).series
    assert found["production_cost"].tolist() == [50 + 600, 120]


@pytest.mark.parametrize(
    ("load", "wind"), [(100, {"values": [90, 0, 80, 10]}), ({"values": [10, 100, 20, 90]}, 60)]
)
def test_bands_follow_the_load_that_is_left_after_free_supply_that_varies(load, wind):
    scenario = auction([(wind, 0), (200, 10)], [(load, 500)], rounds=4, demand_bands=[50])
    model, bands = acesim.MarketModel(scenario), []
    while model.running:
        model.step()
        bands.append(model.batch.round.contexts[0, 0])
    assert bands == [0, 1, 0, 1]


def how_to():
    shutil.copy(ROOT / "docs" / "rts-gmlc" / "rts.toml", ".")
    assert len(Path("rts.toml").read_text().splitlines()) < 60
    keys = {"market.pricing": "uniform", "sellers.rule": "truthful", "runs": 1, "passes": 1}
    return acesim.run(acesim.load("rts.toml", keys))


def test_the_how_to_runs_on_tables_with_the_headers_of_rts_gmlc():
    header = "GEN UID,Bus ID,Unit Type,Fuel,PMax MW,Fuel Price $/MMBTU,HR_incr_1,VOM\n"
    thermal = "a,101,CT,NG,50,4,7000,1\nb,204,STEAM,Coal,50,2,9000,0\n"
    kinds = {"wind": "WIND,Wind", "pv": "PV,Solar", "rtpv": "RTPV,Solar", "hydro": "ROR,Hydro"}
    write(
        "gen.csv", header + thermal + "".join(f"{n},301,{k},9,0,NA,0\n" for n, k in kinds.items())
    )
    hours = "Year,Month,Day,Period,{}\n2020,1,1,1,{}\n2020,1,1,2,{}\n"
    write("DAY_AHEAD_regional_Load.csv", hours.format("1,2,3", "10,10,10", "30,30,30"))
    for name in kinds:
        write(f"DAY_AHEAD_{name}.csv", hours.format(name, 5, 2))
    assert how_to().runs["total_production_cost"].item() == 10 * 18 + 50 * 18 + 32 * 29


@needs(RTS_GMLC)
def test_truthful_play_in_rts_gmlc_gives_the_independent_figures():
    shutil.copytree(RTS_GMLC, ".", dirs_exist_ok=True)
    run = how_to().runs.iloc[0]
    assert run["production_cost"] == pytest.approx(37_461.09, abs=5e-3)
    assert run["weighted_price"] == pytest.approx(19.2657, abs=5e-5)
    assert run["total_production_cost"] == pytest.approx(8784 * 37_461.09, abs=8784 * 5e-3)
