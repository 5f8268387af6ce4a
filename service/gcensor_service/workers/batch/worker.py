"""What a Ray worker runs for a batch job. It keeps the model loaded from one chunk to the next."""

from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa

import gcensor_core
from gcensor_service.protocol.attempt import require_version
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.storage.storage import storage_at
from gcensor_service.workers.batch.table import score_rows


def score_chunks(
    version: str, url: str, plan: BatchPlan, chunks: list[range]
) -> Iterator[pa.Table | None]:
    """First None, by which the driver learns that the task has started, and then each chunk."""
    require_version(version)
    yield None
    for rows in chunks:
        yield score_rows(_predictor(url, plan), rows, plan.request)


@lru_cache(maxsize=1)
def _predictor(url: str, plan: BatchPlan) -> "gcensor_core.Predictor":
    """Only here is torch imported, so the driver can start without it."""
    import torch

    from gcensor_core.kernels.devices import device_for

    torch.set_num_threads(1)  # a task has one CPU
    storage, device = storage_at(url), device_for(plan.request.gpu)
    bundle = gcensor_core.Bundle.load(storage.bundle(plan.job, plan.trial))
    graph = gcensor_core.Graph.load(storage.dataset(plan.fingerprint))
    predictor = gcensor_core.Predictor(bundle, graph, device=device)
    predictor.keep_states()
    return predictor
