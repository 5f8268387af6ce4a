"""What a Ray worker runs for a batch job. It keeps the model loaded from one chunk to the next."""

from functools import lru_cache

import pyarrow as pa

import gcensor_core
from gcensor_service.batch.order import Order
from gcensor_service.batch.table import score_rows
from gcensor_service.storage import Storage


def score_chunk(storage: Storage, order: Order, rows: range) -> pa.Table:
    return score_rows(_predictor(storage, order), rows, order.request)


@lru_cache(maxsize=1)
def _predictor(storage: Storage, order: Order) -> "gcensor_core.Predictor":
    """Only here is torch imported, so the driver starts without it."""
    bundle = gcensor_core.Bundle.load(storage.bundle(order.job, order.trial))
    graph = gcensor_core.Graph.load(storage.dataset(order.fingerprint))
    return gcensor_core.Predictor(bundle, graph)
