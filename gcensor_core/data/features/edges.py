"""From the rows of an edge table to the numbers that a model reads."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features.scaling import Scaling
from gcensor_core.data.features.schema import Encoding, unused_columns
from gcensor_core.data.thinning import thinned

if TYPE_CHECKING:
    import pyarrow as pa

MOST_TYPES = 8  # beyond the commonest, the rest share the last place
MOST_TOKENS = 32  # categories, tags or words of one column: each takes room for every edge
FIT_ON = 200_000  # rows; more would not change the centres and scales
COUNT_ON = 2**22  # rows, among which the commonest types are found
MOST_NUMBERS = 2**29  # rows times features


class EdgeTransform(Config):
    """A *relation* is a type of edge in one direction, as seen from one of its ends."""

    directed: bool
    types: tuple[str, ...] = ()
    """Those that have relations of their own, the commonest first."""
    pools_types: bool = False
    """Whether any further types share one more place."""
    encodings: tuple[Encoding, ...] = ()
    unused: tuple[str, ...] = ()
    time: Scaling | None = None
    """Set where an edge's time is a feature."""

    @classmethod
    def fit(cls, edges: EdgeTable, with_time: bool = True) -> Self:
        sample = np.linspace(0, len(edges) - 1, min(len(edges), FIT_ON)).astype(np.int64)
        found: dict[str, Any] = {"directed": edges.directed}
        if edges.type is not None:
            counts = np.bincount(thinned(edges.type, COUNT_ON), minlength=len(edges.types))
            commonest = np.argsort(-counts, stable=True)
            pools = found["pools_types"] = len(edges.types) > MOST_TYPES
            found["types"] = [edges.types[index] for index in commonest[: MOST_TYPES - pools]]
        if edges.time is not None and with_time:
            found["time"] = Scaling.fit(edges.time[sample, None])
        if edges.columns is not None:
            from gcensor_core.data.features.encoding import fit_table

            found["encodings"] = fit_table(edges.columns, sample, MOST_TOKENS)
            found["unused"] = unused_columns(edges.columns)
        return cls(**found)

    @property
    def relations(self) -> int:
        return max(1, len(self.types) + self.pools_types) * (1 + self.directed)

    @property
    def width(self) -> int:
        return sum(encoding.width for encoding in self.encodings) + (self.time is not None)

    def relations_of(self, edges: EdgeTable) -> np.ndarray:
        """[rows] as seen from the target. From the source, a directed relation is the next one."""
        if edges.type is None:
            return np.zeros(len(edges), np.int8)
        places = {name: place for place, name in enumerate(self.types)}
        place = np.array([places.get(name, len(places)) for name in edges.types], np.int8)
        return place[edges.type] * np.int8(1 + self.directed)

    def apply(self, edges: EdgeTable) -> np.ndarray:
        """Float32 [rows, width]."""
        if len(edges) * self.width > MOST_NUMBERS:
            raise InputError(
                "inputs.edges",
                f"The {len(edges):,} edges have {self.width:,} features each, and the limit is "
                f"{MOST_NUMBERS:,} in all. Upload the data without its widest edge columns.",
            )
        parts = [np.zeros((len(edges), 0), np.float32)]
        if edges.columns is not None and len(edges) and any(e.width for e in self.encodings):
            from gcensor_core.data.features.encoding import encode_table

            parts.append(encode_table(self.encodings, edges.columns).toarray())
        if edges.time is not None and self.time is not None:
            parts.append(self.time.apply(edges.time[:, None]))
        return np.hstack(parts).reshape(len(edges), self.width)

    def table_of(self, records: Sequence[Mapping[str, Any]]) -> "pa.Table":
        """New edges' raw JSON values, typed as the stored columns are."""
        from gcensor_core.data.features.records import records_table

        return records_table(self.encodings, self.unused, records, "edge")
