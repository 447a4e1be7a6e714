"""What a judgement found."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from acesim.base.words import lowered
from acesim.core.measures import Measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Judgement:
    """Whether a comparison holds however traders learn, and whatever was set arbitrarily.

    Attributes:
        verdict: "higher", "lower", "no-difference", "depends" or "cannot-tell", of the second
            value against the first.
        depends_on: "rule", "length", "grid", "span", "bands", or other swept keys.
        sentence: the verdict with its amount. `reversals` say what would reverse it.
        table: a row for each rule and variation, as in judgement.csv.
        notes: what was played, and what could not be tried.
    """

    verdict: str
    depends_on: list[str]
    sentence: str
    reversals: list[str]
    table: pd.DataFrame
    notes: list[str]
    measure: Measure
    compared: tuple[str, str]  # the baseline and the other value, in words
    folder: Path | None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw every difference with its interval and ending, and return the Axes."""
        from acesim.plots.differences import plot_differences  # Matplotlib is slow to import

        base, value = self.compared
        ax = plot_differences(ax, self.table, f"Difference in {lowered(self.measure.label)}")
        ax.set_title(f"{value} less {base}", fontsize="medium", parse_math=False)
        return ax

    def __repr__(self) -> str:
        return f"<Judgement {self.verdict}: {self.sentence}>"
