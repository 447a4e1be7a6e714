"""The tables of a finished job."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from acesim.core.errors import InputError, suggestion
from acesim.core.measures import Measure
from acesim.experiment.frames import case_table, with_labels
from acesim.experiment.manifest import Manifest
from acesim.experiment.summary import summarise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Source = Callable[[str, int | None], pd.DataFrame]
"""Gives a table by name, without the swept keys: all of it, or the rows of one case."""

CASES_IN_ONE_PLOT = 8
CASES_IN_ROWS = 20


class Results:
    """What a scenario gave. Each table is a DataFrame, loaded when it is first used.

    Attributes:
        manifest: the resolved scenario, each case's benchmarks, and package versions.
        folder: where the results are stored, or None if they are only in memory.
    """

    def __init__(self, manifest: Manifest, source: Source, folder: Path | None = None) -> None:
        self.manifest = manifest
        self.folder = folder
        self._source = source

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case, with its swept keys."""
        return case_table(self.manifest)

    @cached_property
    def benchmarks(self) -> pd.DataFrame:
        """A row for each case, with what theory predicts."""
        rows = [{"case": case["case"], **case["benchmarks"]} for case in self.manifest["cases"]]
        return with_labels(pd.DataFrame(rows), self.cases)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each case and measure: the mean across runs, and its 95% interval."""
        return with_labels(summarise(self._source("runs", None)), self.cases)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each case and run: the measures over the last rounds."""
        return with_labels(self._source("runs", None), self.cases)

    @cached_property
    def traders(self) -> pd.DataFrame:
        """A row for each case, run and trader, averaged over the last rounds."""
        return self._source("traders", None)

    @cached_property
    def series(self) -> pd.DataFrame:
        """A row for each case, run and recorded round."""
        return self._source("series", None)

    @cached_property
    def trader_series(self) -> pd.DataFrame:
        """A row for each case, recorded run, round and trader."""
        return self._source("trader_series", None)

    @cached_property
    def learned(self) -> pd.DataFrame:
        """A row for each case, recorded run and trader: what its rule ended up with."""
        return self._source("learned", None)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """By name. Every case has the same ones."""
        return {each["name"]: Measure(**each) for each in self.manifest["cases"][0]["measures"]}

    @cached_property
    def run_measures(self) -> dict[str, Measure]:
        """Those, and the measures such as regret that exist for a run but not for a round."""
        more = self.manifest["cases"][0]["run_measures"]
        return self.measures | {each["name"]: Measure(**each) for each in more}

    def references(self, measure: str, case: int = 0) -> dict[str, float]:
        """What each theory predicts for a measure, as in `{"Nash": 1.47, "Collusive": 1.92}`."""
        theories = self.manifest["cases"][case]["references"].items()
        return {name: own[measure] for name, own in theories if own.get(measure) is not None}

    def case_name(self, case: int) -> str:
        """The values of a case's swept keys, as in `uniform, 0.1`."""
        labels = self.manifest["cases"][case]["labels"].values()
        return ", ".join(str(value) for value in labels if value is not None)

    def plot(
        self, what: str, case: int | list[int] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw a measure over time, or "supply-demand", and return the Axes.

        `case` is one case number or a list of them; by default, all.
        """
        from acesim.plots.series import SeriesOfCase, plot_series
        from acesim.plots.style import new_axes
        from acesim.plots.supply_demand import plot_supply_demand

        entries = self.manifest["cases"]
        chosen = list(range(len(entries))) if case is None else pd.Series(case).tolist()
        if not chosen or not set(chosen) <= set(range(len(entries))):
            raise InputError(f"there is no case {case}; they are numbered 0 to {len(entries) - 1}")
        known = dict.fromkeys([*self.measures, *entries[chosen[0]]["pictures"]])
        if what not in known:
            raise InputError(f'there is no plot "{what}"; {suggestion(what, known)}')
        most = CASES_IN_ONE_PLOT if what in self.measures else 1
        if len(chosen) > most:
            raise InputError(
                f'"{what}" shows at most {most} of the {len(chosen)} cases at once; choose with '
                "case=, by the numbers in results.cases"
            )
        ax = ax or new_axes()
        if what in self.measures:
            lines = [
                SeriesOfCase(
                    self.case_name(number),
                    self._source("series", number),
                    self.references(what, number),
                )
                for number in chosen
            ]
            legend_title = ", ".join(self.cases.columns[1:])
            plot_series(ax, self.measures[what], lines, legend_title)
        else:
            price = entries[chosen[0]]["benchmarks"].get("price")
            plot_supply_demand(ax, self._last_offers(entries[chosen[0]]), price)
        return ax

    def plot_cases(self, measure: str, ax: "Axes | None" = None) -> "Axes":
        """Draw each case's mean of a measure with its interval, and return the Axes."""
        from acesim.plots.cases import plot_cases
        from acesim.plots.style import new_axes

        if measure not in self.run_measures:
            hint = suggestion(measure, self.run_measures)
            raise InputError(f'there is no measure "{measure}"; {hint}')
        cases = self.cases["case"].tolist()
        if len(cases) > CASES_IN_ROWS:
            raise InputError(f"at most {CASES_IN_ROWS} cases fit this plot, not {len(cases)}")
        ax = ax or new_axes()
        plot_cases(
            ax,
            self.run_measures[measure],
            [self.case_name(case) for case in cases],
            self.summary[self.summary["measure"] == measure],
            [self.references(measure, case) for case in cases],
        )
        return ax

    def _last_offers(self, entry: dict[str, Any]) -> pd.DataFrame:
        """Each trader's true price and capacity, and its offer in the last round of run 0."""
        played = self._source("trader_series", entry["case"]).query("run == 0")
        offers = played[played["round"] == played["round"].max()].set_index("trader")["offer"]
        rows = [
            (side, unit[key], unit["capacity"], offers[unit["name"]])
            for side, key in (("buyer", "value"), ("seller", "cost"))
            for unit in entry["scenario"][f"{side}s"]
        ]
        return pd.DataFrame(rows, columns=["side", "true_price", "capacity", "offer"])

    def __repr__(self) -> str:
        name, cases, runs = self.manifest["name"], len(self.cases), self.manifest["runs"]
        return f"<Results of {name!r}: {cases} case(s) of {runs} run(s)>"
