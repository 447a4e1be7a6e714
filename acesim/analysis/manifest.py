"""The record of what was run: enough to read the results, and to run them again.

It keeps each series once, however many cases and traders use it.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from acesim.core.arrays import Floats
from acesim.core.series import Numbers

Manifest = dict[str, Any]

STORED = "stored_series"


def without_series(document: Any, store: dict[str, Floats]) -> Any:
    """A copy in which the values of each series are replaced by their key in `store`."""
    if isinstance(document, list):
        return [
            without_series(each, store) if isinstance(each, dict) else each for each in document
        ]
    if not isinstance(document, dict):
        return document
    if isinstance(numbers := document.get("values"), Numbers):
        store.setdefault(numbers.digest, numbers.array)
        return {STORED: numbers.digest}
    return {key: without_series(value, store) for key, value in document.items()}


def with_series(document: Any, store: Mapping[str, ArrayLike]) -> Any:
    if isinstance(document, list):
        return [with_series(each, store) if isinstance(each, dict) else each for each in document]
    if not isinstance(document, dict):
        return document
    if list(document) == [STORED]:
        return {"values": Numbers(store[document[STORED]])}
    return {key: with_series(value, store) for key, value in document.items()}
