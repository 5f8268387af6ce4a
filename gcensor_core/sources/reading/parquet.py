"""Parquet, whose columns keep their types."""

import io
import re
import zipfile
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gcensor_core.data.features import cells
from gcensor_core.sources.folders import is_part
from gcensor_core.sources.reading.input_file import InputFile
from gcensor_core.sources.reading.names import ID, matching, stands_for
from gcensor_core.sources.reading.sheet import Sheet

_SPARK_VECTOR = ["type", "size", "indices", "values"]
_ROW_NUMBERS = "Unnamed: 0"  # what pandas itself calls an index without a name


def read_parquet(file: InputFile, data: bytes) -> Sheet:
    """`data` is one file, or a zip of the parts of one table."""
    table = _table(file, data) if data.startswith(b"PAR1") else _joined(file, data)
    if _ROW_NUMBERS in table.column_names and not _lacks_ids(file, table):
        table = table.drop_columns(_ROW_NUMBERS)
    header = [name.strip(cells.SPACES) for name in table.column_names]
    columns = [_plain(file, *named) for named in zip(header, table.columns, strict=True)]
    if len(columns) < file.fewest_columns:
        raise file.error(f"{file.name} has fewer than two columns. Export it again.")
    return Sheet(file, header, columns, np.arange(1, table.num_rows + 1)).without_blanks()


def _lacks_ids(file: InputFile, table: pa.Table) -> bool:
    if file.field != "nodes" or file.options.id_column or matching(table.column_names, ID):
        return False
    if table.num_columns < 2 or any(stands_for(name, file.type) for name in table.column_names):
        return table.num_columns < 2
    first = _plain(file, table.column_names[1], table.column(1))
    if cells.is_list(first.type) or cells.distinct(first) < 0.9 * len(first):
        return True
    return pa.types.is_floating(first.type) and bool((cells.floats(first) % 1 > 0).any())


def _joined(file: InputFile, data: bytes) -> pa.Table:
    """A folder called `split=train` gives the parts inside it that column."""
    archive, size, rows = zipfile.ZipFile(io.BytesIO(data)), 0, 0
    tables: list[pa.Table] = []
    for name in sorted(filter(is_part, archive.namelist())) or archive.namelist():
        table = _table(file, archive.read(name))
        for key, value in re.findall(r"([^/=]+)=([^/]*)/", name):
            if unquote(key) not in table.column_names:
                cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                column = pa.repeat(pa.scalar(cell, cells.TEXT), table.num_rows)
                table = table.append_column(unquote(key), column)
        size += sum(_size(chunk) for column in table.columns for chunk in column.chunks)
        rows += table.num_rows
        file.require_bytes(size)
        file.require_cells(rows, table.num_columns)
        if tables and {*table.column_names, _ROW_NUMBERS} != {
            *tables[0].column_names,
            _ROW_NUMBERS,
        }:
            raise file.error(
                f"The part {cells.quoted(name)} of {file.name} has other columns than the first. "
                "Give each table a folder of its own."
            )
        tables.append(table)
    return pa.concat_tables(tables, promote_options="permissive")


def _table(file: InputFile, data: bytes) -> pa.Table:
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
    for place, field in enumerate(table.schema):
        if pa.types.is_struct(field.type) and field.type.names == _SPARK_VECTOR:
            if pc.count(pc.struct_field(table[place], "size")).as_py():
                cause = f"The column {cells.quoted(field.name)} holds Spark's sparse vectors."
                raise file.error(f"{cause} Convert it with vector_to_array.")
            table = table.set_column(place, field.name, pc.struct_field(table[place], "values"))
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    # pandas writes its index last, and one that counts in steps only into the metadata.
    index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    table = table.select(sorted(range(len(names)), key=lambda place: names[place] not in index))
    for steps in index:
        if isinstance(steps, dict) and steps["name"] not in names:
            numbers = range(steps["start"], steps["stop"], steps["step"])
            if len(numbers) == table.num_rows:
                title = _ROW_NUMBERS if steps["name"] is None else str(steps["name"])
                table = table.add_column(0, title, pa.array(numbers, pa.int64()))
    return table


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
        if pa.types.is_fixed_size_binary(kind):
            return pa.array([value and value.hex() for value in column.to_pylist()], cells.TEXT)
        if pa.types.is_decimal(kind):  # databases give even their whole numbers ten decimals
            with suppress(pa.ArrowInvalid):
                return cells.whole(column.cast(pa.decimal128(38, 0)))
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
