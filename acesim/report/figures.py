"""Chooses a report's figures, and saves each as SVG and PNG."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from acesim.core.measures import Measure
from acesim.core.outputs import Picture
from acesim.plots.pictures import find_picture
from acesim.results.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_COMPARED, MOST_CURVES = 6, 8
CASES_IN_ONE_PLOT, CASES_OVER_TIME, CASES_IN_DETAIL = 4, 12, 4
LONGEST_CASE = 100  # letters, in a title
RUNS_LOOKED_AT = 100
# Of the Axes, in inches. The figure is as much larger as its labels need.
SIZE = (3.0, 2.3)
DOTS_PER_INCH = 200
MISSING_LETTER = r"Glyph \d+ .*missing from|Matplotlib currently does not support"

Scale = tuple[float, float] | None


@dataclass
class Drawing:
    """A figure that is yet to be drawn. `draw` adds its Axes, in a figure of `size` inches.

    Saving it adds to `help` what is true of this drawing in particular.
    """

    title: str
    help: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = SIZE

    def save(self, folder: Path, number: int) -> str:
        """Returns the name of the files, without a suffix."""
        import matplotlib
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        from acesim.plots.captions import caption
        from acesim.plots.fonts import NO_FONT, fit_fonts

        figure = Figure(self.size, dpi=DOTS_PER_INCH)
        canvas = FigureCanvasAgg(figure)
        # A file is named after a case's number, but not after its values.
        words = re.findall(r"[a-z0-9]+", re.sub(r"(, case \d+) \(.*", r"\1", self.title).lower())
        name = "-".join([f"{number:02}", *words])[:80]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", MISSING_LETTER)  # the caption says so, and only once
            self.draw(figure)
            has_fonts = fit_fonts(figure)
            # Found once: "tight" would draw the figure twice for each format.
            edges = figure.get_tightbbox(canvas.get_renderer()).padded(0.06)  # type: ignore[no-untyped-call]
            # Text that is left as text is drawn by the reader's browser, which may have the font.
            letters = "path" if has_fonts else "none"
            with matplotlib.rc_context({"svg.hashsalt": "acesim", "svg.fonttype": letters}):
                figure.savefig(folder / f"{name}.svg", bbox_inches=edges, metadata={"Date": None})
            figure.savefig(
                folder / f"{name}.png", bbox_inches=edges, pil_kwargs={"compress_level": 2}
            )
        self.help = caption(self.help, *figure.axes) + f" {NO_FONT}" * (not has_fonts)
        return name


def filling(plot: Callable[..., object], figure: "Figure") -> None:
    plot(ax=figure.add_axes((0, 0, 1, 1)))


def telling_cases(results: Results, cases: Sequence[int], most: int) -> list[int]:
    """At most so many of these cases, in order: a typical one, and those that differ most from it.

    Cases in which somebody learns come before any other.
    """
    if len(cases) <= most:
        return list(cases)
    headlines = [name for name, each in results.run_measures.items() if each.headline]
    means = results.summary.pivot(index="case", columns="measure", values="mean")
    means = means.loc[list(cases), [name for name in headlines if _varies(means[name])]]
    outcomes = ((means - means.mean()) / means.std()).fillna(0).to_numpy()
    # Where outcomes are alike, cases from all over the sweep.
    outcomes = np.column_stack([outcomes, np.linspace(-1e-3, 1e-3, len(cases))])
    learns = np.array([_has_learners(results, case) for case in cases])
    typical = np.median(outcomes[learns | ~learns.any()], axis=0)
    merits, chosen = -np.linalg.norm(outcomes - typical, axis=1), []
    nearest = np.full(len(cases), np.inf)
    for _ in range(most):
        chosen.append(next(at for at in np.lexsort((-merits, ~learns)) if at not in chosen))
        distances = np.linalg.norm(outcomes - outcomes[chosen[-1]], axis=1)
        merits = nearest = np.minimum(nearest, distances)
    return [cases[at] for at in sorted(chosen)]


def _has_learners(results: Results, case: int) -> bool:
    entry = results.manifest["cases"][case]
    return any(entry["learners"]) or "trader_classes" in entry  # a user's agents may learn


def _varies(values: pd.Series) -> bool:
    from acesim.plots.scales import is_flat

    return bool(values.notna().any()) and not is_flat(values.min(), values.max())


def title_by_case(measure: Measure) -> str:
    return f"{measure.words} by case"


def comparisons(results: Results) -> Iterator[Drawing]:
    """The headline measures across a sweep, of those that differ."""
    from acesim.results.sweep_layout import layout_of

    if not results.axes or (results.manifest["sampled"] and len(results.axes) > 1):
        return
    varies = results.summary.groupby("measure")["mean"].apply(_varies)
    names = [name for name, each in results.run_measures.items() if each.headline and varies[name]]
    # Efficiency and market power are the usual question, so they lead.
    names.sort(key=lambda name: name != "efficiency" and not name.endswith("market_power"))
    for name in names[:MOST_COMPARED]:
        measure = results.run_measures[name]
        draw = partial(filling, partial(results.plot_cases, name))
        size = layout_of(results, name).size
        yield Drawing(title_by_case(measure), measure.help, draw, size)


def _is_constant(results: Results, name: str, cases: Sequence[int]) -> bool:
    """Whether it has one value in every round of these cases, as in a game of constant sum."""
    summary = results.summary
    own = summary[(summary["measure"] == name) & summary["case"].isin(cases)]
    # The summary rules out most measures, which saves reading the series.
    if _varies(pd.concat([own["mean"], own["mean"] + own["sd"]])):
        return False
    series = (results.of_case("series", case, RUNS_LOOKED_AT)[name] for case in cases)
    return not any(_varies(values) or values.isna().any() for values in series)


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


def _in_plots(results: Results, cases: Sequence[int]) -> list[list[int]]:
    """Where several plots are needed anyway, short runs are not squeezed beside long ones."""
    lengths = np.array([results.manifest["cases"][case]["scenario"]["rounds"] for case in cases])
    if len(set(lengths)) > -(-len(cases) // CASES_IN_ONE_PLOT):
        lengths[:] = 0
    groups = (np.array(cases)[lengths == own] for own in dict.fromkeys(lengths))
    parts = (np.array_split(own, -(-len(own) // CASES_IN_ONE_PLOT)) for own in groups)
    return [part.tolist() for own in parts for part in own]


def over_time(results: Results, cases: Sequence[int], most: int | None = None) -> Iterator[Drawing]:
    """A few cases to a plot. With many cases, only the market's first two measures."""
    pictures = results.manifest["cases"][cases[0]]["pictures"]
    measured = set(results.summary.query("n > 0")["measure"])
    names = [name for name in pictures if name in results.measures and name in measured]
    names = [name for name in names if not _is_constant(results, name, cases)] or names[:1]
    plots = len(parts := _in_plots(results, cases))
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
            yield Drawing(f"{measure.words} over time{which}", measure.help, draw)


def of_first_run(results: Results, case: int, most: int | None = None) -> Iterator[Drawing]:
    """None if the market is a plug-in that has not been loaded."""
    from acesim.results.sweep_layout import case_in_words

    entry, own = results.manifest["cases"][case], results.outputs(Picture, case)
    if not results.can_build(case):
        return
    over_cases = (*results.measures, *(name for name in own if own[name].draw_cases))
    left_out = (*over_cases, *["probabilities"] * (not _has_learners(results, case)))
    which = f", case {case}" * (len(results.cases) > 1)
    if 0 < len(values := case_in_words(results, case)) <= LONGEST_CASE:
        which += f" ({values})"
    for name in [name for name in entry["pictures"] if name not in left_out][:most]:
        if picture := find_picture(name, own.values(), entry["traders"]["trader"]):
            draw = partial(filling, partial(results.plot, name, case))
            yield Drawing(f"{picture.title}{which}", picture.help, draw)
