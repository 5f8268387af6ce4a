"""AdamW for models so small that the bookkeeping of torch's optimiser class would show."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import torch
from torch import Tensor

STATE = "exp_avg", "exp_avg_sq", "step"


class AdamW:
    """`torch.optim.AdamW(fused=True)`, with the same arithmetic and the same saved state.

    That class imports torch's compiler, which takes as long as a small fit, and its checks on
    each step take longer than the update. pyproject.toml pins torch's version.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        self.parameters, self.lr, self.weight_decay = list(parameters), lr, weight_decay
        self._state: dict[int, dict[str, Tensor]] = {}  # for each parameter that had a gradient
        self._hooks: list[Callable[[], object]] = []

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        grads = {i: p.grad for i, p in enumerate(self.parameters) if p.grad is not None}
        if not grads:
            return
        for index in sorted(grads.keys() - self._state.keys()):
            zeros = torch.zeros_like(self.parameters[index])
            steps = zeros.new_zeros((), dtype=torch.float32)
            self._state[index] = dict(zip(STATE, (zeros, zeros.clone(), steps), strict=True))
        means, squares, counts = ([self._state[i][name] for i in grads] for name in STATE)
        torch._foreach_add_(counts, 1)
        torch._fused_adamw_(
            [self.parameters[index] for index in grads],
            list(grads.values()),
            means,
            squares,
            [],
            counts,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for hook in self._hooks:
            hook()

    def register_step_post_hook(self, hook: Callable[[], object]) -> None:
        self._hooks.append(hook)

    def state_dict(self) -> dict[str, Any]:
        return {"state": self._state}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._state = {
            index: {name: value.to(self.parameters[index].device) for name, value in state.items()}
            for index, state in state_dict["state"].items()
        }


Optimiser: TypeAlias = AdamW | torch.optim.Optimizer
