"""Opens folders of format 1, which acesim 0.1 and 0.2 wrote.

They have no checksums, their series are in the manifest, and four tables are only CSV files.
"""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from acesim.analysis.frames import rows_of
from acesim.analysis.manifest import Manifest
from acesim.analysis.summary import unknown_endings
from acesim.base.errors import InputError
from acesim.storage import disk
from acesim.storage.input_series import read_only
from acesim.storage.layout import ALSO_AS_CSV, WITH_SWEPT_KEYS, file_of
from acesim.storage.parquet import Groups
from acesim.storage.spreadsheet import unguarded
from acesim.storage.tables import joined, parts
from acesim.storage.versions import played_with, throughout

TEXT = ("trader", "side", "rule", "measure", "ending", "learner", "drifting_measure", "advice")
WHOLE = ("case", "run", "last_round", "n")


def in_todays_form(manifest: Manifest) -> Manifest:
    series = {key: read_only(values) for key, values in manifest["series"].items()}
    spans = (throughout(case["runs"], manifest["versions"]) for case in manifest["cases"])
    return manifest | {"series": series, "played_with": played_with(spans)}


def read_table(
    folder: Path, manifest: Manifest, name: str, case: int | None, runs: int | None
) -> pd.DataFrame:
    has_endings = manifest["versions"]["acesim"] != "0.1.0"
    if not has_endings and name == "endings":
        return rows_of(unknown_endings(manifest), case, None)
    if not has_endings and name in ("gains", "trends"):
        return pd.DataFrame({"case": [], "run": []}, dtype="int64")
    path = folder / (f"{name}.csv" if name in ALSO_AS_CSV else file_of(name))
    try:
        with disk.opened(path) as file:
            if name in ALSO_AS_CSV:
                found = _in_order(_csv_parts(path, file, manifest, name), manifest, name)
                return joined([rows_of(part, case, runs) for part in found])
            return joined(list(parts(Groups(path, file, None), case, runs)))
    except disk.InUseError:
        raise
    except (OSError, ValueError, LookupError, csv.Error, pa.ArrowException):
        advice = "put back the original, or run the scenario again into a new folder"
        raise InputError(f"{disk.fault_of(path)}; {advice}", str(path)) from None


def _csv_parts(
    path: Path, file: pa.NativeFile, manifest: Manifest, name: str
) -> Iterator[pd.DataFrame]:
    with path.open(encoding="utf-8", newline="") as text:
        header = next(csv.reader(text), [])
    # The manifest has the swept keys with their types, which CSV loses.
    del header[1 : 1 + len(manifest["cases"][0]["labels"]) * (name in WITH_SWEPT_KEYS)]
    kinds = dict.fromkeys(TEXT, pa.string()) | dict.fromkeys(WHOLE, pa.int64())
    types = {column: kinds.get(column, pa.float64()) for column in header}
    # Arrow, because it reads every float back to the last bit.
    with pyarrow.csv.open_csv(
        file,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, include_columns=header),
    ) as reader:
        for batch in itertools.chain([reader.schema.empty_table()], reader):
            yield unguarded(batch.to_pandas())


def _in_order(
    found: Iterator[pd.DataFrame], manifest: Manifest, name: str
) -> Iterator[pd.DataFrame]:
    """Raises ValueError for a file that was sorted or cut, since rows are known by their place."""
    key = {"runs": "run", "traders": "trader", "summary": "measure", "endings": "case"}[name]
    expected = (
        (case["case"], own)
        for case in manifest["cases"]
        for own in {
            "run": range(case["runs"]),
            "trader": (own for _ in range(case["runs"]) for own in case["traders"]["trader"]),
            "measure": manifest["summarised"],
            "case": [case["case"]],
        }[key]
    )
    for part in found:
        rows = list(zip(part["case"].tolist(), part[key].tolist(), strict=True))
        if rows != list(itertools.islice(expected, len(part))):
            raise ValueError
        yield part
    if next(expected, None):
        raise ValueError
