"""Where stored files lie: in a folder, or in an S3 bucket. A key is a relative path."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from gcensor_core.base.errors import GcensorError
from gcensor_service.storage.stores.folder import Folder


class Store(Protocol):
    """What is written appears whole or not at all. Every failure is a `StorageError`."""

    url: str

    def writing(self, key: str) -> AbstractContextManager[Path]:
        """A vacant path for a file or a sealed folder, which is stored if the block succeeds."""

    def write_once(self, key: str, content: bytes) -> None:
        """Of several writers, the first wins."""

    def read(self, key: str) -> bytes | None: ...

    def chunks(self, key: str) -> Iterator[bytes]:
        """A large file that exists."""

    def exists(self, key: str) -> bool: ...

    def names(self, key: str) -> list[str]:
        """The files directly under a key, sorted."""

    def sizes(self, key: str = "") -> dict[str, int]:
        """The bytes of every file under a key, by its path from there."""

    def folder(self, key: str) -> Path:
        """A sealed folder on this machine's disk, which stays there while it is in use."""

    def copy_folder(self, key: str, target: str) -> None: ...

    def delete(self, key: str) -> None:
        """A file, or all that lies under a key."""

    def delete_unfinished(self, key: str) -> None:
        """What a writer that was killed left on disk, of the things directly under a key."""

    def trim_cache(self) -> None:
        """Delete this machine's copies of the folders that are no longer stored."""

    def check(self) -> None:
        """Raise if it cannot be written."""


def cached_urls(cache: Path, url: str) -> set[str]:
    """The buckets of which a cache may hold copies, if `url` is the storage by its settings."""
    folders = list(cache.glob("s3/*"))
    noted = {file.read_text() for folder in folders for file in folder.glob("url")}
    return {found for found in (*noted, url) if folders and found.startswith("s3://")}


def open_store(url: str, cache: Path) -> Store:
    if not url.startswith("s3://"):
        return Folder(Path(url))
    try:
        from gcensor_service.storage.stores.bucket import Bucket
    except ModuleNotFoundError as error:
        raise GcensorError(f"{url} needs boto3. Install gcensor[s3] on every machine.") from error
    return Bucket(url, cache)
