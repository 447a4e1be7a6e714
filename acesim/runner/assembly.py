"""Puts the pieces of a job together as tables: in memory, or in a folder after its earlier runs."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any

import pandas as pd

from acesim.analysis.frames import Part, frame_of, frames_of, rows_of
from acesim.analysis.manifest import Manifest
from acesim.analysis.summary import SUMMARISED, Summary
from acesim.recording.pieces import Columns, Piece, Tables
from acesim.results.results import Results
from acesim.runner.dispatch import Dispatch
from acesim.storage import csv_views, versions
from acesim.storage.encoding import decoded
from acesim.storage.folder import Folder
from acesim.storage.layout import SUMMED_TABLES, file_of, played_tables
from acesim.storage.opening import results_in
from acesim.storage.tables import Cursor, TableWriter, joined, parts
from acesim.storage.views import views_of

Rows = Iterator[tuple[str, pd.DataFrame, Any]]
"""Parts of tables: each with its table's name, and in the form that is quickest to summarise."""


class _InMemory:
    """A source of results that makes each table when it is first asked for."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._tables = manifest, dict[str, pd.DataFrame]()
        self._parts: dict[str, list[Part]] = {}
        self._to_sum: list[tuple[int, str, Columns]] = []

    def add(self, case: int, tables: Tables) -> None:
        for name, columns in tables.items():
            self._parts.setdefault(name, []).append((columns, self._manifest["cases"][case]))
        self._to_sum += [(case, name, tables[name]) for name in SUMMARISED]

    @cached_property
    def _summary(self) -> Summary:
        summary = Summary(self._manifest)
        for rows in self._to_sum:
            summary.add(*rows)
        self._to_sum.clear()
        return summary

    def __call__(self, name: str, case: int | None, runs: int | None) -> pd.DataFrame:
        if name in SUMMED_TABLES and name not in self._tables:
            self._tables[name] = self._summary.table(name)
        elif name not in self._tables:
            frames = frames_of(name, self._parts.pop(name))
            self._tables[name] = joined(frames) if frames[1:] else frames[0]
        return rows_of(self._tables[name], case, runs)


def in_memory(dispatch: Dispatch) -> Results:
    manifest, runs = dispatch.manifest, dispatch.plan.runs
    kept: list[dict[int, Tables]] = [{} for _ in manifest["cases"]]
    source = _InMemory(manifest)

    def keep(piece: Piece, tables: Tables) -> None:
        kept[piece.case.number][piece.runs.start] = tables

    for case in dispatch.cases([[range(runs)]] * len(kept), keep, as_bytes=False):
        entry = manifest["cases"][case]
        entry["runs"] = 0 if "error" in entry else runs
        for start in sorted(kept[case]) if entry["runs"] else ():
            source.add(case, kept[case].pop(start))
    spans = (versions.throughout(own["runs"], manifest["versions"]) for own in manifest["cases"])
    manifest["played_with"] = versions.played_with(spans)
    return Results(manifest, source)


def in_folder(dispatch: Dispatch, folder: Folder) -> Results:
    manifest = dispatch.manifest
    with views_of(folder.path) as views:
        if folder.damaged or min(folder.stored) < dispatch.plan.runs:
            pieces, summary = folder.begin(), Summary(manifest)
            with TableWriter(folder.new_tables, views.drafts, manifest) as writer:
                _write_cases(dispatch, folder, pieces, writer, summary)
                for name in SUMMED_TABLES:
                    writer.write(name, summary.table(name))
            folder.finish()
        else:
            manifest = manifest | {"versions": folder.versions}
        manifest["played_with"] = versions.played_with(folder.spans)
        results = results_in(folder.path, manifest, folder.files)
        csv_views.refresh(views, folder, results)
    folder.tidy()
    return results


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
    old: dict[str, Cursor] = {}

    def keep(piece: Piece, content: bytes) -> None:
        folder.pieces.keep(piece.case.number, piece.runs, content)
        pieces.setdefault(piece.case.number, []).append(piece.runs)

    def rows(case: int) -> Rows:
        entry, first = entries[case], folder.stored[case]
        for name, cursor in old.items() if first else ():
            yield from ((name, frame, frame) for frame in cursor.take(case, first))
        entry["runs"] = first if "error" in entry else runs
        for held in sorted(pieces.pop(case, []), key=lambda held: held.start):
            if wanted := range(max(held.start, first), min(held.stop, entry["runs"])):
                tables, played_with = decoded(folder.pieces.read(case, held))
                versions.extend(folder.spans[case], wanted, played_with)
                tables = tables if wanted == held else _only(tables, wanted)
                for name, columns in tables.items():
                    yield name, frame_of(name, columns, entry), columns
                first = wanted.stop

    with ExitStack() as stack:  # Windows cannot replace a table while we have it open
        for name in played_tables(folder.files) if any(folder.stored) else ():
            groups = stack.enter_context(folder.groups(file_of(name)))
            old[name] = Cursor(parts(groups, only_sound=file_of(name) in folder.damaged))
        for case in stack.enter_context(closing(dispatch.cases(missing, keep, as_bytes=True))):
            for name, frame, columns in rows(case):
                writer.write(name, frame)
                summary.add(case, name, columns)


def _gaps(wanted: range, held: list[range]) -> list[range]:
    gaps, start = [], wanted.start
    for own in sorted(held, key=lambda own: own.start):
        gaps.append(range(start, min(own.start, wanted.stop)))
        start = max(start, own.stop)
    return [gap for gap in (*gaps, range(start, wanted.stop)) if gap]


def _only(tables: Tables, wanted: range) -> Tables:
    for name, columns in tables.items():
        kept = (columns["run"] >= wanted.start) & (columns["run"] < wanted.stop)
        tables[name] = {key: column[kept] for key, column in columns.items()}
    return tables
