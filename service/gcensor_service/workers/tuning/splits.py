"""Giving every node the same cluster split, which floating point on unlike CPUs would not."""

from gcensor_core import Graph, Spec
from gcensor_core.base.files import staged
from gcensor_core.data.algorithms.clusters import cache_file, smaller_cluster
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores.folder import disk_errors


def share_split(spec: Spec, graph: Graph, storage: Storage) -> None:
    """Leave in this node's cache the clusters that the first node to finish has stored."""
    if spec.split is None or spec.split.kind != "cluster":
        return
    seed = spec.seeds[0] if spec.split.seed == "per_seed" else spec.split.seed
    path = cache_file(graph, seed)
    key = f"clusters/{path.name}"
    with disk_errors(path.parent):
        if not storage.store.exists(key):
            smaller_cluster(graph, seed)
            storage.store.write_once(key, path.read_bytes())
        with staged(path) as scratch:
            scratch.write_bytes(storage.store.read(key) or b"")
