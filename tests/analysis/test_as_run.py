"""The scenario that a report gives runs again, alone, and gives the same numbers."""

import hashlib
import shutil
import tomllib
from pathlib import Path

import pytest
from support import ROOT, auction, beans, electricity, write

import acesim
from acesim.analysis.as_run import scenario_as_run
from acesim.runner.job import Job
from acesim.scenario.shipped import shipped_scenarios


def written(scenario):
    return scenario_as_run(Job(scenario).manifest)


def assert_same_runs(results):
    text = acesim.write_up(results).scenario
    again = acesim.run(write("again.toml", text))
    shared = [name for name in results.runs if name not in results.cases.columns[1:]]
    assert again.runs[shared].equals(results.runs[shared])
    assert again.traders.equals(results.traders)
    return tomllib.loads(text)


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_shipped_scenario_has_the_same_cases(name):
    if name == "deep-cliff":
        pytest.importorskip("jax")
    given = acesim.load(name)
    again = acesim.load(write("again.toml", written(given)))
    for key in ("description", "runs", "axes", "ranges", "sampled", "verdict_measure"):
        assert getattr(again, key) == getattr(given, key)
    assert [(own.labels, own.document()) for own in again.cases] == [
        (own.labels, own.document()) for own in given.cases
    ]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("axelrod", {"rounds": 10}),
        ("beans", {"rounds": 400}),
        ("calvano", {"rounds": 300, "stop_when_stable": 20, "average_last": 10}),
        ("cliff-learners", {"rounds": 200, "average_last": 50, "record_every": 10}),
        ("cournot", {"rounds": 30, "sellers.cost": 25, "sellers.count": 2}),
        ("matching-pennies", {"rounds": 30, "average_last": 5, "seed": 7}),
        ("npt-sensitivity", {"rounds": 10, "sampling.points": 4}),
        ("power-week", {"passes": 1, "sellers.Atlas.cost.scale": 2, "market.pricing": "uniform"}),
    ],
)
def test_it_gives_the_same_numbers_after_changes(name, changes):
    assert_same_runs(acesim.run(acesim.load(name, changes | {"runs": 2})))


SWEEPS = {
    "a key that others follow": {"rounds": [10, 40]},
    "a range": {"market.k": {"min": 0.1, "max": 0.9, "count": 3}},
    "counts and rules": {"sellers.count": [1, 3], "sellers.rule": ["ewa", "random"]},
    "a series": {"buyers.capacity": [{"values": [1, 2]}, {"values": [2, 3]}, 4]},
    "a draw": {"sellers.cost": [3, {"draw": "uniform", "min": 1, "max": 5}]},
    "a key of two axes": {"rounds": [10, 200], "stop_when_stable": [3, 30]},
    "events": {
        "shock": {"no": {}, "yes": {"events": [{"round": 5, "sellers.cost": 12}]}},
        "market.k": [0.2, 0.8],
    },
    "lists on both sides of a range": {
        "seed": [1, 2],
        "market.k": {"min": 0.1, "max": 0.9, "count": 2},
        "market.offers": [5, 9],
    },
    "owners": {"sellers.owner": ["A", ""], "market.withheld": [[0], [0, 0.5]]},
    "other traders": {
        "fleet": {
            "one": {"sellers": [{"capacity": 2, "cost": 3, "rule": "ewa"}], "labels": {"firms": 1}},
            "two": {"sellers": [{"capacity": 1, "cost": c, "rule": "ewa"} for c in (2, 4)]},
        },
        "seed": [1, 2],
    },
}


@pytest.mark.parametrize("sweep", SWEEPS)
def test_any_sweep_runs_again(sweep):
    top = {"sweep": SWEEPS[sweep]}
    assert_same_runs(acesim.run(auction([(1, 5), (1, 8)], [(2, 20)], "ewa", 20, 2, top, span=9)))


def test_it_has_the_changes_and_the_defaults_and_keeps_a_plain_sweep():
    scenario = beans([{"cost": 2, "count": 1000}], "q-learning", top={"sweep": {"seed": [3, 4]}})
    document = tomllib.loads(written(scenario.updated({"runs": 7, "sellers.cost": 3})))
    assert (document["runs"], document["sweep"]) == (7, {"seed": [3, 4]})
    assert [(own["count"], own["cost"]) for own in document["sellers"]] == [(1000, 3)]
    assert document["rules"]["q-learning"]["learning_rate"] == 0.15


def test_tables_are_written_out_with_their_checksums_as_they_were_read():
    load = write("load.csv", "time,MW\n2024-01-01 00:00,1\n2024-01-01 01:00,3\n")
    checksum = hashlib.sha256(load.read_bytes()).hexdigest()
    series = {"file": "load.csv", "columns": ["MW"]}
    event = {"time": "2024-01-01 01:00", "sellers.cost": 9}
    scenario = auction([(5, 2)], [(series, 20)], "ewa", 6, 2, {"events": [event]}, span=9)
    load.unlink()
    acesim.run(scenario, out="out", report=False)
    assert assert_same_runs(acesim.open_results("out"))["buyers"][0]["capacity"]["values"] == [1, 3]
    assert checksum in acesim.write_up("out").scenario


def test_a_name_cannot_break_out_of_a_comment():
    scenario = electricity()
    scenario.name = "a\nseed = 5\x7f"
    assert tomllib.loads(written(scenario))["seed"] == 0


@pytest.mark.parametrize(
    "stored", sorted(ROOT.glob("tests/storage/format-*")), ids=lambda p: p.name
)
def test_a_folder_of_an_earlier_release_runs_again(stored):
    results = acesim.open_results(shutil.copytree(stored, Path("stored")))
    again = acesim.run(write("again.toml", acesim.write_up(results).scenario))
    assert again.runs["price"].tolist() == results.runs["price"].tolist()
