"""Series with time stamps: their spellings, zones and resolutions."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from support import auction, refusal, write

import acesim

BERLIN = ZoneInfo("Europe/Berlin")


def series(file="load.csv", column="load", **keys):
    return {"file": file, "columns": [column], **keys}


def market(load=None, cost=1, **top):
    scenario = {"asks": [(1000, cost)], "bids": [(load or series(), 500)]}
    return auction(**scenario, rounds=None, top={"passes": 1, **top})


def played(*given, **top):
    return acesim.run(market(*given, **top)).series


def table(name, header, stamps, numbers):
    rows = (f"{stamp},{number}" for stamp, number in zip(stamps, numbers, strict=True))
    write(name, "\n".join([header, *rows]) + "\n")


def hours(first, count, step=60):
    return [first + timedelta(minutes=step * place) for place in range(count)]


def clock(times):
    return [f"{time:%Y-%m-%d %H:%M}" for time in times]


def two_days():
    table("load.csv", "time,load", clock(hours(datetime(2024, 1, 1), 4, 720)), [10, 10, 30, 30])


def test_a_daily_price_holds_through_its_day():
    two_days()
    write("gas.csv", "date,gas\n2024-01-02,60\n2024-01-01,20\n")
    results = acesim.run(market(cost=series("gas.csv", "gas")))
    assert results.series["price"].tolist() == [20, 20, 60, 60]
    assert results.series["competitive_price"].tolist() == [20, 20, 60, 60]
    assert results.runs["production_cost"].item() == (200 + 200 + 1800 + 1800) / 4
    assert results.runs["total_production_cost"].item() == 12 * (200 + 200 + 1800 + 1800)
    assert results.series["time"].tolist() == hours(datetime(2024, 1, 1), 4, 720)


def test_a_finer_series_is_averaged_to_the_step():
    table("load.csv", "time,load", clock(hours(datetime(2024, 1, 1), 8, 15)), range(1, 9))
    assert played(step="1h")["volume"].tolist() == [2.5, 6.5]
    assert played(step="40min")["volume"].tolist() == pytest.approx([75 / 40, 180 / 40, 285 / 40])


SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M:%S.000",
    "%Y/%m/%d %H:%M",
    "%d.%m.%Y %H:%M",
    "%d.%m.%y %H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d-%b-%Y %H:%M",
    '"%B %d, %Y %I:%M:%S %p"',
    '"%a, %d %b %Y %H:%M"',
    "%Y%m%d%H",
    "%Y%m%d%H%M",
    "%Y%m%d:%H%M",
    "%Y%m%dT%H%M%S",
]
SPELLED = {f"time,load|{form}": lambda t, form=form: f"{t:{form}}" for form in SPELLINGS} | {
    "Date,Time,load": lambda t: f"{t:%d.%m.%Y,%H:%M}",
    "Date,Hours,load": lambda t: f"{t:%d-%m-%Y,%H} - {t + timedelta(hours=1):%H}",
    "Date,Hour,load": lambda t: f"{t:%Y-%m-%d},{t.hour}",
    "Delivery Date,Hour Ending,load": lambda t: f"{t:%m/%d/%Y},{t.hour + 1}",
    "Date,HourEnding,load": lambda t: f"{t:%m/%d/%Y},{t.hour + 1:02}:00",
    "Year,Month,Day,Period,load": lambda t: f"{t.year},{t.month},{t.day},{t.hour + 1}",
    "Year,Month,Day,Hour,Flag,Flag,load": lambda t: (
        f"{t.year}.0,{t.month}.0,{t.day}.0,{t.hour}.0,,"
    ),
    "Day,Month,Year,Hour,load": lambda t: f"{t.day},{t:%b},{t.year},{t.hour}",
    "Area,Start,End,load": lambda t: f"DE,{t},{t + timedelta(hours=1)}",
    "Interval end,load": lambda t: f"{t + timedelta(hours=1)}",
    "MTU,load": lambda t: f"{t:%d.%m.%Y %H:%M} - {t + timedelta(hours=1):%d.%m.%Y %H:%M}",
    "Zeit,load": lambda t: f"{t:%d.%m.%Y %H:%M}-{t + timedelta(hours=1):%H:%M}",
    ",load": str,
    "Time,load": lambda t: (t - datetime(1899, 12, 30)) / timedelta(days=1),
}


@pytest.mark.parametrize("header", SPELLED)
def test_spellings(header):
    times = hours(datetime(2024, 2, 28), 72)
    table("load.csv", header.partition("|")[0], map(SPELLED[header], times), range(1, 73))
    found = played()
    assert (found["time"].tolist(), found["volume"].tolist()) == (times, list(range(1, 73)))


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_times_that_a_file_stores_as_times(kind):
    times = hours(datetime(2024, 2, 28), 30)
    frame = pd.DataFrame({"when": times, "load": range(1, 31)})
    frame.to_excel("load.xlsx", index=False) if kind == "xlsx" else frame.to_parquet("load.parquet")
    assert played(series(f"load.{kind}"))["time"].tolist() == times


def test_seconds_since_1970_are_in_utc_but_a_running_number_is_no_time():
    table("load.csv", "timestamp,load", [1_704_067_200, 1_704_070_800], [1, 2])
    assert played()["time"].tolist() == hours(datetime(2024, 1, 1, tzinfo=UTC), 2)
    table("load.csv", "Time,Other,load", ["36000,20240101", "39600,20240102"], [1, 2])
    assert "time" not in played()


@pytest.mark.parametrize("stamps", [["2024-01", "2024-02"], ["2024-01-31", "2024-02-29"]])
def test_a_month_holds_to_its_end(stamps):
    table("load.csv", "time,load", clock(hours(datetime(2024, 1, 31), 30, 1440)), [1] * 30)
    table("gas.csv", "month,gas", stamps, [20, 30])
    assert played(cost=series("gas.csv", "gas"))["price"].tolist() == [20] + [30] * 29
    monthly = acesim.run(market(series("gas.csv", "gas")))
    assert monthly.runs["total_volume"].item() == 24 * (31 * 20 + 29 * 30)


def test_dates_that_read_both_ways_are_refused_until_the_order_is_given():
    write("load.csv", "date,load\n01/02/2024,1\n02/02/2024,2\n")
    assert 'row 2, column "date": "01/02/2024" could be 1 February or 2 January' in refusal(market)
    assert played(series(day_first=True))["time"].dt.day.tolist() == [1, 2]
    assert played(series(day_first=False))["time"].dt.month.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("days", "message"),
    [
        ([1, 3], "gas.csv, after row 2: has a gap from 2024-01-02 00:00 to 2024-01-03 00:00"),
        ([1, 2, 2], "gas.csv, row 4: repeats 2024-01-02 00:00 of row 3"),
        (
            [5, 6],
            "gas.csv: runs from 2024-01-05 00:00 to 2024-01-07 00:00, and so does not overlap",
        ),
        ([2, 3], "give start = 2024-01-02T00:00:00 and end = 2024-01-03T00:00:00"),
        ([1, 32], 'gas.csv, row 3, column "date": "2024-01-32" is not a date'),
    ],
)
def test_what_does_not_fit_the_period_is_named(days, message):
    two_days()
    table("gas.csv", "date,gas", [f"2024-01-{day:02}" for day in days], [20] * len(days))
    assert message in refusal(market, cost=series("gas.csv", "gas"))


def test_dates_that_cannot_be_read_do_not_pass_for_none():
    write("load.csv", "Datum,load\n1. März 2024,1\n2. März 2024,2\n")
    assert '"1. März 2024" is not a date or time that is read' in refusal(market)


def test_a_row_of_units_a_footnote_and_columns_of_other_hours_do_no_harm():
    write(
        "load.csv", "date,sun hours,load\n,h,MW\n2024-01-01,3,1\n2024-01-02,5,2\nSource: made up\n"
    )
    assert played()["time"].tolist() == [datetime(2024, 1, 1), datetime(2024, 1, 2)]


def test_series_of_pandas_are_joined_by_their_index():
    load = pd.Series(
        [10, 10, 30, 30], pd.date_range("2024-01-01", periods=4, freq="12h", tz=BERLIN)
    )
    gas = pd.Series([30, 10], pd.to_datetime(["2024-01-02", "2024-01-01"]))
    found = played({"values": load}, {"formula": "2 * gas", "inputs": {"gas": gas}})
    assert (found["price"].tolist(), found["time"].tolist()) == ([20, 20, 60, 60], [*load.index])


def test_only_the_period_need_be_sound():
    two_days()
    write("gas.csv", "date,gas\n2023-12-01,1\n2024-01-01,20\n2024-01-02,n/e\n2024-01-09,\n")
    gas = series("gas.csv", "gas")
    assert 'row 4, column "gas": "n/e" is not a number' in refusal(market, cost=gas)
    assert played(cost=gas, end="2024-01-01")["price"].tolist() == [20, 20]
    assert played(cost=gas | {"hold": True})["price"].tolist() == [20] * 4
    assert played(start="2024-01-01 12:00", end="2024-01-02 12:00")["volume"].tolist() == [10, 30]


def test_files_with_no_dates_say_how_they_fit():
    write("load.csv", "load\n10\n10\n30\n30\n")
    write("gas.csv", "gas\n20\n60\n")
    gas = series("gas.csv", "gas")
    assert "add repeat = true to start it over, or hold = true" in refusal(market, cost=gas)
    assert played(cost=gas | {"repeat": True})["price"].tolist() == [20, 60, 20, 60]
    assert played(cost=gas | {"hold": True})["price"].tolist() == [20, 20, 60, 60]
    write("load.csv", "date,load\n2024-01-01,1\n2024-06-01,2\n2024-01-01,3\n")
    assert played(series(time=""))["volume"].tolist() == [1, 2, 3]


def export(header, day, numbers):
    stamps = [f"{day} {hour:02}:00 - {day} {hour + 1:02}:00" for hour, _ in numbers]
    table("load.csv", f"{header},load", stamps, [number for _, number in numbers])


@pytest.mark.parametrize(
    ("header", "keys"), [("MTU (CET/CEST)", {}), ("MTU", {}), ("MTU", {"timezone": "cet"})]
)
def test_clock_changes_in_an_export(header, keys):
    export(header, "26.03.2023", [(0, 1), (1, 2), (2, ""), (3, 3)])
    spring = played(series(**keys))
    assert spring["volume"].tolist() == [1, 2, 3]
    assert spring["time"].tolist() == hours(datetime(2023, 3, 25, 23, tzinfo=UTC), 3)
    autumn = [(0, 1), (1, 2), (2, 3), (2, 4), (3, 5)]
    for rows in (autumn, autumn[::-1]):
        export(header, "29.10.2023", rows)
        assert played(series(**keys))["volume"].tolist() == [1, 2, 3, 4, 5]
    export(header, "29.10.2023", [(2, 3), (0, 1), (1, 2), (2, 4), (3, 5)])
    assert "an hour that came twice, whose rows are not together" in refusal(market, series(**keys))


def test_other_clock_changes_need_their_zone():
    export("time", "12.03.2023", [(0, 1), (1, 2), (3, 3)])
    assert "If the clocks changed then, add timezone" in refusal(market)
    assert played(timezone="America/New_York")["volume"].tolist() == [1, 2, 3]
    export("time", "12.03.2023", [(0, 1), (1, 2), (2, 9), (3, 3)])
    assert "row 4: has a number for a time that did not exist" in refusal(
        market, timezone="America/New_York"
    )


def test_periods_that_count_through_a_long_day():
    stamps = [f"2023-10-{day},{n + 1}" for day, count in ((29, 50), (30, 48)) for n in range(count)]
    table("load.csv", "Settlement Date,Settlement Period,load", stamps, range(1, 99))
    results = acesim.run(market(timezone="Europe/London"))
    in_utc = results.series["time"].dt.tz_convert(UTC).tolist()
    assert in_utc == hours(datetime(2023, 10, 28, 23, tzinfo=UTC), 98, 30)
    daily = acesim.run(market(timezone="Europe/London", step="1d"))
    assert daily.series["volume"].tolist() == [25.5, 74.5]
    for each in (results, daily):
        assert each.runs["total_volume"].item() == pytest.approx(98 * 99 / 2 / 2)


def test_hours_with_no_zone_are_not_joined_to_those_with_one_but_days_are():
    times = [t.astimezone(BERLIN) for t in hours(datetime(2023, 3, 25, 23, tzinfo=UTC), 25)]
    table("load.csv", "time,load", times, [1] * 25)
    write("gas.csv", "date,gas\n2023-03-26,20\n2023-03-27,60\n")
    assert played(cost=series("gas.csv", "gas"))["price"].tolist() == [20] * 23 + [60] * 2
    table("gas.csv", "time,gas", clock(hours(datetime(2023, 3, 25), 72)), range(72))
    assert "gas.csv: has no time zone, and another" in refusal(
        market, cost=series("gas.csv", "gas")
    )
    assert played(cost=series("gas.csv", "gas", timezone="UTC"))["price"][0] == 23


def test_a_file_whose_step_gets_finer():
    stamps = ["00:00 - 01:00", "01:00 - 01:30", "01:30 - 02:00"]
    table("load.csv", "MTU,load", [f"01.10.2025 {own}" for own in stamps], [1, 2, 3])
    assert played()["volume"].tolist() == [1, 1, 2, 3]


ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"]


@settings(max_examples=25)
@given(
    first=st.sampled_from([(2023, 3, 25, 20), (2023, 10, 28, 21), (2023, 11, 5, 3)]),
    numbers=st.lists(st.tuples(*[st.floats(0.01, 400)] * 2), min_size=2, max_size=12),
    ways=st.tuples(*[st.tuples(st.sampled_from(ZONES), st.sampled_from([1, 2, 3, 12]))] * 2),
    seed=st.integers(0, 99),
)
def test_order_zone_and_a_finer_step_change_no_result(first, numbers, ways, seed):
    def results(ways, order):
        for column, (name, (zone, parts)) in enumerate(zip(("load", "gas"), ways, strict=True)):
            times = hours(datetime(*first, tzinfo=UTC), parts * len(numbers), 60 // parts)
            rows = [
                (time.astimezone(ZoneInfo(zone)).isoformat(), numbers[place // parts][column])
                for place, time in enumerate(times)
            ]
            order(rows)
            table(f"{name}.csv", f"time,{name}", *zip(*rows, strict=True))
        scenario = market(cost=series("gas.csv", "gas"), step="1h", timezone="UTC")
        return acesim.run(scenario.updated({"sellers.rule": "roth-erev", "market.span": 9}))

    plain, other = results([("UTC", 1)] * 2, len), results(ways, random.Random(seed).shuffle)
    assert plain.series["volume"].tolist() == pytest.approx([load for load, _ in numbers])
    assert other.series.equals(plain.series)
    assert other.runs.equals(plain.runs)
    assert other.manifest["hash"] == plain.manifest["hash"]
