"""Files in MLflow's artifact store: their sizes, and the one copy of each dataset."""

from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from gcensor_service.tracking.errors import mlflow_errors

DATASETS_EXPERIMENT = "gcensor datasets"  # no spec can take a name with a space
DATASETS_TAG = "gcensor.datasets"
DATASETS_NOTE = (
    "This experiment has no runs. Its artifact folder holds one copy of each dataset that a model "
    "needs when it is loaded from MLflow. gcensor deletes a copy with its last model."
)


class Artifacts:
    """A location is a folder's URI, such as `mlflow-artifacts:/3/<run>/artifacts`."""

    def __init__(self, uri: str) -> None:
        self._uri, self._client = uri, MlflowClient(uri, uri)

    def size(self, location: str) -> int:
        return sum(self._sizes(location).values())

    def delete(self, location: str) -> None:
        """As `mlflow gc` does it. MLflow's other ways to delete something leave its files."""
        with mlflow_errors(self._uri):
            self._repository(location).delete_artifacts()

    def share_dataset(self, fingerprint: str, folder: Path) -> str:
        """The location of a dataset's copy, which is made or completed if need be."""
        location = f"{self._datasets_location()}/{fingerprint}"
        there = self._sizes(location)
        with mlflow_errors(self._uri):
            for file in folder.iterdir():
                if there.get(file.name) != file.stat().st_size:
                    self._repository(location).log_artifact(str(file))
        return location

    def dataset_sizes(self) -> dict[str, int]:
        """Of each copy, by fingerprint."""
        return {
            fingerprint: self.size(f"{root}/{fingerprint}")
            for root in self._datasets_locations()
            for fingerprint in self._names(root)
        }

    def delete_datasets(self, fingerprints: set[str]) -> None:
        for root in self._datasets_locations() if fingerprints else ():
            for fingerprint in fingerprints & self._names(root):
                self.delete(f"{root}/{fingerprint}")

    def _datasets_location(self) -> str:
        if not (found := self._datasets_locations()):
            tags = {DATASETS_TAG: "true", "mlflow.note.content": DATASETS_NOTE}
            with mlflow_errors(self._uri):
                try:
                    self._client.create_experiment(DATASETS_EXPERIMENT, tags=tags)
                except MlflowException:
                    if not self._datasets_locations():  # or else another job was quicker
                        raise
            found = self._datasets_locations()
        return found[0]

    def _datasets_locations(self) -> list[str]:
        """By a tag, so that the experiment may be renamed or deleted in MLflow."""
        with mlflow_errors(self._uri):
            tagged = f"tags.`{DATASETS_TAG}` = 'true'"
            found = self._client.search_experiments(ViewType.ALL, filter_string=tagged)
        return sorted(experiment.artifact_location for experiment in found)

    def _names(self, location: str) -> set[str]:
        with mlflow_errors(self._uri):
            return {entry.path for entry in self._repository(location).list_artifacts(None)}

    def _sizes(self, location: str, folder: str | None = None) -> dict[str, int]:
        with mlflow_errors(self._uri):
            entries = self._repository(location).list_artifacts(folder)
        sizes = {entry.path: entry.file_size or 0 for entry in entries if not entry.is_dir}
        for entry in entries:
            if entry.is_dir:
                sizes |= self._sizes(location, entry.path)
        return sizes

    def _repository(self, location: str) -> ArtifactRepository:
        return get_artifact_repository(location, tracking_uri=self._uri)
