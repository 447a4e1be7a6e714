"""A judgement's differences: a row for each rule, grouped by variation."""

import pandas as pd
from matplotlib.axes import Axes

from acesim.plots.style import COLOURS, Entries, finish, new_axes, shortened

# Only an equilibrium's mark is filled, so that it stands out in grey too.
MARKS = {
    "equilibrium": ("o", COLOURS[0]),
    "stuck": ("s", COLOURS[1]),
    "cycling": ("D", COLOURS[2]),
    "drifting": (">", COLOURS[3]),
    "noisy": ("^", COLOURS[4]),
}
OTHER_MARK = ("o", COLOURS[7])
GAP = 1.5  # between groups, in rows


def plot_differences(ax: Axes | None, table: pd.DataFrame, label: str) -> Axes:
    """`table` has the columns of judgement.csv."""
    groups, names = pd.factorize(table["variation"])
    if ax is None:
        ax = new_axes()
        ax.figure.set_size_inches(7, 2 + 0.15 * (len(table) + GAP * len(names)))  # type: ignore[union-attr]
    table = table.assign(group=groups).sort_values("group", kind="stable", ignore_index=True)
    table["row"] = table.index + GAP * (table["group"] + 1)
    ax.axvline(0, color="#333333", linewidth=1)
    entries: Entries = []
    for ending in sorted(set(table["ending"]), key=lambda own: (own != "equilibrium", own)):
        own, (marker, colour) = table[table["ending"] == ending], MARKS.get(ending, OTHER_MARK)
        ax.hlines(own["row"], own["ci_low"], own["ci_high"], color=colour, linewidth=1.4)
        face = colour if ending == "equilibrium" else "white"
        marks = ax.plot(own["difference"], own["row"], marker, color=colour, mfc=face, markersize=5)
        entries.append((marks[0], ending))
    finish(ax, label, "", entries)
    tops = table.groupby("group")["row"].min() - 1
    words = [shortened(name) for name in (*names, *table["rule"])]
    ax.set_yticks([*tops, *table["row"]], words, parse_math=False, fontsize="small")
    for text in ax.get_yticklabels()[: len(names)]:
        text.set_fontweight("bold")
    ax.tick_params("y", length=0)
    ax.grid(False, axis="y")
    for top in tops[1:]:
        ax.axhline(top - 0.75, color="#CCCCCC", linewidth=0.6)
    ax.locator_params("x", nbins=5)
    ax.set_ylim(table["row"].max() + 1, -0.3)
    return ax
