"""CSV files that a spreadsheet can open without running anything in them.

Text that a spreadsheet would take for a formula gets an apostrophe in front. So does text that
begins with an apostrophe, which lets `csv_parts` give back exactly what was written.
"""

import csv
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.csv

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _is_risky(value: Any) -> bool:
    return isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)


def _guarded(value: Any) -> Any:
    return f"'{value}" if _is_risky(value) else value


def _unguarded(value: Any) -> Any:
    return value.removeprefix("'") if isinstance(value, str) else value


def _safe(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.rename(columns=_guarded)
    for column, dtype in safe.dtypes.items():
        if dtype.kind not in "biuf" and any(map(_is_risky, safe[column].unique())):
            safe[column] = safe[column].map(_guarded)
    return safe


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Append the table to the file, with a header if the file is new."""
    _safe(table).to_csv(path, mode="a", header=not path.exists(), index=False, lineterminator="\n")


def csv_text(table: pd.DataFrame) -> str:
    return _safe(table).to_csv(index=False, lineterminator="\n")


def csv_parts(
    path: Path, text: Collection[str], whole: Collection[str] = (), skipped: int = 0
) -> Iterator[pd.DataFrame]:
    """A file that `write_csv` wrote, a part at a time. The other columns hold floats.

    The `skipped` columns after the first are left out.
    """
    with path.open(encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    del header[1 : 1 + skipped]
    kinds = dict.fromkeys(text, pyarrow.string()) | dict.fromkeys(whole, pyarrow.int64())
    types = {name: kinds.get(name, pyarrow.float64()) for name in header}
    # Arrow, because it reads every float back to the last bit.
    with pyarrow.csv.open_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, include_columns=header),
    ) as reader:
        for batch in itertools.chain([reader.schema.empty_table()], reader):
            table = batch.to_pandas().rename(columns=_unguarded)
            for column in table.columns.intersection(list(text)):
                if len(table) and table[column].str.startswith("'").any():
                    table[column] = table[column].map(_unguarded)
            yield table
