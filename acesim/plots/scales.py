"""Axes of numbers, and numbers as labels."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

from acesim.base.arrays import Floats

# Values above 0 that span this factor, and crowd at the low end, get a logarithmic axis.
WIDE = 20
FAR = 4  # from the median, in multiples of the median size
MOST_SLACK = 4  # a scale that is kept is at most so many times as long as it need be
LETTER = 6  # the width of a figure on an axis, in points
# Values are one and the same if they differ by less than this share, or are this near to 0.
ROUNDING, NEARLY_ZERO = 1e-7, 1e-10


class _Numbers(ScalarFormatter):
    """As 12,000, with no offset or power of ten for the reader to apply."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_powerlimits((-7, 12))

    def __call__(self, x: float, pos: int | None = None) -> str:
        plain = super().__call__(x, pos)
        return re.sub(r"(?<![.\d])\d{4,}", lambda whole: f"{int(whole[0]):,}", plain)


class SpacedTicks(MaxNLocator):
    """Along the bottom: few enough that long numbers do not run into each other."""

    def __init__(self, most: int = 7, integer: bool = False) -> None:
        super().__init__(most, steps=[1, 2, 5, 10], integer=integer)
        self._most = most

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        room = 72 * axis.axes.bbox.width / axis.figure.dpi
        for bins in range(self._most, 0, -1):
            self.set_params(nbins=bins)
            ticks = super().tick_values(vmin, vmax)
            longest = max(len(f"{own:,.12g}") for own in np.round(ticks, 12))
            if room * (ticks[1] - ticks[0]) >= (longest + 1.5) * LETTER * abs(vmax - vmin):
                break
        return ticks


def write_plainly(axis: Axis) -> None:
    """Unless its ticks are already names, dates or the like."""
    if type(axis.get_major_formatter()) is ScalarFormatter:
        axis.set_major_formatter(_Numbers())
    if axis is axis.axes.xaxis and type(axis.get_major_locator()) is AutoLocator:
        axis.set_major_locator(SpacedTicks())


def is_flat(low: float, high: float) -> bool:
    """Whether two values differ by rounding error at most."""
    return bool(abs(high - low) <= max(ROUNDING * abs(high), NEARLY_ZERO))


def widened(low: float, high: float) -> tuple[float, float]:
    """Limits that do not magnify rounding error into a pattern."""
    if not is_flat(low, high):
        return low, high
    room = 1.0 if is_flat(0, high) else 0.05 * abs(high)
    return low - room, high + room


def usual_range(values: Floats) -> tuple[float, float]:
    """Without those so far from the middle that they would press the rest flat."""
    sizes = np.abs(values[np.abs(values) > NEARLY_ZERO])
    if len(sizes):
        middle, size = (np.quantile(own, 0.5, method="lower") for own in (values, sizes))
        usual = values[np.abs(values - middle) <= FAR * size]
        values = values if is_flat(usual.min(), usual.max()) else usual
    return float(values.min()), float(values.max())


def inner_limits(ax: Axes, low: float, high: float) -> tuple[float, float]:
    """Round ones for a colour bar or a strip. A live frame keeps the last's while they serve."""
    for least, most in (own.get_ylim() for own in ax.child_axes):
        if least <= low and high <= most and most - least <= MOST_SLACK * (high - low):
            return least, most
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return min(float(ticks[0]), low), max(float(ticks[-1]), high)


def hide_rounding(ax: Axes) -> None:
    """Widen an axis along which all that is drawn has one value."""
    if np.isfinite(corners := ax.dataLim.get_points()).all():
        wider = np.transpose([widened(*ends) for ends in corners.T])
        if (wider != corners).any():
            ax.update_datalim(wider)
            ax.autoscale_view()


def briefly(number: float, digits: int = 3) -> str:
    """To so many digits, but with all of those before the point: 0.000632, 74.9 or 48,431."""
    if np.isnan(number):
        return "–"
    number = 0.0 if is_flat(0, number) else number
    return _written(number, digits).replace("-", "−")


def to_scale(number: float, span: float) -> str:
    """With the same decimals for all numbers on a scale: enough for a hundredth of its span."""
    decimals = max(0, int(np.ceil(2 - np.log10(span))))
    return "–" if np.isnan(number) else f"{number:z,.{decimals}f}".replace("-", "−")


def _written(number: float, digits: int) -> str:
    is_whole = 10**digits - 0.5 <= abs(number) < 1e12
    return f"{number:,.0f}" if is_whole else f"{number:z,.{digits}g}"


def told_apart(values: Sequence[float]) -> list[str]:
    """Values of a swept key: as typed if all are short, and else with the digits that differ."""
    are_short = all(float(f"{own:.5g}") == float(f"{own:.12g}") for own in values)
    for digits in range(5 if are_short else 3, 18):
        words = [_written(own, digits) for own in values]
        if len(set(words)) == len(set(values)):
            break
    return words


def is_logarithmic(values: Floats) -> bool:
    return bool(0 < values.min() * WIDE <= values.max() and np.median(values) < values.max() / 3)


def fit_axis(ax: Axes, which: Literal["x", "y"], values: Floats) -> None:
    """To the values of a swept key."""
    if is_logarithmic(values):
        ax.set(**{f"{which}scale": "log"})
        axis: Any = getattr(ax, f"{which}axis")
        if values.max() < 200 * values.min():  # where there may be just one power of ten
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(lambda value, _: _written(value, 3))
        axis.set_minor_formatter(NullFormatter())
    elif (values % 1 == 0).all():
        write_plainly(getattr(ax, f"{which}axis"))
        ax.locator_params(which, integer=True)
