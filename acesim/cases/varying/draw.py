"""A key that is drawn afresh in each run and round."""

from statistics import NormalDist
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from acesim.base import limits
from acesim.base.arrays import Floats
from acesim.base.parameters import Amount, Parameters, Price, Share

USUAL_LEVELS = 11
REQUIRED = {"choice": ("values",), "uniform": ("min", "max"), "normal": ("mean", "sd")}


class Draw(Parameters):
    """A number that is drawn in each run and round, from levels of equal chance."""

    draw: Literal["choice", "uniform", "normal"] = Field(description="The distribution")
    values: tuple[Price, ...] | None = Field(
        None,
        min_length=1,
        max_length=limits.JOINT_VALUES,
        description="The values of a choice. One that is listed twice is twice as likely",
    )
    min: Price | None = Field(None, description="The lowest level of a uniform draw")
    max: Price | None = Field(None, description="The highest")
    mean: Price | None = Field(None, description="The mean of a normal draw")
    sd: Amount | None = Field(None, description="The standard deviation of a normal draw")
    levels: int | None = Field(
        None,
        ge=2,
        le=limits.JOINT_VALUES,
        description=f"How many values a uniform or normal draw can take; by default {USUAL_LEVELS}",
    )
    persistence: Share = Field(
        0.0,
        description="The chance that a round keeps the last one's draw, which is also their "
        "correlation. With 1, a run keeps its first",
    )
    observed: bool | None = Field(
        None,
        description="Whether the draw is seen before choosing: a trader's draw by that trader, "
        "and the market's by all. By default only a trader's is seen",
    )

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> Self:
        required = REQUIRED[self.draw]
        allowed = (*required, "levels") if self.draw != "choice" else required
        for key in ("values", "min", "max", "mean", "sd", "levels"):
            if getattr(self, key) is not None and key not in allowed:
                raise ValueError(f'a "{self.draw}" draw takes {", ".join(allowed)}; not {key}')
        if any(getattr(self, key) is None for key in required):
            raise ValueError(f'a "{self.draw}" draw needs {" and ".join(required)}')
        if self.min is not None and self.max is not None and self.max < self.min:
            raise ValueError(f"has max = {self.max:g}, which is below its min")
        return self

    @property
    def numbers(self) -> Floats:
        """Its levels in rising order, so that a high draw is high in every case of a sweep."""
        if self.values:
            return np.sort(self.values)
        count = self.levels or USUAL_LEVELS
        if self.min is not None and self.max is not None:
            middle, gaps = (self.min + self.max) / 2, np.linspace(-0.5, 0.5, count)
            gaps *= self.max - self.min
        else:  # the middles of equally likely stretches, widened to the very sd that is asked for
            gaps = np.array([NormalDist().inv_cdf((own + 0.5) / count) for own in range(count)])
            middle, gaps = self.mean or 0.0, gaps * ((self.sd or 0.0) / gaps.std())
        # So that a level is the number that one would type: 0.3, not 0.30000000000000004.
        decimals = 13 - int(np.log10(abs(middle) + gaps[-1] or 1.0))
        return np.array([round(own, decimals) + 0.0 for own in (middle + gaps).tolist()])
