"""A piece's tables as bytes: compressed Arrow streams, one after another. They hold no code."""

import numpy as np
import pyarrow as pa

from acesim.experiment.pieces import Tables

TYPES = {
    "probabilities": pa.list_(pa.float64()),
    "action_values": pa.list_(pa.float64()),
    "description": pa.string(),
}


def encoded(tables: Tables) -> bytes:
    sink, options = (
        pa.BufferOutputStream(),
        pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False),
    )
    for name, columns in tables.items():
        arrays = {
            key: pa.array(own, TYPES[key] if own.dtype == object else None)
            for key, own in columns.items()
        }
        table = pa.table(arrays, metadata={"name": name})
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
    return bytes(sink.getvalue())


def decoded(content: bytes) -> Tables:
    source, tables = pa.BufferReader(content), {}
    while source.tell() < len(content):
        table = pa.ipc.open_stream(
            source, options=pa.ipc.IpcReadOptions(use_threads=False)
        ).read_all()
        columns = {key: np.asarray(table[key]) for key in table.column_names}
        tables[table.schema.metadata[b"name"].decode()] = columns
    return tables
