"""A piece's tables as bytes: NumPy arrays, one after another, compressed. They hold no code.

Arrow's own format would make every worker import pandas.
"""

import io
import json

import numpy as np
import pyarrow as pa

from acesim.core.arrays import Array
from acesim.experiment.pieces import Tables

TEXT, LISTS = ("description",), ("probabilities", "action_values")


def _plain(key: str, column: Array) -> list[Array]:
    if column.dtype != object:
        return [column]
    if key in TEXT:
        return [np.frombuffer(json.dumps(column.tolist()).encode(), np.uint8)]
    lengths = np.array([-1 if own is None else len(own) for own in column], np.int64)
    return [lengths, np.concatenate([np.empty(0), *column[lengths >= 0]])]


def encoded(tables: Tables) -> bytes:
    sink = pa.BufferOutputStream()
    layout = {name: {k: own.dtype == object for k, own in t.items()} for name, t in tables.items()}
    with pa.CompressedOutputStream(sink, "zstd") as stream:
        stream.write(json.dumps(layout).encode() + b"\n")
        for columns in tables.values():
            for key, column in columns.items():
                for array in _plain(key, column):
                    np.lib.format.write_array(stream, array, allow_pickle=False)
    return bytes(sink.getvalue())


def decoded(content: bytes) -> Tables:
    """Raises OSError or ValueError if the content is damaged."""
    stream = io.BufferedReader(pa.CompressedInputStream(pa.BufferReader(content), "zstd"))

    def read(key: str, holds_objects: bool) -> Array:
        first = np.lib.format.read_array(stream, allow_pickle=False)
        if not holds_objects:
            return first
        if key in TEXT:
            return np.array(json.loads(first.tobytes()), object)
        lists = np.split(read(key, False), np.maximum(first, 0).cumsum())
        pairs = zip(first, lists, strict=False)
        return np.fromiter((own if length >= 0 else None for length, own in pairs), object)

    layout = json.loads(stream.readline())
    return {
        name: {key: read(key, kind) for key, kind in own.items()} for name, own in layout.items()
    }
