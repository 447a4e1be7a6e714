import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from folders import assert_same, contents, small, stop_after_one_piece
from support import auction, electricity, refusal, write
from toys import Replay, race, toy

import acesim
from acesim.analysis import frames
from acesim.runner import survey as manifest
from acesim.runner.job import Job
from acesim.storage import encoding
from acesim.storage.versions import installed

TABLES = ("summary", "runs", "traders", "series", "trader_series", "learned", "benchmarks")
TABLES += ("endings", "gains")
NAMES = ["=1+1", "+x", "-x", "@x", "'=x", "007", "NA", 'a,"b"', "<b>x</b>", "$a^$"]


def awkward():
    bundles = {name: {"market.k": k, "sellers.rule": rule} for name, k, rule in
               [("=tight", 0, "truthful"), ("010", 1, "random")]}  # fmt: skip
    sweep = {"=supply": bundles, "buyers.offers": [2, [5, 20]]}
    scenario = auction([(1, 10)], [(1, 20)], rounds=12, runs=3, top={"sweep": sweep})
    sellers = [{"name": name, "cost": 10, "capacity": 1, "rule": "random"} for name in NAMES]
    return acesim.Scenario(**scenario.document | {"sellers": sellers})


@pytest.mark.parametrize(
    "scenario", [awkward, electricity, lambda: race("script", rounds=20, runs=5)]
)
def test_a_folder_opens_with_the_tables_that_were_in_memory(scenario):
    kept = acesim.run(scenario())
    acesim.run(scenario(), out="out", workers=2)
    opened = acesim.open_results("out")
    own = ["price_duration.parquet"] * (scenario().cases[0].market_type is acesim.DoubleAuction)
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".lock", "_acesim", "endings.csv", "endings.parquet", "figures", "gains.parquet",
        "greedy_play.parquet", "learned.parquet", "manifest.json", *own,
        "report.html", "runs.csv", "runs.parquet", "series.parquet", "summary.csv",
        "summary.parquet", "trader_series.parquet", "traders.csv", "traders.parquet",
        "trends.parquet",
    ]  # fmt: skip
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(opened, name), getattr(kept, name), check_exact=True)
    assert opened.manifest["format_version"] == 2


def test_no_cell_is_a_formula_in_a_spreadsheet():
    acesim.run(awkward(), out="out", report=False)
    for name in ("runs", "traders", "summary"):
        with Path(f"out/{name}.csv").open(encoding="utf-8") as file:
            texts = [cell for row in csv.reader(file) for cell in row if not cell[1:2].isdigit()]
        assert not [cell for cell in texts if cell.startswith(("=", "+", "-", "@"))]
    assert "\n0,0,'=1+1," in Path("out/traders.csv").read_text(encoding="utf-8")


def test_a_value_that_does_not_exist_is_stored_as_missing():
    acesim.run(auction([(1, 30)], [(1, 20)], rounds=2), out="out")
    assert pq.read_table("out/series.parquet")["price"].null_count == 2
    assert Path("out/runs.csv").read_text().splitlines()[1].startswith("0,0,,,0.0,,")


def test_fewer_runs_delete_nothing_and_more_runs_extend():
    acesim.run(electricity(runs=6), out="out")
    before = contents("out")
    acesim.run(electricity(runs=6), out="out", report=False)
    fewer = acesim.run(electricity(runs=2), out="out")
    assert (len(fewer.runs), fewer.folder, contents("out")) == (2, None, before)
    acesim.run(electricity(runs=8), out="out", report=False)
    assert contents("out")["runs.csv"].startswith(before["runs.csv"])
    assert len(acesim.open_results("out").runs) == 8
    assert "report.html" not in contents("out")


def test_a_folder_that_holds_anything_else_is_refused_and_untouched():
    acesim.run(electricity(), out="out", report=False)
    Path("mine").mkdir()
    write("mine/runs.csv", "precious")
    before = contents("out"), contents("mine")
    assert "another scenario" in refusal(acesim.run, electricity(seed=5), out="out")
    assert "other files (runs.csv)" in refusal(acesim.run, electricity(), out="mine")
    assert "is a file" in refusal(acesim.run, electricity(), out="mine/runs.csv")
    assert (contents("out"), contents("mine")) == before


def test_an_interrupted_job_leaves_earlier_results_whole():
    acesim.run(electricity(), out="out", report=False)
    before = contents("out")

    def interrupt(rounds):
        if rounds > 600 * 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Job(electricity(runs=1500)).run("out", progress=interrupt)
    assert before.items() <= contents("out").items()
    with pytest.warns(UserWarning, match="has 4 runs of each case; a job for more is unfinished"):
        assert len(acesim.open_results("out").runs) == 4


def test_the_hash_follows_what_changes_results_and_nothing_else(monkeypatch):
    def digest(scenario):
        return Job(scenario).manifest["hash"]

    same = [{}, {"runs": 9}, {"description": "x"}, {"market__ties": "random"}]
    assert len({digest(electricity(**keys)) for keys in same}) == 1
    different = [{}, {"seed": 1}, {"rounds": 31}, {"market__k": 0.4}, {"sellers__oil__cost": 3}]
    assert len({digest(electricity(**keys)) for keys in different}) == 5
    tables = set()
    for cost in (1, 2):
        table = write("t.csv", f"Plant,Marginal cost per MWh,Capacity MW\na,{cost},2000").absolute()
        tables.add(digest(acesim.load("pricing-rules", {"sellers.file": table})))
    assert len(tables) == 2
    edits = set()
    for choose in (lambda self, seen: self.turn * 0, lambda self, seen: self.turn * 0 + 1):
        type("Typed", (Replay,), {"name": "typed", "__module__": "__main__", "choose": choose})
        edits.add(digest(toy("bandit", ["typed"])))
    assert len(edits) == 2


def test_folders_that_cannot_be_opened_say_why():
    assert "is not a result folder" in refusal(acesim.open_results, "nowhere")
    stop_after_one_piece(electricity(), "out")
    assert "is unfinished" in refusal(acesim.open_results, "out")
    Path("later").mkdir()
    write("later/manifest.json", json.dumps({"format_version": 3}))
    assert "upgrade acesim" in refusal(acesim.open_results, "later")


def test_results_that_were_opened_stay_the_same_when_runs_are_added():
    earlier = acesim.run(small(), out="out", report=False)
    acesim.run(small(3), out="out", report=False)
    assert_same(earlier, acesim.run(small()))


def test_the_manifest_says_which_versions_played_which_runs(monkeypatch):
    def upgrade(numpy):
        for module in (manifest, encoding):
            monkeypatch.setattr(module, "installed", lambda: installed() | {"numpy": numpy})

    upgrade("2.0.0")
    acesim.run(small(2, cases=3), out="out", report=False)
    stop_after_one_piece(small(4, cases=3), "out")
    upgrade("2.1.0")
    acesim.run(small(5, cases=3), out="out", report=False)
    upgrade("2.2.0")  # which plays nothing
    for results in (acesim.run(small(5, cases=3), out="out"), acesim.open_results("out")):
        blocks = results.manifest["played_with"]
        assert [(own["cases"], own["runs"], own["versions"]["numpy"]) for own in blocks] == [
            ([0, 0], [0, 3], "2.0.0"),
            ([0, 0], [4, 4], "2.1.0"),
            ([1, 2], [0, 1], "2.0.0"),
            ([1, 2], [2, 4], "2.1.0"),
        ]
        assert results.manifest["versions"]["numpy"] == "2.1.0"
    assert "numpy 2.0.0 and 2.1.0, numba" in Path("out/report.html").read_text("utf-8")


def test_series_are_stored_once_outside_the_manifest_and_open_as_arrays():
    given = {"list": [0.125, 7], "array": np.arange(35_040) / 3, "one": np.array([-0.0])}
    stamps = set()
    for runs in (1, 2):
        job = Job(small(runs))
        job.manifest["series"] |= given
        job.run("out")
        found = Path("out/input_series.parquet").stat()
        stamps.add((found.st_ino, found.st_mtime_ns))
    assert len(stamps) == 1
    assert Path("out/manifest.json").stat().st_size < 35_040
    results = acesim.open_results("out")
    for key, values in given.items():
        stored = results.manifest["series"][key]
        assert stored.tobytes() == np.array(values, np.float64).tobytes()
        assert not stored.flags.writeable
    again = acesim.run(acesim.Scenario(runs=2, **results.document(1)))
    assert again.runs["price"].tolist() == results.of_case("runs", 1)["price"].tolist()


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin"])
def test_times_survive_storing_and_more_runs(monkeypatch, zone, unit):
    """Over a change of the clocks."""
    times = pd.date_range("2024-10-27", periods=8, freq="h", tz=zone, unit=unit)
    plain = frames._frame

    def dated(name, parts):
        frame = plain(name, parts)
        return frame.assign(time=times[frame["round"] - 1]) if "series" in name else frame

    monkeypatch.setattr(frames, "_frame", dated)
    for runs in (1, 2):
        acesim.run(small(runs), out="out", report=False)
    results = acesim.open_results("out")
    assert results.series["time"].tolist() == times.tolist() * 4
    assert results.trader_series["time"].dtype == times.dtype
    assert_same(results, acesim.run(small()))


def test_a_table_that_does_not_exist_is_named():
    results = acesim.run(small(), out="out", report=False)
    assert 'did you mean "series"' in refusal(results.of_case, "serie", 0)
