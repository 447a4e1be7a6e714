"""Plays pieces here or in worker processes, and gives their tables back in order."""

import itertools
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path

from acesim.experiment.pieces import Piece, Tables, play_piece

Progress = Callable[[int], None]
"""Told the number of rounds played so far, over all runs of all cases."""

# Enough to keep workers busy while results are written, without piling results up in memory.
PIECES_AHEAD_PER_WORKER = 2
SECONDS_BETWEEN_NOTES = 0.5

# What a worker's traceback calls the file of a class from a script or a notebook.
NO_SOURCE = "<dynamic-code>"


def play_pieces(
    pieces: Iterable[Piece], workers: int, progress: Progress
) -> Generator[tuple[Piece, Tables], None, None]:
    done = 0

    def within(rounds: int) -> None:
        progress(done + rounds)

    if workers == 1:
        played = ((piece, play_piece(piece, within)) for piece in pieces)
    else:
        played = _on_workers(pieces, workers, within)
    try:
        for piece, tables in played:
            done += piece.case.rounds * len(piece.runs)
            progress(done)
            yield piece, tables
    finally:
        played.close()


def _play_and_tell(piece: Piece, note: Path) -> Tables:
    """On a worker. How far it has come goes to a file, which needs no channel kept open."""
    told = time.monotonic()

    def tell(rounds: int) -> None:
        nonlocal told
        if time.monotonic() > told + SECONDS_BETWEEN_NOTES:
            told = time.monotonic()
            note.with_suffix(".new").write_text(str(rounds))
            note.with_suffix(".new").replace(note)

    return play_piece(piece, tell)


def _on_workers(
    pieces: Iterable[Piece], workers: int, progress: Progress
) -> Generator[tuple[Piece, Tables], None, None]:
    from loky import ProcessPoolExecutor

    executor, notes = ProcessPoolExecutor(workers), tempfile.TemporaryDirectory(prefix="acesim-")

    def note_of(piece: Piece) -> Path:
        return Path(notes.name, f"{piece.case.number}-{piece.runs.start}")

    def rounds_of(piece: Piece, future: Future[Tables]) -> int:
        if future.done():
            return piece.case.rounds * len(piece.runs)
        return int(note_of(piece).read_text()) if note_of(piece).exists() else 0

    def submit(piece: Piece) -> tuple[Piece, Future[Tables]]:
        if piece.runs.start == 0:
            # One round here compiles the case's kernels once, where each worker would do it again.
            play_piece(Piece(replace(piece.case, rounds=1, average_last=1), range(1)))
        return piece, executor.submit(_play_and_tell, piece, note_of(piece))

    try:
        submissions = map(submit, pieces)
        waiting = deque(itertools.islice(submissions, workers * PIECES_AHEAD_PER_WORKER))
        while waiting:
            while not wait([waiting[0][1]], SECONDS_BETWEEN_NOTES).done:
                progress(sum(rounds_of(*each) for each in waiting))
            piece, future = waiting.popleft()
            if (error := future.exception()) and NO_SOURCE in str(error.__cause__):
                play_piece(piece)  # fails in the same way, with the user's own lines in the trace
            tables = future.result()
            waiting.extend(itertools.islice(submissions, 1))
            yield piece, tables
    finally:
        executor.shutdown(wait=True, kill_workers=True)
        notes.cleanup()
