import re
import zipfile

import openpyxl
import pytest
from hypothesis import given, strategies as st
from support import auction, refusal, write

import acesim
from acesim.tables.numbers import number
from acesim.tables.text import read_text

CLEAN = "name,cost,capacity\nKraftwerk Süd,10.5,1200\nPeña,-2,30.25\n"
PLANTS = [("Kraftwerk Süd", 10.5, 1200), ("Peña", -2, 30.25)]


def plants(text, encoding="utf-8", **entry):
    scenario = acesim.Scenario(
        rounds=1,
        market={"type": "double-auction", "pricing": "uniform"},
        buyers=[{"value": 50, "capacity": 1, "rule": "truthful"}],
        sellers=[{"file": write("plants.csv", text, encoding), "rule": "truthful", **entry}],
    )
    return [(u.name, u.keys.cost, u.keys.capacity) for u in scenario.cases[0].units[1:]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert plants(CLEAN, encoding) == PLANTS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1 200").replace("-2", "−2").replace("10.5", "$10.50"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Kraftwerk Süd", '"Kraftwerk\nSüd"'),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("name,cost,capacity", "NAME,Cost,Capacity "),
        "Our plants: name, size and cost\nAs of May\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Fuel,capacity,name,cost\n"coal, hard",1200,Kraftwerk Süd,10.5\ngas,30.25,Peña,-2',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text):
    assert plants(text) == PLANTS


def test_columns_map_headers_and_the_keys_beside_the_file_are_defaults():
    text = "Unit,$/MWh,capacity\na,1,\nb,2,7\n"
    found = plants(text, columns={"name": "unit", "cost": "$/MWh"}, capacity=5)
    assert found == [("a", 1, 5), ("b", 2, 7)]
    assert plants("cost\n3\n4", capacity=1, name="hydro") == [("hydro-1", 3, 1), ("hydro-2", 4, 1)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "name,price,capacity\na,1,2",
            'has no column "cost"; its columns are: name, price, capacity',
        ),
        ("Unit;Price\na;1", "its columns are: Unit, Price"),
        ("name,cost,capacity\na,,2", 'plants.csv, row 2, column "cost": is empty'),
        ("name,cost,capacity\n\na,n/a,2", 'row 3, column "cost": "n/a" is not a number'),
        ("name,cost,capacity\na,nan,2", '"nan" is not a number'),
        ("name,cost,capacity\na,1,-2", 'row 2, column "capacity": must be at least 0'),
        ("name;cost;capacity\na;1;1.200", '"1.200" could be 1.2 or 1200'),
        ("name,cost,capacity\na,1,5,200", "has more cells than the header's 3"),
        ("name,cost,capacity\na,1,2\na,1,2", '"a" also names plants.csv, row 2'),
        ("name,cost,capacity\na,1,2\nTotal,1,2", "looks like a summary of the other rows"),
        ("name,cost,capacity\na,1,2\nb,4,3\n,0,5", 'row 4, column "capacity": is the sum of'),
        ("name,cost,Cost,capacity\na,1,2,3", 'has two columns "cost"'),
        ("name,cost,capacity\n", "has no rows"),
        ("", "is empty"),
        pytest.param("cost,capacity\n" + "1,2\n" * 100_001, "limit of 100,000", id="long"),
        ("PK\x03\x04\x00\x00", "is not readable text"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(text, words):
    assert words in refusal(plants, text)


def test_the_decimal_key_settles_a_doubt():
    text = "name;cost;capacity\na;1;1.200"
    assert [plants(text, decimal=mark)[0][2] for mark in ".,"] == [1.2, 1200]


@given(st.floats(-1e12, 1e12))
def test_numbers_read_back_in_every_usual_form(value):
    english = f"{value:,.4f}"
    german = english.translate(str.maketrans(".,", ",."))
    assert number(repr(value), ".") == value
    assert number(english, ".") == number(german, ",") == float(f"{value:.4f}")


NAMES = ["Süd", "Peña", "Île", "Århus Ø", "€/MWh", "Łódź", "Αθήνα", "北京", "Москва", "φ ± ½ → ≥"]


@given(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5))
def test_utf8_is_never_taken_for_something_else(names):
    text = "name,cost\n" + "".join(f"{name},1\n" for name in names)
    assert read_text(write("names.csv", text)) == text


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def series(file, columns, **keys):
    scenario = auction([(1, 1)], [({"file": file, "columns": columns, **keys}, 9)])
    return list(scenario.cases[0].units[0].keys.capacity.values)


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    rows = [
        ["Hourly load"],
        [],
        [None, "Hour", 1, " LOAD "],
        [None, 1, 1.234, "2,5"],
        [],
        [None, 2, 7, 1],
    ]
    workbook("a.xlsx", notes=[["Made up"]], load=rows)
    assert series("a.xlsx", [1, "load"]) == [3.734, 8]
    workbook("b.XLSX", y2020=rows, y2021=[["Load"], [4]])
    assert 'choose one with sheet = "..."' in refusal(series, "b.XLSX", "load")
    assert series("b.XLSX", "load", sheet="Y2021") == [4]


def test_a_cell_of_a_series_that_is_no_number_is_named():
    workbook(
        "a.xlsx", load=[["Hour", "Load"], [1, 5], [2, None], [3, "=B2"], [4, "n/a"], [5, True]]
    )
    message = refusal(series, "a.xlsx", "load")
    assert all(f'a.xlsx, row {row}, column "Load"' in message for row in (3, 4, 5, 6))
    assert 'row 3, column "load": is empty' in refusal(
        series, write("b.csv", "load\n1\n\n3\n4\n"), "load"
    )
    assert "not a readable workbook" in refusal(series, write("c.xlsx", "load\n1\n"), "load")


def capacity_by_formula(saved):
    """Of a plant whose default is 5. `saved` is the cell as a program or spreadsheet stores it."""
    workbook("written.xlsx", plants=[["cost", "capacity"], [1, "=F()"]])
    with zipfile.ZipFile("written.xlsx") as old, zipfile.ZipFile("plants.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'<c r="B2">.*?</c>', saved, old.read(name)))
    return plants("", file="plants.xlsx", capacity=5)[0][2]


def test_a_formula_gives_its_saved_value_and_never_a_default_in_place_of_one():
    assert capacity_by_formula(b'<c r="B2"><f>2*3</f><v>6</v></c>') == 6
    assert capacity_by_formula(b'<c r="B2" t="str"><f>""</f><v></v></c>') == 5
    message = refusal(capacity_by_formula, b'<c r="B2"><f>2*3</f><v/></c>')
    assert 'row 2, column "capacity": is a formula with no value' in message


def test_a_row_of_sums_under_a_series_is_no_round():
    day = "Hour,Load\n" + "".join(f"{hour},{100 + hour}\n" for hour in range(24))
    for label in ("", "Kokku"):
        message = refusal(series, write("a.csv", f"{day}{label},2676\n"), "load")
        assert 'row 26, column "Load": is the sum of the rows above' in message
    assert series(write("b.csv", "load\n10\n20\n30\n"), "load") == [10, 20, 30]


def test_a_header_that_is_a_number_is_never_found_among_the_data():
    write("a.csv", "Period,1,2\n1,1,2\n3,7,8\n4,9,9\n")
    assert series("a.csv", ["1", "2"]) == [3, 15, 18]
    assert 'has no column "3"; its columns are: Period, 1, 2' in refusal(series, "a.csv", "3")
    assert series(write("b.csv", "1,2\n1,2\n5,5\n"), [1, 2]) == [3, 10]


@pytest.mark.parametrize("header", ["Capcity", "Capacity (MW)"])
def test_a_header_that_is_nearly_a_key_does_not_lose_to_its_default(header):
    file = write("plants.csv", f"Cost,{header},Country,Power\n18,100,NL,1\n").absolute()

    def capacity(**keys):
        seller = {"file": file, "capacity": 10, "rule": "truthful", **keys}
        return acesim.load("electricity", {"sellers": [seller]}).cases[0].units[-1].keys.capacity

    assert f'has the column "{header}", but none named "capacity"' in refusal(capacity)
    assert [capacity(columns={"capacity": own}) for own in (header, "")] == [100, 10]
