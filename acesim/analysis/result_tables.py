"""The tables of a finished job."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from acesim.analysis.as_text import DIGITS, figure, summed_up
from acesim.analysis.frames import case_table, rows_of, with_labels
from acesim.analysis.manifest import Manifest, with_series
from acesim.analysis.wrapping import copy_of
from acesim.base.arrays import Floats
from acesim.base.errors import InputError, listing, suggestion
from acesim.base.sides import SIDES
from acesim.cases.case import Case
from acesim.core.market import Market
from acesim.core.measures import Measure, UnitNames
from acesim.core.outputs import Kind, Record, Table, by_name, loaded
from acesim.core.variants import VARIANTS
from acesim.inputs.series import written_out
from acesim.plots.run import CaseView, RunView, of_measure
from acesim.scenario.catalog import MARKETS
from acesim.scenario.scenario import Scenario

Source = Callable[[str, int | None, int | None], pd.DataFrame]
"""Gives a table by name, without the swept keys: of one case or all, and the first runs or all."""


class NoTableError(InputError, AttributeError):
    """It is an AttributeError too, so that `hasattr` tells whether results have a table."""


class ResultTables:
    """A job's tables and cases, on which comparisons and pictures build. Users get a `Results`."""

    def __init__(self, manifest: Manifest, source: Source, folder: Path | None = None) -> None:
        self.manifest = manifest
        self.folder = folder
        self._source = source
        self._own: dict[str, pd.DataFrame] = {}
        self.drawn_run: tuple[int, RunView] | None = None  # the one that was last drawn

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case, with its swept keys."""
        return case_table(self.manifest)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each case that failed: how many of its `runs` are here, and its `error`."""
        rows = [(c["case"], c["runs"], c["error"]) for c in self.manifest["cases"] if "error" in c]
        table = pd.DataFrame(rows, columns=["case", "runs", "error"]).astype({"case": int})
        return with_labels(table, self.cases)

    @property
    def missing(self) -> str:
        """In words, what failed; empty if nothing did."""
        failed = [str(case["case"]) for case in self.manifest["cases"] if "error" in case]
        count = f"{len(failed):,} of {len(self.manifest['cases']):,} cases failed"
        return f"{count}, so runs are missing from case {listing(failed)}." if failed else ""

    @property
    def notes(self) -> list[str]:
        """What a reader of these results should know about the set-up."""
        return summed_up([case["notes"] for case in self.manifest["cases"]])

    @cached_property
    def benchmarks(self) -> pd.DataFrame:
        """A row for each case, with what theory predicts."""
        rows = [{"case": case["case"], **case["benchmarks"]} for case in self.manifest["cases"]]
        return with_labels(pd.DataFrame(rows), self.cases)

    def _labelled(self, name: str) -> pd.DataFrame:
        table, is_swept = self._source(name, None, None), self.manifest["cases"][0]["labels"]
        return with_labels(table, self.cases) if is_swept else copy_of(table)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each case and measure: the mean across runs, its interval, the ending."""
        return self._labelled("summary")

    @cached_property
    def endings(self) -> pd.DataFrame:
        """A row for each case: its `ending`, the `gain` still open to a `learner`, and `advice`."""
        return self._labelled("endings")

    @cached_property
    def gains(self) -> pd.DataFrame:
        """What the endings rest on: a row for each case, and each run and learner tested."""
        return self._source("gains", None, None)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each case and run: the measures over the last rounds."""
        return self._labelled("runs")

    @cached_property
    def traders(self) -> pd.DataFrame:
        """A row for each case, run and trader, averaged over the last rounds."""
        return self._source("traders", None, None)

    @cached_property
    def series(self) -> pd.DataFrame:
        """A row for each case, run and recorded round."""
        return self._source("series", None, None)

    @cached_property
    def trader_series(self) -> pd.DataFrame:
        """A row for each case, recorded run, round and trader."""
        return self._source("trader_series", None, None)

    @cached_property
    def learned(self) -> pd.DataFrame:
        """A row for each case, recorded run and trader: what its rule ended up with."""
        return self._source("learned", None, None)

    @cached_property
    def greedy_play(self) -> pd.DataFrame:
        """A row for each case, run, step and trader: on the cycle, and after a deviation."""
        return self._source("greedy_play", None, None)

    def table(self, name: str) -> pd.DataFrame:
        """One of the market's own tables, which is also the attribute of that name."""
        if name not in self._own:
            if name not in (known := self._own_names()):
                raise NoTableError(f'the market has no table "{name}"; {suggestion(name, known)}')
            is_derived = name in self.outputs(Table)
            self._own[name] = self._derived(name) if is_derived else self._source(name, None, None)
        return self._own[name]

    def _own_names(self) -> list[str]:
        # The manifest names what was stored by a plug-in that is not loaded now.
        stored = (name for case in self.manifest["cases"] for name in case.get("records", ()))
        return list(dict.fromkeys([*stored, *self.outputs(Record), *self.outputs(Table)]))

    def _derived(self, name: str) -> pd.DataFrame:
        parts = []
        for case in (each["case"] for each in self.manifest["cases"] if each["runs"]):
            if table := self.outputs(Table, case).get(name):
                parts.append(pd.DataFrame(loaded(table.rows)(self.market(case), self.view(case))))
                parts[-1].insert(0, "case", case)
        return with_labels(pd.concat(parts, ignore_index=True), self.cases)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if "manifest" in vars(self):
            of_any = [
                own for kind in (*MARKETS.members(), *VARIANTS.members()) for own in kind.outputs
            ]
            if name in self._own_names() or name in by_name(of_any, Table):
                return self.table(name)
            if name in by_name(of_any, Record):  # so that one program can read any market's results
                return pd.DataFrame({"case": [], "run": []}, dtype="int64")
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._own_names()]

    def chosen_measures(self, measures: str | Sequence[str] | None) -> list[str]:
        names = [measures] if isinstance(measures, str) else list(measures or self.run_measures)
        for name in set(names) - self.run_measures.keys():
            raise InputError(f'there is no measure "{name}"; {suggestion(name, self.run_measures)}')
        return names

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """By name. Every case has the same ones."""
        return {each["name"]: Measure(**each) for each in self.manifest["measures"]}

    @cached_property
    def run_measures(self) -> dict[str, Measure]:
        """Those, and the measures such as regret that exist for a run but not for a round."""
        more = self.manifest["run_measures"]
        return self.measures | {each["name"]: Measure(**each) for each in more}

    def unit_names(self, case: int) -> UnitNames:
        """What a case calls its money and its good."""
        keys = self.manifest["cases"][case]["scenario"]
        return UnitNames(keys["currency"], keys["quantity_unit"], "step" in keys)

    def references(self, measure: str, case: int = 0) -> dict[str, float]:
        """What each theory predicts for a measure, as in `{"Nash": 1.47, "Collusive": 1.92}`."""
        return of_measure(
            self.manifest["cases"][case]["references"], measure.removeprefix("cycle_")
        )

    @cached_property
    def axes(self) -> list[str]:
        """The columns of `cases` that the sweep varies."""
        return [axis for axis in self.manifest["axes"] if self.cases[axis].nunique() > 1]

    def shown_labels(self, case: int) -> dict[str, Any]:
        """A case's swept keys for print, with the points of a range rounded."""
        ranges, labels = self.manifest["ranges"], self.manifest["cases"][case]["labels"]
        points = {key: own for key, own in labels.items() if key in ranges and type(own) is float}
        return dict(labels) | {key: float(f"{own:.{DIGITS}g}") for key, own in points.items()}

    def case_name(self, case: int) -> str:
        """The values that a case has on those axes, as in `uniform, 0.1`."""
        return ", ".join(figure(self.shown_labels(case)[axis]) for axis in self.axes)

    def of_case(self, table: str, case: int, runs: int | None = None) -> pd.DataFrame:
        """One case's rows of a table, such as "series", or only those of its first `runs`.

        From a folder, no others are held in memory.
        """
        if table in self.outputs(Table, case):
            return rows_of(self.table(table), case, None)
        return self._source(table, case, runs)

    def profits(self, case: int) -> Floats:
        """Each trader's profit per round, as [traders, runs]."""
        profits = self.of_case("traders", case)["profit"].to_numpy()
        return profits.reshape(-1, len(self.manifest["cases"][case]["traders"]["trader"])).T

    def document(self, case: int) -> dict[str, Any]:
        """A case as a scenario of its own, with its defaults, tables and series written out."""
        return written_out(self._document(case))

    def _document(self, case: int) -> dict[str, Any]:
        return with_series(self.manifest["cases"][case]["scenario"], self.manifest["series"])

    def _market_type(self, case: int) -> type[Market] | None:
        entry = self.manifest["cases"][case]
        document = entry["scenario"]
        # Folders of earlier releases have a variant's section, but do not name it.
        section = entry.get("variant") or next(filter(VARIANTS.__contains__, document), None)
        registry, name = (VARIANTS, section) if section else (MARKETS, document["market"]["type"])
        if name not in registry:
            return None
        return registry[name]

    def can_build(self, case: int) -> bool:
        """False if the case's market is a plug-in that has not been loaded."""
        return self._market_type(case) is not None

    def outputs(self, kind: type[Kind], case: int | None = None) -> dict[str, Kind]:
        """The market's own Pictures, Records or Tables, by name: in one case, or in any."""
        cases = range(len(self.manifest["cases"])) if case is None else [case]
        markets = dict.fromkeys(map(self._market_type, cases))
        return by_name((own for market in markets if market for own in market.outputs), kind)

    def without_rules(self, case: int) -> Case:
        """A case with random traders, so that it needs no plug-in rule."""
        document = self._document(case)
        of_time = ("rounds", "step", "start", "timezone", "quantity_unit")
        kept = (*of_time, "market", "events", *VARIANTS.names())
        tables = {key: document[key] for key in kept if key in document}
        for side in document.keys() & SIDES:
            tables[side] = [entry | {"rule": "random"} for entry in document[side]]
        return Scenario(**tables).cases[0]

    def market(self, case: int) -> Market:
        """A case's market, on the terms that it ended with."""
        resolved = self.without_rules(case)
        market = resolved.build_market()
        for _ in resolved.stretches(market):
            pass
        return market

    def view(self, case: int) -> CaseView:
        """All runs of a case, as the market's own pictures and tables take them."""

        def table(name: str, runs: int | None = None) -> pd.DataFrame:
            return self.of_case(name, case, runs)

        references = self.manifest["cases"][case]["references"]
        return CaseView(self.case_name(case), references, partial(self.profits, case), table)
