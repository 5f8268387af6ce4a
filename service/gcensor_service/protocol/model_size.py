"""How many parameters a cell's model may have, found without allocating any."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import torch

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.features.structure import DEGREE_FEATURES
from gcensor_core.data.graph import Graph
from gcensor_core.methods import METHODS
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.spec.grid import Cell
from gcensor_core.spec.model import edge_sizes, inputs_of
from gcensor_core.spec.spec import Spec


class GraphSizes(NamedTuple):
    nodes: int
    features: int
    classes: int
    edges: EdgeTransform | None

    def under(self, spec: Spec) -> Sizes:
        edges = self.edges if inputs_of(spec).edges else None
        if edges is not None and spec.split is not None and spec.split.kind == "time":
            edges = edges.model_copy(update={"time": None})
        features = self.features or (1 if spec.inputs.edges else DEGREE_FEATURES)
        return Sizes(self.nodes, features, self.classes, edge_sizes(spec, self.classes, edges))


def sizes_of(graph: Graph) -> GraphSizes:
    """A table is as wide as its profile says. A fit's own split may give a few features more."""
    table = None if graph.table is None else FeatureTransform.fit_default(graph)
    return GraphSizes(
        graph.num_nodes,
        graph.num_features if table is None else table.width,
        len(graph.classes),
        None if graph.edge_table is None else EdgeTransform.fit(graph.edge_table),
    )


def require_small(cell: Cell, sizes: GraphSizes, most: int) -> None:
    count, chosen = _largest(cell, sizes)
    if count > most:
        values = cell.params | chosen
        raise InputError(
            "encoder",
            f"On the {sizes.features:,} features and {sizes.nodes:,} nodes of {cell.spec.dataset}, "
            f"the model{f' with {values}' if values else ''} has {count:,} parameters, and the "
            f"limit is {most:,}. Narrow the encoder or the method's own layers, or raise "
            "GCENSOR_MAX_PARAMETERS.",
        )


def _largest(cell: Cell, sizes: GraphSizes) -> tuple[int, dict[str, Any]]:
    """Maximises one searched setting at a time, as their combinations may be millions."""
    # No size is drawn from a continuous range.
    space = {
        key: draws.probes()
        for key, draws in cell.space.items()
        if (draws.choice or draws.randint) and not key.startswith("train")
    }
    count, chosen = _parameters(cell.spec, sizes), dict[str, Any]()
    for key in [*space] * 3:  # again, as first_hidden counts only once `layers` has risen
        tried = []
        for value in space[key]:
            with suppress(InputError):  # a trial with this combination builds nothing
                spec = cell.spec.with_values(chosen | {key: value})
                tried.append((_parameters(spec, sizes), value))
        if tried:
            count, chosen[key] = max(tried, key=lambda pair: pair[0])
    return count, chosen


def _parameters(spec: Spec, sizes: GraphSizes) -> int:
    method, encoder = spec.method.model_dump_json(), spec.encoder.model_dump_json()
    return _count(spec.method.name, method, encoder, sizes.under(spec))


@lru_cache(1024)  # by JSON, because settings may hold dictionaries
def _count(name: str, method: str, encoder: str, sizes: Sizes) -> int:
    kind = METHODS[name]
    configs = kind.Config.model_validate_json(method), EncoderConfig.model_validate_json(encoder)
    with torch.device("meta"):
        parameters = kind.build(*configs, sizes).parameters()
    return sum(p.numel() for p in parameters if not torch.nn.parameter.is_lazy(p))
