"""Turns the plots into frames. Axes, ticks and legends are drawn again only when they change."""

import base64
import io
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator
from PIL import Image

from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.measures import Measure
from acesim.core.outputs import Picture, loaded
from acesim.plots.captions import caption
from acesim.plots.fonts import NO_FONT, fit_fonts
from acesim.plots.pictures import find_picture
from acesim.plots.run import RunView
from acesim.plots.series import Course, plot_series
from acesim.plots.style import STRIP, say_within

INCHES, DOTS_PER_INCH = (4.15, 3.15), 115
LEAST_ROUNDS = 50
LONGEST_LABEL = 44  # in letters of the usual size, along the bottom of a frame

# Matplotlib is not safe across threads, and each tab has its own.
_DRAWING = threading.Lock()

Limits = tuple[float, float]


class Version(NamedTuple):
    """What there is to draw of one of the runs on the page."""

    view: RunView
    courses: dict[str, Course]


class Frame(NamedTuple):
    title: str
    help: str
    image: str  # a data address


def _steadied(held: Limits | None, wanted: Limits, room: float) -> Limits:
    """Limits only ever widen, and then with room to spare, so that the picture does not jump."""
    if held is None or wanted[0] > wanted[1]:
        return wanted
    spare = room * (max(held[1], wanted[1]) - min(held[0], wanted[0]))
    low = held[0] if wanted[0] >= held[0] else wanted[0] - spare
    return low, held[1] if wanted[1] <= held[1] else wanted[1] + spare


class Panel:
    def __init__(self, title: str, help: str, draw: Callable[..., None], over_time: bool) -> None:
        self.title, self.help, self._draw, self._over_time = title, help, draw, over_time
        self._figure = Figure(INCHES, dpi=DOTS_PER_INCH)
        self._canvas: Any = FigureCanvasAgg(self._figure)
        self._ax = self._figure.add_subplot()
        self._x: Limits | None = (0, LEAST_ROUNDS) if over_time else None
        self._y: Limits | None = None
        self._dressing: object = None
        self._layout: object = None

    def _data(self) -> list[Artist]:
        strips: list[Any] = [own for own in self._ax.child_axes if own.get_label() == STRIP]
        return [
            artist
            for ax in (self._ax, *strips)
            for artist in (*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts)
        ]

    def frame(self, versions: list[Version], length: int) -> Frame:
        """`length` is the scenario's, past which an axis of rounds leaves no room before time."""
        ax = self._ax
        for artist in self._data():
            artist.remove()
        ax.containers.clear()  # of bars, which would pile up
        ax.relim()
        ax.set_autoscale_on(True)
        self._draw(ax, versions)
        played = versions[0].view.has_played
        if empty := self._over_time and not played:
            say_within(ax, "Press ▶ or Step to begin")
        x = _steadied(self._x, ax.get_xlim(), 0.6 if self._over_time else 0.05)
        if self._over_time and versions[0].view.last_round <= length:
            x = x[0], min(x[1], max(1.02 * length, ax.get_xlim()[1]))
        y = _steadied(self._y, ax.get_ylim(), 0.08)
        if played:  # before the first round, the limits are only Matplotlib's guess
            self._x, self._y = x, y
        ax.set(xlim=x, ylim=y)
        if isinstance(ax.yaxis.get_major_locator(), AutoLocator):
            # Or the ticks would follow the layout, and could outgrow the room that it left them.
            ax.locator_params("y", nbins=6)

        data = sorted(self._data(), key=Artist.get_zorder)
        ticks = [tick for tick in ax.get_yticks() if min(y) <= tick <= max(y)]
        labels = ax.yaxis.get_major_formatter().format_ticks(ticks)
        layout = (
            tuple(labels) if y[0] > y[1] else (),
            {(len(label), "−" in label) for label in labels},
            empty,
            ax.get_legend(),
            [len(f"{max(own.get_ylim(), key=abs):.0f}") for own in ax.child_axes],
        )
        inner = [(own, own.get_ylim()) for own in ax.child_axes]
        if (dressing := (x, y, ax.get_xlabel(), inner, layout)) != self._dressing:
            for artist in data:
                artist.set_visible(False)
            ax.xaxis.label.set_fontsize(
                10 * LONGEST_LABEL / max(len(ax.get_xlabel()), LONGEST_LABEL)
            )
            ax.tick_params(left=not empty, labelleft=not empty)
            self._figure.set_layout_engine("constrained" if layout != self._layout else "none")
            self._has_fonts = fit_fonts(self._figure)
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(self._figure.bbox)
            self._dressing, self._layout = dressing, layout
        self._canvas.restore_region(self._background)
        for artist in data:
            artist.set_visible(True)
            ax.draw_artist(artist)
        words = caption(self.help, ax) + f" {NO_FONT}" * (not self._has_fonts)
        return Frame(self.title, words, _data_address(np.asarray(self._canvas.buffer_rgba())))


def _data_address(pixels: Any) -> str:
    """As JPEG, because PNG would take a third of a frame's time."""
    file = io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, "jpeg", quality=90, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _draw_measure(measure: Measure, ax: Axes, versions: list[Version]) -> None:
    plot_series(ax, measure, [version.courses[measure.name] for version in versions])


def _draw_version(picture: Picture, version: int, ax: Axes, versions: list[Version]) -> None:
    loaded(picture.draw)(ax, versions[version].view)


def _panels_of(picture: Picture, names: list[str]) -> Iterator[Panel]:
    for version, name in enumerate(names):
        title = f"{picture.title} · {name}" if len(names) > 1 else picture.title
        yield Panel(
            title, picture.help, partial(_draw_version, picture, version), picture.over_time
        )


class Board:
    """A market's pictures. Versions share a measure's plot, and have the others side by side."""

    def __init__(self, market: Market, case: Case, names: list[str]) -> None:
        measures = {measure.name: measure.in_units(case.unit_names) for measure in market.measures}
        traders = [trader.name for trader in market.traders]
        self._panels: list[Panel] = []
        self._length = case.rounds
        pairs: list[list[Panel]] = []
        shared: list[Panel] = []
        for what in case.pictures(market):
            if measure := measures.get(what):
                draw = partial(_draw_measure, measure)
                shared.append(Panel(measure.words, measure.help, draw, over_time=True))
                self._panels.append(shared[-1])
            elif picture := find_picture(what, market.outputs, traders):
                pairs.append(list(_panels_of(picture, names)))
                self._panels += pairs[-1]
        if len(names) > 1:
            # Rows of three: A, B, and a plot that they share.
            rows = [[*pair, *shared[row : row + 1]] for row, pair in enumerate(pairs)]
            self._panels = [panel for row in rows for panel in row] + shared[len(pairs) :]

    def frames(self, versions: list[Version]) -> list[Frame]:
        with _DRAWING:
            return [panel.frame(versions, self._length) for panel in self._panels]
