"""Stray quotes and separators, summaries and gaps: rows that would change a number unseen."""

import csv
import io

import pytest
from hypothesis import given, settings, strategies as st
from support import refusal, write

from acesim import InputError
from acesim.base.in_file import InFile
from acesim.tables.reader import Column, open_table

HEADER = "name,cost,capacity,notes\n"
FLEET = {
    "name": Column("name", False),
    "cost": Column("cost", True, required=True, filled=True),
    "capacity": Column("capacity", True, watched=True),
}
LOAD = {"load": Column("load", True, required=True, filled=True)}


def opened(text, columns=FLEET, **how):
    return open_table(write("table.csv", text), columns, InFile(**how))


def fleet(text, **how):
    return [tuple(row.values.values()) for row in opened(text, **how).records()]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ('A,18,100,"old unit\nB,20,50,x\n', 2),
        ('A,18,100,x\nB,20,50,"\nC,21,60,"\nD,22,70,y', 3),
        ('A,18,100,x\nB,20,50,"\n', 3),
        ('A,18,100,x\nB,",50,y\nC,",60,z\n', 3),
        ('A,18,100,"old\nB,20,50,pipe of 12"\n', 2),
        ('A,18,100,"old\nB,20,50,"new"\n', 2),
        ('A,18,100, "old\nB,20,50, "\n', 2),
        ('A,18,100,"two\nlines"\n\nB,20,50,"old\nC,1,1,x', 4),
        ('A,"18,100,"x"\n', 2),
        pytest.param('A,18,100,"old\n' + "B,20,50,x\n" * 20_000, 2, id="long"),
    ],
)
def test_a_stray_quote_is_refused_with_its_row(rows, row, end):
    assert f"row {row}: has a quote that" in refusal(fleet, (HEADER + rows).replace("\n", end))


@pytest.mark.parametrize("start", ['"Our plants\n' + HEADER, 'name,"cost,capacity,notes\n'])
def test_a_quote_that_hides_the_header_is_named(start):
    assert "row 1: has a quote that" in refusal(fleet, start + "A,18,100,x\n")


def test_a_quote_may_not_join_the_first_row_to_the_header():
    text = 'name,cost,"capacity\nA,18,100"\nB,20,50\n'
    assert "row 1: has a quote that takes the next 1 row(s)" in refusal(fleet, text)


def test_a_decimal_comma_among_commas_is_noted():
    table = opened(HEADER + 'A,"18,5",100,x\n')
    assert table.numbers("cost").tolist() == [18.5]
    assert '"18,5" in row 2, column "cost", where the comma is taken as' in table.notes[0]


@pytest.mark.parametrize(
    "note",
    ['12" pipe', '"Big" one', '"a ""b"", c"', ' "a, b"', '"refit in 1990,\nby A, B, C, D"', '""'],
)
def test_quotes_that_do_no_harm_are_read(note):
    assert fleet(f"{HEADER}A,18,100,{note}\nB,20,50,x") == [("A", 18, 100), ("B", 20, 50)]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "A,18,1,200,",
        HEADER + "A,18,1,200,\nB,20,50,x",
        HEADER + "A,18,1,200,\nB,20,50,\nC,20,50,",
        HEADER + "A,18,1,200,\nB,20,1,500,",
        HEADER + "A,18,1,200,x,\nB,20,50,x,",
        "name,cost,capacity,notes,,\nA,18,1,200,,,\nB,20,50,,,\n",
    ],
)
def test_more_cells_than_the_header_are_refused_even_if_empty(text):
    assert "row 2: has more cells than the header's 4" in refusal(fleet, text)


def test_rows_that_all_end_alike_are_read_with_a_note():
    table = opened(HEADER + "A,18,100,x,\nB,20,50,,")
    assert table.numbers("capacity").tolist() == [100, 50]
    assert "past the header in every row" in table.notes[0]
    table = opened(HEADER + 'A,18,100\n"B\nb",20,50,x\n\nC,21\nD,22,70,y')
    assert table.rows.tolist() == [2, 3, 5, 6]
    assert table.text("capacity").to_pylist() == ["100", "50", "", "70"]
    assert "fewer cells than its header in row(s) 2, 5" in table.notes[0]


def test_a_shifted_row_is_not_lost_to_only():
    text = "name,fuel,cost\nA,coal,1\nB, north,coal,2\nSource: one, two, three, four\n"
    assert refusal(fleet, text, only={"fuel": "coal"}).startswith("table.csv: row 3: has more")


FIGURES = st.integers(0, 3000).map(str) | st.integers(1, 99_999).map(lambda n: f"{n / 100:.2f}")
WORDS = st.sampled_from(["", "", "x", "old unit", "7", "a, b; c", "two\nlines", '12" pipe'])


@settings(max_examples=300)
@given(
    st.lists(st.tuples(FIGURES, FIGURES, WORDS), min_size=1, max_size=5),
    st.permutations(range(4)),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.data(),
)
def test_a_stray_quote_or_separator_never_changes_a_number_unseen(rows, order, sep, quoted, data):
    lines = [["name", "cost", "capacity", "notes"], *([f"P{n}", *r] for n, r in enumerate(rows))]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=sep, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    writer.writerows([line[place] for place in order] for line in lines)
    text = out.getvalue()
    expected = [(float(cost), float(capacity)) for cost, capacity, _ in rows]

    def numbers(table):
        return [(row.values["cost"], row.values.get("capacity")) for row in table.records()]

    clean = opened(text)
    assert (numbers(clean), clean.notes) == (expected, [])
    stray, at = data.draw(st.sampled_from(['"', sep])), data.draw(st.integers(0, len(text)))
    text = text[:at] + stray + text[at:]
    try:
        table = opened(text)
        found = numbers(table)
    except InputError:
        return
    assert found == expected or table.notes


PLANTS = "name,cost,capacity\nA,18,70\nB,20,50\n"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (PLANTS + "Total coal,19,120\nC,30,10\nD,31,15\nGas total,,25", [4, 7]),
        (PLANTS + "Total coal,19,120\nC,30,10\nTotal gas,30,10", [4, 6]),
        ("name,cost,capacity\nAll coal,19,120\nA,18,70\nB,20,50\nSum of gas,1,5\nC,1,5", [2, 5]),
        (PLANTS + "Max,20,70\nMin,18,50", [4, 5]),
        (PLANTS + "Avg.,19,60\nMedian,19,60\nMáximo,20,70", [4, 5, 6]),
        (
            "name,fuel,cost,capacity\nA,coal,1,70\nB,gas,2,9\nC,coal,3,50\nTotal coal,,2,120",
            [5],
        ),
        *((PLANTS + f"{label},0,999", [4]) for label in ("Gesamt", "TOTAL:", "Итого", "合计")),
        *(
            (PLANTS + f"{label},19,120", [4])
            for label in ("Summe Kohle", "Gesamtleistung", "Razem", "Sous-total charbon", "Suma")
        ),
    ],
)
def test_summaries_of_plants_are_refused_with_their_rows(text, rows):
    with pytest.raises(InputError, match="looks like a summary") as error:
        opened(text)
    assert [fault.place for fault in error.value.faults] == [f"row {row}" for row in rows]


@pytest.mark.parametrize(
    "row",
    [
        "Total Energies CCGT,19,120",
        "Sumner,19,120",
        "Total Gonfreville,19,250",
        "Soma,19,990",
        "Max,19,70",
        "Peak unit,90,70",
        "Media Luna,19,61",
    ],
)
def test_a_plant_with_such_a_name_is_read(row):
    assert len(fleet(PLANTS + row)) == 3


def test_a_total_that_does_not_add_up_is_noted():
    assert '"Total coal" in row 4, read as data' in opened(PLANTS + "Total coal,19,130").notes[0]
    assert opened(PLANTS + "Total Energies CCGT,19,130").notes == []


def test_such_words_in_other_columns_do_no_harm():
    text = "name,owner,cost,capacity,notes\nA,EDF,18,70,average\nB,RWE,20,50,max\nC,Total,19,9,min"
    assert len(fleet(text)) == 3


def day(name):
    return "".join(f"{name},{hour},{89 + hour}\n" for hour in range(24))


@pytest.mark.parametrize("label", ["Total,2412", "Total,2400", "Max,112", "Daily average,100.5"])
def test_a_summary_after_each_day_is_refused(label):
    text = "Day,Hour,Load\n" + "".join(f"{day(name)}{name},{label}\n" for name in ("Mon", "Tue"))
    message = refusal(opened, text, LOAD)
    assert all(f"row {row}: " in message for row in (26, 51))


def test_a_total_among_the_kinds_of_each_hour_is_refused_until_only_chooses():
    text = "Hour,Kind,Load\n1,a,5\n1,b,6\n1,Total,11\n2,a,1\n2,b,2\n2,Total,3\n"
    assert 'row 7: "Total" looks like a summary' in refusal(opened, text, LOAD)
    assert opened(text, LOAD, only={"kind": "total"}).numbers("load").tolist() == [11, 3]


@pytest.mark.parametrize(
    "names", [("Max", "Ann", "Bo"), ("Ann", "Max", "Bo"), ("Ann", "Bo", "Max")]
)
def test_a_subject_may_be_called_max(names):
    text = "subject,round\n" + "".join(f"{name},{r}\n" for r in (1, 2, 3) for name in names)
    assert len(opened(text, {"round": Column("round", True)}).rows) == 9


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Load,Wind\n5,1\n,\n7,1\n", [3]),
        ("Load,Wind\n5,1\n,\n7,2\n,\n,\n8,3\n", [3, 5]),
        ("Load\n5\n\n7\n8\n", [3]),
        ("Hour,Load\n1,5\n2,6\n,\n4,7\n", [4]),
        ("Hour,Load\n1,5\n2,6\n,\n3,7\n", []),
        ("Hour,Load\n1,5\n2,6\n,\n1,7\n2,8\n", []),
        ("Hour,Load\n1,5\n2,6\n,\n2,8\n1,9\n", [4]),
        ("Day,Load\nMon,5\n,\nTue,7\nWed,1\n", []),
        ("Load,Wind\n5,1\n\n7,1\n", []),
        ("Load,Wind\n5,1\n7,1\n,\n,\n", []),
        ("Load\n5\n\n7\n\n8\n", []),
        ("Load\n\n5\n7\n", [2]),
        ("Load\n\n5\n\n7\n\n8\n", []),
        ("Load,Wind\n,\n5,1\n", [2]),
        ("Hour,Load\n,\n1,5\n2,6\n", []),
        ("Hour,Load\n,\n2,5\n3,6\n", [2]),
        ("Load\n5\nLoad\n7\n", []),
    ],
)
def test_an_empty_row_may_be_a_round_unless_another_column_shows_otherwise(text, rows):
    places = [fault.place for fault in opened(text, LOAD).missing_rounds()]
    assert places == [f'row {row}, column "Load"' for row in rows]


def test_rows_that_only_leaves_out_are_no_missing_rounds():
    text = "Zone,Load\n1,5\n2,6\n1,7\n"
    assert opened(text, LOAD, only={"zone": 1}).missing_rounds() == []
