"""AdamW without `torch.optim.Optimizer`, whose constructor imports the compiler, for seconds."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    """The steps and the state of `torch.optim.AdamW(fused=True)`."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        self._parameters, self._lr, self._weight_decay = list(parameters), lr, weight_decay
        self._state: dict[int, dict[str, Tensor]] = {}

    def zero_grad(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        moved = {i: p for i, p in enumerate(self._parameters) if p.grad is not None}
        for index in moved.keys() - self._state.keys():
            self._state[index] = {
                "step": moved[index].new_zeros((), dtype=torch.float32),
                "exp_avg": torch.zeros_like(moved[index]),
                "exp_avg_sq": torch.zeros_like(moved[index]),
            }
        states = [self._state[index] for index in moved]
        adamw(
            params=list(moved.values()),
            grads=[p.grad for p in self._parameters if p.grad is not None],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._lr,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )

    def state_dict(self) -> dict[str, Any]:
        return {"state": self._state}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self._state = {
            index: {name: value.to(self._parameters[index].device) for name, value in state.items()}
            for index, state in saved["state"].items()
        }


Optimiser = AdamW | torch.optim.Optimizer
