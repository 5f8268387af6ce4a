"""One fit, from a spec and a graph to a bundle."""

from collections.abc import Callable
from dataclasses import replace

import torch

from gcensor_core.answers.verdict import Verdict
from gcensor_core.data.graph import Graph
from gcensor_core.evaluation.calibration import calibrate
from gcensor_core.explain.verdict import edges_matter, judge, to_explain
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels.devices import usable
from gcensor_core.methods.base import Method
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.deciding import check_decision, decide_after_fit
from gcensor_core.spec.spec import Spec
from gcensor_core.training.checkpoint import Checkpoint
from gcensor_core.training.data import TrainingData, prepare_data
from gcensor_core.training.distributed import SINGLE_WORKER, WorkerGroup
from gcensor_core.training.loop import Epoch, train
from gcensor_core.training.race import race
from gcensor_core.training.settling import settle


def fit(
    spec: Spec,
    graph: Graph,
    on_epoch: Callable[[Epoch], object] | None = None,
    resume: Checkpoint | None = None,
    *,
    device: torch.device | str = "cpu",
    workers: WorkerGroup = SINGLE_WORKER,
) -> Bundle:
    """Train with the spec's first seed, and keep the epoch that validates best.

    Under `linear_probe` no label may choose the encoder, so every epoch runs and the last is kept.
    Settings that the spec leaves open are chosen, by rules and perhaps by short trial fits.
    `grid` and `search` are left to the service. No test label is trained on. To stop early, raise
    from `on_epoch`. On a CPU, the same spec, graph and thread count give the same weights, resumed
    or not.
    """
    device = usable(device)
    check_decision(spec.decision, graph)
    settled, chosen = settle(spec, graph, earlier=resume.settings if resume else None)
    data = prepare_data(settled, graph, device)
    if resume is None and (winner := workers.broadcast(race(spec, graph, data))):
        settled, chosen = settle(spec, graph, earlier=winner)
        data = data.under(settled)
    method, progress = train(replace(data, chosen=chosen), graph, on_epoch, resume, workers)

    inference = Inference(method, data.val_loader)
    scores = inference.predict(data.val).cpu().numpy()
    temperature, offsets = calibrate(scores, data.val_y, data.class_weights)
    label_weights = () if data.class_weights is None else tuple(data.class_weights.tolist())
    encoder = method.encoder
    encoder.temperature, encoder.label_weights = temperature, label_weights or None
    encoder.offsets = torch.tensor(offsets, device=device)
    verdict = _finish(method, inference, data)
    bundle = Bundle(
        spec=data.spec,
        fingerprint=graph.fingerprint,
        classes=graph.classes,
        progress=progress,
        temperature=temperature,
        transform=data.transform,
        weights={k: v.to("cpu", copy=True) for k, v in method.state_dict().items()},
        split=data.split,
        offsets=offsets,
        label_weights=label_weights,
        chosen=chosen,
        edge_transform=data.edge_transform,
        verdict=verdict,
    )
    return decide_after_fit(bundle, graph, device)


def _finish(method: Method, inference: Inference, data: TrainingData) -> Verdict | None:
    """Let the method place its positive view, and then judge the explanations."""
    if not method.uses_edges:
        return None
    val = data.val
    matter = edges_matter(inference, data.train_for_val, val)
    method.finish(inference, to_explain(inference, val, 1), matter)
    return judge(inference, val, matter)
