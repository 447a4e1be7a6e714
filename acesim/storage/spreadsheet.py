"""CSV files that a spreadsheet can open without running anything in them.

Text that a spreadsheet would take for a formula gets an apostrophe in front. So does text that
begins with an apostrophe, which lets `unguarded` give back exactly what was written.
"""

from pathlib import Path
from typing import Any

import pandas as pd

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


def unguarded(table: pd.DataFrame) -> pd.DataFrame:
    """A table that was read from such a file, as it was before it was written."""
    table = table.rename(columns=_unguarded)
    for column, dtype in table.dtypes.items():
        if dtype.kind not in "biuf" and len(table) and table[column].str.startswith("'").any():
            table[column] = table[column].map(_unguarded)
    return table
