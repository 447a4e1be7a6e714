"""Plays pieces: here, in worker processes, or on any executor."""

import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from acesim.base.registry import is_built_in
from acesim.recording.pieces import Piece, play_piece
from acesim.runner.cluster import Attendance
from acesim.runner.notes import SECONDS_BETWEEN_NOTES, Note
from acesim.runner.own_code.sending import Packer
from acesim.runner.parcels import Parcel
from acesim.runner.processes import processes
from acesim.runner.progress import Progress
from acesim.runner.source import ENGINE

Played = Generator[tuple[Piece, Any] | None, None, None]
"""Pieces as they end, each with its tables or its error; None when there is time for other work."""

# Enough to keep workers busy while results are written, without piling results up in memory.
AHEAD_PER_WORKER, AHEAD_ON_A_CLUSTER = 3, 64
BYTES_AHEAD = 500_000_000

# What a worker's traceback calls the file of a class from a script or a notebook.
NO_SOURCE = "<dynamic-code>"


class WorkerDiedError(RuntimeError):
    """A piece ended its process, also when it was played alone."""


def _play(piece: Piece, as_bytes: bool, progress: Progress | None) -> Any:
    tables = play_piece(piece, progress)
    if not as_bytes:
        return tables
    from acesim.storage.encoding import encoded

    return encoded(tables)


def play_here(pieces: Iterable[Piece], as_bytes: bool, progress: Progress) -> Played:
    for piece in pieces:
        try:
            result = _play(piece, as_bytes, progress)
        except Exception as error:
            result = error
        yield piece, result


def play_sent(version: str, parcel: Parcel, runs: range, as_bytes: bool, note: Note) -> Any:
    """On a worker."""
    if version != ENGINE:
        raise RuntimeError(f"the job is of acesim {version}, but a worker has {ENGINE}")
    with parcel.opened() as case:
        return _play(Piece(case, runs), as_bytes, note.write)


class _Turns:
    """Keeps an executor supplied with pieces.

    Attributes:
        running: the pieces under way. If the executor breaks, those that were lost.
    """

    def __init__(
        self, packer: Packer, as_bytes: bool, workers: int, ahead: int, folder: Path | None
    ) -> None:
        """`folder` is one that the workers share with this process."""
        self._packer, self._as_bytes, self._folder = packer, as_bytes, folder
        self._workers, self._ahead = workers, ahead
        self.running: dict[Future[Any], Piece] = {}
        self._notes: dict[Future[Any], Note] = {}
        self._parcels: dict[int, Parcel] = {}

    def _has_room(self) -> bool:
        sent = sum(self._parcels[own.case.number].bytes_sent for own in self.running.values())
        count = len(self.running)
        return count < self._ahead and (count <= self._workers or sent < BYTES_AHEAD)

    def _fill(self, executor: Executor, pieces: Iterator[Piece]) -> None:
        while self._has_room() and (piece := next(pieces, None)):
            self.running[unsent := Future[Any]()] = piece  # since submit fails on a broken executor
            for done in self._parcels.keys() - {own.case.number for own in self.running.values()}:
                self._parcels.pop(done).discard()
            if (case := piece.case.number) not in self._parcels:
                self._parcels[case] = Parcel.of(piece.case, self._packer, self._folder)
            note = Note(self._folder and self._folder / f"{case}-{piece.runs.start}")
            arguments = (ENGINE, self._parcels[case], piece.runs, self._as_bytes, note)
            future = executor.submit(play_sent, *arguments)
            self.running[future], self._notes[future] = self.running.pop(unsent), note

    def play(
        self,
        executor: Executor,
        pieces: Iterator[Piece],
        progress: Progress,
        has_workers: Callable[[], bool] = lambda: True,
    ) -> Played:
        self._fill(executor, pieces)
        traced = set[int]()
        while self.running:
            done = wait(self.running, SECONDS_BETWEEN_NOTES, FIRST_COMPLETED).done
            for future in done:
                error = future.exception()
                if isinstance(error, BrokenExecutor) or not isinstance(error, Exception | None):
                    raise error
                piece = self.running.pop(future)
                del self._notes[future]
                if error and NO_SOURCE in str(error.__cause__) and piece.case.number not in traced:
                    # It fails here in the same way, with the user's own lines in the trace.
                    traced.add(piece.case.number)
                    yield from play_here([piece], self._as_bytes, lambda _: None)
                else:
                    yield piece, error or future.result()
                # After each, or workers would stand idle while several were written.
                self._fill(executor, pieces)
            if done or has_workers():  # with none, any estimate of the time left would be false
                progress(sum(note.read() for note in self._notes.values()))
            yield None


def play_on(
    executor: Executor,
    pieces: Iterable[Piece],
    packer: Packer,
    workers: int,
    as_bytes: bool,
    progress: Progress,
) -> Played:
    """The executor is the caller's, and is left running."""
    ahead = max(AHEAD_ON_A_CLUSTER, AHEAD_PER_WORKER * workers)
    turns = _Turns(packer, as_bytes, workers, ahead, None)
    try:
        yield from turns.play(executor, iter(pieces), progress, Attendance(executor).has_workers)
    finally:
        for future in turns.running:
            future.cancel()


def _compiled_first(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A few rounds here compile the kernels once, where each worker would do it again."""
    seen = set()
    for piece in pieces:
        kinds = piece.case.kinds
        # A user's own code is left to the workers, since it may end its process.
        if kinds not in seen and all(is_built_in(kind.__module__) for kind in kinds):
            seen.add(kinds)
            with suppress(Exception):
                short = replace(piece.case, rounds=8, average_last=1, trader_classes=None)
                play_piece(Piece(short, range(1)))
        yield piece


def play_on_workers(
    pieces: Iterable[Piece], packer: Packer, workers: int, as_bytes: bool, progress: Progress
) -> Played:
    """When a worker dies, the pieces that were under way are played again one at a time."""
    waiting, suspects = _compiled_first(pieces), deque[Piece]()
    with tempfile.TemporaryDirectory(prefix="acesim-", ignore_cleanup_errors=True) as shared:
        while True:
            alone = bool(suspects)
            source = (suspects.popleft() for _ in range(len(suspects))) if alone else waiting
            size, ahead = (1, 1) if alone else (workers, AHEAD_PER_WORKER * workers)
            turns = _Turns(packer, as_bytes, size, ahead, Path(shared))
            try:
                # This process writes every table, so all workers wait whenever it does.
                with processes(size, give_way=True) as executor:
                    yield from turns.play(executor, source, progress)
                if not alone:
                    return
            except BrokenExecutor as error:
                if not alone:
                    suspects.extend(turns.running.values())
                for piece in turns.running.values() if alone else ():
                    yield piece, WorkerDiedError(f"its worker died, twice: {error}")
