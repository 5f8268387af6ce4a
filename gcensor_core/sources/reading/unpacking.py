"""A file's bytes, decompressed within the limit, and the format that they are in."""

import bz2
import copy
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from typing import Any

from gcensor_core.sources.reading.decoding import to_utf8
from gcensor_core.sources.reading.source import Source, listing

_CHUNK = 2**20
_MOST_LAYERS = 3
_STREAMS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    b"\x80\x04\x95": "a pickle, which could run code. Save it as CSV or Parquet",
    b"\x80\x05\x95": "a pickle, which could run code. Save it as CSV or Parquet",
    b"\x93NUMPY": "a single array. Put edges, features and labels in one npz with numpy.savez",
    b"ARROW1": "an Arrow or Feather file. Save it as Parquet",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"%PDF-": "a PDF. Export the table as CSV",
}
_XML = re.compile(rb"\s*<(?:\?xml|!--|!doctype|(?:\w+:)?(?:graphml|gexf)|html)", re.I)
_GML = re.compile(rb"""(?:\s++|#.*+|\w++[ \t]++(?:"[^"]*+"|[\d.]++))*+graph\s*+\[""", re.I)


def unpack(source: Source) -> tuple[str, bytes]:
    """The format's name, and the content. Any kind of text comes as UTF-8."""
    try:
        source.require_bytes(source.path.stat().st_size)
        with source.path.open("rb") as file:
            data = _drain(source, file)  # a pipe has no size
    except OSError as error:
        raise source.error(f"{source.name} cannot be opened: {error.strerror}.") from None
    for _ in range(_MOST_LAYERS):
        opener = next((use for magic, use in _STREAMS.items() if data.startswith(magic)), None)
        if opener is None and not data.startswith(_ZIP):
            return _identify(source, data)
        with source.parsing("a compressed file"):
            if opener is None:
                archive = zipfile.ZipFile(io.BytesIO(data))
                if kind := _archive_kind(source, archive):
                    return kind, data
                data = archive.read(_only_member(source, archive))
            else:
                # Measure first, so that a bomb is refused without being held in memory.
                _drain(source, opener(io.BytesIO(data)), keep=False)
                data = _drain(source, opener(io.BytesIO(data)))
    raise source.error(f"{source.name} is an archive within archives. Unpack it first.")


def _drain(source: Source, stream: Any, keep: bool = True) -> bytes:
    kept, size = io.BytesIO(), 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        source.require_bytes(size)
        if keep:
            kept.write(chunk)
    return kept.getvalue()


def _archive_kind(source: Source, archive: zipfile.ZipFile) -> str | None:
    members = archive.infolist()
    source.require_bytes(sum(member.file_size for member in members))
    for member in members:
        # zipfile inflates all of a member before it checks the stated size, unless read in steps.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise source.error(f"{source.name} uses a rare zip method. Unpack it, or use gzip.")
        _drain(source, _overlong(archive, member), keep=False)
    names = archive.namelist()
    if any(name.startswith("xl/") and name.endswith(".xml") for name in names):
        return "xlsx"
    return "npz" if any(name.endswith(".npy") for name in names) else None


def _overlong(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    """Opens a member so that one which runs past its stated size fails its checksum."""
    longer = copy.copy(member)
    longer.file_size += 1
    return archive.open(longer)


def _only_member(source: Source, archive: zipfile.ZipFile) -> str:
    names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX/"))]
    if len(names) != 1:
        raise source.error(
            f"{source.name} is an archive of {listing(names) or 'nothing'}. Give each table as "
            "a file of its own: CSV, Parquet or xlsx."
        )
    return names[0]


def _identify(source: Source, data: bytes) -> tuple[str, bytes]:
    if data.startswith(b"PAR1") and not data[4:5].isalnum():
        return "Parquet", data
    for magic, what in _REFUSED.items():
        if data.startswith(magic):
            raise source.error(f"{source.name} is {what}.")
    data = to_utf8(source, data)
    if not data or data.isspace():
        raise source.error(f"{source.name} is empty. Export it again.")
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', data[:_CHUNK]):
        raise source.error(f"{source.name} is JSON. Save it as CSV, Parquet or GraphML.")
    return "XML" if _XML.match(data) else "GML" if _GML.match(data[:_CHUNK]) else "text", data
