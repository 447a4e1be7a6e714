"""Numbers in a table's cells, with either decimal mark."""

import math
import re

GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'’](?=\d{3}(?!\d))")
AS_ASCII = str.maketrans("−０１２３４５６７８９．，＋－", "-0123456789.,+-")
CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|\s*[$€£¥]$")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    point, comma = re.escape(decimal), re.escape(thousands)
    whole = rf"(\d+|[1-9]\d{{0,2}}({comma}\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}({point}\d*)?|{point}\d+)([eE][+-]?\d+)?")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number(cell: str, decimal: str) -> float | None:
    """The cell's value if `decimal` is the decimal mark, or None if it is then no number."""
    text = GROUPING_SPACE.sub("", CURRENCY.sub(r"\1", cell.translate(AS_ASCII)))
    if not PATTERNS[decimal].fullmatch(text):
        return None
    value = float(text.replace("," if decimal == "." else ".", "").replace(decimal, "."))
    return value if math.isfinite(value) else None


def is_a_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in PATTERNS)
