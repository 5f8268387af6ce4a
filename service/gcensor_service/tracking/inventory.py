"""What each job and model version has in MLflow, and how to delete it with its files."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run, ViewType
from mlflow.entities.model_registry import ModelVersion as StoredVersion

from gcensor_core.base.errors import NotFoundError
from gcensor_service.tracking.artifacts import Artifacts
from gcensor_service.tracking.errors import mlflow_errors
from gcensor_service.tracking.registry import CARD_TAG, DELETING_TAG, Card, is_ours
from gcensor_service.tracking.tracking import FINGERPRINT_TAG, FIT_TAG, JOB_TAG, MADE_TAG

Pinned = dict[str, str]  # the fingerprints of datasets, by their names
NO_TRIAL = "tags.`gcensor.kind` != 'trial'"


@dataclass(frozen=True)
class Entry:
    """A version in MLflow's registry. One that is not `ours` has no job, fit or datasets."""

    name: str
    number: str
    source: str
    run: str | None
    ours: bool
    job: str | None = None
    fit: str | None = None  # with `job`, where its bundle is
    datasets: Pinned | None = None

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"

    def shares_files_with(self, other: "Entry") -> bool:
        """As when it was copied in MLflow, or its logged model was registered again."""
        return self.source == other.source or (self.run is not None and self.run == other.run)


def fingerprints(entries: list[Entry]) -> set[str]:
    return {fingerprint for entry in entries for fingerprint in (entry.datasets or {}).values()}


class Inventory:
    """Each way to delete something can be repeated, and takes the files before their record."""

    def __init__(self, uri: str, datasets_of_job: Callable[[str], Pinned]) -> None:
        self._uri, self._client = uri, MlflowClient(uri, uri)
        self._datasets_of_job, self.artifacts = datasets_of_job, Artifacts(uri)

    def versions(self) -> list[Entry]:
        """Every version of every model, also those that gcensor did not register."""
        return [self._entry(stored) for stored in self._all(self._client.search_model_versions)]

    def _entry(self, stored: StoredVersion) -> Entry:
        """Where its card cannot be read, its run tells what it needs, or else its job."""
        entry = partial(
            Entry, stored.name, str(stored.version), str(stored.source), stored.run_id or None
        )
        if not is_ours(stored):
            return entry(False)
        if card := Card.if_readable(stored.tags.get(CARD_TAG, "")):
            return entry(True, card.job, card.trial, {card.dataset: card.fingerprint})
        run, job = self.run(stored.run_id), stored.tags.get(JOB_TAG, "")
        inputs = run.inputs.dataset_inputs if run and run.inputs else []
        datasets = {found.dataset.name: found.dataset.digest for found in inputs}
        fit = run.data.tags.get(FIT_TAG) if run else None
        return entry(True, job, fit, datasets or self._datasets_of_job(job))

    def run(self, run: str | None) -> Run | None:
        with suppress(NotFoundError), mlflow_errors(self._uri):
            return self._client.get_run(run) if run else None
        return None

    def experiment(self, id: str | None, name: str = "") -> Experiment | None:
        """By its id or, if that is not known, by its name. It may be a deleted one."""
        with suppress(NotFoundError), mlflow_errors(self._uri):
            if id is not None:
                return self._client.get_experiment(id)
            return self._client.get_experiment_by_name(name)
        return None

    def runs(self, experiment: Experiment, job: str, trials: bool = True) -> list[Run]:
        """Also those that were deleted in MLflow, which keeps their files."""
        which = f"tags.`{JOB_TAG}` = '{job}'"
        which += "" if trials else f" AND {NO_TRIAL}"
        search = partial(self._client.search_runs, [experiment.experiment_id], which, ViewType.ALL)
        return self._all(search)

    def runs_with_models(self, fingerprint: str) -> list[tuple[Experiment, Run]]:
        """Those on this dataset that have logged a model, also if they or their job are deleted."""
        found = self._all(partial(self._client.search_experiments, ViewType.ALL))
        experiments = {experiment.experiment_id: experiment for experiment in found}
        which = f"tags.`{FINGERPRINT_TAG}` = '{fingerprint}' AND {NO_TRIAL}"
        runs = self._all(partial(self._client.search_runs, list(experiments), which, ViewType.ALL))
        pairs = [(experiments[run.info.experiment_id], run) for run in runs]
        return [pair for pair in pairs if self.logged_models(*pair)]

    def aliases(self, name: str) -> dict[str, str]:
        """The number of the version that each points at."""
        with mlflow_errors(self._uri):
            aliases = self._client.get_registered_model(name).aliases
        return {alias: str(number) for alias, number in aliases.items()}

    def logged_model(self, version: Entry) -> str | None:
        """The folder of its MLflow model. None if its source is anything but a logged model."""
        with suppress(NotFoundError), mlflow_errors(self._uri):
            location = self._client.get_model_version_download_uri(version.name, version.number)
            found = re.fullmatch(r"(.+/models/m-[0-9a-f]{32})/artifacts", location)
            return found[1] if found else None
        return None

    def logged_models(self, experiment: Experiment, run: Run) -> list[str]:
        """The folders of all that a run has logged, also of those that were deleted in MLflow."""
        outputs = run.outputs.model_outputs if run.outputs else []
        return [f"{experiment.artifact_location}/models/{output.model_id}" for output in outputs]

    def mark_deleting(self, version: Entry) -> None:
        with suppress(NotFoundError), mlflow_errors(self._uri):
            self._client.set_model_version_tag(version.name, version.number, DELETING_TAG, "true")

    def move_run(self, run: Run, job: str) -> None:
        if run.info.lifecycle_stage == "active":
            with mlflow_errors(self._uri):
                self._client.set_tag(run.info.run_id, JOB_TAG, job)

    def delete_logged_model(self, folder: str) -> None:
        self.artifacts.delete(folder)
        with suppress(NotFoundError), mlflow_errors(self._uri):
            self._client.delete_logged_model(folder.rpartition("/")[2])

    def delete_run(self, experiment: Experiment, run: Run) -> None:
        for folder in self.logged_models(experiment, run):
            self.delete_logged_model(folder)
        folder, id = run.info.artifact_uri, run.info.run_id
        parent = folder.removesuffix("/artifacts")  # or it would stay behind, empty
        self.artifacts.delete(parent if parent.endswith(id) else folder)
        if run.info.lifecycle_stage == "active":
            with suppress(NotFoundError), mlflow_errors(self._uri):
                self._client.delete_run(id)

    def delete_version(self, version: Entry) -> None:
        with suppress(NotFoundError), mlflow_errors(self._uri):
            self._client.delete_model_version(version.name, version.number)

    def delete_model(self, name: str) -> None:
        """With all its versions. The next one under this name is number 1 again."""
        with suppress(NotFoundError), mlflow_errors(self._uri):
            self._client.delete_registered_model(name)

    def delete_if_empty(self, experiment: Experiment) -> None:
        """Under another name, since MLflow keeps a deleted experiment's name taken.

        One that gcensor did not make stays, as it may say where artifacts are to go.
        """
        id, client = experiment.experiment_id, self._client
        if MADE_TAG not in experiment.tags:
            return
        with mlflow_errors(self._uri):
            if client.search_runs([id], max_results=1) or client.search_logged_models([id]):
                return
            if client.get_experiment(id).lifecycle_stage != "active":
                client.restore_experiment(id)
            client.rename_experiment(id, f"deleted experiment {id}")
            client.delete_experiment(id)

    def _all(self, search: Callable[..., Any]) -> list[Any]:
        with mlflow_errors(self._uri):
            page = search()
            found = list(page)
            while page.token:
                page = search(page_token=page.token)
                found += page
        return found
