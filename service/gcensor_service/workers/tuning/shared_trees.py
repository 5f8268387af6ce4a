"""The `trees` baseline, fitted by a job's first fit on each split and read by the others."""

import io

import numpy as np

from gcensor_core import Bundle, Graph
from gcensor_core.training.trees import tree_scores, trees_key
from gcensor_service.storage.storage import scratch_key, storage_at
from gcensor_service.workers.tuning.messages import FitContext


def shared_tree_scores(context: FitContext, bundle: Bundle, graph: Graph) -> np.ndarray:
    """Fits that end at the same moment may each fit the trees, which takes no longer than waiting.

    All of them then report the scores that were stored first.
    """
    store = storage_at(context.storage).store
    key = f"{scratch_key(context.origin)}/trees/{trees_key(bundle, graph)}.npy"
    if not store.exists(key):
        np.save(content := io.BytesIO(), tree_scores(bundle, graph), allow_pickle=False)
        store.write_once(key, content.getvalue())
    return np.load(io.BytesIO(store.read(key) or b""), allow_pickle=False)
