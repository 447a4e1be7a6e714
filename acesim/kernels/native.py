"""Calls compiled functions by their addresses. All that reaches into Numba's innards is here.

Every step is compiled to one C signature: it takes the address of a frame that holds its arguments.
So one small loop, compiled once, can call any list of steps, and inlines none of them.
"""

import ctypes
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from acesim.base.arrays import Integers, address_of
from acesim.base.registry import is_built_in
from acesim.kernels.kernel import cache_on_disk, kernel

# A row of a program is (address, frame, 0, 0), or (GATE, value, least, rows to skip), or PYTHON.
GATE, PYTHON = -1, 0
FINISHED = -1
_REAL, _WHOLE, _FLAG = (float, np.floating), (int, np.integer, np.bool_), (bool, np.bool_)
# In the name of each cached step, since Numba would not notice a change to the layout of frames.
_EDITION = zlib.crc32(Path(__file__).read_bytes())


@intrinsic  # type: ignore[untyped-decorator]
def _call(typing_context: Any, address: Any, frame: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        function = builder.inttoptr(
            given[0], ir.FunctionType(given[0].type, [pointer]).as_pointer()
        )
        return builder.call(function, [builder.inttoptr(given[1], pointer)])

    return types.int64(address, frame), generate


@intrinsic  # type: ignore[untyped-decorator]
def _read(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(builder.inttoptr(given[0], given[0].type.as_pointer()))

    return types.int64(address), generate


@kernel
def play_rows(rows: Integers, row: int, end: int, now: int, until: int) -> int:
    """Play from `row` to `end`, and start over while the number at `now` is below that at `until`.

    Returns the row of a step that Python must play, or that has failed; or else FINISHED.
    """
    while True:
        while row < end:
            at = np.uint64(row)
            if rows[at, 0] == GATE:
                if _read(rows[at, 1]) < _read(rows[at, 2]):
                    row += rows[at, 3]
            elif rows[at, 0] == PYTHON or not _call(rows[at, 0], rows[at, 1]):
                return row
            row += 1
        if now == until or _read(now) >= _read(until):
            return FINISHED
        row = 0


_ENTRY = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)


def call(address: int, frame: list[int]) -> int:
    """One step, from Python."""
    return _ENTRY(address)(struct.pack(f"{len(frame)}q", *frame))


def pack(arguments: tuple[Any, ...], words: list[int], kept: list[Any]) -> tuple[Any, ...]:
    """Add the arguments to a frame, laid out as Numba holds them, and return their kinds.

    A number goes by its address, so that an array of no dimensions is read afresh at each call.
    """
    kinds: list[Any] = []
    for own in arguments:
        if isinstance(own, np.ndarray):
            if own.ndim:
                words += (0, 0, own.size, own.itemsize, address_of(own), *own.shape, *own.strides)
                kinds.append((own.dtype, own.ndim, "C" if own.flags.c_contiguous else "A"))
            else:
                words.append(address_of(own))
                kinds.append("int64" if own.dtype == np.int64 else own.dtype.name)
        elif isinstance(own, tuple):
            kinds.append(("tuple", pack(own, words, kept)))
        elif (is_real := isinstance(own, _REAL)) or isinstance(own, _WHOLE):
            kept.append(ctypes.c_double(own) if is_real else ctypes.c_int64(int(own)))  # type: ignore[arg-type]
            words.append(ctypes.addressof(kept[-1]))
            kinds.append("float64" if is_real else "flag" if isinstance(own, _FLAG) else "int64")
        else:
            raise TypeError(f"a step takes arrays, numbers and tuples of them, not {own!r}")
    return tuple(kinds)


def _unpacking(kinds: tuple[Any, ...], fields: list[Any]) -> str:
    """The source that takes these arguments from a frame. Their types are added to `fields`."""
    parts = []
    for kind in kinds:
        if kind == "flag":
            parts.append(f"fields[{len(fields)}][0] > 0")
            fields.append(types.CPointer(types.int64))
        elif isinstance(kind, str):
            parts.append(f"fields[{len(fields)}][0]")
            fields.append(types.CPointer(numba.from_dtype(np.dtype(kind))))
        elif len(kind) == 2:
            parts.append(f"({_unpacking(kind[1], fields)})")
        else:
            parts.append(f"fields[{len(fields)}]")
            fields.append(types.Array(numba.from_dtype(kind[0]), *kind[1:]))
    return "".join(f"{part}, " for part in parts)


def compile_for(function: Callable[..., None], kinds: tuple[Any, ...]) -> Any:
    """A C function of a frame that calls `function`. It returns 1, or 0 after an exception.

    A user's function has its indices checked. It is not cached, since Numba's cache would miss a
    change to a constant in another file. Our own make no arrays, and so count no references.
    """
    fields: list[Any] = []
    call, ours = f"function({_unpacking(kinds, fields)})", is_built_in(function.__module__)
    options = {"error_model": "numpy", "boundscheck": not ours, "_nrt": not ours}
    body = call if ours else f"try: {call}\n except Exception: return 0"
    inner = numba.njit(inline="always" if ours else "never", **options)(function)
    names = {"function": inner, "__name__": function.__module__}
    exec(f"def entry(frame):\n fields = frame[0]\n {body}\n return 1", names)
    # It passes for the function itself, so that the cache is kept with that one's file.
    code, name = function.__code__, f"{function.__qualname__}_{_EDITION}"
    place = {"co_filename": code.co_filename, "co_firstlineno": code.co_firstlineno}
    entry = FunctionType(names["entry"].__code__.replace(co_qualname=name, **place), names, name)
    signature = (types.CPointer(types.Tuple(fields)),), types.int64
    compiled = CFunc(entry, signature, {}, options)
    if ours:
        cache_on_disk(compiled)
    compiled.compile()
    return compiled
