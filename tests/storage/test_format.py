"""Stored data opens. The folders here are of format version 1, and must never be rewritten."""

import os
import shutil
from pathlib import Path

import pytest
from folders import contents, table_of
from support import refusal, write

import acesim

STORED = Path(__file__).with_name("format-1")
WITH_ENDINGS = Path(__file__).with_name("format-1-with-endings")  # the same scenario, by 0.2.0


def test_a_folder_of_format_1_opens_whole():
    """Plants of cost 10 and 30 offer truthfully against a load of 50 and then 150."""
    results = acesim.open_results(shutil.copytree(STORED, "stored"))
    assert results.manifest["format_version"] == 1
    assert results.runs["consumer_cost"].tolist() == [(500 + 4500) / 2] * 2 + [(500 + 2500) / 2] * 2
    assert results.summary.query("measure == 'volume'")["mean"].tolist() == [100, 100]
    assert results.of_case("series", 0, 1)["price"].tolist() == [10, 30, 10, 30]
    assert results.traders.query("case == 0 and run == 0")["profit"].tolist() == [7500, 1000]
    assert results.price_duration.query("case == 0 and run == 0")["price"].tolist() == [30, 10]
    assert [len(results.trader_series), len(results.learned), len(results.greedy_play)] == [
        16,
        8,
        0,
    ]
    assert results.compare("pricing", measures="consumer_cost")["difference"].item() == -1000
    assert results.endings["ending"].tolist() == ["no-learners"] * 2
    acesim.write_report(results)
    assert "Merit order" in Path("stored/report.html").read_text(encoding="utf-8")
    again = acesim.run(acesim.Scenario(**results.manifest["scenario"]))
    assert again.runs["consumer_cost"].equals(results.runs["consumer_cost"])


@pytest.mark.parametrize("stored", [STORED, WITH_ENDINGS], ids=["0.1", "0.2"])
def test_opening_changes_nothing_and_runs_are_never_added(stored):
    results = acesim.open_results(shutil.copytree(stored, "stored"))
    lengths = [len(table_of(results, name)) for name in ("runs", "traders", "endings", "gains")]
    assert lengths == [2 * 2, 2 * 2 * 2, 2, 0]
    assert results.of_case("traders", 1, 1)["profit"].tolist() == [8500, 0]
    assert results.endings["ending"].tolist() == ["no-learners"] * 2
    (load,) = results.manifest["series"].values()
    assert (load.tolist(), load.flags.writeable) == ([50, 150], False)
    (block,) = results.manifest["played_with"]
    assert block == {"cases": [0, 1], "runs": [0, 1], "versions": results.manifest["versions"]}
    scenario = acesim.Scenario(**results.manifest["scenario"])
    assert "another version" in refusal(acesim.run, scenario, runs=3, out="stored")
    assert contents("stored") == contents(stored)


@pytest.mark.parametrize("name", ["runs", "traders", "summary", "endings"])
@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [lines[0], *lines[:0:-1]],
        lambda lines: [line.replace(",", ";") for line in lines],
        lambda lines: lines[:-1],
        lambda lines: [],
    ],
    ids=["sorted", "semicolons", "cut", "emptied"],
)
def test_a_csv_file_of_format_1_that_was_changed_is_named(name, change):
    path = shutil.copytree(WITH_ENDINGS, Path("stored")) / f"{name}.csv"
    write(path, "".join(change(path.read_text("utf-8").splitlines(keepends=True))))
    assert f"{name}.csv: is damaged" in refusal(getattr, acesim.open_results("stored"), name)


def test_a_table_of_format_1_that_is_cut_or_missing_is_named():
    results = acesim.open_results(shutil.copytree(STORED, "stored"))
    os.truncate("stored/series.parquet", 100)
    Path("stored/learned.parquet").unlink()
    assert "series.parquet: is damaged" in refusal(getattr, results, "series")
    assert "learned.parquet: is missing" in refusal(getattr, results, "learned")
