"""A market's lists of tables, tables within an entry, and where a market's faults are told."""

import io
import pickle
import tomllib
from dataclasses import replace
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from grid_toy import Ledger, Line, ledger
from hypothesis import given, settings, strategies as st
from support import refusal, write

import acesim
from acesim.analysis.as_run import scenario_as_run
from acesim.app.controls import controls_of
from acesim.app.desk import Desk
from acesim.app.replay import scenario_file
from acesim.app.rows import rows_of, with_key
from acesim.app.setup import Setup
from acesim.app.uploads import scenario_among
from acesim.report.methods import methods_of
from acesim.scenario.schema import key_help, schema

BRANCHES = "UID,From Bus,To Bus,X,Rating,In service\nA1,101,102,0.1,100,yes\n"
BRANCHES += "1,102,103,0.2,20,TRUE\n1.5-2,101.0,103,0.3,3,1.0\nOld,101,104,0,4000,No\n"
HEADERS = {"name": "UID", "from": "From Bus", "to": "To Bus", "reactance": "X", "limit": "Rating"}
IN_A_FILE = {"file": "branch.csv", "columns": HEADERS}
TYPED = [
    {"name": "A1", "from": 101, "to": 102, "reactance": 0.1, "limit": 100},
    {"name": "1", "from": "102", "to": 103.0, "reactance": 0.2, "limit": 20},
    {"name": "1.5-2", "from": "101.0", "to": 103, "reactance": 0.3, "limit": 3},
    {"name": "Old", "from": 101, "to": 104, "reactance": 0, "limit": 4000, "in_service": False},
]
EITHER = pytest.mark.parametrize("lines", [TYPED, IN_A_FILE], ids=["typed", "file"])


@pytest.fixture(autouse=True)
def branches(in_an_empty_folder):
    write("branch.csv", BRANCHES)


def network(lines, **top):
    return ledger(market={"lines": lines}, **top)


def lines_of(scenario, case=0):
    return scenario.cases[case].market_parameters.lines


def limits(scenario):
    return acesim.run(scenario).series["limit"].tolist()


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_file_gives_the_lines_that_were_typed(kind):
    frame = pd.read_csv("branch.csv").assign(**{"In service": [True, True, True, False]})
    if kind != "csv":
        (frame.to_excel if kind == "xlsx" else frame.to_parquet)(f"branch.{kind}", index=False)
    read = lines_of(network(IN_A_FILE | {"file": f"branch.{kind}"}))
    assert [dict(own) for own in read] == [dict(Line(**own)) for own in TYPED]
    assert [(own.from_, own.to) for own in read[:3]] == [
        ("101", "102"),
        ("102", "103"),
        ("101", "103"),
    ]


def test_a_file_takes_defaults_formulas_series_and_a_choice_of_rows():
    more = {"only": {"UID": ["A1", "1"]}, "tap": 2, "limit": {"formula": "Rating * X"}}
    assert [(own.tap, own.limit) for own in lines_of(network(IN_A_FILE | more))] == [
        (2, 10),
        (2, 4),
    ]
    more["limit"] = {"formula": "Rating * wind", "inputs": {"wind": {"values": [1, 2]}}}
    assert limits(network(IN_A_FILE | more)) == [120, 240] * 2
    assert limits(network(IN_A_FILE).updated({"market.lines.only.UID": "A1"}))[0] == 100
    assert limits(ledger().updated({"market.lines": TYPED, "market.lines.A1.limit": 1}))[0] == 24


@EITHER
@pytest.mark.parametrize(
    ("changes", "total"),
    [
        ({"A1.in_service": False}, 23),
        ({"1.limit": 50}, 153),  # the name, and not the position
        ({"3.limit": 5}, 125),
        ({"1.5-2.limit": 5}, 125),
        ({"A1.limit": 7, "limit": 1}, 9),
        ({"limit.scale": 2}, 246),
    ],
)
def test_dotted_keys_reach_items_in_overrides_sweeps_and_events(lines, changes, total):
    changes = {f"market.lines.{key}": value for key, value in changes.items()}
    assert limits(network(lines).updated(changes))[0] == total
    assert limits(network(lines, rounds=1, sweep={"a": {"b": {}, "c": changes}})) == [123, total]
    results = acesim.run(network(lines, events=[{"round": 3, **changes}]))
    again = acesim.Scenario(**tomllib.loads(scenario_as_run(results.manifest)))
    assert results.series["limit"].tolist() == limits(again) == [123, 123, total, total]


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([None, "1", "2", "a", "a"]), min_size=3, max_size=3),
    st.lists(st.tuples(st.sampled_from(["", "1.", "2.", "3."]), st.integers(0, 3)), max_size=4),
)
def test_events_hold_in_turn_and_a_stored_case_replays_them(names, changes):
    lines = [TYPED[0] | {"name": name} for name in names]
    events = [{"round": r, f"market.lines.{t}limit": v} for r, (t, v) in enumerate(changes, 1)]
    case = network(lines, events=events).cases[0]
    expected = [100] * 3
    for target, value in changes:
        named = [at for at, name in enumerate(names) if f"{name}." == target]
        for at in (named or [int(target[0]) - 1]) if target else range(3):
            expected[at] = value
    for own in (pickle.loads(pickle.dumps(case)), acesim.Scenario(**case.document()).cases[0]):
        list(own.stretches(market := own.build_market()))
        assert [line.limit for line in market.parameters.lines] == expected


def test_events_and_the_methods_do_not_grow_with_the_list():
    lines = [{"from": at, "to": at + 1, "reactance": 1, "limit": 1} for at in range(40)]
    events = [
        {"round": 2, "market.lines.7.in_service": False},
        {"round": 3, "market.lines.limit": 2},
    ]
    results = acesim.run(network(lines, events=events))
    assert results.document(0)["events"] == events
    assert "lines = a list of 40" in str(methods_of(results.manifest))


@pytest.mark.parametrize(
    ("lines", "changes", "start"),
    [
        (TYPED, {"3.limit": -1}, "market.lines.3.limit: must be at least 0"),
        ([TYPED[0], {"to": 1, "reactance": 1}], {}, "market.lines.2.from: is required"),
        ([TYPED[0], 3], {}, "market.lines.2: must be a table"),
        (TYPED, {"9.limit": 1}, "market.lines.9.limit: has no item 9; the list's items are 1 to 4"),
        (TYPED, {"A1.limt": 1}, 'market.lines.A1.limt: unknown key; did you mean "limit"?'),
        ({"limit": 1}, {}, "market.lines: must be a list of tables, or name a file"),
        (IN_A_FILE, {"A1.limit": -1}, "market.lines.A1.limit: must be at least 0"),
        (IN_A_FILE, {"Old.in_service": True}, "branch.csv, row 5: has a reactance of 0"),
        (IN_A_FILE, {"limit": {"formula": "X - 0.05"}}, "branch.csv, row 5, market.lines.limit: "),
        (IN_A_FILE, {"3.from": 103}, 'branch.csv, row 4, column "To Bus": is where it begins'),
        (IN_A_FILE, {"3.to": 101}, "branch.csv, row 4, market.lines.3.to: is where it begins"),
        (TYPED, {"3.to": 101}, "market.lines.3.to: is where it begins"),
    ],
)
def test_a_fault_names_its_item(lines, changes, start):
    changes = {f"market.lines.{key}": value for key, value in changes.items()}
    assert refusal(lambda: network(lines).updated(changes)).startswith(start)


def test_a_bad_cell_and_a_market_s_fault_in_a_unit_name_their_row_and_column():
    write("branch.csv", BRANCHES.replace("yes", "maybe"))
    said = refusal(network, IN_A_FILE)
    assert said.startswith('branch.csv, row 2, column "in_service": must be true or false')
    write("gen.csv", "Name,Least\nA,0\nSt. John,5\n")
    sellers = [{"file": "gen.csv", "columns": {"min_output": "Least"}, "rule": "random"}]
    said = refusal(ledger, sellers=sellers)
    assert said == 'gen.csv, row 3, column "Least": is more than its capacity'


def test_dotted_keys_and_columns_reach_a_table_within_an_entry():
    def contracts(case):
        list(case.stretches(market := case.build_market()))
        return [own.contract and dict(own.contract) for own in market.keys_of("seller")]

    write("gen.csv", "Name,Sold forward\nAtlas,60\nBoreas,10\n")
    entry = {"file": "gen.csv", "rule": "random", "contract": {"price": 30}}
    events = [{"round": 2, "sellers.Boreas.contract.quantity": 15}]
    for columns in (
        {"contract.quantity": "Sold forward"},
        {"contract": {"quantity": "Sold forward"}},
    ):
        scenario = ledger(sellers=[entry | {"columns": columns}], events=events)
        case = scenario.updated({"sellers.contract.price": 35}).cases[0]
        expected = [{"quantity": 60, "price": 35}, {"quantity": 15, "price": 35}]
        assert contracts(case) == contracts(acesim.Scenario(**case.document()).cases[0]) == expected
    said = refusal(scenario.updated, {"sellers.Atlas.contract.prize": 1})
    assert 'contract.prize: unknown key; did you mean "price"?' in said
    setup = Setup.of(scenario)
    setup = with_key(setup, rows_of(setup, "sellers")[0], "contract.price", 9)
    assert contracts(setup.scenario().cases[0])[0] == {"quantity": 60, "price": 9}


SCENARIO = """rounds = 4
runs = 1
buyers = [{ capacity = 1, rule = "random" }]
sellers = [{ rule = "random" }]
events = [{ round = 2, "market.lines.A1.in_service" = false }]
[market]
type = "ledger"
[market.lines]
file = "branch.csv"
columns = { name = "UID", from = "From Bus", to = "To Bus", reactance = "X", limit = "Rating" }
"""


def test_the_app_opens_a_table_of_lines_and_a_shock_keeps_an_earlier_outage():
    files = {"own.toml": SCENARIO, "branch.csv": BRANCHES}
    uploads = [{"name": n, "size": 1, "file_obj": io.BytesIO(t.encode())} for n, t in files.items()]
    desk = replace(Desk.of(Setup.of(scenario_among(uploads))), strikes=True)
    controls = controls_of(Ledger.Parameters, desk.shown.keys["market"], ("market",))
    lines = [dict(own) for own in next(c.value for c in controls if c.label == "lines")]
    lines[2]["limit"] = 5
    desk = desk.edited(lambda setup: setup.with_value(("market", "lines"), lines), 3)
    assert limits(acesim.Scenario(**tomllib.loads(scenario_file(desk.spec, 4)))) == [
        123,
        23,
        23,
        25,
    ]


def test_new_the_schema_and_the_list_of_keys_know_of_lists():
    acesim.new("copy/own", write("own.toml", SCENARIO))
    assert Path("copy/branch.csv").read_text(encoding="utf-8") == BRANCHES
    for lines in (IN_A_FILE, TYPED):
        jsonschema.validate({"market": {"type": "ledger", "lines": lines}}, schema())
    assert "lines.from" in [own.key for own in key_help(Ledger.Parameters)]
