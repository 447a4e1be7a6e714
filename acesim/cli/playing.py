"""Plays a job from the command line, and says how it goes."""

from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack
from pathlib import Path

from acesim.base import limits
from acesim.cli.terminal import progress_bar, say
from acesim.results.results import Results
from acesim.runner.cluster import dask_executor
from acesim.runner.job import Job
from acesim.scenario.scenario import Scenario
from acesim.storage.folder import default_folder
from acesim.storage.layout import REPORT
from acesim.storage.views import path_of


def play(
    scenario: Scenario, out: Path | None, workers: int | None, scheduler: str | None = None
) -> tuple[Results, Path]:
    job = Job(scenario)
    folder = out or default_folder(job.manifest)
    return play_job(job, folder, workers, scheduler), folder


def play_job(job: Job, folder: Path, workers: int | None, scheduler: str | None) -> Results:
    plan, executor = job.plan, None
    with ExitStack() as stack:
        if scheduler is not None:
            executor, threads = stack.enter_context(dask_executor(scheduler))
            workers = workers or min(threads, limits.WORKERS)
        say(f"Playing {'up to ' * plan.may_stop}{plan.rounds:,} rounds in all.", "dim", stderr=True)
        progress = stack.enter_context(progress_bar(plan.rounds, plan.may_stop))
        try:
            results = job.run(folder, workers, progress, executor)
        except (KeyboardInterrupt, OSError, BrokenExecutor, CancelledError):
            then = f"{folder} keeps what is done, and the same command goes on."
            if doubts := job.manifest.get("unknown_code"):
                then = f"The same command starts over, since {doubts[0]}."
            say(f"Stopped. {then}", stderr=True)
            raise
    if job.rounds_reused:
        say(f"{job.rounds_reused:,} of them were in {folder} already.", "dim", stderr=True)
    return results


def say_where(results: Results, folder: Path, report: bool) -> None:
    if results.folder is None:
        say(f"{folder} holds these runs and more already, and is left as it is.")
        return
    say(f"Results: {folder}")
    if report:
        say(f"Report:  {path_of(folder, REPORT)}")
