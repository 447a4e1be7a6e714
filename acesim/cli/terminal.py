"""Prints text and tables. Whatever users typed is shown as typed, never as markup."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from acesim.report.text import Section, TextTable

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
WIDTH_OF_A_PIPE = 120


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr)
    if not console.is_terminal:
        console.width = max(console.width, WIDTH_OF_A_PIPE)
    return console


def _text(words: str, style: str = "") -> Text:
    return Text(CONTROL.sub(lambda found: repr(found[0])[1:-1], words), style)


def say(words: str = "", style: str = "", stderr: bool = False) -> None:
    """The terminal does the wrapping, so that a path can be copied whole."""
    _console(stderr).print(_text(words, style), soft_wrap=True)


def _drawn(table: "TextTable") -> Table:
    lines = any("\n" in cell for row in table.rows for cell in row)
    drawn = Table(box=box.HORIZONTALS if lines else box.SIMPLE_HEAD, show_lines=lines)
    drawn.show_edge, drawn.pad_edge, drawn.collapse_padding = False, False, True
    drawn.show_header = any(table.header)
    for place, heading in enumerate(table.header):
        is_text = place < table.text_columns
        drawn.add_column(_text(heading), justify="left" if is_text else "right", overflow="fold")
        # A figure is never split, and a word only if it is very long.
        pieces = [re.split(r"\s" if is_text else "\n", row[place]) for row in table.rows]
        longest = max(len(piece) for cell in [*pieces, heading.split(" ")] for piece in cell)
        drawn.columns[-1].min_width = min(longest, 30)
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    return drawn


def fits(table: "TextTable") -> bool:
    console = _console()
    roomy = console.options.update_width(10_000)
    if Measurement.get(console, roomy, drawn := _drawn(table)).minimum > console.width:
        return False
    # Rich may still draw it wider, since it narrows columns without regard to their least widths.
    lines = Segment.split_lines(console.render(drawn))
    return max(map(Segment.get_line_length, lines), default=0) <= console.width


def show_table(table: "TextTable") -> None:
    console = _console()
    if table.title:
        say(table.title, "bold")
    console.print(_drawn(table), crop=False)
    if table.note:
        console.print(_text(table.note, "dim"))
    say()


def show_section(section: "Section") -> None:
    say(section.title, "bold underline")
    for paragraph in section.paragraphs:
        _console().print(_text(paragraph))
    say()
    for table in section.tables:
        show_table(table)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        say(note)


@contextmanager
def progress_bar(total: int, may_stop: bool) -> Iterator[Callable[[int], None] | None]:
    """On standard error, if that is a terminal."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    left = TextColumn("left at most" if may_stop else "left")
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), left)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=total, start=False)

        def tell(done: int) -> None:
            # What is done at the first call comes from an earlier job, and says nothing of speed.
            (bar.update if bar.tasks[0].started else bar.reset)(task, completed=done)

        yield tell
