"""Plays pieces: here, in worker processes, or on any executor."""

import pickle
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from acesim.core.version import __version__
from acesim.experiment.pieces import Piece, play_piece
from acesim.experiment.processes import processes
from acesim.experiment.progress import Progress

Played = Generator[tuple[Piece, Any] | None, None, None]
"""Pieces as they end, each with its tables or its error; None when there is time for other work."""

# Enough to keep workers busy while results are written, without piling results up in memory.
AHEAD_PER_WORKER, AHEAD_ON_A_CLUSTER = 3, 64
SECONDS_BETWEEN_NOTES = 0.5

# What a worker's traceback calls the file of a class from a script or a notebook.
NO_SOURCE = "<dynamic-code>"


class WorkerDiedError(RuntimeError):
    """A piece ended its process, also when it was played alone."""


def _play(piece: Piece, as_bytes: bool, progress: Progress | None) -> Any:
    tables = play_piece(piece, progress)
    if not as_bytes:
        return tables
    from acesim.experiment.encoding import encoded

    return encoded(tables)


def play_here(pieces: Iterable[Piece], as_bytes: bool, progress: Progress) -> Played:
    for piece in pieces:
        try:
            result = _play(piece, as_bytes, progress)
        except Exception as error:
            result = error
        yield piece, result


def play_sent(version: str, sent: bytes, as_bytes: bool, note: Path | None) -> Any:
    """On a worker. How far it has come goes to a file, which needs no channel kept open."""
    if version != __version__:
        raise RuntimeError(f"the job is of acesim {version}, but a worker has {__version__}")
    told = time.monotonic()

    def tell(rounds: int) -> None:
        nonlocal told
        if note is not None and time.monotonic() > told + SECONDS_BETWEEN_NOTES:
            told = time.monotonic()
            with suppress(OSError):  # a full disk is no fault of the case
                note.with_suffix(".new").write_text(str(rounds))
                note.with_suffix(".new").replace(note)

    return _play(pickle.loads(sent), as_bytes, tell)


def _in_turn(
    executor: Executor,
    pieces: Iterator[Piece],
    ahead: int,
    as_bytes: bool,
    progress: Progress,
    notes: Path | None,
    running: dict[Future[Any], Piece],
) -> Played:
    """If the executor breaks, `running` is left with the pieces that were lost."""

    def note_of(piece: Piece) -> Path | None:
        return notes and notes / f"{piece.case.number}-{piece.runs.start}"

    def fill() -> None:
        while len(running) < ahead and (piece := next(pieces, None)):
            running[unsent := Future[Any]()] = piece  # since submit fails on a broken executor
            arguments = (__version__, cloudpickle.dumps(piece), as_bytes, note_of(piece))
            running[executor.submit(play_sent, *arguments)] = running.pop(unsent)

    fill()
    traced = set[int]()
    while running:
        done = wait(running, SECONDS_BETWEEN_NOTES, FIRST_COMPLETED).done
        for future in done:
            error = future.exception()
            if isinstance(error, BrokenExecutor) or not isinstance(error, Exception | None):
                raise error
            piece = running.pop(future)
            if error and NO_SOURCE in str(error.__cause__) and piece.case.number not in traced:
                # It fails here in the same way, with the user's own lines in the trace.
                traced.add(piece.case.number)
                yield from play_here([piece], as_bytes, lambda _: None)
            else:
                yield piece, error or future.result()
            fill()  # after each, or workers would stand idle while several were written
        told = (note for note in map(note_of, running.values()) if note and note.exists())
        progress(sum(int(note.read_text()) for note in told))
        yield None


def play_on(
    executor: Executor, pieces: Iterable[Piece], workers: int, as_bytes: bool, progress: Progress
) -> Played:
    """The executor is the caller's, and is left running."""
    running: dict[Future[Any], Piece] = {}
    ahead = max(AHEAD_ON_A_CLUSTER, AHEAD_PER_WORKER * workers)
    try:
        yield from _in_turn(executor, iter(pieces), ahead, as_bytes, progress, None, running)
    finally:
        for future in running:
            future.cancel()


def _compiled_first(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A few rounds here compile the kernels once, where each worker would do it again."""
    seen = set()
    for piece in pieces:
        kinds = piece.case.kinds
        # A user's own code is left to the workers, since it may end its process.
        if kinds not in seen and all(kind.is_built_in() for kind in kinds):
            seen.add(kinds)
            with suppress(Exception):
                play_piece(Piece(replace(piece.case, rounds=8, average_last=1), range(1)))
        yield piece


def play_on_workers(
    pieces: Iterable[Piece], workers: int, as_bytes: bool, progress: Progress
) -> Played:
    """When a worker dies, the pieces that were under way are played again one at a time."""
    waiting, suspects = _compiled_first(pieces), deque[Piece]()
    with tempfile.TemporaryDirectory(prefix="acesim-") as notes:
        while True:
            alone, running = bool(suspects), dict[Future[Any], Piece]()
            source = (suspects.popleft() for _ in range(len(suspects))) if alone else waiting
            size, ahead = (1, 1) if alone else (workers, AHEAD_PER_WORKER * workers)
            try:
                # This process writes every table, so all workers wait whenever it does.
                with processes(size, give_way=True) as executor:
                    yield from _in_turn(
                        executor, source, ahead, as_bytes, progress, Path(notes), running
                    )
                if not alone:
                    return
            except BrokenExecutor as error:
                if not alone:
                    suspects.extend(running.values())
                for piece in running.values() if alone else ():
                    yield piece, WorkerDiedError(f"its worker died, twice: {error}")
