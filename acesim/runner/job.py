"""Runs a scenario, into memory or into a folder."""

import os
import warnings
from concurrent.futures import Executor
from pathlib import Path

from acesim.results.results import Results
from acesim.runner.assembly import in_folder, in_memory
from acesim.runner.dispatch import Dispatch
from acesim.runner.processes import cores, within_the_limit
from acesim.runner.progress import Progress, ProgressLines
from acesim.runner.survey import survey
from acesim.scenario.scenario import Scenario
from acesim.storage.disk import fault_of, locked
from acesim.storage.folder import Folder, earlier_manifest


class Job:
    """A scenario, described and sized. Making one plays no rounds.

    Attributes:
        rounds_reused: those that the last `run` found in its folder.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.manifest, self.plan = survey(scenario)
        self.rounds_reused = 0

    def run(
        self,
        out: str | os.PathLike[str] | None = None,
        workers: int | None = 1,
        progress: Progress | None = None,
        executor: Executor | None = None,
    ) -> Results:
        """A folder that already holds more runs is left alone, and the results stay in memory.

        A case that fails is left out, and the others go on. If all fail, the first error is raised.
        """
        plan = self.plan
        workers = plan.workers_worth_starting(cores()) if workers is None else workers
        workers = min(within_the_limit(workers), plan.runs * len(plan.sizes))
        progress = progress or ProgressLines(plan.rounds, plan.may_stop)
        dispatch = Dispatch(self.manifest, plan, workers, executor, progress)
        results = in_memory(dispatch) if out is None else self._stored(dispatch, Path(out))
        self.rounds_reused = plan.rounds - dispatch.rounds_wanted
        return results

    def _stored(self, dispatch: Dispatch, path: Path) -> Results:
        earlier_manifest(path, self.manifest)  # refuses another's folder before the lock touches it
        with locked(path):
            folder = Folder(path, self.manifest)
            if folder.most_runs <= self.plan.runs:
                return in_folder(dispatch, folder)
        for file in (path / name for name in folder.damaged):
            advice = f"ask for the folder's {folder.most_runs:,} runs, which mends it"
            warnings.warn(f"{file} {fault_of(file)}; {advice}.", stacklevel=2)
        return in_memory(dispatch)
