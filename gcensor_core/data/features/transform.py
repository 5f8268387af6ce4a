"""The transform that a model keeps. Arrow is imported only once there is a table to work on."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.sparse as sp

from gcensor_core.config import Config
from gcensor_core.data.features.scaling import Scaling
from gcensor_core.data.features.schema import Format, unused_columns
from gcensor_core.data.features.structure import degree_profile
from gcensor_core.data.graph import PARTS, Graph
from gcensor_core.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa


class Encoding(Config):
    """How one column becomes features, in the order of the fields below."""

    column: str
    format: Format
    scaling: Scaling = Scaling()
    periods: tuple[float, ...] = ()
    """Of a date, in seconds. Each gives a sine and a cosine."""
    tokens: tuple[str, ...] = ()
    """Categories, tags or words."""
    weights: tuple[float, ...] = ()
    """Of words: their inverse document frequencies."""
    marks_missing: bool = False

    @property
    def width(self) -> int:
        numbers = len(self.scaling.centres) + 2 * len(self.periods)
        return numbers + len(self.tokens) + self.marks_missing


class FeatureTransform(Config):
    encodings: tuple[Encoding, ...] = ()
    structure: Scaling | None = None
    """Set where no column gives a feature."""
    unused: tuple[str, ...] = ()
    """The file's other columns, such as the id and the label."""

    @classmethod
    def fit(cls, graph: Graph, rows: Any) -> Self:
        """Learn from the nodes `rows`, given as row numbers or as a mask, and from no others."""
        from gcensor_core.data.features.encoding import fit_table

        table, rows = _table(graph), np.arange(graph.num_nodes)[rows]
        encodings = fit_table(table, rows)
        featureless = not any(encoding.width for encoding in encodings)
        structure = Scaling.fit(degree_profile(graph)[rows]) if featureless else None
        return cls(encodings=encodings, structure=structure, unused=unused_columns(table))

    @classmethod
    def fit_default(cls, graph: Graph) -> Self:
        """On the training nodes that came with the graph, or else on all."""
        train = None if graph.split is None else graph.split == PARTS.index("train")
        return cls.fit(graph, train if train is not None and train.any() else slice(None))

    @property
    def width(self) -> int:
        if self.structure is not None:
            return len(self.structure.centres)
        return sum(encoding.width for encoding in self.encodings)

    def apply(self, graph: Graph) -> np.ndarray | sp.csr_array:
        """Float32 [nodes, width]."""
        from gcensor_core.data.features.encoding import encode_table

        if self.structure is not None:
            return self.structure.apply(degree_profile(graph))
        return encode_table(self.encodings, _table(graph))

    def apply_new(self, records: Sequence[Mapping[str, Any]], graph: Graph) -> np.ndarray:
        """Dense [records, width] for the last nodes of `graph`, from their raw JSON values."""
        from gcensor_core.data.features.encoding import encode_table
        from gcensor_core.data.features.records import records_table

        if not records:
            return np.zeros((0, self.width), np.float32)
        table = records_table(self, records)
        if self.structure is not None:
            return self.structure.apply(degree_profile(graph, len(graph.indptr) - 1 - len(records)))
        return encode_table(self.encodings, table).toarray()


def _table(graph: Graph) -> "pa.Table":
    if graph.table is None:
        raise InputError("graph", "It has no table of raw columns. Use its features as they are.")
    return graph.table
