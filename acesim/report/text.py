"""Tables and sections of text, for the page and the terminal alike."""

from dataclasses import dataclass, field, replace

from acesim.report.figures import Drawing


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # these are set to the left, and the figures after them to the right


@dataclass(frozen=True)
class Section:
    """Something that a study has to say."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)  # for the page, in place of the tables


def transposed(table: TextTable) -> TextTable:
    header, *rows = map(list, zip(table.header, *table.rows, strict=True))
    return TextTable(table.title, header, rows, table.note)


def first_columns(table: TextTable, count: int) -> TextTable:
    return replace(table, header=table.header[:count], rows=[row[:count] for row in table.rows])


def with_keys_joined(table: TextTable) -> TextTable:
    """The swept keys in one column, which can wrap."""
    end = table.text_columns
    header, *rows = (
        [row[0], ", ".join(row[1:end]), *row[end:]] for row in (table.header, *table.rows)
    )
    return replace(table, header=header, rows=rows, text_columns=2)
