"""Experiments and runs in MLflow, always by explicit id."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from urllib.parse import quote

import httpx
import yaml
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.entities import Run as MlflowRun
from mlflow.exceptions import MlflowException

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import GcensorError, InputError
from gcensor_core.spec.spec import Spec
from gcensor_service.tracking.errors import mlflow_errors
from gcensor_service.tracking.keys import metric_key, param_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["FINISHED", "FAILED", "KILLED"]
JOB_TAG, FIT_TAG, FINGERPRINT_TAG = "gcensor.job", "gcensor.fit", "gcensor.fingerprint"
MADE_TAG = "gcensor.made"  # on an experiment that gcensor made, and so may delete
STATE_TAG, FAILURE_TAG, NOTE_TAG = "gcensor.state", "gcensor.failure", "mlflow.note.content"
NAME_KEY = "tags.`mlflow.runName`"
PARENT = "job"  # in place of a fit's id, for the run that stands for the whole job
OF_A_WHOLE_JOB = ("name", "grid", "search", "seeds")  # any other setting may differ in each fit


class Run(NamedTuple):
    id: str
    resumed: bool  # it was there before
    closed: bool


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
        """The job's fits, side by side. In its usual order, MLflow folds them into their parent."""
        fits, by_name = quote(f"{_of_job(job)} AND tags.`{FIT_TAG}` != '{PARENT}'"), quote(NAME_KEY)
        page = f"{self._public_url}/#/experiments/{experiment}/runs"
        view = f"searchFilter={fits}&orderByKey={by_name}&orderByAsc=true"
        return f"{page}?workflowType=machine_learning&{view}"

    def can_read(self) -> bool:
        with suppress(GcensorError):
            self.require_readable()
            return True
        return False

    def require_readable(self) -> None:
        """Raise unless it takes our credentials and its database answers."""
        with mlflow_errors(self.uri):
            self._client.search_experiments(max_results=1)

    def find_experiment(self, name: str) -> str | None:
        """Its id. MLflow keeps a deleted experiment's name taken, so that one is refused."""
        with mlflow_errors(self.uri):
            found = self._client.get_experiment_by_name(name)
        if found and found.lifecycle_stage != "active":
            raise InputError(
                "name",
                f"The MLflow experiment {name!r} was deleted. Give the spec another `name`, or "
                f"run: mlflow experiments restore --experiment-id {found.experiment_id}",
            )
        return found.experiment_id if found else None

    def experiment(self, name: str) -> str:
        """The id of the experiment with this name, which is made if need be."""
        # With this kind, MLflow's page opens on its runs.
        tags = {MADE_TAG: "true", "mlflow.experimentKind": "custom_model_development"}
        with mlflow_errors(self.uri):
            try:
                return self.find_experiment(name) or self._client.create_experiment(name, tags=tags)
            except MlflowException:
                if found := self.find_experiment(name):  # another job was quicker
                    return found
                raise

    def open_run(
        self,
        experiment: str,
        jobs: Sequence[str],
        fit: str,
        name: str,
        spec: Spec,
        fingerprints: Mapping[str, str],
        tags: Mapping[str, str],
        started: float | None = None,
    ) -> Run:
        """The run of a fit, which is made if need be.

        `jobs` are its job and then those that it continues, from which the run is taken over.
        """
        settings = spec.model_dump(mode="json")
        shown = {key: settings[key] for key in OF_A_WHOLE_JOB} if fit == PARENT else settings
        tags = {JOB_TAG: jobs[0], FIT_TAG: fit, "gcensor.kind": "job", **tags}
        tags[FINGERPRINT_TAG] = " ".join(fingerprints.values())
        inputs = [
            DatasetInput(Dataset(dataset, fingerprint, "code", json.dumps({"tags": {}})))
            for dataset, fingerprint in fingerprints.items()
        ]
        start_time = None if started is None else int(started * 1000)
        with mlflow_errors(self.uri):
            found = self._find_run(experiment, jobs, fit, start_time)
            if found and found.data.tags[JOB_TAG] != jobs[0]:
                found = self._take_over(found, tags)
            if found and found.info.status != "RUNNING":
                return Run(found.info.run_id, resumed=True, closed=True)
            run = (found or self._client.create_run(experiment, start_time, tags, name)).info.run_id
            self._client.log_batch(run, params=_params(shown))
            self._client.log_inputs(run, inputs)
            self._client.log_text(run, yaml.safe_dump(settings, sort_keys=False), "spec.yaml")
        return Run(run, resumed=bool(found), closed=False)

    def _find_run(
        self, experiment: str, jobs: Sequence[str], fit: str, start_time: int | None
    ) -> MlflowRun | None:
        """By its start, as a fit whose checkpoints have expired starts anew under the same id."""
        which = _of_job(jobs[0]) if start_time is None else f"attributes.start_time = {start_time}"
        runs = self._client.search_runs([experiment], f"tags.`{FIT_TAG}` = '{fit}' AND {which}")
        return next((r for job in jobs for r in runs if r.data.tags.get(JOB_TAG) == job), None)

    def _take_over(self, run: MlflowRun, tags: Mapping[str, str]) -> MlflowRun:
        """Move it to a later job, and open it again unless it had finished."""
        id = run.info.run_id
        if run.info.status != "FINISHED":
            self._client.update_run(id, "RUNNING")
        if FAILURE_TAG in run.data.tags:
            for key in [key for key in (NOTE_TAG, STATE_TAG, FAILURE_TAG) if key in run.data.tags]:
                self._client.delete_tag(id, key)
        self._client.log_batch(id, tags=[RunTag(*tag) for tag in tags.items()])
        return self._client.get_run(id)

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

    def close_job(self, experiment: str, job: str, status: Status) -> None:
        """End every run of the job that is still open."""
        still_open = f"{_of_job(job)} AND attributes.status = 'RUNNING'"
        with mlflow_errors(self.uri):
            while runs := self._client.search_runs([experiment], still_open):
                for run in runs:
                    self._client.set_terminated(run.info.run_id, status)


def _of_job(job: str) -> str:
    return f"tags.`{JOB_TAG}` = '{job}'"


def _params(settings: dict[str, Any]) -> list[Param]:
    """Flat, with text as it is and any other value as JSON. An unused search is left out."""
    stated = {key: value for key, value in settings.items() if value is not None}
    train = stated.get("train", {})
    if isinstance(train.get("class_weights"), dict):  # as one value, to compare runs by
        stated["train"] = train | {"class_weights": json.dumps(train["class_weights"])}
    flat = flatten(stated)
    if len(flat["seeds"]) == 1:
        [flat["seed"]] = flat.pop("seeds")
    return [
        Param(param_key(key), value if isinstance(value, str) else json.dumps(value))
        for key, value in flat.items()
    ]
