"""A model version as the file that `gcensor_core.load_model` opens."""

from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import BinaryIO

from gcensor_core.serving.export import write_export
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores.folder import disk_errors
from gcensor_service.tracking.registry import Card


def open_export(card: Card, storage: Storage) -> BinaryIO:
    """An open file that never has a name in any folder, so that it goes even with a killed API."""
    bundle, graph = storage.bundle(card.job, card.trial), storage.dataset(card.fingerprint)
    # In the cache, because the system's temporary folder may be held in memory.
    with disk_errors(storage.cache), ExitStack() as unless_written:
        storage.cache.mkdir(parents=True, exist_ok=True)
        file = unless_written.enter_context(TemporaryFile(dir=storage.cache))
        write_export(bundle, graph, file)
        file.seek(0)
        unless_written.pop_all()
    return file
