"""`acesim equilibrium` and `acesim check`, which store nothing."""

import json
from datetime import timedelta
from itertools import groupby

from rich.filesize import decimal

from acesim.analysis.as_text import figure, labels_in_words, measured, summed_up
from acesim.analysis.theory import Predicted, benchmarks_by_stretch
from acesim.cli.terminal import fits, say, show_notes, show_table
from acesim.report.tables import benchmark_in_words, benchmark_table
from acesim.report.text import TextTable, transposed
from acesim.runner.cost import cost_of
from acesim.runner.job import Job
from acesim.scenario.scenario import Scenario


def show_benchmarks(scenario: Scenario, as_json: bool) -> None:
    """As JSON, one object; or a list, for each case and each stretch between events."""
    found = benchmarks_by_stretch(scenario)
    swept = any(own.labels for own in found)
    rows = [own.row if swept else own.benchmarks for own in found]
    if as_json:
        print(json.dumps(rows if swept else rows[0], indent=2))
        return
    header = list(dict.fromkeys(key for row in rows for key in row))
    labels = {key for own in found for key in own.labels}
    cells = [[(figure if k in labels else measured)(row.get(k)) for k in header] for row in rows]
    table = transposed(TextTable("Benchmarks", list(map(benchmark_in_words, header)), cells))
    if not any(own.benchmarks for own in found):
        say("This market gives no benchmarks.")
    elif not swept:
        show_table(benchmark_table(rows[0]))
    elif fits(table):
        show_table(table)
    else:
        alike: dict[str, list[Predicted]] = {}
        for own in found:
            alike.setdefault(repr((own.labels.get("from_round"), own.benchmarks)), []).append(own)
        for group in alike.values():
            show_table(benchmark_table(group[0].benchmarks, _title(group)))
    by_case = groupby(found, lambda own: own.case)
    show_notes(summed_up([_notes(list(stretches)) for _, stretches in by_case]))


def _title(group: list[Predicted]) -> str:
    """For cases with the same benchmarks: their numbers, and the labels that they share."""
    labels = group[0].labels.items()
    shared = {k: v for k, v in labels if all(own.labels.get(k) == v for own in group)}
    numbers = figure([own.case for own in group])
    cases = f"Case {numbers}" if len(group) == 1 else f"{len(group):,} cases ({numbers})"
    return f"{cases}: {labels_in_words(shared)}" if shared else cases


def _notes(stretches: list[Predicted]) -> list[str]:
    """Of one case. A note that does not hold throughout names its stretch."""
    notes = (
        note
        if all(note in each.notes for each in stretches)
        else f"In the stretch from round {own.labels['from_round']:,}: {note}"
        for own in stretches
        for note in own.notes
    )
    return list(dict.fromkeys(notes))


def show_size(scenario: Scenario) -> None:
    job = Job(scenario)
    plan, cost = job.plan, cost_of(job)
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
        ["Memory of each process, about", decimal(-(-cost.memory // 10**8) * 10**8)],
        ["Disk before compression, about", decimal(cost.disk)],
    ]
    show_table(TextTable("", ["", ""], rows))
    show_notes(cost.notes)
