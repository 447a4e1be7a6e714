"""The summary as a table of text, with what a reader must know to trust it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from acesim.analysis.as_text import MISSING, figure, in_a_row, measured, with_margin
from acesim.analysis.endings import NO_LEARNERS
from acesim.analysis.summary import margins
from acesim.base.words import capitalised, key_in_words, lowered
from acesim.report.text import TextTable, transposed
from acesim.report.widths import THEORY
from acesim.results.results import Results

CASES_SHOWN, MOST_LABELS = 200, 3
# A swing is looked for in the first runs of a few cases, and told if it is this share of the mean.
CASES_WATCHED, RUNS_WATCHED, WIDE_SWING = 12, 10, 0.25


def method_note(results: Results) -> str:
    runs, cases = results.manifest["runs"], results.manifest["cases"]
    windows = {case["scenario"]["average_last"] for case in cases}
    window = "rounds" if len(windows) > 1 else f"{max(windows):,} rounds"
    note = f"Mean of {runs:,} runs ± its 95% margin of error" if runs > 1 else "One run"
    is_whole = all(own["scenario"]["average_last"] == own["scenario"]["rounds"] for own in cases)
    extent = "all" if is_whole and windows != {1} else "the last"
    return f"{note}, over {extent} {'round' if windows == {1} else window}."


def summary_table(
    results: Results, headlines_only: bool = False, most: int = CASES_SHOWN
) -> TextTable:
    """Measures down the side for one case; for a sweep, a row for each case."""
    cases, known = results.manifest["cases"][:most], results.run_measures
    cells = _cells(results, len(cases))
    headlines = [name for name, measure in known.items() if measure.headline]
    names = headlines if headlines_only else list(dict.fromkeys([*headlines, *cells[0]]))
    is_shared = all(case["references"] == cases[0]["references"] for case in cases)
    if is_shared:  # the benchmarks are then shown as such
        theories = cases[0]["references"].items()
        shown = {f"{theory.lower()}_{name}" for theory, own in theories for name in own}
        names = [name for name in names if name not in shown]
    labels = [known[name].label if name in known else "Last round" for name in names]
    simulated = [[own[name] for name in names] for own in cells]
    predicted = {
        theory: [measured(values.get(name.removeprefix("cycle_"), "")) for name in names]
        for theory, values in cases[0]["references"].items()
    }
    note, endings = " ".join(_notes(results, cells)), results.endings["ending"].tolist()
    if set(endings) != {NO_LEARNERS}:
        labels = ["Ending", *labels]
        simulated = [
            [ending.replace("-", " "), *own]
            for ending, own in zip(endings, simulated, strict=False)
        ]
        predicted = {theory: ["", *values] for theory, values in predicted.items()}
    if not cases[0]["labels"]:
        rows = list(map(list, zip(labels, simulated[0], *predicted.values(), strict=True)))
        return TextTable("Results", ["Measure", "Simulated", *predicted], rows, note)
    keys = _keys(results)
    rows = [
        [*_named(results, case, keys), *own] for case, own in zip(cases, simulated, strict=True)
    ]
    if is_shared:
        blank = [""] * (len(keys) - 1)
        rows += [
            [THEORY, theory, *blank, *values] for theory, values in predicted.items() if any(values)
        ]
    return TextTable("Results", ["Case", *keys.values(), *labels], rows, note, 1 + len(keys))


def side_by_side(summary: TextTable) -> TextTable:
    """A column for each case and theory, whose heading alone says which: a card has no more."""
    end = summary.text_columns
    keys = list(map(lowered, summary.header[1:end]))

    def heading(row: list[str]) -> str:
        if row[0] == THEORY:
            return row[1]
        # A name speaks for itself, and a number does not.
        values = (
            own if own[:1].isalpha() and own not in ("yes", "no") else f"{key} = {own}"
            for key, own in zip(keys, row[1:end], strict=True)
        )
        return f"Case {row[0]}: {', '.join(values)}"

    rows = [[heading(row), *row[end:]] for row in summary.rows]
    table = transposed(TextTable(summary.title, ["Measure", *summary.header[end:]], rows))
    note = f"The cases are named by {in_a_row(keys)}."
    return replace(table, note=f"{note} {summary.note}")


def theory_table(results: Results) -> TextTable | None:
    """The benchmarks where they differ by case. The summary has any that all cases share."""
    cases, keys = results.manifest["cases"][:CASES_SHOWN], _keys(results)
    if all(case["references"] == cases[0]["references"] for case in cases):
        return None
    known = {name for case in cases for own in case["references"].values() for name in own}
    measures = [own for own in results.run_measures.values() if own.headline and own.name in known]
    rows = [
        [
            *_named(results, case, keys),
            theory,
            *(measured(values.get(own.name)) for own in measures),
        ]
        for case in cases
        for theory, values in case["references"].items()
    ]
    header = ["Case", *keys.values(), "Theory", *(own.label for own in measures)]
    note = "acesim equilibrium gives every case." * (
        max(len(rows), len(results.cases)) > CASES_SHOWN
    )
    return TextTable("What theory gives", header, rows[:CASES_SHOWN], note, 2 + len(keys))


def _keys(results: Results) -> dict[str, str]:
    """The labels that name a case, with their headings. Of many, only the axes."""
    keys = list(results.manifest["cases"][0]["labels"])
    keys = keys if len(keys) <= MOST_LABELS else results.axes or keys
    return {key: capitalised(key_in_words(key, keys)) for key in keys}


def _named(results: Results, case: dict[str, Any], keys: Iterable[str]) -> list[str]:
    labels = results.shown_labels(case["case"])
    return [str(case["case"]), *(figure(labels[key]) for key in keys)]


def _cells(results: Results, count: int) -> list[dict[str, str]]:
    """For each of the first cases, by measure."""
    cases, cells = results.manifest["cases"], [dict[str, str]() for _ in range(count)]
    summary = results.summary.loc[results.summary["case"] < count]
    columns = summary.assign(margin=margins(summary))[["case", "measure", "mean", "margin", "n"]]
    for case, measure, mean, margin, n in columns.itertuples(index=False):
        shortfall = f" ({n:,} run{'s' * (n > 1)})" if 0 < n < results.manifest["runs"] else ""
        words = with_margin(mean, margin) + shortfall
        cells[case][measure] = words if cases[case]["runs"] else "failed"
    return cells


def agreement_note(rows: pd.DataFrame) -> list[str]:
    """For these rows of the summary, if they need it."""
    note = "Where the runs all agreed, the margin allows for a rarer outcome that they missed."
    return [note] * bool(((rows["sd"] == 0) & (margins(rows) > 0)).any())


def _notes(results: Results, cells: list[dict[str, str]]) -> Iterator[str]:
    summary = results.summary
    yield method_note(results)
    yield from agreement_note(summary[summary["case"] < len(cells)])
    texts = (cell for row in cells for cell in row.values())
    if results.manifest["runs"] > 1 and any("±" not in own and own[-1].isdigit() for own in texts):
        yield "A mean with no margin was the same in every run."
    if hidden := len(results.cases) - len(cells):
        yield f"summary.csv has {hidden:,} more cases."
    stable = summary[summary["measure"] == "stable"]
    if capped := round(((1 - stable["mean"]) * stable["n"]).sum()):
        yield f"{capped:,} run(s) hit the cap on rounds before they were stable."
    if any(MISSING in row.values() for row in cells):
        yield "A dash marks a value that does not exist."
    if len(results.cases) <= CASES_WATCHED and (swings := list(_swings(results))):
        yield f"A mean can hide a cycle: within a run, {'; '.join(swings)}."


def _swings(results: Results) -> Iterator[str]:
    """The price, or else the volume, in the measured rounds. Series and draws should move them."""
    names = [name for name in ("price", "volume") if name in results.measures]
    for entry in results.manifest["cases"] if names and not results.manifest["series"] else ():
        if not entry["runs"] or entry["stretches"] or entry.get("has_draws"):
            continue
        series = results.of_case("series", entry["case"], RUNS_WATCHED)
        ago = series.groupby("run")["round"].transform("max") - series["round"]
        by_run = series[ago < entry["scenario"]["average_last"]].groupby("run")[names]
        ends = pd.DataFrame({share: by_run.quantile(share).quantile(0.5) for share in (0.1, 0.9)})
        for name, low, high in ends.itertuples():
            if high - low > WIDE_SWING * abs(high + low) / 2:
                where = f" in case {entry['case']}" if len(results.cases) > 1 else ""
                yield f"the {name} moves between {figure(low, 3)} and {figure(high, 3)}{where}"
                break
