"""Plays pieces here or in worker processes, and gives their tables back in order."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from acesim.experiment.pieces import Piece, Tables, play_piece

Progress = Callable[[int], None]
"""Told the number of rounds played so far, over all runs of all cases."""

# Enough to keep workers busy while results are written, without piling results up in memory.
PIECES_AHEAD_PER_WORKER = 2

# What a worker's traceback calls the file of a class from a script or a notebook.
NO_SOURCE = "<dynamic-code>"


def play_pieces(
    pieces: Iterable[Piece], workers: int, progress: Progress
) -> Generator[tuple[Piece, Tables], None, None]:
    done = 0

    def within(piece: Piece, rounds: int) -> None:
        progress(done + rounds * len(piece.runs))

    if workers == 1:
        played = ((piece, play_piece(piece, partial(within, piece))) for piece in pieces)
    else:
        played = _on_workers(pieces, workers)
    try:
        for piece, tables in played:
            done += piece.case.rounds * len(piece.runs)
            progress(done)
            yield piece, tables
    finally:
        played.close()


def _on_workers(
    pieces: Iterable[Piece], workers: int
) -> Generator[tuple[Piece, Tables], None, None]:
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers)

    def submit(piece: Piece) -> tuple[Piece, Future[Tables]]:
        if piece.runs.start == 0:
            # One round here compiles the case's kernels once, where each worker would do it again.
            play_piece(Piece(replace(piece.case, rounds=1, average_last=1), range(1)))
        return piece, executor.submit(play_piece, piece)

    try:
        submissions = map(submit, pieces)
        waiting = deque(itertools.islice(submissions, workers * PIECES_AHEAD_PER_WORKER))
        while waiting:
            piece, future = waiting.popleft()
            if (error := future.exception()) and NO_SOURCE in str(error.__cause__):
                play_piece(piece)  # fails in the same way, with the user's own lines in the trace
            tables = future.result()
            waiting.extend(itertools.islice(submissions, 1))
            yield piece, tables
    finally:
        executor.shutdown(wait=True, kill_workers=True)
