"""A comparison as text."""

from collections.abc import Sequence
from typing import Any

from acesim.experiment import comparison
from acesim.experiment.results import Results
from acesim.experiment.verdicts import verdicts
from acesim.experiment.wording import figure, with_margin
from acesim.report.text import Section, TextTable

MOST_CASES = 60


def comparison_section(
    results: Results, by: str, baseline: Any = None, measures: Sequence[str] = ()
) -> Section:
    """By default, of the headline measures."""
    measures = measures or [name for name, each in results.run_measures.items() if each.headline]
    paired = comparison.pairing(results, by, baseline)
    table = comparison.differences(results, paired, measures)
    labels = [case["labels"] for case in results.manifest["cases"]]
    keys = [paired.by, *paired.others]
    base = figure(labels[paired.pairs[0][1]][paired.by])
    rows = [
        [
            results.run_measures[row["measure"]].label,
            *(figure(labels[row["case"]][key]) for key in keys),
            f"{row['baseline']:,.6g}" if row["n"] else figure(None),
            with_margin(row["difference"], row["ci_high"] - row["difference"]),
        ]
        for name in measures
        for row in table[table["measure"] == name].to_dict("records")
    ]
    note = (
        "Each run is set against the same run of the baseline. The 95% margins hold one by one: of "
        "many differences that are truly 0, about one in 20 will seem not to be."
    )
    header = ["Measure", *keys, f"Under {base}", "Difference"]
    return Section(
        f"{paired.by}, against {base}",
        list(verdicts(results, paired, table)),
        [TextTable("", header, rows, note, text_columns=1 + len(keys))],
    )


def usual_comparison(results: Results) -> Section | None:
    if len(results.cases) > MOST_CASES or results.is_a_tournament:
        return None
    axis = comparison.usual_axis(results)
    return None if axis is None else comparison_section(results, axis)
