"""`acesim equilibrium` and `acesim check`, which play no rounds."""

import json
from collections import Counter

from acesim.cli.terminal import fits, say, show_table
from acesim.experiment.manifest import survey
from acesim.report.tables import TextTable, figure, transposed
from acesim.scenario.scenario import Scenario, describe_labels


def show_benchmarks(scenario: Scenario, as_json: bool) -> None:
    """As JSON, one object; or for a sweep a list of them, each with its case and swept keys."""
    found = [(case, case.build_market().benchmarks()) for case in scenario.cases]
    swept = bool(scenario.cases[0].labels)
    rows = [{"case": c.number, **c.labels, **own} if swept else own for c, own in found]
    if as_json:
        print(json.dumps(rows if swept else rows[0], indent=2))
        return
    header = list(dict.fromkeys(key for row in rows for key in row))
    cells = [[figure(row.get(key)) for key in header] for row in rows]
    table = transposed(TextTable("Benchmarks", header, cells))
    if not swept:
        show_table(TextTable(table.title, ["", ""], [table.header, *table.rows]))
    elif fits(table):
        show_table(table)
    else:
        for case, own in found:
            title = f"Case {case.number}: {describe_labels(case.labels)}"
            show_table(TextTable(title, ["", ""], [[key, figure(own[key])] for key in own]))


def show_size(scenario: Scenario) -> None:
    manifest, plan = survey(scenario)

    def spread(values: list[int]) -> str:
        return " to ".join(dict.fromkeys(f"{end:,}" for end in (min(values), max(values))))

    say(f"{scenario.name} is valid.", "bold")
    rows = [
        ["Cases", f"{len(scenario.cases):,}"],
        ["Runs of each case", f"{scenario.runs:,}"],
        ["Rounds in a run", spread([case.rounds for case in scenario.cases])],
        ["Traders", spread([size.traders for size in plan.sizes])],
        ["Rounds in all", f"{plan.rounds:,}"],
        ["Rows of results, about", f"{plan.rows:,}"],
    ]
    show_table(TextTable("", ["", ""], rows))
    notes = Counter(note for case in manifest["cases"] for note in case["notes"])
    for note, cases in notes.items():
        say(note if cases == len(scenario.cases) else f"In {cases:,} of the cases: {note}")
