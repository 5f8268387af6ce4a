"""Model versions and aliases, which live in MLflow's registry."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version as installed
from importlib.resources import files
from typing import Any, Self

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from gcensor_core.base.errors import FormatError, InputError, NotFoundError, suggest
from gcensor_core.evaluation.metrics import overall
from gcensor_core.spec.spec import NAME_PATTERN
from gcensor_service.base.schemas import Model, ModelVersion, Scorecard
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.tracking import JOB_TAG, mlflow_errors

CHAMPION = "champion"
CARD_TAG, LONGEST_TAG = "gcensor.card", 8000
# Not gcensor itself: it is on no package index, where the name could be anyone's.
REQUIREMENTS = (
    "numba",
    "pandas",
    "pyarrow",
    "pydantic",
    "safetensors",
    "scikit-learn",
    "scipy",
    "torch",
)


class Card(Scorecard):
    """What a version says about itself, as one tag."""

    format: int = 1
    trial: str
    best_of_job: bool  # by validation, among the job's cells
    fingerprint: str

    @classmethod
    def from_tag(cls, tag: str) -> Self:
        stored = json.loads(tag)
        if stored["format"] > cls.model_fields["format"].default:
            raise FormatError(
                "A newer gcensor registered a version of this model. Upgrade gcensor."
            )
        return cls.model_validate(stored)

    def to_tag(self) -> str:
        """Where hundreds of classes would not fit, only the job's results have their rates."""
        whole = self.model_dump_json()
        if len(whole) <= LONGEST_TAG:
            return whole
        parts: dict[str, Any] = {"val": overall(self.val), "test": overall(self.test)}
        parts["baselines"] = {name: overall(found) for name, found in self.baselines.items()}
        return self.model_copy(update=parts).model_dump_json()


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    card: Card
    aliases: list[str]
    created_at: datetime

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


class Registry:
    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._client = MlflowClient(uri, uri)

    def register(self, name: str, run: str, card: Card, storage: Storage) -> str:
        """Log a run's bundle and graph as a pyfunc model, if it is none yet; `name/version`."""
        if done := self._search(f"name = '{name}' AND run_id = '{run}'"):
            return f"{name}/{done[0].version}"
        mlflow.set_tracking_uri(self._uri)
        with mlflow_errors(self._uri):
            info = self._client.get_run(run).info
            with mlflow.start_run(run):
                logged = mlflow.pyfunc.log_model(
                    name=name.replace(".", "_"),
                    python_model=str(files("gcensor_service") / "pyfunc.py"),
                    artifacts={
                        "bundle": str(storage.bundle(card.job, card.trial)),
                        "graph": str(storage.dataset(card.fingerprint)),
                    },
                    signature=ModelSignature(Schema([ColSpec("string", "node")])),
                    pip_requirements=[f"{r}=={installed(r).split('+')[0]}" for r in REQUIREMENTS],
                )
            self._client.set_terminated(run, info.status, info.end_time)  # keep its duration
            try:
                self._client.create_registered_model(name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            tags = {CARD_TAG: card.to_tag(), JOB_TAG: card.job, "method": card.method}
            made = self._client.create_model_version(
                name, logged.model_uri, run, tags, model_id=logged.model_id
            )
        return f"{name}/{made.version}"

    def names(self) -> list[str]:
        return sorted({found.name for found in self._search(f"tags.`{JOB_TAG}` LIKE '%'")})

    def versions(self) -> list[Version]:
        """Of every name."""
        return [version for name in self.names() for version in self.versions_of(name)]

    def describe(self, name: str) -> Model:
        versions = self.versions_of(name)
        return Model(
            name=name,
            serving=str(_default(versions)),
            versions=[
                ModelVersion(
                    model=str(version),
                    version=version.number,
                    aliases=version.aliases,
                    created_at=version.created_at,
                    **version.card.model_dump(include=set(ModelVersion.model_fields)),
                )
                for version in versions
            ],
        )

    def resolve(self, model: str | None) -> Version:
        """`name`, `name@alias` or `name/version`; None for the only name there is."""
        return pick(model, self.names, self.versions_of)

    def set_alias(self, name: str, alias: str, number: int) -> None:
        _numbered(self.versions_of(name), str(number), "version")
        if not re.fullmatch(r"(?i)(?!latest$|v\d+$)[a-z0-9_-]{1,64}", alias, re.ASCII):
            raise InputError(
                "alias", "Use letters, digits, - and _. MLflow reserves 'latest' and 'v<number>'."
            )
        with mlflow_errors(self._uri):
            self._client.set_registered_model_alias(name, alias, str(number))

    def versions_of(self, name: str) -> list[Version]:
        """Ours only, oldest first. Never empty."""
        # Only a well-formed name may enter a filter string.
        found = self._search(f"name = '{name}'") if re.fullmatch(NAME_PATTERN, name) else []
        found = [version for version in found if CARD_TAG in version.tags]
        if not found:
            raise NotFoundError(
                "model", f"There is no model {name!r}. {_choices(name, self.names())}"
            )
        with mlflow_errors(self._uri):
            aliases = self._client.get_registered_model(name).aliases
        return [
            Version(
                name,
                int(version.version),
                Card.from_tag(version.tags[CARD_TAG]),
                sorted(a for a, number in aliases.items() if str(number) == str(version.version)),
                datetime.fromtimestamp(version.creation_timestamp / 1000, UTC),
            )
            for version in sorted(found, key=lambda version: int(version.version))
        ]

    def _search(self, condition: str) -> list[mlflow.entities.model_registry.ModelVersion]:
        with mlflow_errors(self._uri):
            page = self._client.search_model_versions(condition)
            found = list(page)
            while page.token:
                page = self._client.search_model_versions(condition, page_token=page.token)
                found += page
        return found


def pick(
    model: str | None,
    list_names: Callable[[], list[str]],
    versions_of: Callable[[str], list[Version]],
) -> Version:
    """`Registry.resolve`, on any source of names and versions."""
    if model is None:
        names = list_names()
        if len(names) != 1:
            error = InputError if names else NotFoundError
            raise error("model", f"Say which model to use. {_choices(None, names)}")
        model = names[0]
    name, mark, wanted = [*re.split("([@/])", model, maxsplit=1), "", ""][:3]
    versions = versions_of(name)
    if not mark:
        return _default(versions)
    if mark == "/":
        return _numbered(versions, wanted, "model")
    by_alias = {alias: version for version in versions for alias in version.aliases}
    if wanted not in by_alias:
        cure = f"Set it with PUT /models/{name}/aliases/<alias>."
        known = f"{suggest(wanted, by_alias)} " if by_alias else ""
        raise NotFoundError("model", f"{name} has no alias {wanted!r}. {known}{cure}")
    return by_alias[wanted]


def _default(versions: list[Version]) -> Version:
    """The champion, else the latest job's best cell, else the latest version."""
    return max(versions, key=lambda v: (CHAMPION in v.aliases, v.card.best_of_job, v.number))


def _numbered(versions: list[Version], wanted: str, field: str) -> Version:
    by_number = {str(version.number): version for version in versions}
    if wanted not in by_number:
        message = f"{versions[0].name} has no version {wanted!r}. It has: {', '.join(by_number)}."
        raise NotFoundError(field, message)
    return by_number[wanted]


def _choices(name: str | None, names: list[str]) -> str:
    if not names:
        return "None is registered yet: submit a job, and wait until it has succeeded."
    return suggest(name, names)
