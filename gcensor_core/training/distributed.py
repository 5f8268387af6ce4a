"""The processes that share one fit, through DistributedDataParallel.

They divide every batch, so a fit takes the same steps on the same batches as in one process.
Each validates in full, and follows the leader's figures, so that all stop in the same epoch.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gcensor_core.ego.batch import Loader
from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.methods.base import Loss, Method

Step = Callable[[Loader, np.ndarray, np.random.Generator], Loss]
Value = TypeVar("Value")


@dataclass(frozen=True)
class WorkerGroup:
    rank: int = 0
    size: int = 1
    group: Any = None  # for tensors; None for the default group

    @classmethod
    def joined(cls, nccl: bool = False) -> Self:
        """The members of torch's default process group, which must use gloo."""
        group = dist.new_group(backend="nccl") if all(_gathered(nccl)) else None
        return cls(dist.get_rank(), dist.get_world_size(), group)

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def broadcast(self, value: Value) -> Value:
        """Every worker gets the leader's `value`."""
        box = [value]
        if self.size > 1:
            dist.broadcast_object_list(box)
        return box[0]

    def stepper(self, method: Method) -> Step:
        """`method.step` on this member's share of a batch, with the whole batch's gradient."""
        if self.size == 1:
            return method.step
        inner = _Stepping(method)
        shared = DistributedDataParallel(
            inner, process_group=self.group, find_unused_parameters=True, forward_sync_buffers=False
        )

        def step(loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
            mine, own_rng = egos[self.rank :: self.size], rng.spawn(self.size)[self.rank]
            # Without a share, it must still join the others, with a gradient of 0.
            total = shared(loader, mine if len(mine) else egos[:1], own_rng)
            return replace(inner.loss, total=total * (len(mine) * self.size / len(egos)))

        return step

    def end_epoch(self, method: Method, curves: Metrics) -> Metrics:
        """Give all the leader's buffers, such as batch norm's, and the mean of their curves."""
        if self.size == 1:
            return curves
        kept = method.state_dict().keys()
        for name, buffer in method.named_buffers():
            if name in kept:
                dist.broadcast(buffer, 0, self.group)
        each = _gathered(curves)
        return {name: float(np.mean([c[name] for c in each if name in c])) for name in each[0]}

    def lost_peer(self, error: Exception) -> bool:
        """Whether `error` only shows that another member has died or failed."""
        return self.size > 1 and (isinstance(error, dist.DistError) or "gloo" in str(error))


SINGLE_WORKER = WorkerGroup()


class _Stepping(nn.Module):
    """DistributedDataParallel watches `forward` alone."""

    loss: Loss

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def forward(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Tensor:
        self.loss = self.method.step(loader, egos, rng)
        return self.loss.total


def _gathered(value: Value) -> list[Value]:
    values = [value] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values
