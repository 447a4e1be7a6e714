"""Keeps each long series once in a manifest, however many cases and traders use it."""

import hashlib
from typing import Any

import numpy as np

STORED = "stored_series"


def without_series(document: Any, store: dict[str, list[float]]) -> Any:
    """A copy in which the values of each series are replaced by their key in `store`."""
    if isinstance(document, list):
        return [
            without_series(each, store) if isinstance(each, dict) else each for each in document
        ]
    if not isinstance(document, dict):
        return document
    if "values" in document and "scale" in document and "offset" in document:
        key = hashlib.sha256(np.array(document["values"], "<f8").tobytes()).hexdigest()[:16]
        store.setdefault(key, document["values"])
        return {STORED: key}
    return {key: without_series(value, store) for key, value in document.items()}


def with_series(document: Any, store: dict[str, list[float]]) -> Any:
    if isinstance(document, list):
        return [with_series(each, store) if isinstance(each, dict) else each for each in document]
    if not isinstance(document, dict):
        return document
    if list(document) == [STORED]:
        return {"values": store[document[STORED]]}
    return {key: with_series(value, store) for key, value in document.items()}
