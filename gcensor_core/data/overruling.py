"""Taking back what the reader guessed of a newer graph, where a trained model knows better."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gcensor_core.data.edge_table import EdgeTable, id_ranks, make_edge_table, pair_keys
from gcensor_core.data.features.cells import TEXT, quoted
from gcensor_core.data.features.matching import Item
from gcensor_core.data.features.parsing import parse
from gcensor_core.data.features.schema import Encoding, Format, fold
from gcensor_core.data.graph import Graph
from gcensor_core.data.guesses import Listing, SetAside
from gcensor_core.data.labels import UNLABELLED


def without_false_label(graph: Graph, encodings: Sequence[Encoding], warnings: list[str]) -> Graph:
    """In a table that has no labels, one of the model's columns may have been taken for them."""
    name, table = graph.guesses.label, graph.table
    if name is None or table is None or fold(name) not in {fold(e.column) for e in encodings}:
        return graph
    warnings.append(
        f"The column {quoted(name)} was taken for the label when the data was read, but the model "
        "reads it as a feature. If the nodes have labels, name their column in label_column."
    )
    cells = pa.array(graph.classes, TEXT).take(pa.array(graph.y, mask=graph.y == UNLABELLED))
    table = _with_column(table, name, cells, Format(kind="category"))
    guesses = graph.guesses.model_copy(update={"label": None})
    return replace(graph, table=table, y=np.full_like(graph.y, UNLABELLED), guesses=guesses)


def with_set_aside(
    table: pa.Table | None, graph: Graph, item: Item, count: int, encodings: Sequence[Encoding]
) -> pa.Table:
    """The table of `count` nodes or edges, with those of the model's columns that were left out."""
    table = pa.table({}) if table is None else table
    lacking = {fold(encoding.column) for encoding in encodings} - {*map(fold, table.column_names)}
    for column in graph.guesses.set_aside:
        if column.of == item and fold(column.column) in lacking:
            lacking.remove(fold(column.column))
            values = parse(pa.array(column.cells, TEXT), column.format)[0]
            table = _with_column(
                table, column.column, _spread(values, column, count), column.format
            )
    return table


def with_single_type(edges: EdgeTable, graph: Graph) -> EdgeTable:
    """A column of types that holds only one of them was left out as constant."""
    if edges.type is not None or graph.guesses.edge_type is None:
        return edges
    return replace(edges, type=np.zeros(len(edges), np.int32), types=(graph.guesses.edge_type,))


def redirected(edges: EdgeTable, graph: Graph, trained_on: Listing | None) -> EdgeTable:
    """Edges whose direction was guessed, read the other way."""
    if edges.directed:
        edges = edges.take(_one_side(edges)) if trained_on == "both_ways" else edges
        ends = edges.ends
    elif graph.guesses.listing == "both_ways":
        ends = np.hstack([edges.ends, edges.ends[::-1]])
        edges = edges.take(np.tile(np.arange(len(edges)), 2))
    else:
        assert graph.ids is not None
        source, target = id_ranks(graph.ids)[edges.ends]
        ends = np.where(source < target, edges.ends, edges.ends[::-1])
    # Every edge gets a type on the way, as a table of plain edges would not be kept.
    codes = np.zeros(len(edges), np.int32) if edges.type is None else edges.type
    made = make_edge_table(ends, None, not edges.directed, codes, edges.time, edges.columns)
    assert made is not None
    return replace(made, type=None if edges.type is None else made.type, types=edges.types)


def _one_side(edges: EdgeTable) -> np.ndarray:
    """Of each pair, the rows of the direction that has more. The others are their mirror images."""
    forward = edges.ends[0] < edges.ends[1]
    pair = np.unique(pair_keys(edges.ends.min(0), edges.ends.max(0)), return_inverse=True)[1]
    return np.flatnonzero(forward == (np.bincount(pair, 2 * forward - 1) >= 0)[pair])


def _spread(values: pa.Array, column: SetAside, count: int) -> pa.Array:
    places = np.full(count, 0 if column.rows is None else -1)
    if column.rows is not None:
        places[list(column.rows)] = range(len(values))
    return values.take(pa.array(places, mask=places < 0))


def _with_column(table: pa.Table, name: str, values: pa.Array, form: Format) -> pa.Table:
    fields = [*table.schema, pa.field(name, values.type, metadata=form.metadata())]
    schema = pa.schema(fields, table.schema.metadata)
    return pa.Table.from_arrays([*table.columns, values], schema=schema)
