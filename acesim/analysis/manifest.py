"""The record of what was run: enough to read the results, and to run them again.

It keeps each series once, however many cases and traders use it.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from acesim.base.arrays import Floats
from acesim.inputs.series import Numbers, with_tables_changed

Manifest = dict[str, Any]

STORED = "stored_series"


def without_series(document: Any, store: dict[str, Floats]) -> Any:
    """A copy in which the values of each series are replaced by their key in `store`."""

    def stored(table: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(numbers := table.get("values"), Numbers):
            return table
        store.setdefault(numbers.digest, numbers.array)
        return {STORED: numbers.digest}

    return with_tables_changed(document, stored)


def with_series(document: Any, store: Mapping[str, ArrayLike]) -> Any:
    def restored(table: dict[str, Any]) -> dict[str, Any]:
        return {"values": Numbers(store[table[STORED]])} if list(table) == [STORED] else table

    return with_tables_changed(document, restored)
