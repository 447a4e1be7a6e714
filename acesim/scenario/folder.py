"""The tables that a scenario names. Each is read once, however many cases use it."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from acesim.base.errors import Fault, InputError
from acesim.base.in_file import InFile
from acesim.inputs.series import Series, Source
from acesim.tables.matpower import is_a_case_file
from acesim.tables.reader import Column, Row, open_table

if TYPE_CHECKING:
    from acesim.scenario.series.file import SeriesFile

LISTED = "values"
HOW_A_SERIES_IS_READ = ("file", *InFile.model_fields, "time", "timezone", "day_first")


@dataclass
class TableFolder:
    folder: Path | Mapping[str, Path]  # or the only files that may be read, by their names
    files: dict[str, Path] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256, as each was first read
    notes: dict[str, None] = field(default_factory=dict)  # on how they were read
    loaded: dict[Any, Series] = field(default_factory=dict)  # by how each was worked out
    lists: dict[str, Any] = field(default_factory=dict)  # a market's lists of tables, by place
    _read: dict[Any, Any] = field(default_factory=dict)

    @contextmanager
    def _path(self, file: str) -> Iterator[Path]:
        """Faults in the file get its name as the scenario gives it."""
        try:
            self.files[file] = self._find(file)
            yield self.files[file]
        except InputError as error:
            faults = (Fault(", ".join(filter(None, (file, at))), what) for at, what in error.faults)
            raise InputError(faults) from None
        if file not in self.checksums:
            with self.files[file].open("rb") as content:
                self.checksums[file] = hashlib.file_digest(content, "sha256").hexdigest()

    def _find(self, file: str) -> Path:
        if isinstance(self.folder, Path):
            return self.folder / Path(file).expanduser()
        if (found := self.folder.get(PureWindowsPath(file).name)) is None:  # either kind of slash
            raise InputError("was not opened; choose it together with the scenario's file")
        return found

    def _note(self, file: str, notes: list[str]) -> None:
        self.notes |= dict.fromkeys(f"{file}: {note}" for note in notes)

    def rows(
        self, file: str, how: InFile, columns: dict[str, Column], keys: frozenset[str]
    ) -> list[Row]:
        """`keys` are all that a row may have, which tell the tables of a MATPOWER case apart."""
        key = (file, keys, *(getattr(how, name) for name in InFile.model_fields), *columns.items())
        if key not in self._read:
            with self._path(file) as path:
                if is_a_case_file(file):
                    from acesim.tables.matpower.tables import case_table  # Arrow is slow to import

                    table = case_table(path, columns, how, keys)
                else:
                    table = open_table(path, columns, how)
                self._read[key] = table.records()
                self._note(file, table.notes)
        return self._read[key]

    def series_file(self, source: Source) -> "SeriesFile":
        """That of a file, or of listed values with their times."""
        how_read = tuple(getattr(source, name) for name in HOW_A_SERIES_IS_READ)
        if (key := how_read if source.file else source) not in self._read:
            self._read[key] = self._new_series_file(source)
        return self._read[key]

    def _new_series_file(self, source: Source) -> "SeriesFile":
        import pandas as pd  # slow to import

        from acesim.scenario.series.file import SeriesFile

        note = partial(self._note, source.file or LISTED)
        if source.file:
            return SeriesFile(source, partial(self._path, source.file), note)
        frame = pd.DataFrame({"time": source.time, LISTED: source.numbers.array})
        how = source.model_copy(update={"file": LISTED, "time": ("time",)})
        return SeriesFile(how, partial(nullcontext, frame), note)
