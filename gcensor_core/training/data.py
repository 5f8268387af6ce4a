"""What a spec means for one graph: the split, features and class weights that a fit works with."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor

from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.arrays import ArrayScaling
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import make_split
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.metrics import CHEAP, Metrics, score
from gcensor_core.inference.inputs import featurised
from gcensor_core.spec.model import make_loader
from gcensor_core.spec.spec import Spec


@dataclass(frozen=True)
class TrainingData:
    spec: Spec  # of one fit: one seed, its split filled in, and no grid or search
    split: np.ndarray  # of the whole graph
    transform: FeatureTransform | None
    class_weights: np.ndarray | None
    loader: Loader
    train: np.ndarray  # rows of its graph
    val_loader: Loader  # `loader` itself, except under a time split
    val: np.ndarray

    @property
    def val_y(self) -> np.ndarray:
        return self.val_loader.graph.y[self.val]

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
        return replace(self.loader, graph=graph, mixed=self.spec.train.mixed_precision), egos


def prepare_data(spec: Spec, graph: Graph, device: torch.device) -> TrainingData:
    """`spec` is settled."""
    assert spec.split is not None
    split = make_split(spec.split, graph, spec.seeds[0])
    spec = spec.model_copy(update={"grid": {}, "search": None, "seeds": spec.seeds[:1]})
    (seen, train), (later, val) = (as_of(p, graph, spec.split, split) for p in ("train", "val"))
    transform = None
    if graph.table is not None:
        transform = FeatureTransform.fit(seen, train)
    elif spec.inputs.scale and (scaling := ArrayScaling.fit(seen.x, train)):
        transform = FeatureTransform(arrays=scaling)
    loader = val_loader = make_loader(spec, featurised(seen, transform), device)
    if later is not seen:
        val_loader = make_loader(spec, featurised(later, transform), device)
    weights = _class_weights(spec, graph.classes, seen.y[train])
    return TrainingData(spec, split, transform, weights, loader, train, val_loader, val)


def _class_weights(spec: Spec, classes: tuple[str, ...], y: np.ndarray) -> np.ndarray | None:
    """[classes], with a mean of 1 over the training labels `y`, so that the loss keeps its size."""
    stated = spec.train.class_weights
    if stated is None:
        return None
    if isinstance(stated, dict):
        weights = np.array([stated.get(label, 1.0) for label in classes])
    else:
        weights = 1 / np.maximum(np.bincount(y, minlength=len(classes)), 1)
    return weights / weights[y].mean()
