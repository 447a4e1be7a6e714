"""Chooses a report's figures, and saves each as SVG and PNG."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acesim.core.outputs import Picture
from acesim.plots.pictures import find_picture
from acesim.results.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_COMPARED, MOST_CURVES = 6, 8
CASES_IN_ONE_PLOT, CASES_OVER_TIME, CASES_IN_DETAIL = 4, 12, 4
# Of the Axes, in inches. The figure is as much larger as its labels need.
SIZE = (3.0, 2.3)
DOTS_PER_INCH = 200

Scale = tuple[float, float] | None


@dataclass(frozen=True)
class Drawing:
    """A figure that is yet to be drawn. `draw` adds its Axes, in a figure of `size` inches."""

    title: str
    help: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = SIZE

    def save(self, folder: Path, number: int) -> str:
        """Returns the name of the files, without a suffix."""
        import matplotlib
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        figure = Figure(self.size, dpi=DOTS_PER_INCH)
        canvas = FigureCanvasAgg(figure)
        self.draw(figure)
        # Found once: "tight" would draw the figure twice for each format.
        edges = figure.get_tightbbox(canvas.get_renderer()).padded(0.06)  # type: ignore[no-untyped-call]
        words = re.findall(r"[a-z0-9]+", self.title.lower())
        name = "-".join([f"{number:02}", *words])[:80]
        with matplotlib.rc_context({"svg.hashsalt": "acesim"}):
            figure.savefig(folder / f"{name}.svg", bbox_inches=edges, metadata={"Date": None})
        figure.savefig(folder / f"{name}.png", bbox_inches=edges, pil_kwargs={"compress_level": 2})
        return name


def filling(plot: Callable[..., object], figure: "Figure") -> None:
    plot(ax=figure.add_axes((0, 0, 1, 1)))


def comparisons(results: Results) -> Iterator[Drawing]:
    """The headline measures across a sweep, of those that differ."""
    if not results.axes or (results.manifest["sampled"] and len(results.axes) > 1):
        return
    means = results.summary.groupby("measure")["mean"]
    varies = means.max() - means.min() > 1e-9 * means.max().abs()
    names = [name for name, each in results.run_measures.items() if each.headline and varies[name]]
    # Efficiency and market power are the usual question, so they lead.
    names.sort(key=lambda name: name != "efficiency" and not name.endswith("market_power"))
    columns = results.cases[results.axes[-1]].nunique()
    rows = len(results.cases) // (columns if len(results.axes) > 1 else 1)
    height = max(SIZE[1], min(4.0, rows * (0.36 if len(results.axes) > 1 else 0.2)))
    for name in names[:MOST_COMPARED]:
        measure = results.run_measures[name]
        draw = partial(filling, partial(results.plot_cases, name))
        is_line = len(results.axes) == 1 and results.cases[results.axes[0]].dtype.kind in "iuf"
        size = SIZE if is_line else (SIZE[0], height)
        yield Drawing(f"{measure.words} by case", f"{measure.help}.", draw, size)


def _common_scale(results: Results, name: str, parts: list[list[int]]) -> Scale:
    """Plots that stand side by side would mislead, each on a scale of its own."""
    from matplotlib.figure import Figure

    if len(parts) < 2:
        return None
    ends = [results.plot(name, shown, Figure().add_subplot()).get_ylim() for shown in parts]
    return np.min(ends), np.max(ends)


def _on_one_scale(
    plot: Callable[..., "Axes"], scale: Callable[[], Scale], figure: "Figure"
) -> None:
    plot(ax=figure.add_axes((0, 0, 1, 1))).set_ylim(scale())


def over_time(results: Results, cases: Sequence[int], most: int | None = None) -> Iterator[Drawing]:
    """A few cases to a plot. With many cases, only the market's first two measures."""
    pictures = results.manifest["cases"][cases[0]]["pictures"]
    measured = set(results.summary.query("n > 0")["measure"])
    names = [name for name in pictures if name in results.measures and name in measured]
    plots = -(-len(cases) // CASES_IN_ONE_PLOT)
    parts = [own.tolist() for own in np.array_split(cases, plots)]
    own = results.outputs(Picture, cases[0])
    for picture in (own[name] for name in pictures if name in own and own[name].draw_cases):
        draw = partial(filling, partial(results.plot, picture.name, list(cases[:MOST_CURVES])))
        yield Drawing(picture.title, picture.help, draw)
    for name in names[: most or (None if plots == 1 else 2)]:
        measure = results.measures[name]
        scale = cache(partial(_common_scale, results, name, parts))
        for shown in parts:
            which = f", cases {', '.join(map(str, shown))}" if plots > 1 else ""
            draw = partial(_on_one_scale, partial(results.plot, name, shown), scale)
            yield Drawing(f"{measure.words} over time{which}", f"{measure.help}.", draw)


def of_first_run(results: Results, case: int, most: int | None = None) -> Iterator[Drawing]:
    """None if the market is a plug-in that has not been loaded."""
    entry, own = results.manifest["cases"][case], results.outputs(Picture, case)
    if not results.can_build(case):
        return
    over_cases = (*results.measures, *(name for name in own if own[name].draw_cases))
    for name in [name for name in entry["pictures"] if name not in over_cases][:most]:
        if picture := find_picture(name, own.values(), entry["traders"]["trader"]):
            which = f", case {case}" if len(results.cases) > 1 else ""
            draw = partial(filling, partial(results.plot, name, case))
            yield Drawing(f"{picture.title}{which}", picture.help, draw)
