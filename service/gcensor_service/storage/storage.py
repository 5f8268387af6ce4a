"""What the API and the Ray jobs share: datasets, bundles and each job's documents."""

import json
import re
import uuid
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from gcensor_core.base.errors import GcensorError
from gcensor_core.base.files import MANIFEST, check_format
from gcensor_core.base.folders import Folders
from gcensor_core.data.graph import Graph
from gcensor_service.storage.stores import open_store
from gcensor_service.storage.upgrades import upgraded

FORMAT = 2
LAST_DELETION = "last-deletion"
Document = TypeVar("Document", bound=BaseModel)
# A job's files. "order" holds a BatchPlan or a VersionPlan,
# "launch" an Attempt and "tally" a DriverProgress.
Kind = Literal["plan", "order", "launch", "tally", "trials", "results"]


def stored_keys(**keys: str) -> ConfigDict:
    """For a model whose JSON has another key than the field's name, given as `field="key"`."""
    return ConfigDict(
        alias_generator=lambda field: keys.get(field, field),
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Storage:
    """The layout. Under `jobs/<job>/scratch` lies what only an unfinished job needs."""

    def __init__(self, url: str | Path, cache: Path | None = None) -> None:
        self.cache = cache or Folders().cache_dir
        self.store = open_store(str(url), self.cache)
        self.url = self.store.url

    def dataset(self, fingerprint: str) -> Path:
        return self.store.folder(f"datasets/{fingerprint}")

    def pin(self, graph: Graph) -> str:
        """Store a graph under its fingerprint, so that later changes to its source do no harm."""
        if not self.has_dataset(graph.fingerprint):
            with self.store.writing(f"datasets/{graph.fingerprint}") as folder:
                graph.save(folder)
        return graph.fingerprint

    def has_dataset(self, fingerprint: str) -> bool:
        return self._has_folder(f"datasets/{fingerprint}")

    def delete_dataset(self, fingerprint: str) -> None:
        if not _is_name(fingerprint):
            return
        self.store.delete(f"datasets/{fingerprint}")
        self._announce_deletion()

    def bundle(self, job: str, fit: str) -> Path:
        return self.store.folder(f"bundles/{job}/{fit}")

    def has_bundle(self, job: str, fit: str) -> bool:
        return self._has_folder(f"bundles/{job}/{fit}")

    def bundle_file(self, job: str, fit: str, name: str) -> bytes | None:
        """One of its files, without fetching the others."""
        if _is_name(job) and _is_name(fit):
            return self.store.read(f"bundles/{job}/{fit}/{name}")
        return None

    def dataset_of_bundle(self, job: str, fit: str) -> str | None:
        """Its fingerprint. None if only a part of the bundle is there."""
        manifest = self.bundle_file(job, fit, MANIFEST)
        return json.loads(manifest)["fingerprint"] if manifest else None

    def jobs_with_bundles(self) -> set[str]:
        return {key.partition("/")[0] for key in self.store.sizes("bundles")}

    def bundles_of(self, job: str) -> set[str]:
        """The fits that have one, or a part of one."""
        return {key.partition("/")[0] for key in self.store.sizes(f"bundles/{job}")}

    def delete_bundle(self, job: str, fit: str) -> None:
        if _is_name(job) and _is_name(fit):
            others = self.bundles_of(job) - {fit}
            self.store.delete(details_key(job, fit))
            self.store.delete(f"bundles/{job}/{fit}")
            if not others:
                self.store.delete(f"details/{job}")
                self.store.delete(f"bundles/{job}")
            self._announce_deletion()

    def last_deletion(self) -> bytes | None:
        """A value that changes whenever a dataset or a bundle is deleted, by any replica."""
        return self.store.read(LAST_DELETION)

    def _announce_deletion(self) -> None:
        with self.store.writing(LAST_DELETION) as file:
            file.write_text(uuid.uuid4().hex)

    def keep(self, candidate: str, job: str, fit: str) -> None:
        """Make a bundle in a job's scratch a lasting one."""
        if not self.has_bundle(job, fit):
            self.store.copy_folder(candidate, f"bundles/{job}/{fit}")

    def _has_folder(self, key: str) -> bool:
        return self.store.exists(f"{key}/{MANIFEST}")

    def delete_job(self, job: str, keep_scratch: bool = False) -> None:
        if not keep_scratch:
            return self.store.delete(f"jobs/{job}")
        for name in {key.partition("/")[0] for key in self.store.sizes(f"jobs/{job}")}:
            if f"jobs/{job}/{name}" != scratch_key(job):
                self.store.delete(f"jobs/{job}/{name}")

    def write(self, job: str, kind: Kind, document: BaseModel) -> None:
        self.put(f"jobs/{job}/{kind}.json", kind, document)

    def read(self, job: str, kind: Kind, model: type[Document]) -> Document | None:
        return self.get(f"jobs/{job}/{kind}.json", kind, model)

    def require(self, job: str, kind: Kind, model: type[Document]) -> Document:
        """What the API left for a driver."""
        if (document := self.read(job, kind, model)) is None:
            raise GcensorError(
                f"The job's {kind} is not in the storage at {self.url}. The API and every Ray "
                "node need the same one: set GCENSOR_STORAGE_URL to s3://... or a shared folder."
            )
        return document

    def put(self, key: str, kind: str, document: BaseModel) -> None:
        content = {"kind": kind, "format": FORMAT, "content": document.model_dump(mode="json")}
        with self.store.writing(key) as file:
            file.write_text(json.dumps(content))

    def get(self, key: str, kind: str, model: type[Document]) -> Document | None:
        if (content := self.store.read(key)) is None:
            return None
        stored = json.loads(content)
        check_format(stored, kind, FORMAT, Path(key))
        return model.model_validate(upgraded(kind, stored["format"], stored["content"]))

    def write_log(self, job: str, attempt: int, text: str) -> None:
        with self.store.writing(f"jobs/{job}/logs/{attempt:06}.txt") as file:
            file.write_text(text, encoding="utf-8", errors="replace")

    def read_log(self, job: str) -> str:
        """Of the attempts that have ended."""
        keys = [f"jobs/{job}/logs/{name}" for name in self.store.names(f"jobs/{job}/logs")]
        return b"".join(self.store.read(key) or b"" for key in keys).decode()


def _is_name(text: str) -> bool:
    """Whether it names one folder. It may come from a card, which anyone can edit in MLflow."""
    return bool(re.fullmatch(r"[\w.-]*\w", text))


def scratch_key(job: str) -> str:
    return f"jobs/{job}/scratch"


def details_key(job: str, fit: str) -> str:
    """Of a bundle's `Details`, which are written after it and deleted before it."""
    return f"details/{job}/{fit}.json"


def output_key(job: str, format: str) -> str:
    return f"jobs/{job}/output.{format}"


storage_at = cache(Storage)  # for Ray's workers, which are told a URL again and again
