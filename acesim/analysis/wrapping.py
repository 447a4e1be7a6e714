"""Arrays as a DataFrame. pandas' own constructor takes as long as a small job's play."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
if IS_PANDAS_3:
    from pandas.api.internals import create_dataframe_from_blocks

TEXT = pd.Index([""]).dtype
TEXT_IS_ARROW = IS_PANDAS_3 and getattr(TEXT, "storage", None) == "pyarrow"
# Up to so many rows, copying the columns of one type together costs less than a block for each.
FEW_ROWS = 1000


def text(values: Sequence[str]) -> Any:
    """The column that pandas would make of them."""
    if TEXT_IS_ARROW:
        return pd.arrays.ArrowStringArray(pa.array(values, pa.large_string()), dtype=TEXT)
    return pd.array(values, TEXT)


def wrapped(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Long arrays are not copied. Only numbers and `text` are spared the constructor."""
    if not TEXT_IS_ARROW:
        return pd.DataFrame(columns, copy=False)
    arrays, blocks, alike = list(columns.values()), [], dict[object, list[int]]()
    rows = len(arrays[0])
    for place, own in enumerate(arrays):
        if type(own) is np.ndarray and own.shape == (rows,) and own.dtype.kind in "bif":
            alike.setdefault(own.dtype.str if rows <= FEW_ROWS else place, []).append(place)
        elif isinstance(own, pd.arrays.ArrowStringArray):
            blocks.append((own, np.array([place])))
        else:
            return pd.DataFrame(columns, copy=False)
    for places in alike.values():
        block = np.array([arrays[at] for at in places]) if places[1:] else arrays[places[0]][None]
        blocks.append((block, np.array(places)))
    names = pd.Index(text(list(columns)), copy=False)
    return create_dataframe_from_blocks(blocks, pd.RangeIndex.from_range(range(rows)), names)


def copy_of(table: pd.DataFrame) -> pd.DataFrame:
    """pandas 3 puts off the copying until either is changed."""
    return table.copy(deep=not IS_PANDAS_3)
