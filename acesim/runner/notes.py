"""How far a worker has come with a piece. It goes through a file, which needs no open channel."""

import time
from contextlib import suppress
from pathlib import Path

SECONDS_BETWEEN_NOTES = 0.5


class Note:
    """On Windows a file cannot be read while it is replaced, or replaced while it is read.

    Either side then skips its turn, as it does if the disk is full.
    """

    def __init__(self, file: Path | None) -> None:
        self._file, self._rounds = file, 0
        self._written: float | None = None

    def write(self, rounds: int) -> None:
        now = time.monotonic()
        if self._written is None:
            self._written = now
        if self._file is not None and now >= self._written + SECONDS_BETWEEN_NOTES:
            self._written = now
            with suppress(OSError):
                self._file.with_suffix(".new").write_text(str(rounds))
                self._file.with_suffix(".new").replace(self._file)

    def read(self) -> int:
        if self._file is not None:
            with suppress(OSError, ValueError):
                self._rounds = int(self._file.read_text())
        return self._rounds
