"""A comparison as text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from acesim.analysis import comparison
from acesim.analysis.as_text import figure, measured, with_margin
from acesim.analysis.verdicts import verdicts
from acesim.base.words import capitalised, key_in_words
from acesim.report.figures import Drawing, filling
from acesim.report.market_tables import leading_table
from acesim.report.text import Section, TextTable
from acesim.results.results import Results

MOST_CASES, MOST_VALUES = 60, 4
WIDTH, HEIGHT_OF_A_ROW = 2.6, 0.22  # inches
ROWS_OF_A_HEADING = 1.5


def comparison_section(
    results: Results,
    by: str,
    baseline: Any = None,
    measures: Sequence[str] = (),
    most_values: int | None = None,
) -> Section:
    """A sentence for each measure. By default there is one, and the table has the headline ones.

    Of more than `most_values` values, the sentence tells only of the last.
    """
    told = measures or [comparison.usual_measure(results)]
    headlines = [name for name, each in results.run_measures.items() if each.headline]
    measures = measures or list(dict.fromkeys([*told, *headlines]))
    paired = comparison.pairing(results, by, baseline)
    table = said = comparison.differences(results, paired, measures)
    if most_values and results.cases[paired.by].nunique() > most_values:
        last = paired.only(results, paired.values(results)[-1])
        said = table[table["case"].isin([case for case, _ in last.pairs])]
    labels = [results.shown_labels(case) for case in results.cases["case"]]
    keys = [paired.by, *paired.others]
    words = [capitalised(key_in_words(key, keys)) for key in keys]
    base = figure(labels[paired.pairs[0][1]][paired.by])
    rows = [
        [
            results.run_measures[row["measure"]].label,
            *(figure(labels[row["case"]][key]) for key in keys),
            row["ending"],
            measured(row["baseline"]),
            with_margin(row["difference"], row["joint_high"] - row["difference"]),
        ]
        for name in measures
        for row in table[table["measure"] == name].to_dict("records")
    ]
    note = (
        "Each run is set against the same run of the baseline. A measure's margins all hold "
        "together with 95% confidence. The ending is the less settled of the two cases'."
    )
    header = ["Measure", *words, "Ending", f"Under {base}", "Difference"]
    first = table[table["measure"] == told[0]]
    groups = len(paired.values(results)) * bool(paired.others)
    drawing = Drawing(
        f"{results.run_measures[told[0]].words}, against {base}",
        "The mean difference, run by run. The intervals all hold together with 95% confidence.",
        partial(filling, partial(results.plot_differences, paired.by, told[0], baseline)),
        (WIDTH, HEIGHT_OF_A_ROW * (len(first) + 1 + ROWS_OF_A_HEADING * groups)),
    )
    return Section(
        f"{words[0]}, against {base}",
        list(verdicts(results, paired, said[said["measure"].isin(told)])),
        [TextTable("", header, rows, note, text_columns=2 + len(keys))],
        [drawing] if first["n"].any() else [],
    )


def usual_comparison(results: Results) -> Section | None:
    if len(results.cases) > MOST_CASES or leading_table(results):
        return None
    axis = comparison.usual_axis(results)
    return None if axis is None else comparison_section(results, axis, most_values=MOST_VALUES)
