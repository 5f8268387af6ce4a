"""From a spec to a method, and to the loader that feeds it."""

import torch

from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import Loader
from gcensor_core.methods import METHODS
from gcensor_core.methods.base import Method, Sizes
from gcensor_core.spec.spec import Spec


def make_method(spec: Spec, graph: Graph) -> Method:
    sizes = Sizes(graph.num_nodes, graph.num_features, len(graph.classes))
    return METHODS[spec.method.name](spec.method, spec.encoder, sizes)


def make_loader(
    spec: Spec,
    graph: Graph,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> Loader:
    """The model's own fixed sample, which validation and serving share."""
    loader = Loader(graph, spec.encoder.layers, spec.train.fanout, spec.seeds[0], device, dtype)
    return loader if METHODS[spec.method.name].uses_edges else loader.without_edges()
