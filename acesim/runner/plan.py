"""Sizes a job, and cuts it into pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acesim.base import limits
from acesim.base.errors import InputError
from acesim.cases.case import Case
from acesim.engine.batch import Batch
from acesim.kernels.steps import is_compiled
from acesim.recording.market_records import records_of
from acesim.recording.pieces import Piece
from acesim.recording.recorders import series_rows, trader_series_step

# A batch should be wide enough to fill vector registers, and small enough for its state to stay in
# cache. Where Python plays some steps, it must be far wider, to share their cost.
CACHE_BYTES, CACHE_BYTES_WITH_PYTHON = 8_000_000, 20_000_000
# The widest is no power of two, which would put the rows of an array in the same cache sets.
NARROWEST, NARROWEST_WITH_PYTHON, WIDEST = 2, 16, 500
FEW_TRADERS = 3  # their work is so little that twice as many runs should share a round
PIECE_BYTES = 150_000_000
# Foregone payoffs, and the arrays of their size that a round works with.
ARRAYS_BY_ACTION = 4

# Starting a worker takes about as long as playing this many rounds of one trader.
WORK_FOR_A_WORKER = 40_000_000
# In the same unit: the Python of one round, whatever the batch; and one foregone payoff.
WORK_OF_THE_LOOP, WORK_OF_AN_ACTION = 2000, 0.5
# Mesa agents play one run at a time, so a piece gains nothing from more runs. One of this much work
# takes some seconds, which is all that an interruption then loses.
WORK_OF_AN_AGENT, WORK_OF_A_PIECE_OF_AGENTS = 100, 300_000_000


@dataclass(frozen=True)
class CaseSize:
    case: Case
    traders: int
    state_bytes: int  # of one run
    is_compiled: bool
    piece_bytes: int  # all that state, and what is recorded of the run
    rows: int  # written for one run
    work: float  # in a round of one run
    may_stop: bool
    work_of_regret: float  # in all rounds of one run

    @classmethod
    def of(cls, batch: Batch) -> "CaseSize":
        case, market = batch.case, batch.market
        traders = len(market.traders)
        all_runs = "traders" in case.record
        trader_rows = all_runs * traders * -(-case.rounds // trader_series_step(case, traders))
        numbers = series_rows(case) * (len(case.series) + 2)
        numbers += sum(kept.size for kept in records_of(batch))
        numbers += trader_rows * (len(market.details) + 4)
        by_action = traders * int(market.action_counts.max())
        contexts, may_stop = len(market.context_shares), bool(case.stop_when_stable)
        learn_from_foregone = any(group.needs_foregone for group in batch.groups)
        if case.regret or learn_from_foregone:
            numbers += ARRAYS_BY_ACTION * by_action * (contexts if case.regret else 1)
        work = max(traders, len(market.units)) + WORK_OF_AN_ACTION * by_action * learn_from_foregone
        if case.trader_classes:
            work += WORK_OF_THE_LOOP + WORK_OF_AN_AGENT * traders
        if may_stop:
            each_round = len(market.tallies) + len(market.details) * traders
            numbers += case.average_last * (each_round + case.regret * by_action * contexts)
        state = batch.state_bytes()
        if 8 * numbers + state > limits.BYTES_PER_RUN:
            raise InputError(
                f"one run would take {8 * numbers + state:,} bytes; the limit is "
                f"{limits.BYTES_PER_RUN:,}. Raise record_every, or record less"
            )
        rows = series_rows(case) + trader_rows + traders + 1
        measured = case.rounds if may_stop else case.average_last
        of_regret = case.regret * measured * WORK_OF_AN_ACTION * by_action * contexts
        methods = (market.clear, *(group.rule.learn for group in batch.groups))
        sizes = state, all(map(is_compiled, methods)), state + 8 * numbers
        return cls(case, traders, *sizes, rows, work, may_stop, of_regret)

    @property
    def batch_runs(self) -> int:
        room, narrowest = CACHE_BYTES_WITH_PYTHON, NARROWEST_WITH_PYTHON
        if self.is_compiled:
            room, narrowest = CACHE_BYTES, NARROWEST
        widest = WIDEST * (2 if self.traders <= FEW_TRADERS else 1)
        for_speed = min(max(room // self.state_bytes, narrowest), widest)
        if self.case.trader_classes:
            for_speed = min(widest, int(WORK_OF_A_PIECE_OF_AGENTS / self.work / self.case.rounds))
        return max(1, min(for_speed, PIECE_BYTES // self.piece_bytes))


@dataclass(frozen=True)
class Plan:
    sizes: list[CaseSize]
    runs: int

    def __post_init__(self) -> None:
        if self.rows > limits.OUTPUT_ROWS:
            raise InputError(
                f"the results would have {self.rows:,} rows; the limit is "
                f"{limits.OUTPUT_ROWS:,}. Raise record_every, or lower runs"
            )

    @property
    def rounds(self) -> int:
        """Of all runs of all cases."""
        return self.runs * sum(size.case.rounds for size in self.sizes)

    @property
    def may_stop(self) -> bool:
        return any(size.case.stop_when_stable for size in self.sizes)

    @property
    def rows(self) -> int:
        return self.runs * sum(size.rows for size in self.sizes)

    def workers_worth_starting(self, cores: int) -> int:
        work = sum(own.case.rounds * self.runs * own.work for own in self.sizes)
        work += sum(own.case.rounds * WORK_OF_THE_LOOP for own in self.sizes if not own.is_compiled)
        work += self.runs * sum(size.work_of_regret for size in self.sizes)
        return max(1, min(cores, int(work // WORK_FOR_A_WORKER), self.runs * len(self.sizes)))

    def pieces(self, workers: int, missing: Sequence[Sequence[range]]) -> Iterator[Piece]:
        """Of the runs that each case lacks, in the order of the results."""
        for_workers = -(-workers // max(1, sum(map(bool, missing))))
        for size, gaps in zip(self.sizes, missing, strict=True):
            for runs in gaps:
                count = min(len(runs), max(-(-len(runs) // size.batch_runs), for_workers))
                for part in range(count):
                    yield Piece(
                        size.case, runs[len(runs) * part // count : len(runs) * (part + 1) // count]
                    )
