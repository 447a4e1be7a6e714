"""Evenly spaced prices and quantities, and numbers freed of rounding errors."""

from decimal import Decimal
from math import inf, lcm
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.parameters import Amount, Parameters


def as_typed(number: float) -> Decimal:
    """The decimal that was meant: 0.3 for 0.1 + 0.2."""
    return Decimal(f"{number:.15g}")


def tidy(number: float) -> float:
    """Without the last digits, which are rounding errors: 160, not 159.99999999999997."""
    return float(f"{number:.12g}") + 0.0


def evenly_spaced(low: Decimal, high: Decimal, count: int) -> list[float]:
    """Numbers from low to high, each rounded just once.

    Offers that are equal on paper must be equal floats, or a rounding error would decide who
    trades first, and whether a bid meets an ask.
    """
    (start, low_parts), (end, high_parts) = low.as_integer_ratio(), high.as_integer_ratio()
    parts, steps = lcm(low_parts, high_parts), count - 1
    start, end = start * (parts // low_parts), end * (parts // high_parts)
    return [(start * (steps - step) + end * step) / (parts * steps) for step in range(count)]


class Range(Parameters):
    min: Amount = Field(description="The lowest")
    max: Amount = Field(description="The highest")
    count: int = Field(ge=2, le=limits.ACTIONS, description="How many, evenly spaced")

    @field_validator("max")
    @classmethod
    def _above_the_lowest(cls, highest: float, info: ValidationInfo) -> float:
        if highest <= info.data.get("min", -inf):
            raise ValueError(f"must be more than min, which is {info.data['min']:g}")
        return highest


def form_of(value: Any) -> str:
    return "<list>" if isinstance(value, list | tuple) else "<Range>"


Listed = Annotated[tuple[Amount, ...], Field(min_length=1, max_length=limits.ACTIONS)]
Grid = Annotated[
    Annotated[Range, Tag("<Range>")] | Annotated[Listed, Tag("<list>")], Discriminator(form_of)
]


def points_of(grid: Range | tuple[float, ...], cap: float = inf) -> Floats:
    """In rising order. A cap moves the end of a range before it is divided, and clips a list."""
    if isinstance(grid, Range):
        low, high = (as_typed(min(end, cap)) for end in (grid.min, grid.max))
        return np.array(evenly_spaced(low, high, grid.count))
    return np.minimum(np.unique([float(as_typed(point)) for point in grid]), cap)
