"""A table read by its columns, from each kind of file."""

import math
import pickle
import re
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st
from pydantic import ValidationError
from support import refusal, write

from acesim.base import limits
from acesim.base.in_file import InFile
from acesim.tables.cells import Cells
from acesim.tables.numbers import number
from acesim.tables.reader import Column, open_table, read_table

COST = {"cost": Column("cost", True, required=True)}
FLEET = COST | {"owner": Column("owner", False), "capacity": Column("capacity", True)}


def opened(text, **how):
    return open_table(write("a.csv", text), COST, InFile(**how))


def costs(text, **how):
    return opened(text, **how).numbers("cost").tolist()


def test_any_column_can_be_read_and_says_why_a_cell_is_no_number():
    table = opened("Plants\n\nUnit_name,Cost,Load\n  a  b ,1,5\n\nc,2,\nd,3,n/a\n")
    assert (table.headers, table.rows.tolist()) == (["Unit_name", "Cost", "Load"], [4, 6, 7])
    assert (table.find("unit NAME"), table.find("wind")) == ("Unit_name", None)
    assert table.text("unit name").to_pylist() == ["a b", "c", "d"]
    np.testing.assert_equal(table.numbers("load"), [5, np.nan, np.nan])
    assert str(table.fault("load", 1)).startswith('row 6, column "Load": is empty')
    assert str(table.fault("load", 2)) == 'row 7, column "Load": "n/a" is not a number'
    assert 'has no column "wind"' in refusal(table.numbers, "wind")


CELLS = st.text("0123456789.,+-eE", max_size=7) | st.text("0159.,-e '€$−na\u00a0", max_size=8)


@settings(max_examples=500)
@given(st.lists(CELLS | st.sampled_from(["nan", "inf", "1e999", "0x1"]), max_size=3))
def test_a_column_gives_what_each_of_its_cells_would(cells):
    for mark in ".,":
        expected = [number(" ".join(cell.split()), mark) for cell in cells]
        found = Cells(pa.array(cells, pa.string())).under(mark)
        assert [None if math.isnan(value) else value for value in found] == expected


def test_a_lone_column_has_no_separator_to_tell_its_decimal_mark():
    text = "cost\n1.200\n980\n1.150\n"
    assert 'row 2, column "cost": "1.200" could be 1.2 or 1200' in refusal(costs, text)
    assert costs(text, decimal=",") == [1200, 980, 1150]
    assert costs(text, decimal=".") == [1.2, 980, 1.15]
    assert costs("cost\n1.200\n0.980\n") == [1.2, 0.98]
    assert costs("cost\n1,5\n2\n3,25\n") == [1.5, 2, 3.25]
    assert "could be 1200 or 1.2" in refusal(costs, "cost\n1,200\n980\n1,150\n")
    assert "more cells" in refusal(costs, "cost\n1,5\n2\n3\n")


def test_other_columns_of_numbers_settle_the_mark_but_dates_do_not():
    assert costs("cost;share\n1.200;0,5\n") == [1200]
    assert costs("cost;share\n1.200;0.25\n") == [1.2]
    assert costs("cost,share\n1.200,1\n") == [1.2]
    assert "could be" in refusal(costs, "cost;day\n1.200;30.11\n1.300;01.12\n")
    table = opened("cost;version\n1.200;1.25\n1.300;2.15\n")
    assert table.numbers("cost").tolist() == [1.2, 1.3]
    assert 'read with the decimal mark "." of its other columns' in table.notes[0]


def test_accents_and_digits_are_read_however_they_are_stored():
    table = opened("cost,Gro\u0308ße\n１０．５,Su\u0308d\n2,Nord\n", only={"Größe": "Süd"})
    assert (table.numbers("cost").tolist(), table.text("größe").to_pylist()) == ([10.5], ["Süd"])


FUELS = "Fuel,Zone,cost\nHard coal,1,1\noil,2.0,2\nGas,2,3\nWind,1,NA\nTotal,,6\n"


def test_only_chooses_rows_and_the_others_are_not_checked():
    assert costs(FUELS, only={"FUEL": ["hard  COAL", "Oil"]}) == [1, 2]
    assert costs(FUELS, only={"zone": 2}) == [2, 3]
    table = opened(FUELS, only={"fuel": ["Oil", "Hard coal", "Nuclear"], "zone": [2, 3]})
    assert table.rows.tolist() == [3]
    assert table.notes[0] == 'has no row with "Nuclear" in the column "fuel"'


@pytest.mark.parametrize(
    ("only", "words"),
    [
        ({"fuel": ["Oil", "Hard caol"]}, 'did you mean "Hard coal"?'),
        ({"fuel": "Nuclear"}, "choose from: Hard coal, oil, Gas"),
        ({"fuel": "Oil", "zone": 1}, "has no row that matches all of fuel, zone"),
        ({"kind": "Oil"}, 'has no column "kind"'),
    ],
)
def test_a_slip_in_only_is_refused(only, words):
    assert words in refusal(costs, FUELS, only=only)


def test_the_way_of_reading_is_a_key_and_dumps_as_it_was_given():
    given = {"only": {"Fuel": ["Oil", "Coal"], "Zone": 1}}
    how = InFile(**given)
    assert {how: 1}[pickle.loads(pickle.dumps(InFile(**given)))] == 1
    assert how.model_dump(mode="json", exclude_none=True) == given
    for wrong in ({"only": {"Fuel": []}}, {"only": {"Fuel": {"a": 1}}}, {"encoding": "rot13"}):
        with pytest.raises(ValidationError):
            InFile(**wrong)


def test_an_assumed_encoding_is_named_and_the_key_settles_it():
    path = write("a.csv", "name,cost\nКашира,1\n", "cp1251")
    assert "read as windows-1252" in open_table(path, COST).notes[0]
    table = open_table(path, COST, InFile(encoding="Windows-1251"))
    assert (table.text("name").to_pylist(), table.notes) == (["Кашира"], [])
    assert "is not utf-8 text" in refusal(open_table, path, COST, InFile(encoding="utf-8"))
    assert "give its encoding" in refusal(
        open_table, write("b.csv", "цена\n1", "cp1251"), {"c": Column("цена", True, True)}
    )
    with pytest.raises(ValidationError, match="no known encoding"):
        InFile(encoding="russian")


def test_parquet_columns_keep_their_types():
    stamps = pd.to_datetime(["2023-03-26 00:00", "2023-03-26 01:00", None], utc=True)
    columns = {
        "cost": [Decimal("10.125"), Decimal("1.200"), None],
        "share": pa.array([0.1, math.nan, 2], pa.float32()),
        "fuel": pa.array(["oil", None, "gas"]).dictionary_encode(),
        "day": [date(2023, 3, 26), None, None],
        "local": pa.array(stamps.tz_convert("Europe/Berlin")),
        "west": pa.array(stamps.tz_convert("America/St_Johns")),
        "bare": pa.array(stamps.tz_localize(None)),
        "list": [[1], [], None],
    }
    pq.write_table(pa.table(columns), "a.parquet")
    for source in (Path("a.parquet"), pd.read_parquet("a.parquet")):
        table = open_table(source, COST)
        np.testing.assert_equal(table.numbers("cost"), [10.125, 1.2, np.nan])
        np.testing.assert_equal(table.numbers("share"), [0.1, np.nan, 2])
        assert {own: table.text(own).to_pylist() for own in list(columns)[1:-1]} == {
            "share": ["0.1", "", "2"],
            "fuel": ["oil", "", "gas"],
            "day": ["2023-03-26", "", ""],
            "local": ["2023-03-26T01:00:00+01:00", "2023-03-26T03:00:00+02:00", ""],
            "west": ["2023-03-25T21:30:00-02:30", "2023-03-25T22:30:00-02:30", ""],
            "bare": ["2023-03-26T00:00:00", "2023-03-26T01:00:00", ""],
        }


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("a.xlsx")
    return Path("a.xlsx")


def values(path):
    return [tuple(row.values.values()) for row in read_table(path, FLEET)]


def test_a_cell_merged_over_rows_belongs_to_each():
    header = ["cost", "owner", "capacity"]
    path = workbook(header, [1, "N", 50], [2], [3, "S"], [4, "S", 7], merged=["B2:B3", "C2:C4"])
    assert values(path) == [(1, "N", 50), (2, "N", 50), (3, "S", 50), (4, "S", 7)]
    tall = workbook(header, [], [1, "N", 5], [], merged=["A1:A2", "A3:A4", "B3:B4", "C3:C4"])
    assert values(tall) == [(1, "N", 5)]


def test_a_header_may_be_merged_over_two_rows():
    rows = [["cost", "Firm", None], [None, "owner", "capacity"], [1, "N", 5]]
    assert values(workbook(*rows, merged=["A1:A2", "B1:C1"])) == [(1, "N", 5)]


def test_a_workbooks_times_are_iso():
    table = open_table(workbook(["cost", "at"], [1, datetime(2023, 1, 2, 3, 15)]), COST)
    assert table.text("at").to_pylist() == ["2023-01-02T03:15:00"]


def with_formulas(saved, on_load):
    """As XlsxWriter saves formulas: with 0, unless it is given their values."""
    left = iter(saved)
    with (
        zipfile.ZipFile(workbook(["cost"], *(["=F()"] for _ in saved))) as old,
        zipfile.ZipFile("b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            part = re.sub(rb"<v ?/>|<v></v>", lambda _: b"<v>%d</v>" % next(left), old.read(name))
            new.writestr(name, re.sub(rb"<calcPr[^>]*>", b"<calcPr %b/>" % on_load, part))
    return Path("b.xlsx")


def test_formulas_that_were_stored_as_0_and_never_calculated_are_refused():
    pending = b'calcId="124519" fullCalcOnLoad="1"'
    message = refusal(values, with_formulas([0, 0], pending))
    assert 'row 3, column "cost": is a formula with no value, since it was never calc' in message
    assert values(with_formulas([0, 4], pending)) == [(0,), (4,)]
    assert values(with_formulas([0, 0], b'calcId="191029"')) == [(0,), (0,)]


def test_a_table_past_a_limit_is_refused_before_it_is_parsed(monkeypatch):
    with Path("huge.csv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    assert "larger than the limit" in refusal(open_table, Path("huge.csv"), COST)
    monkeypatch.setattr(limits, "TABLE_CELLS", 100)
    assert "more cells than the limit of 100" in refusal(costs, "cost,a,b,c" + "\n" * 50 + "1")
