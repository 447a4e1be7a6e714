"""Reads a user's file as text."""

from pathlib import Path

import charset_normalizer

from acesim.core import limits
from acesim.core.errors import InputError

# What editors and spreadsheets write. Given every code page to pick from, a short file is guesswork.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from None
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.FILE_BYTES:,} bytes", str(path))
    match = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS).best()
    if match is None or "\0" in str(match):
        problem = "is not readable text; save it as UTF-8, and a workbook as CSV"
        raise InputError(problem, str(path))
    return str(match)
