"""The graph that every method trains on and every predictor answers about."""

import hashlib
import json
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import scipy.sparse as sp

from gcensor_core.base.errors import InputError, NotFoundError
from gcensor_core.base.files import read_sealed, write_sealed
from gcensor_core.data.edge_table import ByTarget, EdgeTable, make_edge_table, pair_keys, ranges
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.schema import Clock, Format
from gcensor_core.data.guesses import Guesses
from gcensor_core.data.labels import UNLABELLED, class_numbers
from gcensor_core.data.lazy_rows import LazyRows
from gcensor_core.data.node_types import NodeType, spans
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.data.stored_ids import IdArrays, StoredIds, id_arrays
from gcensor_core.data.times import TWO_CLOCKS, checked_times, on_one_clock

if TYPE_CHECKING:
    import pyarrow as pa
    from torch_geometric.data import Data, HeteroData

Folder = Path | zipfile.Path  # to read from
FORMAT = 2
SPARSE_BELOW = 0.15  # the feature density under which sparse products are the faster
TABLE_FILE, EDGE_COLUMNS_FILE = "table.arrow", "edge_columns.arrow"
MOST_LISTED_IDS = 2**17  # in a manifest; more are stored as arrays
INDEX_ARRAYS = "target_starts", "target_rows"  # `EdgeTable.by_target`


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph without self-loops. Make one with `from_edges`, `from_pyg` or `load`.

    Its CSR arrays say which pairs of nodes are joined, by whatever edges. A pair is what a model
    samples and explains, and `edge_table` has the edges of each.
    """

    indptr: np.ndarray  # [nodes + 1] CSR, with both directions and sorted rows
    indices: np.ndarray
    x: np.ndarray | sp.csr_array  # [nodes, features]; see `featurised` for a model's own
    y: np.ndarray  # [nodes] an index into `classes`, or UNLABELLED
    classes: tuple[str, ...]
    ids: Sequence[str] | None  # None: the row numbers, as text
    split: np.ndarray | None  # [nodes] the split that came with the data, or the first of them
    causal_edges: np.ndarray | None  # [2, edges] ground truth, each once
    time: np.ndarray | None = None  # [nodes] numbers, or dates as epoch seconds; NaN where blank
    # Raw feature columns, which a `FeatureTransform` turns into `x`. Until then `x` has no columns.
    table: "pa.Table | None" = None
    further_splits: np.ndarray | None = None  # [splits - 1, nodes] those that follow `split`
    edge_table: EdgeTable | None = None  # None: each pair has one edge, which says nothing more
    edge_clock: Clock = field(default_factory=Clock)
    node_types: tuple[NodeType, ...] = ()  # where each type has its own table or matrix, and ids
    # Never stored: the types by their columns in `x`, once a model has put those in its own order.
    feature_types: tuple[NodeType, ...] = ()
    guesses: Guesses = field(default_factory=Guesses)  # training reads none of them

    @classmethod
    def from_edges(
        cls,
        edge_index: Any,
        x: Any,
        y: Any,
        *,
        classes: Sequence[str] | None = None,
        ids: Iterable[object] | None = None,
        split: Any = None,
        causal_edges: Any = None,
        time: Any = None,
        table: "pa.Table | None" = None,
        directed: bool | None = None,
        edge_type: Any = None,
        edge_time: Any = None,
        edge_columns: "pa.Table | None" = None,
        node_types: Sequence[NodeType] = (),
    ) -> Self:
        """Validate arrays. Self-loops in `edge_index` are dropped.

        With a `table`, `x` is None or has no columns. `split` is [nodes] or [splits, nodes].
        Unless `directed` says, edges have a direction, except where every one is listed both ways
        or each is listed from the lower id to the higher.
        """
        x = _features(x) if table is None else _no_features(x, table, len(y))
        count = x.shape[0]
        y, names = class_numbers(y, classes, count)
        _require_distinct("classes", names)
        texts = None if ids is None else tuple(map(str, ids))
        if texts is not None:
            if len(texts) != count:
                raise InputError("ids", f"Give one id for each of {count} nodes, not {len(texts)}.")
            _require_distinct("ids", texts)
        split, further = (None, None) if split is None else _splits(split, count)
        ends = _ends("edge_index", edge_index, count)
        edges = make_edge_table(ends, texts, directed, edge_type, edge_time, edge_columns)
        adjacency = pair_matrix(ends if edges is None else edges.ends, count)
        if causal_edges is not None:
            truth = sp.triu(pair_matrix(_ends("causal_edges", causal_edges, count), count))
            if truth.multiply(adjacency).count_nonzero() != truth.nnz:
                raise InputError("causal_edges", "List only edges that are in edge_index.")
            causal_edges = np.stack(truth.nonzero()).astype(np.int64)
        indptr = adjacency.indptr.astype(np.int64)
        indices = adjacency.indices.astype(np.int32, copy=False)
        time = checked_times("time", time, count, "nodes")
        dated = edge_time is not None and np.asarray(edge_time).dtype.kind == "M"
        clock = Clock(format=Format(kind="date")) if dated else Clock()
        optional = split, causal_edges, time, table, further, edges, clock, tuple(node_types)
        return cls(indptr, indices, x, y, names, texts, *optional)

    @classmethod
    def from_pyg(cls, data: "Data | HeteroData", *, directed: bool | None = None) -> "Graph":
        """Read `edge_index`, `y` and, if present, `x`, the masks, and the edges' attributes.

        `directed` takes the place of the rule that `from_edges` describes.
        """
        from gcensor_core.data.from_pyg import graph_arguments

        return cls.from_edges(**graph_arguments(data, directed))

    def to_pyg(self) -> "Data | HeteroData":
        """With all that the edges say. It is a `HeteroData` if the graph has `node_types`."""
        from gcensor_core.data.to_pyg import Nodes, make_data

        columns = self.table is not None and self.table.num_columns
        x = FeatureTransform.fit_default(self).apply(self) if columns else self.x[:]
        nodes = Nodes(x, self.y, self.ids, self.stored_splits, self.time, self.node_types)
        return make_data(nodes, self._listed_edges(), self.classes, self.causal_edges)

    def with_features(self, x: Any) -> Self:
        """The same graph with the features `x`, and no table or types of node."""
        x = _features(x)
        if x.shape[0] != self.num_nodes:
            raise InputError(
                "x", f"Give one row for each of {self.num_nodes} nodes, not {x.shape}."
            )
        return replace(self, x=x, table=None, node_types=(), feature_types=())

    def pairs_only(self) -> Self:
        """The same graph with one plain, undirected edge for each pair, and one type of node."""
        if self.edge_table is None and not self.node_types and not self.guesses.set_aside:
            return self
        return replace(self, edge_table=None, node_types=(), guesses=Guesses())

    @property
    def num_nodes(self) -> int:
        return len(self.y)

    @property
    def num_edges(self) -> int:
        """The pairs of nodes that are joined, each counted once."""
        return len(self.indices) // 2

    @property
    def num_features(self) -> int:
        return self.x.shape[1]

    @property
    def stored_splits(self) -> np.ndarray:
        """[splits, nodes] all those that came with the data, which may be none."""
        held = [rows for rows in (self.split, self.further_splits) if rows is not None]
        return np.vstack(held) if held else np.empty((0, self.num_nodes), np.int8)

    @property
    def edge_index(self) -> np.ndarray:
        """[2, 2 * edges], both directions."""
        return np.stack([np.repeat(np.arange(self.num_nodes), np.diff(self.indptr)), self.indices])

    def degrees(self, rows: np.ndarray) -> np.ndarray:
        return self.indptr[rows + 1] - self.indptr[rows]

    def neighbours(self, rows: np.ndarray) -> sp.csr_array:
        """[rows, nodes] with a 1 for each neighbour."""
        first, end = self.indptr[rows], self.indptr[rows + 1]
        columns, starts = self.indices[ranges(first, end)], np.append(0, np.cumsum(end - first))
        ones = np.ones(len(columns), np.float32)
        return sp.csr_array((ones, columns, starts), (len(rows), self.num_nodes))

    def has_edge(self, a: int, b: int) -> bool:
        return b in self.indices[self.indptr[a] : self.indptr[a + 1]]

    def edge_keys(self, ends: np.ndarray) -> np.ndarray:
        """One number for each of the edges [2, edges], the same in both directions.

        Rows fit 32 bits, so this also serves for new nodes beyond the graph's own.
        """
        return pair_keys(ends.min(0), ends.max(0))

    def id_of(self, row: int) -> str:
        return str(row) if self.ids is None else self.ids[row]

    def row_of(self, node: str, field: str = "node") -> int:
        if self.ids is not None:
            if (row := self._rows.get(node)) is not None:
                return row
            cure = f"Ids are exact text, such as {self.ids[0]!r}."
        else:
            plain = node.isdecimal() and len(node) < 19 and str(int(node)) == node
            if plain and int(node) < self.num_nodes:
                return int(node)
            cure = f"Its ids are the numbers from 0 to {self.num_nodes - 1}."
        raise NotFoundError(field, f"The graph has no node {node!r}. {cure}")

    @cached_property
    def node_times(self) -> np.ndarray | None:
        """What a time split goes by: `time`, or without it the time of each node's first edge.

        Nodes without labels are there from the start if their type has no times, or if they have
        only edges of types that have none.
        """
        edges, first = self.edge_table, np.full(self.num_nodes, np.nan)
        if edges is not None and edges.time is not None:
            for end in edges.ends:
                np.fmin.at(first, end, edges.time)
            if self.time is None:
                undated = np.isnan(first) & (self.y == UNLABELLED)
                undated[edges.ends[:, edges.of_dated_type()]] = False  # these may be late
                return np.where(undated, np.fmin.reduce(first), first)
            if not on_one_clock(self.time, edges.time):
                raise InputError("split.kind", f"{TWO_CLOCKS} Or use another kind of split.")
        if self.time is None:
            return None
        time = self.time.copy()
        for _, rows in spans(self.node_types):
            if np.isnan(time[rows]).all():
                labelled = (self.y[rows] != UNLABELLED).any()
                time[rows] = first[rows] if labelled else np.nanmin(self.time)
        return time

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the whole content."""
        digest = hashlib.sha256(json.dumps(self._header()).encode())
        for name, array in self._arrays().items():
            digest.update(f"{name}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        for table in self._tables().values():
            from gcensor_core.data.features.storage import table_digest

            digest.update(table_digest(table))
        for column in self.guesses.set_aside:
            digest.update(
                json.dumps([column.column, column.of, column.cells, column.rows]).encode()
            )
        return digest.hexdigest()[:32]

    def save(self, folder: str | Path) -> None:
        arrays = self._arrays()
        if self.edge_table is not None:
            arrays |= dict(zip(INDEX_ARRAYS, self.edge_table.by_target, strict=True))
        manifest = self._header()
        if self.ids is not None and len(self.ids) > MOST_LISTED_IDS:
            arrays |= id_arrays(manifest.pop("ids"))._asdict()
        manifest |= {"arrays": list(arrays), "fingerprint": self.fingerprint}
        manifest["tables"] = list(self._tables())
        manifest["edge_clock"] = self.edge_clock.model_dump(mode="json", exclude_defaults=True)
        manifest["guesses"] = self.guesses.model_dump(mode="json", exclude_defaults=True)
        with write_sealed(Path(folder), "dataset", FORMAT, manifest) as scratch:
            for name, array in arrays.items():
                np.save(scratch / f"{name}.npy", array, allow_pickle=False)
            for name, table in self._tables().items():
                from gcensor_core.data.features.storage import save_table

                save_table(table, scratch / name)

    @classmethod
    def load(cls, folder: str | Folder) -> Self:
        """Memory-map a saved graph, so that the processes of one machine share one copy."""
        folder = Path(folder) if isinstance(folder, str) else folder
        manifest = read_sealed(cast(Path, folder), "dataset", FORMAT)
        a = {name: load_array(folder / f"{name}.npy") for name in manifest["arrays"]}
        shape = (len(a["y"]), manifest["features"])
        x = a["x"] if "x" in a else sp.csr_array((a["x_data"], a["x_indices"], a["x_ptr"]), shape)
        ids: Sequence[str] | None
        if "ids" in manifest:
            ids = None if manifest["ids"] is None else tuple(manifest["ids"])
        else:
            ids = StoredIds(IdArrays(*(a[name] for name in IdArrays._fields)))
        labels = a["y"], tuple(manifest["classes"])
        if manifest["format"] == 1:
            manifest["tables"] = [TABLE_FILE] if manifest.get("table") else []
        tables, edges = {}, None
        for name in manifest["tables"]:
            from gcensor_core.data.features.storage import load_table

            tables[name] = load_table(folder / name)
        if about := manifest.get("edges"):
            types = a.get("edge_type"), tuple(about["types"])
            data = a.get("edge_time"), tables.get(EDGE_COLUMNS_FILE)
            edges = EdgeTable(a["edge_ends"], about["directed"], *types, *data)
            if INDEX_ARRAYS[0] in a:
                vars(edges)["by_target"] = ByTarget(*(a[name] for name in INDEX_ARRAYS))
        optional = a.get("split"), a.get("causal"), a.get("time"), tables.get(TABLE_FILE)
        clock = Clock.model_validate(manifest.get("edge_clock", {}))
        kinds = tuple(NodeType(*kind) for kind in manifest.get("node_types", ()))
        graph = cls(a["indptr"], a["indices"], x, *labels, ids, *optional, a.get("further_splits"))
        guesses = Guesses.model_validate(manifest.get("guesses", {}))
        graph = replace(
            graph, edge_table=edges, edge_clock=clock, node_types=kinds, guesses=guesses
        )
        graph.__dict__["fingerprint"] = manifest["fingerprint"]  # the checksums vouch for it
        return graph

    def __repr__(self) -> str:
        return (
            f"Graph(nodes={self.num_nodes}, edges={self.num_edges}, "
            f"features={self.num_features}, classes={len(self.classes)})"
        )

    @cached_property
    def _rows(self) -> dict[str, int] | StoredIds:
        if isinstance(self.ids, StoredIds):
            return self.ids
        return {node: row for row, node in enumerate(self.ids or ())}

    def _listed_edges(self) -> EdgeTable:
        """With each undirected edge in both directions."""
        edges = self.edge_table
        if edges is None:
            return EdgeTable(self.edge_index, directed=False)
        if edges.directed:
            return edges
        ends = np.hstack([edges.ends, edges.ends[::-1]])
        order = np.lexsort(ends[::-1])
        return replace(edges.take(order % len(edges)), ends=ends[:, order])

    def _header(self) -> dict[str, Any]:
        header: dict[str, Any] = {
            "features": self.num_features,
            "classes": self.classes,
            "ids": None if self.ids is None else tuple(self.ids),
        }
        if (edges := self.edge_table) is not None:
            header["edges"] = {"directed": edges.directed, "types": edges.types}
        if self.node_types:
            header["node_types"] = self.node_types
        return header

    def _tables(self) -> dict[str, "pa.Table"]:
        columns = None if self.edge_table is None else self.edge_table.columns
        named = {TABLE_FILE: self.table, EDGE_COLUMNS_FILE: columns}
        return {name: table for name, table in named.items() if table is not None}

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {"indptr": self.indptr, "indices": self.indices, "y": self.y}
        if isinstance(self.x, np.ndarray | LazyRows):
            arrays["x"] = self.x[:]
        else:
            arrays |= {"x_data": self.x.data, "x_indices": self.x.indices, "x_ptr": self.x.indptr}
        optional = {"split": self.split, "causal": self.causal_edges, "time": self.time}
        optional["further_splits"] = self.further_splits
        optional |= {} if self.edge_table is None else self.edge_table.arrays()
        return arrays | {name: array for name, array in optional.items() if array is not None}


def load_array(path: Folder) -> np.ndarray:
    """Memory-mapped, unless it lies in an archive."""
    if isinstance(path, Path):
        # Copy-on-write rather than read-only, for which Numba would compile everything again.
        return np.asarray(np.load(path, mmap_mode="c"))
    with path.open("rb") as file:
        return np.load(file)


def _features(x: Any) -> np.ndarray | sp.csr_array:
    """One layout for one content, whichever way it came, so that fingerprints agree."""
    sparse = sp.issparse(x)
    x = sp.csr_array(x, dtype=np.float32, copy=True) if sparse else np.array(x, np.float32)
    if x.ndim != 2 or 0 in x.shape:
        raise InputError("x", f"Features must be a [nodes, features] matrix, not {x.shape}.")
    if sparse:
        x.sum_duplicates()
        x.eliminate_zeros()
    values = x.data if sparse else x
    if not np.isfinite(values).all():
        raise InputError("x", "Features hold NaN or infinity. Fill or drop those values.")
    if np.count_nonzero(values) >= SPARSE_BELOW * x.shape[0] * x.shape[1]:
        return x.toarray() if sparse else np.ascontiguousarray(x)
    x = sp.csr_array(x)
    x.indices, x.indptr = sp.safely_cast_index_arrays(x, np.int32)
    return x


def _no_features(x: Any, table: "pa.Table", count: int) -> np.ndarray:
    if x is not None and np.shape(x) != (count, 0):
        raise InputError("x", "A graph has either features or a table. Pass None for x.")
    if not count or (table.num_columns and table.num_rows != count):
        raise InputError("table", f"Give one row for each of {count} nodes, not {table.num_rows}.")
    return np.zeros((count, 0), np.float32)


def _splits(values: Any, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The first, and any others."""
    given = _integers("split", values)
    splits = np.atleast_2d(given)
    if splits.shape[1:] != (count,) or not len(splits):
        raise InputError("split", f"Give one value for each of {count} nodes, not {given.shape}.")
    if splits.min() < NO_PART or splits.max() >= len(PARTS):
        raise InputError("split", "Use 0 for train, 1 for val, 2 for test and -1 for none.")
    splits = np.ascontiguousarray(splits, np.int8)
    return splits[0], splits[1:] if len(splits) > 1 else None


def _integers(field: str, values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iub":
        raise InputError(field, f"Expected integers, not {array.dtype}. Convert them first.")
    return array if array.dtype == np.int32 else array.astype(np.int64)


def _require_distinct(field: str, names: Sequence[str]) -> None:
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(field, f"{name!r} occurs {times} times. Make them distinct.")


def _ends(field: str, edge_index: Any, count: int) -> np.ndarray:
    ends = _integers(field, edge_index)
    if ends.ndim != 2 or len(ends) != 2:
        raise InputError(field, f"Edges must have the shape [2, edges], not {ends.shape}.")
    if ends.size and not 0 <= ends.min() <= ends.max() < count:
        raise InputError(field, f"Every end must be a row of x, from 0 to {count - 1}.")
    return ends


def pair_matrix(ends: np.ndarray, count: int) -> sp.csr_array:
    """Which nodes the edges `ends` join: symmetric, with sorted rows and no self-loops."""
    a, b = ends.astype(np.int32, copy=False).compress(ends[0] != ends[1], 1)
    one_way = sp.csr_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    adjacency = one_way + one_way.T
    adjacency.sort_indices()
    return adjacency
