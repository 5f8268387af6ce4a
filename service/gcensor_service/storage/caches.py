"""Keeping a machine's copies from outliving what another machine has deleted from the storage."""

import logging
import threading
import time
from pathlib import Path

from gcensor_core.base.errors import GcensorError
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores import cached_urls
from gcensor_service.storage.stores.folder import delete_unfinished

logger = logging.getLogger(__name__)

NODE_POLL_SECONDS = 5


class CacheTrimmer:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._seen: bytes | None = None

    def trim(self) -> bool:
        """Whether anything was deleted since the last call. If not, it takes one small read."""
        if (latest := self._storage.last_deletion()) in (None, self._seen):
            return False
        self._storage.store.trim_cache()
        self._seen = latest
        return True


def keep_trimming(cache: Path, url: str) -> None:
    """On a Ray node, for the storage at `url` and for each one that a job has fetched from.

    It also deletes what a killed driver had not yet sent to its bucket.
    """

    def loop() -> None:
        trimmers: dict[str, CacheTrimmer] = {}
        while True:
            for folder in cache.glob("s3/*/"):
                delete_unfinished(folder)
            for found in cached_urls(cache, url):
                try:
                    if found not in trimmers:
                        trimmers[found] = CacheTrimmer(Storage(found, cache))
                    trimmers[found].trim()
                except GcensorError as error:  # tried again; the API's /readyz reports an outage
                    logger.debug("The cache is not yet trimmed: %s", error)
            time.sleep(NODE_POLL_SECONDS)

    threading.Thread(target=loop, name="cache trimmer", daemon=True).start()
