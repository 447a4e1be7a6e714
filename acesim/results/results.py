"""What a finished job gives its user."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from acesim.analysis import comparison
from acesim.analysis.result_tables import ResultTables
from acesim.analysis.sensitivity import sensitivity
from acesim.analysis.verdicts import value_in_words, verdicts, where_in_words
from acesim.base.errors import InputError
from acesim.base.words import lowered

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Results(ResultTables):
    """What a scenario gave. Each table is a DataFrame, loaded when it is first used.

    A market's own tables are attributes too; `table` gives them by name.

    Attributes:
        manifest: the resolved scenario, each case's benchmarks, and package versions.
        folder: where the results are stored, or None if they are only in memory.
    """

    def compare(
        self, by: str, baseline: Any = None, measures: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """A row for each measure, and each case in which the swept key `by` is not the baseline.

        It has the mean difference, run by run, from the case that has the `baseline` and is
        otherwise the same; its 95% interval; the wider one, `joint_low` to `joint_high`, that holds
        for all of a measure's rows together; the `sign` that this shows; and how the two cases
        ended. The baseline is the first value of `by` that has runs, unless given.
        """
        names = self.chosen_measures(measures)
        return comparison.differences(self, comparison.pairing(self, by, baseline), names)

    def verdict(self, by: str, measure: str | None = None, baseline: Any = None) -> str:
        """That difference in a sentence, for all values of the other swept keys."""
        measure = measure or comparison.usual_measure(self)
        paired = comparison.pairing(self, by, baseline)
        return " ".join(verdicts(self, paired, self.compare(by, baseline, measure)))

    def sensitivity(self, measures: str | Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each measure, key swept over a range, and value of the other swept keys.

        `first_order` is the share of the variance between cases that the key explains alone, and
        `sampling_error` the most that can be due to the runs being few.
        """
        return sensitivity(self, self.chosen_measures(measures))

    def plot(
        self, what: str, case: int | list[int] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw a measure over time, or a picture of run 0, and return the Axes.

        The pictures are the market's own, "probabilities" and, where they fit the market,
        "profit-curve", "offers" and "deviation". `manifest["cases"][0]["pictures"]` lists those of
        the report. Some may name a trader, as in "profit-curve of seller-1". `case` is one number
        or a list; by default, all.
        """
        from acesim.results import plotting  # Matplotlib is slow to import

        return plotting.plot(self, what, case, ax)

    def plot_cases(self, measure: str, ax: "Axes | None" = None) -> "Axes":
        """Draw a measure's mean across the sweep, and return the Axes.

        One swept number gives a line with a band, named cases give dots, and two axes a heat map.
        """
        from acesim.results import plotting

        return plotting.plot_cases(self, measure, ax)

    def plot_differences(
        self, by: str, measure: str | None = None, baseline: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the differences of `compare` in one measure, with their joint intervals."""
        from acesim.plots.differences import plot_differences

        measure = measure or comparison.usual_measure(self)
        paired, rows = comparison.pairing(self, by, baseline), []
        labels = [self.shown_labels(case) for case in self.cases["case"]]
        for row in self.compare(by, baseline, measure).query("n > 0").to_dict("records"):
            own, other = labels[row["case"]], labels[row["baseline_case"]]
            value, base = (value_in_words(paired.by, each[paired.by]) for each in (own, other))
            where = where_in_words({axis: own[axis] for axis in paired.others})
            group = f"{value} less {base}" if where else ""
            ends = {"ci_low": row["joint_low"], "ci_high": row["joint_high"]}
            rows.append(row | ends | {"variation": group, "rule": where or value})
        if not rows:
            raise InputError(f'no two cases have "{measure}", so there is no difference to draw')
        known = self.run_measures[measure]
        known = replace(known, unit="percentage points") if known.unit == "%" else known
        ax = plot_differences(ax, pd.DataFrame(rows), f"Difference in {lowered(known.label)}")
        if not paired.others:
            ax.set_title(f"Against {base}", fontsize="medium", parse_math=False)
        return ax

    def plot_map(
        self,
        measure: str,
        over: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        level: float | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a measure's mean `over` two keys that are swept over ranges, and return the Axes.

        `where` gives the value of each other swept key, and `level` a line to draw.
        """
        from acesim.results import plotting

        return plotting.plot_map(self, measure, over, where or {}, level, ax)

    def __repr__(self) -> str:
        name, cases, runs = self.manifest["name"], len(self.cases), self.manifest["runs"]
        counts = self.endings["ending"].value_counts()
        endings = ", ".join(f"{count} {ending}" for ending, count in counts.items())
        return f"<Results of {name!r}: {cases} case(s) of {runs} run(s); {endings}>"
