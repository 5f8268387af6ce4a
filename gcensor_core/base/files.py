"""Files and folders that are whole or absent."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gcensor_core.base.errors import FormatError, InputError
from gcensor_core.base.folders import Folders

MANIFEST = "manifest.json"
CHECKSUMS = "SHA256SUMS"
LARGE_FILE = 2**26  # bytes, from which a checksum is remembered


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch name beside `path`, which takes its place only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def require_vacant(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError("", f"{folder} already exists. Remove it, or name a new folder.")


@contextmanager
def write_sealed(folder: Path, kind: str, version: int, manifest: dict[str, Any]) -> Iterator[Path]:
    """Write an immutable folder: the block's files, a versioned manifest and their checksums."""
    require_vacant(folder)
    with staged(folder.resolve()) as scratch:
        scratch.mkdir()
        yield scratch
        header = {"kind": kind, "format": version}
        (scratch / MANIFEST).write_text(json.dumps(header | manifest, indent=2), encoding="utf-8")
        (scratch / CHECKSUMS).write_bytes(_checksums(scratch, [p.name for p in scratch.iterdir()]))


def read_sealed(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """The manifest of a folder from `write_sealed`, once its checksums have been verified."""
    if not (folder / MANIFEST).is_file():
        raise FormatError(f"{folder} is not a {kind}: it has no {MANIFEST}.")
    damaged = f"The {kind} in {folder} is damaged. Restore it from a copy, or make it again."
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_format(manifest, kind, version, folder)
        stored = (folder / CHECKSUMS).read_bytes()
        names = [Path(line.split("  ")[1]).name for line in stored.decode().splitlines()]
        if MANIFEST not in names or stored != _checksums(folder, names):
            raise FormatError(damaged)
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        raise FormatError(damaged) from error
    return manifest


def check_format(header: dict[str, Any], kind: str, version: int, where: Path) -> None:
    if header["kind"] != kind:
        raise FormatError(f"{where} holds a {header['kind']}, not a {kind}.")
    if header["format"] > version:
        raise FormatError(
            f"The {kind} in {where} has format {header['format']}, and this gcensor reads up to "
            f"format {version}. Upgrade gcensor."
        )


def _checksums(folder: Path, names: list[str]) -> bytes:
    """In the format of `sha256sum`."""
    return "".join(f"{_checksum(folder / name)}  {name}\n" for name in sorted(names)).encode()


def _checksum(path: Path) -> str:
    """A large file is read only if it is new to this machine, or has changed since it was read."""
    if not isinstance(path, Path) or (stat := path.stat()).st_size < LARGE_FILE:  # or in an archive
        return _sha256(path)
    state = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    note = Folders().cache_dir / "checksums" / f"{stat.st_dev}-{stat.st_ino}"
    with suppress(OSError, ValueError):
        checksum, then = note.read_text().split(" ", 1)
        if then == state:
            return checksum
    checksum = _sha256(path)
    with suppress(OSError), staged(note) as scratch:
        scratch.write_text(f"{checksum} {state}")
    return checksum


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
