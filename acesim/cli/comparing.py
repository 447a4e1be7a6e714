"""`acesim compare`."""

from pathlib import Path

from acesim.cli.terminal import say, show_section
from acesim.report.comparison import comparison_section
from acesim.scenario.keys import typed_value
from acesim.storage.opening import open_results
from acesim.storage.spreadsheet import csv_text


def compare(
    folder: Path, by: str, baseline: str | None, measures: list[str], out: Path | None
) -> None:
    results, chosen = open_results(folder), None if baseline is None else typed_value(baseline)
    show_section(comparison_section(results, by, chosen, measures))
    if out is not None:
        with out.open("x", encoding="utf-8", newline="") as file:
            file.write(csv_text(results.compare(by, chosen, measures)))
        say(f"Wrote {out}")
