"""The rows of a batch job's output, and their file."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from gcensor_core.data.parts import PARTS
from gcensor_service.base.formulas import FORMULA, NUMBER
from gcensor_service.base.schemas import BatchRequest
from gcensor_service.workers.batch.reasons import reason_columns

if TYPE_CHECKING:
    from gcensor_core import Predictor

EDGE_FIELDS = {
    "source": pa.string(),
    "target": pa.string(),
    "probability": pa.float32(),
    "effect": pa.float32(),
}


def score_rows(predictor: "Predictor", rows: range, request: BatchRequest) -> pa.Table:
    """The same answers that /predict and /explain give."""
    graph = predictor.graph
    nodes = [graph.id_of(row) for row in rows]
    chances, split = predictor.probabilities(np.array(rows)), predictor.bundle.split[rows].tolist()
    known = [graph.classes[y] if y >= 0 else None for y in graph.y[rows].tolist()]
    columns = {
        "node": pa.array(nodes),
        "split": pa.array([PARTS[part] if part >= 0 else None for part in split], pa.string()),
        "known_label": pa.array(known, pa.string()),
        "label": pa.array(predictor.labels(chances)),
    }
    for label, column in zip(graph.classes, chances.T, strict=True):
        columns[f"probability_{label}"] = pa.array(column, pa.float32())
    if request.top_edges:
        columns |= _edge_columns(predictor, nodes, request.top_edges)
    if request.reasons:
        columns |= reason_columns([predictor.reasons(node) for node in nodes])
    if request.embeddings:
        columns |= {f"embedding_{i}": pa.array(v) for i, v in enumerate(predictor.embed(nodes).T)}
    return pa.table(columns)


def _edge_columns(predictor: "Predictor", nodes: list[str], count: int) -> dict[str, pa.Array]:
    listed, columns = predictor.top_edges_frame(nodes, count).set_index("node"), {}
    for rank in range(1, count + 1):
        edges = listed[listed["rank"] == rank].reindex(nodes)
        for field, kind in EDGE_FIELDS.items():
            columns[f"edge{rank}_{field}"] = pa.array(edges[field].tolist(), kind, from_pandas=True)
    return columns


def write_tables(tables: Iterable[pa.Table], path: Path, format: str) -> None:
    """One file from one or more tables of one schema, holding only one of them at a time."""
    rest = iter(tables) if format == "parquet" else map(_without_formulas, tables)
    first = next(rest)
    with (ParquetWriter if format == "parquet" else CSVWriter)(path, first.schema) as writer:
        writer.write_table(first)
        for table in rest:
            writer.write_table(table)


def _without_formulas(table: pa.Table) -> pa.Table:
    """A leading apostrophe keeps a spreadsheet from running a text. No header starts as one."""
    for index, column in enumerate(table.columns):
        if column.type == pa.string():
            starts, plain = (pc.match_substring_regex(column, p) for p in (FORMULA, NUMBER))
            quoted = pc.binary_join_element_wise("'", column, "")
            safe = pc.if_else(pc.and_not(starts, plain), quoted, column)
            table = table.set_column(index, table.field(index), safe)
    return table
