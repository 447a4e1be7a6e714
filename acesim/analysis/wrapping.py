"""Arrays as a DataFrame. pandas' own constructor takes as long as a small job's play."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
if IS_PANDAS_3:
    from pandas.api.internals import create_dataframe_from_blocks

TEXT = pd.Index([""]).dtype


def text(values: Sequence[str]) -> Any:
    """The column that pandas would make of them."""
    return pd.array(values, TEXT)


def wrapped(columns: Mapping[str, Any]) -> pd.DataFrame:
    """It shares the arrays' memory. Only numbers and `text` are spared the constructor."""
    blocks, places = [], np.arange(len(columns))[:, None]
    for own, place in zip(columns.values() if IS_PANDAS_3 else (), places, strict=False):
        if type(own) is np.ndarray and own.ndim == 1 and own.dtype.kind in "bif":
            blocks.append((own[None], place))
        elif isinstance(own, pd.arrays.ArrowStringArray):
            blocks.append((own, place))
    if len(blocks) < len(columns):
        return pd.DataFrame(columns, copy=False)
    rows, names = pd.RangeIndex.from_range(range(len(own))), text(list(columns))
    return create_dataframe_from_blocks(blocks, rows, pd.Index(names, copy=False))


def copy_of(table: pd.DataFrame) -> pd.DataFrame:
    """pandas 3 puts off the copying until either is changed."""
    return table.copy(deep=not IS_PANDAS_3)
