"""Dates along an axis of rounds."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date

from acesim.core.calendar import Calendar, instants_of, times_at

MOST_TICKS, MOST_PASSES_DATED = 7, 2


def date_axis(ax: Axes, calendar: Calendar, last: int) -> str:
    """Marks the rounds up to `last`, and returns the label of the axis.

    Every pass has the same dates, so the axis stays one of rounds. Many passes are only counted.
    """
    period, passes = calendar.rounds, -(-int(last) // calendar.rounds)
    # As the clock reads, so that the ticks fall on its midnights.
    clock = times_at(calendar.edges[: min(last, period) + 1], calendar.zone).tz_localize(None)
    first, final = clock[0], clock[-1] - pd.Timedelta(seconds=1)
    span = f"{final.day} {final:%b %Y}"
    if first.date() != final.date():
        span = (
            f"{first.day} {first:%b}"
            + f" {first.year}" * (first.year != final.year)
            + f" to {span}"
        )
    span += f" ({calendar.zone})" * bool(calendar.zone)
    if passes > MOST_PASSES_DATED:
        numbers = np.arange(1, passes + 1, -(-passes // MOST_TICKS))
        ax.set_xticks((numbers - 1) * period + 1, map(str, numbers))
        return f"Pass through {span}"
    locator = AutoDateLocator(minticks=4)
    ticks = locator.tick_values(*num2date(date2num([first, clock[-1]])))
    ticks = ticks[(ticks >= date2num(first)) & (ticks <= date2num(clock[-2]))]
    ticks = ticks if len(ticks) else date2num([first])
    ticks = ticks[:: max(1, -(-len(ticks) * passes // MOST_TICKS))]
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    at_zero = ["", "%b", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    labels = ConciseDateFormatter(locator, formats=formats, zero_formats=at_zero).format_ticks(
        ticks
    )
    rounds = 1 + np.interp(ticks * 86_400, instants_of(clock), np.arange(len(clock)))
    places = (rounds + period * np.arange(passes)[:, None]).ravel()
    ax.set_xticks(places[places <= last], np.tile(labels, passes)[places <= last])
    return f"{span}, twice" if passes > 1 else span
