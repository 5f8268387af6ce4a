"""A model version as the file that `gcensor_core.load_model` opens."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from gcensor_core import export_model
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores.folder import disk_errors
from gcensor_service.tracking.registry import Card


def open_export(card: Card, storage: Storage) -> BinaryIO:
    """An open file that has no name in any folder, so that it is gone once it is closed."""
    bundle, graph = storage.bundle(card.job, card.trial), storage.dataset(card.fingerprint)
    parent = storage.exports_folder(card.fingerprint)
    with disk_errors(parent):
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=parent) as folder:
            export_model(bundle, graph, path := Path(folder, "model"))
            return path.open("rb")
