"""Tables whose columns have types: Parquet files and DataFrames."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from acesim.base import limits
from acesim.base.errors import InputError
from acesim.tables.cells import Cells, written
from acesim.tables.grid import Grid, Line, Reading, check_size
from acesim.tables.text import read_bytes

if TYPE_CHECKING:
    import pandas as pd


def parquet_reading(path: Path) -> Reading:
    """The header counts as row 1, as it would in a spreadsheet."""
    import pyarrow.parquet

    content = pa.BufferReader(read_bytes(path, limits.TABLE_BYTES))
    try:
        file = pyarrow.parquet.ParquetFile(content, pre_buffer=False)
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        names = file.schema_arrow.names
        # Column by column, so that Arrow's buffers for decoding are never all held at once.
        columns = [_cells(file.read([name], use_threads=False).column(0)) for name in names]
        return _reading(names, columns, 1)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"is not a readable Parquet file: {error}") from None


def frame_reading(frame: "pd.DataFrame") -> Reading:
    """Its rows are numbered by their positions, from 0. A named index counts as columns."""
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    return _reading(frame.columns, [_of_series(own) for _, own in frame.items()], -1)


def _reading(names: Iterable[Any], columns: list[Cells], header_row: int) -> Reading:
    header = Line(header_row, [*map(written, names)])
    rows = np.arange(len(columns[0]) if columns else 0) + header_row + 1
    return Reading([header] if header.width else [], lambda _: Grid(rows, columns[: header.width]))


def _of_series(series: "pd.Series") -> Cells:
    if series.dtype != object:
        with suppress(pa.ArrowException):  # such as categories of several types
            array = pa.array(series)
            if not isinstance(array.type, pa.BaseExtensionType):
                return _cells(array)
    return Cells.of(series.astype(object).where(series.notna(), None).tolist())


def _cells(array: Any) -> Cells:
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _cells(array.cast(kind.value_type))
    if pa.types.is_decimal(kind) or pa.types.is_float32(kind):
        # By way of its digits, so that 0.1 stays 0.1.
        return _cells(array.cast(pa.string()).cast(pa.float64()))
    if pa.types.is_float64(kind):
        is_nan = pc.is_nan(array)
        return Cells(pc.if_else(is_nan, None, array) if pc.any(is_nan).as_py() else array)
    if pa.types.is_integer(kind):
        return Cells(array)
    if pa.types.is_timestamp(kind):
        return Cells(_iso(array).fill_null(""))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_date(kind):
        return Cells(array.cast(pa.string()).fill_null(""))
    if pa.types.is_binary(kind):  # as older programs store text
        with suppress(pa.ArrowInvalid):
            return _cells(array.cast(pa.string()))
    return Cells.of(array.to_pylist())


def _iso(stamps: Any) -> Any:
    if stamps.type.tz is None:
        with suppress(pa.ArrowInvalid):  # if it has fractions of a second
            stamps = stamps.cast(pa.timestamp("s"))
        return pc.replace_substring(stamps.cast(pa.string()), " ", "T")
    # Arrow has no time zones of its own on Windows.
    zoned = stamps.to_pandas()
    local = zoned.dt.tz_localize(None)
    ahead = (local - zoned.dt.tz_convert(None)).dt.total_seconds().fillna(0).to_numpy() // 60
    minutes, which = np.unique(ahead.astype(np.int64), return_inverse=True)
    offsets = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes]
    suffixes = pa.array(offsets, pa.string()).take(which)
    return pc.binary_join_element_wise(_iso(pa.array(local)), suffixes, "")
