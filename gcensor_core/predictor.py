"""A bundle and its graph, ready to answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch

from gcensor_core.answers import Explanation, NodePrediction, Part, Predictions
from gcensor_core.bundle import Bundle
from gcensor_core.data.graph import NO_PART, PARTS, Graph
from gcensor_core.data.splits import rows_in
from gcensor_core.errors import InputError, suggest
from gcensor_core.explain import quality
from gcensor_core.explain.report import Quality
from gcensor_core.explain.views import explain_node
from gcensor_core.inference import Inference
from gcensor_core.metrics import Metrics, score
from gcensor_core.model import make_loader, make_method
from gcensor_core.rounding import predictions_of

if TYPE_CHECKING:
    import torch_geometric.explain as pyg

VALIDATION_NODES = 400  # on which a scorer is judged, in a search and for the warning alike
Node = str | int  # ids are text; a number stands for its digits


class Predictor:
    """Runs on the CPU. No call changes its answers, so threads can share one."""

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
        method.encoder.temperature = bundle.temperature
        loader = make_loader(bundle.spec, graph, dtype=torch.float64)
        self._inference = Inference(method.eval().requires_grad_(False), loader)

    def predict(
        self, nodes: Sequence[Node], remove_edges: Sequence[tuple[Node, Node]] = ()
    ) -> Predictions:
        """Score nodes, as if `remove_edges` were gone in both directions. Nothing is resampled."""
        rows, removed = self._rows(nodes), self._edges(remove_edges)
        distinct, position = np.unique(rows, return_inverse=True)
        inference = self._inference
        if removed.size:
            inference = Inference(inference.method, replace(inference.loader, removed=removed))
        answers = predictions_of(self.graph.classes, inference.predict(distinct)[position])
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
        return explain_node(
            self._inference, self.predict_one(node), threshold, top, self._collapsed
        )

    def explain_pyg(self, node: Node) -> "pyg.Explanation":
        """`explain` as PyG's type, with an `edge_mask` over the edges of `graph.to_pyg()`."""
        data = self.graph.to_pyg()
        return self.pyg_explainer()(data.x, data.edge_index, index=self.graph.row_of(str(node)))

    def pyg_explainer(self) -> "pyg.Explainer":
        """What PyG's metrics take beside an explanation. Its `model` suits other algorithms too."""
        from gcensor_core.explain.pyg import make_explainer

        return make_explainer(self._inference.method.encoder, self.graph, self.explain)

    def embed(self, nodes: Sequence[Node]) -> np.ndarray:
        """[nodes, hidden]: what the classifier reads."""
        distinct, position = np.unique(self._rows(nodes), return_inverse=True)
        return self._inference.embed(distinct)[position].float().numpy()

    def evaluate(self, part: Part = "test") -> Metrics:
        """The metrics of the served predictions on one part of the split."""
        rows = self._rows_in(part)
        return score(self._inference.predict(rows), torch.tensor(self.graph.y[rows]))

    def quality(
        self, part: Part = "test", nodes: int | None = 2000, ground_truth: bool = True
    ) -> Quality:
        """How good the explanations are, on a fixed sample of at most `nodes` for each measure."""
        inference, rows = self._inference, self._rows_in(part)
        known = quality.with_ground_truth(self.graph, rows) if ground_truth else rows[:0]
        testable = quality.with_enough_edges(inference, rows)
        return Quality(
            part=part,
            scorer=quality.scorer_health(inference, quality.at_most(rows, nodes)),
            faithfulness=quality.faithfulness(inference, quality.at_most(testable, nodes)),
            edge_auc=quality.edge_auc(inference, quality.at_most(known, nodes)),
        )

    def validate(self) -> Metrics:
        """All that a search may go by: validation nodes only, and no ground-truth edge."""
        report = self.quality("val", VALIDATION_NODES, ground_truth=False)
        return self.evaluate("val") | report.metrics()

    @cached_property
    def _collapsed(self) -> bool:
        rows = quality.at_most(self._rows_in("val"), VALIDATION_NODES)
        health = quality.scorer_health(self._inference, rows)
        return health is not None and health.collapsed

    def _rows_in(self, part: Part) -> np.ndarray:
        if part not in PARTS:
            raise InputError("part", suggest(part, PARTS))
        return rows_in(self.bundle.split, part)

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

        seen = np.zeros(removed.shape[1], bool)
        for batch in self._inference.loader.shared_batches(rows):
            sampled = batch.nodes[batch.row[torch.stack([batch.source, batch.target])].numpy()]
            seen |= np.isin(self.graph.edge_keys(removed), self.graph.edge_keys(sampled))
        return [
            f"The edge between {self.graph.id_of(a)!r} and {self.graph.id_of(b)!r} is outside "
            "the sample that the model sees for these nodes, so it carried no message to them."
            for a, b in removed[:, ~seen].T.tolist()
        ]

    def _part(self, row: int) -> Part | None:
        return None if self.bundle.split[row] == NO_PART else PARTS[self.bundle.split[row]]
