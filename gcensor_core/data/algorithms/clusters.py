"""The two sides of the out-of-distribution split (G-CENSOR, section 5.3), cached on disk."""

import hashlib
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from gcensor_core.base.files import staged
from gcensor_core.base.folders import Folders
from gcensor_core.data.graph import Graph

VERSION = 1  # raise it with any change to the file's format, the embedding or the clustering
RESTARTS = 10


def smaller_cluster(graph: Graph, seed: int) -> np.ndarray:
    """[nodes] flags for the smaller of two k-means clusters of a node2vec embedding.

    Only the edges count. Processes that share `cache_dir` compute it once and so agree on it,
    which floating point alone would not ensure. Without a usable cache it is computed each time.
    """
    path = cache_file(graph, seed)
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # read-only, or a file system without locks
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock")))
        smaller = _read(path, graph.num_nodes)
        if smaller is None:
            smaller = _two_means(graph, seed)
            with suppress(OSError), staged(path) as scratch:
                scratch.write_bytes(_encode(smaller))
    return smaller


def cache_file(graph: Graph, seed: int) -> Path:
    return Folders().cache_dir / "clusters" / f"{_key(graph, seed)}.bits"


def _two_means(graph: Graph, seed: int) -> np.ndarray:
    # Imported late: every spec imports this module, and few need these.
    from sklearn.cluster import KMeans

    from gcensor_core.data.algorithms.skipgram import node2vec_embedding

    means = KMeans(2, n_init=RESTARTS, random_state=seed % 2**32)
    cluster = means.fit_predict(node2vec_embedding(graph, seed))
    apart = cluster != cluster[0]  # so that a tie does not depend on how the two are numbered
    return apart if 2 * apart.sum() <= len(apart) else ~apart


def _key(graph: Graph, seed: int) -> str:
    digest = hashlib.sha256(f"{graph.num_nodes} nodes, seed {seed}.".encode())
    for array in (graph.indptr, graph.indices):
        digest.update(np.ascontiguousarray(array).data)
    return f"v{VERSION}-{digest.hexdigest()[:32]}"


def _encode(flags: np.ndarray) -> bytes:
    """One bit for each node, then the SHA-256 of those bytes."""
    bits = np.packbits(flags).tobytes()
    return bits + hashlib.sha256(bits).digest()


def _read(path: Path, count: int) -> np.ndarray | None:
    """None if the file is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    flags = np.unpackbits(np.frombuffer(stored, np.uint8))[:count].astype(bool)
    return flags if len(flags) == count and _encode(flags) == stored else None
