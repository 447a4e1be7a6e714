"""The one reader of users' tables: CSV, xlsx and Parquet, as people and programs save them."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from acesim.base import limits
from acesim.base.errors import InputError
from acesim.base.in_file import InFile
from acesim.tables.columns import Column
from acesim.tables.table import Row, Table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Column", "Row", "Table", "name_of", "open_table", "read_table"]

AS_IT_IS = InFile.model_construct()


def open_table(
    source: "Path | pd.DataFrame",
    columns: Mapping[str, Column],
    how: InFile = AS_IT_IS,
    most_rows: int = limits.TABLE_ROWS,
) -> Table:
    """The table whose header names the most of these columns. With none, its widest row is it."""
    from acesim.tables.opening import readings, table_of  # Arrow is slow to import

    try:
        return table_of(readings(source, how), name_of(source), columns, how, most_rows)
    except InputError as error:
        raise InputError(error.faults, name_of(source)) from None


def read_table(
    source: "Path | pd.DataFrame",
    columns: Mapping[str, Column],
    how: InFile = AS_IT_IS,
    most_rows: int = limits.TABLE_ROWS,
) -> list[Row]:
    """The rows below the header, with the wanted columns under their keys."""
    return open_table(source, columns, how, most_rows).records()


def name_of(source: "Path | pd.DataFrame") -> str:
    return str(source) if isinstance(source, Path) else "The DataFrame"
