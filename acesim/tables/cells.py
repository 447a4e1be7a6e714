"""One column of a table, as text or as numbers, with no loop over its cells."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from acesim.base.arrays import Array, Bools, Floats, Integers
from acesim.tables.numbers import PATTERNS, number

IN_ANY_NUMBER = b"0123456789+-eE"
ODD_SPACING = r"[\pZ\s]{2}|[\t-\r\x{85}\x{a0}\x{2000}-\x{200a}\x{2028}-\x{202f}\x{3000}]"
ACCENT = r"[\pM\x{1160}-\x{11ff}]"
SAMPLE = 20


class Uncalculated(str):
    """A formula that a program wrote and no spreadsheet has worked out. It is no empty cell."""


class Figures(NamedTuple):
    """A column's values under each decimal mark, with NaN where a cell is then no number."""

    point: Floats
    comma: Floats

    @property
    def marks(self) -> set[str]:
        """Those that some cell leaves no doubt about, as 1,5 or 1,234.5 does."""
        no_point, no_comma = np.isnan(self.point), np.isnan(self.comma)
        shown = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
        return {mark for mark, cells in shown.items() if cells.any()}

    @property
    def ambiguous(self) -> Bools:
        """The cells that, like 1,234, are one number with a point and another with a comma."""
        return (self.point < self.comma) | (self.point > self.comma)

    @property
    def either(self) -> Floats:
        return np.where(np.isnan(self.point), self.comma, self.point)


@dataclass(frozen=True)
class Cells:
    """Text with no nulls, or else numbers. A workbook's column may hold some of each."""

    values: Any  # an Arrow array, perhaps in chunks
    stored: Floats | None = None  # where a cell is held as a number, so its mark is not in doubt
    uncalculated: Bools | None = None

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Cells":
        """From Python's objects, which is how a workbook's cells come."""
        stored = np.array([float(v) if _is_stored(v) else np.nan for v in values], np.float64)
        return cls(
            pa.array(map(written, values), pa.string(), size=len(values)),
            np.where(np.isfinite(stored), stored, np.nan),
            np.array([isinstance(value, Uncalculated) for value in values], np.bool_),
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.values.type))

    def take(self, positions: Integers) -> "Cells":
        """The positions are in order, with none repeated."""
        if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
            values = self.values.slice(positions[0], len(positions))
        else:
            values = self.values.take(positions)
        rest = (None if own is None else own[positions] for own in (self.stored, self.uncalculated))
        return Cells(values, *rest)  # type: ignore[arg-type]

    def text(self) -> Any:
        """With no space at a cell's ends, and one between its words."""
        if not self.is_text:
            return _whole(self.values).cast(pa.string()).fill_null("")
        text = _whole(self.values)
        others = _bytes(text).translate(None, bytes(range(33, 127)))
        if not others:
            return text
        text = pc.utf8_trim_whitespace(text)
        if others.strip(b" ") or b"  " in _bytes(text):
            odd = pc.match_substring_regex(text, ODD_SPACING)
            mended = pc.binary_join(pc.utf8_split_whitespace(text.filter(odd)), " ")
            text = pc.replace_with_mask(text, odd, mended)
        if not others.isascii() and (apart := pc.match_substring_regex(text, ACCENT)).true_count:
            # macOS may store ü as u and two dots, which must still be the same name.
            joined = [normalize("NFC", cell) for cell in text.filter(apart).to_pylist()]
            text = pc.replace_with_mask(text, apart, pa.array(joined, pa.string()))
        return text

    def at(self, position: int) -> str:
        return self.take(np.array([position])).text()[0].as_py()

    def filled(self) -> Bools:
        return flags(pc.not_equal(self.text(), "") if self.is_text else self.values.is_valid())

    def equal_to(self, cell: str) -> Bools:
        return flags(pc.equal(self.text(), cell))

    def matching(self, pattern: str) -> Bools:
        return flags(pc.match_substring_regex(self.text(), pattern, ignore_case=True))

    def has_words(self) -> bool:
        return self.is_text and bool(
            _bytes(_whole(self.values)).translate(None, IN_ANY_NUMBER + b".,:/ ")
        )

    def distinct(self) -> tuple[list[str], Integers]:
        """The different texts, and which of them each cell has."""
        encoded = self.text().dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64)

    def each(self, function: Callable[[str], Any], dtype: type) -> Array:
        texts, which = self.distinct()
        return np.array([function(text) for text in texts], dtype)[which]

    def plain(self) -> tuple[Floats, str] | None:
        """The quick way, for numbers as programs write them: the values and their mark, if any."""
        if not self.is_text:
            return _finite(self.values.cast(pa.float64(), safe=False)), ""
        if self.stored is not None:
            return None if (np.isnan(self.stored) & self.filled()).any() else (self.stored + 0, "")
        text = _whole(self.values)
        others = _bytes(text).translate(None, IN_ANY_NUMBER)
        if b" " in others:
            text, others = pc.ascii_trim_whitespace(text), others.replace(b" ", b"")
        mark = others[:1]
        if mark not in b".," or others.strip(mark):
            return None
        if mark == b",":
            nulls, offsets, content = text.buffers()
            pointed = pa.py_buffer(content.to_pybytes().replace(b",", b"."))
            text = pa.Array.from_buffers(
                text.type, len(text), [nulls, offsets, pointed], 0, text.offset
            )
        with suppress(pa.ArrowInvalid):
            return _cast(text, np.diff(_offsets(text)) > 0), mark.decode()
        return None

    def soon_shows(self, mark: str) -> bool:
        """Whether one of its first cells leaves no doubt that this is the decimal mark."""
        first = (cell.strip() for cell in self.values.slice(0, SAMPLE).to_pylist())
        other = "." if mark == "," else ","
        return any(number(cell, mark) is not None and number(cell, other) is None for cell in first)

    def sole_mark(self) -> str:
        """The decimal mark, if a first cell shows it and no cell has the other."""
        content = _bytes(_whole(self.values))
        marks = [mark for mark in PATTERNS if mark.encode() in content]
        return marks[0] if len(marks) == 1 and self.soon_shows(marks[0]) else ""

    def under(self, mark: str) -> Floats:
        """The values if this is the decimal mark. `number` says what they must be."""
        quick = self.plain()
        if quick and quick[1] in ("", mark):
            return quick[0]
        text = self.text()
        fits = flags(pc.match_substring_regex(text, f"^(?:{PATTERNS[mark].pattern})$"))
        bare = pc.replace_substring(text, "." if mark == "," else ",", "")
        values = _cast(pc.replace_substring(bare, ",", ".") if mark == "," else bare, fits)
        # What is left may still be a number if it has a currency sign or spaces in it.
        rest = np.flatnonzero(~fits)
        rest = rest[self.take(rest).matching(r"^[^a-df-z:/]*[^0-9a-z.,:/+-][^a-df-z:/]*$")]
        values[rest] = self.take(rest).each(lambda cell: number(cell, mark), np.float64)
        return (
            values if self.stored is None else np.where(np.isnan(self.stored), values, self.stored)
        )

    def figures(self) -> Figures:
        return Figures(self.under("."), self.under(","))

    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt about."""
        quick = self.plain()
        if quick and (not quick[1] or self.soon_shows(quick[1])):
            return set(quick[1])
        return self.figures().marks


def flags(array: Any) -> Bools:
    return np.asarray(array.to_numpy(zero_copy_only=False), np.bool_)


def written(value: Any) -> str:
    """A cell's text, from the Python object that holds it."""
    if _is_stored(value):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):  # as a spreadsheet holds 24:00
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else normalize("NFC", " ".join(str(value).split()))


def _is_stored(value: Any) -> bool:
    return type(value) is float or (type(value) is not bool and isinstance(value, Real | Decimal))


def _whole(values: Any) -> Any:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _offsets(text: Any) -> Array:
    if not len(text):
        return np.zeros(1, np.int32)
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)


def _bytes(text: Any) -> bytes:
    """All the cells end to end."""
    start, end = _offsets(text)[[0, -1]].tolist()
    return text.buffers()[2][start:end].to_pybytes() if end > start else b""


def _cast(text: Any, chosen: Bools) -> Floats:
    return _finite((text if chosen.all() else pc.if_else(chosen, text, None)).cast(pa.float64()))


def _finite(numbers: Any) -> Floats:
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
