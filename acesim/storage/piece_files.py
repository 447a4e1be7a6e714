"""The pieces that are played but not yet in the tables, each in a file with its checksum."""

import re
import shutil
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from acesim.storage import disk
from acesim.storage.layout import PIECES, UNFINISHED

NAME = re.compile(r"([0-9]+)-([0-9]+)-([0-9]+)\.zst")
HEAD = 4  # bytes


class PieceFiles:
    def __init__(self, folder: Path, identity: str) -> None:
        self._folder, self._identity = folder, identity

    def _file(self, case: int, runs: range) -> Path:
        return self._folder / PIECES / f"{case}-{runs.start}-{runs.stop}.zst"

    def _listed(self) -> Iterator[tuple[int, range]]:
        for file in list((self._folder / PIECES).glob("*.zst")):
            if found := NAME.fullmatch(file.name):
                case, start, stop = map(int, found.groups())
                yield case, range(start, stop)

    def _head(self, file: Path, content: bytes) -> bytes:
        """It covers the name and the scenario too, so that no piece can pass for another."""
        start = zlib.crc32(f"{self._identity} {file.name}".encode())
        return zlib.crc32(content, start).to_bytes(HEAD)

    def begin(self) -> dict[int, list[range]]:
        """Returns the sound pieces that earlier jobs have left, by case."""
        (self._folder / PIECES).mkdir(parents=True, exist_ok=True)
        found: dict[int, list[range]] = {}
        for case, runs in self._listed():
            try:
                self.read(case, runs)
            except disk.DamageError as error:
                warnings.warn(f"{error.source} is damaged, and is played again.", stacklevel=2)
                disk.remove(self._file(case, runs))
            else:
                found.setdefault(case, []).append(runs)
        return found

    def keep(self, case: int, runs: range, content: bytes) -> None:
        target, new = self._file(case, runs), self._folder / PIECES / "new"
        with new.open("wb") as file:
            file.writelines([self._head(target, content), content])
        disk.settle(new, target)

    def read(self, case: int, runs: range) -> bytes:
        stored = disk.content_of(file := self._file(case, runs))
        if stored[:HEAD] != self._head(file, content := stored[HEAD:]):
            problem = f"{disk.fault_of(file)}; give the same command again, which plays it again"
            raise disk.DamageError(problem, str(file))
        return content

    def drop(self, stored: list[int]) -> None:
        """Those whose runs are all in the tables, which have `stored` runs of each case."""
        is_done = True
        for case, runs in self._listed():
            if case < len(stored) and runs.stop > stored[case]:
                is_done = False
            else:
                with suppress(PermissionError):  # the next job drops it
                    self._file(case, runs).unlink(missing_ok=True)
        if is_done:
            shutil.rmtree(self._folder / UNFINISHED, ignore_errors=True)
