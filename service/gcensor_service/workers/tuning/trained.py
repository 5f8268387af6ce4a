"""What a trial has trained. If it wins, the final fit with its seed would only train it again."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from gcensor_core import Bundle
from gcensor_core.evaluation.metrics import Metrics
from gcensor_service.storage.storage import scratch_key, storage_at
from gcensor_service.workers.tuning.messages import FitContext, Step


class Training(BaseModel, frozen=True):
    steps: list[Step]
    cost: Metrics


def keep(context: FitContext, trial: str, bundle: Bundle, training: Training) -> None:
    storage, key = storage_at(context.storage), _key(context, trial)
    drop(context, trial)  # of a try that died here
    with storage.store.writing(f"{key}/bundle") as folder:
        bundle.save(folder)
    storage.put(f"{key}/training.json", "training", training)  # last, so that it proves both


def load(context: FitContext, trial: str) -> tuple[Bundle, Training] | None:
    storage, key = storage_at(context.storage), _key(context, trial)
    if (training := storage.get(f"{key}/training.json", "training", Training)) is None:
        return None
    with TemporaryDirectory(prefix="gcensor-") as folder:  # a cached copy would outlive the job
        for name in storage.store.names(f"{key}/bundle"):
            Path(folder, name).write_bytes(storage.store.read(f"{key}/bundle/{name}") or b"")
        return Bundle.load(Path(folder)), training


def drop(context: FitContext, trial: str) -> None:
    store, key = storage_at(context.storage).store, _key(context, trial)
    store.delete(f"{key}/training.json")
    store.delete(key)


def _key(context: FitContext, trial: str) -> str:
    return f"{scratch_key(context.origin)}/trained/{trial}"
