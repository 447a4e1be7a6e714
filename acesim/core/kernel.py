"""Compiles the hot loops with Numba, and says so when that makes the user wait."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk.

    There is no `fastmath`: it would let vector and scalar code round differently, and so make a
    run depend on its place in the batch. Numba's cache watches only the file that defines a
    kernel, so a kernel must not call a kernel, or read a constant, from another file.
    """
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array, and so need not count references to those that it is given.

    In a short kernel that is called for each run, the counting takes longer than the work.
    """
    options = {"cache": True, "error_model": "numpy", "_nrt": False, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba raises this event only when its cache misses."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("acesim."):
            self.given = True
            print("acesim is compiling its kernels; later runs reuse them.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
