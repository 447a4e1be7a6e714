"""An exchange's benchmarks: the competitive outcome, and that of truthful offers."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.markets.exchange.periods import COLUMNS, Periods

REPORTED = ("price", "volume", "price_low", "price_high", "buyer_profit", "seller_profit")


def benchmark_by_period(periods: Periods, column: str) -> Floats:
    return periods.benchmarks(np.arange(periods.terms.period))[COLUMNS.index(column)]


def mean_benchmarks(periods: Periods, rounds: range | None = None) -> dict[str, Any]:
    """Over these rounds or one pass, as the measures are. None stands for what does not exist."""
    period, clearings = periods.terms.period, periods.terms.clearings
    rounds = range(1, periods.terms.rounds + 1) if rounds is None else rounds
    whole, rest = divmod(len(rounds) * clearings, period)
    later = np.arange(period if whole else rest)
    times = whole + (later < rest)
    table = periods.benchmarks(((rounds.start - 1) * clearings + later) % period)
    weights = times * (exists := ~np.isnan(table))
    totals = weights.sum(axis=1)
    sums = (np.where(exists, table, 0.0) * (weights / np.maximum(totals, 1)[:, None])).sum(axis=1)
    means = [own if n else None for own, n in zip(sums.tolist(), totals.tolist(), strict=True)]
    found: dict[str, Any] = dict(zip(periods.columns, means, strict=True))
    further = {name: found[name] for name in periods.columns[len(COLUMNS) :]}
    # Where prices differ by place or by hour, no one range of them clears the market.
    reported = {name: found[name] for name in REPORTED if not (further and "price_" in name)}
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
        **further,
    }
