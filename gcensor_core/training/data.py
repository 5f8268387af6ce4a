"""What a spec means for one graph: the split, features and class weights that a fit works with."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.arrays import ArrayScaling
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import make_split, rows_in
from gcensor_core.data.thinning import typical_unlabelled
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.metrics import CHEAP, Metrics, score
from gcensor_core.inference.inputs import featurised
from gcensor_core.spec.model import fit_edges, make_loader
from gcensor_core.spec.spec import Spec


@dataclass(frozen=True)
class TrainingData:
    spec: Spec  # of one fit: one seed, its split filled in, and no grid or search
    split: np.ndarray  # of the whole graph
    transform: FeatureTransform | None
    edge_transform: EdgeTransform | None
    class_weights: np.ndarray | None
    loader: Loader
    train: np.ndarray  # rows of its graph
    val_loader: Loader  # `loader` itself, except under a time split
    val: np.ndarray
    train_for_val: np.ndarray  # the training nodes, as rows of that loader's graph
    chosen: dict[str, Any] = field(default_factory=dict)  # those of `spec` that were left open

    @property
    def val_y(self) -> np.ndarray:
        return self.val_loader.graph.y[self.val]

    def under(self, spec: Spec) -> "TrainingData":
        """For a settled spec that differs only in its method, its encoder and its training."""
        sections = {name: getattr(spec, name) for name in ("method", "encoder", "train")}
        loader = val_loader = replace(self.loader, hops=spec.encoder.layers)
        if self.val_loader is not self.loader:
            val_loader = replace(self.val_loader, hops=spec.encoder.layers)
        spec = self.spec.model_copy(update=sections)
        return replace(self, spec=spec, loader=loader, val_loader=val_loader)

    def validate(self, log_probabilities: Tensor) -> Metrics:
        """An epoch's metrics on the validation nodes, as served but for the calibration."""
        scores, weights = log_probabilities.cpu().numpy(), self.class_weights
        if weights is not None:
            scores = log_softmax(scores - np.log(weights), 1)
        wanted = {*CHEAP, self.spec.train.monitor}
        return score(scores, self.val_y, self.loader.graph.classes, wanted, weights)

    @property
    def training_set(self) -> tuple[Loader, np.ndarray]:
        """What a method trains on: a graph with only the labels that it may read, and the egos."""
        graph, probing = self.loader.graph, self.spec.method.probing
        y = np.full_like(graph.y, UNLABELLED)
        if not probing:
            y[self.train] = graph.y[self.train]
        egos = np.arange(graph.num_nodes) if probing else self.train
        graph = replace(graph, y=y, causal_edges=None)
        config = self.spec.train
        limits = [n for n in (self.loader.fanout, config.step_fanout) if n is not None]
        fanout, mixed = min(limits, default=None), config.mixed_precision
        return replace(self.loader, graph=graph, fanout=fanout, mixed=mixed), egos


def prepare_data(spec: Spec, graph: Graph, device: torch.device) -> TrainingData:
    """`spec` is settled."""
    assert spec.split is not None
    split = make_split(spec.split, graph, spec.seeds[0])
    spec = spec.model_copy(update={"grid": {}, "search": None, "seeds": spec.seeds[:1]})
    seen, seen_split = as_of("train", graph, spec.split, split)
    later, later_split = as_of("val", graph, spec.split, split)
    train, val = rows_in(seen_split, "train"), rows_in(later_split, "val")
    if graph.num_edges and not seen.num_edges and spec.inputs.edges:
        raise InputError(
            "split.kind",
            "No edge is as early as the last training node. Give nodes and edges their times on "
            "one clock, raise split.train, or use another kind.",
        )
    transform, edges = None, fit_edges(spec, seen)
    if graph.table is not None:
        transform = FeatureTransform.fit(seen, train, not spec.inputs.edges, spec.inputs.scale)
    elif spec.inputs.scale:  # unlabelled nodes may be of other types, with columns of their own
        scaling = ArrayScaling.fit(
            seen.x, np.union1d(train, typical_unlabelled(seen.y, seen.node_types))
        )
        transform = FeatureTransform(arrays=scaling) if scaling else None

    def loader_of(graph: Graph, known: np.ndarray) -> Loader:
        return make_loader(spec, featurised(graph, transform), device, edges=edges, known=known)

    loader = loader_of(seen, train)
    known = rows_in(later_split, "train")
    val_loader = loader if later is seen else loader_of(later, known)
    weights = _class_weights(spec, graph.classes, seen.y[train])
    return TrainingData(
        spec, split, transform, edges, weights, loader, train, val_loader, val, known
    )


def _class_weights(spec: Spec, classes: tuple[str, ...], y: np.ndarray) -> np.ndarray | None:
    """[classes], with a mean of 1 over the training labels `y`, so that the loss keeps its size."""
    stated = spec.train.class_weights
    if stated is None:
        return None
    if isinstance(stated, dict):
        weights = np.array([stated.get(label, 1.0) for label in classes])
    else:  # a class without training nodes gets the least weight, or it would become the label
        counts = np.bincount(y, minlength=len(classes))
        weights = 1 / np.where(counts, counts, counts.max())
    return weights / weights[y].mean()
