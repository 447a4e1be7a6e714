"""Runs a scenario, into memory or into a folder."""

import itertools
import os
import traceback
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from acesim.core.errors import InputError
from acesim.experiment import standings
from acesim.experiment.encoding import decoded
from acesim.experiment.folder import FAILURES, Folder, locked
from acesim.experiment.frames import piece_frames
from acesim.experiment.manifest import survey
from acesim.experiment.own_code import sent_by_value
from acesim.experiment.pieces import Piece, Tables
from acesim.experiment.progress import ProgressLines
from acesim.experiment.results import Results
from acesim.experiment.spreadsheet import write_csv
from acesim.experiment.store import results_in
from acesim.experiment.summary import Summary
from acesim.experiment.tables import CSV_TABLES, PARQUET_TABLES, Cursor, TableWriter, joined, parts
from acesim.experiment.workers import Progress, play_here, play_on, play_on_workers
from acesim.scenario.scenario import Scenario

MOST_WORKERS = 1024


class Job:
    """A scenario, described and sized. Making one plays no rounds."""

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
        if workers is None:
            from loky import cpu_count

            workers = self.plan.workers_worth_starting(cpu_count())
        if not 1 <= workers <= MOST_WORKERS:
            raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
        self._workers, self._executor = (
            min(workers, self.plan.runs * len(self.plan.sizes)),
            executor,
        )
        self._progress = progress or ProgressLines(self.plan.rounds, self.plan.may_stop)
        self._summary = Summary(self.manifest["summarised"], len(self.plan.sizes))
        if out is None:
            return self._into_memory()
        Folder(Path(out), self.manifest)  # refuses another's folder before the lock touches it
        with locked(Path(out)):
            folder = Folder(Path(out), self.manifest)
            if max(folder.stored) > self.plan.runs:
                return self._into_memory()
            return self._into(folder)

    def _cases(
        self, missing: list[list[range]], keep: Callable[[Piece, Any], None], as_bytes: bool
    ) -> Generator[int, None, None]:
        """Plays the runs that are `missing` from each case, and yields the cases in order.

        A case comes once all its pieces have been kept, or one has failed.
        """
        entries, sizes = self.manifest["cases"], self.plan.sizes
        left = Counter({case: sum(map(len, own)) for case, own in enumerate(missing)})
        done = self.plan.rounds - sum(sizes[case].case.rounds * runs for case, runs in left.items())
        self.rounds_reused, first_error = done, None
        for entry in entries:
            entry.pop("error", None)

        def within(rounds: int) -> None:
            self._progress(done + rounds)

        pieces = (
            p
            for p in self.plan.pieces(self._workers, missing)
            if "error" not in entries[p.case.number]
        )
        if self._executor is not None:
            played = play_on(self._executor, pieces, self._workers, as_bytes, within)
        elif self._workers > 1 and left.total():
            played = play_on_workers(pieces, self._workers, as_bytes, within)
        else:
            played = play_here(pieces, as_bytes, within)
        within(0)
        ready = 0
        with sent_by_value(size.case for size in sizes), closing(played):
            for ended in itertools.chain(played, itertools.repeat(None)):
                if ended is not None:
                    piece, result = ended
                    case = piece.case.number
                    runs = (
                        left[case]
                        if isinstance(result, Exception)
                        else min(left[case], len(piece.runs))
                    )
                    if isinstance(result, Exception):
                        entries[case].setdefault(
                            "error", "".join(traceback.format_exception(result))
                        )
                        first_error = first_error or result
                    else:
                        keep(piece, result)
                    left[case], done = left[case] - runs, done + runs * piece.case.rounds
                    within(0)
                # One case at a time, so that workers get new pieces while tables are written.
                if not left[ready]:
                    if ready + 1 == len(entries) and all("error" in entry for entry in entries):
                        raise first_error  # type: ignore[misc]
                    yield ready
                    if (ready := ready + 1) == len(entries):
                        return

    def _frames(self, case: int, tables: Tables) -> dict[str, pd.DataFrame]:
        frames = piece_frames(tables, self.manifest["cases"][case])
        self._summary.add(case, frames["runs"])
        return frames

    def _into_memory(self) -> Results:
        kept: dict[int, dict[int, Tables]] = {case: {} for case in range(len(self.plan.sizes))}
        found: dict[str, list[pd.DataFrame]] = {}

        def keep(piece: Piece, tables: Tables) -> None:
            kept[piece.case.number][piece.runs.start] = tables

        for case in self._cases([[range(self.plan.runs)]] * len(kept), keep, as_bytes=False):
            entry = self.manifest["cases"][case]
            entry["runs"] = 0 if "error" in entry else self.plan.runs
            for start in sorted(kept[case]) if entry["runs"] else ():
                for name, frame in self._frames(case, kept[case].pop(start)).items():
                    found.setdefault(name, []).append(frame)
        tables = {name: joined(frames) for name, frames in found.items()}
        return Results(self.manifest, partial(_select, tables | {"summary": self._summary.table()}))

    def _into(self, folder: Folder) -> Results:
        runs, entries = self.plan.runs, self.manifest["cases"]
        if folder.is_whole and min(folder.stored) == runs:
            folder.tidy(folder.stored)
            self.rounds_reused = self.plan.rounds
            return results_in(folder.path, self.manifest)
        pieces = folder.begin()
        missing = [
            _gaps(range(own, runs), pieces.get(case, [])) for case, own in enumerate(folder.stored)
        ]

        def keep(piece: Piece, content: bytes) -> None:
            folder.keep(piece, content)
            pieces.setdefault(piece.case.number, []).append(piece.runs)

        names = (*CSV_TABLES, *PARQUET_TABLES) if any(folder.stored) else ()
        old = {name: Cursor(parts(folder.path, list(entries[0]["labels"]), name)) for name in names}
        with (
            TableWriter(folder.new_tables, self.manifest) as writer,
            closing(self._cases(missing, keep, as_bytes=True)) as cases,
        ):
            for case in cases:
                entry, first = entries[case], folder.stored[case]
                for name, cursor in old.items():
                    for frame in cursor.take(case, first):
                        writer.write(name, frame)
                        if name == "runs":
                            self._summary.add(case, frame)
                entry["runs"] = first if "error" in entry else runs
                for own in sorted(pieces.pop(case, []), key=lambda own: own.start):
                    if wanted := range(max(own.start, first), min(own.stop, entry["runs"])):
                        for name, frame in self._frames(
                            case, _read(folder, case, own, wanted)
                        ).items():
                            writer.write(name, frame)
                        first = wanted.stop
            writer.write("summary", self._summary.table())
        old.clear()  # their files are about to be replaced
        written = results_in(folder.new_tables, self.manifest)
        for name in standings.TABLES if written.is_a_tournament else ():
            write_csv(getattr(written, name), folder.new_tables / f"{name}.csv")
        if written.missing:
            write_csv(written.failures, folder.new_tables / FAILURES)
        folder.finish()
        return results_in(folder.path, self.manifest)


def _gaps(wanted: range, held: list[range]) -> list[range]:
    gaps, start = [], wanted.start
    for own in sorted(held, key=lambda own: own.start):
        gaps.append(range(start, min(own.start, wanted.stop)))
        start = max(start, own.stop)
    return [gap for gap in (*gaps, range(start, wanted.stop)) if gap]


def _read(folder: Folder, case: int, runs: range, wanted: range) -> Tables:
    try:
        tables = decoded(folder.piece(case, runs))
    except (OSError, ValueError) as error:
        folder.discard(case, runs)
        raise OSError(
            f"a stored piece of case {case} was damaged ({error}), and is dropped"
        ) from None
    if wanted == runs:
        return tables
    kept = {
        name: (own["run"] >= wanted.start) & (own["run"] < wanted.stop)
        for name, own in tables.items()
    }
    return {
        name: {key: each[kept[name]] for key, each in own.items()} for name, own in tables.items()
    }


def _select(
    tables: dict[str, pd.DataFrame], name: str, case: int | None, runs: int | None
) -> pd.DataFrame:
    table = tables[name]
    table = table if case is None else table[table["case"] == case]
    return table if runs is None else table[table["run"] < runs]
