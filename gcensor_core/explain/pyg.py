"""A trained model and its explanations in the forms of `torch_geometric.explain`."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, ExplainerAlgorithm, Explanation
from torch_geometric.nn import MessagePassing

from gcensor_core.answers.results import Edge
from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_table import pair_keys
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.ego.edge_inputs import EdgeInputs
from gcensor_core.ego.rows import DenseRows
from gcensor_core.ego.sampler import Sample
from gcensor_core.inference.inference import Inference
from gcensor_core.nn.classifier import Classifier

MODEL_CONFIG = {
    "mode": "multiclass_classification",
    "task_level": "node",
    "return_type": "log_probs",
}


class _GivenEdges(EdgeInputs):
    """Counts only the edges that PyG passes, which may be fewer than the graph's."""

    @cached_property
    def totals(self) -> Tensor:
        entries = self.into(len(self.sample.nodes))
        totals = entries.values.new_zeros(len(entries.indptr) - 1, entries.values.shape[1])
        return totals.index_add(0, entries.group, entries.values)


class _Layers(MessagePassing):
    """Takes the mask that PyG sets on a layer, and hands it to our encoder."""

    def __init__(self, encoder: Classifier, loader: Loader) -> None:
        super().__init__()
        # Only its methods are kept: as a submodule, a plugin's layers would get PyG's mask twice.
        self.embed, self.classify, self.loader = encoder.embed, encoder.log_probabilities, loader

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        order = edge_index[1].argsort(stable=True)
        loader, ends = self.loader, edge_index[:, order].numpy()
        _check_graph(loader, len(x), ends)
        batch = _whole_graph(x, ends, loader.hops)
        mask = self._edge_mask if self.explain else None
        if mask is not None:
            mask = (mask.sigmoid() if self._apply_sigmoid else mask)[order].to(x.dtype)
        labels = loader.labels_of(batch.nodes)
        hidden = self.embed(_with_inputs(batch, loader, labels), mask)[0]
        if (labels == UNLABELLED).all():
            return hidden
        # All nodes share this pass, so the only way to hide a node's own label is to hide them all.
        blind = self.embed(_with_inputs(batch, loader, np.full_like(labels, UNLABELLED)), mask)[0]
        return torch.where(torch.from_numpy(labels == UNLABELLED)[:, None], hidden, blind)


class PygModel(nn.Module):
    """The encoder as `model(x, edge_index)`, on every edge that it is given."""

    def __init__(self, encoder: Classifier, loader: Loader) -> None:
        super().__init__()
        self.layers = _Layers(copy.deepcopy(encoder).float().eval(), loader)
        # PyG takes a model's depth from its number of message-passing modules.
        self.hops = nn.ModuleList(MessagePassing() for _ in range(loader.hops - 1))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.layers.classify(self.layers(x, edge_index)).to(x.dtype)


class _Explainer(Explainer):
    """With class weights, the class to explain need not be the most probable one."""

    labels: Callable[[Tensor], Tensor]

    def get_target(self, prediction: Tensor) -> Tensor:
        return self.labels(prediction)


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
    model = PygModel(inference.method.encoder, inference.loader).eval()
    algorithm = _OwnExplanation(inference.loader.graph, edges_of)
    explainer = _Explainer(model, algorithm, "model", MODEL_CONFIG, edge_mask_type="object")
    explainer.labels = inference.method.encoder.labels
    return explainer


def _check_graph(loader: Loader, nodes: int, ends: np.ndarray) -> None:
    """Labels and edge data are looked up by the nodes' rows, so those must be the graph's."""
    cure = "Pass the x and edge_index of predictor.graph.pairs_only().to_pyg()."
    looks_up = loader.known_labels is not None or loader.summaries is not None
    if looks_up and nodes != loader.graph.num_nodes:
        raise InputError("x", f"This model needs a row for every node of its graph. {cure}")
    if loader.summaries is not None:
        found = loader.summaries.entries(np.unique(pair_keys(*ends)))
        if len(np.unique(found.pair)) < ends.shape[1]:
            message = f"Some edges are repeated, or are not in the model's graph. {cure}"
            raise InputError("edge_index", message)


def _with_inputs(batch: EgoBatch, loader: Loader, labels: np.ndarray) -> EgoBatch:
    sample, known = batch.host, labels[batch.host.source] != UNLABELLED
    neighbours = sample.target[known], sample.source[known], labels[sample.source[known]]
    rest = len(loader.graph.classes), batch.walk.device, batch.walk.dtype
    inputs = _GivenEdges(sample, loader.summaries, None, labels, lambda: neighbours, *rest)
    return replace(batch, edge_inputs=inputs)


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
