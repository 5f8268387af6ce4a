"""Edge data under the names that PyG gives it, which npz files use too."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features.cells import whole, width_of
from gcensor_core.data.features.edges import MOST_TOKENS
from gcensor_core.data.features.encoding import encode_table, fit_table, matrix
from gcensor_core.data.features.schema import Format

ATTR, WEIGHT = "edge_attr", "edge_weight"
TIMES = ("edge_time", "edge_timestamp")


def edge_arguments(arrays: Mapping[str, Any], count: int) -> dict[str, Any]:
    """The types, times and columns of `count` edges, for `Graph.from_edges`."""
    columns: dict[str, pa.Array] = {}
    if ATTR in arrays:
        numbers, names = _numbers(ATTR, arrays[ATTR], count), arrays.get(f"{ATTR}_names", ())
        names = list(map(str, names)) if len(names) == numbers.shape[1] else None
        start = 0
        for name, run in groupby(names or [ATTR] * numbers.shape[1]):
            if name in columns:
                raise InputError(f"{ATTR}_names", f"{name!r} names two columns. Rename one.")
            width = len(list(run))
            columns[name], start = _column(numbers[:, start : start + width]), start + width
    if WEIGHT in arrays:
        columns[WEIGHT] = _column(_numbers(WEIGHT, arrays[WEIGHT], count))
    types = flat(arrays["edge_type"]) if "edge_type" in arrays else None
    if types is not None and "edge_type_names" in arrays:
        known = np.asarray(arrays["edge_type_names"], object)
        if types.dtype.kind not in "iu" or not np.isin(types, np.arange(len(known))).all():
            cure = f"Number the types from 0 to {len(known) - 1}, as in edge_type_names."
            raise InputError("edge_type", cure)
        types = known[types]
    time = next((flat(arrays[name]) for name in TIMES if name in arrays), None)
    return {"edge_type": types, "edge_time": time, "edge_columns": pa.table(columns)}


def type_arrays(edges: EdgeTable) -> dict[str, Any]:
    """Types that are numbers stay so, and others are numbered and named."""
    if edges.type is None:
        return {}
    numbers = sorted(int(name) for name in edges.types if name.isdecimal() and len(name) < 19)
    if tuple(map(str, numbers)) == edges.types:
        return {"edge_type": np.array(numbers)[edges.type]}
    return {"edge_type": edges.type.astype(np.int64), "edge_type_names": list(edges.types)}


def column_arrays(columns: pa.Table | None) -> dict[str, Any]:
    """Numbers and vectors as they are, and other kinds as a model would read them."""
    if columns is None:
        return {}
    filled = [name for name in columns.column_names if columns[name].null_count < len(columns)]
    blocks = {name: _block(columns.select([name])) for name in filled}
    arrays: dict[str, Any] = {}
    if filled[-1:] == [WEIGHT]:
        weights = blocks.pop(WEIGHT)
        arrays[WEIGHT] = _narrowed(weights[:, 0] if weights.shape[1] == 1 else weights)
    if blocks:
        arrays[ATTR] = _narrowed(np.hstack(list(blocks.values())))
    if blocks.keys() - {ATTR}:
        arrays[f"{ATTR}_names"] = [name for name in blocks for _ in range(blocks[name].shape[1])]
    return arrays


def stacked(tables: Sequence[pa.Table], counts: Sequence[int]) -> pa.Table:
    """Tables of `counts` rows, one below the other. A column is blank where a table lacks it."""
    # A table without columns cannot have rows, so each gets one more for the time being.
    padded = [
        pa.table([*t.columns, pa.nulls(count)], schema=t.schema.append(pa.field("", pa.null())))
        for t, count in zip(tables, counts, strict=True)
    ]
    return pa.concat_tables(padded, promote_options="permissive").drop_columns("").combine_chunks()


def flat(values: Any) -> np.ndarray:
    """PyG often holds one value for each node or edge in the shape [count, 1]."""
    array = np.atleast_1d(values)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _numbers(name: str, values: Any, count: int) -> np.ndarray:
    """[edges, width]."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or len(array) != count:
        cause = f"It is {array.dtype} of the shape {array.shape}."
        raise InputError(name, f"{cause} Give a number or a row of them for each of {count} edges.")
    if np.isinf(array).any():
        raise InputError(name, "It holds infinity. Use NaN for a value that is missing.")
    return array if array.ndim == 2 else array[:, None]


def _column(numbers: np.ndarray) -> pa.Array:
    width = numbers.shape[1]
    if width == 1:
        return pa.array(numbers[:, 0].astype(np.float64), from_pandas=True)
    missing = np.isnan(numbers).all(1)
    items = pa.array(numbers[~missing].astype(np.float32).ravel(), from_pandas=True)
    offsets = pa.array(np.concatenate([[0], np.cumsum(~missing * width)]), pa.int32())
    return pa.ListArray.from_arrays(offsets, items, mask=pa.array(missing))


def _block(table: pa.Table) -> np.ndarray:
    if Format.of(table.field(0)).kind in ("number", "boolean", "vector"):
        return matrix(table.column_names[0], whole(table[0]), width_of(table[0]))
    return encode_table(fit_table(table, np.arange(len(table)), MOST_TOKENS), table).toarray()


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Float32, unless that would change a value."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float32)
    return narrow if np.array_equal(narrow, numbers, equal_nan=True) else numbers
