"""Results, plots and events with dates, and totals over the period."""

import itertools
import re
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from matplotlib.figure import Figure
from support import auction, refusal, write

import acesim
from acesim.app.replay import scenario_file
from acesim.app.setup import Setup
from acesim.app.stage import Stage
from acesim.inputs.calendar import Calendar, step_of
from acesim.judging.variations import twice_as_long
from acesim.plots.dates import date_axis

FIRST = datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Berlin"))
TIMES = [FIRST + timedelta(minutes=15 * place) for place in range(8)]
LOADS = [40, 40, 80, 80, 120, 120, 160, 160]


def quarter_hours(**keys):
    rows = (f"{time:%d.%m.%Y %H:%M};{load}\n" for time, load in zip(TIMES, LOADS, strict=True))
    write("load.csv", "Zeit;Last\n" + "".join(rows))
    load = {"file": "load.csv", "columns": "Last", "timezone": "Europe/Berlin"}
    scenario = auction([(100, 10), (100, 30)], [(load, 500)], span=20)
    cheap, dear = scenario.document["sellers"]
    sellers = [cheap | {"name": "cheap"}, dear]
    return scenario.updated({"sellers": sellers, "passes": 2, "quantity_unit": "MW", **keys})


def test_totals_are_energy_and_money_over_the_measured_pass():
    results = acesim.run(quarter_hours(currency="€"))
    run, cheap = results.runs.iloc[0], results.traders.set_index("trader").loc["cheap"]
    assert run[["volume", "total_volume"]].tolist() == [100, 200]
    assert run["total_consumer_cost"] == (240 * 10 + 560 * 30) / 4
    assert run["total_production_cost"] == (640 * 10 + 160 * 30) / 4
    assert cheap[["total_quantity", "total_profit"]].tolist() == [640 / 4, 400 * 20 / 4]
    assert results.references("total_volume") == {"Competitive": 200}
    units = [results.run_measures[name].unit for name in ("total_volume", "consumer_cost", "price")]
    assert units == ["MWh", "€ per hour", "€ per MWh"]


def test_the_report_gives_a_gain_in_the_same_unit_as_a_profit():
    acesim.run(quarter_hours(**{"sellers.rule": "roth-erev", "runs": 9}, currency="€"), out="out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert re.search(r"could gain [\d,.]+ € per hour", page)
    assert "per round" not in page


def test_a_good_that_is_no_energy_is_counted_by_the_round():
    results = acesim.run(quarter_hours(quantity_unit="lb"))
    assert results.runs["total_volume"].item() == 800
    assert results.measures["volume"].unit == "lb per round"


def test_a_step_and_a_start_date_a_series_that_has_no_dates():
    top = {"step": "30min", "start": date(2024, 7, 1), "timezone": "Europe/Berlin"}
    results = acesim.run(auction([(9, 1)], [({"values": [2, 4]}, 5)], rounds=2, top=top))
    assert results.series["time"].tolist() == TIMES[:4:2]
    assert results.runs["total_volume"].item() == 3


def test_a_total_that_no_run_moves_has_no_margin():
    results = acesim.run(quarter_hours(**{"sellers.rule": "random", "runs": 9}))
    volume = results.summary.set_index("measure").loc["total_volume"]
    assert volume[["ci_low", "ci_high"]].tolist() == [200, 200]


def test_stored_results_have_times_and_play_again_without_the_file():
    for runs in (1, 2):
        acesim.run(quarter_hours(record_every=4, runs=runs), out="out", report=False)
    results = acesim.open_results("out")
    assert results.series["time"].tolist() == TIMES[::4] * 4
    assert results.trader_series["time"].tolist()[::3] == TIMES * 2
    again = acesim.run(acesim.Scenario(runs=2, **results.document(0)))
    assert again.series.equals(results.series)
    assert again.runs.equals(results.runs)


def test_mesa_has_the_time_of_each_round():
    model = acesim.MarketModel(quarter_hours())
    for _ in range(3):
        model.step()
    assert model.date == TIMES[2]
    assert model.datacollector.get_model_vars_dataframe()["time"].tolist() == TIMES[:3]


def test_the_app_shows_times_and_its_scenario_plays_again():
    outage = {"time": TIMES[2], "sellers.cheap.capacity.scale": 0.5}
    stage = Stage(Setup.of(quarter_hours(events=[outage])).scenario())
    stage.play(3)
    assert stage.draw().when == "2024-07-01 00:30"
    assert "0,0,3,2024-07-01 00:30:00+02:00,30" in stage.series_file()
    again = acesim.run(write("saved.toml", scenario_file(stage.spec, 3))).series
    assert (again["time"].tolist(), again["price"].tolist()) == (TIMES[:3], [10, 10, 30])


def test_a_plot_over_time_has_dates():
    ax = acesim.run(quarter_hours(passes=1)).plot("price")
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert ticks["01:00"] == pytest.approx(5)
    assert ax.get_xlabel() == "1 Jul 2024 (Europe/Berlin)"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", ["1s", "15min", "1h", "1d", "1 month"])
def test_any_period_gets_a_few_ticks(step):
    for rounds, passes in itertools.product([1, 2, 3, 5, 11, 24, 100, 400, 2000], [1, 2, 9]):
        ax = Figure().subplots()
        ax.set_xlim(0, rounds * passes)
        date_axis(ax, Calendar(step_of(step), 0, "Europe/Berlin", rounds), rounds * passes)
        assert 1 <= len(ax.get_xticks()) <= 8
        assert 1 <= min(ax.get_xticks()) <= max(ax.get_xticks()) <= rounds * passes


def test_an_event_at_a_time_comes_in_every_pass():
    outage = {"time": datetime(2024, 7, 1, 0, 20), "sellers.cheap.cost": 20}
    scenario = quarter_hours(events=[outage])
    results, prices = acesim.run(scenario), [10, 10, 20, 20, 30, 30, 30, 30]
    assert results.series["price"].tolist() == prices * 2
    assert results.references("price") == {"Competitive": sum(prices) / 8}
    assert results.document(0)["events"][0]["time"] == "2024-07-01T00:30:00+02:00"
    assert acesim.run(acesim.Scenario(runs=1, **results.document(0))).series.equals(results.series)
    longer = scenario.with_cases([twice_as_long(scenario.cases[0])], 1)
    assert acesim.run(longer).series["price"].tolist() == [10, 20, 30, 30] * 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"events": [{"time": "2024-08-01", "sellers.cost": 1}]}, "is outside the period"),
        ({"events": [{"time": "1 July", "sellers.cost": 1}]}, "must be a date such as"),
        ({"events": [{"time": "2024-07-01"}, {"round": 2}]}, "all have a round, or all a time"),
        ({"step": "45min"}, "is no whole number of rounds of 45min"),
        ({"step": "soon"}, 'such as "15min"'),
        ({"step": "1s", "end": "2024-12-31"}, "the limit is 1,000,000"),
        ({"timezone": "Berlin"}, 'did you mean "Europe/Berlin"'),
        ({"start": "2025-01-01"}, "must come before the end"),
        ({"buyers.capacity": 5, "end": "2024-07-01"}, "needs a series with time stamps"),
    ],
)
def test_refusals(keys, message):
    assert message in refusal(quarter_hours, **keys)
