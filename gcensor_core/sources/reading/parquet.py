"""Parquet, whose columns keep their types."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gcensor_core.data.features import cells
from gcensor_core.sources.reading.input_file import InputFile
from gcensor_core.sources.reading.sheet import Sheet


def read_parquet(file: InputFile, data: bytes) -> Sheet:
    meta = pq.read_metadata(pa.BufferReader(data))
    file.require_cells(meta.num_rows, meta.num_columns)
    leaves = [meta.schema.column(place) for place in range(meta.num_columns)]
    groups = [meta.row_group(group) for group in range(meta.num_row_groups)]
    chunks = [(leaf, group.column(place)) for group in groups for place, leaf in enumerate(leaves)]
    file.require_bytes(sum(chunk.total_uncompressed_size for _, chunk in chunks))
    # A run of equal values takes a few bytes in the file, whatever its length.
    file.require_bytes(sum(chunk.num_values * _width(leaf) for leaf, chunk in chunks))
    # So does a long text that is repeated: it stays coded, or comes in steps, until measured.
    deltas = {leaf.path for leaf, chunk in chunks if "DELTA" in str(chunk.encodings)}
    texts = {leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"}
    parquet = pq.ParquetFile(pa.BufferReader(data), read_dictionary=list(texts - deltas))
    size, batches = 0, []
    for batch in parquet.iter_batches(256 if texts & deltas else 2**20, use_threads=False):
        size += sum(map(_size, batch.columns))
        file.require_bytes(size)
        batches.append(batch)
    table = pa.Table.from_batches(batches, parquet.schema_arrow)
    table.validate(full=True)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()

    names = table.column_names
    # pandas writes its index last, where a label is expected.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda place: names[place] not in index)
    columns = [_plain(file, names[place], table.column(place)) for place in order]
    header = [names[place].strip(cells.SPACES) for place in order]
    if len(columns) < 2:
        raise file.error(f"{file.name} has fewer than two columns. Export it again.")
    return Sheet(file, header, columns, np.arange(1, table.num_rows + 1)).without_blanks()


def _width(leaf: pq.ColumnSchema) -> int:
    return max(leaf.length, 8 if leaf.physical_type in ("INT64", "INT96", "DOUBLE") else 4)


def _size(values: pa.Array) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_size, values.flatten()))
    if cells.is_list(values.type):
        return _size(values.flatten())
    if pa.types.is_dictionary(values.type) and not cells.is_number(values.type.value_type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return values.nbytes


def _plain(file: InputFile, name: str, column: pa.ChunkedArray) -> pa.Array:
    """As text, numbers, booleans, dates, or lists of those."""
    kind = column.type
    try:
        if cells.is_list(kind):
            return cells.whole(column.cast(pa.list_(_scalar_type(kind.value_type))))
        if isinstance(kind, pa.UuidType):
            return pa.array([value and str(value) for value in column.to_pylist()], cells.TEXT)
        values = cells.whole(column.cast(_scalar_type(kind)))
        return cells.as_text(values) if cells.is_text(values.type) else values
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        file.warn(
            f"The column {cells.quoted(name)} of {file.name} has a type that cannot be used, and "
            "was read as blank. Convert it to numbers, text or a flat list."
        )
        return pa.nulls(len(column), cells.TEXT)


def _scalar_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _scalar_type(kind.value_type)
    if pa.types.is_duration(kind):
        return pa.int64()
    if pa.types.is_float16(kind):
        return pa.float32()
    return kind if cells.kind_of(kind) in ("number", "boolean", "date") else cells.TEXT
