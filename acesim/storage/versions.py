"""The versions of the packages, and which runs were played with which."""

import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from itertools import groupby
from typing import Any

from acesim.base.version import __version__

PACKAGES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "mesa")

Versions = dict[str, str]
Spans = list[tuple[range, Versions]]
"""The runs of one case, in their order."""


@cache
def installed() -> Versions:
    own = {"acesim": __version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in PACKAGES}


def throughout(runs: int, versions: Versions) -> Spans:
    return [(range(runs), versions)] if runs else []


def extend(spans: Spans, runs: range, versions: Versions) -> None:
    if spans and spans[-1][1] == versions:
        runs = range(spans.pop()[0].start, runs.stop)
    spans.append((runs, versions))


def played_with(cases: Iterable[Spans]) -> list[dict[str, Any]]:
    """As the manifest has it: blocks of cases and runs, from the first to the last of each."""
    blocks: list[dict[str, Any]] = []
    first = 0
    for spans, alike in groupby(cases):
        last = first + sum(1 for _ in alike) - 1
        blocks += [
            {"cases": [first, last], "runs": [runs[0], runs[-1]], "versions": dict(versions)}
            for runs, versions in spans
        ]
        first = last + 1
    return blocks


def spans_of(blocks: list[dict[str, Any]], cases: int) -> list[Spans]:
    spans: list[Spans] = [[] for _ in range(cases)]
    for block in blocks:
        (first, last), runs = block["cases"], range(block["runs"][0], block["runs"][1] + 1)
        for own in spans[first : last + 1]:
            own.append((runs, block["versions"]))
    return spans


def in_words(manifest: dict[str, Any]) -> str:
    """As in `acesim 0.3.0, numpy 2.0.0 and 2.4.6`."""
    used = [*(block["versions"] for block in manifest["played_with"]), manifest["versions"]]
    return ", ".join(
        f"{package} {' and '.join(dict.fromkeys(own[package] for own in used))}"
        for package in manifest["versions"]
    )
