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

    def folder(self, key: str) -> Path:
        """A sealed folder on this machine's disk, which is fetched only once."""

    def copy_folder(self, key: str, target: str) -> None: ...

    def delete(self, key: str) -> None:
        """A file, or all that lies under a key."""

    def delete_unfinished(self, key: str) -> None:
        """What a writer that was killed left on disk, of the things directly under a key."""

    def check(self) -> None:
        """Raise if it cannot be written."""


def open_store(url: str, cache: Path) -> Store:
    if not url.startswith("s3://"):
        return Folder(Path(url))
    try:
        from gcensor_service.storage.stores.bucket import Bucket
    except ModuleNotFoundError as error:
        raise GcensorError(f"{url} needs boto3. Install gcensor[s3] on every machine.") from error
    return Bucket(url, cache)
