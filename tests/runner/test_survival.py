"""A job that is killed, runs out of disk, or loses a case or a worker."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import ROOT, electricity, refusal, write

import acesim
from acesim.analysis import summary
from acesim.runner import workers
from acesim.runner.job import Job
from acesim.scenario.plugins import load_plugin_file
from acesim.storage import opening as store
from acesim.storage.piece_files import PieceFiles

TABLES = ("summary", "runs", "traders", "series", "trader_series", "learned")
SWEEP = {"sweep": {"market.k": [0, 0.3, 0.6, 1]}}
COMMAND = [sys.executable, "-m", "acesim"]

FRAGILE = """
import os, time
from pathlib import Path
import acesim
from fragile_helper import FIRST

class Fragile(acesim.Rule):
    name = "fragile"

    class Parameters(acesim.Rule.Parameters):
        does: str = "nothing"

    def choose(self, observation):
        does = self.parameters.does
        if self.round == 2 and does == "wait":
            Path(f"started-{os.getpid()}").touch()
            time.sleep(float(os.environ.get("WAIT", 0)))
        if self.round == 2 and not Path("mended").exists():
            if does == "raise":
                1 / 0
            if does == "die once":
                Path("mended").touch()
            if does.startswith("die"):
                os._exit(1)
        return FIRST + self.random.integers("choice", self.action_counts)

    def learn(self, feedback):
        pass
"""


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    place = tmp_path_factory.mktemp("plugin")
    write(place / "fragile_helper.py", "FIRST = 0\n")
    load_plugin_file(path := write(place / "fragile.py", FRAGILE))
    return path


def fragile(*does, **keys):
    sweep = {"rules.learner.does": list(does), **keys}
    return {"rules.learner": {"type": "fragile"}, "sweep": sweep, "rounds": 30, "runs": 4}


def as_arguments(keys):
    from acesim.app.controls import _inline

    quoted = {"sweep": {f'"{key}"': values for key, values in keys["sweep"].items()}}
    return [f"--set={key}={_inline(value)}" for key, value in (keys | quoted).items()]


def assert_same(one, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


KILLER = """
import os, signal, sys
import acesim

def job(folder, kill_at):
    '''Counts each time that a file is opened, renamed or removed in the folder.'''
    seen = 0

    def watch(event, given):
        nonlocal seen
        if event in ("open", "os.rename", "os.remove", "os.mkdir") and folder in str(given[0]):
            seen += 1
            if seen == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    for runs in (3, 7):
        acesim.run(scenario.updated({"runs": runs}), out=folder, report=False)
    print(seen, flush=True)

scenario = acesim.load("electricity", {"rounds": 30, "sweep": {"market.k": [0, 0.3, 0.6, 1]}})
acesim.run(scenario.updated({"runs": 1}))  # so that every fork starts with the kernels loaded
for line in sys.stdin:
    if not (child := os.fork()):
        job(*eval(line))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def test_a_sweep_killed_at_20_points_goes_on_to_the_tables_of_an_unbroken_run():
    """The points fall in a first job and in one that raises its runs."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-W", "ignore", "-c", KILLER], **pipes) as killer:

        def ask(name, point):
            print((name, point), file=killer.stdin, flush=True)
            return int(killer.stdout.readline())

        steps, scenario = ask("unbroken", 0), electricity(runs=7, **SWEEP)
        assert int(killer.stdout.readline()) == 0
        unbroken, reused, unfinished = acesim.run(scenario), set(), 0
        for point in random.Random(0).sample(range(1, steps), 20):
            name = f"killed-{point}"
            assert ask(name, point) == -signal.SIGKILL
            if (
                Path(name, "manifest.json").exists()
                and not store.read_manifest(Path(name))["complete"]
            ):
                unfinished += "is unfinished" in refusal(acesim.open_results, name)
            (job := Job(scenario)).run(name)
            assert_same(acesim.open_results(name), unbroken)
            assert len(pd.read_csv(f"{name}/runs.csv")) == 4 * 7
            assert not [*Path(name).glob("*.changed.*"), *Path(name).glob("*.acesim.*")]
            reused.add(job.rounds_reused)
    assert unfinished
    assert len(reused) > 4


def test_more_runs_play_only_the_new_ones(monkeypatch):
    acesim.run(electricity(runs=5, **SWEEP), out="out", report=False)
    played, play = [], workers.play_piece
    monkeypatch.setattr(workers, "play_piece", lambda p, *a: played.append(p.runs) or play(p, *a))
    extended = acesim.run(electricity(runs=8, **SWEEP), out="out", report=False)
    acesim.run(electricity(runs=8, **SWEEP), out="out", report=False)
    assert played == [range(5, 8)] * 4
    assert_same(extended, acesim.run(electricity(runs=8, **SWEEP)))


def test_a_full_disk_loses_nothing_and_pieces_are_never_mixed_or_trusted_when_damaged(monkeypatch):
    keep, scenario = PieceFiles.keep, electricity(runs=6, **SWEEP)

    def fill_up(self, case, runs, content):
        if case == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        keep(self, case, runs, content)

    with monkeypatch.context() as patch:
        patch.setattr(PieceFiles, "keep", fill_up)
        with pytest.raises(OSError, match="No space"):
            acesim.run(scenario, out="out")
    assert "another scenario" in refusal(acesim.run, scenario.updated({"seed": 9}), out="out")
    piece = Path("out/.unfinished/pieces/1-0-6.zst")
    piece.write_bytes(piece.read_bytes()[:500])
    fewer = scenario.updated({"runs": 4})
    with pytest.warns(UserWarning, match="1-0-6.zst is damaged, and is played again"):
        (job := Job(fewer)).run("out")
    assert 0 < job.rounds_reused < job.plan.rounds
    assert_same(acesim.run(scenario, out="out", report=False), acesim.run(scenario))


def test_a_failing_case_is_recorded_while_the_others_finish(plugin):
    keys = fragile("raise", "nothing", "wait")
    command = [*COMMAND, "run", "electricity", *as_arguments(keys), "--plugin", plugin, "--out=out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    for text in (done.stdout, Path("out/report.html").read_text(encoding="utf-8")):
        assert "1 of 3 cases failed, so runs are missing from case 0." in text
        assert "ZeroDivisionError" in text
    with pytest.warns(UserWarning, match="1 of 3 cases failed"):
        results = acesim.open_results("out")
    assert "1 / 0" in pd.read_csv("out/failures.csv")["error"].item()
    assert results.summary.query("measure == 'volume'")["n"].tolist() == [0, 4, 4]
    with pytest.warns(UserWarning, match="1 of 3 cases failed"):
        assert_same(acesim.run(acesim.load("electricity", keys)), results)
    Path("mended").touch()
    assert subprocess.run([*command, "--no-report"], capture_output=True).returncode == 0
    assert_same(acesim.open_results("out"), acesim.run(acesim.load("electricity", keys)))
    assert not Path("out/failures.csv").exists()


def test_a_dead_worker_is_replaced_and_only_a_case_that_always_kills_fails(plugin):
    scenario = acesim.load("electricity", fragile("nothing", "die once"))
    assert_same(acesim.run(scenario, workers=2), acesim.run(scenario))
    Path("mended").unlink()
    with pytest.warns(UserWarning, match="1 of 2 cases failed"):
        results = acesim.run(acesim.load("electricity", fragile("die", "nothing")), workers=2)
    assert "its worker died" in results.failures.query("case == 0")["error"].item()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_stopped_job_leaves_no_process_and_a_second_one_is_refused(plugin, sent):
    keys = fragile("wait", seed=[1, 2, 3])
    command = [*COMMAND, "run", "electricity", *as_arguments(keys), "--plugin", plugin, "--out=out"]
    options = {"env": os.environ | {"WAIT": "600"}, "start_new_session": True}
    with psutil.Popen([*command, "--workers=2"], stderr=subprocess.DEVNULL, **options) as job:
        try:
            wait_for(lambda: len(list(Path().glob("started-*"))) == 2)
            assert "in use by another" in refusal(
                acesim.run, acesim.load("electricity", keys), out="out"
            )
            family = job.children(recursive=True)
            # A terminal sends Ctrl-C to the whole group.
            (os.killpg if sent == signal.SIGINT else os.kill)(job.pid, sent)
            assert job.wait(2) == (130 if sent == signal.SIGINT else -sent)
            wait_for(lambda: not any(map(is_alive, family)), seconds=10)
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)
    assert "is unfinished" in refusal(acesim.open_results, "out")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_any_executor_serves(plugin):
    scenario = acesim.load("electricity", fragile("nothing", seed=[1, 2]))
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, get_context("spawn"))):
        with executor:
            assert_same(acesim.run(scenario, executor=executor, workers=3), acesim.run(scenario))


def test_a_dask_cluster_that_loses_a_worker_gives_the_tables_of_one_local_worker(plugin):
    """The workers start in another folder, and can import neither the plug-in nor the table."""
    write("fleet.csv", "name,cost,capacity\na,11,10\nb,16,10\n")
    keys = fragile("wait", seed=list(range(6))) | {
        "sellers": [{"file": str(Path("fleet.csv").absolute()), "rule": "learner"}]
    }
    dask, quiet = [sys.executable, "-m", "dask"], {"stderr": subprocess.DEVNULL, "cwd": "cluster"}
    Path("cluster").mkdir()
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "scheduler.json",
    ]
    started = [subprocess.Popen([*dask, "scheduler", "--port", "0", *local], **quiet)]
    try:
        wait_for(
            lambda: (
                Path("cluster/scheduler.json").exists()
                and Path("cluster/scheduler.json").stat().st_size
            )
        )
        address = pd.read_json("cluster/scheduler.json", typ="series")["address"]
        worker = [*dask, "worker", "--nthreads", "1", "--no-nanny", *local]
        for seconds in ("600", "0.5"):
            started.append(subprocess.Popen(worker, env=os.environ | {"WAIT": seconds}, **quiet))
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        options = ["--plugin", plugin, "--out=out", "--no-report", "--scheduler", address]
        started.append(
            subprocess.Popen([*COMMAND, "run", "electricity", *as_arguments(keys), *options])
        )
        wait_for(Path(f"cluster/started-{started[1].pid}").exists)
        started[1].kill()
        assert started[-1].wait(120) == 0
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert_same(acesim.open_results("out"), acesim.run(acesim.load("electricity", keys)))


def test_the_summary_does_not_depend_on_how_the_runs_came(monkeypatch):
    monkeypatch.setattr(summary, "BLOCK", 7)
    results = acesim.run(electricity(runs=30))
    found = results.summary.set_index("measure")[["mean", "sd", "n"]]
    expected = results.runs[found.index].agg(["mean", "std", "count"]).T
    assert found.to_numpy() == pytest.approx(expected.to_numpy())
    acesim.run(electricity(runs=11), out="out", report=False)
    assert_same(acesim.run(electricity(runs=30), out="out", report=False), results)


HUGE = {
    "count": ("capacity = 10", "capacity = 10\ncount = 1000000000", "the limit of 100,000"),
    "offers": ("offers = 30", "offers = 1000000000", "the limit of 10,000"),
    "sweep": (
        "[market]",
        "[sweep]\n"
        + "".join(
            f'"market.{key}" = {{ min = 0, max = 1, count = 10000 }}\n'
            for key in ("k", "span", "price_cap")
        )
        + "[market]",
        "1,000,000,000,000 cases; the limit is 10,000",
    ),
    "nesting": ("[market]", f"x = {'[' * 100_000}{']' * 100_000}\n[market]", "limit of 20 levels"),
}


@pytest.mark.parametrize("name", HUGE)
def test_huge_input_is_refused_under_a_memory_cap(name):
    """The cap on processor time stands for the few seconds that a refusal may take."""
    old, new, message = HUGE[name]
    write(
        "huge.toml", (ROOT / "scenarios/electricity.toml").read_text("utf-8").replace(old, new, 1)
    )

    capped = ["sh", "-c", 'ulimit -v 2000000 && ulimit -t 15 && exec "$@"', "sh", *COMMAND]
    done = subprocess.run([*capped, "run", "huge.toml"], capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
