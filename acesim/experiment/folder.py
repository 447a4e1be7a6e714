"""A result folder while a job works in it: its lock, its pieces, and the change to new tables.

Whatever stops a job, the folder says truly what it holds. A case's `runs` in the manifest are in
the tables, old or new, and any others that are done are pieces under `.unfinished`.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from acesim.core.errors import InputError, listing
from acesim.experiment.manifest import FORMAT_VERSION, Manifest
from acesim.experiment.pieces import Piece
from acesim.experiment.spreadsheet import csv_parts

MANIFEST, REPORT, CLAIMS, FAILURES = "manifest.json", "report.html", "claims.csv", "failures.csv"
FIGURES, CAPTIONS = "figures", "captions.csv"
UNFINISHED, LOCK = ".unfinished", ".lock"
DRAWING = ".drawing"
# These, and what a file manager leaves in any folder that it has shown, do not make it someone's.
LITTER = (UNFINISHED, LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")


def default_folder(manifest: Manifest) -> Path:
    return Path("results", f"{manifest['name']}-{manifest['hash'][:8]}")


def read_manifest(folder: Path) -> Manifest | None:
    try:
        with (folder / MANIFEST).open(encoding="utf-8") as file:
            manifest = json.load(file)
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and "format_version" in manifest else None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system holds the lock, and so frees it however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        problem = "is in use by another acesim process; wait for it, or choose another folder"
        raise InputError(problem, str(folder)) from None
    except OSError as error:
        raise InputError(f"cannot be written to: {error.strerror}", str(folder)) from None
    with lock:
        yield


def remove_figures(folder: Path) -> None:
    """Only those that the last report listed, so that a user's own files beside them stay."""
    captions = folder / FIGURES / CAPTIONS
    if captions.is_file():
        listed = {
            name
            for part in csv_parts(captions, ["file", "title", "caption"])
            for name in part["file"]
        }
        for path in list(captions.parent.iterdir()):
            if path.stem in listed and path.suffix in (".svg", ".png"):
                path.unlink()
        captions.unlink()


def _settle(new: Path, target: Path) -> None:
    """Give a file its name only once it is on the disk, so that not even a power cut halves it."""
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    new.replace(target)


class Folder:
    """One job's view of its folder.

    Attributes:
        stored: how many runs of each case are in the tables.
        is_whole: whether the tables are those that the manifest describes.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        """One that holds anything but this scenario's results is refused."""
        self.path, self._manifest = path, manifest
        self._pieces, self.new_tables = path / UNFINISHED / "pieces", path / UNFINISHED / "tables"
        if path.exists() and not path.is_dir():
            raise InputError("is a file; results need a folder", str(path))
        old = read_manifest(path)
        self._is_new = old is None or (old.get("hash"), old["format_version"]) != (
            manifest["hash"],
            FORMAT_VERSION,
        )
        self.stored, self.is_whole = [0] * len(manifest["cases"]), False
        if old is not None and not self._is_new:
            self.stored, self.is_whole = [case["runs"] for case in old["cases"]], old["complete"]
        elif others := sorted(own.name for own in path.glob("*") if own.name not in LITTER):
            what = f"other files ({listing(others)})"
            what = "the results of another scenario, or of another version of it" if old else what
            raise InputError(f"holds {what}; choose a new or empty folder", str(path))

    def begin(self) -> dict[int, list[range]]:
        """Returns the pieces that earlier jobs have left, by case."""
        shutil.rmtree(
            self.path / UNFINISHED if self._is_new else self.new_tables, ignore_errors=True
        )
        self._pieces.mkdir(parents=True, exist_ok=True)
        self.new_tables.mkdir()
        if self._is_new:
            self._write_manifest(self.stored, complete=False)
        found: dict[int, list[range]] = {}
        for file in self._pieces.glob("*.zst"):
            case, start, stop = map(int, file.stem.split("-"))
            found.setdefault(case, []).append(range(start, stop))
        return found

    def _file(self, case: int, runs: range) -> Path:
        return self._pieces / f"{case}-{runs.start}-{runs.stop}.zst"

    def keep(self, piece: Piece, content: bytes) -> None:
        (new := self._pieces / "new").write_bytes(content)
        _settle(new, self._file(piece.case.number, piece.runs))

    def piece(self, case: int, runs: range) -> bytes:
        return self._file(case, runs).read_bytes()

    def discard(self, case: int, runs: range) -> None:
        self._file(case, runs).unlink()

    def _write_manifest(self, runs: list[int], complete: bool) -> None:
        cases = [
            case | {"runs": own} for case, own in zip(self._manifest["cases"], runs, strict=True)
        ]
        with (new := self.path / UNFINISHED / MANIFEST).open("w", encoding="utf-8") as file:
            json.dump(
                self._manifest | {"complete": complete, "cases": cases}, file, indent=1, default=str
            )
        _settle(new, self.path / MANIFEST)

    def finish(self) -> None:
        """Put the new tables in place of the old, and drop the pieces that they hold."""
        runs = [case["runs"] for case in self._manifest["cases"]]
        self._write_manifest(self.stored, complete=False)
        for outdated in (REPORT, CLAIMS, FAILURES):
            (self.path / outdated).unlink(missing_ok=True)
        remove_figures(self.path)
        for table in list(self.new_tables.iterdir()):
            _settle(table, self.path / table.name)
        self._write_manifest(runs, complete=True)
        self.tidy(runs)

    def tidy(self, runs: list[int]) -> None:
        for file in list(self._pieces.glob("*.zst")):
            case, _, stop = map(int, file.stem.split("-"))
            if stop <= runs[case]:
                file.unlink()
        if not any(self._pieces.glob("*.zst")):
            shutil.rmtree(self.path / UNFINISHED, ignore_errors=True)
