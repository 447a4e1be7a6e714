"""`acesim run` and `acesim reproduce`."""

from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from acesim.api import save_report
from acesim.cli.terminal import fits, progress_bar, say, show_notes, show_section, show_table
from acesim.core import limits
from acesim.core.errors import InputError
from acesim.experiment.cluster import dask_executor
from acesim.experiment.folder import CLAIMS, REPORT, default_folder
from acesim.experiment.job import Job
from acesim.experiment.results import Results
from acesim.experiment.spreadsheet import csv_text
from acesim.experiment.store import open_results
from acesim.report.comparison import comparison_section, usual_comparison
from acesim.report.figures import CASES_IN_DETAIL
from acesim.report.sensitivity import sensitivity_section
from acesim.report.tables import (
    failure_table,
    first_columns,
    learned_table,
    summary_table,
    trader_table,
    transposed,
    with_keys_joined,
)
from acesim.report.tournament import tournament_tables
from acesim.scenario.keys import typed_value
from acesim.scenario.scenario import Scenario
from acesim.studies import STUDIES, find_study
from acesim.studies.study import verdict_on, whole

MOST_CASES_ACROSS, MOST_CASES_DOWN = 8, 60
FEWEST_MEASURES = 3
LEARNERS_SHOWN = 4


def run_scenario(
    scenario: Scenario, out: Path | None, workers: int | None, scheduler: str | None, report: bool
) -> bool:
    """Returns whether every case was played."""
    results, folder = _play(scenario, out, workers, scheduler)
    if scenario.description:
        say(scenario.description, "bold")
        say()
    if results.is_a_tournament:
        _show_tournament(results)
    elif not scenario.sampled:
        _show_summary(results)
    else:
        say(f"summary.csv has the {len(scenario.cases):,} cases.", "dim")
    if (
        len(scenario.cases) == 1
        and scenario.cases[0].regret
        and (table := trader_table(results, 0))
    ):
        show_table(table)
    for case in range(len(scenario.cases) if len(scenario.cases) <= CASES_IN_DETAIL else 0):
        if table := learned_table(results, case, LEARNERS_SHOWN):
            show_table(table)
    if sensitivity := sensitivity_section(results):
        show_section(sensitivity)
    if comparison := usual_comparison(results):
        show_section(replace(comparison, tables=[]))
    show_notes([case["notes"] for case in results.manifest["cases"]])
    if report:
        save_report(results)
    if results.missing:
        say(results.missing, "bold red")
        show_table(failure_table(results))
    _say_where(results, folder, report)
    return not results.missing


def reproduce_study(
    name: str, runs: int | None, out: Path | None, workers: int | None, against: Path | None
) -> bool:
    """Returns whether every claim holds."""
    study = find_study(name, against)
    results, folder = _play(study.scenario(runs), out, workers)
    reproduction = study.assess(whole(results))
    reproduction.save()
    say(study.title, "bold")
    say()
    for section in [*reproduction.sections, reproduction.verdict]:
        show_section(section)
    _say_where(results, folder, report=True)
    return reproduction.holds


def reproduce_every_study(runs: int | None, out: Path | None, workers: int | None) -> bool:
    """Each goes into a folder of its own. Returns whether every claim holds."""
    claims, folders = [], []
    for name, kind in STUDIES.items():
        say(kind.title, "bold", stderr=True)
        study = find_study(name)
        results, folder = _play(study.scenario(runs), out and out / name, workers)
        reproduction = study.assess(whole(results))
        reproduction.save()
        claims += [claim._replace(claim=f"{name}: {claim.claim}") for claim in reproduction.checks]
        folders.append(folder)
    show_section(verdict_on(claims))
    say("\n".join(["Results and reports:", *map(str, folders)]))
    return all(claim.holds for claim in claims)


def redraw(folder: Path, against: Path | None) -> None:
    results = open_results(folder)
    name = results.manifest["name"]
    if name in STUDIES and (folder / CLAIMS).is_file():
        find_study(name, against).assess(results).save()
    elif against is not None:
        raise InputError("holds no study, so --against has nothing to compare", str(folder))
    else:
        save_report(results)
    say(f"Report:  {folder / REPORT}")


def compare(
    folder: Path, by: str, baseline: str | None, measures: list[str], out: Path | None
) -> None:
    results, chosen = open_results(folder), None if baseline is None else typed_value(baseline)
    show_section(comparison_section(results, by, chosen, measures))
    if out is not None:
        with out.open("x", encoding="utf-8", newline="") as file:
            file.write(csv_text(results.compare(by, chosen, measures)))
        say(f"Wrote {out}")


def _play(
    scenario: Scenario, out: Path | None, workers: int | None, scheduler: str | None = None
) -> tuple[Results, Path]:
    job, executor = Job(scenario), None
    folder, plan = out or default_folder(job.manifest), job.plan
    with ExitStack() as stack:
        if scheduler is not None:
            executor, threads = stack.enter_context(dask_executor(scheduler))
            workers = workers or min(threads, limits.WORKERS)
        say(f"Playing {'up to ' * plan.may_stop}{plan.rounds:,} rounds in all.", "dim", stderr=True)
        progress = stack.enter_context(progress_bar(plan.rounds, plan.may_stop))
        try:
            results = job.run(folder, workers, progress, executor)
        except (KeyboardInterrupt, OSError, BrokenExecutor, CancelledError):
            say(f"Stopped. {folder} keeps what is done, and the same command goes on.", stderr=True)
            raise
    if job.rounds_reused:
        say(f"{job.rounds_reused:,} of them were in {folder} already.", "dim", stderr=True)
    return results, folder


def _show_summary(results: Results) -> None:
    """The fullest form of the table that the terminal has room for."""
    whole, keys = summary_table(results, most=MOST_CASES_DOWN), len(results.cases.columns) - 1
    forms = [transposed(whole), whole] if keys and len(whole.rows) < MOST_CASES_ACROSS else [whole]
    complete = len(forms)
    if keys:
        brief = summary_table(results, headlines_only=True, most=MOST_CASES_DOWN)
        widths = range(len(brief.header) - 1, keys + FEWEST_MEASURES, -1)
        forms += [brief, *(first_columns(brief, width) for width in widths)]
        forms.append(with_keys_joined(forms[-1]))
    chosen = next((place for place, form in enumerate(forms) if fits(form)), len(forms) - 1)
    show_table(forms[chosen])
    if chosen >= complete:
        say("summary.csv has every measure.", "dim")


def _show_tournament(results: Results) -> None:
    for case in results.ranking["case"].unique()[:MOST_CASES_ACROSS]:
        ranking, matches = tournament_tables(results, case)
        show_table(ranking)
        if len(results.cases) == 1 and fits(matches):
            show_table(matches)
    if len(results.cases) > MOST_CASES_ACROSS:
        say("ranking.csv has every case.", "dim")


def _say_where(results: Results, folder: Path, report: bool) -> None:
    if results.folder is None:
        say(f"{folder} holds these runs and more already, and is left as it is.")
        return
    say(f"Results: {folder}")
    if report:
        say(f"Report:  {folder / REPORT}")
