"""A result folder while a job works in it: what it holds, and the change to new tables.

Whatever stops a job, the folder says truly what it holds. A case's `runs` in the manifest are in
the tables whose checksums it has, and any others that are done are pieces under `.unfinished`.
The manifest changes once the new tables are on the disk. They move after that, and a job that finds
some still on their way moves them.
"""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path

from acesim.analysis.manifest import Manifest
from acesim.base.errors import InputError, listing
from acesim.storage import disk, parquet, versions
from acesim.storage.input_series import write_series
from acesim.storage.layout import (
    FORMAT_VERSION,
    INPUT_SERIES,
    LITTER,
    MANIFEST,
    NEW_TABLES,
    PIECES,
    UNFINISHED,
    played_tables,
)
from acesim.storage.opening import read_manifest
from acesim.storage.piece_files import PieceFiles
from acesim.storage.records import Record
from acesim.storage.tables import CASE


def default_folder(manifest: Manifest) -> Path:
    return Path("results", f"{manifest['name']}-{manifest['hash'][:8]}")


def earlier_manifest(path: Path, manifest: Manifest) -> Manifest | None:
    """None if the folder is new. One that holds anything but this scenario's results is refused."""
    if path.exists() and not path.is_dir():
        raise InputError("is a file; results need a folder", str(path))
    old = read_manifest(path)
    if old and (old.get("hash"), old["format_version"]) == (manifest["hash"], FORMAT_VERSION):
        return old
    if others := sorted(own.name for own in path.glob("*") if own.name not in LITTER):
        what = f"other files ({listing(others)})"
        what = "the results of another scenario, or of another version of it" if old else what
        raise InputError(f"holds {what}; choose a new or empty folder", str(path))
    return None


class Folder:
    """One job's view of its folder, which must be locked. Making one checks every table.

    Attributes:
        most_runs: that the folder has been given of any case.
        stored: how many runs of each case are sound in all the tables.
        spans: which versions played those.
        files: the checksums of the tables.
        damaged: the names of those that do not match them.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self._manifest, self._record = path, manifest, Record(path, MANIFEST)
        unknown = manifest.get("unknown_code", [])
        self.pieces = PieceFiles(path, manifest["hash"] + "?" * bool(unknown))
        self.new_tables = path / NEW_TABLES
        old, count = earlier_manifest(path, manifest), len(manifest["cases"])
        self._is_new = old is None
        # Why other code may have played what it holds, although the hash is the same.
        self._doubts = [] if old is None else unknown or old.get("unknown_code", [])
        if old is None:
            old = {"cases": [{"runs": 0}] * count, "files": {}, "played_with": [], "versions": {}}
        else:
            self._record.mend()
        self.stored: list[int] = [case["runs"] for case in old["cases"]]
        self.files: dict[str, parquet.Checksums] = old["files"]
        self.most_runs, self.versions = max(self.stored), old["versions"]
        self.spans = versions.spans_of(old["played_with"], count)
        self._move([name for name in self.files if self._is_sound(self.new_tables / name)])
        self.damaged = [name for name in self.files if not self._is_sound(path / name)]
        self._lost = {name: self._cases_lost(name) for name in self.damaged}
        for case in set[int]().union(*self._lost.values()):
            self.stored[case], self.spans[case] = 0, []
        if self._doubts:  # the old tables stay until the new ones are whole
            self.stored, self.spans = [0] * count, [[] for _ in range(count)]

    def _is_sound(self, path: Path) -> bool:
        return path.name in self.files and parquet.is_sound(path, self.files[path.name])

    def groups(self, name: str) -> AbstractContextManager[parquet.Groups]:
        return parquet.groups_of(self.path, name, self.files[name])

    def _cases_lost(self, name: str) -> set[int]:
        if not played_tables([name]):
            return set()
        try:
            with self.groups(name) as groups:
                lost = (group for group in groups.numbers if not groups.is_sound(group))
                return {case for group in lost for case in groups.span(group, CASE)}
        except disk.DamageError:
            return set(range(len(self.stored)))

    def begin(self) -> dict[int, list[range]]:
        """Returns the pieces that earlier jobs have left, by case."""
        for name, lost in self._lost.items():
            path, count = self.path / name, f"{len(lost):,} of {len(self.stored):,} case(s)"
            cure = f"so {count} are played again" if lost else "and is written again"
            warnings.warn(f"{path} {disk.fault_of(path)}, {cure}.", stacklevel=2)
        if self._doubts:
            warnings.warn(f"{self.path} is played again, since {self._doubts[0]}.", stacklevel=2)
            disk.emptied(self.path / PIECES)
        if self._is_new:
            disk.emptied(self.path / UNFINISHED)
            self._write_manifest(self.stored, complete=False)
        disk.emptied(self.new_tables)
        return self.pieces.begin()

    def _write_manifest(self, runs: list[int], complete: bool) -> None:
        manifest = self._manifest
        cases = [case | {"runs": own} for case, own in zip(manifest["cases"], runs, strict=True)]
        stored = {"series": list(manifest["series"]), "cases": cases, "files": self.files}
        played = {"played_with": versions.played_with(self.spans), "complete": complete}
        self._record.write(manifest | stored | played)

    def finish(self) -> None:
        """Put the new tables in place of the old."""
        series = self._manifest["series"]
        if series and (INPUT_SERIES not in self.files or INPUT_SERIES in self.damaged):
            write_series(series.values(), self.new_tables)
        new = {own.name: parquet.checksums_of(own) for own in sorted(self.new_tables.iterdir())}
        for name in new:
            disk.sync(self.new_tables / name)
            # Checked again, since a job may take days.
            if not self._is_sound(self.path / name) and (kept := disk.set_aside(self.path / name)):
                warnings.warn(f"{self.path / name} is replaced. {kept}", stacklevel=2)
        for own in (self.new_tables, self.new_tables.parent):
            disk.sync_folder(own)
        self.files = dict(sorted((self.files | new).items()))
        self.stored = [case["runs"] for case in self._manifest["cases"]]
        self._write_manifest(self.stored, complete=True)
        self._move(list(new))

    def _move(self, names: list[str]) -> None:
        for name in names:
            disk.settle(self.new_tables / name, self.path / name)

    def tidy(self) -> None:
        """Drop the pieces that the tables hold, once a power cut cannot take those back."""
        disk.sync_folder(self.path)
        self.pieces.drop(self.stored)
