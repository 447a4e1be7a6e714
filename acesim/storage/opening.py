"""Opens result folders."""

import json
import os
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

from acesim.analysis.frames import rows_of
from acesim.analysis.manifest import Manifest
from acesim.analysis.summary import SUMMARISED, Summary
from acesim.base.errors import InputError, suggestion
from acesim.recording.market_records import TAKEN_NAMES
from acesim.results.results import Results
from acesim.storage import disk, format_1
from acesim.storage.input_series import StoredSeries
from acesim.storage.layout import (
    FORMAT_VERSION,
    INPUT_SERIES,
    MANIFEST,
    SUMMED_TABLES,
    UNFINISHED,
    file_of,
    played_tables,
)
from acesim.storage.parquet import Checksums, damage, groups_of, has_its_size
from acesim.storage.records import Record
from acesim.storage.tables import joined, parts


def read_manifest(folder: Path) -> Manifest | None:
    """As it is stored, in any format. None if the folder has none that can be trusted."""
    if manifest := Record(folder, MANIFEST).read():
        return manifest
    try:
        found = json.loads(disk.content_of(folder / MANIFEST))
    except (ValueError, RecursionError):
        return None
    version = found.get("format_version") if isinstance(found, dict) else None
    is_older = version == 1 and "checksum" not in found
    return found if is_older or (isinstance(version, int) and version > FORMAT_VERSION) else None


def open_results(folder: str | os.PathLike[str]) -> Results:
    """The results stored in a folder. It warns if cases failed, or more runs are unfinished.

    A table is held to its checksums when it is read.
    """
    path = Path(folder)
    manifest, begun = read_manifest(path), (path / UNFINISHED).exists()
    if manifest is None and not begun:
        problem = f"is not a result folder, or its {MANIFEST} is missing or damaged"
        raise InputError(f"{problem}; choose another, or run into a new folder", str(path))
    if manifest is not None and manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"has format version {manifest['format_version']}, and this acesim reads up to "
            f"{FORMAT_VERSION}; upgrade acesim",
            str(path),
        )
    if manifest is None or not manifest.pop("complete", False):
        raise InputError("is unfinished; run the same command again, and it will go on", str(path))
    if "records" not in manifest["cases"][0]:  # earlier releases do not name a market's own tables
        tables = played_tables(manifest.get("files") or (f.name for f in path.glob("*.parquet")))
        manifest["cases"][0]["records"] = [name for name in tables if name not in TAKEN_NAMES]
    if manifest["format_version"] == 1:
        manifest = format_1.in_todays_form(manifest)
        results = Results(manifest, partial(format_1.read_table, path.absolute(), manifest), path)
    else:
        results = _checked(path, manifest, manifest.pop("files"))
    if results.missing:
        warnings.warn(f"{path}: {results.missing}", stacklevel=2)
    elif begun:
        problem = f"{path} has {manifest['runs']:,} runs of each case; a job for more is unfinished"
        warnings.warn(problem, stacklevel=2)
    return results


def _checked(path: Path, manifest: Manifest, files: dict[str, Checksums]) -> Results:
    """Names the damage that shows without reading a table. The other tables can still be used."""
    damaged = [] if Record(path, MANIFEST).is_sound() else [MANIFEST]
    damaged += [name for name, own in files.items() if not has_its_size(path, name, own)]
    for name in damaged:
        warnings.warn(str(damage(path / name)), stacklevel=3)
    keys, own = manifest["series"], files.get(INPUT_SERIES)
    manifest["series"] = StoredSeries(path.absolute(), keys, own) if own else {}
    return results_in(path, manifest, files)


def results_in(path: Path, manifest: Manifest, files: dict[str, Checksums]) -> Results:
    return Results(manifest, _Stored(path.absolute(), manifest, files), path)


class _Stored:
    """A source of the results that a manifest describes, also once runs have been added to them."""

    def __init__(self, folder: Path, manifest: Manifest, files: dict[str, Checksums]) -> None:
        self._folder, self._manifest, self._files = folder, manifest, files
        self._runs = [case["runs"] for case in manifest["cases"]]
        self._has_grown = False

    def __call__(self, name: str, case: int | None, runs: int | None) -> pd.DataFrame:
        if name not in (known := [*played_tables(self._files), *SUMMED_TABLES]):
            raise InputError(f'there is no stored table "{name}"; {suggestion(name, known)}')
        try:
            return self._read(name, case, runs)
        except disk.DamageError:
            now = Record(self._folder, MANIFEST).read()
            if not now or now["hash"] != self._manifest["hash"] or not now["files"]:
                raise
            if now["files"] == self._files:
                raise
        self._files, self._has_grown = now["files"], True
        return self._read(name, case, runs)

    def _read(self, name: str, case: int | None, runs: int | None) -> pd.DataFrame:
        if self._has_grown and name in SUMMED_TABLES:
            return rows_of(self._summed().table(name), case, runs)
        with groups_of(self._folder, file_of(name), self._files[file_of(name)]) as groups:
            found = list(parts(groups, case, runs))
        if self._has_grown:
            held = pd.Series(self._runs).to_numpy()
            found = [part[part["run"] < held[part["case"]]] for part in found]
        return joined(found)

    def _summed(self) -> Summary:
        summary = Summary(self._manifest)
        for case in range(len(self._runs)):
            for name in SUMMARISED:
                summary.add(case, name, self._read(name, case, None))
        return summary
