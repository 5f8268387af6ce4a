"""Short trial fits that decide whether a gate suits a graph. They use no test node."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from gcensor_core.base.errors import DivergedError
from gcensor_core.data.graph import Graph
from gcensor_core.explain.quality import at_most
from gcensor_core.explain.verdict import CLEAR, calibrated_losses, standard_error
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.inputs import has_own_features
from gcensor_core.methods.gcensor.config import GcensorConfig
from gcensor_core.methods.gcensor.gate import GateScoring
from gcensor_core.spec.spec import Spec
from gcensor_core.training.choosing import is_wide
from gcensor_core.training.data import TrainingData
from gcensor_core.training.loop import train
from gcensor_core.training.settling import settle

LEAST_TRAIN, LEAST_VAL = 200, 50  # nodes, without which a gate is neither learnt nor judged
MOST_TRAIN, MOST_VAL, MOST_SCORED = 4000, 600, 200
STEPS = 500  # of each trial fit
MOST_EDGES = 200  # in a typical ego-graph, for a gate of several hops
UNSURE, MOST_UNSURE = (0.15, 0.85), 0.25  # probabilities; and their share of the own edges
TOLERANCE = 0.1  # of what the edges are worth, which a gate may lose for its exact explanations


class Entry(NamedTuple):
    settings: dict[str, Any]
    losses: np.ndarray  # [validation nodes]
    worth: float  # of the edges: the fall in the mean loss from that without them


def race(stated: Spec, graph: Graph, data: TrainingData) -> dict[str, Any]:
    """The settings of the gate that wins, or none. `data` is for `stated`, once it is settled."""
    if not isinstance(method := stated.method, GcensorConfig) or not _can_race(method, data):
        return {}
    data = replace(data, train=at_most(data.train, MOST_TRAIN), val=at_most(data.val, MOST_VAL))
    best = None
    for layers in _depths(stated, method, data):
        settings = {"method.scorer": "gate", "encoder.layers": layers}
        entry = _try_gate(data.under(settle(stated, graph, earlier=settings)[0]), graph, settings)
        if entry and (best is None or _exceeds(best.losses - entry.losses, 2)):
            best = entry
    if best is None:
        return {}
    if method.scorer != "gate":
        scores = _trial(data, graph).predict(data.val).cpu().numpy()
        ungated = calibrated_losses(scores, data.val_y).mean()
        if best.losses.mean() > ungated + TOLERANCE * best.worth:
            return {}
    return best.settings


def _can_race(stated: GcensorConfig, data: TrainingData) -> bool:
    """Whether anything is left to choose, and there are labels enough to choose it by."""
    spec = data.spec
    assert isinstance(spec.method, GcensorConfig)
    is_open = stated.model_fields_set <= {"name", "protocol"} and spec.method.scorer == "effect"
    return (
        (is_open or spec.method.scorer == "gate")
        and (spec.inputs.edges or spec.inputs.labels)
        and len(data.train) >= LEAST_TRAIN
        and len(data.val) >= LEAST_VAL
        and not is_wide(data.loader.graph.num_features, len(data.train))
        and (spec.method.scorer == "gate" or _has_columns(data))
    )


def _has_columns(data: TrainingData) -> bool:
    """Whether a gate has more to tell edges apart by than their direction and degrees."""
    edges = data.edge_transform
    typed = edges is not None and (edges.width > 0 or edges.relations > 1 + edges.directed)
    return typed or has_own_features(data.loader.graph, data.transform)


def _depths(stated: Spec, method: GcensorConfig, data: TrainingData) -> list[int]:
    small = data.loader.edge_counts(at_most(data.train, MOST_SCORED)).mean() <= MOST_EDGES
    if "layers" not in stated.encoder.model_fields_set:
        return [1, 2] if small else [1]
    layers = stated.encoder.layers
    return [layers] if method.scorer != "gate" and (small or layers == 1) else []


def _try_gate(data: TrainingData, graph: Graph, settings: dict[str, Any]) -> Entry | None:
    """None unless the gate has made up its mind, and the edges that it keeps are of use."""
    try:
        inference = _trial(data, graph)
    except DivergedError:
        return None
    gate = inference.method
    assert isinstance(gate, GateScoring)
    with torch.no_grad():
        graphs = inference.ego_graphs(at_most(data.val, MOST_SCORED))
        own = np.hstack([gate.openness(edges)[edges.hop == 1] for edges in graphs])
    if ((UNSURE[0] < own) & (own < UNSURE[1])).sum() > MOST_UNSURE * len(own):
        return None
    alone, losses = (
        calibrated_losses(predict(data.val).cpu().numpy(), data.val_y)
        for predict in (inference.predict_without_edges, inference.predict)
    )
    gain = alone - losses
    return Entry(settings, losses, gain.mean()) if _exceeds(gain, CLEAR) else None


def _trial(data: TrainingData, graph: Graph) -> Inference:
    config = data.spec.train
    epochs = min(config.epochs, math.ceil(STEPS * config.batch_size / len(data.train)))
    short = config.model_copy(update={"epochs": epochs, "monitor": "loss"})
    data = replace(data, spec=data.spec.model_copy(update={"train": short}))
    return Inference(train(data, graph)[0], data.val_loader)


def _exceeds(differences: np.ndarray, standard_errors: float) -> bool:
    return bool(differences.mean() > standard_errors * standard_error(differences))
