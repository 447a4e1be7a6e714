"""The look that all plots share. Users' text is never read as mathematics."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.ticker import NullFormatter, ScalarFormatter

from acesim.base.arrays import Floats

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = (":", "--", "-.", (0, (5, 1.5, 1, 1.5, 1, 1.5)))
USUAL_THEORIES = {"Competitive": 0, "Nash": 1, "Mixed Nash": 1, "Collusive": 2, "Monopoly": 2}
LONGEST_NAME = 32
# Values above 0 that span this factor, and crowd at the low end, get a logarithmic axis.
WIDE = 20
OVER_LINES = {"facecolor": "white", "edgecolor": "none", "pad": 2}

Style = dict[str, Any]
Entries = list[tuple[Artist, str]]


def reference_style(theory: str, place: int = 0) -> Style:
    """For the line of a theory: the usual ones keep their dashes from plot to plot."""
    dashes = DASHES[USUAL_THEORIES.get(theory.partition(",")[0], place) % len(DASHES)]
    is_an_end = theory.endswith((", low", ", high"))  # of a range of equilibria
    return {"color": "#999999" if is_an_end else "#333333", "linestyle": dashes, "linewidth": 1.2}


def new_axes() -> Axes:
    from matplotlib import pyplot  # chooses a backend, which the report does without

    return pyplot.subplots(figsize=(6.4, 4.6), layout="constrained")[1]


def shortened(name: str, longest: int = LONGEST_NAME) -> str:
    """Cut in the middle, since names often differ only at an end."""
    half = (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"


def name_ticks(axis: Any, names: Sequence[str], most: int, longest: int = LONGEST_NAME) -> None:
    """Name the places 0, 1, ... along an axis; of more than `most`, every few."""
    places = range(0, len(names), -(-len(names) // most))
    labels = [shortened(names[place], longest) for place in places]
    if getattr(axis.get_major_formatter(), "names", None) != labels:
        axis.set_ticks(places, labels, parse_math=False)
        axis.get_major_formatter().names = labels


def is_logarithmic(values: Floats) -> bool:
    return bool(0 < values.min() * WIDE <= values.max() and np.median(values) < values.max() / 3)


def fit_axis(ax: Axes, which: Literal["x", "y"], values: Floats) -> None:
    """To the values of a swept key."""
    if is_logarithmic(values):
        ax.set(**{f"{which}scale": "log"})
        axis = getattr(ax, f"{which}axis")
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    elif (values % 1 == 0).all():
        ax.locator_params(which, integer=True)


def colour_bar(ax: Axes, colours: Colormap, norm: Normalize, label: str) -> None:
    """Beside the Axes, unless they have one from an earlier frame."""
    if not ax.child_axes:
        room = ax.inset_axes((1.03, 0, 0.035, 1))
        bar = ax.figure.colorbar(ScalarMappable(norm, colours), cax=room)
        bar.set_label(label, parse_math=False, fontsize="small")
        room.tick_params(labelsize="small")


def say_within(ax: Axes, words: str) -> None:
    ax.text(0.5, 0.62, words, ha="center", color="#555555", bbox=OVER_LINES, transform=ax.transAxes)


def finish(
    ax: Axes, x_label: str, y_label: str, entries: Entries, title: str = "", grid: bool = True
) -> None:
    """Label the axes and put the legend below them, where it covers no data."""
    labels = [shortened(label, 2 * LONGEST_NAME) for _, label in entries]
    shown = [text.get_text() for text in legend.get_texts()] if (legend := ax.get_legend()) else []
    if (ax.get_xlabel(), ax.get_ylabel(), shown) == (x_label, y_label, labels):
        return  # a live frame, whose dressing is that of the one before
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(color="#E6E6E6", linewidth=0.6)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)
    if legend:
        legend.remove()
    if not entries:
        return
    longest = max(map(len, labels))
    legend = ax.legend(
        [artist for artist, _ in entries],
        [""] * len(entries),
        title=shortened(title, 2 * LONGEST_NAME) or None,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.7,
        borderpad=0,
        columnspacing=1.2,
        labelspacing=0.3,
        ncols=3 if longest <= 11 else 2 if longest <= 24 else 1,
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
    # Set afterwards, or a name with a leading "_" would be hidden.
    legend.get_title().set_parse_math(False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_parse_math(False)
        text.set_text(label)
