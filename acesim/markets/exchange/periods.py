"""The periods of an exchange's series, a block at a time: their benchmarks, and the one in play."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.steps import cell, in_python, step, when
from acesim.markets.exchange.bands import Bands
from acesim.markets.exchange.terms import Terms

COLUMNS = (
    *("price", "volume", "turnover", "buyer_profit", "seller_profit", "price_low", "price_high"),
    *("truthful_buyer_profit", "truthful_seller_profit", "demand"),
)
Block = tuple[Integers, Floats, Floats, Integers]
"""Some periods, with the true prices, the capacities and the merit order of each."""


class Period(NamedTuple):
    """The terms of one period, or of a block with an axis of periods first.

    Attributes:
        true_prices, capacities: by unit.
        merit_order: the buyers from the highest value, and then the sellers from the lowest cost.
        benchmarks: the COLUMNS, and any others that the market has.
        band: a cell.
    """

    true_prices: Floats
    capacities: Floats
    merit_order: Integers
    benchmarks: Floats
    band: Integers


class Periods:
    """Blocks are solved as they are needed, since every event starts afresh.

    Only their benchmarks are kept, which are a few numbers a period. Tables by unit are held for
    just the block in play.
    """

    def __init__(
        self,
        terms: Terms,
        bands: Bands,
        solve: Callable[[Block], Floats],
        further: tuple[str, ...] = (),
    ) -> None:
        """`solve` gives [periods, columns], which are the COLUMNS and then these `further` ones."""
        self.terms, self.bands, self._solved = terms, bands, dict[int, Floats]()
        self._solve, self.columns = solve, (*COLUMNS, *further)

    def _block(self, number: int) -> Period:
        """Prices that never vary have one row, and so has their merit order."""
        terms, buyers, periods = self.terms, self.terms.buyers, self.terms.block(number)
        true, capacities = terms.prices.rows(periods), terms.supplies.over(periods)
        bids, asks = (own.argsort(kind="stable") for own in (-true[:, :buyers], true[:, buyers:]))
        order = np.concatenate([bids, buyers + asks], axis=1)
        if number not in self._solved:
            self._solved[number] = self._solve((periods, true, capacities, order))
        bands = self.bands.of(terms, periods, capacities)[:, None]
        return Period(true, capacities, order, self._solved[number], bands)

    def benchmarks(self, periods: Integers) -> Floats:
        """[columns, periods], for which no more blocks are solved than they lie in."""
        blocks, rows = np.divmod(periods, length := self.terms.block_length)
        is_needed = np.bincount(blocks) > 0
        solved = [
            self._solved[number] if number in self._solved else self._block(number).benchmarks
            for number in is_needed.nonzero()[0].tolist()
        ]
        return np.concatenate(solved)[(is_needed.cumsum()[blocks] - 1) * length + rows].T.copy()

    @cached_property
    def _in_play(self) -> tuple[Period, Integers]:
        """A block; and a cell for its first period, and one for the period that is `now`."""
        block = self._block(0)
        return block._replace(benchmarks=block.benchmarks.copy()), np.zeros((2, 1), np.int64)

    @cached_property
    def now(self) -> Period:
        """The period last moved to, or else the first. It is changed in place."""
        return Period(*(own[0].copy() for own in self._in_play[0]))

    def move_to(self, clearing: Any) -> tuple[Integers, Integers]:
        """Steps that bring `now` to a clearing, from 1. Returns cells: whether it moved, and its
        prices did.

        Forks share this object and may be in other rounds, so move before every use of `now`.
        """
        block, (first, held) = self._in_play
        lengths = self.terms.period, self.terms.block_length
        missing, moved, repriced = cell(), cell(), cell()
        given = clearing, lengths, block, self.now, (first, held, missing, moved, repriced)
        _move(*given)
        with when(missing):
            in_python(self._load, missing)
            _move(*given)
        return moved, repriced

    def _load(self, missing: Integers) -> None:
        (held, (first, _)), length = self._in_play, self.terms.block_length
        number = missing.item() - 1
        block = self._block(number)
        first[0] = -length  # in case this is interrupted
        for table, own in zip(held, block, strict=True):
            table[: len(own)] = own
        first[0] = number * length


@step
def _move(clearing: int, lengths: tuple[int, int], block: Any, now: Any, cells: Any) -> None:
    first, held, missing, moved, repriced = cells
    period = max(clearing - 1, 0) % lengths[0]
    row, missing[0], moved[0], repriced[0] = period - first[0], 0, 0, 0
    if period == held[0]:
        return
    if not 0 <= row < lengths[1]:
        missing[0] = period // lengths[1] + 1  # the block's number, from 1
        return
    (true_prices, capacities, merit_order, benchmarks, band), priced = now, row % len(block[0])
    held[0], moved[0], band[0] = period, 1, block[4][row, 0]
    changes = 0
    for unit in range(len(capacities)):
        changes += true_prices[unit] != block[0][priced, unit]
    repriced[0] = changes
    for unit in range(len(capacities) if changes else 0):
        true_prices[unit], merit_order[unit] = block[0][priced, unit], block[2][priced, unit]
    for unit in range(len(capacities)):
        capacities[unit] = block[1][row, unit]
    for column in range(len(benchmarks)):
        benchmarks[column] = block[3][row, column]
