"""A measure case by case, with intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from acesim.core.measures import Measure
from acesim.plots.style import COLOURS, finish, reference_style

LONGEST_NAME = 40


def plot_cases(
    ax: Axes,
    measure: Measure,
    names: Sequence[str],
    summary: pd.DataFrame,
    references: Sequence[Mapping[str, float]],
) -> None:
    """`summary` has a row for each name, with `mean` and `ci_high`; `references` an item."""
    rows = np.arange(len(names))
    means, margins = summary["mean"].to_numpy(), (summary["ci_high"] - summary["mean"]).to_numpy()
    ax.hlines(rows, means - margins, means + margins, color=COLOURS[0], linewidth=1.6)
    (dots,) = ax.plot(means, rows, "o", color=COLOURS[0], markersize=5)
    entries: list[tuple[Artist, str]] = [(dots, "Mean and 95% interval")]
    for place, theory in enumerate(dict.fromkeys(name for own in references for name in own)):
        values = np.repeat([own.get(theory, np.nan) for own in references], 3)
        ends = (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
        entries.append((ax.plot(values, ends, **reference_style(place))[0], theory))
    for row in rows[np.isnan(means)]:
        ax.text(0.02, row, "does not exist", va="center", transform=ax.get_yaxis_transform())
    finish(ax, measure.label, "", entries)
    short = [n if len(n) <= LONGEST_NAME else f"{n[: LONGEST_NAME - 1]}…" for n in names]
    ax.set_yticks(rows, short, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
