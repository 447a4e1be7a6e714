"""Gives a piece's rows the columns that name their case and traders."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from acesim.analysis.manifest import Manifest
from acesim.analysis.wrapping import copy_of, text, wrapped
from acesim.base.arrays import Array, Integers
from acesim.inputs.calendar import Calendar, Step, times_at
from acesim.recording.pieces import Columns

TRADER_COLUMNS = {
    "traders": ("trader", "side", "rule"),
    "learned": ("trader", "rule"),
}
DATED = ("series", "trader_series")

Part = tuple[Columns, dict[str, Any]]
"""A piece's rows of one table, and its case's entry in the manifest."""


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
        return copy_of(table)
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
    return _frame(name, [(given, case)])


def frames_of(name: str, parts: Sequence[Part]) -> list[pd.DataFrame]:
    """As few as can be: parts that have the same columns, types and calendar make one."""

    def layout(part: Part) -> object:
        given, case = part
        types = [(key, np.asarray(own).dtype) for key, own in given.items()]
        return types, name in DATED and "zone_of_results" in case and case["case"]

    filled = [part for part in parts if len(part[0]["run"])] or parts[:1]
    groups = (list(alike) for _, alike in groupby(filled, layout)) if filled[1:] else [filled]
    return [_frame(name, alike) for alike in groups]


def _frame(name: str, parts: Sequence[Part]) -> pd.DataFrame:
    pieces, cases = zip(*parts, strict=True)
    numbers, lengths = [case["case"] for case in cases], [len(own["run"]) for own in pieces]
    # The system gives zeros without writing them, and the series may have millions of rows.
    of_rows = np.repeat(numbers, lengths) if any(numbers) else np.zeros(sum(lengths), np.int64)
    columns: dict[str, Any] = {"case": of_rows}
    for column in pieces[0]:
        values = np.concatenate([own[column] for own in pieces]) if parts[1:] else pieces[0][column]
        if column == "trader":
            columns |= _of_traders(name, values, [case["traders"] for case in cases], lengths)
        else:
            columns[column] = values
        if column == "round" and name in DATED and "zone_of_results" in cases[0]:
            columns["time"] = _times(name, values, cases[0])
    if name == "learned":
        columns["greedy"] = pd.array(columns["greedy"], dtype="Int64")
        columns["description"] = pd.array(columns["description"], dtype="string")
    return wrapped(columns)


def _of_traders(
    name: str, places: Array, traders: list[dict[str, list[str]]], lengths: list[int]
) -> dict[str, Any]:
    """Each part has its own `traders`, and so many rows."""
    if traders[1:]:
        counts = [len(own["trader"]) for own in traders[:-1]]
        places = places + np.cumsum([0, *counts]).repeat(lengths)
    keys = TRADER_COLUMNS.get(name, ("trader",))
    return {key: text([w for own in traders for w in own[key]]).take(places) for key in keys}


def rows_of(table: pd.DataFrame, case: int | None, runs: int | None) -> pd.DataFrame:
    """Of one case or all, and of the first `runs` or all."""
    table = table if case is None else table[table["case"] == case]
    return table if runs is None else table[table["run"] < runs]
