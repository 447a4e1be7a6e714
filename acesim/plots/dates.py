"""Dates along an axis of rounds. Every pass has the same dates, so the axis stays one of rounds."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date
from matplotlib.ticker import FuncFormatter, Locator

from acesim.inputs.calendar import DAY, Calendar, instants_of, times_at
from acesim.plots.scales import LETTER
from acesim.plots.style import size_of

MOST_TICKS, MOST_PASSES_DATED = 7, 2
# For ticks that are years, months, days, hours, minutes or seconds apart.
FORMATS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
AT_A_NEW_UNIT = ["", "%b", "%d %b", "%d %b", "%H:%M", "%H:%M"]


class _Ticks(Locator):
    """They follow the limits of the axis, which the app moves as it plays."""

    def __init__(self, calendar: Calendar, are_dates: bool) -> None:
        self._calendar, self._are_dates, self._labels = calendar, are_dates, dict[float, str]()

    def __call__(self) -> list[float]:
        assert self.axis is not None
        last, period = max(self.axis.get_view_interval()[1], 1), self._calendar.rounds
        if self._are_dates:
            self._labels = self._with_room(self._dates(last), last)
        else:
            passes = math.ceil(last / period)
            shown = range(0, passes, math.ceil(passes / MOST_TICKS))
            self._labels = {before * period + 1: str(before + 1) for before in shown}
        return list(self._labels)

    def _with_room(self, labels: dict[float, str], last: float) -> dict[float, str]:
        """Without those that would run into the one before, as where two passes meet."""
        axis: Any = self.axis
        letter = LETTER * last / size_of(axis.axes)[0]  # in rounds
        kept, free = {}, -math.inf
        for round, label in labels.items():
            if round - (half := (len(label) + 0.5) * letter / 2) >= free:
                kept[round], free = label, round + half
        return kept

    def _dates(self, last: float) -> dict[float, str]:
        period, zone = self._calendar.rounds, self._calendar.zone
        # As the clock reads, so that the ticks fall on its midnights.
        clock = times_at(self._calendar.edges[: int(last) + 1], zone).tz_localize(None)
        first, latest, end = date2num(clock[[0, -2, -1]])
        locator = AutoDateLocator(minticks=4)
        ticks = locator.tick_values(num2date(first), num2date(end))
        ticks = ticks[(ticks >= first) & (ticks <= latest)]
        ticks = ticks if len(ticks) else np.array([first])
        ticks = ticks[:: math.ceil(len(ticks) * min(max(round(last / period), 1), 2) / MOST_TICKS)]
        labels = ConciseDateFormatter(locator, formats=FORMATS, zero_formats=AT_A_NEW_UNIT)
        rounds = 1 + np.interp((ticks * DAY).round(), instants_of(clock), np.arange(len(clock)))
        # A pass that only the margin of the plot reaches is not played.
        starts = range(0, math.ceil(0.95 * last), period)[:MOST_PASSES_DATED]
        return {
            before + round: label
            for before in starts
            for round, label in zip(rounds.tolist(), labels.format_ticks(ticks), strict=True)
            if before + round <= last
        }

    def label(self, round: float, place: int) -> str:
        return self._labels.get(round, "")


def date_axis(ax: Axes, calendar: Calendar, last: int) -> str:
    """Returns the label of an axis that reaches round `last`. Many passes are only counted."""
    passes = math.ceil(last / calendar.rounds)
    ax.xaxis.set_major_locator(ticks := _Ticks(calendar, passes <= MOST_PASSES_DATED))
    ax.xaxis.set_major_formatter(FuncFormatter(ticks.label))
    first, end = times_at(calendar.edges[[0, -1]], calendar.zone)
    final = end - pd.Timedelta(seconds=1)
    span = f"{final.day} {final:%b %Y}" + f" ({calendar.zone})" * bool(calendar.zone)
    if first.date() != final.date():
        year = f" {first.year}" * (first.year != final.year)
        span = f"{first.day} {first:%b}{year} to {span}"
    return f"Pass through {span}" if passes > MOST_PASSES_DATED else span + ", twice" * (passes > 1)
