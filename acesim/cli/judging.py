"""`acesim judge`."""

from pathlib import Path

from acesim.analysis.as_text import with_margin
from acesim.cli.playing import play_job
from acesim.cli.terminal import say, show_notes, show_section
from acesim.judging.judge import Judge
from acesim.judging.judgement import Judgement
from acesim.report.text import Section, TextTable
from acesim.storage.layout import REPORT
from acesim.storage.views import path_of


def show_judgement(
    planned: Judge, out: Path | None, workers: int | None, scheduler: str | None
) -> None:
    folder = out or planned.usual_folder
    say(planned.plan, "dim", stderr=True)
    found = planned.judge(lambda job, own: play_job(job, own or folder, workers, scheduler), folder)
    show_section(Section(f"Verdict: {found.verdict}", [found.sentence], [_table(found)]))
    show_section(Section("What would reverse it", found.reversals))
    show_notes(found.notes)
    say(f"Results: {folder}")
    say(f"Report:  {path_of(folder, REPORT)}")


def _table(judgement: Judgement) -> TextTable:
    table, (base, value) = judgement.table, judgement.compared
    rows = [
        [
            name * (place == 0),
            row.rule,
            row.ending,
            with_margin(row.difference, row.ci_high - row.difference),
        ]
        for name, own in table.groupby("variation", sort=False)
        for place, row in enumerate(own.itertuples())
    ]
    title = f"{judgement.measure.label}: {value} less {base}"
    return TextTable(title, ["Variation", "Rule", "Ending", "Difference"], rows, text_columns=3)
