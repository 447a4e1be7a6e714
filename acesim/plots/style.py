"""The look that all plots share. Users' text is never read as mathematics."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from acesim.base.arrays import Floats
from acesim.plots.captions import remark
from acesim.plots.fonts import fit_fonts
from acesim.plots.scales import hide_rounding, write_plainly

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = (":", "--", "-.", (0, (5, 1.5, 1, 1.5, 1, 1.5)))
USUAL_THEORIES = {"Competitive": 0, "Nash": 1, "Mixed Nash": 1, "Collusive": 2, "Monopoly": 2}
RANGE_ENDS = (", low", ", high")  # of a range of equilibria
LONGEST_NAME = 32
# In points, a row with a name; and in letters, a line of a legend and one of its marks.
ROW, LEGEND_WIDTH, MARK_WIDTH = 11.5, 60, 7
GREY = "#999999"
STRIP = "strip"  # the label of inner Axes that hold data, as a colour bar does not
OVER_LINES = {"facecolor": "white", "edgecolor": "none", "pad": 2}

Style = dict[str, Any]
Entries = list[tuple[Artist, str]]


def reference_style(theory: str, place: int = 0) -> Style:
    """For the line of a theory: the usual ones keep their dashes from plot to plot."""
    dashes = DASHES[USUAL_THEORIES.get(theory.partition(",")[0], place) % len(DASHES)]
    is_an_end = theory.endswith(RANGE_ENDS)
    return {"color": GREY if is_an_end else "#333333", "linestyle": dashes, "linewidth": 1.2}


def new_axes(width: float = 6.4, height: float = 4.6) -> Axes:
    from matplotlib import pyplot  # chooses a backend, which the report does without

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def width_of(words: str) -> int:
    """In Latin letters. A Chinese or Japanese one is as wide as two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in words)


def shortened(name: str, longest: int = LONGEST_NAME) -> str:
    """Cut in the middle, since names often differ only at an end."""
    if (width := width_of(name)) <= longest:
        return name
    half = max(1, (longest - 1) * len(name) // (2 * width))
    return f"{name[:half]}…{name[-half:]}"


def size_of(ax: Axes) -> tuple[float, float]:
    """Its width and height, in points."""
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def name_ticks(axis: Any, names: Sequence[str], most: int, longest: int = LONGEST_NAME) -> None:
    """Name the places 0, 1, ... along an axis; of more than `most`, every few."""
    places = range(0, len(names), -(-len(names) // max(most, 1)))
    labels = [shortened(names[place], longest) for place in places]
    if getattr(axis.get_major_formatter(), "names", None) != (places, labels):
        axis.set_ticks(places, labels, parse_math=False)
        axis.get_major_formatter().names = places, labels
        fit_fonts(axis)
    if places.step > 1:
        kind = "row" if axis.axis_name == "y" else "column"
        remark(axis.axes, f"One {kind} in {places.step:,} is named.")


def name_rows(ax: Axes, names: Sequence[str], longest: int = LONGEST_NAME) -> None:
    """From the top down, as many as there is room for."""
    name_ticks(ax.yaxis, names, int(size_of(ax)[1] / ROW), longest)
    ax.tick_params("y", labelsize="small")
    ax.set_ylim(len(names) - 0.5, -0.5)


def colour_bar(
    ax: Axes, colours: Colormap, norm: Normalize, label: str, extend: str = "neither"
) -> None:
    """Beside the Axes, unless they have the same from an earlier frame."""
    scale = f"{norm.vmin} {norm.vmax} {extend}"
    for earlier in [own for own in ax.child_axes if own.get_label() != scale]:
        earlier.remove()
    if not ax.child_axes:
        room = ax.inset_axes((1.03, 0, 0.035, 1), label=scale)
        ax.figure.colorbar(ScalarMappable(norm, colours), cax=room, extend=extend)
        room.tick_params(labelsize="small")
        write_plainly(room.yaxis)
    bar: Any = ax.child_axes[0]
    bar.set_ylabel(label, parse_math=False, fontsize="small")


def strip_above(ax: Axes, label: str) -> Axes:
    """Lower Axes on top of these, for another quantity; or those of an earlier frame."""
    if not ax.child_axes:
        # In inches: with a height that followed theirs, a constrained layout would not settle.
        upwards = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
        place = blended_transform_factory(ax.transAxes, upwards)
        strip = ax.inset_axes((0, 0.14, 1, 0.8), transform=place, label=STRIP)
        strip.spines[["top", "right"]].set_visible(False)
        strip.tick_params(bottom=False, labelbottom=False)
        strip.locator_params("y", nbins=4, steps=[1, 2, 5, 10])
        strip.grid(axis="y", color="#E6E6E6", linewidth=0.6)
        strip.set_axisbelow(True)
        write_plainly(strip.yaxis)
        strip.set_title(label, loc="left", fontsize="medium", pad=4, parse_math=False)
    found: Any = ax.child_axes[0]
    return found


def head(ax: Axes, words: str) -> None:
    """A line above the plot, for what must stay with it where there is no caption."""
    if words:
        ax.set_title(words, fontsize="small", parse_math=False)


def write_on(ax: Axes, x: float, y: float, words: str, fill: Floats, size: float) -> None:
    """In the middle of a cell of that colour."""
    colour = "white" if np.dot(fill[:3], (0.3, 0.59, 0.11)) < 0.53 else "black"
    ax.text(x, y, words, ha="center", va="center", fontsize=size, color=colour)


def say_within(ax: Axes, words: str) -> None:
    ax.text(0.5, 0.62, words, ha="center", color="#555555", bbox=OVER_LINES, transform=ax.transAxes)


def finish(
    ax: Axes, x_label: str, y_label: str, entries: Entries, title: str = "", grid: bool = True
) -> None:
    """Label the axes and put the legend below them, where it covers no data."""
    hide_rounding(ax)
    labels = [shortened(label, 2 * LONGEST_NAME) for _, label in entries]
    shown = [text.get_text() for text in legend.get_texts()] if (legend := ax.get_legend()) else []
    if (ax.get_xlabel(), ax.get_ylabel(), shown) == (x_label, y_label, labels) != ("", "", []):
        return  # a live frame, whose dressing is that of the one before
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(color="#E6E6E6", linewidth=0.6)
    ax.set_axisbelow(True)
    write_plainly(ax.xaxis)
    write_plainly(ax.yaxis)
    if legend:
        legend.remove()
    if entries:
        _add_legend(ax, [artist for artist, _ in entries], labels, title)
    fit_fonts(ax)


def _columns(labels: list[str]) -> int:
    """The most that fit side by side. Matplotlib fills them one after the other."""
    widths = [MARK_WIDTH + width_of(label) for label in labels]
    for count in (3, 2):
        columns = np.array_split(widths, count)
        if sum(own.max(initial=0) for own in columns) <= LEGEND_WIDTH:
            return count
    return 1


def _add_legend(ax: Axes, marks: list[Artist], labels: list[str], title: str) -> None:
    legend = ax.legend(
        marks,
        [""] * len(marks),
        title=shortened(title, 2 * LONGEST_NAME) or None,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.7 if ax.axison else 0.3,
        borderpad=0,
        columnspacing=1.2,
        labelspacing=0.3,
        ncols=_columns(labels),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
    # Set afterwards, or a name with a leading "_" would be hidden.
    legend.get_title().set_parse_math(False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_parse_math(False)
        text.set_text(label)
