"""Finds each island's dispatch and prices on a sheet, and asks HiGHS where that fails."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.base.sides import section_of
from acesim.kernels.steps import cell, in_python, when
from acesim.markets.exchange.clearings.lots import Island, Lots, Sheet, Supply
from acesim.markets.exchange.clearings.programs import InfeasibleError, Program
from acesim.markets.power_network import simplex

SHORTFALL = 1e-6


class Dispatch:
    """Its flows have each island's rows in turn."""

    def __init__(self, lots: Lots, islands: Sequence[Island], k: float) -> None:
        self._lots, self._islands, terms = lots, islands, lots.terms
        self._firsts = np.cumsum([0, *(len(own.limits) for own in islands)]).tolist()
        costs, values = terms.prices.highest[terms.buyers :], terms.prices.lowest[: terms.buyers]
        self._rules = float(k), float(np.abs(costs).mean()) or 1.0
        self._buyers_are_firm = values.min() > 2 * costs.max()
        self._grids = [
            (own.shares, own.buses.searchsorted(lots.buses[own.lots]).astype(np.uint64), own.limits)
            for own in islands
        ]
        self._bases = [
            (np.zeros(len(i.limits)), np.zeros(len(i.buses)), np.ones(1)) for i in islands
        ]
        self._lows = np.zeros(len(lots.owners))

    def move_to(self, supply: Supply) -> None:
        # An island with no load still needs a scale.
        self._lows, reserve = supply.lows, float(self._lots.stores.powers.sum()) + 1e-3
        for island, grid, base in zip(self._islands, self._grids, self._bases, strict=True):
            lows = supply.lows[island.lots.start : island.lots.stop]
            simplex.find_base(grid, island.offsets, lows, reserve, base)

    def __call__(self, sheet: Sheet) -> None:
        sold, _, _, prices, strain, flows = sheet.cleared
        for number, (island, grid) in enumerate(zip(self._islands, self._grids, strict=True)):
            first, end, (base, _, scale) = island.lots.start, island.lots.stop, self._bases[number]
            firm = end - int(self._lots.buys[first:end].sum()) * self._buyers_are_firm
            places = (
                first,
                int(firm),
                end,
                island.buses,
                self._firsts[number],
                island.shares.mean(axis=0),
            )
            room = simplex.room_for(end - first, *island.shares.shape)
            states, failures = np.zeros(len(sold), np.int64), cell()
            found = sold, prices, flows, strain, states, failures
            usual = self._lows[first:end], base, scale
            simplex.dispatch(sheet.offered, places, grid, usual, self._rules, room, found)
            with when(failures):
                in_python(self._ask_highs, sheet, number, states)

    def _ask_highs(self, sheet: Sheet, number: int, states: Integers) -> None:
        island, cleared = self._islands[number], sheet.cleared
        for run in np.flatnonzero(states != simplex.SOLVED):
            offered = np.array([own[run][None] for own in sheet.offered[:4]])
            try:
                sold, prices, (flows,) = Program(offered, self._lots, [island]).solve()
            except InfeasibleError:
                raise refusal(offered, self._lots, island) from None
            cleared.sold[run, island.lots] = sold[0, island.lots]
            cleared.prices[run, island.buses] = own = prices[0, island.buses]
            cleared.flows[run, self._firsts[number] : self._firsts[number + 1]] = flows[0]
            if np.ptp(own) > simplex.OF_THE_CHECK * self._rules[1]:
                cleared.strain[run, 1] = 1.0


def refusal(offered: Floats, lots: Lots, island: Island) -> InputError:
    """Names what must be put in, and could not be even if all else gave way."""
    lows, relaxed = offered[2, 0], offered.copy()
    relaxed[0], relaxed[1], relaxed[2] = -1.0 * (lows > 0), 0.0, lows.clip(max=0)
    relaxed[3] = np.where(lows > 0, lows, offered[3, 0])
    try:
        sold: Any = Program(relaxed, lots, [island]).solve()[0][0]
    except InfeasibleError:
        return InputError([Fault("market.lines", "have phase shifts that no dispatch can bear")])
    faults = []
    for lot in (own for own in island.lots if sold[own] < lows[own] - SHORTFALL):
        unit = lots.terms.units[lots.units[lot]]
        key = "capacity" if lots.buys[lot] else "min_output"
        problem = (
            f"forces {lows[lot]:g} into the network, but the load and the lines can take only "
            f"{sold[lot]:.6g} of that beside the others' minimum outputs"
        )
        faults.append(Fault(f"{section_of(unit.side)}.{unit.name}.{key}", problem))
    return InputError(faults or [Fault("market", "has no dispatch that keeps to all its limits")])
