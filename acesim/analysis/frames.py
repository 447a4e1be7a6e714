"""Gives a piece's rows the columns that name their case and traders."""

import json
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.manifest import Manifest
from acesim.core.arrays import Integers
from acesim.core.calendar import Calendar, Step, times_at
from acesim.recording.pieces import Columns

TRADER_COLUMNS = {
    "traders": ("trader", "side", "rule"),
    "learned": ("trader", "rule"),
}
DATED = ("series", "trader_series")


def case_table(manifest: Manifest) -> pd.DataFrame:
    """A row for each case: its number and its swept keys."""
    cases = manifest["cases"]
    columns: dict[str, Any] = {"case": [case["case"] for case in cases]}
    for column in cases[0]["labels"]:
        values = [case["labels"][column] for case in cases]
        if not all(isinstance(value, int | float | None) for value in values):
            values = [
                v if isinstance(v, str | None) else json.dumps(v, default=str) for v in values
            ]
        columns[column] = values
    return pd.DataFrame(columns)


def with_labels(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """The table with the swept keys after its `case` column.

    A key that has the name of one of the table's own columns is headed `sweep.NAME`.
    """
    if len(cases.columns) == 1:
        return table.copy()
    labels = cases.iloc[table["case"].to_numpy()].reset_index(drop=True)
    labels.columns = [
        "case",
        *(f"sweep.{key}" if key in table else key for key in cases.columns[1:]),
    ]
    return pd.concat([labels, table.drop(columns="case").reset_index(drop=True)], axis=1)


def calendar_of(case: dict[str, Any]) -> Calendar | None:
    """From a case's entry in the manifest, if it has dates."""
    own = case.get("calendar")
    if own is None or own["start"] is None:
        return None
    return Calendar(**own | {"step": Step(*own["step"])})


def _times(name: str, rounds: Integers, case: dict[str, Any]) -> Any:
    """A row of `series` is a mean over some rounds, and has the time of the first."""
    calendar, every = calendar_of(case), case["scenario"]["record_every"] if name == "series" else 1
    if calendar is None:
        times = times_at(np.full(len(rounds), "NaT"), "")
    else:
        times = calendar.times((rounds - 1) // every * every + 1)
    zone = case["zone_of_results"]
    times = times.tz_localize("UTC") if zone and times.tz is None else times
    return (times.tz_convert(zone) if zone else times).as_unit("us")


def frame_of(name: str, given: Columns, case: dict[str, Any]) -> pd.DataFrame:
    """A piece's rows of one table. `case` is its entry in the manifest."""
    columns: dict[str, Any] = {"case": np.full(len(given["run"]), case["case"])}
    for column, values in given.items():
        if column == "trader":
            for text in TRADER_COLUMNS.get(name, ("trader",)):
                columns[text] = pd.Index(case["traders"][text]).array.take(values)
        else:
            columns[column] = values
        if column == "round" and name in DATED and "zone_of_results" in case:
            columns["time"] = _times(name, values, case)
    if name == "learned":
        columns["greedy"] = pd.array(given["greedy"], dtype="Int64")
        columns["description"] = pd.array(given["description"], dtype="string")
    return pd.DataFrame(columns, copy=False)


def rows_of(table: pd.DataFrame, case: int | None, runs: int | None) -> pd.DataFrame:
    """Of one case or all, and of the first `runs` or all."""
    table = table if case is None else table[table["case"] == case]
    return table if runs is None else table[table["run"] < runs]
