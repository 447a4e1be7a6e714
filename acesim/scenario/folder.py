"""The tables that a scenario names. Each is read once, however many cases use it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acesim.core.errors import Fault, InputError
from acesim.core.in_file import InFile
from acesim.core.series import Series, Source
from acesim.tables.reader import Column, Row, open_table

if TYPE_CHECKING:
    from acesim.scenario.series.file import SeriesFile

LISTED = "values"
HOW_A_SERIES_IS_READ = ("file", *InFile.model_fields, "time", "timezone", "day_first")


@dataclass
class TableFolder:
    folder: Path
    files: dict[str, Path] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)  # on how they were read
    loaded: dict[Any, Series] = field(default_factory=dict)  # by how each was worked out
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

    def _note(self, file: str, notes: list[str]) -> None:
        self.notes |= dict.fromkeys(f"{file}: {note}" for note in notes)

    def rows(self, file: str, how: InFile, columns: dict[str, Column]) -> list[Row]:
        key = (file, *(getattr(how, name) for name in InFile.model_fields), *columns.items())
        if key not in self._read:
            with self._path(file) as path:
                table = open_table(path, columns, how)
                self._read[key] = table.records()
                self._note(file, table.notes)
        return self._read[key]

    def series_file(self, source: Source) -> "SeriesFile":
        """That of a file, or of listed values with their times."""
        import pandas as pd  # slow to import

        from acesim.scenario.series.file import SeriesFile

        if not source.file:
            frame = pd.DataFrame({"time": source.time, LISTED: source.numbers.array})
            how = source.model_copy(update={"file": LISTED, "time": ("time",)})
            return self._read.setdefault(
                source, SeriesFile(how, partial(nullcontext, frame), partial(self._note, LISTED))
            )
        key, file = tuple(getattr(source, name) for name in HOW_A_SERIES_IS_READ), str(source.file)
        if key not in self._read:
            self._read[key] = SeriesFile(
                source, partial(self._path, file), partial(self._note, file)
            )
        return self._read[key]
