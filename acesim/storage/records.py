"""A JSON file that begins with the checksum of its rest, and has a copy to be mended from."""

import gzip
import io
import json
import warnings
import zlib
from pathlib import Path
from typing import Any

from acesim.storage import disk
from acesim.storage.layout import RECORDS


def _head(rest: bytes | memoryview) -> bytes:
    return b'{\n "checksum": "%08x",' % zlib.crc32(rest)


def _if_sound(content: bytes) -> bytes:
    rest = memoryview(content)[len(_head(b"")) :]
    return content if content.startswith(_head(rest)) else b""


class Record:
    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / name
        self._copy = folder / RECORDS / f"{self.path.name}.gz"

    def _in_file(self) -> bytes:
        return _if_sound(disk.content_of(self.path))

    def _in_copy(self) -> bytes:
        try:
            return _if_sound(gzip.decompress(disk.content_of(self._copy)))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return b""

    def is_sound(self) -> bool:
        return bool(self._in_file())

    def read(self) -> dict[str, Any] | None:
        """From the file, or else from its copy. None if neither is sound."""
        if not (content := self._in_file() or self._in_copy()):
            return None
        values = json.loads(content)
        del values["checksum"]
        return values

    def write(self, values: dict[str, Any]) -> None:
        # json.dumps would hold every token as an object of its own.
        with io.TextIOWrapper(buffer := io.BytesIO(), "utf-8", newline="") as text:
            json.dump(values, text, indent=1, default=str)
            text.flush()
            rest = buffer.getvalue()[1:]
        self._put(_head(rest) + rest)

    def _put(self, content: bytes) -> None:
        self._copy.parent.mkdir(exist_ok=True)
        new, packed = self._copy.with_suffix(".new"), gzip.compress(content, 1, mtime=0)
        for target, own in ((self._copy, packed), (self.path, content)):
            new.write_bytes(own)
            disk.settle(new, target)
            disk.sync_folder(target.parent)

    def mend(self) -> None:
        """Make the file and its copy agree, if either is sound."""
        in_file, in_copy = self._in_file(), self._in_copy()
        if in_file == in_copy:
            return
        if not (in_file and in_copy):  # else a job was stopped between writing the two
            lost = self._copy if in_file else self.path
            problem = f"{lost} {disk.fault_of(lost)}, and is written again from its copy."
            kept = "" if in_file else disk.set_aside(lost)
            warnings.warn(f"{problem} {kept}".strip(), stacklevel=2)
        self._put(in_file or in_copy)
