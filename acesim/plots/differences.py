"""Paired differences with their intervals: a row for each, in groups."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from acesim.plots.scales import briefly, is_flat
from acesim.plots.style import COLOURS, LONGEST_NAME, Entries, Style, finish, new_axes, shortened

# Only an equilibrium's mark is filled, so that it stands out in grey too.
MARKS = {
    "equilibrium": ("o", COLOURS[0]),
    "stuck": ("s", COLOURS[1]),
    "cycling": ("D", COLOURS[2]),
    "drifting": (">", COLOURS[3]),
    "noisy": ("^", COLOURS[4]),
}
OTHER_MARK = ("o", "#555555")
GAP = 1.5  # between groups, in rows
ROW_HEIGHT = 0.19  # inches


def height_of(table: pd.DataFrame) -> float:
    """Of Axes with room for every row, in inches."""
    return ROW_HEIGHT * (_with_rows(table)["row"].max() + 1.5)


def _with_rows(table: pd.DataFrame) -> pd.DataFrame:
    """In the order of the groups. One with no name has no heading."""
    groups, names = pd.factorize(table["variation"])
    above = np.cumsum([GAP * bool(name) for name in names])
    table = table.assign(group=groups).sort_values("group", kind="stable", ignore_index=True)
    return table.assign(row=table.index + above[table["group"]])


def plot_differences(ax: Axes | None, table: pd.DataFrame, label: str) -> Axes:
    """`table` has these columns of judgement.csv: `variation` heads a group, `rule` names a row,
    and `difference`, `ci_low`, `ci_high` and `ending` are drawn."""
    if ax is None:
        ax = new_axes(8, 1.5 + height_of(table))
    table = _with_rows(table)
    ax.axvline(0, color="#333333", linewidth=1)
    ax.update_datalim([(0, 0)])
    entries: Entries = []
    for ending in sorted(set(table["ending"]), key=lambda own: (own != "equilibrium", own)):
        own, (marker, colour) = table[table["ending"] == ending], MARKS.get(ending, OTHER_MARK)
        face = colour if ending == "equilibrium" else "white"
        # The caps of an interval show even where it is narrower than its mark.
        ax.hlines(own["row"], own["ci_low"], own["ci_high"], color=colour, linewidth=1.4)
        ax.plot(own[["ci_low", "ci_high"]], own["row"], "|", color=colour, markersize=8)
        marks = ax.plot(own["difference"], own["row"], marker, color=colour, mfc=face, markersize=5)
        entries.append((marks[0], ending.replace("-", " ")))
    style: Style = {"va": "center", "fontsize": "small", "transform": ax.get_yaxis_transform()}
    usual = (table["ci_high"] - table["ci_low"]).quantile(0.5)  # median warns if all are missing
    for row, difference, low, high in (
        table[["row", "difference", "ci_low", "ci_high"]].to_numpy(float).tolist()
    ):
        ax.text(1.03, row, _amount(difference, low, high, usual), **style)
    tops = table[table["variation"] != ""].groupby("variation", sort=False)["row"].min() - 1
    words = [shortened(str(name), LONGEST_NAME + 10) for name in (*tops.index, *table["rule"])]
    ax.set_yticks([*tops, *table["row"]], words, parse_math=False, fontsize="small")
    for text in ax.get_yticklabels()[: len(tops)]:
        text.set_fontweight("bold")
    ax.margins(x=0.08)
    finish(ax, label, "", entries, "How the less settled of the two ended")
    ax.tick_params("y", length=0)
    ax.grid(False, axis="y")
    ax.spines["left"].set_visible(False)
    for top in tops[tops > GAP]:
        ax.axhline(top - 0.75, color="#CCCCCC", linewidth=0.6)
    ax.set_ylim(table["row"].max() + 0.75, -0.75 if tops.empty else -0.3)
    return ax


def _amount(difference: float, low: float, high: float, usual: float) -> str:
    """As "+2.97 (2.41 to 3.53)", with the decimals that suit an interval of `usual` width."""
    if np.isnan(difference):
        return "no value"
    if np.isnan(high - low) or is_flat(low, high):
        return "+" * bool(difference > 0 and not is_flat(0, difference)) + briefly(difference)
    # A much narrower interval still gets one digit of its own.
    margin = min(usual or high - low, 10 * (high - low)) / 2
    decimals = max(0, 1 - int(np.floor(np.log10(margin))))
    words = f"{difference:+z,.{decimals}f} ({low:z,.{decimals}f} to {high:z,.{decimals}f})"
    return words.replace("-", "−")
