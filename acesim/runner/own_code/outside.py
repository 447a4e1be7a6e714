"""Recognises code whose results depend on more than its text and its values."""

import os
import random
import re
from typing import Any

import numpy as np

from acesim.runner.own_code.libraries import is_standard, package_of

# The standard library's modules that only compute. The others reach files, the clock or the like.
COMPUTING = {
    *("abc", "array", "bisect", "builtins", "calendar", "cmath", "collections", "collections_abc"),
    *("contextlib", "copy", "copyreg", "dataclasses", "datetime", "decimal", "enum", "fractions"),
    *("functools", "future", "graphlib", "hashlib", "heapq", "itertools", "json", "logging"),
    *("math", "numbers", "operator", "pprint", "queue", "re", "reprlib", "statistics", "string"),
    *("struct", "textwrap", "thread", "types", "typing", "warnings", "weakref", "zlib"),
}
HARMLESS = re.compile(r"sys\.(stdout|stderr|maxsize|float_info)|random\.Random|io\.\w+IO$")
HARMFUL = re.compile(r"builtins\.input$|datetime\..*\.(now|utcnow|today)$")
# With these, code can reach names that it does not spell out.
DYNAMIC = re.compile(r"builtins\.(eval|exec|globals|__import__)$|importlib|runpy|sys\.modules")
READING = re.compile(
    r"\.(read|load|open|connect)(_|txt|mat|\.|$)|\.(from_?(file|regex|pretrained)|genfromtxt|memmap)"
    r"|\.\w*File$|^numpy\.random\.(?!default_rng|bit_generator)[a-z]\w*$"
)
FILE_NAME = re.compile(r"[^\n\0]{1,4000}\.\w{1,12}")
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)


def reaches_outside(name: str) -> bool:
    """Of a library's dotted name, such as `os.environ` or `pandas.read_csv`."""
    if not is_standard(package_of(name)):
        return bool(READING.search(name))
    if HARMFUL.match(name) or DYNAMIC.match(name):
        return True
    return package_of(name).strip("_") not in COMPUTING and not HARMLESS.match(name.lstrip("_"))


def outside_in(value: Any) -> str | None:
    """In words, if the value is a way to something outside."""
    if isinstance(value, str):
        is_a_file = FILE_NAME.fullmatch(value) and os.path.isfile(value)  # noqa: PTH113
        return f'the file "{value}"' if is_a_file else None
    if isinstance(value, os.PathLike):
        return f'the path "{value}"'
    if value is os.environ:
        return "os.environ"
    return "a random generator other than self.random" if isinstance(value, GENERATORS) else None
