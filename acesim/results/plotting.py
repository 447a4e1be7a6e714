"""Feeds the plots from stored results."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from acesim.analysis.as_text import figure, with_margin
from acesim.analysis.frames import calendar_of
from acesim.analysis.result_tables import ResultTables
from acesim.analysis.sensitivity import slices
from acesim.analysis.summary import margins
from acesim.base.errors import InputError, listing, suggestion
from acesim.cases.terms import TermsByRound
from acesim.core.outputs import Picture, loaded
from acesim.plots import maps
from acesim.plots.cases import MOST_ROWS_NAMED, plot_dots, plot_grid, plot_line
from acesim.plots.pictures import find_picture
from acesim.plots.run import of_measure
from acesim.plots.series import across_runs, plot_series
from acesim.plots.style import COLOURS, LONGEST_NAME, new_axes
from acesim.results.first_run import first_run

# A plot over time reads no more of a case, so that its memory does not grow with the runs.
MOST_ROWS, LEAST_RUNS = 1_000_000, 100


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
        first, cases = first_run(results, chosen[0]), [results.view(number) for number in chosen]
        loaded(picture.draw_cases)(ax, first, cases, _axes_in_words(results))
    else:
        loaded(picture.draw)(ax, run := first_run(results, chosen[0]))
        only_known = picture.name in ("probabilities", "profit-curve")
        if (
            not picture.over_time
            and not picture.draw_cases
            and (words := run.last_values(only_known))
        ):
            title = textwrap.fill(f"In the last round, {words}", 50, max_lines=3)
            ax.set_title(title, fontsize="small", parse_math=False)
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


def _axes_in_words(results: ResultTables) -> str:
    """Where the whole keys would not fit a legend, their last parts."""
    whole, ends = ", ".join(results.axes), [axis.rpartition(".")[2] for axis in results.axes]
    return whole if len(whole) <= LONGEST_NAME or len(set(ends)) < len(ends) else ", ".join(ends)


def _plot_over_time(ax: Axes, results: ResultTables, name: str, cases: list[int]) -> None:
    entries, all_runs = results.manifest["cases"], results.manifest["runs"]
    documents = [entries[number]["scenario"] for number in cases]
    rows = max(-(-own["rounds"] // own["record_every"]) for own in documents)
    runs = max(LEAST_RUNS, MOST_ROWS // rows)
    some = f" (the first {runs:,} runs)" if runs < all_runs else ""
    alone = f"Mean{some or ' of runs'}" if all_runs > 1 else "The run"
    courses = []
    for number in cases:
        line = results.case_name(number) if len(cases) > 1 else alone
        series = results.of_case("series", number, runs)
        course = across_runs(line, series, name, results.references(name, number))
        course = course._replace(calendar=calendar_of(entries[number]))
        if results.manifest["series"] and course.references and results.can_build(number):
            courses.append(course.beside(TermsByRound(results.without_rules(number)), name))
        else:
            stretches = entries[number]["stretches"]
            steps = [(own["round"], of_measure(own["references"], name)) for own in stretches]
            courses.append(course._replace(steps=steps))
    title = _axes_in_words(results) + some if len(cases) > 1 else ""
    plot_series(ax, results.measures[name], courses, title)


def plot_cases(results: ResultTables, name: str, ax: Axes | None) -> Axes:
    results.chosen_measures(name)
    if results.manifest["sampled"] and len(results.axes) > 1:
        raise InputError("sampled cases form no grid; draw them with plot_map")
    ax = ax or new_axes()
    measure = results.run_measures[name]
    axes = results.axes
    cases = results.cases
    summary = results.summary[results.summary["measure"] == name]
    summary = summary.assign(margin=margins(summary))
    references = [results.references(name, case) for case in cases["case"]]
    if len(axes) == 1 and cases[axes[0]].dtype.kind in "iuf":
        plot_line(ax, measure, axes[0], cases[axes[0]].to_numpy(float), summary, references)
    elif len(axes) < 2 or (len(axes) > 2 and len(cases) <= MOST_ROWS_NAMED):
        plot_dots(ax, measure, [results.case_name(n) for n in cases["case"]], summary, references)
    else:
        labels = [
            [figure(case["labels"][axis]) for axis in axes] for case in results.manifest["cases"]
        ]
        width = cases[axes[-1]].nunique()
        rows = (", ".join(axes[:-1]), [", ".join(own[:-1]) for own in labels[::width]])
        columns = (axes[-1], [own[-1] for own in labels[:width]])
        plot_grid(ax, measure.label, rows, columns, summary, _briefly)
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
    maps.plot_map(ax, measure, keys, points, own, limits, level, filled=len(ranges) == 2)
    return ax


def _briefly(mean: float, margin: float) -> str:
    return with_margin(mean if margin > 0 else float(f"{mean:.4g}"), margin)
