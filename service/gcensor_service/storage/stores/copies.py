"""This machine's copies of the folders in a bucket, and the limit on their size."""

import glob
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from gcensor_core.base.files import MANIFEST, staged
from gcensor_service.storage.stores.folder import remove

# Whoever asks for a copy gets this long to open its files. From then on they are seen to be open.
IN_USE_SECONDS = 15 * 60


def use(copy: Path, fetch: Callable[[Path], None]) -> None:
    """Have `fetch` make the copy if it is missing. Its manifest's time tells its last use."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    with _lock(copy):
        if not (copy / MANIFEST).exists():
            remove(copy)
            with staged(copy) as scratch:
                fetch(scratch)
        (copy / MANIFEST).touch()


def discard(copy: Path, still_stored: Callable[[], bool]) -> None:
    """Delete it with what a killed download or removal left, unless its original is still there."""
    if still_stored():
        return
    with _lock(copy):
        if not still_stored():  # it may have been stored again while a download held the lock
            remove(copy)
            for unfinished in list(copy.parent.glob(f".{glob.escape(copy.name)}.*.partial")):
                shutil.rmtree(unfinished)


def shrink(cache: Path, limit: int) -> None:
    """Delete the least recently used copies under `cache` until they fit, but none in use."""
    copies = []
    for folder, inner, names in os.walk(cache):
        inner[:] = [name for name in inner if not name.startswith(".")]  # those are unfinished
        if MANIFEST in names:
            with suppress(FileNotFoundError):  # another process deletes it
                copy = Path(folder)
                size = sum((copy / name).stat().st_size for name in names)
                copies.append((_last_use(copy), size, copy))
    excess = sum(size for _, size, _ in copies) - limit
    opened = _open_folders(cache) if excess > 0 else set()
    for _, size, copy in sorted(copies):
        if excess > 0 and copy.resolve() not in opened:
            with suppress(Timeout, FileNotFoundError), _lock(copy).acquire(blocking=False):
                if time.time() - _last_use(copy) > IN_USE_SECONDS:
                    remove(copy)
            excess -= 0 if copy.exists() else size


def _last_use(copy: Path) -> float:
    return (copy / MANIFEST).stat().st_mtime


def _lock(copy: Path) -> FileLock:
    return FileLock(copy.with_name(f".{copy.name}.lock"))


def _open_folders(cache: Path) -> set[Path]:
    """Those with a file that a process has open or, on Linux, mapped.

    A process that we may not see keeps its files even if they are deleted.
    """
    files: list[str] = []
    start = f"{cache.resolve()}/"
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            files += [file.path for file in process.open_files()]
            maps = os.fsdecode(Path(f"/proc/{process.pid}/maps").read_bytes())  # psutil's is slow
            files += re.findall(f"{re.escape(start)}.*", maps)
    return {Path(file).parent for file in files}
