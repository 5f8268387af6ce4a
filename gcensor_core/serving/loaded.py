"""A bundle on its graph: what it predicts for all nodes, and how well it does."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.quality import Quality
from gcensor_core.answers.results import Part
from gcensor_core.answers.verdict import Verdict
from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.features.schema import places_by_name
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.node_types import labelled_types
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import rows_in
from gcensor_core.data.stratified import shuffled
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.diagnostics import Diagnostics, diagnose
from gcensor_core.evaluation.labelling import Threshold, served_labels, sureness
from gcensor_core.evaluation.metrics import Metrics, score
from gcensor_core.explain import quality
from gcensor_core.explain.verdict import edges_matter, judge
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.inputs import featurised
from gcensor_core.kernels.devices import Device, is_cpu, usable
from gcensor_core.methods.base import Method
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.learnt import Learnt
from gcensor_core.spec.model import make_loader, make_method

VALIDATION_NODES = 400  # the sample on which a search compares explanations
KEPT_NUMBERS = 2**24  # of projected features: enough for the default model on 50,000 nodes
TYPICAL_NODES, TYPICAL_NUMBERS = 4000, 2**19  # in the sample that stands for all nodes
# On an applied model, the parts whose labels are inputs while a part is judged.
KNOWN_FOR: dict[Part, tuple[Part, ...]] = {
    "train": ("train",),
    "val": ("train",),
    "test": ("train", "val"),
}


def graph_of_bundle(bundle: Bundle, graph: Graph) -> Graph:
    """`graph` as the bundle knows it. Any other graph is refused."""
    if bundle.fingerprint == graph.fingerprint:
        return graph
    if (plain := graph.pairs_only()).fingerprint == bundle.fingerprint:
        return plain  # the same nodes and pairs, which is all that this model has seen
    raise InputError(
        "graph",
        f"The model was {'applied to' if bundle.origin else 'trained on'} other data: "
        f"{bundle.spec.dataset!r}, with the fingerprint {bundle.fingerprint}, not "
        f"{graph.fingerprint}. Load that graph, or apply the model to this one with apply_model.",
    )


class LoadedModel:
    """The part of a `Predictor` that concerns the whole model, and no single question.

    It works on `device`, in double precision there too. Single precision would change the label of
    a node that lies on an operating point's cut, as one validation node always does.
    """

    def __init__(self, bundle: Bundle, graph: Graph, *, device: Device = "cpu") -> None:
        self.bundle, self.source_graph, self.device = bundle, graph, usable(device)
        graph = graph_of_bundle(bundle, graph)
        self._node_types, self.graph_warnings = graph.node_types, list[str]()
        known = rows_in(bundle.split, "train")
        if (origin := bundle.origin) is not None:
            from gcensor_core.data.layout import conformed  # which imports Arrow

            transforms = bundle.transform, bundle.edge_transform
            graph, warnings = conformed(graph, origin.layout, bundle.classes, *transforms)
            self.graph_warnings = warnings + _unmatched_ids(bundle, graph)
            known = np.flatnonzero(graph.y != UNLABELLED)
        self._stored = graph
        self.graph = featurised(graph, bundle.transform)  # with the features that the model reads
        cut = None
        if bundle.cut is not None:
            cut = Threshold(bundle.classes.index(bundle.cut.label), bundle.cut.threshold)
        self._labelling = bundle.label_weights or None, cut
        self._method = self._make_method("cpu")
        loader = self._loader(self.graph, known).projecting(KEPT_NUMBERS)
        self._inference = Inference(self._method, loader)
        self._outcomes_by_part: dict[Part, tuple[np.ndarray, np.ndarray]] = {}

    @property
    def stored_graph(self) -> Graph:
        """With raw columns. An applied model has them, and the classes, in its own order."""
        return self._stored

    @cached_property
    def learnt(self) -> Learnt:
        """The ids that its weights were trained and validated on, in whatever graph that was."""
        origin = self.bundle.origin
        return origin.learnt if origin else Learnt.of(self._stored, self.bundle.split)

    @cached_property
    def candidates(self) -> np.ndarray:
        """The rows that a label could apply to: all, but for types of node that never have one."""
        types, origin = self._node_types, self.bundle.origin
        wanted = origin.layout.labelled_types if origin else labelled_types(types, self.graph.y)
        flags = places_by_name([kind.name for kind in types], wanted) >= 0
        if not flags.any():
            return np.arange(self.graph.num_nodes)
        return np.flatnonzero(np.repeat(flags, [kind.nodes for kind in types]))

    @cached_property
    def typical_probabilities(self) -> np.ndarray:
        """Of a sample of the `candidates`. It goes by id, so two graphs share most of it."""
        count = min(TYPICAL_NODES, TYPICAL_NUMBERS // len(self.bundle.classes))
        return self.probabilities(shuffled(self.graph, self.candidates, 0)[:count])

    def predict_all(self) -> np.ndarray:
        """[nodes, classes]: all probabilities, in the order of the graph and of its classes."""
        return self.probabilities(np.arange(self.graph.num_nodes))

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """`predict_all` for some distinct rows."""
        return self._scores(self._inference, rows).exp_().float().numpy()

    def probabilities_without_test_labels(self) -> np.ndarray:
        """Of the `candidates`, as they are served except that no test label is an input."""
        inference = (
            self._inference if self.bundle.origin is None else self._inference_for("test")[0]
        )
        return self._scores(inference, self.candidates).exp_().float().numpy()

    def scores_knowing(self, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The log-probabilities of `rows`, with only the labels of the rows `known` as inputs."""
        return self._scores(self._knowing(known), rows).numpy()

    def labels(self, probabilities: np.ndarray) -> list[str]:
        """The label that is served with each row of probabilities, as from `predict_all`."""
        return [self.graph.classes[index] for index in self.label_numbers(probabilities).tolist()]

    def label_numbers(self, probabilities: np.ndarray) -> np.ndarray:
        """`labels`, as places in the classes."""
        return served_labels(probabilities, *self._labelling)

    def sureness(self, probabilities: np.ndarray) -> np.ndarray:
        """How clear each served label is, up to 1, once class weights and the cut count."""
        return sureness(probabilities, *self._labelling)

    @property
    def nbytes(self) -> int:
        """The memory that it holds beside its bundle and its graph."""
        return self._inference.nbytes

    def evaluate(self, part: Part = "test") -> Metrics:
        """The metrics of the served predictions on one part of the split; none if it is empty."""
        return score(*self.outcomes(part), self.graph.classes, None, *self._labelling)

    def diagnose(self, part: Part = "test") -> Diagnostics:
        """The confusion matrix and the curves behind `evaluate`."""
        return diagnose(*self.outcomes(part), self.graph.classes, *self._labelling)

    def outcomes(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """The log-probabilities of a part's nodes, and their true classes."""
        if part not in self._outcomes_by_part:
            inference, rows = self._inference_for(part)
            none = np.zeros((0, len(self.graph.classes)))
            scores = self._scores(inference, rows).numpy() if len(rows) else none
            self._outcomes_by_part[part] = scores, inference.loader.graph.y[rows]
        return self._outcomes_by_part[part]

    def quality(
        self, part: Part = "test", nodes: int | None = 2000, ground_truth: bool = True
    ) -> Quality:
        """How good the explanations are, on a fixed sample of at most `nodes` for each measure.

        The measures need no labels, so where the part is empty they are taken on any nodes.
        """
        inference, rows = self._sample_for(part)
        inference = self._on_device(inference)
        known = quality.with_ground_truth(inference.loader.graph, rows)
        collapsed = self.verdict is not None and self.verdict.finding == "collapsed"
        health, faithfulness = quality.health_and_faithfulness(inference, rows, nodes, collapsed)
        return Quality(
            part=part,
            verdict=self.verdict,
            scorer=health,
            faithfulness=faithfulness,
            edge_auc=quality.edge_auc(inference, quality.sample_nodes(inference, known, nodes))
            if ground_truth
            else None,
        )

    def validate(self) -> Metrics:
        """The metrics that a search may use: of validation nodes, without ground-truth edges."""
        report = self.quality("val", VALIDATION_NODES, ground_truth=False)
        return self.evaluate("val") | report.metrics()

    @cached_property
    def verdict(self) -> Verdict | None:
        """What the validation nodes showed of its explanations; None if it uses no edges."""
        if self.bundle.verdict is not None or not self._method.uses_edges:
            return self.bundle.verdict
        # A bundle of format 1 holds none. The same nodes give it the same one each time.
        (inference, val), split = self._inference_for("val"), self.bundle.split
        if self.bundle.origin is None:
            split = as_of("val", self._stored, self.bundle.spec.split, split)[1]
        inference = self._on_device(inference)
        return judge(inference, val, edges_matter(inference, rows_in(split, "train"), val))

    def _scores(self, inference: Inference, rows: np.ndarray) -> Tensor:
        """Log-probabilities, computed on the device and returned on the CPU."""
        return self._on_device(inference).predict(rows).cpu()

    def _on_device(self, inference: Inference) -> Inference:
        """The same inference on `device`. Every other one in this class is on the CPU."""
        if is_cpu(self.device):
            return inference
        served = self._served_on_device
        if inference is self._inference:
            return served
        projections = served.loader.projections  # which a loader of other features ignores
        loader = replace(inference.loader, device=self.device, projections=projections)
        return Inference(served.method, loader)

    @cached_property
    def _served_on_device(self) -> Inference:
        loader = replace(self._inference.loader, device=self.device).projecting(KEPT_NUMBERS)
        return Inference(self._make_method(self.device), loader)

    def _make_method(self, device: Device) -> Method:
        bundle = self.bundle
        weights = {
            name: weight.to(device, torch.float64 if weight.is_floating_point() else weight.dtype)
            for name, weight in bundle.weights.items()
        }
        with torch.device("meta"):  # draws no random numbers, so a running fit is undisturbed
            method = make_method(bundle.spec, self.graph, bundle.edge_transform)
        method.load_state_dict(weights, assign=True)
        method.encoder.temperature = bundle.temperature
        method.encoder.offsets = torch.tensor(bundle.offsets or 0.0, dtype=torch.float64).to(device)
        method.encoder.label_weights, method.encoder.cut = self._labelling
        return method.eval().requires_grad_(False)

    def _sample_for(self, part: Part) -> tuple[Inference, np.ndarray]:
        inference, rows = self._inference_for(part)
        return (inference, rows) if len(rows) else (self._inference, self.candidates)

    def _inference_for(self, part: Part) -> tuple[Inference, np.ndarray]:
        """The served model, but without the part's labels, or what a time split puts after it."""
        if part not in PARTS:
            raise InputError("part", suggest(part, PARTS))
        bundle, inference = self.bundle, self._inference
        if bundle.origin is not None:
            known = np.concatenate([rows_in(bundle.split, other) for other in KNOWN_FOR[part]])
            return self._knowing(known), rows_in(bundle.split, part)
        graph, split = as_of(part, self._stored, bundle.spec.split, bundle.split)
        if graph is not self._stored:
            loader = self._loader(featurised(graph, bundle.transform), rows_in(split, "train"))
            inference = Inference(inference.method, loader)
        return inference, rows_in(split, part)

    def _knowing(self, known: np.ndarray) -> Inference:
        loader = self._inference.loader
        if loader.known_labels is None:
            return self._inference
        labels = np.full_like(loader.known_labels, UNLABELLED)
        labels[known] = self.graph.y[known]
        return Inference(self._method, replace(loader, known_labels=labels))

    def _loader(self, graph: Graph, known: np.ndarray) -> Loader:
        spec, edges = self.bundle.spec, self.bundle.edge_transform
        return make_loader(spec, graph, dtype=torch.float64, edges=edges, known=known)

    def _part(self, row: int) -> Part | None:
        split = self.bundle.split
        part = split.item(row) if row < len(split) else NO_PART
        return None if part == NO_PART else PARTS[part]


def _unmatched_ids(bundle: Bundle, graph: Graph) -> list[str]:
    """Why an applied model's test nodes could include some that it has learnt from."""
    assert bundle.origin is not None
    if bundle.fingerprint == bundle.origin.fingerprint or not len(rows_in(bundle.split, "test")):
        return []
    if graph.ids is None or not bundle.origin.has_ids:
        cause = "Nodes without ids are matched by their row numbers. If rows have moved"
    elif not len(rows_in(bundle.split, "train")):
        cause = (
            "No labelled node has the id of a node that the model trained on, such as "
            f"{bundle.origin.learnt.train[0]!r}. If ids are now written in another way"
        )
    else:
        return []
    return [f"{cause}, the metrics count nodes that the model has learnt from."]
