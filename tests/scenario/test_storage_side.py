"""A third side, whose section is [[storage]], and which may be empty."""

import tomllib
from dataclasses import replace
from typing import ClassVar

import pytest
from grid_toy import BATTERY, Ledger, Store, ledger

import acesim
from acesim.analysis.as_run import scenario_as_run
from acesim.app.desk import Desk
from acesim.app.replay import scenario_file
from acesim.app.rows import rows_of, with_another, with_count
from acesim.app.setup import Setup
from acesim.base.words import key_in_words
from acesim.core.naming import positions_of
from acesim.report.methods import methods_of
from acesim.scenario.schema import schema


def power(scenario):
    return acesim.run(scenario).series["power"].tolist()


def test_only_an_optional_side_may_be_empty():
    assert power(ledger()) == power(ledger(storage=[])) == [0] * 4
    with pytest.raises(acesim.InputError, match=r"add at least one \[\[sellers\]\]"):
        ledger(sellers=[])
    with pytest.raises(acesim.InputError, match=r"there is no \[\[storage\]\]"):
        ledger().updated({"storage.power": 3})
    with pytest.raises(acesim.InputError, match="has only sellers"):
        acesim.load("beans", {"storage": [BATTERY]})


def test_dotted_keys_and_events_reach_storage_and_are_written_back():
    events = [{"round": 3, "storage.battery.power": 7}]
    scenario = ledger(storage=[BATTERY], events=events).updated({"storage.power": 6})
    assert power(scenario) == [6, 6, 7, 7]
    assert power(acesim.Scenario(runs=1, **scenario.cases[0].document())) == [6, 6, 7, 7]


def test_storage_is_named_in_words_in_the_schema_and_in_mesa():
    unnamed = {"power": 5, "energy": 20, "rule": "random"}
    scenario = ledger(sweep={"kit": {"none": {"storage": []}, "one": {"storage": [unnamed]}}})
    manifest = acesim.run(scenario).manifest
    assert "1 seller and 0 or 1 storage units" in str(methods_of(manifest))
    assert "The storage had power = 5" in str(methods_of(manifest))
    assert power(acesim.Scenario(**tomllib.loads(scenario_as_run(manifest)))) == [0] * 4 + [5] * 4
    assert key_in_words("storage.power") == "storage's power"
    assert schema()["properties"].keys() & {"storage", "storages"} == {"storage"}
    model = acesim.MarketModel(ledger(storage=[unnamed]))
    assert positions_of(model.market, "storage") == [2]
    model.traders["storage-1"].remove()
    model.step()
    assert model.measures["power"] == 0


def test_check_market_leaves_out_storage_that_has_no_defaults():
    class Plain(Ledger):
        name = "plain-ledger"
        sides: ClassVar = {"seller": Ledger.sides["seller"], "storage": Store}

    acesim.check_market(Plain)


def test_the_app_adds_the_first_storage_and_removes_the_last_as_shocks():
    def removed(setup):
        return with_count(setup, rows_of(setup, "storage")[0], 0)

    desk = replace(Desk.of(Setup.of(ledger())), strikes=True)
    assert desk.shown.keys["storage"] == {}
    desk = desk.edited(lambda setup: with_another(setup, "storage"), 1).edited(removed, 3)
    assert desk.problem == ""
    assert power(acesim.Scenario(**tomllib.loads(scenario_file(desk.spec, 4)))) == [0, 1, 1, 0]
