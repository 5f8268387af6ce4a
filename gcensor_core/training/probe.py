"""The `linear_probe` protocol's last step: a logistic regression on frozen embeddings."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gcensor_core.evaluation.metrics import merit
from gcensor_core.inference.inference import Inference
from gcensor_core.methods.base import Method
from gcensor_core.training.data import TrainingData

PENALTIES = (1e-2, 1e-3, 1e-4, 1e-5)  # L2, on centred embeddings of mean squared length 1


def fit_probe(method: Method, data: TrainingData) -> None:
    """Set the classifier from the training labels, with the penalty that validates best."""
    model, graph, monitor = method.encoder, data.loader.graph, data.spec.train.monitor
    train, val = (
        model.readout(Inference(method, loader).embed(rows))
        for loader, rows in ((data.loader, data.train), (data.val_loader, data.val))
    )
    centre = train.mean(0)
    scale = (train - centre).square().sum(1).mean().sqrt().clamp(min=1e-6)
    x, y = (train - centre) / scale, torch.tensor(graph.y[data.train], device=train.device)

    weight, bias = torch.zeros_like(model.classify.weight), torch.zeros_like(model.classify.bias)
    candidates = []
    for penalty in PENALTIES:  # each starts from the last
        weight, bias = _regress(x, y, method.class_weights, penalty, weight, bias)
        plain = {"weight": weight / scale, "bias": bias - weight @ centre / scale}
        metrics = data.validate(F.linear(val, **plain).log_softmax(1))
        candidates.append((np.nan_to_num(merit(metrics, monitor)).tolist(), plain))
    model.classify.load_state_dict(max(candidates, key=lambda pair: pair[0])[1])


def _regress(
    x: Tensor, y: Tensor, class_weights: Tensor | None, penalty: float, *start: Tensor
) -> tuple[Tensor, Tensor]:
    weight, bias = (tensor.clone().requires_grad_() for tensor in start)
    solver = torch.optim.LBFGS(
        [weight, bias],
        max_iter=100,
        tolerance_grad=1e-4,
        history_size=10,
        line_search_fn="strong_wolfe",
    )

    def objective() -> Tensor:
        solver.zero_grad()
        loss = F.cross_entropy(F.linear(x, weight, bias), y, class_weights)
        loss = loss + penalty / 2 * weight.square().sum()
        loss.backward()
        return loss.detach()

    if x.isfinite().all():  # else training has diverged, which the caller reports
        solver.step(objective)
    return weight.detach(), bias.detach()
