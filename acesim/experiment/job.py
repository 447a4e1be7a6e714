"""Runs a scenario, into memory or into a folder."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd

from acesim.core.errors import InputError
from acesim.experiment.frames import piece_frames
from acesim.experiment.manifest import survey
from acesim.experiment.progress import ProgressLines
from acesim.experiment.results import Results
from acesim.experiment.store import Frames, open_results, stored_runs, write_results
from acesim.experiment.workers import Progress, play_pieces
from acesim.scenario.scenario import Scenario

MOST_WORKERS = 1024


class Job:
    """A scenario, described and sized. Making one plays no rounds."""

    def __init__(self, scenario: Scenario) -> None:
        self.manifest, self.plan = survey(scenario)

    def run(
        self,
        out: str | os.PathLike[str] | None = None,
        workers: int | None = 1,
        progress: Progress | None = None,
    ) -> Results:
        """A folder that already holds more runs is left alone, and the results stay in memory."""
        if workers is None:
            from loky import cpu_count

            workers = self.plan.workers_worth_starting(cpu_count())
        if not 1 <= workers <= MOST_WORKERS:
            raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
        workers = min(workers, self.plan.runs * len(self.plan.sizes))
        progress = progress or ProgressLines(self.plan.rounds, self.plan.may_stop)
        folder = None if out is None else Path(out)
        if folder is not None and stored_runs(folder, self.manifest) > self.plan.runs:
            folder = None
        with closing(play_pieces(self.plan.pieces(workers), workers, progress)) as played:
            cases = self.manifest["cases"]
            pieces = (piece_frames(tables, cases[piece.case.number]) for piece, tables in played)
            if folder is None:
                return Results(self.manifest, partial(_select, _joined(pieces)))
            write_results(folder, self.manifest, pieces)
        return open_results(folder)


def _joined(pieces: Iterable[Frames]) -> Frames:
    parts: dict[str, list[pd.DataFrame]] = {}
    for frames in pieces:
        for name, frame in frames.items():
            if len(frame) or name not in parts:
                parts.setdefault(name, []).append(frame)
    return {
        name: frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        for name, frames in parts.items()
    }


def _select(tables: Frames, name: str, case: int | None) -> pd.DataFrame:
    table = tables[name]
    return table if case is None else table[table["case"] == case]
