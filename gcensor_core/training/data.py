"""What a spec means for one graph: the split, features and class weights that a fit works with."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.errors import InputError, suggest
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import SplitConfig, check_split, make_split, settle_split
from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.metrics import class_of
from gcensor_core.inference.inputs import featurised
from gcensor_core.sources.catalog import BUILT_IN
from gcensor_core.spec.model import make_loader
from gcensor_core.spec.spec import Spec

OWN_DATA_SHARES = {"train": 0.6, "val": 0.2}  # the papers' 10/10/80 would waste a user's labels


@dataclass(frozen=True)
class TrainingData:
    spec: Spec  # of one fit: one seed, its split filled in, and no grid or search
    split: np.ndarray  # of the whole graph
    transform: FeatureTransform | None
    class_weights: Tensor | None
    loader: Loader
    train: np.ndarray  # rows of its graph
    val_loader: Loader  # `loader` itself, except under a time split
    val: np.ndarray

    @property
    def val_y(self) -> np.ndarray:
        return self.val_loader.graph.y[self.val]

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
    config = checked_split(spec, graph)
    split = make_split(config, graph, spec.seeds[0])
    spec = spec.model_copy(
        update={"split": config, "grid": {}, "search": None, "seeds": spec.seeds[:1]}
    )
    (seen, train), (later, val) = (as_of(part, graph, config, split) for part in ("train", "val"))
    transform = None if graph.table is None else FeatureTransform.fit(seen, train)
    loader = val_loader = make_loader(spec, featurised(seen, transform), device)
    if later is not seen:
        val_loader = make_loader(spec, featurised(later, transform), device)
    weights = _class_weights(spec, graph.classes, seen.y[train], device)
    return TrainingData(spec, split, transform, weights, loader, train, val_loader, val)


def checked_split(spec: Spec, graph: Graph) -> SplitConfig:
    """The split's full settings, if the spec suits the graph."""
    if len(graph.classes) < 2:
        raise InputError("dataset", "It has only one class. Training needs labels of two or more.")
    weights = spec.train.class_weights
    for label in weights if isinstance(weights, dict) else ():
        require_class("train.class_weights", label, graph)
    require_class("train.monitor", class_of(spec.train.monitor), graph)

    config = spec.split or SplitConfig(kind="random" if graph.split is None else "given")
    if spec.dataset not in BUILT_IN and not config.model_fields_set & OWN_DATA_SHARES.keys():
        config = config.model_copy(update=OWN_DATA_SHARES)
    if config.kind == "time" and spec.method.transductive:
        raise InputError(
            "split.kind",
            f"{spec.method.name} cannot score nodes that it was not trained on, and a time split "
            "hides the later ones. Use another kind or another method.",
        )
    config = settle_split(config, graph, spec.seeds)
    check_split(config, graph, spec.seeds[0])
    return config


def require_class(field: str, label: str | None, graph: Graph) -> None:
    if label is not None and label not in graph.classes:
        raise InputError(field, f"There is no class {label!r}. {suggest(label, graph.classes)}")


def _class_weights(
    spec: Spec, classes: tuple[str, ...], y: np.ndarray, device: torch.device
) -> Tensor | None:
    """[classes], with a mean of 1 over the training labels `y`, so that the loss keeps its size."""
    stated = spec.train.class_weights
    if stated is None:
        return None
    if isinstance(stated, dict):
        weights = np.array([stated.get(label, 1.0) for label in classes])
    else:
        weights = 1 / np.maximum(np.bincount(y, minlength=len(classes)), 1)
    return torch.tensor(weights / weights[y].mean(), dtype=torch.float32, device=device)
