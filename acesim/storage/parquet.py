"""Parquet files with a checksum for each group of rows, and one for the footer.

So a reader checks only what it reads, and damage costs only the cases in one group.
"""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from acesim.storage import disk
from acesim.storage.layout import NEW_TABLES

Checksums = dict[str, list[int]]
"""Where each part of a file `ends`, and its `crc32`."""

TAIL = 8  # bytes after the footer: its length, and the format's mark
ADVICE = "give the command that made this folder again, which mends it"


def checksums_of(path: Path) -> Checksums:
    with disk.opened(path) as file:
        layout = pq.read_metadata(file)
        firsts = (layout.row_group(n).column(0) for n in range(1, layout.num_row_groups))
        ends = [own.dictionary_page_offset or own.data_page_offset for own in firsts]
        ends += [file.size() - TAIL - layout.serialized_size] if layout.num_row_groups else []
        ends.append(file.size())
        return {"ends": ends, "crc32": [disk.crc_of(file, *own) for own in pairwise([0, *ends])]}


def damage(path: Path) -> disk.DamageError:
    return disk.DamageError(f"{disk.fault_of(path)}; {ADVICE}", str(path))


def _matches(file: pa.NativeFile, checksums: Checksums, part: int) -> bool:
    ends = checksums["ends"]
    return disk.crc_of(file, ends[part - 1] if part else 0, ends[part]) == checksums["crc32"][part]


class Groups:
    """The groups of rows in a file whose footer is sound. With no `checksums`, all is trusted."""

    def __init__(self, path: Path, file: pa.NativeFile, checksums: Checksums | None) -> None:
        self.path, self._file, self._checksums = path, file, checksums
        self._parquet = pq.ParquetFile(file)
        self.numbers = range(self._parquet.num_row_groups)
        # As it was written: Parquet itself has no times in seconds.
        written = base64.b64decode(self._parquet.metadata.metadata[b"ARROW:schema"])
        self.schema = pa.ipc.read_schema(pa.py_buffer(written))

    def span(self, group: int, column: int) -> range:
        """From the lowest value of a column of whole numbers to its highest."""
        found = self._parquet.metadata.row_group(group).column(column).statistics
        return range(found.min, found.max + 1)

    def is_sound(self, group: int) -> bool:
        return self._checksums is None or _matches(self._file, self._checksums, group)

    def read(self, group: int) -> pa.Table:
        if not self.is_sound(group):
            raise damage(self.path)
        return self._parquet.read_row_group(group).cast(self.schema)


def _of_its_size(folder: Path, name: str, checksums: Checksums) -> Iterator[Path]:
    """The manifest names new tables just before they move, so one may still be on its way."""
    # The first place comes twice, since the table may move between two looks.
    for path in (folder / name, folder / NEW_TABLES / name, folder / name):
        try:
            size = disk.patiently(path.stat, path).st_size
        except FileNotFoundError:
            continue
        if size == checksums["ends"][-1]:
            yield path


def has_its_size(folder: Path, name: str, checksums: Checksums) -> bool:
    return any(_of_its_size(folder, name, checksums))


@contextmanager
def groups_of(folder: Path, name: str, checksums: Checksums) -> Iterator[Groups]:
    for path in _of_its_size(folder, name, checksums):
        try:
            file = disk.opened(path)
        except FileNotFoundError:  # it has just moved
            continue
        with file:
            if _matches(file, checksums, len(checksums["ends"]) - 1):
                yield Groups(path, file, checksums)
                return
    raise damage(folder / name)


def is_sound(path: Path, checksums: Checksums) -> bool:
    if not path.is_file() or path.stat().st_size != checksums["ends"][-1]:
        return False
    with disk.opened(path) as file:
        return all(_matches(file, checksums, part) for part in range(len(checksums["ends"])))
