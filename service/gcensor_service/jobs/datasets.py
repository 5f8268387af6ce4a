"""Uploaded datasets: names and versions in the database, content in storage by fingerprint."""

import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import BinaryIO

from gcensor_core.answers.profile import Profile
from gcensor_core.base.errors import InputError, NotFoundError, suggest
from gcensor_core.data.graph import Graph
from gcensor_core.sources.catalog import BUILT_IN, load_dataset
from gcensor_core.sources.options import Limits, ReadOptions
from gcensor_core.sources.typed_tables import by_role
from gcensor_core.spec.spec import NAME_PATTERN, NAME_RULE
from gcensor_service.base.schemas import Dataset
from gcensor_service.base.settings import Settings
from gcensor_service.jobs.kept_options import Options, Reading, options_of
from gcensor_service.storage.database import Database, DatasetRecord
from gcensor_service.storage.storage import Storage
from gcensor_service.storage.stores.folder import disk_errors

# By field: the user's name for the file, and its content.
UploadedFiles = Mapping[str, tuple[str, BinaryIO]]


class DatasetManager:
    def __init__(self, settings: Settings, database: Database, storage: Storage) -> None:
        self._settings, self._database, self._storage = settings, database, storage
        self._importing = threading.Lock()  # one at a time, as each may take gigabytes

    def add(self, name: str, files: UploadedFiles, options: ReadOptions) -> Dataset:
        """Read files as the next version of `name`. The latest version's content makes none.

        An option that is not set is kept from the latest version. One set to None is cleared.
        """
        if not re.fullmatch(NAME_PATTERN, name):
            raise InputError("name", NAME_RULE)
        with self._importing:
            latest = {record.name: record for record in self._database.datasets()}
            reading = Reading.after(latest.get(name), options)
            graph, profile = reading.read(lambda options: self._read(files, options))
            if name in BUILT_IN:
                profile.warnings.append(
                    f"In a spec, {name!r} now means this upload, not the built-in dataset."
                )
            self._storage.pin(graph)  # the slow part, before the lock
            with self._database.locked("datasets"):
                record = DatasetRecord(
                    name=name,
                    fingerprint=self._storage.pin(graph),
                    profile=profile.model_dump(),
                    options=reading.options,
                    kept_options=reading.kept,
                )
                return _describe(self._database.add_dataset(record))

    def _read(self, files: UploadedFiles, options: Options) -> tuple[Graph, Profile]:
        from gcensor_core.sources.reading import read_graph  # slow to import

        limits = Limits.for_size(self._settings.max_unpacked_bytes)
        names = {key: shown for key, (shown, _) in files.items()}
        with ExitStack() as copies:
            paths = {key: copies.enter_context(_copied(file)) for key, (_, file) in files.items()}
            return read_graph(**by_role(paths), limits=limits, names=names, **options)

    def latest_of_each(self) -> list[Dataset]:
        latest = {record.name: record for record in self._database.datasets()}
        return [_describe(record) for record in latest.values()]

    def get(self, dataset: str) -> Dataset:
        return _describe(self.versions(dataset)[-1])

    def history(self, name: str) -> list[Dataset]:
        return [_describe(record) for record in self.versions(name)]

    def versions(self, dataset: str) -> list[DatasetRecord]:
        """All those of `name`, oldest first, or the one that `name/version` is. Never none."""
        name, slash, wanted = dataset.partition("/")
        everything = self._database.datasets()
        found = [record for record in everything if record.name == name]
        if not found and name in BUILT_IN:
            message = f"{name!r} is built in, not uploaded. A spec names it without a version."
            raise NotFoundError("dataset", message)
        if not found:
            choices = suggest(name, dict.fromkeys([*(r.name for r in everything), *BUILT_IN]))
            raise NotFoundError("dataset", f"There is no dataset {name!r}. {choices}")
        chosen = [record for record in found if not slash or str(record.version) == wanted]
        if not chosen:
            known = ", ".join(str(record.version) for record in found)
            raise NotFoundError("dataset", f"{name} has no version {wanted!r}. It has: {known}.")
        return chosen

    def open(self, dataset: str, only: Mapping[str, str] | None = None) -> tuple[str, Graph]:
        """What a spec's `dataset` stands for now, under a name that will always stand for it.

        With `only`, nothing is downloaded: a built-in one must have its stored fingerprint there.
        """
        try:
            record = self.versions(dataset)[-1]
        except NotFoundError as error:
            if dataset not in BUILT_IN:
                raise InputError(error.field, error.message) from None  # the spec is at fault
            if only is None:
                return dataset, load_dataset(dataset, self._settings)
            if dataset not in only:
                cure = f"Name an upload, or first apply a version to {dataset}."
                message = f"{dataset!r} is built in, and none of these versions has it. {cure}"
                raise InputError("dataset", message) from None
            return dataset, Graph.load(self._storage.dataset(only[dataset]))
        return str(record), Graph.load(self._storage.dataset(record.fingerprint))


@contextmanager
def _copied(content: BinaryIO) -> Iterator[Path]:
    """A copy that has no name in any folder, so that it goes even with a process that is killed."""
    with disk_errors(gettempdir()), TemporaryFile() as copy:
        content.seek(0)
        shutil.copyfileobj(content, copy)
        copy.seek(0)
        yield Path(f"/dev/fd/{copy.fileno()}")


def _describe(record: DatasetRecord) -> Dataset:
    return Dataset(
        name=record.name,
        version=record.version,
        dataset=str(record),
        fingerprint=record.fingerprint,
        created_at=record.created_at.replace(tzinfo=UTC),
        options=options_of(record) if record.options is None else record.options,
        kept_options=record.kept_options or [],
        **record.profile,
    )
