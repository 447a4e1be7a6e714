"""Names for array types. Arrays that cross a contract have runs as their last axis."""

import ctypes
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

CACHE_LINE = 64
_DATA = object.__basicsize__  # where NumPy's C struct has it; `ctypes.data` is five times as slow


def address_of(array: Array) -> int:
    return ctypes.c_int64.from_address(id(array) + _DATA).value


def aligned(shape: tuple[int, ...], dtype: DTypeLike = float) -> Array:
    """An empty array that starts on a cache line, so that a kernel's blocks do not straddle two."""
    size, itemsize = math.prod(shape), np.dtype(dtype).itemsize
    room = np.empty(size + CACHE_LINE // itemsize, dtype)
    skipped = -address_of(room) % CACHE_LINE // itemsize
    return room[skipped : skipped + size].reshape(shape)
