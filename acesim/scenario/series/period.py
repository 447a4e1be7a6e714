"""The period that a case's series cover, and the zone in which each file is read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.inputs.calendar import (
    Calendar,
    Step,
    in_words,
    instant_of,
    instants_of,
    step_of,
    times_at,
)
from acesim.scenario.settings import Settings

if TYPE_CHECKING:
    from acesim.scenario.series.file import SeriesFile

DATE_ALONE = len("2024-07-01")


def _refusal(place: str, problem: str) -> InputError:
    return InputError([Fault(place, problem)])


class Period:
    """That of the `leading` files, which are the buyers'; with none, of the finest dated ones.

    With no dated file, it has as many rounds as the longest of the other series' `lengths`.

    Attributes:
        rounds: of one pass, if each takes one row; None if there is no series.
        calendar: that of the rows; None if they have no length.
    """

    def __init__(
        self,
        dated: Sequence[SeriesFile],
        leading: Collection[SeriesFile],
        lengths: Collection[int],
        settings: Settings,
    ) -> None:
        self._settings = settings
        self._zone = settings.timezone or next(filter(None, map(self._own_zone, dated)), "")
        self._is_one_clock = not self._zone
        self._zone = self._zone or next(filter(None, (f.zone_of_clock_changes for f in dated)), "")
        self.rounds: int | None = max(lengths, default=None)
        self.calendar = self._of_files(dated, leading) if dated else self._as_given()
        self.notes = [
            f"{file.name} has a clock change, so it is read in the time of {zone}."
            for file in dated
            if not self._own_zone(file) and (zone := file.zone_of_clock_changes)
        ]
        self.has_dates = bool(self.calendar and self.calendar.start is not None)
        if self.calendar and self.has_dates:
            self.rounds = self.calendar.rounds

    def _own_zone(self, file: SeriesFile) -> str:
        return file.stated_zone or file.zone_of_offsets or self._settings.timezone or ""

    def zone_of(self, file: SeriesFile) -> str:
        """A day is the market's day, but an hour may be of any zone."""
        if own := self._own_zone(file) or file.zone_of_clock_changes:
            return own
        if file.stamps and file.stamps.has_hours and not self._is_one_clock:
            raise _refusal(
                file.name,
                f'has no time zone, and another series has; add timezone = "{self._zone}", or the '
                "right one, beside the file's name or at the top of the scenario",
            )
        return self._zone

    def _given(self, key: str) -> int | None:
        if (moment := getattr(self._settings, key)) is None:
            return None
        try:
            instant = instant_of(moment, self._zone)
        except ValueError as error:
            raise _refusal(key, str(error)) from None
        if key == "end" and len(moment) <= DATE_ALONE:  # the last day is played too
            return int(instants_of(Step(1, "D").after(times_at(instant, self._zone)))[0])
        return instant

    def _as_given(self) -> Calendar | None:
        settings = self._settings
        if settings.end or (settings.start and not (settings.step and self.rounds)):
            key = "end" if settings.end else "start"
            other = ", or else a step and a series without" * (key == "start")
            raise _refusal(key, f"needs a series with time stamps{other}")
        if not settings.step:
            return None
        calendar = Calendar(
            step_of(settings.step), self._given("start"), self._zone, self.rounds or 1
        )
        if calendar.start and calendar.start + calendar.rounds * calendar.step.seconds > 9e9:
            raise _refusal("step", "makes a period that ends after the year 2250")
        return calendar

    def _of_files(self, dated: Sequence[SeriesFile], leading: Collection[SeriesFile]) -> Calendar:
        timelines = {file: file.timeline(self.zone_of(file)) for file in dated}
        finest = min((own.step for own in timelines.values()), key=lambda step: step.seconds)
        spans = [own for file, own in timelines.items() if file in leading]
        spans = spans or [own for own in timelines.values() if own.step == finest]
        step = step_of(self._settings.step) if self._settings.step else finest
        start, end = self._given("start"), self._given("end")
        start = int(min(own.starts[0] for own in spans)) if start is None else start
        end = int(max(own.ends[-1] for own in spans)) if end is None else end
        rounds = round((end - start) / step.seconds)
        words = f"The period from {in_words(start, self._zone)} to {in_words(end, self._zone)}"
        if end <= start:
            raise _refusal("start", f"must come before the end. {words} is empty")
        if rounds > limits.SERIES_ROWS:
            raise _refusal(
                "step",
                f"{words} has {rounds:,} rounds of {step}; the limit is {limits.SERIES_ROWS:,}",
            )
        calendar = Calendar(step, start, self._zone, rounds)
        if calendar.edges[-1] != end:
            raise _refusal(
                "step",
                f"{words} is no whole number of rounds of {step}; give another step, or a start "
                "and an end",
            )
        return calendar
