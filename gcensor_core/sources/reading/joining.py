"""The tables of several types of node or edge as one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.edge_arrays import stacked
from gcensor_core.data.features.cells import TEXT, width_of
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Format, fold, unused_columns, unused_metadata
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import (
    TYPE_COLUMN,
    NodeType,
    id_prefix,
    joined_splits,
    joined_times,
)
from gcensor_core.sources.reading import direction
from gcensor_core.sources.reading.columns import IGNORED
from gcensor_core.sources.reading.edge_data import EdgeData
from gcensor_core.sources.reading.labels import class_order
from gcensor_core.sources.reading.node_data import NodeData
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.stored_splits import kept_splits


def join_nodes(parts: Sequence[NodeData], times: Sequence[np.ndarray | None]) -> dict[str, Any]:
    """For `Graph.from_edges`."""
    first, file = parts[0], parts[0].sheet.file
    types = [NodeType(part.sheet.file.type, len(part.ids)) for part in parts]
    classes = sorted({name for part in parts for name in part.classes}, key=class_order)
    y = np.concatenate([np.array([*map(classes.index, p.classes), UNLABELLED])[p.y] for p in parts])
    ids, table = first.ids, first.columns
    if file.type:
        ids = pa.concat_arrays(
            [pc.binary_join_element_wise(id_prefix(p.sheet.file.type), p.ids, "") for p in parts]
        )
        table = _node_columns(parts)
    texts = ids.to_pylist()
    splits = joined_splits(types, [part.splits for part in parts], "split_column")
    return {
        "y": y,
        "classes": classes,
        "ids": texts,
        "table": table,
        "split": kept_splits(file, splits, y, texts),
        "time": joined_times([kind.nodes for kind in types], times),
        "node_types": types if file.type else (),
    }


def join_edges(
    parts: Sequence[EdgeData],
    listed: Sequence[np.ndarray],
    times: Sequence[np.ndarray | None],
    ids: Sequence[Sequence[str] | None],
) -> tuple[dict[str, Any], list[str]]:
    """For `Graph.from_edges`, and the reasons for the direction.

    `listed` has each table's ends, negative where one is no node, and `ids` those that order them.
    """
    counts, ends = [block.shape[1] for block in listed], np.hstack(listed)
    directed, rows = parts[0].sheet.file.options.directed, np.flatnonzero((ends >= 0).all(0))
    reasons, mirrored = [direction.STATED], rows[:0]
    if directed is None:
        found = []
        for part, block, order in zip(parts, listed, ids, strict=True):
            if (joined := (block >= 0).all(0)).any():
                declared = None if part.undirected is None else part.undirected[joined]
                found.append(direction.find_direction(block[:, joined], order, declared))
        once = np.concatenate([np.zeros(0, bool), *(flags for flags, _ in found)])
        reasons = [reason for _, reason in found]
        if once.all():
            directed = False
        else:  # the rows that stand for two join the others, as if the file had listed both
            mirrored = rows[once]
            one_way = any(why != direction.BOTH_WAYS and not flags.all() for flags, why in found)
            directed = one_way or None
    chosen = np.concatenate([rows, mirrored])
    time, columns, types = joined_times(counts, times), _edge_columns(parts), _edge_types(parts)
    arguments = {
        "edge_index": np.hstack([ends[:, rows], ends[::-1, mirrored]]),
        "directed": directed,
        "edge_type": None if types is None else types[chosen],
        "edge_time": None if time is None else time[chosen],
        "edge_columns": columns.take(chosen) if columns.num_columns else None,
    }
    return arguments, reasons


def joined_roles(parts: Sequence[NodeData] | Sequence[EdgeData]) -> dict[str, str]:
    """The column that has each role, or those of several tables, as in `user.id, item.sku`."""
    found = defaultdict(list)
    for part in parts:
        for role, name in part.roles.items():
            found[role].append(part.sheet.qualified(name))
    return {role: ", ".join(names) for role, names in found.items()}


def shared_names(parts: Sequence[NodeData]) -> set[str]:
    """Columns that were left out count too, so that a name does not depend on a week's values."""
    uses = Counter(fold(name) for part in parts for name in part.columns.column_names)
    guessed = [out for part in parts for out in part.left_out if out.reason != IGNORED]
    uses.update(fold(out.column.partition(".")[2]) for out in guessed)
    uses[TYPE_COLUMN] += 1
    return {name for name, count in uses.items() if count > 1}


def _node_columns(parts: Sequence[NodeData]) -> pa.Table:
    """A name that several tables have is a column for each, as in `user.age` and `item.age`."""
    table = _stacked(parts, shared_names(parts))
    if len(parts) == 1:
        return table
    category = Format(kind="category")
    names = parse(pa.array([part.sheet.file.type for part in parts], TEXT), category)[0]
    column = names.take(np.repeat(np.arange(len(parts)), [len(part.ids) for part in parts]))
    fields = [pa.field(TYPE_COLUMN, TEXT, metadata=category.metadata()), *table.schema]
    schema = pa.schema(fields, table.schema.metadata)
    return pa.Table.from_arrays([column, *table.columns], schema=schema)


def _edge_columns(parts: Sequence[EdgeData]) -> pa.Table:
    """A name that several tables have is one column, unless they write it in different ways."""
    if len(parts) == 1:
        return parts[0].columns
    forms = defaultdict(set)
    for part in parts:
        for field, column in zip(part.columns.schema, part.columns.columns, strict=True):
            form = Format.of(field)
            forms[fold(field.name)].add(
                (field.name, form, form.kind == "vector" and width_of(column))
            )
    return _stacked(parts, {name for name, found in forms.items() if len(found) > 1})


def _stacked(parts: Sequence[NodeData] | Sequence[EdgeData], apart: set[str]) -> pa.Table:
    """The columns `apart` are named after their tables too."""

    def renamed(sheet: Sheet, table: pa.Table) -> pa.Table:
        fields = [
            field.with_name(sheet.qualified(field.name)) if fold(field.name) in apart else field
            for field in table.schema
        ]
        return pa.Table.from_arrays(table.columns, schema=pa.schema(fields))

    tables, counts = [renamed(p.sheet, p.columns) for p in parts], [len(p.sheet) for p in parts]
    names = {name for table in tables for name in table.column_names}
    parts[0].sheet.file.require_cells(sum(counts), len(names))
    unused: Mapping[str, None] = {n: None for part in parts for n in unused_columns(part.columns)}
    return stacked(tables, counts).replace_schema_metadata(unused_metadata(list(unused)))


def _edge_types(parts: Sequence[EdgeData]) -> np.ndarray | None:
    if parts[0].type is None:  # only a graph's single table of edges can be without
        return None
    coded = pa.concat_arrays([part.type for part in parts]).dictionary_encode()
    return np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]
