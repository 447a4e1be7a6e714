"""A market's own tables as text."""

from acesim.analysis.as_text import labels_in_words, measured, with_margin
from acesim.base.estimate import Estimate
from acesim.base.words import capitalised, key_in_words
from acesim.core.outputs import Table, loaded
from acesim.report.summary import method_note
from acesim.report.text import TextTable
from acesim.results.results import Results

ROWS_SHOWN = 200


def leading_table(results: Results) -> Table | None:
    """The one that takes the place of the summary of measures, if there is one."""
    return next((own for own in results.outputs(Table).values() if own.heading), None)


def market_tables(results: Results, case: int) -> list[TextTable]:
    """Those that have a title, and something to show."""
    tables = results.outputs(Table, case).values()
    texts = [(own, _as_text(own, results, case)) for own in tables if own.title or own.heading]
    return [text for own, text in texts if text.rows or own.heading]


def _as_text(table: Table, results: Results, case: int) -> TextTable:
    if table.shown:
        frame = loaded(table.shown)(results.view(case))
    else:  # without the case and its swept keys
        frame = results.of_case(table.name, case).iloc[:, len(results.cases.columns) :]
    labels, frame = frame.index.nlevels, frame.reset_index(drop=not all(frame.index.names))
    rows = [list(map(_cell, row)) for row in frame.head(ROWS_SHOWN).itertuples(index=False)]
    title, notes = [table.title], [table.note]
    if table.heading:
        title.append(labels_in_words(results.manifest["cases"][case]["labels"]))
        notes.append(method_note(results))
    notes += [f"{table.name}.csv has more rows."] * (len(frame) > ROWS_SHOWN)
    header = [str(own) if table.shown else capitalised(key_in_words(own)) for own in frame.columns]
    note = " ".join(filter(None, notes))
    return TextTable(", ".join(filter(None, title)), header, rows, note, labels)


def _cell(value: object) -> str:
    return with_margin(value.mean, value.margin) if isinstance(value, Estimate) else measured(value)
