"""A measure over time, with a band across runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from acesim.core.measures import Measure
from acesim.plots.style import COLOURS, finish, reference_style

MOST_POINTS = 500


class SeriesOfCase(NamedTuple):
    name: str
    series: pd.DataFrame  # run, round and the measures
    references: Mapping[str, float]  # by the name of the theory


def across_runs(series: pd.DataFrame, measure: str) -> pd.DataFrame:
    """By round: the mean, and the 10th and 90th percentiles, of the runs that have a value.

    A long series is first averaged, run by run, over stretches of rounds.
    """
    rounds = series["round"].to_numpy()
    last = rounds.max()
    recorded = series["round"].iloc[0]
    step = recorded * -(-last // (recorded * MOST_POINTS))
    ends = np.minimum(-(-rounds // step) * step, last)
    by_run = series[measure].groupby([ends, series["run"].to_numpy()]).mean().unstack()
    low, high = by_run.quantile([0.1, 0.9], axis=1).to_numpy()
    return pd.DataFrame({"mean": by_run.mean(axis=1), "low": low, "high": high})


def plot_series(ax: Axes, measure: Measure, cases: Sequence[SeriesOfCase], title: str = "") -> None:
    """A line for each case. `title` heads the legend when there are several."""
    entries: list[tuple[Artist, str]] = []
    several = len(cases) > 1
    steps = set()
    for case, colour in zip(cases, COLOURS, strict=False):
        band = across_runs(case.series, measure.name)
        steps.add(band.index[0])
        marker = "o" if band["mean"].count() < 20 else None
        (line,) = ax.plot(band.index, band["mean"], color=colour, linewidth=1.4, marker=marker)
        ax.fill_between(band.index, band["low"], band["high"], color=colour, alpha=0.2, linewidth=0)
        entries.append((line, case.name if several else "Mean of the runs"))
    shade = Patch(color="#777777" if several else COLOURS[0], alpha=0.25, linewidth=0)
    entries.append((shade, "Middle 80% of the runs"))
    entries += _draw_references(ax, cases)
    if all(case.series[measure.name].isna().all() for case in cases):
        ax.text(0.5, 0.5, "Does not exist in any round", ha="center", transform=ax.transAxes)
        ax.set_yticks([])
    ax.set_xlim(0, max(case.series["round"].max() for case in cases) * 1.02)
    each = f"{max(steps):,} " if len(steps) == 1 else "several "
    x_label = "Round" if steps == {1} else f"Round (each point averages {each}rounds)"
    finish(ax, x_label, measure.label, entries, title if several else "")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))


def _draw_references(ax: Axes, cases: Sequence[SeriesOfCase]) -> list[tuple[Artist, str]]:
    """One line for a theory on which the cases agree, and otherwise one in each case's colour."""
    entries: list[tuple[Artist, str]] = []
    for place, theory in enumerate(dict.fromkeys(name for c in cases for name in c.references)):
        style, values = reference_style(place), [case.references.get(theory) for case in cases]
        shared = len(set(values)) == 1
        for value, colour in zip(values[:1] if shared else values, COLOURS, strict=False):
            if value is not None:
                ax.axhline(value, **style).set_color(style["color"] if shared else colour)
        entries.append((Line2D([], [], **style), theory))
    return entries
