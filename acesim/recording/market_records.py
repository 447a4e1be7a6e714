"""Keeps what a market's `Record`s name, and makes their rows."""

import math
from collections.abc import Iterable

import numpy as np

from acesim.base.arrays import Array, Bools, Floats
from acesim.base.errors import ContractError
from acesim.core.outputs import Record, Table, by_name
from acesim.engine.batch import Batch
from acesim.engine.loop import Recorder
from acesim.engine.round import Round
from acesim.kernels.steps import in_python, is_compiled, when
from acesim.recording.keeping import keep
from acesim.recording.recorders import LastRoundsRecorder

# A market's own table can have none of these names.
TAKEN_NAMES = (
    *("runs", "traders", "series", "trader_series", "learned", "greedy_play", "gains", "trends"),
    *("summary", "endings", "input_series", "claims", "failures", "cases", "benchmarks"),
)


class Kept:
    """One Record in one batch. A round gives it an array of `shape` for each run."""

    def __init__(self, record: Record, batch: Batch) -> None:
        case, market = batch.case, batch.market
        self.name, self._record, self._market = record.name, record, market
        last_pass = min(case.average_last, case.period) * (market.period > 1)
        self.rounds = last_pass if record.last_pass else case.average_last
        self.shape: tuple[int, ...] = ()
        self._tally = market.tallies.index(record.keeps) if record.keeps in market.tallies else None
        if self._tally is None:
            state = getattr(market, record.keeps, None)
            if not isinstance(state, np.ndarray) or state.shape[-1:] != (market.runs,):
                raise ContractError(
                    f'the record "{self.name}" keeps "{record.keeps}", which is no tally of '
                    f"{type(market).__name__}, nor state whose last axis is the runs"
                )
            self.shape = state.shape[:-1]
        self.is_a_mean = record.mean and not record.last_pass and not case.stop_when_stable
        self.size = (2 if self.is_a_mean else self.rounds) * math.prod(self.shape)

    def of_rounds(self, values: Floats) -> Floats:
        """What its rows are made from, given values[*shape, rounds]."""
        if not self._record.mean:
            return values
        known = (~np.isnan(values)).sum(axis=-1)
        return np.nansum(values, axis=-1) / np.where(known, known, np.nan)

    def read(self, round: Round) -> Floats:
        """[*shape, runs], of the round just played."""
        market, name = self._market, self._record.keeps
        if self._tally is not None:
            return round.outcome.tallies[self._tally]
        if is_compiled(market.clear):
            return getattr(market, name)
        values = np.empty((*self.shape, market.runs))
        in_python(lambda: np.copyto(values, getattr(market, name)))
        return values

    def table(self, runs: Iterable[tuple[int, Floats]]) -> dict[str, Array]:
        """From the number of each run, and what its rows are made from."""
        parts = []
        for run, values in runs:
            own = {
                name: np.asarray(c) for name, c in self._record.rows(self._market, values).items()
            }
            lengths = {column.shape for column in own.values()}
            if (
                len(lengths) != 1
                or len(shape := lengths.pop()) != 1
                or own.keys() & {"case", "run"}
            ):
                raise ContractError(
                    f'the rows of the record "{self.name}" must be columns of one length, with '
                    'none named "case" or "run"'
                )
            parts.append({"run": np.full(shape, run), **own})
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def records_of(batch: Batch) -> list[Kept]:
    outputs = batch.market.outputs
    records, tables = by_name(outputs, Record), by_name(outputs, Table)
    for name in (*records, *tables):
        if (
            not name.isidentifier()
            or name.lower() in TAKEN_NAMES
            or name in records.keys() & tables
        ):
            raise ContractError(
                f'{type(batch.market).__name__} cannot have a table "{name}": the name must be '
                "a Python name that no other table has"
            )
    return [Kept(record, batch) for record in records.values()]


class MarketRecorder(Recorder):
    """Keeps the last rounds in a ring, since any round may be a run's last."""

    def __init__(self, kept: Kept, batch: Batch) -> None:
        super().__init__(batch)
        self.kept, self._runs = kept, batch.runs
        self._ring = np.full((kept.rounds, *kept.shape, len(self._runs)), np.nan)
        self._ends = np.zeros(len(self._runs), np.int64)

    def record(self, round: Round) -> None:
        with when(round.now, round.measured_from):
            keep(self.kept.read(round), self.slots, self._ring, round.number)

    def close(self, batch: Batch, ending: Bools) -> None:
        self._ends[self.slots[ending]] = batch.rounds_played

    def _of_run(self, slot: int) -> Floats:
        ring = np.roll(self._ring[..., slot], -1 - self._ends[slot], axis=0)
        return self.kept.of_rounds(np.moveaxis(ring, 0, -1))

    def table(self) -> dict[str, Array]:
        if not self.kept.rounds:
            return {n: own[:0] for n, own in self.kept.table([(0, self._of_run(0))]).items()}
        return self.kept.table((run, self._of_run(slot)) for slot, run in enumerate(self._runs))


class MeanRecorder(LastRoundsRecorder):
    """For a Record that needs no rounds kept."""

    def __init__(self, kept: Kept, batch: Batch) -> None:
        super().__init__(batch, kept.read, math.prod(kept.shape))
        self.kept, self._runs = kept, batch.runs

    def table(self) -> dict[str, Array]:
        by_run = self.values.T.reshape(len(self._runs), *self.kept.shape)
        return self.kept.table(zip(self._runs, by_run, strict=True))


def recorders_of(batch: Batch) -> list[MarketRecorder | MeanRecorder]:
    kinds = (MarketRecorder, MeanRecorder)
    return [kinds[kept.is_a_mean](kept, batch) for kept in records_of(batch)]
