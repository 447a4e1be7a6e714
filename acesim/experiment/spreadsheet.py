"""CSV files that a spreadsheet can open without running anything in them.

Text that a spreadsheet would take for a formula gets an apostrophe in front. So does text that
begins with an apostrophe, which lets `read_csv` give back exactly what was written.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.csv

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _guarded(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if risky else value


def _unguarded(value: Any) -> Any:
    return value.removeprefix("'") if isinstance(value, str) else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Append the table to the file, with a header if the file is new."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy(deep=False)
    for column in texts:
        safe[column] = texts[column].map({v: _guarded(v) for v in texts[column].dropna().unique()})
    safe = safe.rename(columns=_guarded)
    safe.to_csv(path, mode="a", header=not path.exists(), index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    # Arrow, because it reads every float back to the last bit.
    options = pyarrow.csv.ConvertOptions(
        column_types={_guarded(column): pyarrow.string() for column in text_columns}
    )
    table = pyarrow.csv.read_csv(path, convert_options=options).to_pandas()
    table = table.rename(columns=_unguarded)
    empty = table.columns[table.isna().all()]
    table[empty] = table[empty].astype(float)
    for column in table.columns.intersection(list(text_columns)):
        table[column] = table[column].map(_unguarded)
    return table
