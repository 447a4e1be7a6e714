"""Nothing depends on a CSV file, and what a user has written stays."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from folders import assert_same, contents, said, small
from support import cournot, refusal, write

import acesim
from acesim.runner import workers
from acesim.storage.views import publish_texts, views_of

VIEWS = ("runs.csv", "traders.csv", "summary.csv", "endings.csv")


def test_csv_files_that_are_sorted_and_saved_with_semicolons_change_nothing_and_are_kept():
    acesim.run(small(), out="out", report=False)
    for name in VIEWS:
        table = pd.read_csv(f"out/{name}")[::-1]
        table.to_csv(f"out/{name}", sep=";", decimal=",", index=False)
    saved = contents("out")
    assert_same(acesim.open_results("out"), acesim.run(small()))
    with pytest.warns(UserWarning, match=r"kept as \w+.changed.csv"):
        assert_same(acesim.run(small(3), out="out", report=False), acesim.run(small(3)))
    fresh, now = contents(acesim.run(small(3), out="fresh", report=False).folder), contents("out")
    for name in VIEWS:
        assert (now[name], now[name.replace(".", ".changed.")]) == (fresh[name], saved[name])
    write("out/runs.csv", "again")
    with pytest.warns(UserWarning, match="kept as runs.changed-2.csv"):
        acesim.run(small(3), out="out", report=False)
    assert contents("out")["runs.changed.csv"] == saved["runs.csv"]


def test_a_tournaments_missing_files_are_written_again():
    acesim.run("axelrod", runs=2, rounds=3, out="out", report=False)
    whole = contents("out")
    for path in Path("out").glob("*.csv"):
        path.unlink()
    with pytest.warns(UserWarning, match="is missing, and is written again"):
        acesim.run("axelrod", runs=2, rounds=3, out="out", report=False)
    assert contents("out") == whole


def test_a_users_files_stay_under_their_names_even_where_we_would_use_those(monkeypatch):
    scenario = acesim.load("stag-hunt", {"rounds": 5, "runs": 1, "sweep": {"seed": [1, 2]}})
    acesim.run(scenario, out="drawn")
    figure = min(Path("drawn/figures").glob("*.svg")).name
    acesim.run(scenario, out="out", report=False)
    Path("out/figures").mkdir()
    names = ("claims.csv", "failures.csv", "report.html", "ranking.csv", "figures/captions.csv")
    mine = dict.fromkeys((*names, f"figures/{figure}"), b"mine")
    for name in mine:
        write(f"out/{name}", "mine")
    play = workers.play_piece
    with monkeypatch.context() as patch, said() as words:
        patch.setattr(workers, "play_piece", lambda p, *a: 1 / 0 if p.case.number else play(p, *a))
        acesim.run(scenario, runs=2, out="out")
        assert acesim.write_report("out") == Path("out/report.acesim.html")
    assert "It wrote failures.acesim.csv" in words[0]
    assert "ZeroDivisionError" in pd.read_csv("out/failures.acesim.csv")["error"].item()
    assert Path("out/figures", figure.replace(".svg", ".acesim.svg")).is_file()
    acesim.run(scenario, runs=2, out="out", report=False)
    assert contents("out").items() >= mine.items()
    assert not list(Path("out").rglob("*.acesim.*"))


def test_a_file_may_have_the_name_of_the_figures_folder():
    acesim.run("stag-hunt", rounds=5, runs=1, out="out", report=False)
    write("out/figures", "mine")
    with pytest.warns(UserWarning, match="It wrote figures.acesim/"):
        acesim.write_report("out")
    assert list(Path("out/figures.acesim").glob("01*.svg"))
    assert Path("out/figures").read_text() == "mine"


def test_a_changed_report_outlives_its_results():
    acesim.run("stag-hunt", rounds=5, runs=1, out="out")
    write("out/report.html", "my notes")
    with pytest.warns(UserWarning, match="report.html is out of date"):
        acesim.run("stag-hunt", rounds=5, runs=2, out="out", report=False)
    assert Path("out/report.html").read_text() == "my notes"
    assert not list(Path("out/figures").iterdir())


def test_a_study_is_known_by_no_csv_file():
    acesim.reproduce("beans", runs=2, out="out")
    claims = Path("out/claims.csv").read_bytes()
    Path("out/claims.csv").unlink()
    with pytest.warns(UserWarning, match="claims.csv is missing"):
        acesim.write_report("out")
    assert Path("out/claims.csv").read_bytes() == claims


def test_a_judgement_keeps_what_a_user_has_changed():
    scenario = cournot([{"cost": 20}], "roth-erev", 5, 2, {"sweep": {"sellers.count": [2, 3]}})
    acesim.judge(scenario, "count", budget=0, out="out")
    whole, names = contents("out"), ("judgement.csv", "verdict.json", "report.html")
    for name in names:
        write(f"out/{name}", "mine")
    with pytest.warns(UserWarning, match="is kept as"):
        acesim.judge(scenario, "count", budget=0, out="out")
    kept = {name.replace(".", ".changed."): b"mine" for name in names}
    assert contents("out") == whole | kept


def test_a_folder_that_has_lost_its_records_still_knows_its_files():
    whole = contents(acesim.run(small(), out="out", report=False).folder)
    shutil.rmtree("out/_acesim")
    with pytest.warns(UserWarning, match="manifest.json.gz is missing"):
        acesim.run(small(), out="out", report=False)
    assert contents("out") == whole
    shutil.rmtree("out/_acesim")
    write("out/manifest.json", "{")
    assert "manifest.json is missing or damaged" in refusal(acesim.open_results, "out")


def test_a_folders_list_cannot_reach_outside_it():
    Path("out/_acesim/drafts").mkdir(parents=True)
    with views_of(Path("out")) as views:
        write(views.drafts / "../outside.txt", "mine")
        views.publish("group", ["../outside.txt"])
    publish_texts(Path("out"), "group", {})
    assert Path("outside.txt").read_text() == "mine"
