"""The series that a scenario was given: a Parquet file with a group of rows for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from acesim.base.arrays import Floats
from acesim.storage.layout import INPUT_SERIES
from acesim.storage.parquet import Checksums, groups_of

SCHEMA = pa.schema({"value": pa.float64()})


def write_series(series: Iterable[Sequence[float] | Floats], folder: Path) -> None:
    options = {"use_dictionary": False, "write_statistics": False}
    with pq.ParquetWriter(folder / INPUT_SERIES, SCHEMA, **options) as writer:
        for values in series:
            table = pa.table([np.asarray(values, np.float64)], schema=SCHEMA)
            writer.write_table(table, row_group_size=len(table))


def read_only(values: Sequence[float] | Floats) -> Floats:
    array = np.asarray(values, np.float64)
    array.flags.writeable = False
    return array


class StoredSeries(Mapping[str, Floats]):
    """Reads each series when it is first asked for."""

    def __init__(self, folder: Path, keys: Iterable[str], checksums: Checksums) -> None:
        self._folder, self._checksums = folder, checksums
        self._groups = {key: group for group, key in enumerate(keys)}
        self._read: dict[str, Floats] = {}

    def __getitem__(self, key: str) -> Floats:
        if key not in self._read:
            group = self._groups[key]
            with groups_of(self._folder, INPUT_SERIES, self._checksums) as groups:
                self._read[key] = read_only(groups.read(group)["value"].to_numpy())
        return self._read[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)
