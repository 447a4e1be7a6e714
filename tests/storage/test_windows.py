"""Windows, by its docs: an open file cannot be replaced, and one being replaced cannot be read."""

from collections import Counter
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
import pytest
from folders import assert_same, contents, said, small
from support import refusal

import acesim
from acesim.runner.job import Job
from acesim.storage import disk


@pytest.fixture
def denials(monkeypatch):
    """How many more times each file of `out` is denied to "read" or to "change"."""
    left = Counter()
    monkeypatch.setattr(disk, "PAUSES", (0, 0, 0))

    def guard(owner, name, kind):
        action = getattr(owner, name)

        def guarded(*paths, **keys):
            for path in map(Path, paths):
                is_ours = path.parent.name == "out"
                if is_ours and left[kind, path.name] > 0:
                    left[kind, path.name] -= 1
                    raise PermissionError(13, "Access is denied", str(path))
                if is_ours and kind == "change":
                    held = {own.path for own in psutil.Process().open_files()}
                    assert str(path.resolve()) not in held
            return action(*paths, **keys)

        monkeypatch.setattr(owner, name, guarded)

    guard(pa, "OSFile", "read")
    for name in ("replace", "rename", "unlink"):
        guard(Path, name, "change")
    return left


def test_a_moments_denial_is_waited_out(denials):
    acesim.run(small(), out="out", report=False)
    denials.update({(kind, name): 2 for kind in ("read", "change") for name in contents("out")})
    with said() as words:
        assert_same(acesim.run(small(3), out="out", report=False), acesim.run(small(3)))
    assert not words


@pytest.mark.parametrize("kinds", [["change"], ["change", "read"]])
def test_a_csv_file_that_is_open_is_named_and_brought_up_to_date_later(denials, kinds):
    acesim.run(small(), out="out", report=False)
    denials.update({(kind, "runs.csv"): 1000 for kind in kinds})
    with pytest.warns(UserWarning, match="runs.csv: is open in another program"):
        assert_same(acesim.run(small(3), out="out", report=False), acesim.run(small(3)))
    assert [len(pd.read_csv(f"out/{name}.csv")) for name in ("runs", "traders")] == [4, 2 * 3 * 3]
    denials.clear()
    with said() as words:
        acesim.run(small(3), out="out", report=False)
    assert (len(pd.read_csv("out/runs.csv")), words) == (6, [])


@pytest.mark.parametrize(("name", "runs"), [("manifest.json", 2), ("series.parquet", 3)])
def test_a_file_that_cannot_be_replaced_loses_no_result(denials, name, runs):
    acesim.run(small(), out="out", report=False)
    denials["change", name] = 1000
    assert f"{name}: is open in another program" in refusal(Job(small(3)).run, "out")
    with pytest.warns(UserWarning, match="unfinished"):
        assert_same(acesim.open_results("out"), acesim.run(small(runs)))
    denials.clear()
    assert_same((job := Job(small(3))).run("out"), acesim.run(small(3)))
    assert job.rounds_reused == job.plan.rounds
    assert len(pd.read_csv("out/runs.csv")) == 6


@pytest.mark.parametrize("name", ["manifest.json", "runs.parquet"])
def test_a_file_that_cannot_be_read_is_not_taken_for_damaged(denials, name):
    whole = contents(acesim.run(small(), out="out", report=False).folder)
    denials["read", name] = 1000
    for attempt in (lambda: acesim.open_results("out").runs, lambda: Job(small()).run("out")):
        assert f"{name}: is open in another program" in refusal(attempt)
    assert contents("out") == whole
