"""The auction's benchmarks: the competitive outcome, and that of truthful offers."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.markets.double_auction.periods import COLUMNS, Periods

REPORTED = ("price", "volume", "price_low", "price_high", "buyer_profit", "seller_profit")


def benchmark_by_period(periods: Periods, column: str) -> Floats:
    return periods.benchmarks(np.arange(periods.terms.period))[COLUMNS.index(column)]


def mean_benchmarks(periods: Periods, rounds: range | None = None) -> dict[str, Any]:
    """Over these rounds or one pass, as the measures are. None stands for what does not exist."""
    period = periods.terms.period
    rounds = range(1, period + 1) if rounds is None else rounds
    whole, rest = divmod(len(rounds), period)
    later = np.arange(min(len(rounds), period))
    times = whole + (later < rest)
    table = periods.benchmarks((rounds.start - 1 + later) % period)
    weights = times * (exists := ~np.isnan(table))
    totals = weights.sum(axis=1)
    sums = (np.where(exists, table, 0.0) * (weights / np.maximum(totals, 1)[:, None])).sum(axis=1)
    means = [own if n else None for own, n in zip(sums.tolist(), totals.tolist(), strict=True)]
    found: dict[str, Any] = dict(zip(COLUMNS, means, strict=True))
    reported = {name: found[name] for name in REPORTED}
    for side in ("buyer", "seller"):
        truthful, competitive = found[f"truthful_{side}_profit"], found[f"{side}_profit"]
        power = (truthful - competitive) / competitive if competitive else None
        reported[f"structural_{side}_power"] = power
    demand, volume, turnover = found["demand"], found["volume"], found["turnover"]
    return reported | {
        "weighted_price": turnover / volume if volume else None,
        "consumer_cost": turnover,
        "production_cost": turnover - found["seller_profit"],
        "unserved": demand - volume if demand - volume > 1e-12 * demand else 0.0,
    }
