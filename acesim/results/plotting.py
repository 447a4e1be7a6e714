"""Feeds the plots from stored results."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from acesim.analysis.as_text import with_margin
from acesim.analysis.frames import calendar_of
from acesim.analysis.result_tables import ResultTables
from acesim.analysis.sensitivity import slices
from acesim.analysis.summary import margins
from acesim.base.errors import InputError, listing, suggestion
from acesim.base.words import key_in_words
from acesim.cases.terms import TermsByRound
from acesim.core.outputs import Picture, loaded
from acesim.plots import maps
from acesim.plots.cases import plot_dots, plot_grid, plot_line
from acesim.plots.fonts import fit_fonts
from acesim.plots.pictures import find_picture
from acesim.plots.run import of_measure
from acesim.plots.scales import briefly, is_flat
from acesim.plots.series import across_runs, plot_series
from acesim.plots.style import COLOURS, head, new_axes
from acesim.results.first_run import first_run
from acesim.results.sweep_layout import axes_in_words, case_names, layout_of

# A plot over time reads no more of a case, so that its memory does not grow with the runs.
MOST_ROWS, LEAST_RUNS = 1_000_000, 100
# A summary is marked if it lies this share of a series' range from the end of its line.
VISIBLE = 0.02


def plot(results: ResultTables, what: str, case: int | list[int] | None, ax: Axes | None) -> Axes:
    chosen, over_time = _cases(results, case), what in results.measures
    picture = None if over_time else _picture(results, what, chosen[0])
    most = len(COLOURS) if picture is None or picture.draw_cases else 1
    if len(chosen) > most:
        raise InputError(
            f'"{what}" shows at most {most} of the {len(chosen)} cases at once; choose with '
            "case=, by the numbers in results.cases"
        )
    ax = ax or new_axes()
    if picture is None:
        _plot_over_time(ax, results, what, chosen)
    elif picture.draw_cases and len(chosen) > 1:
        named = zip(chosen, case_names(results, chosen), strict=True)
        cases = [replace(results.view(number), name=name) for number, name in named]
        first, title = first_run(results, chosen[0]), axes_in_words(results, results.axes)
        loaded(picture.draw_cases)(ax, first, cases, title)
    else:
        loaded(picture.draw)(ax, run := first_run(results, chosen[0]))
        only_known = picture.name in ("probabilities", "profit-curve")
        if (
            not picture.over_time
            and not picture.draw_cases
            and (words := run.last_values(only_known))
        ):
            head(ax, textwrap.fill(f"In the last round, {words}", 50, max_lines=3))
    fit_fonts(ax)
    return ax


def _cases(results: ResultTables, case: int | list[int] | None) -> list[int]:
    entries = results.manifest["cases"]
    played = [each["case"] for each in entries if each["runs"]]
    chosen = played if case is None else pd.Series(case).tolist()
    if not chosen or not set(chosen) <= set(range(len(entries))):
        raise InputError(f"there is no case {case}; they are numbered 0 to {len(entries) - 1}")
    for number in set(chosen).difference(played):
        raise InputError(f"case {number} failed, so there is nothing to draw; see results.failures")
    return chosen


def _picture(results: ResultTables, what: str, case: int) -> Picture:
    entry = results.manifest["cases"][case]
    own = results.outputs(Picture, case)
    picture = find_picture(what, own.values(), entry["traders"]["trader"])
    # A shared picture is drawn only where the market lists it, since it may not fit.
    kinds = {name.partition(" of ")[0] for name in (*entry["pictures"], "probabilities")}
    if picture is None or picture.name not in {*kinds, *own}:
        if not results.can_build(case):
            results.market(case)  # says which plug-in is missing
        known = dict.fromkeys([*entry["pictures"], *own, *results.measures])
        raise InputError(f'there is no plot "{what}"; {suggestion(what, known)}')
    return picture


def _plot_over_time(ax: Axes, results: ResultTables, name: str, cases: list[int]) -> None:
    entries, all_runs = results.manifest["cases"], results.manifest["runs"]
    documents = [entries[number]["scenario"] for number in cases]
    rows = max(-(-own["rounds"] // own["record_every"]) for own in documents)
    runs = max(LEAST_RUNS, MOST_ROWS // rows)
    some = f" (the first {runs:,} runs)" if runs < all_runs else ""
    alone = f"Mean{some or ' of runs'}" if all_runs > 1 else "The run"
    courses, is_apart = [], False
    lines = case_names(results, cases) if len(cases) > 1 else [alone]
    for number, line in zip(cases, lines, strict=True):
        series = results.of_case("series", number, runs)
        course = across_runs(line, series, name, results.references(name, number))
        is_apart = is_apart or _is_apart(results, name, number, series)
        course = course._replace(calendar=calendar_of(entries[number]))
        if results.manifest["series"] and course.references and results.can_build(number):
            courses.append(course.beside(TermsByRound(results.without_rules(number)), name))
        else:
            stretches = entries[number]["stretches"]
            steps = [(own["round"], of_measure(own["references"], name)) for own in stretches]
            courses.append(course._replace(steps=steps))
    if is_apart:
        means = results.summary.loc[results.summary["measure"] == name, "mean"].to_numpy()
        courses = [own._replace(summary=means[n]) for own, n in zip(courses, cases, strict=True)]
    title = axes_in_words(results, results.axes) + some if len(cases) > 1 else ""
    plot_series(ax, results.measures[name], courses, title)


def _is_apart(results: ResultTables, name: str, case: int, series: pd.DataFrame) -> bool:
    """Whether a ratio's figure in the summary is visibly not the mean of its measured rows."""
    keys = results.manifest["cases"][case]["scenario"]
    if not results.measures[name].per or keys["average_last"] <= keys["record_every"]:
        return False
    ends = series.groupby("run")["round"].transform("max")
    measured = series[series["round"] > ends - keys["average_last"]]
    by_run = measured.groupby("run")[name].mean()
    line, summary = by_run.mean(), results.of_case("runs", case, len(by_run))[name].mean()
    span = series[name].max() - series[name].min()
    return abs(line - summary) > VISIBLE * span and not is_flat(line, summary)


def plot_cases(results: ResultTables, name: str, ax: Axes | None) -> Axes:
    results.chosen_measures(name)
    if results.manifest["sampled"] and len(results.axes) > 1:
        raise InputError("sampled cases form no grid; draw them with plot_map")
    measure, layout = results.run_measures[name], layout_of(results, name)
    ax = ax or new_axes(layout.size[0] + 3.4, max(4.6, layout.size[1] + 1.6))
    summary = results.summary[results.summary["measure"] == name].iloc[layout.cases]
    references = [results.references(name, case) for case in layout.cases]
    if layout.columns:
        summary = summary.assign(margin=margins(summary))
        plot_grid(ax, measure.label, layout.rows, layout.columns, summary, _cell, None, references)
    elif layout.is_line:
        values = results.cases[results.axes[0]].to_numpy(float)
        plot_line(ax, measure, layout.rows[0], values, summary, references)
    else:
        keys = ", ".join(key_in_words(axis, results.axes) for axis in results.axes)
        head(ax, keys and f"By {keys}")
        plot_dots(ax, measure, layout.rows[1], summary, references)
    return ax


def plot_map(
    results: ResultTables,
    name: str,
    over: Sequence[str] | None,
    where: Mapping[str, Any],
    level: float | None,
    ax: Axes | None,
) -> Axes:
    results.chosen_measures(name)
    ranges = results.manifest["ranges"]
    keys = list(over or ranges)
    if len(set(keys) & set(ranges)) != 2 or len(keys) != 2:
        raise InputError(
            f"a map is over two keys that are swept over ranges: {listing(ranges) or 'none is'}"
        )
    fitting = [cases for labels, cases in slices(results) if labels == dict(where)]
    if not fitting:
        raise InputError(f"say which cases to draw, as in where={next(slices(results))[0]}")
    means = results.summary.loc[results.summary["measure"] == name, "mean"]
    limits = (means.min(), means.max()) if means.notna().any() else (0.0, 1.0)
    points, own = results.cases.loc[fitting[0], keys].to_numpy(float), means.to_numpy()[fitting[0]]
    measure, ax = results.run_measures[name], ax or new_axes()
    labels = [axes_in_words(results, [key]) for key in keys]
    maps.plot_map(ax, measure, labels, points, own, limits, level, filled=len(ranges) == 2)
    return ax


def _cell(mean: float, margin: float) -> str:
    if not margin > 0 or is_flat(mean, mean + margin):
        return briefly(mean, 4)
    return with_margin(mean, margin)
