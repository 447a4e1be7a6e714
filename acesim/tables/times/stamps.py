"""Reads time stamps as people and programs spell them, in one column or several."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, SupportsInt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from acesim.base.arrays import Floats, Integers
from acesim.inputs.calendar import DAY, HOUR, MINUTE, offset_of

CLOCK = r"\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?"
ZONE = r"(?:utc|gmt)? ?[+-]\d{1,2}(?::?\d{2})?|\(?[a-z]{1,4}\)?"
STAMP = (
    rf"(?is)^(?P<date>.*?)(?:[ t_,]+(?P<clock>{CLOCK}) ?(?P<zone>{ZONE})?"
    rf"(?: ?(?:-|–|to|bis) .*?(?P<end>{CLOCK}).*)?)?$"
)
COMPACT = (r"^((?:19|20)\d{6})[T:_ ]?(\d{2})(\d{2})?(?:\d{2})?(Z?)$", r"\1 \2:\3\4")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(st|nd|rd|th)\b")
A_NUMBER = re.compile(r"[+-]?\d*[.,]\d*")
# With a space for every separator.
CERTAIN = (
    *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y"),
    *(form.replace("M", month) for month in ("%b", "%B") for form in ("%d M %Y", "M %d %Y")),
    *("%Y %b %d", "%Y %B %d", "%d %b %y", "%d%b%Y", "%b %Y", "%B %Y", "%Y %b", "%Y %B"),
)
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
FIRST_YEAR, LAST_YEAR = 1800, 2250
# Hours ahead of UTC.
ABBREVIATIONS = {
    **dict.fromkeys(("z", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("cet", "mez", "bst", "west"), 1),
    **dict.fromkeys(("cest", "mesz", "eet"), 2),
    **{"eest": 3, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7},
    **{"pst": -8, "aest": 10, "aedt": 11, "jst": 9},
}
SPREADSHEETS_FIRST_DAY = -25_569
# Periods in a day that is an hour longer than usual, and in the usual one.
IN_A_LONG_DAY = {25: 24, 50: 48, 100: 96, 300: 288}


class BadStampError(ValueError):
    def __init__(self, position: SupportsInt, problem: str) -> None:
        super().__init__(problem)
        self.position = int(position)


@dataclass(frozen=True)
class Stamps:
    """By row, in seconds: what the clock read when the row's time began, counted from 1970."""

    clock: Integers
    offsets: Floats  # ahead of UTC; NaN where a stamp does not say
    lengths: Integers  # 0 where a stamp does not say
    has_hours: bool
    midnights: Integers | None = None  # where the time of day is a count of periods since then


def _by_distinct(cells: pa.Array, read: Callable[[list[str]], Any]) -> Floats:
    coded = pc.dictionary_encode(cells)
    return np.asarray(read(coded.dictionary.to_pylist()), float)[coded.indices.to_numpy()]


def _days(texts: list[str], formats: Sequence[str]) -> Floats:
    """Their midnights, or NaN."""
    words = (WEEKDAY.sub("", own.lower().partition(" - ")[0]) for own in texts)
    plain = pd.Series([" ".join(re.findall(r"[^\W_]+", own)) for own in words], dtype=object)
    days = np.full(len(texts), np.nan)
    unread = np.array([not A_NUMBER.fullmatch(own) for own in texts], bool)
    for form in formats:
        tried = unread & (plain.str.len() == 8).to_numpy() if form == "%Y%m%d" else unread
        if tried.any():
            found = pd.to_datetime(plain[tried], format=form, errors="coerce")
            found = found.where(found.dt.year.between(FIRST_YEAR, LAST_YEAR))
            days[tried] = (found - pd.Timestamp(0).as_unit("s")).dt.total_seconds()
            unread &= np.isnan(days)
    return days


def _dates(texts: list[str], day_first: bool | None) -> Floats:
    """Whichever order of day and month reads more of them. With dots, the day comes first."""
    if day_first is not None:
        return _days(texts, (*CERTAIN, *(DAY_FIRST if day_first else MONTH_FIRST)))
    certain = _days(texts, CERTAIN)
    if not np.isnan(certain).any():
        return certain
    one, other = (np.fmin(certain, _days(texts, forms)) for forms in (DAY_FIRST, MONTH_FIRST))
    if more_unread := np.isnan(one).sum() - np.isnan(other).sum():
        return one if more_unread < 0 else other
    for place in np.flatnonzero((one != other) & ~np.isnan(one + other)):
        if "." not in texts[place]:
            readings = (pd.Timestamp(own[place], unit="s") for own in (one, other))
            either = " or ".join(f"{own.day} {own.month_name()}" for own in readings)
            problem = f"could be {either}; beside the file's name, add day_first = true or false"
            raise BadStampError(place, problem)
    return one


def _seconds(clock: str) -> float:
    """Since midnight."""
    hours, minutes, seconds, *_ = map(float, (*re.findall(r"\d+(?:\.\d+)?", clock), 0, 0, 0))
    if half := re.search("[ap]", clock.lower()):
        hours = hours % 12 + 12 * (half[0] == "p") if hours <= 12 else np.nan
    total = hours * HOUR + minutes * MINUTE + seconds
    return round(total) if total <= DAY and minutes < 60 and seconds <= 60 else np.nan


def _offset(zone: str) -> float:
    """NaN if there is none, and infinite if it is not known."""
    word = zone.strip("() ").lower()
    if word in ABBREVIATIONS:
        return ABBREVIATIONS[word] * HOUR
    offset = offset_of(word)
    return np.nan if not word else np.inf if offset is None else offset


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, f"^(?:{pattern})$")).as_py())


def _counted(cells: pa.Array) -> Stamps | None:
    """Unix's seconds or milliseconds, or a spreadsheet's days."""
    is_unix = _all_match(cells, r"1\d{9}(\d{3})?|9\d{8}")
    if not is_unix and not _all_match(cells, r"[2-7]\d{4}([.,]\d+)?"):
        return None
    counts = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
    if is_unix:
        clock = np.where(counts > 1e11, counts / 1000, counts)
    else:
        clock = (counts + SPREADSHEETS_FIRST_DAY) * DAY / MINUTE
        clock = clock.round() * MINUTE
    offsets, lengths = np.full(len(clock), 0 if is_unix else np.nan), np.zeros(len(clock), np.int64)
    return Stamps(clock.astype(np.int64), offsets, lengths, bool((clock % DAY).any()))


def _parts(cells: pa.Array) -> Any:
    cells = pc.replace_substring_regex(cells, *COMPACT)
    return pc.extract_regex(pc.replace_substring_regex(cells, r"( \d{2}):(Z?)$", r"\1:00\2"), STAMP)


def share_dated(cells: pa.Array) -> float:
    """Of these cells, the share that begin with a date."""
    if _counted(cells):
        return 1.0
    texts = _parts(cells).field("date").to_pylist()
    return float(np.mean(~np.isnan(_days(texts, (*CERTAIN, *DAY_FIRST, *MONTH_FIRST)))))


def stamps_in(cells: pa.Array, day_first: bool | None, are_ends: bool) -> Stamps:
    """Each cell has a date, and may have a time of day, a zone and an end."""
    if counted := _counted(cells):
        return _from_ends(counted) if are_ends else counted
    parts = _parts(cells)
    dates = parts.field("date")
    try:
        days = _by_distinct(dates, lambda texts: _dates(texts, day_first))
    except BadStampError as error:
        position = pc.index(dates, pc.unique(dates)[error.position]).as_py()
        raise BadStampError(position, str(error)) from None
    seconds, ends = (
        _by_distinct(
            parts.field(name), lambda own: [_seconds(text) if text else -1 for text in own]
        )
        for name in ("clock", "end")
    )
    offsets = _by_distinct(parts.field("zone"), lambda zones: list(map(_offset, zones)))
    for position in np.flatnonzero(np.isnan(days + seconds + ends) | np.isinf(offsets))[:1]:
        raise BadStampError(
            position,
            "is not a date or time that is read; write it as 2024-07-01 08:00. To take the rows as "
            'they come, add time = ""',
        )
    seconds = seconds.clip(min=0)
    # In 02:00-03:00 the second time is the end, and no offset, if it keeps pace with the first.
    if (offsets <= 0).all() and np.ptp(seconds) and not np.ptp((-offsets - seconds) % DAY):
        ends, offsets = -offsets, np.full(len(ends), np.nan)
    lengths = np.where(ends < 0, 0, (ends - seconds) % DAY).astype(np.int64)
    stamps = Stamps((days + seconds).astype(np.int64), offsets, lengths, bool(seconds.any()))
    are_ends = (are_ends or (seconds.max() == DAY and seconds.min() > 0)) and not lengths.any()
    return _from_ends(stamps) if are_ends or _are_ends_of_months(stamps) else stamps


def _are_ends_of_months(stamps: Stamps) -> bool:
    """As pandas and statistical offices date a month."""
    if stamps.has_hours or not np.ptp(stamps.clock):
        return False
    return bool(pd.to_datetime(stamps.clock, unit="s").is_month_end.all())


def _from_ends(stamps: Stamps) -> Stamps:
    """The stamps tell when a row's time ended, or its last day."""
    if _are_ends_of_months(stamps):
        after = (stamps.clock + DAY).astype("datetime64[s]").astype("datetime64[M]")
        starts = after - np.diff(np.unique(after)).min()
        return replace(stamps, clock=starts.astype("datetime64[s]").astype(np.int64))
    length = min(np.diff(np.unique(stamps.clock)).tolist(), default=0)
    is_a_day = not stamps.has_hours and length > 0
    return replace(stamps, clock=stamps.clock - length + DAY * is_a_day)


def numbered(dates: Stamps, numbers: Integers, length: int | None) -> Stamps:
    """With the time of day from hours or periods, which count from 1 unless there is a 0.

    With no `length`, a day's periods fill it.
    """
    most = int(numbers.max())
    first = 1 if numbers.min() == 1 or (numbers.min() > 0 and (length is None or most >= 24)) else 0
    if length is None:
        count = IN_A_LONG_DAY.get(most + 1 - first, most + 1 - first)
        is_part_of_a_day = not np.ptp(dates.clock) and count < 24
        length = HOUR if is_part_of_a_day else DAY // count
        if DAY % (count * 5 * MINUTE) and not is_part_of_a_day:
            raise BadStampError(
                int(numbers.argmax()),
                f"is the last period of a day, which {count} periods do not divide evenly",
            )
    if (most - first) * length >= DAY + HOUR:
        raise BadStampError(int(numbers.argmax()), "is past the end of the day")
    seconds = (numbers - first) * length
    lengths = np.full(len(numbers), length)
    return replace(
        dates, clock=dates.clock + seconds, lengths=lengths, has_hours=True, midnights=dates.clock
    )
