"""A trained model and its explanations in the forms of `torch_geometric.explain`."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, ExplainerAlgorithm, Explanation
from torch_geometric.nn import MessagePassing

from gcensor_core.answers.results import Edge
from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.ego.rows import DenseRows
from gcensor_core.ego.sampler import Sample
from gcensor_core.inference.inference import Inference
from gcensor_core.nn.classifier import Classifier

MODEL_CONFIG = {
    "mode": "multiclass_classification",
    "task_level": "node",
    "return_type": "log_probs",
}


class _Layers(MessagePassing):
    """Takes the mask that PyG sets on a layer, and hands it to our encoder."""

    def __init__(self, encoder: Classifier, hops: int) -> None:
        super().__init__()
        # Only its methods are kept: as a submodule, a plugin's layers would get PyG's mask twice.
        self.embed, self.classify, self.hops = encoder.embed, encoder.log_probabilities, hops

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        order = edge_index[1].argsort(stable=True)
        batch = _whole_graph(x, edge_index[:, order].numpy(), self.hops)
        mask = self._edge_mask if self.explain else None
        if mask is not None:
            mask = (mask.sigmoid() if self._apply_sigmoid else mask)[order].to(x.dtype)
        return self.embed(batch, mask)[0]


class PygModel(nn.Module):
    """The encoder as `model(x, edge_index)`, on every edge that it is given."""

    def __init__(self, encoder: Classifier, hops: int) -> None:
        super().__init__()
        self.layers = _Layers(copy.deepcopy(encoder).float().eval(), hops)
        # PyG takes a model's depth from its number of message-passing modules.
        self.hops = nn.ModuleList(MessagePassing() for _ in range(hops - 1))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.layers.classify(self.layers(x, edge_index))


class _OwnExplanation(ExplainerAlgorithm):
    """Maps the predictor's explanation onto the edges that PyG passes."""

    def __init__(self, graph: Graph, edges_of: Callable[[str], list[Edge]]) -> None:
        super().__init__()
        self.graph, self.edges_of = graph, edges_of

    def supports(self) -> bool:
        return True

    def forward(
        self, model: nn.Module, x: Tensor, edge_index: Tensor, *, index: Any = None, **_: Any
    ) -> Explanation:
        graph = self.graph
        if index is None or index.numel() != 1 or len(x) != graph.num_nodes:
            raise InputError("index", "Pass the whole graph, and the row of one node as `index`.")
        edges = self.edges_of(graph.id_of(int(index)))
        ends = np.array([[graph.row_of(e.source), graph.row_of(e.target)] for e in edges], np.int64)
        place = {key: i for i, key in enumerate(graph.edge_keys(ends.reshape(-1, 2).T).tolist())}
        spread = [place.get(key, -1) for key in graph.edge_keys(edge_index.numpy()).tolist()]

        effect = torch.tensor([*(edge.effect for edge in edges), 0.0])  # the last is for the rest
        if edges and edges[0].probability is not None:
            mask = torch.tensor([*(edge.probability for edge in edges), 0.0])
        else:
            mask = effect.relu() / effect.max().clamp(min=1e-30)
        return Explanation(edge_mask=mask[spread], edge_effect=effect[spread])


def make_explainer(inference: Inference, edges_of: Callable[[str], list[Edge]]) -> Explainer:
    model = PygModel(inference.method.encoder, inference.loader.hops).eval()
    algorithm = _OwnExplanation(inference.loader.graph, edges_of)
    return Explainer(model, algorithm, "model", MODEL_CONFIG, edge_mask_type="object")


def _whole_graph(x: Tensor, ends: np.ndarray, hops: int) -> EgoBatch:
    """Every node is an ego. `ends` is sorted by target."""
    nodes, within = np.arange(len(x)), np.full(hops + 1, len(x))
    source, target = np.ascontiguousarray(ends)
    indptr = np.searchsorted(target, np.arange(len(x) + 1))
    sample = Sample(
        nodes=nodes,
        row=nodes,
        owner=np.zeros_like(nodes),
        degree=np.diff(indptr),
        walk=np.zeros((len(x), hops + 1), np.float32),
        indptr=indptr,
        source=source,
        target=target,
        slots_within=within,
        rows_within=within,
        truncated=False,
    )
    return EgoBatch.from_sample(sample, DenseRows(x), x.device, x.dtype)
