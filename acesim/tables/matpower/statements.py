"""Splits MATLAB text into statements, and what they hold in brackets into rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from acesim.base.errors import Fault, InputError

# A quote after a name or a bracket transposes, and begins no text.
TEXT_OR_END = re.compile(r"""(?<![\w\])}.'])'(?:[^']|'')*'|"[^"]*"|(?P<end>[%#]|\.\.\.)""")
MARKS = re.compile(r"([\[\]{}();])")
OPENING, CLOSING = set("[{("), set("]})")


@dataclass
class Statement:
    """Its `outline` has empty brackets, as in "mpc.bus=[]". Each row comes with its line."""

    line: int
    outline: str = ""
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def refusal(line: int, problem: str) -> InputError:
    return InputError([Fault(f"row {line}", problem)])


def _code(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line's number, its code with only the letters of any text, and whether it goes on."""
    commented = 0
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        mark = line.strip()
        if mark in ("%{", "#{") or (commented and mark in ("%}", "#}")):
            commented += 1 if mark[1] == "{" else -1
        elif not commented and not mark.startswith(("%", "#")):
            code, start, goes_on = "", 0, False
            for found in TEXT_OR_END.finditer(line):
                code, start = code + line[start : found.start()], found.end()
                if found["end"]:
                    start, goes_on = len(line), found["end"] == "..."
                    break
                code += "'" + re.sub(r"\W", "", found[0]) + "'"
            yield number, code + line[start:], goes_on


def statements(text: str) -> Iterator[Statement]:
    current, depth, is_in_a_row = Statement(0), 0, False
    for number, code, goes_on in _code(text):
        for part in (*MARKS.split(code), *[";"] * (not goes_on)):
            depth -= part in CLOSING
            if depth < 0:
                raise refusal(number, f'has a "{part}" that closes nothing')
            if depth and part == ";":
                is_in_a_row = False
            elif depth and (cells := part.replace(",", " , ").split()):
                if not is_in_a_row:
                    current.rows.append((number, []))
                current.rows[-1][1].extend(cells)
                is_in_a_row = True
            elif not depth:
                is_in_a_row = False
                for place, piece in enumerate(re.split("[;,]", part)):
                    if place and current.outline.strip():
                        yield _tidied(current)
                    if place or not current.outline.strip():
                        current = Statement(number)
                    current.outline += f" {piece}"
            depth += part in OPENING
    if depth:
        raise refusal(current.line, "opens a bracket that is never closed; is the file cut short?")
    if current.outline.strip():
        yield _tidied(current)


def _tidied(statement: Statement) -> Statement:
    statement.outline = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(statement.outline.split()))
    return statement
