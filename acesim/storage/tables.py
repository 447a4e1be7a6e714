"""The tables of a result folder, written and read a part at a time. Rows go by case, then run."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from acesim.analysis.frames import case_table, rows_of, with_labels
from acesim.analysis.manifest import Manifest
from acesim.storage.encoding import LISTS
from acesim.storage.layout import ALSO_AS_CSV, WITH_SWEPT_KEYS, file_of
from acesim.storage.parquet import Groups
from acesim.storage.spreadsheet import write_csv

# A Parquet file keeps a record of each group of rows in memory, so small pieces are joined.
GROUP_BYTES, GROUP_PIECES = 8_000_000, 50
CASE, RUN = 0, 1  # their places among the columns


class TableWriter:
    """Writes each table into one folder, and the CSV files of some into another."""

    def __init__(self, folder: Path, drafts: Path, manifest: Manifest) -> None:
        self._folder, self._drafts, self._cases = folder, drafts, case_table(manifest)
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: dict[str, list[pa.Table]] = {}
        self._bytes, self._files = Counter[str](), ExitStack()

    def __enter__(self) -> Self:
        return self

    def write(self, name: str, frame: pd.DataFrame) -> None:
        if name not in self._writers:
            # Statistics on case and run let a reader skip rows; others would only cost time.
            path, schema = self._folder / file_of(name), _arrow(frame).schema
            writer = pq.ParquetWriter(path, schema, write_statistics=["case", "run"])
            self._writers[name] = self._files.enter_context(writer)
        if len(frame):
            waiting = self._waiting.setdefault(name, [])
            waiting.append(_arrow(frame))
            self._bytes[name] += waiting[-1].nbytes
            if len(waiting) >= GROUP_PIECES or self._bytes[name] > GROUP_BYTES:
                self._flush(name)

    def _flush(self, name: str) -> None:
        if waiting := self._waiting.get(name):
            writer = self._writers[name]
            table = pa.concat_tables(each.cast(writer.schema) for each in waiting)
            writer.write_table(table)
            if name in ALSO_AS_CSV:
                append_as_csv(table.to_pandas(), name, self._cases, self._drafts)
            waiting.clear()
            self._bytes[name] = 0

    def __exit__(self, kind: object, *error: object) -> None:
        with self._files:
            for name in self._writers if kind is None else ():
                self._flush(name)


def append_as_csv(rows: pd.DataFrame, name: str, cases: pd.DataFrame, folder: Path) -> None:
    write_csv(with_labels(rows, cases) if name in WITH_SWEPT_KEYS else rows, folder / f"{name}.csv")


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """NaN becomes null, and every piece gets the same types, also where a column is all null."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    for place, field in enumerate(table.schema):
        # pandas 2 holds text as objects, of which an empty column shows no type.
        if field.name in LISTS or field.type == pa.null():
            kind = pa.list_(pa.float64()) if field.name in LISTS else pa.string()
            table = table.set_column(place, field.name, table[place].cast(kind))
    return table


def parts(
    groups: Groups, case: int | None = None, runs: int | None = None, only_sound: bool = False
) -> Iterator[pd.DataFrame]:
    """Those rows of a file. The first part is empty, so that there always is one."""
    yield groups.schema.empty_table().to_pandas()
    for group in groups.numbers:
        if (
            (case is None or case in groups.span(group, CASE))
            and (runs is None or groups.span(group, RUN).start < runs)
            and (not only_sound or groups.is_sound(group))
        ):
            yield rows_of(groups.read(group).to_pandas(), case, runs)


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    if len(filled) > 1:
        return pd.concat(filled, ignore_index=True)
    filled[0].index = pd.RangeIndex(len(filled[0]))  # reset_index would copy it
    return filled[0]


class Cursor:
    """Goes through a stored table once, case by case."""

    def __init__(self, parts: Iterator[pd.DataFrame]) -> None:
        self._parts, self._part = parts, next(parts)

    def take(self, case: int, runs: int) -> Iterator[pd.DataFrame]:
        """At least one part, though it be empty."""
        while True:
            yield rows_of(part := self._part, case, runs)
            is_past = len(part) and part["case"].iloc[-1] > case
            if is_past or (following := next(self._parts, None)) is None:
                return
            self._part = following
