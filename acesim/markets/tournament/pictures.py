"""A tournament's ranking, matches and shares, over all the runs at hand."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from acesim.base.arrays import Floats
from acesim.base.estimate import Estimate
from acesim.core.measures import Measure
from acesim.markets.tournament.market import RoundRobin
from acesim.plots.captions import remark
from acesim.plots.cases import plot_dots, plot_grid
from acesim.plots.run import RunView
from acesim.plots.scales import to_scale
from acesim.plots.style import COLOURS, Entries, finish, say_within

SCORE = Measure("score", unit="per round")
MOST_NAMED, MOST_EXPLAINED = 12, 3
MOST_WRITTEN_LIVE = 5  # entries: writing a cell takes half a millisecond
NOT_YET = "No match has been played"


def _table(run: RunView) -> tuple[list[str], Floats]:
    market: RoundRobin = run.market
    return _labels(run), market.match_table(run.case.profits())


def _labels(run: RunView) -> list[str]:
    """An entry that is named after a rule which it does not play takes that of its own."""
    names = run.market.names
    kinds = [run.stand_ins.get(re.sub(r"-\d+$", "", name)) for name in names]
    counts = Counter(kind or name for kind, name in zip(kinds, names, strict=True))
    return [
        name if kind is None else kind + f", seat {seat}" * (counts[kind] > 1)
        for seat, (kind, name) in enumerate(zip(kinds, names, strict=True), 1)
    ]


def _name_stand_ins(ax: Axes, run: RunView) -> None:
    seats = zip(_labels(run), run.market.names, strict=True)
    taken = [(label, name) for label, name in seats if label != name]
    for label, name in taken if len(taken) <= MOST_EXPLAINED else ():
        remark(ax, f'"{label}" has the seat of "{name}".')


def _ranked(run: RunView) -> tuple[list[str], Floats]:
    """The best entry first, as in the tables."""
    market: RoundRobin = run.market
    names, table = _table(run)
    order = np.argsort(market.ranks(table), kind="stable")
    return [names[entry] for entry in order], table[np.ix_(order, order)]


def plot_ranking(ax: Axes, run: RunView) -> None:
    if not run.has_played:
        say_within(ax, NOT_YET)
        return
    names, table = _ranked(run)
    _name_stand_ins(ax, run)
    estimates = [Estimate.of(own) for own in np.nanmean(table, axis=1)]
    plot_dots(ax, SCORE, names, pd.DataFrame(estimates), [])


def plot_matches(ax: Axes, run: RunView) -> None:
    names, table = _ranked(run)
    numbered = [f"{name}  {number}" for number, name in enumerate(names, start=1)]
    columns = ("Opponent", [str(number + 1) for number in range(len(names))])
    summary = pd.DataFrame({"mean": table.mean(axis=2).ravel(), "margin": np.nan})
    low, high = run.market.payoff_bounds()
    limits = (float(np.min(low)), float(np.max(high)))
    span = limits[1] - limits[0] or 1.0
    is_written = run.is_stored or len(names) <= MOST_WRITTEN_LIVE
    written = (lambda mean, _: to_scale(mean, span)) if is_written else None
    plot_grid(ax, SCORE.label, ("", numbered), columns, summary, written, limits)


def plot_shares(ax: Axes, run: RunView) -> None:
    market: RoundRobin = run.market
    names, table = _table(run)
    path, entries = market.shares(table.mean(axis=2)), Entries()
    if not path.size:
        say_within(ax, "Shares need twins = true" if run.has_played else NOT_YET)
    named = set(np.argsort(-path[-1:].ravel(), kind="stable")[:MOST_NAMED])
    # A colour follows the entry, not its rank, so that it stays put while the app plays.
    for entry in range(path.shape[1]):
        dashes = ("-", "--", ":")[entry // len(COLOURS) % 3]
        colour = COLOURS[entry % len(COLOURS)] if entry in named else "#DDDDDD"
        (line,) = ax.plot(path[:, entry], color=colour, linestyle=dashes, linewidth=1.4)
        line.set_zorder(2 if entry in named else 1)
        entries += [(line, names[entry])] * (entry in named)
    if path.shape[1] > MOST_NAMED:
        remark(ax, f"The {MOST_NAMED} entries with the largest final shares are named.")
    ax.set_xlim(0, market.parameters.tournament.generations)
    ax.set_ylim(bottom=0)
    finish(ax, "Generation", "Share of the population", entries)
