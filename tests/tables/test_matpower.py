"""MATPOWER case files. The expected keys are worked out by hand from the format's manual."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from grid_toy import ledger
from hypothesis import given, settings, strategies as st
from support import DATA, needs, refusal, write

import acesim
from acesim.app.uploads import scenario_among
from acesim.tables.matpower.case import Record
from acesim.tables.matpower.costs import blocks_of

CASE = """function mpc = small
mpc.version = '2';
mpc.baseMVA = 50;
mpc.bus = [
 1 3 0 0 0 0 1 1 0 230 7 1.1 0.9;
 2 1 90 30 2.5 0 1 1 0 230 7 1.1 0.9;
 30 1 -10 0 0 0 2 1 0 230 8 1.1 0.9;
 4 4 55 0 0 0 2 1 0 230 8 1.1 0.9;
];
mpc.gen = [
 1 0 0 Inf -Inf 1 100 1 200 -5;
 1 0 0 0 0 1 100 0 999 0;
 30 0 0 0 0 1 100 1 90 10;
 4 0 0 0 0 1 100 1 999 0;
];
mpc.branch = [
 1 2 0.01 0.1 0 250 0 0 0 0 1 -360 360;
 1 2 0.01 0.2 0 Inf 0 0 0.98 -3 1 -360 360;
 2 30 0.01 0 0 40 0 0 0 0 0 -360 360;
 30 4 0.01 0.1 0 0 0 0 0 0 1 -360 360;
];
mpc.gencost = [
 2 0 0 3 0.25 14 100 0 0 0;
 2 0 0 4 1 1 1 1 0 0;
 1 0 0 3 0 40 50 1040 80 1940;
 2 0 0 2 9 0 0 0 0 0;
 2 0 0 4 1 1 1 1 0 0;
];
"""
FILE = {"file": "case.m"}
TRADERS = FILE | {"rule": "random"}
# These markets' buyers cannot take less than nothing.
LOADS = TRADERS | {"capacity": {"formula": "capacity + 20"}}


def case_of(text=CASE, **sellers):
    write("case.m", text)
    market = {"lines": FILE, "buses": FILE}
    return ledger(market=market, sellers=[TRADERS | sellers], buyers=[LOADS]).cases[0]


def keys(case, side, *names):
    units = (own for own in case.units if own.side == side)
    return [(own.name, *(getattr(own.keys, name) for name in names)) for own in units]


def test_a_case_is_lines_sellers_buyers_and_buses():
    case = case_of()
    assert [tuple(dict(own).values()) for own in case.market_parameters.lines] == [
        ("1-2", "1", "2", 0.2, 250, 0, 0, True),
        ("1-2-2", "1", "2", 0.4, 0, 0.98, -3, True),
        ("2-30", "2", "30", 0, 40, 0, 0, False),
    ]
    names = "bus", "owner", "capacity", "min_output", "cost", "cost_slope", "fixed_cost"
    assert keys(case, "seller", *names) == [
        ("gen-1", "1", None, 200, -5, 14, 0.5, 100),
        ("gen-3-1", "30", "gen-3", 50, 10, 20, 0, 40),
        ("gen-3-2", "30", "gen-3", 40, 0, 30, 0, 0),
    ]
    assert keys(case, "buyer", "bus", "capacity") == [("load-2", "2", 112.5), ("load-30", "30", 10)]
    assert [own.name for own in case.market_parameters.buses] == ["1", "2", "30"]


@pytest.mark.parametrize(
    ("sellers", "owners"),
    [
        ({"columns": {"owner": "area"}}, ["1", "2", "2"]),
        ({"owner": {"formula": "zone * 10"}}, ["70", "80", "80"]),
        ({"owner": "Atlas"}, ["Atlas"] * 3),
        ({"only": {"area": 2}}, ["gen-3"] * 2),
    ],
)
def test_areas_and_zones_are_columns(sellers, owners):
    assert [owner for _, owner in keys(case_of(**sellers), "seller", "owner")] == owners


SPELLINGS = {
    "commas": lambda t: re.sub(r"(?<=[\df]) (?=[\d\-I])", ", ", t),
    "tabs and CRLF": lambda t: "\ufeff" + t.replace(" ", "\t").replace("\n", "\r\n"),
    "one line": lambda t: t.replace(";\n", "; "),
    "no semicolons": lambda t: t.replace(";", ""),
    "continued": lambda t: t.replace(" 230 ", " ... it's 100%\n 230 ").replace(
        "= [", "= ...\n[ ..."
    ),
    "comments": lambda t: t.replace(";\n", "; % it's ] 1 2;\n%{\n 9 9;\n%{\n%}\nmpc = 1\n%}\n"),
    "exponents": lambda t: t.replace(" 250 ", " 2.5E+2 ").replace(" 0.25 ", " +.025d1 "),
    "another name": lambda t: t.replace("mpc", "grid_2"),
    "a script": lambda t: t.replace("function mpc = small", "mpc = struct();"),
    "other fields": lambda t: t + "mpc.bus_name = {\n'a%];';\n'O''Hare ...'};\nk = 1e3;\nend\n",
    "after return": lambda t: t + "return;\nmpc.bus(:, 3) = 0;\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_case_may_be_written_in_any_way_that_matlab_reads(spelling):
    assert case_of(SPELLINGS[spelling](CASE)).document() == case_of().document()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("", "mpc.branch(:, [3 4]) = mpc.branch(:, [3 4]) / 2;", "row 29: works out or changes"),
        ("", "mpc = toggle_dcline(mpc, 'on');", "row 29: works out or changes mpc by"),
        ("", "[mpc, k] = scaled(mpc);", "row 29: works out or changes mpc by"),
        ("", "mpc.gen = [mpc.gen; 1];", 'row 29: has "mpc.gen", which is not a plain number'),
        ("", "if k == 1\nmpc.baseMVA = 1;\nend", "row 29: is code"),
        ("", "if(k==1) mpc.baseMVA = 1; end", "row 29: is code"),
        ("", "rescale", "row 29: is code"),
        ("", "mpc.gen = [1 2", "row 29: opens a bracket that is never closed"),
        ("];\nmpc.gen ", "]';\nmpc.gen ", "row 4: works out or changes mpc.bus"),
        ("= 50", "= 50/3", "row 3: works out or changes mpc.baseMVA"),
        ("'2'", "'1'", "row 2: must give the version as '2'"),
        ("mpc.", "", "no MATPOWER case of version 2"),
        (" 2.5 ", " 2,5 ", "row 6: has commas between only some"),
        (" 2.5 ", " ", "row 6: has 12 numbers, but row 5 has 13"),
        (" 2.5 ", " NaN ", "row 6: has nan for Gs"),
        (" 30 1 -10", " 2 1 -10", "row 7: repeats bus 2 of row 6"),
        (" 2 30 0.01", " 2 31 0.01", "row 19: names bus 31"),
        ("3 0.25 14 100 0", "4 1 0.25 14 100", "row 23: has a cubic or higher term"),
        ("0.25", "-0.25", "row 23: has a concave cost"),
        ("1940", "1340", "row 25: has a cost that is not convex: its slope falls from 20 to 10"),
        ("3 0 40", "4 0 40", "row 25: has n = 4, so 8 finite numbers must follow it"),
        ("mpc.gencost", "mpc.other", "row 11: has no cost"),
        ("0.01 0.1 0 250", "0.01 0 0 250", "row 17: has a reactance of 0"),
        ("200 -5", "200 300", 'row 11, column "min_output": is more than its capacity'),
    ],
)
def test_what_would_be_misread_is_refused_with_its_line(old, new, said):
    found = refusal(case_of, CASE.replace(old, new) if old else CASE + new)
    assert said in found
    assert "case.m" in found


def test_a_dc_line_and_an_infinite_capacity_are_noted():
    notes = case_of(CASE.replace(" 200 ", " Inf ") + "mpc.dcline = [1 2 1 10 9];").notes
    assert any("1 DC line(s) in service, from row 29" in own for own in notes)
    assert any("infinite Pmax" in own for own in notes)


def test_a_market_does_without_a_column_only_when_told_to():
    def auction(**more):
        market = {"type": "double-auction", "pricing": "uniform"}
        buyers = [LOADS | {"value": 50}]
        return acesim.Scenario(rounds=1, market=market, sellers=[TRADERS | more], buyers=buyers)

    write("case.m", CASE)
    said = refusal(auction)
    assert said.startswith("case.m, row 11: has min_output = -5, but this market has no key")
    assert said.endswith('columns = { min_output = "", cost_slope = "" }')
    case = auction(columns={"min_output": "", "cost_slope": ""}).cases[0]
    assert case.notes == ("case.m: has fixed costs, which this market leaves out",)
    assert keys(case, "seller", "cost") == [("gen-1", 14), ("gen-3-1", 20), ("gen-3-2", 30)]


@settings(max_examples=100)
@given(
    st.lists(st.integers(-20, 100), min_size=2, max_size=5, unique=True).map(sorted),
    st.lists(st.integers(-5, 50), min_size=4, max_size=4).map(sorted),
    st.lists(st.integers(-30, 120), min_size=3, max_size=3).map(sorted),
)
def test_the_segments_of_a_curve_cost_what_the_curve_does(outputs, slopes, range_):
    least, output, most = range_
    slopes = np.array(slopes[: len(outputs) - 1])
    costs = 7 + np.cumsum([0, *(np.diff(outputs) * slopes)])
    numbers = [1, 0, 0, len(outputs), *np.column_stack([outputs, costs]).ravel()]
    blocks = blocks_of(Record("gencost", 1, [*map(float, numbers)]), least, most)
    assert sum(own.capacity for own in blocks) == most
    assert sum(own.min_output for own in blocks) == least
    total, left = 0.0, output
    for block in blocks:
        made = min(left, block.capacity)
        total, left = total + block.fixed_cost + block.cost * made, left - made
    # A convex curve is the highest of its segments' lines.
    assert total == pytest.approx(max(costs[:-1] + slopes * (output - np.array(outputs[:-1]))))


def test_new_and_the_app_carry_a_case_along():
    write("case.m", CASE)
    text = tomli_w.dumps(ledger(market={"lines": FILE}, sellers=[TRADERS]).document)
    acesim.new("copy/own", write("own.toml", text))
    assert Path("copy/case.m").read_text(encoding="utf-8") == CASE
    files = {"own.toml": text, "case.m": CASE}
    uploads = [{"name": n, "size": 1, "file_obj": io.BytesIO(t.encode())} for n, t in files.items()]
    assert len(scenario_among(uploads).cases[0].market_parameters.lines) == 3


@needs(DATA / "pglib")
@pytest.mark.parametrize(
    ("name", "buses", "lines", "generators"),
    [
        ("5_pjm", 5, 6, 5),
        ("24_ieee_rts__api", 24, 38, 33),
        ("30_ieee", 30, 41, 6),
        ("73_ieee_rts__api", 73, 120, 99),
        ("118_ieee", 118, 186, 54),
        ("118_ieee__api", 118, 186, 54),
        ("300_ieee", 300, 411, 69),
    ],
)
def test_the_ieee_systems_have_their_published_sizes(name, buses, lines, generators):
    file = {"file": str(DATA / "pglib" / f"pglib_opf_case{name}.m")}
    loads = TRADERS | file | {"capacity": {"formula": "abs(capacity)"}}
    market = {"lines": file, "buses": file}
    case = ledger(market=market, sellers=[TRADERS | file], buyers=[loads]).cases[0]
    found = case.market_parameters.buses, case.market_parameters.lines, keys(case, "seller")
    assert [*map(len, found)] == [buses, lines, generators]
