"""The transform that a model keeps. Arrow is imported only once there is a table to work on."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import scipy.sparse as sp

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.arrays import ArrayScaling
from gcensor_core.data.features.scaling import Scaling
from gcensor_core.data.features.schema import Encoding, unused_columns
from gcensor_core.data.features.structure import GraphLike, degree_profile
from gcensor_core.data.parts import PARTS
from gcensor_core.data.thinning import typical_unlabelled

if TYPE_CHECKING:
    import pyarrow as pa


class FeatureTransform(Config):
    encodings: tuple[Encoding, ...] = ()
    structure: Scaling | None = None
    """Set where no column gives a feature, for a model that does not count edges itself."""
    unused: tuple[str, ...] = ()
    """The file's other columns, such as the id and the label."""
    arrays: ArrayScaling | None = None
    """Set, in place of all the above, for a graph whose features are a matrix."""

    @classmethod
    def fit(
        cls, graph: GraphLike, rows: Any, degrees: bool = False, unlabelled: bool = True
    ) -> Self:
        """Learn from the nodes `rows`, given as row numbers or as a mask.

        A column that does not vary among them may belong to another type of node, so it is learnt
        from the `unlabelled` nodes too. Validation and test nodes are never learnt from.
        If no column gives a feature, nodes get their `degrees`, or else one constant feature.
        """
        from gcensor_core.data.features.encoding import fit_table

        table, rows = _table(graph), np.arange(len(graph.indptr) - 1, dtype=np.int32)[rows]
        spare = typical_unlabelled(graph.y, graph.node_types) if unlabelled else None
        encodings = fit_table(table, rows, spare=spare)
        featureless = not any(encoding.width for encoding in encodings)
        structure = Scaling.fit(degree_profile(graph)[rows]) if featureless and degrees else None
        return cls(encodings=encodings, structure=structure, unused=unused_columns(table))

    @classmethod
    def fit_default(cls, graph: GraphLike) -> Self:
        """On the training nodes that came with the graph, or else on all."""
        train = None if graph.split is None else graph.split == PARTS.index("train")
        return cls.fit(graph, train if train is not None and train.any() else slice(None))

    @property
    def width(self) -> int:
        if self.structure is not None:
            return len(self.structure.centres)
        return sum(encoding.width for encoding in self.encodings)

    def apply(self, graph: GraphLike) -> np.ndarray | sp.csr_array:
        """Float32 [nodes, width]."""
        from gcensor_core.data.features.encoding import encode_table

        if self.arrays is not None:
            return self.arrays.apply(graph.x)
        if self.structure is not None:
            return self.structure.apply(degree_profile(graph))
        if not self.width:
            return np.ones((len(graph.indptr) - 1, 1), np.float32)
        return encode_table(self.encodings, _table(graph))

    def apply_rows(self, graph: GraphLike, rows: np.ndarray) -> np.ndarray:
        """Dense `apply` for some nodes, whose features come from their own columns."""
        from gcensor_core.data.features.encoding import encode_table

        if self.arrays is not None:
            return cast(np.ndarray, self.arrays.apply(graph.x[rows]))
        return encode_table(self.encodings, _table(graph).take(rows)).toarray()

    def apply_new(self, records: Sequence[Mapping[str, Any]], graph: GraphLike) -> np.ndarray:
        """Dense [records, width] for the last nodes of `graph`, from their raw JSON values."""
        from gcensor_core.data.features.encoding import encode_table
        from gcensor_core.data.features.records import records_table

        if not records:
            return np.zeros((0, self.width), np.float32)
        table = records_table(self.encodings, self.unused, records)
        if self.structure is not None:
            return self.structure.apply(degree_profile(graph, len(graph.indptr) - 1 - len(records)))
        if not self.width:
            return np.ones((len(records), 1), np.float32)
        return encode_table(self.encodings, table).toarray()


def _table(graph: GraphLike) -> "pa.Table":
    if graph.table is None:
        raise InputError("graph", "It has no table of raw columns. Use its features as they are.")
    return graph.table
