"""The auction's benchmarks in each period: the competitive outcome, and that of truthful offers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acesim.core.arrays import Floats, Integers
from acesim.markets.double_auction.offers import Offers
from acesim.markets.double_auction.order_book import residue_of
from acesim.markets.double_auction.schedule import Schedule
from acesim.markets.double_auction.walking import clear_periods

COLUMNS = (
    *("volume", "turnover", "price_low", "price_high", "buyer_profit", "seller_profit"),
    *("truthful_buyer_profit", "truthful_seller_profit", "price", "demand"),
)
# Periods are solved as they are needed, this many numbers at a time: an event starts afresh.
BLOCK = 20_000


class Equilibria:
    """Equal offers share pro rata, so that a benchmark involves no chance."""

    def __init__(
        self,
        prices: Schedule,
        capacities: Schedule,
        offers: Offers,
        buyers: int,
        uniform: bool,
        k: float,
    ) -> None:
        self._prices, self._capacities, self._offers = prices, capacities, offers
        self._buyers, self._pricing = buyers, (float(k), uniform)
        self.period = max(prices.period, capacities.period)
        self._width = max(1, BLOCK // len(prices.now))
        self._solved: dict[int, Floats] = {}

    def blocks(self) -> Iterator[Integers]:
        return (self._periods_of(block) for block in range(-(-self.period // self._width)))

    def _periods_of(self, block: int) -> Integers:
        return np.arange(block * self._width, min((block + 1) * self._width, self.period))

    def _block(self, block: int) -> Floats:
        """[periods, COLUMNS]."""
        if block not in self._solved:
            periods, offers, buyers = self._periods_of(block), self._offers, self._buyers
            true, capacities = self._prices.over(periods), self._capacities.over(periods)
            admitted = capacities * offers.admitted(true)
            some = true if self._prices.varies else true[:1]
            sides = (-some[:, :buyers]).argsort(), buyers + some[:, buyers:].argsort()
            true, capacities, admitted = (
                np.ascontiguousarray(np.take_along_axis(each, np.hstack(sides), axis=1))
                for each in (true, capacities, admitted)
            )
            k, uniform, residue = *self._pricing, residue_of(true.shape[1])
            # With no floor or cap, so that the trade which they prevent counts as lost efficiency.
            rules, asked = (0.5, True, True, residue), true[:, :, None].copy()
            competitive = clear_periods(asked, capacities, true, buyers, rules)
            rules, asked = (k, True, uniform, residue), asked.clip(offers.floor, offers.cap)
            truthful = clear_periods(asked, admitted, true, buyers, rules)
            demand = capacities[:, :buyers].sum(axis=1)
            columns = [competitive[:, 1:], truthful[:, -2:], competitive[:, 0], demand]
            self._solved[block] = np.column_stack(columns)
        return self._solved[block]

    def compared(self, period: int) -> Floats:
        """Each side's competitive profit, then its truthful one, the price, and demand."""
        block, row = divmod(period, self._width)
        return self._block(block)[row, -6:]

    def _table(self, periods: Integers) -> Floats:
        """[COLUMNS, periods], for which no more blocks are solved than they lie in."""
        blocks, places = np.unique(periods // self._width, return_inverse=True)
        solved = np.vstack([self._block(block) for block in blocks.tolist()])
        return solved[places * self._width + periods % self._width].T.copy()

    def by_period(self) -> dict[str, Floats]:
        return dict(zip(COLUMNS, self._table(np.arange(self.period)), strict=True))

    def means(self, rounds: range) -> dict[str, Any]:
        """Over these rounds, as the measures are. None stands for what does not exist."""
        whole, rest = divmod(len(rounds), self.period)
        later = np.arange(min(len(rounds), self.period))
        times = whole + (later < rest)
        table = self._table((rounds.start - 1 + later) % self.period)
        weights = times * ~np.isnan(table)
        totals = weights.sum(axis=1, keepdims=True)
        sums = np.nansum(table * (weights / np.maximum(totals, 1)), axis=1)
        means = [float(own) if total else None for own, total in zip(sums, totals, strict=True)]
        found: dict[str, Any] = dict(zip(COLUMNS, means, strict=True))
        demand, turnover = found.pop("demand"), found.pop("turnover")
        for side in ("buyer", "seller"):
            truthful, competitive = found.pop(f"truthful_{side}_profit"), found[f"{side}_profit"]
            power = (truthful - competitive) / competitive if competitive else None
            found[f"structural_{side}_power"] = power
        short = demand - found["volume"]
        return {
            "price": found.pop("price"),
            **found,
            "weighted_price": turnover / found["volume"] if found["volume"] else None,
            "consumer_cost": turnover,
            "production_cost": turnover - found["seller_profit"],
            "unserved": short if short > 1e-12 * demand else 0.0,
        }
