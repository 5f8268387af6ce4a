"""Saving, loading and hashing a graph's table."""

import hashlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import floats, is_list, is_text, whole
from gcensor_core.data.features.schema import Format, fold


def save_table(table: pa.Table, path: Path) -> None:
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def load_table(path: Path | zipfile.Path) -> pa.Table:
    source = pa.memory_map(str(path)) if isinstance(path, Path) else pa.py_buffer(path.read_bytes())
    return pa.ipc.open_file(source).read_all()


def table_digest(table: pa.Table) -> bytes:
    """Of names, kinds and values: not of their layout, nor of how the file spelt them."""
    digest = hashlib.sha256()
    for field, column in zip(table.schema, table.columns, strict=True):
        digest.update(f"{fold(field.name)}\0{Format.of(field).kind}\0".encode())
        for part in _content(whole(column)):
            digest.update(np.ascontiguousarray(part).data)
    return digest.digest()


def _content(values: pa.Array) -> Iterator[np.ndarray]:
    yield np.packbits(values.is_valid().to_numpy(zero_copy_only=False))
    values = values.drop_null()
    if is_list(values.type):
        yield pc.list_value_length(values).to_numpy().astype(np.int64)
        yield from _content(values.flatten())
    elif is_text(values.type) or pa.types.is_dictionary(values.type):
        values = values.cast(pa.large_string())
        offsets = np.frombuffer(values.buffers()[1], np.int64)[values.offset :][: len(values) + 1]
        if len(values):
            yield np.diff(offsets)
            yield np.frombuffer(values.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    else:
        yield floats(values) + 0.0  # -0.0 becomes 0.0
