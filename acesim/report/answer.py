"""The answer to a scenario's question: the amount with its margin, beside what theory gives."""

import math
from collections.abc import Iterator
from typing import Any

from acesim.analysis import comparison
from acesim.analysis.as_text import (
    MISSING,
    NEGLIGIBLE,
    figure,
    in_a_row,
    labels_in_words,
    measured,
    with_margin,
)
from acesim.analysis.summary import margins
from acesim.analysis.verdicts import in_words, value_in_words
from acesim.core.measures import Measure
from acesim.report.comparison import MOST_VALUES
from acesim.report.market_tables import leading_table, market_tables
from acesim.report.text import Section
from acesim.results.results import Results

MEASURES_TOLD, CASES_TOLD = 3, 6
# Runs fall into so few groups at most, of so many runs on average, if their mean is not to mislead.
MOST_OUTCOMES, RUNS_TO_AN_OUTCOME = 3, 3
MOST_RUNS_READ = 100_000
RANK = "Rank"


def answer(results: Results, compared: Section | None) -> list[str]:
    """Sentences, the most telling first. `compared` is the comparison that the report makes."""
    if winners := list(_winners(results)):
        return winners
    name = comparison.usual_measure(results)
    if len(results.cases) == 1:
        return [_level(results, own) for own in _most_telling(results, name)]
    if compared is None or not tells_differences(results):
        return [_levels(results, name)]
    # A sweep of rules asks where each ends up. Any other asks what difference the change makes.
    of_rules = not results.manifest["sampled"] and all(
        comparison.is_of_learning(results, axis) for axis in results.axes
    )
    levels = [_levels(results, name)]
    return levels + compared.paragraphs if of_rules else compared.paragraphs + levels


def tells_differences(results: Results) -> bool:
    """Of many values the verdict sets the last against the first, which says little of names."""
    values = results.cases[comparison.usual_axis(results)]
    is_asked = bool(results.manifest.get("verdict_by"))
    return is_asked or values.nunique() <= MOST_VALUES or values.dtype.kind in "iuf"


def _winners(results: Results) -> Iterator[str]:
    """Where the market's leading table is a ranking."""
    cases = [own for own in results.manifest["cases"] if own["runs"]]
    for case in cases[:CASES_TOLD] if leading_table(results) else ():
        table = market_tables(results, case["case"])[0]
        if table.header[0] == RANK and len(table.header) > 2 and len(table.rows) > 1:
            first = [row for row in table.rows if row[0] == table.rows[0][0]]
            names, where = in_a_row([row[1] for row in first]), labels_in_words(case["labels"])
            words = f"{names} {'come' if first[1:] else 'comes'} first"
            words += f", with a {table.header[2].lower()} of {first[0][2]}"
            words += "".join(
                f"; {row[1]} is next, with {row[2]}" for row in table.rows[len(first) :][:1]
            )
            yield f"With {where}, {words}." if where else f"{words}."


def _rows(results: Results, name: str) -> list[dict[str, Any]]:
    """Of the cases in which the measure exists."""
    rows = results.summary[(results.summary["measure"] == name) & (results.summary["n"] > 0)]
    return rows.assign(margin=margins(rows)).to_dict("records")


def _most_telling(results: Results, usual: str) -> list[str]:
    """The scenario's own choice, or else the first headline measures that are not simply 0."""
    if results.manifest.get("verdict_measure"):
        return [usual]
    headlines = [name for name, own in results.run_measures.items() if own.headline]
    names = [
        name
        for name in dict.fromkeys([usual, *headlines])
        if any(with_margin(row["mean"], row["margin"]) != "0" for row in _rows(results, name))
    ]
    return names[:MEASURES_TOLD] or [usual]


def _with_unit(number: str, measure: Measure) -> str:
    unit = {"%": "%", "ratio": "", "share": ""}.get(measure.unit, f" {measure.unit}")
    return f"{number}{unit}".strip()


def _amount(results: Results, row: dict[str, Any], measure: Measure) -> str:
    words, runs = _with_unit(with_margin(row["mean"], row["margin"]), measure), row["n"]
    if runs < results.manifest["runs"]:
        words += f" (in the {runs:,} of {results.manifest['runs']:,} runs with a value)"
    return words


def _outcomes(results: Results, row: dict[str, Any]) -> str:
    """Where runs end in a few ways, as at two equilibria, their mean is what none of them did."""
    if row["n"] > MOST_RUNS_READ:
        return ""
    values = results.of_case("runs", row["case"])[row["measure"]].dropna()
    counts = values.sort_values().map(measured).value_counts(sort=False)
    if not 1 < len(counts) <= min(MOST_OUTCOMES, row["n"] / RUNS_TO_AN_OUTCOME):
        return ""
    parts = [f"{value} in {count:,} run{'s' * (count > 1)}" for value, count in counts.items()]
    return f" It was {in_a_row(parts)}."


def _theory(results: Results, name: str, case: int) -> str:
    found: dict[str, list[str]] = {}
    for theory, value in results.references(name, case).items():
        found.setdefault(measured(value), []).append(theory)
    sign = "%" * (results.run_measures[name].unit == "%")
    return in_a_row([f"{x}{sign} ({in_a_row(own)})" for x, own in found.items() if x != MISSING])


def _level(results: Results, name: str) -> str:
    measure = results.run_measures[name]
    if not (rows := _rows(results, name)):
        return f"{in_words(measure)} has no value in these runs."
    row = rows[0]
    amount, theory = _amount(results, row, measure), _theory(results, name, row["case"])
    # "100 ± 12%" would read as a wide spread, and as more than there can be.
    if (
        row["sd"] == 0
        and NEGLIGIBLE < row["margin"] < math.inf
        and row["n"] == results.manifest["runs"]
    ):
        decimals = 1 - math.floor(math.log10(row["margin"]))
        low, high = (figure(round(row[end], decimals), 12) for end in ("ci_low", "ci_high"))
        amount = f"{_with_unit(measured(row['mean']), measure)} in all {row['n']:,} runs"
        amount += f" (95% interval {low} to {high}, allowing for a rarer outcome)"
    words = f"{in_words(measure)} came to {amount}" + f"; theory gives {theory}" * bool(theory)
    return f"{words}.{_outcomes(results, row)}"


def _levels(results: Results, name: str) -> str:
    """Of each case, or of the lowest and the highest."""
    measure, rows = results.run_measures[name], _rows(results, name)
    if not rows:
        return _level(results, name)
    ends = sorted(rows, key=lambda row: row["mean"])
    is_range = len(rows) > (CASES_TOLD if len(results.axes) == 1 else 2)
    told = [ends[0], ends[-1]] if is_range else rows
    theories = [_theory(results, name, row["case"]) for row in rows]
    is_shared = len(set(theories)) == 1

    def of_case(row: dict[str, Any]) -> str:
        labels = results.shown_labels(row["case"])
        values = [value_in_words(axis, labels[axis]) for axis in results.axes]
        theory = "" if is_shared else _theory(results, name, row["case"])
        words = f"{_amount(results, row, measure)} under {values[0]}"
        words += f" with {in_a_row(values[1:])}" * (len(values) > 1)
        if is_range and (ties := sum(math.isclose(own["mean"], row["mean"]) for own in rows) - 1):
            words += f" (as in {ties:,} other case{'s' * (ties > 1)})"
        return words + f", where theory gives {theory}" * bool(theory)

    parts = list(map(of_case, told))
    if is_range:
        words = f"ranged over the {len(rows):,} cases from {parts[0]}, to {parts[1]}"
    else:
        words = f"came to {in_a_row(parts)}" if is_shared else f"came to: {'; '.join(parts)}"
    theory = f" Theory gives {theories[0]}." if is_shared and theories[0] else ""
    return f"{in_words(measure)} {words}.{theory}"
