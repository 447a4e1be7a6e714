"""The tables of a result folder, written and read a part at a time. Rows go by case, then run."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from acesim.core.errors import InputError
from acesim.experiment.encoding import LISTS
from acesim.experiment.frames import case_table, with_labels
from acesim.experiment.manifest import Manifest
from acesim.experiment.spreadsheet import csv_parts, write_csv

CSV_TABLES = ("runs", "traders")
PARQUET_TABLES = (
    *("series", "trader_series", "learned", "greedy_play", "price_duration"),
    *("gains", "trends"),
)
WITH_SWEPT_KEYS = ("runs", "summary", "endings")
TEXT = ("trader", "side", "rule", "measure", "ending", "learner", "drifting_measure", "advice")
WHOLE = ("case", "run", "last_round", "n")
# A Parquet file keeps a record of each group of rows in memory, so small pieces are joined.
GROUP_BYTES, GROUP_PIECES = 8_000_000, 50


class TableWriter:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._cases = folder, case_table(manifest)
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: dict[str, list[pa.Table]] = {name: [] for name in PARQUET_TABLES}
        self._files = ExitStack()

    def __enter__(self) -> Self:
        return self

    def write(self, name: str, frame: pd.DataFrame) -> None:
        if name not in PARQUET_TABLES:
            labelled = name in WITH_SWEPT_KEYS
            write_csv(
                with_labels(frame, self._cases) if labelled else frame, self._folder / f"{name}.csv"
            )
            return
        if name not in self._writers:
            # Statistics on case and run let a reader skip rows; others would only cost time.
            path, schema = self._folder / f"{name}.parquet", _arrow(frame).schema
            writer = pq.ParquetWriter(path, schema, write_statistics=["case", "run"])
            self._writers[name] = self._files.enter_context(writer)
        if len(frame):
            waiting = self._waiting[name]
            waiting.append(_arrow(frame))
            if len(waiting) >= GROUP_PIECES or sum(each.nbytes for each in waiting) > GROUP_BYTES:
                self._flush(name)

    def _flush(self, name: str) -> None:
        if waiting := self._waiting[name]:
            writer = self._writers[name]
            writer.write_table(pa.concat_tables(each.cast(writer.schema) for each in waiting))
            waiting.clear()

    def __exit__(self, kind: object, *error: object) -> None:
        with self._files:
            for name in self._writers if kind is None else ():
                self._flush(name)


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """NaN becomes null, and every piece gets the same types, also where a column is all null."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    for name in frame.columns.intersection(list(LISTS)):
        table = table.set_column(
            table.schema.get_field_index(name), name, table[name].cast(pa.list_(pa.float64()))
        )
    return table


def parts(
    folder: Path, labels: list[str], name: str, case: int | None = None, runs: int | None = None
) -> Iterator[pd.DataFrame]:
    """Of one case or all, and of the first `runs` or all. At least one part, though it be empty."""
    path = folder / f"{name}.{'parquet' if name in PARQUET_TABLES else 'csv'}"
    if not path.is_file():
        raise InputError("is missing; run the scenario again into a new folder", str(path))
    # The manifest has the swept keys with their types, which CSV loses.
    skipped = len(labels) * (name in WITH_SWEPT_KEYS)
    found = (
        _groups(path, case, runs)
        if name in PARQUET_TABLES
        else csv_parts(path, TEXT, WHOLE, skipped)
    )
    for part in found:
        wanted = part if case is None else part[part["case"] == case]
        yield wanted if runs is None else wanted[wanted["run"] < runs]
        if case is not None and len(part) and part["case"].iloc[-1] > case:
            return


def _groups(path: Path, case: int | None, runs: int | None) -> Iterator[pd.DataFrame]:
    with pq.ParquetFile(path) as file:
        yield file.schema_arrow.empty_table().to_pandas()
        for number in range(file.num_row_groups):
            cases, own = (file.metadata.row_group(number).column(c).statistics for c in (0, 1))
            if (case is None or cases.min <= case <= cases.max) and (
                runs is None or own.min < runs
            ):
                yield file.read_row_group(number).to_pandas()


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    if len(filled) > 1:
        return pd.concat(filled, ignore_index=True)
    filled[0].index = pd.RangeIndex(len(filled[0]))  # reset_index would copy it
    return filled[0]


class Cursor:
    """Goes through a stored table once, case by case."""

    def __init__(self, parts: Iterator[pd.DataFrame]) -> None:
        self._parts = parts
        self._part: pd.DataFrame | None = next(parts)

    def take(self, case: int, runs: int) -> Iterator[pd.DataFrame]:
        while (part := self._part) is not None:
            yield part[(part["case"] == case) & (part["run"] < runs)]
            if len(part) and part["case"].iloc[-1] > case:
                return
            self._part = next(self._parts, None)
