"""Runs a method with fixed weights on one graph, for validation, serving and explaining."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Protocol, cast

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.rounding import rounded
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.lazy_rows import distinct
from gcensor_core.ego.batch import Loader
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference import layerwise
from gcensor_core.inference.gradients import Gradient, mask_gradient
from gcensor_core.inference.kept_states import KeptStates
from gcensor_core.inference.masks import VIEW_EDGES
from gcensor_core.kernels.devices import send
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.encoder import Encoder

THRESHOLD = 0.5  # of the positive view that `predict_on: positive` serves from
PLUGIN_COST = 8  # of an edge against a built-in layer's: a plugin may copy a row for each
EGO_COST = 64  # of an ego itself, in edges
MOST_SCORED = 2**17  # nodes of a graph whose beliefs are all computed in advance


class EdgeScores(NamedTuple):
    """What a method's scorer gives."""

    probability: np.ndarray | None  # [edges], or None without a scorer
    gradient: Gradient | None = None  # if scoring took one whose first view is the served one


class Ranking(NamedTuple):
    """All that is known of a batch's edges before any of them is removed."""

    probability: np.ndarray | None  # [edges]
    served: np.ndarray  # [edges] flags on those that the prediction uses
    estimate: np.ndarray  # [edges] of each one's effect, from the gradient
    predictions: Tensor  # [egos, classes] the served log-probabilities


class Servable(Protocol):
    """What inference needs of a `Method`."""

    encoder: Classifier
    predicts_on_positive: bool

    def score_edges(self, edges: UndirectedEdges, inference: "Inference") -> EdgeScores: ...

    def served_view(self, edges: UndirectedEdges, inference: "Inference") -> np.ndarray: ...

    def state_dict(self) -> dict[str, Tensor]: ...


class Inference:
    """Valid while the method is in evaluation mode and its weights do not change.

    Threads can share one. It caches only *beliefs*, the class probabilities that a scorer reads,
    and any kept states. Every thread would compute the same ones.
    """

    def __init__(self, method: Servable, loader: Loader) -> None:
        self.method, self.loader = method, loader
        self.states: KeptStates | None = None

    def keep_states(self) -> None:
        """From now on, keep the hidden states that predictions compute, if they can be shared."""
        if layerwise.is_possible(self.method.encoder, self.loader):
            self.states = KeptStates(cast(Encoder, self.method.encoder), self.loader)

    @torch.no_grad()
    def beliefs(self, nodes: np.ndarray) -> Tensor:
        """[nodes, 2, classes]: the nodes' class probabilities with and without neighbours.

        They are not calibrated, so that the scorer reads in serving what it read in training.
        """
        encoder, (table, known) = self.method.encoder, self._beliefs
        if len(missing := distinct(nodes[~known[nodes]])):
            for side, loader in enumerate((self.loader, self.loader.without_edges())):
                scores = [encoder.classify(encoder.readout(h)) for h in self._raw(loader, missing)]
                table[missing, side] = torch.cat(scores).softmax(-1)
            known[missing] = True
        return table.index_select(0, send(nodes, table.device))

    @property
    def has_beliefs(self) -> bool:
        """Whether any belief has been asked for, as a scorer with evidence does."""
        return "_beliefs" in vars(self)

    @property
    def scores_all_nodes(self) -> bool:
        """Whether the graph is so small that all beliefs are best computed at once."""
        return self.loader.graph.num_nodes <= MOST_SCORED

    @property
    def edge_cost(self) -> int:
        """The time and memory that an edge takes, relative to the built-in encoders."""
        return 1 if self.method.encoder.exact_masks else PLUGIN_COST

    @property
    def nbytes(self) -> int:
        held = [*self.method.state_dict().values(), *vars(self).get("_beliefs", ())]
        return sum(
            part.nbytes
            for part in [*held, self.loader.projections, self.loader.summaries]
            if part is not None
        )

    @torch.no_grad()
    def edge_probabilities(self, edges: UndirectedEdges) -> np.ndarray | None:
        """[edges] the causal probabilities, or None without a scorer.

        They are rounded here, so that an edge on the threshold is served as it is shown.
        """
        found = self.method.score_edges(edges, self).probability
        return None if found is None else rounded(found)

    @torch.no_grad()
    def rank(self, edges: UndirectedEdges, label: Tensor | None = None) -> Ranking:
        """The estimates concern `label` [egos], which is by default the predicted class."""
        found, gradient = self.method.score_edges(edges, self)
        probability = None if found is None else rounded(found)
        served = self.served_edges(edges, probability)
        if gradient is None or label is not None:
            gradient = mask_gradient(self.method.encoder, edges, served[None], label)
        return Ranking(probability, served, gradient.values[0], gradient.predictions)

    def served_edges(self, edges: UndirectedEdges, probability: np.ndarray | None) -> np.ndarray:
        """Flags on the edges that the served prediction uses."""
        if probability is None or not self.method.predicts_on_positive:
            return np.ones(len(edges), bool)
        return probability >= THRESHOLD

    def ego_graphs(self, nodes: np.ndarray) -> Iterator[UndirectedEdges]:
        """Disjoint batches that cover `nodes` in order."""
        return map(UndirectedEdges, self.loader.disjoint_batches(nodes, self.edge_cost))

    def ego_graphs_for(self, nodes: np.ndarray, views: int) -> Iterator[UndirectedEdges]:
        """`ego_graphs`, in batches of which one pass can take about so many views.

        The views of one pass share much of their work, so that beats fewer and larger batches.
        """
        sizes = (self.loader.edge_counts(nodes) + EGO_COST) * self.edge_cost * views
        start, ends = 0, sizes.cumsum()
        while start < len(nodes):
            fitting = np.searchsorted(ends, ends[start] - sizes[start] + VIEW_EDGES, "right")
            stop = max(start + 1, int(fitting))
            yield UndirectedEdges(self.loader.batch(nodes[start:stop]))
            start = stop

    @torch.no_grad()
    def embed(self, nodes: np.ndarray) -> Tensor:
        """[nodes, hidden] behind the served predictions of distinct nodes."""
        return torch.cat(list(self._served(nodes)))

    @torch.no_grad()
    def predict(self, nodes: np.ndarray) -> Tensor:
        """The served log-probabilities [nodes, classes] of distinct nodes."""
        return torch.cat(list(map(self.method.encoder.log_probabilities, self._served(nodes))))

    @torch.no_grad()
    def predict_without_edges(self, nodes: np.ndarray) -> Tensor:
        """`predict` from the nodes' own features. Cached beliefs already hold the answer."""
        if not (self.has_beliefs and self._beliefs[1][nodes].all()):
            return Inference(self.method, self.loader.without_edges()).predict(nodes)
        return self.method.encoder.calibrated(self.beliefs(nodes)[:, 1].log())

    def _served(self, nodes: np.ndarray) -> Iterator[Tensor]:
        if not self.method.predicts_on_positive:
            yield from self._raw(self.loader, nodes)
            return
        for edges in self.ego_graphs(nodes):
            served = self.method.served_view(edges, self)
            yield self.method.encoder.embed(edges.batch, edges.mask(served))[0]

    def _raw(self, loader: Loader, nodes: np.ndarray) -> Iterator[Tensor]:
        """Embeddings with every edge, a part of `nodes` at a time."""
        encoder, labelled = self.method.encoder, loader.labels_of(nodes) != UNLABELLED
        if labelled.any() and loader.fanout != 0 and len(nodes) > 1:
            # Each of these sees every known label but its own, so they can share no work.
            batches = loader.disjoint_batches(nodes[labelled], self.edge_cost)
            parts = [encoder.embed(batch)[0] for batch in batches]
            parts += () if labelled.all() else self._raw(loader, nodes[~labelled])
            order = np.argsort(np.argsort(~labelled, kind="stable"))
            return iter([torch.cat(parts).index_select(0, send(order, loader.device))])
        if self.states and loader is self.loader and not labelled.any():
            return self.states.embeddings(nodes)
        if layerwise.is_faster(encoder, loader, len(nodes)):
            return layerwise.embeddings(cast(Encoder, encoder), loader, nodes)
        # A plugin's layer could read another ego's edges, so its egos share no batch.
        batches = (
            loader.shared_batches(nodes)
            if encoder.exact_masks
            else loader.disjoint_batches(nodes, PLUGIN_COST)
        )
        return (encoder.embed(batch)[0] for batch in batches)

    @cached_property
    def _beliefs(self) -> tuple[Tensor, np.ndarray]:
        graph, loader = self.loader.graph, self.loader
        shape = (graph.num_nodes + loader.new_nodes, 2, len(graph.classes))
        table = torch.empty(shape, dtype=loader.dtype, device=loader.device)
        return table, np.zeros(len(table), bool)
