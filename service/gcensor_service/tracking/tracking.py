"""Experiments and runs in MLflow, always by explicit id."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from urllib.parse import quote

import httpx
import requests
import yaml
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import GcensorError
from gcensor_core.spec.spec import Spec
from gcensor_service.base.errors import UnavailableError
from gcensor_service.tracking.keys import metric_key, param_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["FINISHED", "FAILED", "KILLED"]
JOB_TAG, FIT_TAG = "gcensor.job", "gcensor.fit"


class Run(NamedTuple):
    id: str
    resumed: bool  # it was there before
    closed: bool


@contextmanager
def mlflow_errors(uri: str) -> Iterator[None]:
    """Tell an MLflow that does not answer from one that refuses."""
    try:
        yield
    except (MlflowException, requests.RequestException) as error:
        if isinstance(error, MlflowException) and error.get_http_status_code() < 500:
            raise
        raise UnavailableError(f"MLflow does not answer at {uri}. Check that it runs.") from error


def metrics_at(values: Mapping[str, float], step: int, when: float) -> list[Metric]:
    """MLflow stores the same value, step and time only once, however often it is sent."""
    stamp = int(when * 1000)
    return [Metric(metric_key(key), value, stamp, step) for key, value in values.items()]


class Tracking:
    def __init__(self, uri: str, public_url: str | None = None) -> None:
        self.uri, self._public_url = uri, public_url or uri
        self._client = MlflowClient(uri, uri)

    def is_up(self) -> bool:
        try:
            return httpx.get(f"{self.uri}/health", timeout=5).is_success
        except httpx.HTTPError:
            return False

    def job_url(self, experiment: str, job: str) -> str:
        only_job = quote(_of_job(job))
        page = f"{self._public_url}/#/experiments/{experiment}/runs"
        return f"{page}?workflowType=machine_learning&searchFilter={only_job}"

    def experiment(self, name: str) -> str:
        """The id of the experiment with this name, which is made if need be."""
        with mlflow_errors(self.uri):
            found = self._client.get_experiment_by_name(name)
            if found is None:
                kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on its runs
                try:
                    return self._client.create_experiment(name, tags=kind)
                except MlflowException:
                    if (found := self._client.get_experiment_by_name(name)) is None:
                        raise  # else another job was quicker
        if found.lifecycle_stage != "active":
            raise GcensorError(
                f"The MLflow experiment {name!r} was deleted. Give the spec another `name`, or "
                f"run: mlflow experiments restore --experiment-id {found.experiment_id}"
            )
        return found.experiment_id

    def open_run(
        self,
        experiment: str,
        job: str,
        fit: str,
        name: str,
        spec: Spec,
        fingerprints: Mapping[str, str],
        tags: Mapping[str, str],
        started: float | None = None,
    ) -> Run:
        """The run of this job and fit, which is made if need be."""
        settings = spec.model_dump(mode="json")
        tags = {JOB_TAG: job, FIT_TAG: fit, "gcensor.kind": "job", **tags}
        tags["gcensor.fingerprint"] = " ".join(fingerprints.values())
        inputs = [
            DatasetInput(Dataset(dataset, fingerprint, "code", json.dumps({"tags": {}})))
            for dataset, fingerprint in fingerprints.items()
        ]
        with mlflow_errors(self.uri):
            of_fit = f"{_of_job(job)} AND tags.`{FIT_TAG}` = '{fit}'"
            found = self._client.search_runs([experiment], of_fit, max_results=1)
            if found and found[0].info.status != "RUNNING":
                return Run(found[0].info.run_id, resumed=True, closed=True)
            start_time = None if started is None else int(started * 1000)
            made = (
                found[0] if found else self._client.create_run(experiment, start_time, tags, name)
            )
            run = made.info.run_id
            self._client.log_batch(run, params=_params(settings))
            self._client.log_inputs(run, inputs)
            self._client.log_text(run, yaml.safe_dump(settings, sort_keys=False), "spec.yaml")
        return Run(run, resumed=bool(found), closed=False)

    def last_step(self, run: str, metric: str) -> int:
        with mlflow_errors(self.uri):
            return max((m.step for m in self._client.get_metric_history(run, metric)), default=0)

    def log(self, run: str, metrics: Sequence[Metric]) -> None:
        with mlflow_errors(self.uri):
            self._client.log_batch(run, metrics=metrics)

    def attach(self, run: str, name: str, text: str) -> None:
        with mlflow_errors(self.uri):
            self._client.log_text(run, text, name)

    def draw(self, run: str, name: str, figure: "Figure") -> None:
        with mlflow_errors(self.uri):
            self._client.log_figure(run, figure, name)

    def end_run(
        self,
        run: str,
        status: Status,
        tags: Mapping[str, str],
        ended: float | None = None,
        metrics: Sequence[Metric] = (),
    ) -> None:
        with mlflow_errors(self.uri):
            self._client.log_batch(run, metrics, tags=[RunTag(*tag) for tag in tags.items()])
            self._client.set_terminated(run, status, None if ended is None else int(ended * 1000))

    def close_job(self, name: str, job: str, status: Status) -> None:
        """End every run of the job that is still open, in the experiment of this name."""
        still_open = f"{_of_job(job)} AND attributes.status = 'RUNNING'"
        with mlflow_errors(self.uri):
            found = self._client.get_experiment_by_name(name)
            while found and (runs := self._client.search_runs([found.experiment_id], still_open)):
                for run in runs:
                    self._client.set_terminated(run.info.run_id, status)


def _of_job(job: str) -> str:
    return f"tags.`{JOB_TAG}` = '{job}'"


def _params(settings: dict[str, Any]) -> list[Param]:
    """Flat, with text as it is and any other value as JSON. An unused search is left out."""
    stated = {key: value for key, value in settings.items() if value is not None}
    train = stated["train"]
    if isinstance(train["class_weights"], dict):  # as one value, to compare runs by
        stated["train"] = train | {"class_weights": json.dumps(train["class_weights"])}
    flat = flatten(stated)
    if len(flat["seeds"]) == 1:
        [flat["seed"]] = flat.pop("seeds")
    return [
        Param(param_key(key), value if isinstance(value, str) else json.dumps(value))
        for key, value in flat.items()
    ]
