"""Reads a user's file within the limit on its size."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from acesim.core import limits
from acesim.core.errors import InputError

# What editors and spreadsheets write without a byte-order mark, tried in this order. Guessing from
# the statistics of a short file would garble some valid UTF-8.
ENCODINGS = ["utf-8", "windows-1252"]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from None
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.FILE_BYTES:,} bytes", str(path))
    return content


def read_text(path: Path) -> str:
    text = UnicodeDammit(read_bytes(path), user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text:
        problem = "is not readable text; save it as UTF-8, or name a workbook .xlsx"
        raise InputError(problem, str(path))
    return text
