"""Puts a table's rows in the order of time, across clock changes, and joins them to rounds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers
from acesim.inputs.calendar import DAY, HOUR, Step, in_zone, instants_of, times_at, zone_at
from acesim.tables.times.stamps import BadStampError, Stamps

# Each of these changes its clocks at another hour, so the hour that is missing tells which it is.
EUROPE = ("Europe/Berlin", "Europe/London", "Europe/Athens")
# Among these, stamps that state a summer and a winter offset find their zone.
WITH_SUMMER_TIME = (
    *EUROPE,
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("America/Halifax", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
)
# The least and the most days that the steps of a calendar last.
DAYS = {
    Step(1, "D"): (1, 1),
    Step(7, "D"): (7, 7),
    Step(1, "MS"): (28, 31),
    Step(3, "MS"): (89, 92),
    Step(12, "MS"): (365, 366),
}
NEVER = np.iinfo(np.int64).min  # as pandas stores a time that does not exist


@dataclass(frozen=True)
class Timeline:
    """Its arrays are in the order of time. `positions` are those of the rows in the table."""

    positions: Integers
    starts: Integers
    ends: Integers
    step: Step
    skipped: Integers  # the positions of rows in an hour that the clocks skipped

    @property
    def repeats(self) -> Integers:
        """The places that the next row repeats."""
        return np.flatnonzero(np.diff(self.starts) == 0)

    @property
    def gaps(self) -> Integers:
        """The places after which time is missing."""
        return np.flatnonzero(self.ends[:-1] < self.starts[1:])

    def flaws(self, is_filled: Bools) -> int:
        misplaced = np.setxor1d(np.flatnonzero(is_filled), self.positions)
        return len(self.repeats) + len(self.gaps) + len(misplaced)


def timeline_of(stamps: Stamps, zone: str, is_filled: Bools) -> Timeline:
    """`zone` is for the stamps that state no offset. `is_filled` marks the rows with a number."""
    readings = [_on_the_clock(stamps, zone)]
    if zone and stamps.midnights is not None:  # some count 23 or 25 hours straight through
        midnights = instants_of(in_zone(times_at(stamps.midnights, ""), zone))
        readings.append(midnights + stamps.clock - stamps.midnights)
    found = (_in_order(own, stamps, zone) for own in readings)
    return min(found, key=lambda own: own.flaws(is_filled))


def zone_of_offsets(stamps: Stamps) -> str:
    """A zone in which the clock reads as the stamps do. They all state their offset."""
    if not np.ptp(stamps.offsets):
        return zone_at(int(stamps.offsets[0]))
    instants = stamps.clock - stamps.offsets.astype(np.int64)
    clocks = ((z, instants_of(times_at(instants, z).tz_localize(None))) for z in WITH_SUMMER_TIME)
    return next((zone for zone, clock in clocks if (clock == stamps.clock).all()), "UTC")


def zone_of_clock_changes(stamps: Stamps, is_filled: Bools) -> str:
    """The zone that explains a missing or doubled hour, if one does."""
    least, best = _in_order(stamps.clock, stamps, "").flaws(is_filled), ""
    for zone in EUROPE if least and stamps.has_hours else ():
        flaws = _in_order(_on_the_clock(stamps, zone), stamps, zone).flaws(is_filled)
        least, best = min((least, best), (flaws, zone), key=lambda each: each[0])
    return best


def _on_the_clock(stamps: Stamps, zone: str) -> Integers:
    stated, instants = ~np.isnan(stamps.offsets), stamps.clock.copy()
    if zone and not stated.all():
        clock = times_at(stamps.clock, "")
        skipped = "NaT" if stamps.has_hours else "shift_forward"
        instants, later = (
            instants_of(clock.tz_localize(zone, np.full(len(clock), is_first), skipped))
            for is_first in (True, False)
        )
        doubled = np.flatnonzero((instants != later) & ~stated)
        instants = np.where(_second_time_round(stamps.clock, doubled), later, instants)
    offsets = np.nan_to_num(stamps.offsets).astype(np.int64)
    return np.where(stated, stamps.clock - offsets, instants)


def _second_time_round(clock: Integers, doubled: Integers) -> Bools:
    """Of the rows in an hour that came twice. Only their order in the file tells them apart."""
    is_second = np.zeros(len(clock), bool)
    for day in np.unique(clock[doubled] // DAY):
        own = doubled[clock[doubled] // DAY == day]
        if len(np.unique(clock[own])) == len(own):
            continue
        if np.ptp(own) >= len(own):
            raise BadStampError(
                own[0],
                "is in an hour that came twice, whose rows are not together; put them in the "
                "order of time, or give the stamps their offsets",
            )
        around = clock[max(own[0] - 1, 0) : own[-1] + 2]
        own = own[::-1] if 0 < around[0] - around[-1] < DAY / 2 else own
        is_second[own] = True
        is_second[own[np.unique(clock[own], return_index=True)[1]]] = False
    return is_second


def _in_order(instants: Integers, stamps: Stamps, zone: str) -> Timeline:
    positions = instants.argsort(kind="stable")
    skipped, positions = np.split(positions, [(instants == NEVER).sum()])
    if not len(positions):
        raise BadStampError(0, f"did not exist in {zone}")
    starts, lengths = instants[positions], stamps.lengths[positions]
    apart = np.diff(starts)
    known = np.concatenate([apart[apart > 0], lengths[lengths > 0]])
    step = _step_of(known.min() if len(known) else HOUR if stamps.has_hours else DAY)
    longest: int | Integers
    if step.unit == "s":
        ends, longest = starts + np.maximum(step.size, lengths), np.maximum(step.size, lengths[:-1])
    else:
        ends = instants_of(step.after(times_at(starts, zone))).copy()
        longest = DAYS[step][1] * DAY + HOUR
    ends[:-1] = np.where(apart <= longest, starts[1:], ends[:-1])
    return Timeline(positions, starts, ends, step, skipped)


def _step_of(seconds: int) -> Step:
    """From the shortest time between rows. Rows that are a few days apart have gaps."""
    if seconds < DAY - HOUR:
        return Step(int(seconds), "s")
    fitting = (
        step for step, (least, most) in DAYS.items() if least <= round(seconds / DAY) <= most
    )
    return next(fitting, Step(1, "D"))


class Join(NamedTuple):
    """Each round is made of stretches of rows. A row lasts until the next begins."""

    places: Integers  # in the timeline, of each stretch
    shares: Floats  # of its round
    heads: Integers  # each round's first stretch

    @classmethod
    def of(cls, starts: Integers, edges: Integers) -> "Join":
        cuts = np.union1d(edges, starts[(starts > edges[0]) & (starts < edges[-1])])
        rounds = edges.searchsorted(cuts[:-1], "right") - 1
        shares = np.diff(cuts) / np.diff(edges)[rounds]
        return cls(
            starts.searchsorted(cuts[:-1], "right") - 1, shares, cuts.searchsorted(edges[:-1])
        )

    def means(self, stretches: Floats) -> Floats:
        if len(self.heads) == len(stretches):
            return stretches
        # Measured from each round's first value, so that equal values give exactly theirs.
        first = stretches[self.heads]
        gaps = stretches - first.repeat(np.diff(self.heads, append=len(stretches)))
        return first + np.add.reduceat(gaps * self.shares, self.heads)
