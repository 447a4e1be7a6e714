"""Puts the pieces of a job together as tables: in memory, or in a folder after its earlier runs."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pandas as pd

from acesim.experiment import standings
from acesim.experiment.dispatch import Dispatch
from acesim.experiment.encoding import decoded
from acesim.experiment.folder import FAILURES, Folder
from acesim.experiment.frames import frame_of
from acesim.experiment.manifest import Manifest
from acesim.experiment.pieces import Columns, Piece, Tables
from acesim.experiment.results import Results
from acesim.experiment.spreadsheet import write_csv
from acesim.experiment.store import results_in
from acesim.experiment.summary import Summary
from acesim.experiment.tables import CSV_TABLES, PARQUET_TABLES, Cursor, TableWriter, joined, parts

Rows = Iterator[tuple[str, pd.DataFrame, Any]]
"""Parts of tables: each with its table's name, and in the form that is quickest to summarise."""


class _InMemory:
    """A source of results that makes each table when it is first asked for."""

    def __init__(self, summary: Summary) -> None:
        self.parts: dict[str, list[tuple[Columns, dict[str, Any]]]] = {}
        self._summary, self._tables = summary, dict[str, pd.DataFrame]()

    def __call__(self, name: str, case: int | None, runs: int | None) -> pd.DataFrame:
        if name in self.parts:
            frames = [frame_of(name, *part) for part in self.parts.pop(name)]
            self._tables[name] = joined(frames)
        elif name not in self._tables:
            self._tables |= self._summary.tables()
        table = self._tables[name]
        table = table if case is None else table[table["case"] == case]
        return table if runs is None else table[table["run"] < runs]


def in_memory(dispatch: Dispatch) -> Results:
    manifest, runs = dispatch.manifest, dispatch.plan.runs
    kept: list[dict[int, Tables]] = [{} for _ in manifest["cases"]]
    source = _InMemory(summary := Summary(manifest))

    def keep(piece: Piece, tables: Tables) -> None:
        kept[piece.case.number][piece.runs.start] = tables

    for case in dispatch.cases([[range(runs)]] * len(kept), keep, as_bytes=False):
        entry = manifest["cases"][case]
        entry["runs"] = 0 if "error" in entry else runs
        for start in sorted(kept[case]) if entry["runs"] else ():
            for name, columns in kept[case].pop(start).items():
                source.parts.setdefault(name, []).append((columns, entry))
                summary.add(case, name, columns)
    return Results(manifest, source)


def in_folder(dispatch: Dispatch, folder: Folder) -> Results:
    manifest = dispatch.manifest
    if folder.is_whole and min(folder.stored) == dispatch.plan.runs:
        folder.tidy(folder.stored)
        return results_in(folder.path, manifest)
    pieces = folder.begin()
    summary = Summary(manifest)
    with TableWriter(folder.new_tables, manifest) as writer:
        _write_cases(dispatch, folder, pieces, writer, summary)
        for name, table in summary.tables().items():
            writer.write(name, table)
    _write_derived_tables(folder, manifest)
    folder.finish()
    return results_in(folder.path, manifest)


def _write_cases(
    dispatch: Dispatch,
    folder: Folder,
    pieces: dict[int, list[range]],
    writer: TableWriter,
    summary: Summary,
) -> None:
    """Each case's rows of the old tables, and then those of its `pieces`, old and new."""
    entries, runs = dispatch.manifest["cases"], dispatch.plan.runs
    lacking = (range(stored, runs) for stored in folder.stored)
    missing = [_gaps(wanted, pieces.get(case, [])) for case, wanted in enumerate(lacking)]
    names = (*CSV_TABLES, *PARQUET_TABLES) if any(folder.stored) else ()
    old = {name: Cursor(parts(folder.path, list(entries[0]["labels"]), name)) for name in names}

    def keep(piece: Piece, content: bytes) -> None:
        folder.keep(piece, content)
        pieces.setdefault(piece.case.number, []).append(piece.runs)

    def rows_of(case: int) -> Rows:
        entry, first = entries[case], folder.stored[case]
        for name, cursor in old.items():
            yield from ((name, frame, frame) for frame in cursor.take(case, first))
        entry["runs"] = first if "error" in entry else runs
        for held in sorted(pieces.pop(case, []), key=lambda held: held.start):
            if wanted := range(max(held.start, first), min(held.stop, entry["runs"])):
                for name, columns in _read(folder, case, held, wanted).items():
                    yield name, frame_of(name, columns, entry), columns
                first = wanted.stop

    with closing(dispatch.cases(missing, keep, as_bytes=True)) as cases:
        for case in cases:
            for name, frame, columns in rows_of(case):
                writer.write(name, frame)
                summary.add(case, name, columns)


def _write_derived_tables(folder: Folder, manifest: Manifest) -> None:
    written = results_in(folder.new_tables, manifest)
    for name in standings.TABLES if written.is_a_tournament else ():
        write_csv(getattr(written, name), folder.new_tables / f"{name}.csv")
    if written.missing:
        write_csv(written.failures, folder.new_tables / FAILURES)


def _gaps(wanted: range, held: list[range]) -> list[range]:
    gaps, start = [], wanted.start
    for own in sorted(held, key=lambda own: own.start):
        gaps.append(range(start, min(own.start, wanted.stop)))
        start = max(start, own.stop)
    return [gap for gap in (*gaps, range(start, wanted.stop)) if gap]


def _read(folder: Folder, case: int, held: range, wanted: range) -> Tables:
    """The `wanted` runs of a stored piece."""
    try:
        tables = decoded(folder.piece(case, held))
    except (OSError, ValueError) as error:
        folder.discard(case, held)
        problem = f"a stored piece of case {case} was damaged ({error}), and is dropped"
        raise OSError(problem) from None
    for name, columns in tables.items() if wanted != held else ():
        kept = (columns["run"] >= wanted.start) & (columns["run"] < wanted.stop)
        tables[name] = {key: column[kept] for key, column in columns.items()}
    return tables
