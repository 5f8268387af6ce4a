"""A store in a folder, which several machines may share."""

import errno
import glob
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from gcensor_core.base.files import MANIFEST, staged
from gcensor_service.base.errors import StorageError, StorageRefusedError

CHUNK_BYTES = 2**20
LONGEST_PAUSE_SECONDS = 6 * 3600  # of a writer that is still at work
REFUSALS = {errno.EACCES, errno.EPERM, errno.EROFS, errno.EISDIR, errno.ENOTDIR, errno.EEXIST}


@contextmanager
def disk_errors(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise (StorageRefusedError if error.errno in REFUSALS else StorageError)(
            f"The storage at {place} failed: {error.strerror or error}. Check that its disk has "
            "free space, and is mounted and writable."
        ) from error


def delete_unfinished(folder: Path) -> None:
    """Its hidden folders, in which things are written, once no writer can still be at work."""
    for path in folder.glob(".*"):
        with suppress(OSError):
            last_write = max(part.stat().st_mtime for part in [path, *path.rglob("*")])
            if time.time() - last_write > LONGEST_PAUSE_SECONDS:
                shutil.rmtree(path)


def remove(path: Path) -> None:
    """A file or a folder, and what an interrupted removal has left of it."""
    with suppress(FileNotFoundError):
        if path.is_dir():  # out of sight first, so that no half of it is ever found
            path.replace(path.with_name(f".{path.name}.{uuid.uuid4().hex}.deleted"))
        else:
            return path.unlink()
    for hidden in path.parent.glob(f".{glob.escape(path.name)}.*.deleted"):
        with suppress(FileNotFoundError):
            shutil.rmtree(hidden)


class Folder:
    def __init__(self, root: Path) -> None:
        self._root, self.url = root, str(root)

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        path = self._root / key
        with disk_errors(self._root):
            try:
                with staged(path) as scratch:
                    yield scratch
                    _flush(scratch)
            except OSError:
                if not (path / MANIFEST).exists():  # else another writer sealed it first
                    raise

    def write_once(self, key: str, content: bytes) -> None:
        with self.writing(f"{key}.offer") as offer, suppress(FileExistsError):
            offer.write_bytes(content)
            (self._root / key).hardlink_to(offer)
        self.delete(f"{key}.offer")

    def read(self, key: str) -> bytes | None:
        with disk_errors(self._root), suppress(FileNotFoundError):
            return (self._root / key).read_bytes()
        return None

    def chunks(self, key: str) -> Iterator[bytes]:
        with disk_errors(self._root), (self._root / key).open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    def exists(self, key: str) -> bool:
        with disk_errors(self._root):
            return (self._root / key).exists()

    def names(self, key: str) -> list[str]:
        with disk_errors(self._root):
            return sorted(path.name for path in (self._root / key).glob("[!.]*") if path.is_file())

    def sizes(self, key: str = "") -> dict[str, int]:
        found, top = {}, self._root / key
        with disk_errors(self._root):
            for folder, _, names in os.walk(top):
                for file in (Path(folder, name) for name in names):
                    with suppress(FileNotFoundError):  # a running job's
                        found[file.relative_to(top).as_posix()] = file.stat().st_size
        return found

    def folder(self, key: str) -> Path:
        return self._root / key

    def copy_folder(self, key: str, target: str) -> None:
        with self.writing(target) as scratch:
            shutil.copytree(self._root / key, scratch)

    def delete(self, key: str) -> None:
        with disk_errors(self._root):
            remove(self._root / key)

    def trim_cache(self) -> None:
        """It has none, as its folders are read in place."""

    def delete_unfinished(self, key: str) -> None:
        delete_unfinished(self._root / key)

    def check(self) -> None:
        """By writing a nameless file, as a full disk still reads and still makes folders."""
        with disk_errors(self._root):
            self._root.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=self._root) as file:
                file.write(bytes(CHUNK_BYTES))


def _flush(path: Path) -> None:
    """To the disk, or a power cut could leave the new name on an empty file."""
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
