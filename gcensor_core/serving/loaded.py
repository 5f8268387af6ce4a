"""A bundle on its graph: what it predicts for all nodes, and how well it does."""

from functools import cached_property

import numpy as np
import torch

from gcensor_core.answers.quality import Quality
from gcensor_core.answers.results import Part
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.graph import Graph
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import rows_in
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.diagnostics import Diagnostics, diagnose
from gcensor_core.evaluation.metrics import Metrics, score
from gcensor_core.explain import quality
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.inputs import featurised
from gcensor_core.serving.bundle import Bundle
from gcensor_core.spec.model import make_loader, make_method

VALIDATION_NODES = 400  # the sample that decides whether a scorer has collapsed
KEPT_NUMBERS = 2**24  # of projected features: enough for the default model on 50,000 nodes


def graph_of_bundle(bundle: Bundle, graph: Graph) -> Graph:
    """`graph` as the bundle knows it. Any other graph is refused."""
    if bundle.fingerprint == graph.fingerprint:
        return graph
    if (plain := graph.pairs_only()).fingerprint == bundle.fingerprint:
        return plain  # the same nodes and pairs, which is all that this model has seen
    raise InputError(
        "graph",
        f"The model was trained on other data: {bundle.spec.dataset!r}, with the "
        f"fingerprint {bundle.fingerprint}, not {graph.fingerprint}. Load that graph.",
    )


class LoadedModel:
    """The part of a `Predictor` that concerns the whole model, and no single question."""

    def __init__(self, bundle: Bundle, graph: Graph) -> None:
        graph = graph_of_bundle(bundle, graph)
        self.bundle, self._stored = bundle, graph
        self.graph = featurised(graph, bundle.transform)  # with the features that the model reads
        with torch.device("meta"):  # draws no random numbers, so a running fit is undisturbed
            method = make_method(bundle.spec, self.graph, bundle.edge_transform)
        weights = {k: v.double() if v.is_floating_point() else v for k, v in bundle.weights.items()}
        method.load_state_dict(weights, assign=True)
        method.encoder.temperature = bundle.temperature
        method.encoder.offsets = torch.tensor(bundle.offsets or 0.0, dtype=torch.float64)
        method.encoder.label_weights = torch.tensor(bundle.label_weights or 1.0)
        self._weights = np.array(bundle.label_weights or 1.0)
        loader = self._loader(self.graph, bundle.split).projecting(KEPT_NUMBERS)
        self._method = method.eval().requires_grad_(False)
        self._inference = Inference(method, loader)
        self._outcomes_by_part: dict[Part, tuple[np.ndarray, np.ndarray]] = {}

    def predict_all(self) -> np.ndarray:
        """[nodes, classes]: all probabilities, in the order of the graph and of its classes."""
        return self._inference.predict(np.arange(self.graph.num_nodes)).exp_().float().numpy()

    def labels(self, probabilities: np.ndarray) -> list[str]:
        """The label that is served with each row of probabilities, as from `predict_all`."""
        best = (probabilities.astype(np.float32) * self._weights.astype(np.float32)).argmax(1)
        return [self.graph.classes[index] for index in best.tolist()]

    @property
    def nbytes(self) -> int:
        """The memory that it holds beside its bundle and its graph."""
        return self._inference.nbytes

    def evaluate(self, part: Part = "test") -> Metrics:
        """The metrics of the served predictions on one part of the split."""
        return score(*self._outcomes(part), self.graph.classes, label_weights=self._weights)

    def diagnose(self, part: Part = "test") -> Diagnostics:
        """The confusion matrix and the curves behind `evaluate`."""
        return diagnose(*self._outcomes(part), self.graph.classes, self._weights)

    def quality(
        self, part: Part = "test", nodes: int | None = 2000, ground_truth: bool = True
    ) -> Quality:
        """How good the explanations are, on a fixed sample of at most `nodes` for each measure."""
        inference, rows = self._inference_for(part)
        known = quality.with_ground_truth(inference.loader.graph, rows)
        testable = quality.with_enough_edges(inference, rows)
        return Quality(
            part=part,
            scorer=quality.scorer_health(inference, quality.sample_nodes(inference, rows, nodes)),
            faithfulness=quality.faithfulness(
                inference, quality.sample_nodes(inference, testable, nodes)
            ),
            edge_auc=quality.edge_auc(inference, quality.sample_nodes(inference, known, nodes))
            if ground_truth
            else None,
        )

    def validate(self) -> Metrics:
        """The metrics that a search may use: of validation nodes, without ground-truth edges."""
        report = self.quality("val", VALIDATION_NODES, ground_truth=False)
        return self.evaluate("val") | report.metrics()

    @cached_property
    def _collapsed(self) -> bool:
        inference, rows = self._inference_for("val")
        health = quality.scorer_health(
            inference, quality.sample_nodes(inference, rows, VALIDATION_NODES)
        )
        return health is not None and health.collapsed

    def _inference_for(self, part: Part) -> tuple[Inference, np.ndarray]:
        """The served model, except that a time split hides what came after the part."""
        if part not in PARTS:
            raise InputError("part", suggest(part, PARTS))
        bundle, inference = self.bundle, self._inference
        graph, split = as_of(part, self._stored, bundle.spec.split, bundle.split)
        if graph is not self._stored:
            loader = self._loader(featurised(graph, bundle.transform), split)
            inference = Inference(inference.method, loader)
        return inference, rows_in(split, part)

    def _loader(self, graph: Graph, split: np.ndarray) -> Loader:
        spec, edges, known = self.bundle.spec, self.bundle.edge_transform, rows_in(split, "train")
        return make_loader(spec, graph, dtype=torch.float64, edges=edges, known=known)

    def _outcomes(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        if part not in self._outcomes_by_part:
            inference, rows = self._inference_for(part)
            self._outcomes_by_part[part] = (
                inference.predict(rows).numpy(),
                inference.loader.graph.y[rows],
            )
        return self._outcomes_by_part[part]

    def _part(self, row: int) -> Part | None:
        split = self.bundle.split
        part = split.item(row) if row < len(split) else NO_PART
        return None if part == NO_PART else PARTS[part]
