"""A graph as one histogram for each thing that a model reads, and a newer graph in the same bins.

A histogram holds bounds and counts, and no row of the data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.answers.drift import Source
from gcensor_core.base.config import Config
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.arrays import Matrix, dense_blocks
from gcensor_core.data.features.cells import TEXT, floats, whole
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.encoding import matrix, tokens_by_row
from gcensor_core.data.features.schema import Clock, Encoding, Format, fold
from gcensor_core.data.graph import Graph

BINS = 10
MOST_ROWS, LEAST_ROWS, MOST_NUMBERS = 200_000, 2000, 2**23  # more are sampled
MISSING, OTHER, UNKNOWN = "(missing)", "(other)", "(unknown to the model)"
DATES = Clock(format=Format(kind="date"))


@dataclass(frozen=True)
class Variable:
    """One column's values: numbers with NaN for blanks, or else every token of every row."""

    name: str
    of: Source
    rows: int
    values: np.ndarray | pa.Array
    clock: Clock | None = None  # for times
    known: Sequence[str] = ()  # the tokens that the model tells apart
    blanks: int = 0  # rows without a token
    kind: Literal["column", "feature", "words"] = "column"  # a feature is one of many in a vector


class Histogram(Config):
    """Numbers fall in the ranges between `bounds`. Tokens are in `tokens`, other, or unknown.

    The last count is that of missing values.
    """

    bounds: tuple[float, ...] = ()
    tokens: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    rows: int = 0
    span: tuple[float, float] | None = None
    """Of times: the median and the latest."""

    @classmethod
    def of(cls, variable: Variable) -> Self:
        values, span = variable.values, None
        if isinstance(values, np.ndarray):
            values = np.sort(values[~np.isnan(values)])
            bounds = _bounds(values)
            if variable.clock is not None and len(values):
                span = values[len(values) // 2], values[-1]
                bounds = np.union1d(bounds, np.nextafter(values[-1], np.inf))
            empty = cls(bounds=bounds.tolist(), span=span)
        else:
            found = pc.index_in(values, pa.array(variable.known, TEXT)).drop_null().to_numpy()
            order = np.argsort(-np.bincount(found, minlength=len(variable.known)), kind="stable")
            empty = cls(tokens=[variable.known[place] for place in order[:BINS]])
        counts = tuple(empty.count(variable).tolist())
        return empty.model_copy(update={"counts": counts, "rows": variable.rows})

    def count(self, variable: Variable) -> np.ndarray:
        values = variable.values
        if isinstance(values, np.ndarray):
            places = np.searchsorted(self.bounds, values, side="right")
            places[np.isnan(values)] = len(self.bounds) + 1
            return np.bincount(places, minlength=len(self.bounds) + 2)
        found = pc.index_in(values, pa.array(self.tokens, TEXT)).drop_null().to_numpy()
        unknown = len(unknown_tokens(variable))
        rest = len(values) - len(found) - unknown, unknown, variable.blanks
        return np.append(np.bincount(found, minlength=len(self.tokens)), rest)

    def labels(self, variable: Variable) -> list[str]:
        if not isinstance(variable.values, np.ndarray):
            return [*self.tokens, OTHER, UNKNOWN, MISSING]
        ranges = pairwise([-np.inf, *self.bounds, np.inf])
        return [*(_range(low, high, self.bounds, variable.clock) for low, high in ranges), MISSING]


def unknown_tokens(variable: Variable) -> pa.Array:
    values: pa.Array = variable.values
    return values.filter(pc.invert(pc.is_in(values, pa.array(variable.known, TEXT))))


def shown(value: float, clock: Clock | None) -> str:
    if clock is not None and clock.format.kind == "date":
        return str(clock.shown(value))[:16].replace("T", " ").removesuffix(" 00:00")
    value = value if clock is None else value / clock.factor
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e16 else f"{value:.4g}"


def variables(
    graph: Graph, transform: FeatureTransform | None, edge_transform: EdgeTransform | None
) -> Iterator[Variable]:
    """The same ones in the same order, for every graph that conforms to these transforms."""
    yield Variable("degree", "degrees", graph.num_nodes, np.diff(graph.indptr).astype(np.float64))
    if graph.table is None:
        rows = _sample(graph.num_nodes, graph.num_features)
        yield from _features("x", "nodes", graph.x[rows])
    elif transform is not None and any(encoding.width for encoding in transform.encodings):
        yield from _columns(transform.encodings, graph.table, "nodes")
    if edge_transform is None or (edges := graph.edge_table) is None:
        return
    rows = _sample(len(edges), 1)
    if edges.type is not None:
        types = pa.array(edges.types, TEXT).take(edges.type[rows])
        yield Variable("type", "edges", len(rows), types, known=edges.types)
    if edge_transform.time is not None:
        times = np.full(len(rows), np.nan) if edges.time is None else edges.time[rows]
        yield Variable("time", "edges", len(rows), times, graph.edge_clock)
    if edges.columns is not None:
        yield from _columns(edge_transform.encodings, edges.columns, "edges")


def _columns(encodings: Sequence[Encoding], table: pa.Table, of: Source) -> Iterator[Variable]:
    columns = dict(zip(map(fold, table.column_names), table.columns, strict=True))
    rows = _sample(table.num_rows, sum(max(1, len(e.scaling.centres)) for e in encodings))
    for encoding in encodings:
        name, kind = encoding.column, encoding.format.kind
        values = whole(columns[fold(name)].take(rows))
        if kind == "vector":
            yield from _features(name, of, matrix(name, values, len(encoding.scaling.centres)))
        elif kind == "boolean":
            tokens = values.drop_null().cast(pa.bool_()).cast(TEXT)
            yield Variable(name, of, len(rows), tokens, None, ("true", "false"), values.null_count)
        elif kind in ("number", "date"):
            yield Variable(name, of, len(rows), floats(values), DATES if kind == "date" else None)
        else:
            tokens = tokens_by_row(values, encoding.format)[1]
            known, blanks = encoding.tokens, values.null_count
            words: Literal["words", "column"] = "words" if kind == "text" else "column"
            yield Variable(name, of, len(rows), tokens, None, known, blanks, words)


def _features(name: str, of: Source, x: Matrix) -> Iterator[Variable]:
    for places, block in dense_blocks(x, np.arange(x.shape[1])):
        for place, values in enumerate(block.T, places.start):
            yield Variable(
                f"{name}[{place}]", of, len(values), values.astype(float), kind="feature"
            )


def _sample(count: int, width: int) -> np.ndarray:
    most = int(np.clip(MOST_NUMBERS // max(width, 1), LEAST_ROWS, MOST_ROWS))
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _bounds(ordered: np.ndarray) -> np.ndarray:
    """The deciles. A value that fills half of one gets a range that holds nothing else."""
    ordered = ordered[np.isfinite(ordered)]
    if not len(ordered):
        return ordered
    bounds = np.unique(ordered[np.arange(1, BINS) * len(ordered) // BINS])
    repeats = np.searchsorted(ordered, bounds, "right") - np.searchsorted(ordered, bounds)
    common = bounds[repeats > max(1, len(ordered) / BINS / 2)]
    return np.union1d(bounds, np.nextafter(common, np.inf))


def _range(low: float, high: float, bounds: Sequence[float], clock: Clock | None) -> str:
    """From `low`, and short of `high`. A bound may lie just above a value, to set that apart."""
    if high == np.nextafter(low, np.inf):
        return shown(low, clock)
    if low == -np.inf:
        below = "under" if clock is None else "before"
        return "any value" if high == np.inf else f"{below} {shown(high, clock)}"
    before = float(np.nextafter(low, -np.inf))
    above = before in bounds or (clock is not None and high == np.inf)
    start = shown(low, clock)
    if above:
        start = f"{'over' if clock is None else 'after'} {shown(before, clock)}"
    if high == np.inf:
        return start if above else f"{start} or more"
    return f"{start} to {'under ' * (clock is None)}{shown(high, clock)}"
