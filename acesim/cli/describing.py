"""`acesim equilibrium` and `acesim check`, which store nothing."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
from rich.filesize import decimal

from acesim.cli.terminal import fits, say, show_notes, show_table
from acesim.experiment.cost import cost_of
from acesim.experiment.manifest import survey
from acesim.experiment.wording import figure
from acesim.report.tables import TextTable, benchmark_table, transposed
from acesim.scenario.scenario import Scenario, describe_labels


def show_benchmarks(scenario: Scenario, as_json: bool) -> None:
    """As JSON, one object; or a list, for each case and each stretch between events."""
    found, notes = [], []
    for case in scenario.cases:
        market = case.build_market()
        # With no learners, which leaves out the notes on how they learn.
        notes.append(market.notes(np.zeros(len(market.traders), bool)))
        for rounds in case.stretches(market):
            labels = {**case.labels, **({"from_round": rounds.start} if case.events else {})}
            found.append((replace(case, labels=labels), market.benchmarks()))
    swept = any(case.labels for case, _ in found)
    rows = [{"case": c.number, **c.labels, **own} if swept else own for c, own in found]
    if as_json:
        print(json.dumps(rows if swept else rows[0], indent=2))
        return
    header = list(dict.fromkeys(key for row in rows for key in row))
    cells = [[figure(row.get(key)) for key in header] for row in rows]
    table = transposed(TextTable("Benchmarks", header, cells))
    if not any(own for _, own in found):
        say("This market gives no benchmarks.")
    elif not swept:
        show_table(benchmark_table(rows[0]))
    elif fits(table):
        show_table(table)
    else:
        for case, own in found:
            show_table(benchmark_table(own, f"Case {case.number}: {describe_labels(case.labels)}"))
    show_notes(notes)


def show_size(scenario: Scenario) -> None:
    manifest, plan = survey(scenario)
    cost = cost_of(plan)
    time = timedelta(seconds=max(1, int(float(f"{cost.seconds:.2g}"))))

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
        [f"Time on one worker, {'at most' if plan.may_stop else 'about'}", str(time)],
        ["Memory of each process, about", decimal(int(float(f"{cost.memory:.1g}")))],
        ["Disk before compression, about", decimal(cost.disk)],
    ]
    show_table(TextTable("", ["", ""], rows))
    show_notes([case["notes"] for case in manifest["cases"]])
