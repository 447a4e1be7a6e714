"""A piece's tables as bytes: a line of JSON, and then each array compressed. They hold no code.

Arrow's own format would make every worker import pandas.
"""

import json
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from acesim.base.arrays import Array
from acesim.recording.pieces import Tables
from acesim.storage.versions import Versions, installed

TEXT, LISTS = ("description",), ("probabilities", "action_values")


def encoded(tables: Tables) -> bytes:
    parts: list[bytes] = []

    def described(key: str, column: Array) -> dict[str, Any]:
        if column.dtype != object:
            # As bytes, since times have no buffer of their own.
            raw = np.ascontiguousarray(column).view(np.uint8)
            parts.append(pa.compress(raw, "zstd", asbytes=True))
            return {"type": column.dtype.str, "bytes": column.nbytes, "packed": len(parts[-1])}
        if key in TEXT:
            return {"text": column.tolist()}
        numbers = np.concatenate([np.empty(0), *(own for own in column if own is not None)])
        return described(key, numbers) | {
            "lengths": [0 if own is None else len(own) for own in column]
        }

    layout = {name: {k: described(k, c) for k, c in own.items()} for name, own in tables.items()}
    # A cluster's workers may have other versions than the process that stores their pieces.
    return b"".join([json.dumps([layout, installed()]).encode(), b"\n", *parts])


def decoded(content: bytes) -> tuple[Tables, Versions]:
    """With the versions that played them."""
    start = content.index(b"\n") + 1
    (layout, versions), source = json.loads(content[:start]), pa.BufferReader(content)
    source.seek(start)

    def read(column: dict[str, Any]) -> Array:
        if "text" in column:
            return np.array(column["text"], object)
        packed = source.read_buffer(column["packed"])
        numbers = np.frombuffer(pa.decompress(packed, column["bytes"], "zstd"), column["type"])
        if "lengths" not in column:
            return numbers
        edges = pairwise(np.cumsum([0, *column["lengths"]]).tolist())
        return np.fromiter((numbers[a:b] if b > a else None for a, b in edges), object)

    tables = {name: {key: read(c) for key, c in own.items()} for name, own in layout.items()}
    return tables, versions
