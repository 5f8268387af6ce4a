"""What one fit costs."""

import statistics
from collections.abc import Callable, Sequence

import torch

from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import make_split
from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.serving.bundle import Bundle
from gcensor_core.spec.resources import Failure
from gcensor_core.spec.spec import Spec
from gcensor_core.training.allocator import release_memory, reusing_memory
from gcensor_core.training.checkpoint import Checkpoint
from gcensor_core.training.distributed import SINGLE_WORKER, WorkerGroup
from gcensor_core.training.fitting import fit
from gcensor_core.training.limits import GB, Watch
from gcensor_core.training.loop import Epoch


def measured_fit(
    spec: Spec,
    graph: Graph,
    on_epoch: Callable[[Epoch], object],
    on_breach: Callable[[Failure], object],
    resume: Checkpoint | None = None,
    device: str = "cpu",
    earlier: Sequence[float] = (),
    workers: WorkerGroup = SINGLE_WORKER,
) -> tuple[Bundle, Metrics]:
    """`fit` under the limits of `spec.resources`, and its cost.

    It tunes the process's allocator, so it is for processes that gcensor owns.
    `earlier` are the seconds of the epochs before `resume`.
    """
    if spec.split is not None:  # a cached split is not charged to the fit that first needs it
        make_split(spec.split, graph, spec.seeds[0])
    release_memory()
    if on_gpu := device.startswith("cuda"):
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)
    seconds = list(earlier)

    def timed(epoch: Epoch) -> None:
        seconds.append(epoch.curves["seconds"])
        on_epoch(epoch)

    # A probe steps on the whole graph, and keeping blocks that large would double its memory.
    allocator = reusing_memory(large=not spec.method.probing)
    with allocator, Watch(spec.resources, on_breach, sum(earlier)) as watch:
        bundle = fit(spec, graph, timed, resume, device=device, workers=workers)
    cost = {"epochs": bundle.progress.epoch, "seconds": watch.seconds}
    if seconds:  # the median, because the first epoch also compiles
        cost["seconds_per_epoch"] = statistics.median(seconds)
    cost["peak_memory_gb"] = watch.peak_gb
    if on_gpu:
        cost["peak_gpu_memory_gb"] = torch.cuda.max_memory_allocated(device) / GB
    return bundle, cost
