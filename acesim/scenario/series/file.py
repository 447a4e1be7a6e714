"""One file of series: its columns, and when its rows are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.errors import FAULTS_SHOWN, Fault, InputError
from acesim.inputs.calendar import DAY, HOUR, Calendar, in_words, times_at
from acesim.inputs.series import Source
from acesim.tables.reader import Column, Table, open_table
from acesim.tables.times.columns import read_stamps, stamped_rows, time_columns, zone_named_in
from acesim.tables.times.stamps import BadStampError, Stamps
from acesim.tables.times.timeline import (
    Join,
    Timeline,
    timeline_of,
    zone_of_clock_changes,
    zone_of_offsets,
)

FOR_A_CLOCK_CHANGE = 'If the clocks changed then, add timezone = "..." beside the file\'s name'
WITH_HOURS = 'time = ["Date", "Hour"]'
TO_IGNORE_THE_DATES = 'To take the rows as they come, add time = ""'


class SeriesFile:
    """`how` has the keys that say how to read it. Call `read` first.

    Attributes:
        stamps: None if it has no dates.
    """

    def __init__(
        self,
        how: Source,
        path: Callable[[], AbstractContextManager[Path | pd.DataFrame]],
        note: Callable[[list[str]], None],
    ) -> None:
        self.how, self.name, self._path, self._note = how, str(how.file), path, note
        self._columns: dict[str, Floats] = {}
        self._timelines: dict[str, Timeline] = {}
        self._joins: dict[tuple[str, Calendar, bool], Join] = {}

    def _open(self, headers: Iterable[str], path: Path | pd.DataFrame) -> Table:
        wanted = {header: Column(header, True, True, True) for header in headers}
        wanted |= {header: Column(header, False, True) for header in self.how.time or ()}
        return open_table(path, wanted, self.how, limits.SERIES_ROWS)

    def read(self, headers: Iterable[str]) -> None:
        """Only numbers are kept, and not the table, whose text may be far larger."""
        if not (unread := [header for header in headers if header not in self._columns]):
            return
        with self._path() as path:
            table = self._open([*self._columns, *unread], path)
            columns = self._columns | {header: table.numbers(header) for header in unread}
            if not self._columns:
                self._read_times(table, columns)
        self._columns = columns
        self._note(table.notes)

    def _read_times(self, table: Table, columns: dict[str, Floats]) -> None:
        self.rows, is_filled = table.rows, np.zeros(len(table.rows), bool)
        for column in columns.values():
            is_filled |= ~np.isnan(column)
        time = self.how.time
        headers = (
            time_columns(table, {str(table.find(header)) for header in columns})
            if time is None
            else time
        )
        self.stamps: Stamps | None = None
        if headers:
            if not len(kept := stamped_rows(table, headers, is_filled)):
                raise InputError("has no row with a time stamp")
            self.stamps = read_stamps(table, headers, kept, self.how.day_first)
            self._kept, self.rows, self._is_filled = kept, table.rows[kept], is_filled[kept]
            self.stated_zone = self.how.timezone or zone_named_in(headers)
        elif faults := table.missing_rounds():
            raise InputError(faults)

    @contextmanager
    def _stamped(self) -> Iterator[Stamps]:
        assert self.stamps is not None
        with self._path():
            try:
                yield self.stamps
            except BadStampError as error:
                raise InputError([Fault(f"row {self.rows[error.position]}", str(error))]) from None

    @cached_property
    def zone_of_offsets(self) -> str:
        with self._stamped() as stamps:
            return "" if np.isnan(stamps.offsets).any() else zone_of_offsets(stamps)

    @cached_property
    def zone_of_clock_changes(self) -> str:
        with self._stamped() as stamps:
            return zone_of_clock_changes(stamps, self._is_filled)

    def timeline(self, zone: str) -> Timeline:
        if zone not in self._timelines:
            with self._stamped() as stamps:
                if not zone and (stated := ~np.isnan(stamps.offsets)).any():
                    problem = "states a time zone, but other rows do not; give the file a timezone"
                    raise BadStampError(int(stated.argmax()), problem)
                self._timelines[zone] = timeline_of(stamps, zone, self._is_filled)
        return self._timelines[zone]

    def _refuse_cells(self, header: str, positions: Iterable[int]) -> None:
        with self._path() as path:
            table = self._open(self._columns, path)
            raise InputError([table.fault(header, position) for position in positions])

    def undated(self, header: str) -> Floats:
        column = self._columns[header]
        if np.isnan(column).any():
            self._refuse_cells(header, np.flatnonzero(np.isnan(column))[:FAULTS_SHOWN])
        return column

    def dated(self, header: str, zone: str, calendar: Calendar, hold: bool) -> Floats:
        """Its mean in each round. What lies outside the period need not be sound."""
        timeline, column = self.timeline(zone), self._columns[header][self._kept]
        if (zone, calendar, hold) not in self._joins:
            with self._path():
                if faults := list(self._breaks(timeline, zone, calendar, hold))[:FAULTS_SHOWN]:
                    raise InputError(faults)
            self._joins[zone, calendar, hold] = Join.of(timeline.starts, calendar.edges)
        join, positions = self._joins[zone, calendar, hold], timeline.positions
        for position in timeline.skipped[~np.isnan(column[timeline.skipped])]:
            problem = (
                f"has a number for a time that did not exist in {zone}, since the clocks went "
                "forward. If the file keeps standard time all year, give it a timezone such as "
                '"+01:00"'
            )
            raise InputError([Fault(f"{self.name}, row {self.rows[position]}", problem)])
        if hold:
            known = np.where(np.isnan(column[positions]), 0, np.arange(len(positions)))
            positions = positions[np.maximum.accumulate(known)]
        stretches = column[used := positions[join.places]]
        if np.isnan(stretches).any():
            self._refuse_cells(
                header, np.unique(self._kept[used[np.isnan(stretches)]])[:FAULTS_SHOWN]
            )
        return join.means(stretches)

    def _breaks(
        self, timeline: Timeline, zone: str, calendar: Calendar, hold: bool
    ) -> Iterator[Fault]:
        starts, ends, rows = timeline.starts, timeline.ends, self.rows[timeline.positions]
        first, last = calendar.edges[[0, -1]]

        def at(instant: int) -> str:
            return in_words(instant, calendar.zone)

        def advice(usual: str, start: int, length: int) -> str:
            is_by_night = not zone and length <= HOUR and start % DAY < 4 * HOUR
            return f"{usual}. {FOR_A_CLOCK_CHANGE if is_by_night else TO_IGNORE_THE_DATES}"

        is_apart = starts[0] >= last or ends[-1] <= first
        if is_apart or starts[0] > first or (ends[-1] < last and not hold):
            part = times_at([max(first, starts[0]), min(last, ends[-1])], calendar.zone)
            shared = f"start = {part[0].isoformat()} and end = {part[1].isoformat()}"
            yield Fault(
                "",
                f"runs from {at(starts[0])} to {at(ends[-1])}, and so "
                f"{'does not overlap' if is_apart else 'covers only a part of'} the period, which "
                f"is {calendar.period_in_words}. "
                + (TO_IGNORE_THE_DATES if is_apart else f"To play that part, give {shared}"),
            )
        repeats, gaps = timeline.repeats, timeline.gaps[: 0 if hold else None]
        after = ends[starts.searchsorted(starts[repeats], "right") - 1]
        for place in repeats[(starts[repeats] < last) & (after > first)][:FAULTS_SHOWN]:
            fix = advice("delete one, or choose rows with only = {...}", starts[place], 0)
            if self.stamps and not self.stamps.has_hours:
                fix = (
                    f"delete one, or name the hours too, as in {WITH_HOURS}. {TO_IGNORE_THE_DATES}"
                )
            problem = f"repeats {at(starts[place])} of row {rows[place]}; {fix}"
            yield Fault(f"row {rows[place + 1]}", problem)
        for place in gaps[(ends[gaps] < last) & (starts[gaps + 1] > first)][:FAULTS_SHOWN]:
            start, end = ends[place], starts[place + 1]
            usual = "fill it in, or add hold = true to keep the last value"
            yield Fault(
                f"after row {rows[place]}",
                f"has a gap from {at(start)} to {at(end)}; {advice(usual, start, end - start)}",
            )
