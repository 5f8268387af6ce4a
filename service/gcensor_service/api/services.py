"""What the routes call."""

from typing import Annotated

from fastapi import Depends, Request

from gcensor_service.api.metrics import Metrics
from gcensor_service.api.readiness import Readiness
from gcensor_service.base.errors import UnavailableError, without_passwords
from gcensor_service.base.settings import Settings
from gcensor_service.jobs.cluster import Cluster
from gcensor_service.jobs.curves import CurveReader
from gcensor_service.jobs.datasets import DatasetManager
from gcensor_service.jobs.deleting import Deleter
from gcensor_service.jobs.manager import JobManager
from gcensor_service.jobs.reconciler import Reconciler
from gcensor_service.jobs.usage import UsageMeter
from gcensor_service.serving.catalogue import Catalogue
from gcensor_service.serving.model_cache import ModelCache
from gcensor_service.serving.resolver import RememberingRegistry, Resolver
from gcensor_service.serving.serving import Serving
from gcensor_service.storage.database import Database
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores.folder import Folder
from gcensor_service.tracking.inventory import Inventory
from gcensor_service.tracking.tracking import Tracking


class Services:
    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(parents=True, exist_ok=True)
        self.database, self.cluster = Database(settings.database), Cluster(settings)
        self.storage = Storage(settings.storage, settings.cache_dir)
        linked = without_passwords(settings.mlflow_public_url or settings.mlflow_url)
        self.tracking = Tracking(settings.mlflow_url, linked)
        self.curves = CurveReader(settings.mlflow_url)
        self.datasets = DatasetManager(settings, self.database, self.storage)
        parts = settings, self.database, self.storage, self.cluster, self.tracking
        self.reconciler = Reconciler(*parts)
        self.registry = RememberingRegistry(settings.mlflow_url)
        self.jobs = JobManager(self.datasets, self.registry, *parts)
        self.catalogue = Catalogue(self.registry, self.storage)
        cache = ModelCache(self.storage, settings.model_cache_bytes)
        self.serving = Serving(Resolver(self.registry), cache, settings.max_open_answers)
        inventory = Inventory(settings.mlflow_url, self._datasets_of_job)
        self.usage = UsageMeter(self.database, self.storage, inventory)
        stores = self.datasets, self.database, self.storage, self.cluster, self.registry
        self.deleter = Deleter(*stores, inventory, self.usage.forget)
        self.metrics = Metrics(self.database, cache)
        self.check_disk = Folder(settings.home).check
        self.readiness = Readiness(
            {
                "The database does not answer.": self.database.check,
                "The storage does not answer, or is full.": self.storage.store.check,
                "The disk of GCENSOR_HOME is full or read-only.": self.check_disk,
                "Ray does not answer.": self.cluster.nodes,
                "MLflow does not answer.": self._check_mlflow,
            }
        )

    def _datasets_of_job(self, job: str) -> dict[str, str]:
        return record.datasets if (record := self.database.get(job)) else {}

    def _check_mlflow(self) -> None:
        if not self.tracking.is_up():
            raise UnavailableError(f"Nothing answers at {self.tracking.uri}. Check that it runs.")
        self.tracking.require_readable()


async def _of(request: Request) -> Services:
    return request.app.state.services


Use = Annotated[Services, Depends(_of)]
