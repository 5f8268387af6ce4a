"""A request's new edges as rows of an edge table, read as the graph's own rows were."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gcensor_core.answers.pictures.text import shortened
from gcensor_core.answers.results import NewEdge
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.schema import Clock, fold

TYPES_NAMED = 20  # in an error


class EdgeReader:
    def __init__(
        self, stored: EdgeTable | None, clock: Clock, transform: EdgeTransform | None
    ) -> None:
        """`transform` is the model's, if it reads edge data."""
        self.stored, self._clock, self._given = stored, clock, transform
        self.feeds_model = transform is not None

    def read(self, edges: Sequence[NewEdge], ends: np.ndarray) -> EdgeTable | None:
        """None for a graph without an edge table. `ends` is [2, edges]."""
        stored = self.stored
        for field, plural in (("type", "types"), ("time", "times"), ("columns", "columns")):
            given = (i for i, edge in enumerate(edges) if getattr(edge, field) not in (None, {}))
            if getattr(stored, field, None) is None and (index := next(given, None)) is not None:
                message = f"The edges of this model's graph have no {plural}. Leave it out."
                raise InputError(f"add_edges.{index}.{field}", message)
        if stored is None or not edges:
            return None
        columns = None
        if stored.columns is not None:
            columns = self._transform.table_of([edge.columns for edge in edges])
        ends = (ends if stored.directed else np.sort(ends, 0)).astype(stored.ends.dtype)
        types = None if stored.type is None else _types(edges, stored.types)
        times = None if stored.time is None else self._times(edges)
        rows = EdgeTable(ends, stored.directed, types, stored.types, times, columns)
        return rows.take(np.lexsort(ends[::-1]))

    def unread(self, edges: Sequence[NewEdge]) -> list[str]:
        """A warning for each given column that the file had, but not as a feature."""
        names = dict.fromkeys(name for edge in edges for name in edge.columns)
        unused = set(map(fold, self._transform.unused)) if names else ()
        return [
            f"The edge column {name!r} is not a feature, so its value was not used. An edge's "
            "`type` and `time` go beside `columns`, under those names."
            for name in names
            if fold(name) in unused
        ]

    @cached_property
    def _transform(self) -> EdgeTransform:
        """A model that reads no edge data takes the same requests as one that does."""
        assert self.stored is not None
        return self._given or EdgeTransform.fit(self.stored)

    def _times(self, edges: Sequence[NewEdge]) -> np.ndarray:
        from gcensor_core.data.features.records import read_times

        return read_times([edge.time for edge in edges], self._clock)


def _types(edges: Sequence[NewEdge], types: tuple[str, ...]) -> np.ndarray:
    places = {fold(name): place for place, name in enumerate(types)}
    places |= {name: place for place, name in enumerate(types)}
    found = np.zeros(len(edges), np.int32)
    for index, edge in enumerate(edges):
        field = f"add_edges.{index}.type"
        if edge.type is not None:
            if (place := places.get(edge.type, places.get(fold(edge.type)))) is None:
                cure = suggest(edge.type, types) if len(types) <= TYPES_NAMED else _choices(types)
                name = shortened(edge.type)
                raise InputError(field, f"The graph has no edges of type {name!r}. {cure}")
            found[index] = place
        elif len(types) > 1:
            cure = "Give this edge as an object with `source`, `target` and `type`."
            raise InputError(field, f"The graph's edges have types. {cure} {_choices(types)}")
    return found


def _choices(types: tuple[str, ...]) -> str:
    more = f" and {len(types) - TYPES_NAMED:,} more" if len(types) > TYPES_NAMED else ""
    return f"The choices are: {', '.join(types[:TYPES_NAMED])}{more}."
