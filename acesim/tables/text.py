"""Reads a user's file within the limit on its size."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from acesim.base import limits
from acesim.base.errors import InputError

# What editors and spreadsheets write without a byte-order mark, tried in this order. Guessing from
# the statistics of a short file would garble some valid UTF-8.
ENCODINGS = ["utf-8", "windows-1252"]


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            # A pipe or a device has no size, and may have no end.
            content = b"" if size > most else file.read(-1 if size else most + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from None
    if max(size, len(content)) > most:
        raise InputError(f"is larger than the limit of {most:,} bytes", str(path))
    return content


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)[0]


def decoded(content: bytes, path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be assumed."""
    text: str | None
    if not content:
        return "", []
    if encoding:
        try:
            text, used = content.decode(encoding).removeprefix("\ufeff"), None
        except UnicodeError:
            problem = f"is not {encoding} text; correct the encoding, or save the file as UTF-8"
            raise InputError(problem, str(path)) from None
    else:
        found = UnicodeDammit(content, user_encodings=ENCODINGS)
        text, used = found.unicode_markup, found.original_encoding
        text = None if found.contains_replacement_characters else text
    if text is None or "\0" in text:
        problem = "is not readable text; save it as UTF-8, or name a workbook .xlsx"
        raise InputError(problem, str(path))
    if used is None or used.startswith("utf"):
        return text, []
    return text, [
        f"is not UTF-8, so it was read as {used}. If names look wrong, give its encoding, "
        'as in encoding = "windows-1251"'
    ]
