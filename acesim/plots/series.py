"""Measures over time."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from acesim.base.arrays import Bools, Floats, Integers
from acesim.cases.terms import TermsByRound
from acesim.core.measures import Measure
from acesim.inputs.calendar import Calendar
from acesim.plots.captions import remark
from acesim.plots.dates import date_axis
from acesim.plots.run import of_measure
from acesim.plots.scales import SpacedTicks, briefly, is_flat
from acesim.plots.stretches import band_of, mean_of
from acesim.plots.style import COLOURS, Entries, Style, finish, reference_style, say_within

MOST_POINTS = 500
MOST_BANDS = 4
OWN_BENCHMARKS = "A benchmark that differs by case has the colour of its case."
SUMMARY: Style = {"marker": "D", "markeredgecolor": "black", "linestyle": "", "clip_on": False}


class Course(NamedTuple):
    """One line: a measure by round, with a band that holds the middle 80% of what it averages."""

    name: str
    rounds: Integers
    values: Floats
    references: Mapping[str, float]  # by the name of the theory
    band: Floats | None = None  # [low or high, rounds]
    steps: Sequence[tuple[int, Mapping[str, float]]] = ()  # with events: references from a round on
    banded: str = "runs"  # what the band is of
    pointwise: bool = False  # with a series: `steps` has the references of each of `rounds`
    calendar: Calendar | None = None
    summary: float | None = None  # of a ratio, the summary's figure, if the line ends elsewhere

    def beside(self, terms: TermsByRound, measure: str) -> "Course":
        """With references that follow a series. A flat one would make scarcity look like power."""
        found = terms.references_until(self.rounds.tolist())
        steps = [(round, of_measure(own, measure)) for round, own in found]
        return self._replace(steps=steps, pointwise=True)


def across_runs(
    name: str, series: pd.DataFrame, measure: str, references: Mapping[str, float]
) -> Course:
    """The mean of the runs that have a value. A long series is first averaged over stretches."""
    rounds, (runs, numbers) = series["round"].to_numpy(), pd.factorize(series["run"])
    recorded = rounds[np.diff(runs, prepend=-1) > 0].max()  # the rounds in a row of the series
    rows, last = (rounds - 1) // recorded, rounds.max()
    width = int(rows.max()) // MOST_POINTS + 1
    stretch, within = np.divmod(rows, width)
    values = np.full((stretch.max() + 1, width, len(numbers)), np.nan)
    values[stretch, within, runs] = series[measure]
    by_run = mean_of(values)
    # A run that has stopped keeps its last value, or the mean would be of the slow runs alone.
    stopped = np.arange(len(values))[:, None] > pd.Series(stretch).groupby(runs).max().to_numpy()
    by_run = np.where(stopped, pd.DataFrame(by_run).ffill(), by_run)
    np.copyto(values, by_run[:, None], where=stopped[:, None])
    banded = " and ".join(["runs"] * (len(numbers) > 1) + ["rounds"] * (width > 1))
    band = band_of(values.reshape(len(values), -1)) if banded else None
    ends = np.minimum(np.arange(1, len(values) + 1) * width * recorded, last)
    return Course(name, ends, mean_of(by_run), references, band, banded=banded)


def plot_series(ax: Axes, measure: Measure, courses: Sequence[Course], title: str = "") -> None:
    """A line for each course. `title` heads the legend."""
    entries: Entries = []
    wide = [own for own in courses if own.band is not None and _has_width(own.band)]
    banded = len(courses) <= MOST_BANDS and bool(wide)
    for course, colour in zip(courses, COLOURS, strict=False):
        style: Style = {"color": colour, "linewidth": 1.3}
        if (marked := _to_mark(course.values)).any():
            style |= {"marker": "o", "markersize": 3, "markevery": marked}
        style["alpha"] = 0.85 if len(courses) > 1 else 1.0
        entries.append((ax.plot(course.rounds, course.values, **style)[0], course.name))
        if banded and course.band is not None:
            ax.fill_between(course.rounds, *course.band, color=colour, alpha=0.18, linewidth=0)
    if banded:
        shade = Patch(color="#777777" if len(courses) > 1 else COLOURS[0], alpha=0.25, linewidth=0)
        entries.append((shade, f"Middle 80% of {wide[0].banded}"))
    if any(course.steps for course in courses):
        entries += _draw_steps(ax, courses)
    else:
        entries += draw_references(ax, [course.references for course in courses])
    entries += _mark_summaries(ax, courses)
    values = np.concatenate([course.values for course in courses])
    if len(values) and np.isnan(values).all():
        say_within(ax, "Has no value in any round")
    elif len(values) > len(courses) and not wide and is_flat(values.min(), values.max()):
        remark(ax, f"It is {briefly(values[0], 4)} throughout.")
    elif any(_coincide(*pair, np.ptp(ax.dataLim.intervaly)) for pair in combinations(courses, 2)):
        remark(ax, "Some lines lie on top of each other.")
    calendars = {course.calendar for course in courses}
    calendar = calendars.pop() if len(calendars) == 1 else None
    rounds = [course.rounds for course in courses]
    finish_over_time(ax, rounds, measure.label, entries, title, calendar=calendar)


def _coincide(one: Course, other: Course, span: float) -> bool:
    """Whether one line hides nearly all of the other."""
    if not len(one.values) == len(other.values) > 0:
        return False
    return bool((np.abs(one.values - other.values) <= span / 200).mean() > 0.9)


def _has_width(band: Floats) -> bool:
    known = band[:, ~np.isnan(band[0])]
    return bool(known.size) and not is_flat(*known[:, np.diff(known, axis=0).argmax()])


def _mark_summaries(ax: Axes, courses: Sequence[Course]) -> Entries:
    """The series keeps a ratio but not its two terms, so a line cannot weight its rounds."""
    if all(course.summary is None for course in courses):
        return []
    for course, colour in zip(courses, COLOURS, strict=False):
        if course.summary is not None:
            ax.plot(course.rounds[-1], course.summary, color=colour, **SUMMARY)
    remark(
        ax,
        "A line is a mean of ratios. The summary divides one total by another, so that rounds with "
        "a larger denominator count for more; a diamond marks its level.",
    )
    colour = COLOURS[0] if len(courses) == 1 else "#777777"
    return [(Line2D([], [], color=colour, **SUMMARY), "Ratio of totals")]


def _to_mark(values: Floats) -> Bools:
    """All points if they are few, or else those between two gaps, which no line would show."""
    known = np.pad(np.isfinite(values), 1)
    return known[1:-1] & (~(known[:-2] | known[2:]) | (known.sum() < 20))


def draw_references(ax: Axes, references: Sequence[Mapping[str, float]]) -> Entries:
    """One line for a theory on which the cases agree, and otherwise one in each case's colour."""
    entries: Entries = []
    for place, theory in enumerate(dict.fromkeys(name for own in references for name in own)):
        style, values = reference_style(theory, place), [own.get(theory) for own in references]
        if not (shared := len(set(values)) == 1):
            remark(ax, OWN_BENCHMARKS)
        for value, colour in zip(values[:1] if shared else values, COLOURS, strict=False):
            if value is not None:
                ax.axhline(value, **style).set_color(style["color"] if shared else colour)
        entries.append((Line2D([], [], **style), theory))
    return entries


def _draw_steps(ax: Axes, courses: Sequence[Course]) -> Entries:
    """As `draw_references`, where events or a series move them."""
    by_case = [list(course.steps) or [(1, course.references)] for course in courses]
    shared = all(steps == by_case[0] for steps in by_case)
    if not shared and any(own for steps in by_case for _, own in steps):
        remark(ax, OWN_BENCHMARKS)
    drawn, entries = courses[:1] if shared else courses, Entries()
    for place, theory in enumerate(dict.fromkeys(n for own in by_case for _, s in own for n in s)):
        style = reference_style(theory, place)
        for course, steps, colour in zip(drawn, by_case, COLOURS, strict=False):
            rounds = [*(first for first, _ in steps), course.rounds.max(initial=1)]
            values = [own.get(theory, np.nan) for _, own in (*steps, steps[-1])]
            line = ax.step(rounds, values, where="post", **style)[0]
            line.set_color(style["color"] if shared else colour)
            if course.pointwise:
                line.set_drawstyle("default")
        entries.append((Line2D([], [], **style), theory))
    return entries


def finish_over_time(
    ax: Axes,
    rounds: Sequence[Integers],
    y_label: str,
    entries: Entries,
    title: str = "",
    averaged: bool = True,
    calendar: Calendar | None = None,
) -> None:
    """`rounds` are those of each line. Unless told, a point is the mean since the one before."""
    ax.set_xlim(0, max(own.max(initial=1) for own in rounds) * 1.02)
    steps = {int(own[0]) for own in rounds if len(own)}
    each = f"{max(steps):,}" if len(steps) == 1 else "several"
    are_means = bool(averaged and steps - {1})
    if calendar and calendar.start is not None:
        words = date_axis(ax, calendar, max(own.max(initial=1) for own in rounds))
        finish(ax, words + f"; means of {each} rounds" * are_means, y_label, entries, title)
        return
    finish(ax, "Round" + f" (means of {each})" * are_means, y_label, entries, title)
    ax.xaxis.set_major_locator(SpacedTicks(4, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
