"""Model versions and aliases, which live in MLflow's registry."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion as StoredVersion
from mlflow.exceptions import MlflowException

from gcensor_core.base.errors import FormatError, InputError, NotFoundError, suggest
from gcensor_core.evaluation.metrics import Metrics, overall
from gcensor_core.spec.spec import NAME_PATTERN
from gcensor_service.base.errors import ConflictError
from gcensor_service.base.schemas import Scorecard
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.artifacts import Artifacts
from gcensor_service.tracking.errors import mlflow_errors
from gcensor_service.tracking.logged_model import log_model
from gcensor_service.tracking.tracking import JOB_TAG
from gcensor_service.tracking.uploads import time_to_upload

CHAMPION = "champion"
CARD_TAG, LONGEST_TAG = "gcensor.card", 8000
WITH_CARD = f"tags.`{CARD_TAG}` LIKE '%'"
DELETING_TAG = "gcensor.deleting"


class Card(Scorecard):
    """What a version says about itself, as one tag."""

    format: int = 2
    trial: str
    best_of_job: bool  # by validation, among the job's cells
    fingerprint: str

    @classmethod
    def from_tag(cls, tag: str) -> Self:
        try:
            stored = json.loads(tag)
            if stored["format"] > cls.model_fields["format"].default:
                raise FormatError("A newer gcensor registered it. Upgrade gcensor.")
            # Format 1 has no `metric`, `chosen` or `warnings`, whose defaults say what it meant.
            return cls.model_validate(stored | {"format": cls.model_fields["format"].default})
        except (ValueError, LookupError, TypeError) as error:
            cure = "Restore the tag in MLflow, or use another version."
            raise FormatError(f"Its tag {CARD_TAG} is missing or damaged. {cure}") from error

    @classmethod
    def if_readable(cls, tag: str) -> Self | None:
        with suppress(FormatError):
            return cls.from_tag(tag)
        return None

    def to_tag(self) -> str:
        """What does not fit, such as the rates of hundreds of classes, is in the job's results."""
        parts: dict[str, Any] = {"val": self._brief(self.val), "test": self._brief(self.test)}
        parts["baselines"] = {name: self._brief(found) for name, found in self.baselines.items()}
        cuts: list[dict[str, Any]] = [{}, parts]
        cuts += [parts | {"warnings": self.warnings[:n]} for n in range(len(self.warnings))][::-1]
        cuts += [cuts[-1] | {"decision": None}]
        tags = [self.model_copy(update=cut).model_dump_json() for cut in cuts]
        return next((tag for tag in tags if len(tag) <= LONGEST_TAG), tags[-1])

    def _brief(self, metrics: Metrics) -> Metrics:
        return overall(metrics) | {k: v for k, v in metrics.items() if k == self.metric}


@dataclass(frozen=True)
class Version:
    """Anyone may edit its tags in MLflow, so a card that cannot be read fails only its users."""

    name: str
    number: int
    readable: Card | None
    fault: str | None  # why there is no card
    aliases: list[str]
    created_at: datetime

    @classmethod
    def read(cls, stored: StoredVersion, aliases: Sequence[str] = ()) -> Self:
        try:
            card, fault = Card.from_tag(stored.tags.get(CARD_TAG, "")), None
        except FormatError as error:
            card, fault = None, f"{stored.name}/{stored.version} cannot be read. {error}"
        if DELETING_TAG in stored.tags:
            cure = "If that was interrupted, delete it again."
            card, fault = None, f"{stored.name}/{stored.version} is being deleted. {cure}"
        created_at = datetime.fromtimestamp(stored.creation_timestamp / 1000, UTC)
        return cls(stored.name, int(stored.version), card, fault, sorted(aliases), created_at)

    @property
    def card(self) -> Card:
        if self.readable is None:
            raise ConflictError("model", str(self.fault))
        return self.readable

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


class Registry:
    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._client = MlflowClient(uri, uri)

    def register(self, name: str, run: str, card: Card, storage: Storage) -> str:
        """Make the card's bundle the one model version of this run; `name/version`."""
        tags = {CARD_TAG: card.to_tag(), JOB_TAG: card.job, "method": card.method}
        with mlflow_errors(self._uri):
            if earlier := _ours(self._search(f"run_id = '{run}'")):  # before a crash or a cancel
                made = min(earlier, key=lambda version: version.creation_timestamp)
                for tag in tags.items():
                    self._client.set_model_version_tag(made.name, made.version, *tag)
            else:
                graph, bundle = (
                    storage.dataset(card.fingerprint),
                    storage.bundle(card.job, card.trial),
                )
                with time_to_upload(graph, bundle):
                    shared = Artifacts(self._uri).share_dataset(card.fingerprint, graph)
                    logged = log_model(self._client, name, run, bundle, shared)
                try:
                    self._client.create_registered_model(name)
                except MlflowException as error:
                    if error.error_code != "RESOURCE_ALREADY_EXISTS":
                        raise
                made = self._client.create_model_version(
                    name, logged.model_uri, run, tags, model_id=logged.model_id
                )
        return f"{made.name}/{made.version}"

    def names(self) -> list[str]:
        return sorted({found.name for found in self._search(WITH_CARD)})

    def resolve(self, model: str | None) -> Version:
        """`name`, `name@alias` or `name/version`; None for the only name there is."""
        return pick(model, self.names, self.versions_of)

    def named(self, model: str) -> tuple[str, set[str]]:
        """The name in `name` or `name/version`, and the numbers of all its versions or that one."""
        name, slash, wanted = model.partition("/")
        versions = self.versions_of(name)
        chosen = [_numbered(versions, wanted, "model")] if slash else versions
        return name, {str(version.number) for version in chosen}

    def delete_alias(self, name: str, alias: str) -> None:
        aliases = [known for version in self.versions_of(name) for known in version.aliases]
        if alias not in aliases:
            known = suggest(alias, aliases) if aliases else "It has none."
            raise NotFoundError("alias", f"{name} has no alias {alias!r}. {known}")
        with mlflow_errors(self._uri):
            self._client.delete_registered_model_alias(name, alias)

    def set_alias(self, name: str, alias: str, number: int) -> None:
        require_card(_numbered(self.versions_of(name), str(number), "version"))
        if not re.fullmatch(r"(?i)(?!latest$|v\d+$)[a-z0-9_-]{1,64}", alias, re.ASCII):
            raise InputError(
                "alias", "Use letters, digits, - and _. MLflow reserves 'latest' and 'v<number>'."
            )
        with mlflow_errors(self._uri):
            self._client.set_registered_model_alias(name, alias, str(number))

    def versions_of(self, name: str) -> list[Version]:
        """Ours only, oldest first. Never empty."""
        # In MLflow a model can be given any name, and only a plain one may enter a filter string.
        condition = f"name = '{name}'" if re.fullmatch(NAME_PATTERN, name) else WITH_CARD
        found = [version for version in _ours(self._search(condition)) if version.name == name]
        if not found:
            raise NotFoundError(
                "model", f"There is no model {name!r}. {_choices(name, self.names())}"
            )
        with mlflow_errors(self._uri):
            aliases = self._client.get_registered_model(name).aliases
        return [
            Version.read(version, [a for a in aliases if str(aliases[a]) == str(version.version)])
            for version in sorted(found, key=lambda version: int(version.version))
        ]

    def _search(self, condition: str) -> list[StoredVersion]:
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
        return served(versions_of(names[0]))
    name, mark, wanted = model.partition("/" if "/" in model else "@")
    versions = versions_of(name)
    if not mark:
        return served(versions)
    if mark == "/":
        return _numbered(versions, wanted, "model")
    by_alias = {alias: version for version in versions for alias in version.aliases}
    if wanted not in by_alias:
        cure = f"Set it with PUT /models/{name}/aliases/<alias>."
        known = f"{suggest(wanted, by_alias)} " if by_alias else ""
        raise NotFoundError("model", f"{name} has no alias {wanted!r}. {known}{cure}")
    return by_alias[wanted]


def file_stem(model: str) -> str:
    """For a download's header and file. In MLflow a model can be given any name."""
    return re.sub(r"[^A-Za-z0-9_.-]", "-", model)


def served(versions: list[Version]) -> Version:
    """What the bare name stands for: the champion, else the latest job's best version.

    A champion whose card is damaged stays the champion: no other version answers in its name.
    """

    def rank(version: Version) -> tuple[bool, int, int]:
        best = version.readable.best_of_job if version.readable else -1
        return CHAMPION in version.aliases, best, version.number

    return max(versions, key=rank)


def require_card(version: Version) -> Version:
    if version.fault:
        raise ConflictError("model", version.fault)
    return version


def is_ours(version: StoredVersion) -> bool:
    return CARD_TAG in version.tags or JOB_TAG in version.tags


def _ours(versions: list[StoredVersion]) -> list[StoredVersion]:
    return list(filter(is_ours, versions))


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
