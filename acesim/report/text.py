"""Tables and sections of text, for the page and the terminal alike."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import compress

from acesim.report import markup
from acesim.report.figures import Drawing
from acesim.report.widths import Grid


@dataclass(frozen=True)
class TextTable(Grid):
    """A table whose figures are rounded for print."""

    def latex(self) -> str:
        """For the packages array and booktabs, and longtable if it is long."""
        return markup.latex(self)

    def markdown(self) -> str:
        """As a pipe table, between its title and its note."""
        return markup.markdown(self)


@dataclass(frozen=True)
class Section:
    """Something that a study has to say."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)  # for the page, in place of the tables

    @property
    def titled_tables(self) -> list[TextTable]:
        """One with no title of its own has the section's."""
        return [replace(own, title=own.title or self.title) for own in self.tables]


def transposed(table: TextTable) -> TextTable:
    header, *rows = map(list, zip(table.header, *table.rows, strict=True))
    return TextTable(table.title, header, rows, table.note)


def first_columns(table: TextTable, count: int) -> TextTable:
    return replace(table, header=table.header[:count], rows=[row[:count] for row in table.rows])


def without_columns(table: TextTable, headings: Collection[str]) -> TextTable:
    """The columns of text stay."""
    kept = [p < table.text_columns or own not in headings for p, own in enumerate(table.header)]
    header, *rows = (list(compress(row, kept)) for row in (table.header, *table.rows))
    return replace(table, header=header, rows=rows)


def with_keys_joined(table: TextTable) -> TextTable:
    """The swept keys in one column, which can wrap."""
    end = table.text_columns
    header, *rows = (
        [row[0], ", ".join(row[1:end]), *row[end:]] for row in (table.header, *table.rows)
    )
    return replace(table, header=header, rows=rows, text_columns=2)
