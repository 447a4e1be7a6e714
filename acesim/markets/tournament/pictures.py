"""A tournament's ranking, matches and shares, over all the runs at hand."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from acesim.base.arrays import Floats
from acesim.base.estimate import Estimate
from acesim.core.measures import Measure
from acesim.markets.tournament.market import RoundRobin
from acesim.plots.cases import plot_dots, plot_grid
from acesim.plots.run import RunView
from acesim.plots.style import COLOURS, Entries, finish, say_within

SCORE = Measure("score", unit="per round")
MOST_NAMED = 12
NOT_YET = "No match has been played"


def _table(run: RunView) -> tuple[list[str], Floats]:
    market: RoundRobin = run.market
    return market.names, market.match_table(run.case.profits())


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
    estimates = [Estimate.of(own) for own in np.nanmean(table, axis=1)]
    plot_dots(ax, SCORE, names, pd.DataFrame(estimates), [])


def plot_matches(ax: Axes, run: RunView) -> None:
    names, table = _ranked(run)
    numbered = [f"{name}  {number}" for number, name in enumerate(names, start=1)]
    columns = ("Opponent", [str(number + 1) for number in range(len(names))])
    summary = pd.DataFrame({"mean": table.mean(axis=2).ravel(), "margin": np.nan})
    low, high = run.market.payoff_bounds()
    limits = (float(np.min(low)), float(np.max(high)))
    plot_grid(ax, SCORE.label, ("", numbered), columns, summary, _briefly, limits)


def _briefly(mean: float, margin: float) -> str:
    return "" if np.isnan(mean) else f"{mean:.3g}"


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
    ax.set_xlim(0, market.parameters.tournament.generations)
    ax.set_ylim(bottom=0)
    finish(ax, "Generation", "Share of the population", entries)
