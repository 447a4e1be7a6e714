"""Measures, and their averages over rounds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acesim.base.arrays import Bools, Floats, Integers, aligned
from acesim.kernels.steps import step

PER_ROUND = -1

# Units, with places for the names that a scenario gives to money and to the good.
PRICE, FLOW, INCOME = "{currency} per {unit}", "{units} per {time}", "{currency} per {time}"
USUAL_UNITS = {"price": PRICE, "quantity": FLOW, "profit": INCOME, "withheld": "share"}
USUAL_UNITS |= {"charged": FLOW, "buy_below": PRICE, "sell_above": PRICE}


@dataclass(frozen=True)
class UnitNames:
    currency: str = ""
    quantity: str = ""
    is_timed: bool = False  # whether a round has a length

    @property
    def are_hourly(self) -> bool:
        """Whether a quantity is a power, held throughout its round, and a price is for energy."""
        return self.is_timed and bool(re.fullmatch("([kmgt]?w ?h?)?", self.quantity.lower()))

    def filled(self, unit: str) -> str:
        quantity = self.quantity + "h" * (self.are_hourly and self.quantity.lower().endswith("w"))
        names = {
            "currency": self.currency,
            "unit": quantity or "unit",
            "units": quantity or "units",
        }
        names["time"] = "hour" if self.are_hourly else "round"
        return re.sub(r"\{(currency|units?|time)\}", lambda found: names[found[1]], unit).strip()

    def label(self, name: str) -> str:
        """For an axis of actions, or a trader's detail."""
        return Measure(name, unit=USUAL_UNITS.get(name, "")).in_units(self).label


@dataclass(frozen=True)
class Measure:
    """A reported figure. Over any stretch of rounds it is scale × Σ tally / Σ per.

    `tally` and `per` name numbers that the market gives each round. By default the tally has the
    measure's name and `per` counts rounds, which makes a plain mean. A round whose tally is NaN
    is left out, and the measure is missing where Σ per is 0. The Mesa model's collector reports
    the headline measures. `title` is how it is shown, if not as its name in words.
    """

    name: str
    help: str = ""
    unit: str = ""
    tally: str = ""
    per: str = ""
    scale: float = 1.0
    headline: bool = True
    title: str = ""
    in_series: bool = True  # or else only in each run's figures, which saves time

    def __post_init__(self) -> None:
        object.__setattr__(self, "tally", self.tally or self.name)

    def in_round(self, tallies: Mapping[str, float]) -> float:
        """Its value in a single round of a single run."""
        per = tallies[self.per] if self.per else 1.0
        return self.scale * (tallies[self.tally] / per) if per else math.nan

    def in_units(self, names: UnitNames) -> "Measure":
        return replace(self, unit=names.filled(self.unit))

    @property
    def words(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def label(self) -> str:
        return f"{self.words} ({self.unit})" if self.unit else self.words


MEAN_PRICE = Measure(
    "price", "Weighted by volume within a round, and a plain mean across rounds", unit=PRICE
)


@step
def _add(tallies: Floats, recipes: Integers, totals: Floats) -> None:
    """Add tallies[round, tally, run] to totals[sum or weight, measure, run]."""
    for round in range(len(tallies)):
        for measure in range(len(recipes)):
            tally, per = np.uint64(recipes[measure, 0]), recipes[measure, 1]
            other = np.uint64(max(per, 0))
            for run in range(tallies.shape[2]):
                value, weight = tallies[round, tally, run], tallies[round, other, run]
                weight = 1.0 if per == PER_ROUND else weight
                totals[0, measure, run] += value if value == value else 0.0
                totals[1, measure, run] += weight if value == value else 0.0


@step
def _means(totals: Floats, scales: Floats, rows: Floats, row: int) -> None:
    means = rows[row]
    for measure, scale in enumerate(scales):
        for run in range(means.shape[1]):
            weight = totals[1, measure, run]
            mean = scale * (totals[0, measure, run] / weight)
            means[measure, run] = mean if weight != 0.0 else np.nan
            totals[0, measure, run] = totals[1, measure, run] = 0.0


@step
def _of_one_round(
    tallies: Floats, recipes: Integers, scales: Floats, rows: Floats, row: int
) -> None:
    means = rows[row]
    for measure, scale in enumerate(scales):
        tally, per = np.uint64(recipes[measure, 0]), recipes[measure, 1]
        if per == PER_ROUND:
            for run in range(means.shape[1]):
                means[measure, run] = scale * tallies[tally, run]
            continue
        for run in range(means.shape[1]):
            weight = tallies[np.uint64(per), run]
            mean = scale * (tallies[tally, run] / weight)
            means[measure, run] = mean if weight != 0.0 else np.nan


class Averages:
    """Running averages for each run, summed round by round so that no batch size shows in them.

    Attributes:
        totals: [sum or weight, measure, run].
    """

    def __init__(self, recipes: Integers, scales: Floats, runs: int) -> None:
        self._recipes = recipes
        self._scales = scales
        self.totals = aligned((2, len(recipes), runs))
        self.totals[:] = 0.0

    @classmethod
    def of_measures(
        cls, measures: Sequence[Measure], tallies: Sequence[str], runs: int
    ) -> "Averages":
        rows = {"": PER_ROUND} | {name: row for row, name in enumerate(tallies)}
        recipes = np.array([(rows[m.tally], rows[m.per]) for m in measures], np.int64)
        return cls(recipes.reshape(-1, 2), np.array([m.scale for m in measures], float), runs)

    @classmethod
    def of_rows(cls, rows: int, runs: int) -> "Averages":
        """The plain mean of each row."""
        recipes = np.column_stack([np.arange(rows), np.full(rows, PER_ROUND)])
        return cls(recipes, np.ones(rows), runs)

    def add(self, tallies: Floats) -> None:
        """Take in [rounds, tallies, runs]."""
        if self.totals.size:
            _add(tallies, self._recipes, self.totals)

    def values(self) -> Floats:
        """[measures, runs]."""
        _means(self.totals.copy(), self._scales, rows := np.empty_like(self.totals[:1]), 0)
        return rows[0]

    def move_to(self, rows: Floats, row: Integers | int) -> None:
        """A step that puts the values in rows[row], and starts afresh."""
        _means(self.totals, self._scales, rows, row)

    def of_one_round(self, tallies: Floats, rows: Floats, row: Integers) -> None:
        """The same as adding [tallies, runs] and moving them, but quicker."""
        _of_one_round(tallies, self._recipes, self._scales, rows, row)

    def __len__(self) -> int:
        return len(self._scales)

    def keep_runs(self, kept: Bools) -> None:
        self.totals = np.ascontiguousarray(self.totals[:, :, kept])
