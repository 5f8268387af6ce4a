"""A bundle and its graph, ready to answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gcensor_core.answers import Explanation, NodePrediction, Part, Predictions
from gcensor_core.bundle import Bundle
from gcensor_core.data.graph import NO_PART, PARTS, Graph
from gcensor_core.data.splits import rows_in
from gcensor_core.errors import InputError, suggest
from gcensor_core.explain.views import explain_node
from gcensor_core.metrics import Metrics, score
from gcensor_core.model import make_loader, make_method
from gcensor_core.rounding import predictions_of

Node = str | int  # ids are text; a number stands for its digits


class Predictor:
    """Runs on the CPU. No call changes it, so threads can share one, and its answers repeat."""

    def __init__(self, bundle: Bundle, graph: Graph) -> None:
        if bundle.fingerprint != graph.fingerprint:
            raise InputError(
                "graph",
                f"The model was trained on other data: {bundle.spec.dataset!r}, with the "
                f"fingerprint {bundle.fingerprint}, not {graph.fingerprint}. Load that graph.",
            )
        self.bundle, self.graph = bundle, graph
        with torch.device("meta"):  # draws no random numbers, so a running fit is undisturbed
            method = make_method(bundle.spec, graph)
        method.load_state_dict({k: v.double() for k, v in bundle.weights.items()}, assign=True)
        self._method = method.eval().requires_grad_(False)
        self._loader = make_loader(bundle.spec, graph, dtype=torch.float64)

    def predict(
        self, nodes: Sequence[Node], remove_edges: Sequence[tuple[Node, Node]] = ()
    ) -> Predictions:
        """Score nodes, as if `remove_edges` were gone in both directions. Nothing is resampled."""
        rows, removed = self._rows(nodes), self._edges(remove_edges)
        distinct, position = np.unique(rows, return_inverse=True)
        log_probabilities = self._method.predict(replace(self._loader, removed=removed), distinct)
        answers = predictions_of(self.graph.classes, log_probabilities[position])
        return Predictions(
            predictions=[
                NodePrediction(node=self.graph.id_of(row), split=self._part(row), **dict(answer))
                for row, answer in zip(rows.tolist(), answers, strict=True)
            ],
            warnings=self._unseen(removed, distinct),
        )

    def predict_one(self, node: Node) -> NodePrediction:
        self.graph.row_of(str(node), "node")  # so that an error names this argument
        return self.predict([node]).predictions[0]

    def explain(self, node: Node, threshold: float = 0.5, top: int | None = None) -> Explanation:
        """Edges of at least `threshold` form the positive view. `top` trims the lists only."""
        if not 0 <= threshold <= 1:
            raise InputError("threshold", "Give a probability between 0 and 1.")
        if top is not None and top < 0:
            raise InputError("top", "Give a number of edges from 0, or leave it out for all.")
        return explain_node(self._method, self._loader, self.predict_one(node), threshold, top)

    @torch.no_grad()
    def embed(self, nodes: Sequence[Node]) -> np.ndarray:
        """[nodes, hidden]: what the classifier reads."""
        distinct, position = np.unique(self._rows(nodes), return_inverse=True)
        parts = [self._method.encoder.embed(b)[0] for b in self._loader.shared_batches(distinct)]
        return torch.cat(parts)[position].float().numpy()

    def evaluate(self, part: Part = "test") -> Metrics:
        """The metrics of the served predictions on one part of the split."""
        if part not in PARTS:
            raise InputError("part", suggest(part, PARTS))
        rows = rows_in(self.bundle.split, part)
        return score(self._method.predict(self._loader, rows), torch.tensor(self.graph.y[rows]))

    def _rows(self, nodes: Sequence[Node]) -> np.ndarray:
        if isinstance(nodes, str) or not len(nodes):
            raise InputError("nodes", "Give a list of one or more node ids.")
        return np.array([self.graph.row_of(str(node), "nodes") for node in nodes])

    def _edges(self, pairs: Sequence[tuple[Node, Node]]) -> np.ndarray:
        edges = []
        for pair in pairs:
            try:
                a, b = (self.graph.row_of(str(end)) for end in pair)
            except InputError as error:
                raise InputError("remove_edges", error.message) from None
            if not self.graph.has_edge(a, b):
                raise InputError(
                    "remove_edges",
                    f"The graph has no edge between {str(pair[0])!r} and {str(pair[1])!r}. "
                    "A node's explanation lists the edges near it.",
                )
            edges.append((a, b))
        return np.array(edges, np.int64).reshape(-1, 2).T

    def _unseen(self, removed: np.ndarray, rows: np.ndarray) -> list[str]:
        """A warning for each removed edge that carried no message to any of the nodes."""
        if not removed.size:
            return []

        def keys(ends: np.ndarray) -> np.ndarray:
            return ends.min(0) * self.graph.num_nodes + ends.max(0)

        seen = np.zeros(removed.shape[1], bool)
        for batch in self._loader.shared_batches(rows):
            sampled = batch.nodes[batch.row[torch.stack([batch.source, batch.target])].numpy()]
            seen |= np.isin(keys(removed), keys(sampled))
        return [
            f"The edge between {self.graph.id_of(a)!r} and {self.graph.id_of(b)!r} is outside "
            "the sample that the model sees for these nodes, so it carried no message to them."
            for a, b in removed[:, ~seen].T.tolist()
        ]

    def _part(self, row: int) -> Part | None:
        return None if self.bundle.split[row] == NO_PART else PARTS[self.bundle.split[row]]
