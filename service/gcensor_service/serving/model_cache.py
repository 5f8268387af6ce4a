"""Loaded models, of which the least recently used leave when they take too much memory."""

import asyncio
import threading
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import scipy.sparse as sp

from gcensor_core import Bundle, Graph, Predictor
from gcensor_service.base.background import in_background
from gcensor_service.base.errors import StorageError
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Card

LOADS_AT_ONCE = 4
BYTES_PER_ID = 150  # a string, and its place in a tuple and in a dictionary

Key = tuple[str, str]  # the job and the trial


@dataclass(frozen=True)
class Loaded:
    predictor: Predictor
    own_bytes: int
    graph_bytes: int  # shared by the models of one dataset


class ModelCache:
    """Lives on the event loop, and loads on other threads. The last model used always stays."""

    def __init__(self, storage: Storage, most_bytes: int) -> None:
        self._storage, self.most_bytes = storage, most_bytes
        self._loaded = OrderedDict[Key, Loaded]()
        self._loading: dict[Key, asyncio.Future[Loaded]] = {}
        self._graphs = WeakValueDictionary[str, Graph]()
        self._turns = threading.Semaphore(LOADS_AT_ONCE)
        self.bytes = self.hits = self.loads = self.evictions = 0

    def __len__(self) -> int:
        return len(self._loaded)

    async def get(self, card: Card) -> Predictor:
        key = card.job, card.trial
        if key in self._loaded:
            self.hits += 1
            self._loaded.move_to_end(key)
            return self._loaded[key].predictor
        if key not in self._loading:
            self._loading[key] = in_background(lambda: self._load(card))
            self._loading[key].add_done_callback(lambda done: self._keep(key, done))
        return (await asyncio.shield(self._loading[key])).predictor  # others may wait for it too

    async def drop_deleted(self) -> None:
        """Unload each model whose bundle is no longer in the storage."""
        keys, stored = list(self._loaded), self._storage.has_bundle
        deleted = await in_background(lambda: [key for key in keys if not stored(*key)])
        for key in deleted:
            self._loaded.pop(key, None)
        self.bytes = self._measure()

    def _load(self, card: Card) -> Loaded:
        with self._turns:
            # A replica that cannot reach MLflow goes by the versions that it last saw there.
            if not self._storage.has_bundle(card.job, card.trial):
                cure = "If it was not deleted, restore the storage from a backup."
                raise StorageError(f"This version's files are not in the storage. {cure}")
            bundle = Bundle.load(self._storage.bundle(card.job, card.trial))
            folder = self._storage.dataset(card.fingerprint)
            graph = self._graphs.get(card.fingerprint) or Graph.load(folder)
            graph = self._graphs.setdefault(card.fingerprint, graph)
            predictor = Predictor(bundle, graph)
            predictor.warm_up()
            return Loaded(predictor, _own_bytes(predictor), _graph_bytes(graph, folder))

    def _keep(self, key: Key, load: asyncio.Future[Loaded]) -> None:
        del self._loading[key]
        if load.cancelled() or load.exception():
            return
        self._loaded[key] = load.result()
        self.loads += 1
        while self._measure() > self.most_bytes and len(self) > 1:
            self._loaded.popitem(last=False)
            self.evictions += 1
        self.bytes = self._measure()

    def _measure(self) -> int:
        models = self._loaded.values()
        graphs = {model.predictor.bundle.fingerprint: model.graph_bytes for model in models}
        return sum(model.own_bytes for model in models) + sum(graphs.values())


def _own_bytes(predictor: Predictor) -> int:
    bundle, graph = predictor.bundle, predictor.graph
    weights = sum(weight.nbytes for weight in bundle.weights.values())
    x = graph.x
    arrays = [x.data, x.indices, x.indptr] if isinstance(x, sp.csr_array) else [x]
    features = sum(array.nbytes for array in arrays) if bundle.transform else 0
    return predictor.nbytes + weights + features + bundle.split.nbytes


def _graph_bytes(graph: Graph, folder: Path) -> int:
    """Its files are memory-mapped, and count as if all had been read."""
    files = sum(file.stat().st_size for file in folder.iterdir())
    return files + BYTES_PER_ID * (len(graph.ids) if isinstance(graph.ids, tuple) else 0)
