"""From a model's name to a loaded predictor."""

import threading
from functools import lru_cache

from gcensor_core import Bundle, Graph, Predictor
from gcensor_service.registry import Registry
from gcensor_service.storage import Storage

LOADED_MODELS = 8


class Serving:
    def __init__(self, registry: Registry, storage: Storage) -> None:
        self._registry, self._storage = registry, storage
        self._loading = threading.Lock()
        self._graph = lru_cache(LOADED_MODELS)(Graph.load)
        self._predictor = lru_cache(LOADED_MODELS)(self._load)

    def predictor(self, model: str | None) -> tuple[str, Predictor]:
        """`name/version` and its predictor. The registry is asked each time, as aliases move."""
        version = self._registry.resolve(model)
        card = version.card
        with self._loading:
            return str(version), self._predictor(card.job, card.trial, card.fingerprint)

    def _load(self, job: str, trial: str, fingerprint: str) -> Predictor:
        bundle = Bundle.load(self._storage.bundle(job, trial))
        return Predictor(bundle, self._graph(self._storage.dataset(fingerprint)))
