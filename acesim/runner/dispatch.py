"""Hands out the pieces of a job, and says when each case is done."""

import itertools
import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from acesim.analysis.manifest import Manifest
from acesim.recording.pieces import Piece
from acesim.runner.own_code.identity import Identity
from acesim.runner.own_code.sending import Packer
from acesim.runner.plan import Plan
from acesim.runner.progress import Progress
from acesim.runner.workers import Played, play_here, play_on, play_on_workers

Missing = Sequence[Sequence[range]]
"""The runs that each case lacks."""


@dataclass
class Dispatch:
    """A case that fails gets an "error" in the manifest, and its other pieces are not played."""

    manifest: Manifest
    plan: Plan
    workers: int
    executor: Executor | None
    progress: Progress
    rounds_wanted: int = 0

    def cases(
        self, missing: Missing, keep: Callable[[Piece, Any], None], as_bytes: bool
    ) -> Generator[int, None, None]:
        """Yields the cases in order, each once all its pieces are kept or one has failed."""
        entries, cases = self.manifest["cases"], [size.case for size in self.plan.sizes]
        for entry in entries:
            entry.pop("error", None)
        left = [sum(map(len, gaps)) for gaps in missing]
        self.rounds_wanted = sum(case.rounds * left[case.number] for case in cases)
        self._done = self.plan.rounds - self.rounds_wanted
        self._tell(0)
        ready, errors = 0, list[Exception]()
        with Identity(cases).playing(), closing(self._play(missing, as_bytes)) as played:
            for ended in itertools.chain(played, itertools.repeat(None)):
                if ended is not None:
                    piece, result = ended
                    case = piece.case.number
                    if isinstance(result, Exception):
                        trace = "".join(traceback.format_exception(result))
                        entries[case].setdefault("error", trace)
                        errors, runs = errors or [result], left[case]
                    else:
                        keep(piece, result)
                        runs = min(left[case], len(piece.runs))
                    left[case] -= runs
                    self._done += runs * piece.case.rounds
                    self._tell(0)
                # One case at a time, so that workers get new pieces while tables are written.
                if not left[ready]:
                    if ready + 1 == len(entries) and all("error" in entry for entry in entries):
                        raise errors[0]
                    yield ready
                    if (ready := ready + 1) == len(entries):
                        return

    def _play(self, missing: Missing, as_bytes: bool) -> Played:
        entries, planned = self.manifest["cases"], self.plan.pieces(self.workers, missing)
        pieces = (piece for piece in planned if "error" not in entries[piece.case.number])
        if self.executor is None and (self.workers == 1 or not self.rounds_wanted):
            return play_here(pieces, as_bytes, self._tell)
        packer = Packer(kind for size in self.plan.sizes for kind in size.case.classes)
        if self.executor is None:
            return play_on_workers(pieces, packer, self.workers, as_bytes, self._tell)
        return play_on(self.executor, pieces, packer, self.workers, as_bytes, self._tell)

    def _tell(self, under_way: int) -> None:
        self.progress(self._done + under_way)
