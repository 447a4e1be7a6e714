"""The auction's benchmarks: the competitive outcome, and what truthful offers would give."""

from dataclasses import dataclass

import numpy as np

from acesim.core.arrays import Floats
from acesim.markets.double_auction.clearing import TOTALS
from acesim.markets.double_auction.order_book import OrderBook


@dataclass(frozen=True)
class Equilibrium:
    """The outcome when each trader has just one offer. Prices are None where nothing trades."""

    price: float | None
    price_low: float | None
    price_high: float | None
    volume: float
    buyer_profit: float
    seller_profit: float

    @classmethod
    def of(
        cls,
        offers: Floats,
        capacities: Floats,
        true_prices: Floats,
        buyers: int,
        *,
        uniform: bool,
        k: float,
    ) -> "Equilibrium":
        """Equal offers share pro rata, so that a benchmark involves no chance."""
        book = OrderBook(
            offers[:, None], capacities, true_prices, buyers, uniform=uniform, k=k, pro_rata=True
        )
        _, rows = book.clear(np.zeros((len(offers), 1), np.int64))
        totals = dict(zip(TOTALS, rows[:, 0].tolist(), strict=True))
        traded = totals["volume"] > 0
        low, high = (totals["low"], totals["high"]) if traded and uniform else (None, None)
        price = totals["price"] if traded else None
        return cls(
            price, low, high, totals["volume"], totals["buyer_profit"], totals["seller_profit"]
        )


def market_power(profit: float, competitive_profit: float) -> float | None:
    """(profit − competitive profit) / competitive profit, where that exists."""
    return (profit - competitive_profit) / competitive_profit if competitive_profit else None
