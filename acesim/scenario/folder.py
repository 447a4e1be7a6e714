"""The tables that a scenario names. Each is read once, however many cases use it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acesim.core import limits
from acesim.core.errors import Fault, InputError
from acesim.core.in_file import InFile
from acesim.core.series import Series
from acesim.tables.reader import Column, Row, read_table


@dataclass
class TableFolder:
    folder: Path
    files: dict[str, Path] = field(default_factory=dict)
    _read: dict[Any, Any] = field(default_factory=dict)

    @contextmanager
    def _path(self, file: str) -> Iterator[Path]:
        """Faults in the file get its name as the scenario gives it."""
        self.files[file] = self.folder / Path(file).expanduser()
        try:
            yield self.files[file]
        except InputError as error:
            faults = (Fault(", ".join(filter(None, (file, at))), what) for at, what in error.faults)
            raise InputError(faults) from None

    def rows(self, file: str, how: InFile, columns: dict[str, Column]) -> list[Row]:
        key = (file, how.sheet, how.decimal, *columns.items())
        if key not in self._read:
            with self._path(file) as path:
                self._read[key] = read_table(path, columns, how.decimal, how.sheet)
        return self._read[key]

    def loaded(self, series: Series) -> Series:
        """With its values worked out, and no other key."""
        if series not in self._read:
            sums = self._sums(series.file, series) if series.file else series.values
            # To 15 digits, as other prices are read, so that 0.1 + 0.2 is 0.3.
            values = tuple(float(f"{series.scale * each + series.offset:.15g}") for each in sums)
            if max(map(abs, values)) > limits.MAGNITUDE:
                raise InputError(
                    [Fault(series.file or "values", "has a number past the limit of 1e15")]
                )
            self._read[series] = Series(values=values)
        return self._read[series]

    def _sums(self, file: str, series: Series) -> list[float]:
        key = (file, series.sheet, series.decimal, series.columns)
        if key not in self._read:
            columns = {header: Column(header, True, True, True) for header in series.columns}
            with self._path(file) as path:
                rows = read_table(
                    path,
                    columns,
                    series.decimal,
                    series.sheet,
                    in_order=True,
                    most_rows=limits.SERIES_ROWS,
                )
            self._read[key] = [math.fsum(row.values.values()) for row in rows]  # type: ignore[arg-type]
        return self._read[key]
