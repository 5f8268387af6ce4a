"""Describing models: each version's card in MLflow, joined with what its files tell."""

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from gcensor_core.base.errors import GcensorError, InputError
from gcensor_core.base.files import MANIFEST
from gcensor_core.data.splits import rows_in
from gcensor_service.base.paging import Window
from gcensor_service.base.schemas import Details, Model, Models, ModelVersion, Params, Scorecard
from gcensor_service.serving.differences import differences, settings_of
from gcensor_service.storage.storage import Storage, details_key
from gcensor_service.tracking.registry import Card, Registry, require_card, served

REMEMBERED_VERSIONS = 1024


@dataclass(frozen=True)
class Facts:
    details: Details = field(default_factory=Details)
    settings: Params = field(default_factory=dict)
    test_nodes: int | None = None
    test_set: str | None = None


class Catalogue:
    def __init__(self, registry: Registry, storage: Storage) -> None:
        self._registry, self._storage = registry, storage
        self._remembered = lru_cache(REMEMBERED_VERSIONS)(self._read)  # a version never changes

    def page(self, window: Window) -> Models:
        names, models, unreadable = self._registry.names(), [], []
        for name in window.of(names):
            try:
                models.append(self.describe(name))
            except InputError as error:  # its card is damaged, or it was renamed just now
                unreadable.append(error.message)
        following = window.next_offset(len(names))
        return Models(models=models, unreadable=unreadable, next_offset=following)

    def describe(self, name: str) -> Model:
        versions = self._registry.versions_of(name)
        readable = [version for version in versions if version.readable]
        facts = [self._facts(version.card) for version in readable]
        differing = differences([found.settings for found in facts])
        return Model(
            name=name,
            serving=str(require_card(served(versions))),
            unreadable=[version.fault for version in versions if version.fault],
            versions=[
                ModelVersion(
                    model=str(version),
                    version=version.number,
                    aliases=version.aliases,
                    created_at=version.created_at,
                    test_nodes=found.test_nodes,
                    test_set=found.test_set,
                    differs=differs,
                    **dict(found.details),
                    **{key: getattr(version.card, key) for key in Scorecard.model_fields},
                )
                for version, found, differs in zip(readable, facts, differing, strict=True)
            ],
        )

    def _facts(self, card: Card) -> Facts:
        """A version whose files are lost or damaged is still listed, so that it can be deleted."""
        with suppress(GcensorError, ValueError, LookupError, EOFError):
            return self._remembered(card.job, card.trial, card.dataset)
        return Facts()

    def _read(self, job: str, fit: str, dataset: str) -> Facts:
        storage = self._storage
        manifest = json.loads(storage.bundle_file(job, fit, MANIFEST) or b"")
        split = np.load(io.BytesIO(storage.bundle_file(job, fit, "split.npy") or b""))
        details = storage.get(details_key(job, fit), "details", Details) or Details()
        test = rows_in(split, "test").astype(np.int64)
        digest = hashlib.sha256(manifest["fingerprint"].encode() + test.tobytes()).hexdigest()
        trained_on = details.drift.trained_on if details.drift else dataset
        settings = {"dataset": dataset, "trained_on": trained_on} | settings_of(manifest)
        return Facts(details, settings, len(test), digest[:16])
