"""Plays a judgement's trials, lengthens those that drift, and stores the verdict."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from acesim.analysis.comparison import Pairing, differences, pairing, usual_measure
from acesim.analysis.endings import DRIFTING
from acesim.analysis.verdicts import value_in_words
from acesim.base import limits
from acesim.base.errors import ContractError, InputError, listing
from acesim.judging.judgement import Judgement
from acesim.judging.trials import MOST_DOUBLINGS, Trial, lengthened, trials_of
from acesim.judging.verdict import verdict_of
from acesim.results.results import Results
from acesim.runner.job import Job
from acesim.scenario.files import ScenarioLike, as_scenario
from acesim.scenario.scenario import Scenario
from acesim.storage.layout import LITTER
from acesim.storage.spreadsheet import csv_text
from acesim.storage.views import publish_texts

if TYPE_CHECKING:
    from acesim.model import TraderClass

USUAL_RUNS, USUAL_BUDGET = 30, 1.0
PLAYED, TABLE, VERDICT = "played", "judgement.csv", "verdict.json"

Player = Callable[[Job, Path | None], Results]
"""Runs a job, into a folder or into memory."""


class Judge:
    """A judgement that is planned. Making one plays no rounds."""

    def __init__(
        self,
        scenario: Scenario,
        by: str,
        measure: str | None,
        baseline: Any,
        value: Any,
        runs: int | None,
        budget: float,
    ) -> None:
        self._scenario = scenario
        self.runs = min(scenario.runs, USUAL_RUNS) if runs is None else runs
        if not 2 <= self.runs <= limits.RUNS:
            raise InputError(f"a judgement needs from 2 to {limits.RUNS:,} runs, not {self.runs:,}")
        if not 0 <= budget <= 1000:
            raise InputError(f"the budget must be from 0 to 1,000 times, not {budget}")
        if scenario.sampled:
            raise InputError(f"cannot judge a sample; hold {listing(scenario.sampled)} with --set")
        sweep = Results(Job(scenario).manifest, lambda *_: pd.DataFrame())
        paired = pairing(sweep, by, baseline)
        values = paired.values(sweep)
        paired, self._by = paired.only(sweep, values[0] if value is None else value), paired.by
        (measure,) = sweep.chosen_measures(measure or usual_measure(sweep))
        self._measure = sweep.run_measures[measure]
        self._trials, self._notes = trials_of(scenario, sweep, paired)
        first, second = (
            value_in_words(self._by, c.labels[self._by]) for c in self._trials[0].cases
        )
        self._compared = first, second
        self._notes += sweep.notes
        if len(values) > 1:
            self._notes.append(f"Only {second} is compared with {first}; --value chooses another.")
        self._first_job = self._job(self._trials)
        self._budget = int(budget * self._first_job.plan.rounds)
        base, other = (case.labels[self._by] for case in self._trials[0].cases)
        options = {"by": self._by, "measure": measure, "baseline": base, "value": other}
        self._again = sweep.manifest, options | {"runs": self.runs, "budget": budget}

    def _job(self, trials: Sequence[Trial]) -> Job:
        cases = [case for trial in trials for case in trial.labelled(self._by)]
        return Job(self._scenario.with_cases(cases, self.runs))

    @property
    def usual_folder(self) -> Path:
        return Path("results", f"{self._scenario.name}-judged-{_name(self._first_job)}")

    @property
    def plan(self) -> str:
        rules = len({trial.rule for trial in self._trials})
        return (
            f"{len(self._trials)} comparisons under {rules} rule(s), of {self.runs:,} runs each, "
            f"take {self._first_job.plan.rounds:,} rounds. One that still drifts is played twice "
            f"as long, up to {MOST_DOUBLINGS} times, within a budget of {self._budget:,} rounds."
        )

    def judge(self, play: Player, out: Path | None) -> Judgement:
        """Each job has a folder of its own under `out`, so the same call goes on where it was."""
        if out is not None:
            self._refuse_anothers_folder(out)
        trials, rows = list(self._trials), dict[Any, dict[str, Any]]()
        new, job, left = trials, self._first_job, self._budget
        played_with: list[dict[str, Any]] = []
        while new:
            results = play(job, out and out / PLAYED / _name(job))
            played_with += results.manifest["played_with"]
            rows |= zip((trial.played for trial in new), self._rows(results, new), strict=True)
            drifting = {played for played, row in rows.items() if row["ending"] == DRIFTING}
            trials, spent = lengthened(trials, drifting, rows.keys(), left // self.runs)
            new = list({own.played: own for own in trials if own.played not in rows}.values())
            job, left = self._job(new) if new else job, left - spent * self.runs
        table = pd.DataFrame(
            {"rule": own.rule, "variation": own.variation} | rows[own.played] | {"topic": own.topic}
            for own in trials
        )
        count = sum(trial.doublings > 0 for trial in trials)
        words = f"That took {self._budget - left:,} rounds, for {count} of them"
        words = words if count else "None was lengthened"
        words += f", and {(table['ending'] == DRIFTING).sum() or 'none'} still drift."
        found = verdict_of(table, self._measure, *self._compared[::-1])
        notes = [f"{self.plan} {words}", *self._notes]
        judgement = Judgement(*found, table, notes, self._measure, self._compared, out)
        if out is not None:
            self._store(judgement, out, played_with)
        return judgement

    def _refuse_anothers_folder(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError("is a file; a judgement needs a folder", str(folder))
        others = sorted(own.name for own in folder.glob("*") if own.name not in LITTER)
        if others and not (folder / PLAYED / _name(self._first_job)).is_dir():
            what = "another judgement" if PLAYED in others else f"other files ({listing(others)})"
            raise InputError(f"holds {what}; choose a new or empty folder", str(folder))

    def _rows(self, results: Results, trials: Sequence[Trial]) -> list[dict[str, Any]]:
        if results.missing:  # a verdict that left out the cases that failed could mislead
            raise ContractError(f"{results.missing}\n{results.failures['error'][0]}")
        pairs = [(2 * place + 1, 2 * place) for place in range(len(trials))]
        names = [self._measure.name]
        found = differences(results, Pairing("", [], pairs), names, len(self._trials))
        return [
            {"difference": row["difference"]}
            | {"ci_low": row["joint_low"], "ci_high": row["joint_high"], "ending": row["ending"]}
            | {"sign": row["sign"], "baseline": row["baseline"]}
            | {"rounds": max(case.rounds for case in trial.cases), "runs": row["n"]}
            for trial, row in zip(trials, found.to_dict("records"), strict=True)
        ]

    def _store(self, judgement: Judgement, out: Path, played_with: list[dict[str, Any]]) -> None:
        from acesim.judging.page import write_page  # Matplotlib is slow to import

        verdict = {key: getattr(judgement, key) for key in ("verdict", "depends_on", "sentence")}
        verdict |= {"by": self._by, "measure": self._measure.name, "notes": judgement.notes}
        texts = {VERDICT: json.dumps(verdict, indent=1), TABLE: csv_text(judgement.table)}
        publish_texts(out, "judgement", texts)
        write_page(
            judgement, self._first_job.manifest | {"played_with": played_with}, *self._again, out
        )


def _name(job: Job) -> str:
    return str(job.manifest["hash"][:8])


def judge(
    scenario: ScenarioLike,
    by: str,
    measure: str | None = None,
    *,
    baseline: Any = None,
    value: Any = None,
    runs: int | None = None,
    budget: float = USUAL_BUDGET,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    trader_class: "TraderClass | None" = None,
) -> Judgement:
    """Does a comparison hold however traders learn, and whatever was set arbitrarily?

    Args:
        scenario: one that sweeps the key `by`.
        measure: by default consumer cost where that is a headline measure, or else the first.
        baseline, value: the values of `by` to compare; by default its first and its second.
        runs: of each case; by default the scenario's, but at most 30.
        budget: the rounds that may go to lengthening runs that drift, as a multiple of the others.
        out, workers, executor, trader_class: as in `acesim.run`.
    """
    played = as_scenario(scenario)
    if trader_class is not None:
        from acesim.model_runs import with_trader_class  # Mesa is slow to import

        played = with_trader_class(played, trader_class)
    planned = Judge(played, by, measure, baseline, value, runs, budget)
    folder = None if out is None else Path(out)
    return planned.judge(lambda job, own: job.run(own, workers, executor=executor), folder)
