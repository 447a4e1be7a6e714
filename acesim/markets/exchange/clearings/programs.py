"""The dispatch of most surplus as a linear or quadratic program, which HiGHS solves.

It serves what spans several clearings, and the rare clearing on which the quick method fails.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.base.errors import ContractError
from acesim.markets.exchange.clearings.lots import Island, Lots

SLACK, ROWS_ADDED, SCHEDULES_KEPT = 1e-6, 30, 64
STEPS_IN_ALL, FEWEST_STEPS, MOST_STEPS = 100_000, 20, 1000
# A case is set up several times in a job, and a year of schedules takes seconds.
_SCHEDULES: dict[bytes, tuple[Floats, Floats]] = {}


class InfeasibleError(Exception):
    """No dispatch keeps to the lots' bounds and the lines' limits."""


class Program:
    """For offered[price or slope or low or high, clearings, lots].

    A line's limit is added only once it is broken, so the program stays small.
    """

    def __init__(self, offered: Floats, lots: Lots, islands: Sequence[Island]) -> None:
        import highspy  # which few jobs need

        self._highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("threads", 1)
        self._optimal, self._lots = highspy.HighsModelStatus.kOptimal, lots
        self._infeasible = highspy.HighsModelStatus.kInfeasible
        self._shape, self._bounds, self._islands = offered.shape[1:], offered[2:], islands
        self._places = [own.buses.searchsorted(lots.buses[own.lots]) for own in islands]
        self._rows: dict[tuple[int, int, int], int] = {}
        prices, self._slopes, lows, highs = offered.reshape(4, -1)
        self._add_columns(prices, lows, highs)
        for clearing in range(self._shape[0]):
            for island in (place for place, own in enumerate(islands) if own.lots):
                self._add_row(clearing, island, 0)

    def _add_columns(self, prices: Floats, lows: Floats, highs: Floats) -> None:
        self._highs.addCols(len(prices), prices, lows, highs, 0, [], [], [])

    def _add_row(self, clearing: int, island: int, row: int) -> None:
        own, self._rows[clearing, island, row] = self._islands[island], self._highs.getNumRow()
        columns = clearing * self._shape[1] + np.array(own.lots)
        shares = own.shares[self._places[island], row]
        limit, offset = (own.limits[row], own.offsets[row])
        self._highs.addRow(-limit - offset, limit - offset, len(columns), columns, shares)

    def link_the_stores(self) -> None:
        """level = the level before + efficiency × bought − sold, from 0 to 0."""
        stores, (clearings, width) = self._lots.stores, self._shape
        for store, (bid, _, ask) in enumerate(self._lots.of_stores.T.tolist()):
            first, most = self._highs.getNumCol(), np.full(clearings, stores.energies[store])
            most[-1] = 0.0
            self._add_columns(most * 0, most * 0, most)
            for clearing in range(clearings):
                columns = [first + clearing, clearing * width + bid, clearing * width + ask]
                shares = [1.0, stores.efficiencies[store], 1.0, -1.0][: 3 + (clearing > 0)]
                self._highs.addRow(
                    0, 0, len(shares), [*columns, first + clearing - 1][: len(shares)], shares
                )

    def solve(self) -> tuple[Floats, Floats, list[Floats]]:
        """What is sold and the prices, by clearing; and each island's flows[clearings, rows]."""
        highs, count = self._highs, self._highs.getNumCol()
        if len(sloped := np.flatnonzero(self._slopes)):
            starts = sloped.searchsorted(np.arange(count + 1))
            highs.passHessian(count, len(sloped), 1, starts, sloped, self._slopes[sloped])
            highs.setOptionValue("qp_regularization_value", 1e-10)
            highs.setOptionValue("qp_iteration_limit", 2000 + 20 * count)
        while True:
            self._run()
            sold = np.reshape(highs.getSolution().col_value[: len(self._slopes)], self._shape)
            sold = sold.clip(*self._bounds)  # which HiGHS keeps only to its tolerance
            pairs = zip(self._islands, self._places, strict=True)
            flows = [sold[:, own.lots] @ own.shares[places] + own.offsets for own, places in pairs]
            if not self._add_what_is_broken(flows):
                return sold, self._prices(), flows

    def _run(self) -> None:
        highs = self._highs
        highs.run()
        if highs.getModelStatus() != self._optimal and highs.getHessianNumNz():
            self._cut_the_slopes_into_steps()
            highs.run()
        if (status := highs.getModelStatus()) == self._infeasible:
            raise InfeasibleError
        if status != self._optimal:
            raise ContractError(f"HiGHS could not clear the market: {status.name}")

    def _cut_the_slopes_into_steps(self) -> None:
        """HiGHS goes round in circles on a few quadratic programs, but not on linear ones."""
        highs, sloped = self._highs, np.flatnonzero(self._slopes)
        count = int(np.clip(STEPS_IN_ALL // len(sloped), FEWEST_STEPS, MOST_STEPS))
        highs.passHessian(0, 0, 1, [], [], [])
        for column, low, high in zip(sloped, *self._bounds.reshape(2, -1)[:, sloped], strict=True):
            first, widths = highs.getNumCol(), np.full(count, (high - low) / count)
            middles = low + widths * (np.arange(count) + 0.5)
            self._add_columns(self._slopes[column] * middles, 0 * widths, widths)
            columns = np.append(column, first + np.arange(count))
            highs.addRow(low, low, count + 1, columns, np.append(1.0, -np.ones(count)))

    def _add_what_is_broken(self, flows: list[Floats]) -> bool:
        before = len(self._rows)
        for island, own in enumerate(flows):
            excess = np.abs(own) - self._islands[island].limits
            for clearing, worst in enumerate((-excess).argsort(axis=1)[:, :ROWS_ADDED].tolist()):
                for row in worst:
                    if excess[clearing, row] > SLACK and (clearing, island, row) not in self._rows:
                        self._add_row(clearing, island, row)
        return len(self._rows) > before

    def _prices(self) -> Floats:
        duals = self._highs.getSolution().row_dual
        prices = np.full((self._shape[0], len(self._lots.islands)), np.nan)
        for (clearing, island, row), place in self._rows.items():
            own = self._islands[island]
            before = prices[clearing, own.buses] if row else 0.0
            prices[clearing, own.buses] = before + duals[place] * own.shares[:, row]
        return prices


def best_schedules(offered: Floats, lots: Lots, islands: Sequence[Island]) -> tuple[Floats, Floats]:
    """What stores buy and sell, as [periods, 2, stores], and the prices, round by round."""
    stores, (bids, _, asks) = lots.stores, lots.of_stores
    offered[2][:, bids], offered[3][:, asks] = -stores.powers, stores.powers
    digest = hashlib.sha256(repr((stores.clearings, [own.lots for own in islands])).encode())
    for own in (offered, lots.buses, bids, stores.energies, stores.efficiencies):
        digest.update(own.tobytes())
    for own in (array for island in islands for array in island[1:]):
        digest.update(np.ascontiguousarray(own).data)
    if (key := digest.digest()) not in _SCHEDULES:
        parts = []
        for first in range(0, offered.shape[1], stores.clearings):
            program = Program(offered[:, first : first + stores.clearings], lots, islands)
            program.link_the_stores()
            sold, prices, _ = program.solve()
            parts.append((np.stack([-sold[:, bids], sold[:, asks]], axis=1).clip(0), prices))
        if len(_SCHEDULES) == SCHEDULES_KEPT:
            del _SCHEDULES[next(iter(_SCHEDULES))]
        schedules, prices = map(np.concatenate, zip(*parts, strict=True))
        _SCHEDULES[key] = schedules, prices
    return _SCHEDULES[key]
