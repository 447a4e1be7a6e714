"""The benchmarks of a market of lots: competition, and truthful offers under its own rules."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from acesim.base.arrays import Floats, Integers
from acesim.kernels.steps import at_once, repeated, step
from acesim.markets.exchange.clearings.lots import Choices, Pricing, Sheet, Supply, write_offers
from acesim.markets.exchange.clearings.programs import InfeasibleError, best_schedules
from acesim.markets.exchange.clearings.settlement import TALLIES, Accounts
from acesim.markets.exchange.periods import COLUMNS, Block

NO_BOUNDS = -np.inf, np.inf
Rows = tuple[Floats, Floats]
"""The units' true prices and capacities, as [periods, units]. Prices may have just one row."""


class Competition:
    """Storage keeps to the schedule that gives the most surplus, with foresight of its round.

    Attributes:
        further: the benchmarks that it has beside the COLUMNS.
    """

    def __init__(self, ideal: Pricing, actual: Pricing | None, tallies: tuple[str, ...]) -> None:
        """`actual` is the market's own pricing, if it differs. Nobody else may use either."""
        self.ideal, self._actual, self._lots = ideal, actual, ideal.lots
        own = ("total_profit", "production_cost", "consumer_cost")
        self.further = (*own, *tallies[TALLIES.index("consumer_cost") + 1 :])

    @contextmanager
    def truthfully(
        self, pricing: Pricing, rows: Rows, bounds: tuple[float, float] = NO_BOUNDS, runs: int = 1
    ) -> Iterator[tuple[Supply, Sheet, Integers]]:
        """The steps within are played for each row, with truthful offers and idle storage."""
        lots, traders = self._lots, len(self._lots.terms.traders)
        true, capacities, table = np.zeros((3, len(lots.terms.units)))
        supply, sheet = Supply(lots, true, capacities, table[:, None], bounds), pricing.sheet(runs)
        chosen = np.zeros((traders, runs), np.int64), np.full((traders, runs), 0.5)
        with at_once(), repeated(len(rows[1])) as row:
            _take_row(rows, row, bounds, true, capacities, table)
            supply.refresh()
            pricing.move_to(supply)
            write_offers(supply, Choices.truthful(traders), *chosen, sheet.offered)
            yield supply, sheet, row

    def prices_without_storage(self, rows: Rows) -> Floats:
        """[periods, buses]."""
        prices = np.empty((len(rows[1]), len(self._lots.islands)))
        with self.truthfully(self.ideal, rows) as (_, sheet, row):
            self.ideal.clear(sheet)
            _keep_row(sheet.cleared.prices[0], row, prices)
        return prices

    def schedules(self, rows: Rows) -> tuple[Floats, Floats]:
        """What stores buy and sell, as [periods, 2, stores], and the prices by bus."""
        offered = np.empty((4, len(rows[1]), len(self._lots.owners)))
        with self.truthfully(self.ideal, rows) as (_, sheet, row):
            for own, kept in zip(sheet.offered, offered, strict=False):
                _keep_row(own[0], row, kept)
        try:
            return best_schedules(offered, self._lots, self.ideal.islands)
        except InfeasibleError:
            self.prices_without_storage(rows)  # which names the cause
            raise

    def _tallies(
        self, pricing: Pricing, rows: Rows, bounds: tuple[float, float], plan: list[Floats]
    ) -> dict[str, Floats]:
        """`plan` has the schedules, if there is storage, and perhaps their prices."""
        lots, found = self._lots, np.empty((len(rows[1]), len(TALLIES)))
        with self.truthfully(pricing, rows, bounds) as (supply, sheet, row):
            accounts = Accounts(supply, pricing, 1, lots.terms.rounds_length)
            if plan:
                lots.stores.follow(lots.of_stores, plan[0], row, sheet.offered)
            pricing.clear(sheet)
            if plan[1:]:  # a store may be what sets the price, which one clearing cannot show
                _take_prices(plan[1], row, sheet.cleared.prices[0])
                pricing.pay_the_prices(sheet)
            accounts.empty()
            accounts.add(sheet, 1.0)
            _keep_row(accounts.tallies[:, 0], row, found)
        return dict(zip(TALLIES, found.T, strict=True))

    def __call__(self, block: Block) -> Floats:
        """Competition knows no floor or cap, so the trade that they prevent is lost efficiency."""
        terms, rows = self._lots.terms, block[1:3]
        plan = list(self.schedules(rows)) if self._lots.stores.powers.any() else []
        found = truthful = self._tallies(self.ideal, rows, NO_BOUNDS, plan)
        if self._actual or (terms.offers.floor, terms.offers.cap) != NO_BOUNDS:
            bounds = terms.offers.floor, terms.offers.cap
            truthful = self._tallies(self._actual or self.ideal, rows, bounds, plan[:1])
        turnover, volume = (terms.by_round(found[name]) for name in ("turnover", "volume"))
        found["price"] = np.divide(turnover, volume, out=volume * np.nan, where=volume > 0)
        found["price_low"] = found["price_high"] = found["price"]
        found |= {f"truthful_{name}": truthful[name] for name in ("buyer_profit", "seller_profit")}
        found["demand"] = terms.rounds_length * rows[1][:, : terms.buyers].sum(axis=1)
        if plan:  # stores that compete all their profit away keep only HiGHS's tolerance
            profit = terms.by_round(found["storage_profit"])
            found["storage_profit"] = np.where(abs(profit) > 1e-7 * abs(turnover), profit, 0.0)
        return np.column_stack([found[name] for name in (*COLUMNS, *self.further)])


@step
def _take_row(
    rows: Rows, row: int, bounds: tuple[float, float], true: Floats, sizes: Floats, offers: Floats
) -> None:
    priced = row % len(rows[0])
    for unit in range(len(true)):
        true[unit], sizes[unit] = rows[0][priced, unit], rows[1][row, unit]
        offers[unit] = min(max(true[unit], bounds[0]), bounds[1])


@step
def _keep_row(values: Floats, row: int, table: Floats) -> None:
    for place, value in enumerate(values):
        table[row, place] = value


@step
def _take_prices(table: Floats, row: int, prices: Floats) -> None:
    for bus in range(len(prices)):
        prices[bus] = table[row, bus]
