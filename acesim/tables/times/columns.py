"""Finds the columns of a table that say when each row is, and reads them together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.errors import Fault, InputError
from acesim.inputs.calendar import HOUR, MINUTE
from acesim.tables.columns import plain
from acesim.tables.reader import Table
from acesim.tables.times.stamps import (
    CLOCK,
    BadStampError,
    Stamps,
    numbered,
    share_dated,
    stamps_in,
)

# By a whole header, in lower case and with no unit in brackets.
PARTS = {
    "year": "year|yr|yyyy|jahr|année|año",
    "month": "month|mo|mm|monat|mois|mes",
    "day": "day|dy|dd|day of month|tag|jour|día",
    "hour": r"(\w+ )?(hours?|hr)( end(ing)?| beginning| of day)?|he|stunde|heure|hora",
    "minute": "min(ute)?s?",
    "period": r"(\w+ ?)?(period[eo]?|interval|quarter hour|slot)|sp|isp",
}
OF_TIME = re.compile(r"date|datum|time|stamp|zeit|fecha|start|begin|mtu|utc", re.IGNORECASE)
OF_AN_END = re.compile(r"(\b|_)(end|ending|ende|until|bis)(\b|_)", re.IGNORECASE)
ZONES = {
    "CES?T|MES?Z": "Europe/Berlin",
    "EES?T": "Europe/Athens",
    "WET|BST": "Europe/London",
    "UTC|GMT": "UTC",
}
FROM_HOUR_TO_HOUR = r"^(\d\d) ?- ?\d\d$"
TIME_OF_DAY = rf"{CLOCK}.*|{FROM_HOUR_TO_HOUR}"
COLUMNS_SEARCHED, CELLS_TRIED = 12, 9


def _part(header: str) -> str | None:
    words = plain(re.sub(r"[(\[].*", "", header))
    return next((part for part, names in PARTS.items() if re.fullmatch(names, words)), None)


def _as_whole(cells: pa.Array) -> pa.Array:
    """A program may write a year as 2024.0."""
    return pc.replace_substring_regex(cells, r"^(\d+)[.,]0+$", r"\1")


def _tried(table: Table, header: str) -> pa.Array:
    cells = table.text(header)
    return _as_whole(cells.filter(pc.not_equal(cells, ""))[:CELLS_TRIED])


def _are(cells: pa.Array, pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, own, re.I)) for own in cells.to_pylist()) > len(cells)


def _has_dates(table: Table, header: str) -> bool:
    cells, is_of_time = _tried(table, header), bool(OF_TIME.search(header))
    if not len(cells):
        return False
    if _are(cells, r"[-+]?[\d.,]+") and not _are(cells, r"\d\d?\.\d\d?\.(\d\d){1,2}"):
        # Among plain numbers, only the header tells a date from a load or the seconds of a day.
        firsts = {own[:4] for own in cells.to_pylist()}
        is_likely = is_of_time and (_are(cells, r"\d{8,}") or len(firsts) <= 2 < len(cells))
        if not (is_likely or re.search("dat[eu]|stamp", header, re.IGNORECASE)):
            return False
    elif is_of_time and _are(cells, r".*\D(19|20)\d\d\b.*|(19|20)\d\d[^\d.,].*"):
        return True  # a spelling that is not read must be refused, and not pass for no dates
    return share_dated(cells) >= 0.5


def _joined(columns: Sequence[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar(" ", columns[0].type))


def time_columns(table: Table, values: Collection[str]) -> list[str]:
    """An empty list if it has no dates. `values` are the columns that hold the series."""
    counted = Counter(map(plain, table.headers))
    others = [
        h
        for h in table.headers
        if h not in values and (counted[plain(h)] == 1 or OF_TIME.search(h))
    ]
    others = [""] * table.has_an_index + others
    searched = [h for n, h in enumerate(others) if n < COLUMNS_SEARCHED or OF_TIME.search(h)]
    parts = {part: header for header in reversed(others) if (part := _part(header))}
    dated = [header for header in dict.fromkeys(searched) if _has_dates(table, header)]
    # The finest, then one of starts, such as the first of "from" and "to".
    dated.sort(key=lambda h: (-len(pc.unique(table.text(h))), bool(OF_AN_END.search(h))))
    if dated:
        found = dated[:1]
    elif "year" in parts and "month" in parts and _are(_tried(table, parts["year"]), r"\d{4}"):
        found = [parts[part] for part in ("year", "month", "day") if part in parts]
    else:
        return []
    distinct = len(pc.unique(_joined([table.text(header) for header in found])))
    has_clocks = (
        _are(_tried(table, found[0]), r".*(\d:\d\d|T\d\d).*") and distinct > len(table.rows) / 2
    )
    if len(found) == 2 or (has_clocks and (distinct > 2 or distinct == len(table.rows))):
        return found
    if distinct == len(table.rows):  # then "sun hours" and "period" are something else
        searched = [header for header in searched if header.lower() in ("time", "hour")]
        parts = {part: header for part, header in parts.items() if header in searched}
    clocks = (h for h in searched if h not in dated and _are(_tried(table, h), TIME_OF_DAY))
    if clock := min(clocks, key=lambda h: bool(OF_AN_END.search(h)), default=None):
        return [*found, clock]
    counts = [parts[part] for part in ("hour", "minute", "period") if part in parts]
    return found + [h for h in counts if h not in found and _are(_tried(table, h), r"\d{1,3}")][:2]


def zone_named_in(headers: Sequence[str]) -> str:
    """As in "MTU (CET/CEST)" or "utc_timestamp"."""
    for names, zone in ZONES.items():
        if re.search(rf"(?<![a-z])({names})(?![a-z]| ?[+-]\d)", " ".join(headers), re.IGNORECASE):
            return zone
    found = re.search(r"(?:UTC|GMT) ?([+-])(\d{1,2})(?::?(\d\d))?", " ".join(headers))
    return f"{found[1]}{int(found[2]):02}:{found[3] or '00'}" if found else ""


def stamped_rows(table: Table, headers: Sequence[str], is_filled: Bools) -> Integers:
    """The positions of all rows but those with neither a time nor a number, such as of units."""
    has_digits = pc.match_substring_regex(table.text(headers[0]), r"^(\w+\W+){0,2}\d")
    return np.flatnonzero(is_filled | has_digits.to_numpy(zero_copy_only=False))


def read_stamps(
    table: Table, headers: Sequence[str], kept: Integers, day_first: bool | None
) -> Stamps:
    """Of the `kept` rows. From a date, or its year, month and day; then a time, hour or period."""
    is_split = len(headers) > 1 and _are(_tried(table, headers[0]), r"\d{1,4}")
    named = {_part(header): header for header in headers}
    in_order = [named[part] for part in PARTS if part in named]
    headers = in_order if is_split and len(in_order) == len(headers) else headers
    count = 3 if is_split else 1
    count += len(headers) > count and _are(_tried(table, headers[count]), TIME_OF_DAY)
    written, counts = headers[:count], headers[count:]
    columns = [_as_whole(table.text(header).take(kept)) for header in written]
    if not is_split and count > 1:  # a workbook's date may come with a midnight
        columns[0] = pc.replace_substring_regex(columns[0], r"[ T]00:00(:00)?$", "")
    columns[-1] = pc.replace_substring_regex(columns[-1], FROM_HOUR_TO_HOUR, r"\1:00")
    try:
        stamps = stamps_in(_joined(columns), day_first, bool(OF_AN_END.search(written[-1])))
        numbers = [_whole(table.numbers(header)[kept], header) for header in counts[:2]]
        return _within_days(stamps, numbers, counts) if counts else stamps
    except BadStampError as error:
        position = kept[error.position]
        cell = " ".join(table.text(header)[position].as_py() for header in headers).strip()
        problem = (
            f'"{cell}" {error}' if cell else "has no time stamp; fill it in, or delete the row"
        )
        place = f'row {table.rows[position]}, column "{", ".join(headers)}"'
        raise InputError([Fault(place, problem)]) from None


def _whole(numbers: Floats, header: str) -> Integers:
    if not (are_whole := (numbers >= 0) & (numbers < 1e5) & (numbers.round() == numbers)).all():
        raise BadStampError(are_whole.argmin(), f'has no whole number for "{header}"')
    return numbers.astype(np.int64)


def _within_days(days: Stamps, counts: Sequence[Integers], headers: Sequence[str]) -> Stamps:
    numbers, *within = counts
    is_hourly = _part(headers[0]) == "hour" or bool(within)
    stamps = numbered(days, numbers, HOUR if is_hourly else None)
    if not within:
        return stamps
    (finer,), first = within, int(within[0].min() > 0)
    if _part(headers[1]) == "minute" or not first:
        seconds = MINUTE * finer
    elif finer.max() <= 60:
        seconds = (finer - 1) * (HOUR // int(finer.max()))
    else:
        return numbered(days, finer, None)  # they count through the whole day
    return replace(stamps, clock=stamps.clock + seconds, lengths=np.zeros_like(seconds))
