"""A comparison as text."""

from collections.abc import Sequence
from typing import Any

from acesim.analysis import comparison
from acesim.analysis.as_text import figure, with_margin
from acesim.analysis.verdicts import verdicts
from acesim.report.market_tables import leading_table
from acesim.report.text import Section, TextTable
from acesim.results.results import Results

MOST_CASES, MOST_VALUES = 60, 4


def comparison_section(
    results: Results,
    by: str,
    baseline: Any = None,
    measures: Sequence[str] = (),
    most_values: int | None = None,
) -> Section:
    """A sentence for each measure. By default there is one, and the table has the headline ones.

    Of more than `most_values` values, only the last is compared with the baseline.
    """
    told = measures or [comparison.usual_measure(results)]
    headlines = [name for name, each in results.run_measures.items() if each.headline]
    measures = measures or list(dict.fromkeys([*told, *headlines]))
    paired = comparison.pairing(results, by, baseline)
    if most_values and results.cases[paired.by].nunique() > most_values:
        paired = paired.only(results, paired.values(results)[-1])
    table = comparison.differences(results, paired, measures)
    labels = [case["labels"] for case in results.manifest["cases"]]
    keys = [paired.by, *paired.others]
    base = figure(labels[paired.pairs[0][1]][paired.by])
    rows = [
        [
            results.run_measures[row["measure"]].label,
            *(figure(labels[row["case"]][key]) for key in keys),
            row["ending"],
            f"{row['baseline']:,.6g}" if row["n"] else figure(None),
            with_margin(row["difference"], row["joint_high"] - row["difference"]),
        ]
        for name in measures
        for row in table[table["measure"] == name].to_dict("records")
    ]
    note = (
        "Each run is set against the same run of the baseline. A measure's margins all hold "
        "together with 95% confidence."
    )
    header = ["Measure", *keys, "Ending", f"Under {base}", "Difference"]
    return Section(
        f"{paired.by}, against {base}",
        list(verdicts(results, paired, table[table["measure"].isin(told)])),
        [TextTable("", header, rows, note, text_columns=2 + len(keys))],
    )


def usual_comparison(results: Results) -> Section | None:
    if len(results.cases) > MOST_CASES or leading_table(results):
        return None
    axis = comparison.usual_axis(results)
    return None if axis is None else comparison_section(results, axis, most_values=MOST_VALUES)
