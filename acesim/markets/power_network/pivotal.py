"""Which sellers the load cannot do without, once the lines are counted."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.kernels.steps import step
from acesim.markets.exchange.clearings.competition import Competition
from acesim.markets.exchange.concentration import MOST_LISTED
from acesim.markets.grids import tidy

MOST_PERIODS, MOST_WORK, ROUNDING = 500, 5e7, 1e-7


def pivotal_behind_lines(competition: Competition) -> dict[str, float]:
    """By seller, the share of periods in which more load is shed without it, although the others
    have enough capacity. Only sellers for which that happens are given.

    It tries the largest sellers in a sample of the periods, with storage idle.
    """
    lots, islands = competition.ideal.lots, competition.ideal.islands
    terms, work = lots.terms, max(len(lots.owners) * competition.ideal.flows, 1)
    sizes = np.bincount(terms.owners[terms.buyers :], terms.supplies.highest[terms.buyers :])
    sellers = np.sort((-sizes).argsort(kind="stable")[: min(MOST_LISTED, np.count_nonzero(sizes))])
    if len(islands) == 1 and np.isinf(islands[0].limits[1:]).all():
        return {}
    rows = terms.sample(int(np.clip(MOST_WORK / work / (len(sellers) + 1), 1, MOST_PERIODS)))
    absent = np.append(sellers, len(terms.traders))
    found = np.zeros((2, len(rows[1]), len(sellers) + 1))
    dear = 100 * (1 + np.abs(terms.prices.highest[terms.buyers :]).max())
    with competition.truthfully(competition.ideal, rows, runs=len(absent)) as (_, sheet, row):
        _take_out(absent, lots.owners, lots.buys, dear, sheet.offered)
        competition.ideal.clear(sheet)
        _add_up(sheet.offered, sheet.cleared.sold, lots.buys, row, found)
    shed, spare = found
    noise = ROUNDING * np.abs(rows[1][:, : terms.buyers]).sum(axis=1, keepdims=True)
    shares = ((shed > shed[:, -1:] + noise) & (spare >= -noise)).mean(axis=0)
    return {
        terms.traders[own].name: tidy(share)
        for own, share in zip(sellers, shares, strict=False)
        if share
    }


@step
def _take_out(absent: Any, owners: Any, buys: Any, dear: float, offered: Any) -> None:
    """Every load is worth serving, and no output is forced."""
    prices, slopes, lows, highs, _ = offered
    for run, seller in enumerate(absent):
        for lot, owner in enumerate(owners):
            prices[run, lot], slopes[run, lot] = dear if buys[lot] else prices[run, lot], 0.0
            lows[run, lot] = lows[run, lot] if buys[lot] and lows[run, lot] < 0.0 else 0.0
            highs[run, lot] = 0.0 if np.int64(owner) == seller else highs[run, lot]


@step
def _add_up(offered: Any, sold: Floats, buys: Any, row: int, found: Floats) -> None:
    for run in range(len(sold)):
        for lot, is_a_load in enumerate(buys):
            low = offered[2][run, lot]
            found[0, row, run] += sold[run, lot] - low if is_a_load and low < 0.0 else 0.0
            found[1, row, run] += low + offered[3][run, lot]
