"""A bundle and its graph, ready to answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.reasons import Importance, Reasons
from gcensor_core.answers.results import Edge, NodePrediction, Prediction, Predictions
from gcensor_core.answers.rounding import verdicts
from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import rows_in
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.limits import checked_ego_graph
from gcensor_core.explain.reasons.reasoner import Reasoner
from gcensor_core.explain.top_edges import top_edges
from gcensor_core.explain.views import explain_node
from gcensor_core.explain.warnings import STORED_STRUCTURE, STORED_VECTORS, Traits
from gcensor_core.inference.edge_reader import EdgeReader
from gcensor_core.inference.edits import Edits, NewEdges, NewNodes, Node, Pairs
from gcensor_core.inference.inference import THRESHOLD, Inference
from gcensor_core.inference.inputs import has_own_features, new_features
from gcensor_core.kernels.devices import Device
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.loaded import LoadedModel
from gcensor_core.spec.model import inputs_of

if TYPE_CHECKING:
    import pandas as pd
    import torch_geometric.explain as pyg


class Predictor(LoadedModel):
    """No call changes its answers, so threads can share one.

    Predictions, embeddings, metrics and the quality report are computed on `device`. One node's
    explanation is too little work for a GPU, and is always computed on the CPU.

    `remove_edges`, `add_edges` and `new_nodes` last for their call only, and nothing is resampled.
    A new node is `{"id": ..., "features": {column: value}}`. A new edge is a pair of ids, or a
    dictionary of `source`, `target` and any of `type`, `time` and `columns`. Removing a pair
    removes every edge between its nodes.
    """

    def __init__(self, bundle: Bundle, graph: Graph, *, device: Device = "cpu") -> None:
        super().__init__(bundle, graph, device=device)
        stored = self._stored
        self._reader = EdgeReader(stored.edge_table, stored.edge_clock, bundle.edge_transform)

    def predict(
        self,
        nodes: Sequence[Node],
        remove_edges: Pairs = (),
        add_edges: NewEdges = (),
        new_nodes: NewNodes = (),
    ) -> Predictions:
        edits = Edits(self._stored, self._reader, remove_edges, add_edges, new_nodes)
        return self._predict(self._edited(edits), edits, _rows(nodes, edits, "nodes"))

    def predict_one(self, node: Node) -> NodePrediction:
        edits = Edits(self._stored, self._reader)
        return self._predict(self._inference, edits, _rows([node], edits, "node")).predictions[0]

    def warm_up(self) -> None:
        """Load the kernels, and compute now what the first answers would otherwise wait for."""
        inference, row = self._inference, int(np.diff(self.graph.indptr).argmin())
        inference.edge_probabilities(next(inference.ego_graphs(np.array([row]))))
        if inference.has_beliefs and inference.scores_all_nodes:  # all at once cost far less
            inference.beliefs(np.arange(self.graph.num_nodes))
        self.top_edges(self.graph.id_of(row), 1)

    def keep_states(self) -> None:
        """Call this before you score a large graph part by part.

        Each neighbour's hidden state is then computed for the first part that needs it, and kept.
        """
        self._on_device(self._inference).keep_states()

    def explain(
        self,
        node: Node,
        threshold: float = 0.5,
        top: int | None = None,
        remove_edges: Pairs = (),
        add_edges: NewEdges = (),
        new_nodes: NewNodes = (),
        reasons: bool = False,
    ) -> Explanation:
        """Edges of at least `threshold` form the positive view. `top` trims the lists only.

        `reasons` adds what each column contributes, a counterfactual and a summary.
        """
        if not 0 <= threshold <= 1:
            raise InputError("threshold", "Give a probability between 0 and 1.")
        if top is not None and top < 0:
            raise InputError("top", "Give a number of edges from 0, or leave it out for all.")
        edits = Edits(self._stored, self._reader, remove_edges, add_edges, new_nodes)
        inference, row = self._edited(edits), edits.row_of(node, "node")
        edges = checked_ego_graph(inference, row, top)
        answer = self._explain(inference, edits, edges, threshold, top, reasons)
        warnings = dict.fromkeys(
            answer.warnings + self._warnings(inference, edits, np.array([row]))
        )
        return answer.model_copy(update={"warnings": list(warnings)})

    def top_edges(self, node: Node, count: int | None = None) -> list[Edge]:
        """The edges that `explain` would list, for offline work: no ego-graph is too large."""
        edits = Edits(self._stored, self._reader)
        [edges] = self._inference.ego_graphs(_rows([node], edits, "node"))
        return self._explain(self._inference, edits, edges, THRESHOLD, count).edges

    def top_edges_frame(self, nodes: Sequence[Node], count: int) -> "pd.DataFrame":
        """The first `count` of many nodes' `top_edges`, far quicker than node by node.

        It has a line for each edge, with its `node` and its `rank` from 1, and without its rows.
        """
        import pandas as pd

        if count < 1:
            raise InputError("count", "Give a number of edges from 1.")
        rows = _rows(nodes, Edits(self._stored, self._reader), "nodes")
        columns: dict[str, Any] = top_edges(self._inference, rows, count)
        for name in ("node", "source", "target"):
            columns[name] = list(map(self.graph.id_of, columns[name].tolist()))
        return pd.DataFrame(columns)

    def reasons(self, node: Node) -> Reasons:
        """The reasons that `explain` would give, for offline work: no ego-graph is too large."""
        edits = Edits(self._stored, self._reader)
        [edges] = self._inference.ego_graphs(_rows([node], edits, "node"))
        found = self._explain(self._inference, edits, edges, THRESHOLD, 0, reasons=True).reasons
        assert found is not None
        return found

    def importance(self) -> list[Importance]:
        """The mean size of each column's contribution over a fixed sample of validation nodes."""
        return self._reasoner.importance(*self._sample_for("val"))

    def explain_pyg(self, node: Node) -> "pyg.Explanation":
        """`explain` as PyG's type, over the edges of `graph.pairs_only().to_pyg()`."""
        data = self.graph.pairs_only().to_pyg()
        return self.pyg_explainer()(data.x, data.edge_index, index=self.graph.row_of(str(node)))

    def pyg_explainer(self) -> "pyg.Explainer":
        """What PyG's metrics take beside an explanation. Its `model` suits other algorithms too."""
        from gcensor_core.explain.pyg import make_explainer

        return make_explainer(self._inference, self.top_edges)

    def embed(self, nodes: Sequence[Node]) -> np.ndarray:
        """[nodes, hidden]: what the classifier reads."""
        rows = _rows(nodes, Edits(self._stored, self._reader), "nodes")
        distinct, position = np.unique(rows, return_inverse=True)
        hidden = self._on_device(self._inference).embed(distinct).cpu()
        return self._method.encoder.readout(hidden)[position].float().numpy()

    @cached_property
    def _reasoner(self) -> Reasoner:
        unchanged, train = Edits(self._stored, self._reader), rows_in(self.bundle.split, "train")
        nodes = train if len(train) else self.candidates
        transform, types = self.bundle.transform, self._node_types
        return Reasoner(self._method, self._inference, unchanged, transform, types, nodes)

    @cached_property
    def _traits(self) -> Traits:
        transform, inputs = self.bundle.transform, inputs_of(self.bundle.spec)
        structure = transform is not None and transform.structure is not None
        features = has_own_features(self.graph, transform)
        return Traits(features, structure, inputs.edges, inputs.labels)

    def _edited(self, edits: Edits) -> Inference:
        if not edits:
            return self._inference
        method = self._method
        if method.config.transductive and edits.new_nodes:
            raise InputError(
                "new_nodes",
                f"{method.config.name} stores a vector for each node that it was trained on, so it "
                "cannot score a new one. Train again with the node, or use another method.",
            )
        new_x = new_features(edits, self.bundle.transform)
        added = edits.added if method.uses_edges else None
        loader = replace(self._inference.loader, removed=edits.removed, added=added, new_x=new_x)
        if loader.summaries is not None and edits.rows is not None:
            loader = replace(loader, summaries=loader.summaries.with_rows(edits.rows))
        return Inference(method, loader)

    def _explain(
        self,
        inference: Inference,
        edits: Edits,
        edges: UndirectedEdges,
        threshold: float,
        top: int | None,
        reasons: bool = False,
    ) -> Explanation:
        ego, real = edges.batch.egos, None
        if edits and ego[0] < self.graph.num_nodes:
            scores = self._inference.predict(ego)
            [verdict] = verdicts(self.graph.classes, scores, self._method.encoder.labels(scores))
            real = Prediction(**verdict)
        return explain_node(
            self._method,
            inference,
            edits,
            edges,
            self._part(int(ego[0])),
            threshold,
            top,
            self.verdict,
            self._traits,
            real,
            self._reasoner if reasons else None,
        )

    def _predict(self, inference: Inference, edits: Edits, rows: np.ndarray) -> Predictions:
        distinct, position = np.unique(rows, return_inverse=True)
        scores = self._scores(inference, distinct)[position]
        answers = verdicts(self.graph.classes, scores, self._method.encoder.labels(scores))
        return Predictions(
            predictions=[
                NodePrediction(node=edits.id_of(row), split=self._part(row), **answer)
                for row, answer in zip(rows.tolist(), answers, strict=True)
            ],
            warnings=self._warnings(inference, edits, distinct),
        )

    def _warnings(self, inference: Inference, edits: Edits, rows: np.ndarray) -> list[str]:
        if not edits:
            return edits.warnings
        if self._method.config.transductive:
            return [*edits.warnings, STORED_VECTORS]
        stale = [STORED_STRUCTURE] * self._traits.structure
        return edits.warnings + stale + edits.unseen(inference.loader, rows, self._traits.counts)


def _rows(nodes: Sequence[Node], edits: Edits, field: str) -> np.ndarray:
    if isinstance(nodes, str) or not len(nodes):
        raise InputError(field, "Give a list of one or more node ids.")
    return np.array([edits.row_of(node, field) for node in nodes])
