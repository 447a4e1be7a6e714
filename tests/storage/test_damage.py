"""Damage to any one file of a folder is mended or named. The truth is a run in memory."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from folders import TABLES, assert_same, contents, said, small, stop_after_one_piece, table_of
from support import refusal

import acesim
from acesim.cli.main import main
from acesim.runner.job import Job
from acesim.storage import disk, tables


def flip(path, place=None, bit=1):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if place is None else place] ^= bit
    path.write_bytes(content)


HARMS = {
    "flipped": flip,
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": Path.unlink,
}


def each_file_harmed(folder, harm):
    """Yields the name of the harmed file in a fresh copy, `out`."""
    for name in sorted(contents(folder).keys() - {".lock"}):
        shutil.rmtree("out", ignore_errors=True)
        HARMS[harm](shutil.copytree(folder, Path("out")) / name)
        yield name


def is_right_or_names(name, truth):
    """Returns whether the file was named."""
    with said() as words:
        results = acesim.open_results("out")
        for table in TABLES:
            try:
                found = table_of(results, table)
            except acesim.InputError as error:
                words.append(str(error))
                assert name == f"{table}.parquet"
            else:
                pd.testing.assert_frame_equal(found, table_of(truth, table), check_exact=True)
        try:
            assert [list(own) for own in results.manifest["series"].values()] == [[50, 150]]
        except acesim.InputError as error:
            words.append(str(error))
    return any(name in own and "again" in own for own in words)


@pytest.mark.parametrize("harm", HARMS)
def test_every_file_of_a_finished_folder(harm):
    truth = acesim.run(scenario := small())
    whole = contents(acesim.run(scenario, out="whole", report=False).folder)
    assert len(whole) == 12 + 4 + 5  # Parquet, CSV, and the lock and two records with their copies
    for name in each_file_harmed("whole", harm):
        assert is_right_or_names(name, truth) == name.endswith((".parquet", "manifest.json")), name
        with said() as words:
            (job := Job(scenario)).run("out")
        assert [own for own in words if str(Path("out", name)) in own], name
        is_played = name.endswith(".parquet") and name[:-8] in TABLES[2:]
        assert (job.rounds_reused < job.plan.rounds) == is_played, name
        with said() as words:
            assert_same(Job(scenario).run("out"), truth)
            assert is_right_or_names(name, truth) is False
        assert not words, name
        assert all(Path("out", own).read_bytes() == whole[own] for own in whole if ".csv" in own)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("earlier", [0, 2], ids=["first job", "more runs"])
def test_every_file_of_an_unfinished_folder(harm, earlier):
    truth = acesim.run(scenario := small(3))
    before = earlier and acesim.run(small(earlier))
    if earlier:
        acesim.run(small(earlier), out="stopped", report=False)
    stop_after_one_piece(scenario, "stopped")
    assert Path(f"stopped/.unfinished/pieces/0-{earlier}-3.zst").exists()
    for name in each_file_harmed("stopped", harm):
        if not earlier:
            assert "is unfinished" in refusal(acesim.open_results, "out")
        elif harm == "flipped":
            is_right_or_names(name, before)
        with said() as words:
            assert_same(Job(scenario).run("out"), truth)
        is_traceless = harm == "deleted" and name.endswith(".zst")
        assert is_traceless or [own for own in words if str(Path("out", name)) in own], name
        assert not Path("out/.unfinished").exists()


@pytest.mark.parametrize("harm", HARMS)
def test_a_report_and_its_figures_are_drawn_again(harm):
    acesim.run("stag-hunt", rounds=5, runs=2, out="out")
    whole = contents("out")
    for name in whole:
        if name.startswith(("figures", "report")):
            HARMS[harm](Path("out", name))
    with pytest.warns(UserWarning, match="is written again"):
        acesim.write_report("out")
    assert contents("out").items() >= whole.items()


@pytest.mark.parametrize("name", ["runs.parquet", "manifest.json"])
def test_a_bit_is_noticed_wherever_it_is(name):
    truth = acesim.run(small())
    path = acesim.run(small(), out="out", report=False).folder / name
    size = path.stat().st_size
    for place in {*range(60), *range(0, size, 53), *range(size - 12, size)}:
        flip(path, place, 1 << place % 8)
        if name == "runs.parquet":
            assert name in refusal(acesim.open_results("out").of_case, "runs", 0)
        else:
            with pytest.warns(UserWarning, match=name):
                assert acesim.open_results("out").manifest["cases"] == truth.manifest["cases"]
        flip(path, place, 1 << place % 8)


def test_damage_costs_only_the_cases_in_its_group_of_rows(monkeypatch):
    monkeypatch.setattr(tables, "GROUP_PIECES", 1)
    truth = acesim.run(scenario := small(cases=4))
    acesim.run(scenario, out="out", report=False)
    flip(Path("out/series.parquet"), 10)
    results = acesim.open_results("out")
    assert "series.parquet" in refusal(results.of_case, "series", 0)
    assert len(results.of_case("series", 1)) == 2 * 8
    with said() as words:
        assert acesim.run(small(1, cases=4), out="out").folder is None
        assert_same((job := Job(scenario)).run("out"), truth)
    assert "ask for the folder's 2 runs" in words[0]
    assert "1 of 4 case(s) are played again" in words[1]
    assert job.rounds_reused == 3 * 2 * 8


def test_reading_one_table_opens_no_other(monkeypatch):
    acesim.run(small(), out="out", report=False)
    seen, opened = set(), disk.opened
    monkeypatch.setattr(disk, "opened", lambda path: seen.add(path.name) or opened(path))
    assert len(acesim.open_results("out").runs) == 4
    assert seen == {"manifest.json", "runs.parquet"}


def test_a_piece_does_not_pass_for_another():
    stop_after_one_piece(small(), "out")
    shutil.copy("out/.unfinished/pieces/0-0-2.zst", "out/.unfinished/pieces/1-0-2.zst")
    shutil.copy("out/.unfinished/pieces/0-0-2.zst", "out/.unfinished/pieces/0-0-2 (copy).zst")
    with pytest.warns(UserWarning, match="1-0-2.zst is damaged"):
        assert_same(Job(small()).run("out"), acesim.run(small()))


@pytest.mark.parametrize("command", [["report"], ["compare", "--by", "market.k"]])
def test_commands_name_a_damaged_table(command, monkeypatch, capsys):
    acesim.run(small(), out="out", report=False)
    flip(Path("out/summary.parquet" if command == ["report"] else "out/runs.parquet"), 10)
    monkeypatch.setattr("sys.argv", ["acesim", *command, "out"])
    monkeypatch.setattr("warnings.formatwarning", None)  # so that it is put back
    with pytest.raises(SystemExit, match="2"):
        main()
    printed = " ".join(capsys.readouterr().err.split())
    assert ".parquet: is damaged or has been changed; give the command" in printed


def test_tables_and_their_names_are_on_the_disk_before_pieces_go(monkeypatch):
    synced, fsync, unlink = set(), os.fsync, Path.unlink
    replace, checked = Path.replace, []

    def moved(path, target):
        synced.discard(target.parent.stat().st_ino)
        assert path.stat().st_ino in synced
        return replace(path, target)

    def dropped(path, **keys):
        if path.suffix == ".zst":
            checked.append(Path("out").stat().st_ino in synced)
        unlink(path, **keys)

    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino) or fsync(file))
    monkeypatch.setattr(Path, "replace", moved)
    monkeypatch.setattr(Path, "unlink", dropped)
    Job(small()).run("out")
    assert checked == [True, True]
