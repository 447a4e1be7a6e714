"""The look that all plots share."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = (":", "--", "-.", (0, (5, 1.5, 1, 1.5, 1, 1.5)))


def reference_style(place: int = 0) -> dict[str, Any]:
    """For the line of a theory. Each of the first few has dashes of its own."""
    return {"color": "#333333", "linestyle": DASHES[place % len(DASHES)], "linewidth": 1.2}


def new_axes() -> Axes:
    from matplotlib import pyplot  # chooses a backend, which the report does without

    return pyplot.subplots(figsize=(6.4, 4.6), layout="constrained")[1]


def finish(
    ax: Axes, x_label: str, y_label: str, entries: list[tuple[Artist, str]], title: str = ""
) -> None:
    """Label the axes and put the legend below them, where it covers no data."""
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E6E6E6", linewidth=0.6)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)
    longest = max(len(label) for _, label in entries)
    legend = ax.legend(
        [artist for artist, _ in entries],
        [""] * len(entries),
        title=title or None,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.17),
        ncols=2 if longest <= 26 else 1,
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
    # Set afterwards: users' names must not be read as mathematics, or hidden for a leading "_".
    legend.get_title().set_parse_math(False)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_parse_math(False)
        text.set_text(label)
