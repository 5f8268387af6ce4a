"""A store in S3. boto3 finds the endpoint and the keys in its usual variables."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import boto3
from boto3.exceptions import Boto3Error, S3UploadFailedError
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from gcensor_core.base.files import MANIFEST
from gcensor_service.base.errors import StorageError, StorageRefusedError
from gcensor_service.base.settings import load_settings
from gcensor_service.storage.stores import copies
from gcensor_service.storage.stores.folder import (
    CHUNK_BYTES,
    delete_unfinished,
    disk_errors,
    remove,
)

TIMEOUTS = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=32,
)
CONFLICT_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds


class Bucket:
    """A folder's manifest is written last and deleted first: without it, the folder is absent."""

    def __init__(self, url: str, cache: Path) -> None:
        self.url = url.rstrip("/")
        self._bucket, _, self._prefix = f"{self.url}/".removeprefix("s3://").partition("/")
        with self._s3_errors():
            self._s3 = boto3.Session().client("s3", config=TIMEOUTS)
        place = f"{self._s3.meta.endpoint_url} {self.url}".encode()
        self._cache = cache / "s3" / hashlib.sha256(place).hexdigest()[:16]

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        with self._scratch() as path:
            yield path
            files = {key: path}
            if path.is_dir():
                ordered = sorted(path.iterdir(), key=lambda file: file.name == MANIFEST)
                files = {f"{key}/{file.name}": file for file in ordered}
            with self._s3_errors():
                for name, file in files.items():
                    self._s3.upload_file(str(file), self._bucket, self._prefix + name)

    def write_once(self, key: str, content: bytes) -> None:
        """412 says that another writer has won. After 409 none may have, and boto3 gives up."""
        with self._s3_errors(tolerated=(412,)):
            for pause in (*CONFLICT_PAUSES, None):
                try:
                    self._s3.put_object(**self._at(key), Body=content, IfNoneMatch="*")
                    return
                except ClientError as error:
                    if pause is None or _status(error) != 409:
                        raise
                    time.sleep(pause)

    def read(self, key: str) -> bytes | None:
        with self._s3_errors(tolerated=(404,)):
            return self._s3.get_object(**self._at(key))["Body"].read()
        return None

    def chunks(self, key: str) -> Iterator[bytes]:
        with self._s3_errors():
            yield from self._s3.get_object(**self._at(key))["Body"].iter_chunks(CHUNK_BYTES)

    def exists(self, key: str) -> bool:
        with self._s3_errors(tolerated=(404,)):
            return bool(self._s3.head_object(**self._at(key)))
        return False

    def names(self, key: str) -> list[str]:
        return sorted(name for name in self.sizes(key) if "/" not in name)

    def sizes(self, key: str = "") -> dict[str, int]:
        start = f"{self._prefix}{key}/" if key else self._prefix
        with self._s3_errors():
            pages = self._s3.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=start
            )
            found = {i["Key"]: i["Size"] for page in pages for i in page.get("Contents", [])}
        return {name.removeprefix(start): n for name, n in found.items() if not name.endswith("/")}

    def folder(self, key: str) -> Path:
        def fetch(scratch: Path) -> None:
            (self._cache / "url").write_text(self.url)  # for `cached_urls`
            room = load_settings().s3_cache_bytes - sum(self.sizes(key).values())
            copies.shrink(self._cache.parent, room)
            self._fetch(key, scratch)

        with disk_errors(self._cache):
            copies.use(self._cache / key, fetch)
        return self._cache / key

    def copy_folder(self, key: str, target: str) -> None:
        with self.writing(target) as scratch:
            self._fetch(key, scratch)

    def delete(self, key: str) -> None:
        names = sorted(self.sizes(key), key=lambda name: not name.endswith(MANIFEST))
        with self._s3_errors():
            for name in [f"{key}/{name}" for name in names] or [key]:
                self._s3.delete_object(**self._at(name))
        with disk_errors(self._cache):
            remove(self._cache / key)

    def trim_cache(self) -> None:
        """Also of a download that was cut short, which lies in a hidden folder beside its place."""
        with disk_errors(self._cache):
            for path in [*self._cache.glob("datasets/*/"), *self._cache.glob("bundles/*/*/")]:
                name = re.sub(r"^\.(.+)\.\w+\.(partial|deleted)$", r"\1", path.name)
                copy = path.with_name(name)
                key = copy.relative_to(self._cache).as_posix()
                copies.discard(copy, partial(self.exists, f"{key}/{MANIFEST}"))

    def delete_unfinished(self, key: str) -> None:
        delete_unfinished(self._cache)

    def check(self) -> None:
        with self._s3_errors():
            self._s3.put_object(**self._at("readyz"), Body=b"ok")

    def _fetch(self, key: str, folder: Path) -> None:
        names = self.names(key)
        if MANIFEST not in names:
            raise StorageError(f"{self.url}/{key} is gone. Restore it from a backup.")
        folder.mkdir()
        with self._s3_errors():
            for name in names:
                self._s3.download_file(**self._at(f"{key}/{name}"), Filename=str(folder / name))

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """Beside the cache, because the system's temporary folder may be held in memory."""
        with disk_errors(self._cache):
            self._cache.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(".partial", ".", self._cache) as folder:
                yield Path(folder, "content")

    @contextmanager
    def _s3_errors(self, tolerated: tuple[int, ...] = ()) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, Boto3Error, ClientError) as error:
            answered = isinstance(error, ClientError) and _status(error) in tolerated
            if answered and error.response["Error"]["Code"] != "NoSuchBucket":
                return
            raise (StorageRefusedError if _is_refusal(error) else StorageError)(
                f"The storage at {self.url} failed: {str(error).rstrip('.')}. Check that it runs "
                "and has the bucket and free space, and check AWS_ENDPOINT_URL and the keys."
            ) from error


def _is_refusal(error: BaseException | None) -> bool:
    """Whether the keys or the bucket are wrong or missing."""
    if isinstance(error, S3UploadFailedError):
        error = error.__context__
    if isinstance(error, ClientError):
        return _status(error) in (401, 403, 404)
    return isinstance(error, NoCredentialsError)


def _status(error: ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]
