"""Compiles the hot loops with Numba, and says so when that makes the user wait."""

import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk.

    There is no `fastmath`: it would let vector and scalar code round differently, and so make a
    run depend on its place in the batch. Numba's cache watches only the file that defines a
    kernel, so a kernel must not call a kernel, or read a constant, from another file.
    """
    if numba.config.DISABLE_JIT:
        raise ImportError("acesim plays its rounds in compiled code; unset NUMBA_DISABLE_JIT")
    compiled = numba.njit(error_model="numpy", nogil=True)(function)
    cache_on_disk(compiled)
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """A function for steps and kernels of the same file to call. It makes no array.

    So it need not count references, which in a short function takes longer than the work.
    """
    options = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


def cache_on_disk(compiled: Any) -> None:
    """Numba keeps its cache beside the source or in the home folder. Both may be read-only."""
    try:
        compiled.enable_caching()
    except RuntimeError:
        _cache_in_a_spare_folder(compiled)


def _cache_in_a_spare_folder(compiled: Any) -> None:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _spare_folder()
    try:
        compiled.enable_caching()
    except RuntimeError:
        _CompileNotice.sequel = "set NUMBA_CACHE_DIR to a writable folder to keep them"
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _spare_folder() -> str:
    """Among the temporary files, if only this user can write to it: what it holds is run."""
    user = os.getuid() if hasattr(os, "getuid") else 0  # on Windows each has their own already
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"acesim-kernels-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if os.name == "nt" or (found.st_uid == user and not found.st_mode & 0o022):
            return str(folder)
    return ""


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba raises this event only when its cache misses."""

    given, sequel = False, "later runs reuse them"

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["module"] or ""
        if not self.given and module.startswith("acesim."):
            self.given = True
            print(f"acesim is compiling its kernels; {self.sequel}.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:run_pass", _CompileNotice())
