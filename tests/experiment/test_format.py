"""Stored data opens. The folder here is of format version 1, and must never be rewritten."""

import shutil
from pathlib import Path

import acesim

STORED = Path(__file__).with_name("format-1")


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
