"""A round that takes several rows of each series."""

import pandas as pd
import pytest
from grid_toy import BATTERY, ledger
from hypothesis import given, settings, strategies as st
from support import refusal

import acesim
from acesim.report.methods import methods_of

HOURS = pd.date_range("2024-07-01", periods=72, freq="h")
THREE_DAYS = pd.Series([10.0] * 24 + [20.0] * 24 + [30.0] * 24, HOURS)
DAILY = {"clearings": 24}


def test_times_totals_and_dated_events_are_by_round():
    events = [{"time": "2024-07-01T09:00", "storage.power": 7}]
    results = acesim.run(ledger(THREE_DAYS, DAILY, passes=2, storage=[BATTERY], events=events))
    assert results.series["load"].tolist() == [10, 20, 30] * 2
    assert results.series["power"].tolist() == [5, 7, 7] * 2
    assert results.series["time"].tolist() == [*HOURS[::24]] * 2
    assert results.runs["total_load"].tolist() == [24 * 60]
    assert "A round stood for 24h, in 24 periods of 1h." in str(methods_of(results.manifest))
    assert "A pass is 3 rounds of 24h" in results.manifest["cases"][0]["notes"][0]
    document = results.document(0)
    assert (document["step"], document["market"]["hours"]) == ("1h", 1)
    assert acesim.run(acesim.Scenario(runs=1, **document)).series.equals(results.series)


@settings(max_examples=40)
@given(st.integers(1, 12), st.integers(1, 12))
def test_a_pass_is_a_whole_number_of_rounds(rows, count):
    def build():
        load = {"values": [1.0] * rows}
        return ledger(load, {"clearings": count}, step="15min", start="2024-01-01").cases[0]

    if rows % count and count % rows:
        assert f"takes {count} rows of a series in each round" in refusal(build)
        return
    case = build()
    assert case.period == case.calendar.rounds == max(1, rows // count)
    assert case.calendar.hours[0] == count / 4
    again = acesim.Scenario(**case.document()).cases[0]
    assert (again.calendar, again.market_parameters) == (case.calendar, case.market_parameters)


def test_the_market_is_told_of_the_longest_series_and_of_hours_only_for_power():
    events = [{"round": 2, "buyers.capacity": {"values": [1, 2, 3, 6]}}]
    scenario = ledger({"values": [1, 3]}, {"clearings": 0}, events=events, step="30min", rounds=40)
    case = scenario.cases[0]
    assert (case.market_parameters.clearings, case.market_parameters.hours) == (4, 0.5)
    assert (case.period, case.average_last) == (1, 4)
    assert acesim.run(scenario).series["load"].tolist()[:3] == [2, 3, 3]
    in_pounds = acesim.run(ledger(step="1h", quantity_unit="lb"))
    assert in_pounds.market(0).parameters.hours is None


def test_a_key_that_has_one_value_a_round_may_be_drawn_but_not_follow_a_series():
    ledger(market=DAILY).updated({"sellers.cost": {"draw": "choice", "values": [1, 2]}})
    said = refusal(ledger(market=DAILY).updated, {"sellers.cost": {"values": [1, 2]}})
    assert said.startswith("sellers.Atlas.cost: cannot follow a series while a round takes 24")


@pytest.mark.parametrize("key", ["market.clearings", "market.hours"])
def test_no_event_changes_what_a_round_is(key):
    assert "cannot change during a run" in refusal(ledger, events=[{"round": 2, key: 2}])
