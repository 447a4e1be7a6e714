"""How long a round lasts, and when. An instant is a number of seconds since 1970 in UTC."""

import re
import zoneinfo
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from acesim.base.arrays import Floats, Integers
from acesim.base.errors import suggestion

if TYPE_CHECKING:
    import pandas as pd  # which a worker does without

MINUTE, HOUR, DAY = 60, 3600, 86_400
MONTH = 365.25 / 12 * DAY
LONGEST_STEP = 12 * MONTH
OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d{1,2})(?::?([0-5]\d))?", re.IGNORECASE)


class Step(NamedTuple):
    """Days and months are those of the calendar, and so differ in length."""

    size: int
    unit: str  # "s", "D" or "MS", as pandas names them

    @property
    def seconds(self) -> float:
        return self.size * {"s": 1, "D": DAY, "MS": MONTH}[self.unit]

    def after(self, times: Any, count: int = 1) -> Any:
        """So many steps after one or more of pandas' times."""
        import pandas as pd

        if self.unit == "s":
            return times + pd.Timedelta(seconds=count * self.size)
        days_or_months = {"days" if self.unit == "D" else "months": count * self.size}
        return in_zone(times.tz_localize(None) + pd.DateOffset(**days_or_months), times.tz)

    def __str__(self) -> str:
        if self.unit != "s":
            return f"{self.size}d" if self.unit == "D" else f"{self.size} month"
        units = ((HOUR, "h"), (MINUTE, "min"), (1, "s"))
        return next(f"{self.size // own}{name}" for own, name in units if not self.size % own)


STEP_UNITS = {
    "s|sec|second": Step(1, "s"),
    "m|min|minute": Step(MINUTE, "s"),
    "h|hr|hour": Step(HOUR, "s"),
    "d|day": Step(1, "D"),
    "w|week": Step(7, "D"),
    "month": Step(1, "MS"),
    "y|year": Step(12, "MS"),
}


def step_of(text: str) -> Step:
    for names, unit in STEP_UNITS.items():
        if found := re.fullmatch(rf"(\d{{1,9}}(?:\.\d+)?)? ?(?:{names})s?", text.strip().lower()):
            size = float(found[1] or 1) * unit.size
            step = Step(int(size), unit.unit)
            if size == step.size and 0 < step.seconds <= LONGEST_STEP:
                return step
    raise ValueError('must be a length of up to a year, such as "15min", "1h", "1d" or "1 month"')


def offset_of(text: str) -> int | None:
    """The seconds ahead of UTC that a text such as +01:00 stands for."""
    found = OFFSET.fullmatch(text)
    if found is None:
        return None
    return int(f"{found[1]}1") * (int(found[2]) * HOUR + int(found[3] or 0) * MINUTE)


def zone_at(offset: int) -> str:
    hours, minutes = divmod(abs(offset) // MINUTE, 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


@lru_cache(64)
def _zone_named(text: str) -> str:
    if (offset := offset_of(text)) is not None and abs(offset) < DAY:
        return zone_at(offset)
    zones = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
    if text.lower() not in zones:
        like = [name for name in zones.values() if name.lower().endswith(f"/{text.lower()}")]
        hint = (
            suggestion(like[0], like) if like else 'write it as "Europe/Berlin", "UTC" or "+01:00"'
        )
        raise ValueError(f'"{text}" is not a time zone; {hint}')
    return zones[text.lower()]


@lru_cache(64)
def _rules_of(zone: str) -> tzinfo:
    offset = offset_of(zone)
    return zoneinfo.ZoneInfo(zone) if offset is None else timezone(timedelta(seconds=offset))


def _as_iso(given: Any) -> str:
    text = given.isoformat() if isinstance(given, date) else str(given).strip()
    try:
        if 1700 < datetime.fromisoformat(text).year < 2260:  # as far as pandas reaches
            return text
    except ValueError:
        pass
    raise ValueError("must be a date such as 2024-07-01, or a time such as 2024-07-01T08:00:00")


Length = Annotated[str, AfterValidator(lambda text: str(step_of(text)))]
Zone = Annotated[str, AfterValidator(_zone_named)]
Moment = Annotated[str, BeforeValidator(_as_iso)]


def in_zone(clock: Any, zone: Any) -> Any:
    """A time that came twice is the first, and one that was skipped the next that came."""
    is_first = np.ones(len(clock), bool) if np.ndim(clock) else True
    return clock.tz_localize(zone or None, ambiguous=is_first, nonexistent="shift_forward")


def times_at(instants: Any, zone: str) -> "pd.DatetimeIndex":
    """With no zone, an instant is just what the clock reads."""
    import pandas as pd

    times = pd.DatetimeIndex(np.atleast_1d(instants).astype("datetime64[s]"))
    return times.tz_localize("UTC").tz_convert(_rules_of(zone)) if zone else times


def instants_of(times: "pd.DatetimeIndex") -> Integers:
    return times.as_unit("s").asi8


def instant_of(moment: str, zone: str) -> int:
    import pandas as pd

    time = pd.Timestamp(datetime.fromisoformat(moment))
    if time.tz is None:
        time = in_zone(time, zone)
    elif not zone:
        raise ValueError("has a time zone, but the series have none; give the scenario a timezone")
    return round(time.timestamp())


def in_words(instant: int, zone: str) -> str:
    time = times_at(instant, zone)[0]
    return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00")


@dataclass(frozen=True)
class Calendar:
    """One pass of `rounds` rounds. With no `start` they have a length, but no dates."""

    step: Step
    start: int | None = None
    zone: str = ""
    rounds: int = 1

    @property
    def edges(self) -> Integers:
        """The instants at which the rounds begin, and that at which the last one ends."""
        return _edges(self)

    @property
    def hours(self) -> Floats:
        if self.start is None:
            return np.full(self.rounds, self.step.seconds / HOUR)
        return np.diff(self.edges) / HOUR

    def times(self, rounds: Any) -> "pd.DatetimeIndex":
        """When these rounds begin. Every pass has the same dates."""
        return times_at(self.edges[(np.asarray(rounds) - 1) % self.rounds], self.zone)

    def time(self, round: int) -> datetime:
        """The same for one round, and quicker."""
        instant = int(self.edges[(round - 1) % self.rounds])
        time = datetime.fromtimestamp(instant, _rules_of(self.zone or "UTC"))
        return time if self.zone else time.replace(tzinfo=None)

    def round_at(self, moment: str) -> int:
        """The first round that begins then or later."""
        if self.start is None:
            raise ValueError("needs a series with time stamps; or else give a round")
        instant, edges = instant_of(moment, self.zone), self.edges
        if not edges[0] <= instant <= edges[-1]:
            raise ValueError(f"is outside the period, which is {self.period_in_words}")
        return int(edges.searchsorted(instant)) + 1

    @property
    def period_in_words(self) -> str:
        ends = " to ".join(in_words(own, self.zone) for own in self.edges[[0, -1]])
        return f"{ends} ({self.zone})" if self.zone else ends

    def in_rounds_of(self, rows: int) -> "Calendar":
        """With so many of its rounds joined into one. If it has fewer, they come more than once."""
        step = Step(self.step.size * rows, self.step.unit)
        return Calendar(step, self.start, self.zone, max(1, self.rounds // rows))

    def document(self, rows_per_round: int = 1) -> dict[str, str]:
        """As keys of a scenario, whose step is that of a row."""
        step = Step(self.step.size // rows_per_round, self.step.unit)
        keys = {"step": str(step), "timezone": self.zone}
        keys["start"] = "" if self.start is None else self.time(1).isoformat()
        return {key: value for key, value in keys.items() if value}


@lru_cache(16)
def _edges(calendar: Calendar) -> Integers:
    step, start, places = calendar.step, calendar.start or 0, np.arange(calendar.rounds + 1)
    if step.unit == "s":
        return start + step.size * places
    import pandas as pd

    first = times_at(start, calendar.zone).tz_localize(None)
    if step.unit == "D":
        clocks = times_at(instants_of(first) + DAY * step.size * places, "")
    else:
        clocks = pd.DatetimeIndex([step.after(first[0], count) for count in places.tolist()])
    return instants_of(in_zone(clocks, calendar.zone))
