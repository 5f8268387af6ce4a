"""From a spec to a method, and to the loader that feeds it."""

import numpy as np
import torch

from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import Loader
from gcensor_core.ego.summaries import COUNTS, EdgeSummaries
from gcensor_core.methods import METHODS
from gcensor_core.methods.base import Method
from gcensor_core.nn.edge_layer import EdgeSizes
from gcensor_core.nn.encoder import Sizes
from gcensor_core.spec.spec import InputsConfig, Spec


def inputs_of(spec: Spec) -> InputsConfig:
    """A method that passes no messages reads nothing that edges bring, whatever the spec says."""
    if METHODS[spec.method.name].uses_edges:
        return spec.inputs
    return spec.inputs.model_copy(update={"edges": False, "labels": False})


def fit_edges(spec: Spec, graph: Graph) -> EdgeTransform | None:
    """Under a time split, later edges would have times that the model has never seen."""
    if graph.edge_table is None or not inputs_of(spec).edges:
        return None
    return EdgeTransform.fit(graph.edge_table, not spec.split or spec.split.kind != "time")


def edge_sizes(spec: Spec, classes: int, edges: EdgeTransform | None) -> EdgeSizes:
    inputs = inputs_of(spec)
    shape = (1, 1) if edges is None else (edges.relations, COUNTS + 2 * edges.width)
    return EdgeSizes(inputs.edges, *shape, classes * inputs.labels)


def make_method(spec: Spec, graph: Graph, edges: EdgeTransform | None = None) -> Method:
    classes = len(graph.classes)
    sizes = Sizes(graph.num_nodes, graph.num_features, classes, edge_sizes(spec, classes, edges))
    return METHODS[spec.method.name].build(spec.method, spec.encoder, sizes)


def make_loader(
    spec: Spec,
    graph: Graph,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
    edges: EdgeTransform | None = None,
    known: np.ndarray | None = None,
) -> Loader:
    """The model's own fixed sample, which validation and serving share.

    `known` are the rows whose labels it may read.
    """
    summaries = labels = None
    if edges is not None and graph.edge_table is not None:
        summaries = EdgeSummaries.of(graph.edge_table, edges, graph.num_nodes)
    if inputs_of(spec).labels:
        labels = np.full(graph.num_nodes, UNLABELLED)
        if known is not None:
            labels[known] = graph.y[known]
    sampling = spec.encoder.layers, spec.train.fanout, spec.seeds[0]
    loader = Loader(graph, *sampling, device, dtype, summaries=summaries, known_labels=labels)
    return loader if METHODS[spec.method.name].uses_edges else loader.without_edges()
