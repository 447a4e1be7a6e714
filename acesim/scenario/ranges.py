"""Sweeps over ranges of numbers: on a grid, or by sampling."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.parameters import Parameters, Price


class SweptRange(Parameters):
    """A range in `[sweep]`."""

    min: Price = Field(description="The lowest value")
    max: Price = Field(description="The highest")
    count: int | None = Field(
        None,
        ge=2,
        le=limits.CASES,
        description="Evenly spaced values. Without it, the range is sampled",
    )
    log: bool = Field(False, description="Spread the values evenly in their logarithm")
    whole: bool = Field(False, description="For a key that takes whole numbers")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max <= self.min:
            raise ValueError("max must be more than min")
        if self.log and self.min <= 0:
            raise ValueError("with log = true, min must be more than 0")
        return self

    def at(self, shares: Floats) -> list[Any]:
        """The values so far along it. Six digits of its width are kept, so that they read well."""
        # When sampled, the two ends get as many points as the whole numbers between them.
        reach = 0.499 * (self.whole and self.count is None and not self.log)
        low, high = self.min - reach, self.max + reach
        values = low * (high / low) ** shares if self.log else low + (high - low) * shares
        if self.whole:
            return [round(value) for value in values.tolist()]
        sizes = (
            values * min(np.log(high / low), 1.0) if self.log else np.full(len(values), high - low)
        )
        digits = (6 - np.floor(np.log10(sizes))).astype(int).tolist()
        rounded = map(round, values.tolist(), digits)
        return [min(max(value, self.min), self.max) + 0.0 for value in rounded]


class Sampling(Parameters):
    """The keys of `[sampling]`, which draws points from all the ranges that have no count."""

    method: Literal["sobol", "latin-hypercube"] = Field(
        "sobol", description="How the points are spread over the ranges"
    )
    points: int = Field(
        ge=2,
        le=limits.CASES,
        description="How many points to play. For Sobol, a power of 2 is best",
    )
    seed: int = Field(
        0, ge=0, lt=2**63, description="The seed that places the points; the runs have their own"
    )

    def draw(self, ranges: Sequence[SweptRange]) -> list[tuple[Any, ...]]:
        from scipy.stats import qmc  # slow to import

        kind = qmc.Sobol if self.method == "sobol" else qmc.LatinHypercube
        with warnings.catch_warnings(action="ignore"):  # that other numbers of points are less even
            shares = kind(len(ranges), seed=self.seed).random(self.points)
        by_key = [own.at(column) for own, column in zip(ranges, shares.T, strict=True)]
        return list(zip(*by_key, strict=True))


def is_range(given: Any) -> bool:
    return isinstance(given, dict) and any(
        isinstance(given.get(end), int | float) for end in ("min", "max")
    )
