"""A file's bytes, decompressed within the limit, and the format that they are in."""

import io
import lzma
import re
import zipfile
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa

from gcensor_core.sources.folders import is_part, require_plain, zip_folder
from gcensor_core.sources.reading.input_file import InputFile, listing

_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_FORMATS = {
    "Parquet": rb"PAR1\W",
    "XML": rb"(?i)\W*<(?:\?xml|!--|!doctype|graphml|gexf|html)",
    "GML": rb"""(?:[^\w#]++|#.*+|\w++[ \t]++(?:"[^"]*+"|[\d.]++))*+graph\s*+\[""",
}
_REFUSED = {
    rb"\s*\Z": "empty. Export it again",
    rb'\s*(?:\[\s*)?\{\s*"': "JSON. Save it as CSV, Parquet or GraphML",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    rb"\x80[\x04\x05]\x95": "a pickle, which could run code. Save it as CSV or Parquet",
    rb"\x93NUMPY": "a single array. Put edges, features and labels in one npz with numpy.savez",
    rb"ARROW1": "an Arrow or Feather file. Save it as Parquet",
    rb"(?i)%+MatrixMarket": (
        "a Matrix Market file, which numbers rows from 1 and has no ids. Read it with "
        "scipy.io.mmread, and save its edges as pairs of node ids"
    ),
    rb"(?i)\*vertices\s": "a Pajek file. Convert it to GraphML",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with git lfs pull",
    rb"%PDF-": "a PDF. Export the table as CSV",
    rb"\x89PNG\r|\xff\xd8\xff": "an image. Export the table as CSV",
}


def unpack(file: InputFile) -> tuple[str, bytes]:
    """The format's name, and the content."""
    try:
        with TemporaryFile() if file.path.is_dir() else file.path.open("rb") as stream:
            if file.path.is_dir():
                zip_folder(file.field, file.path, stream)
            data = _read(file, stream)
    except OSError as error:
        raise file.error(f"{file.name} cannot be opened: {error.strerror}.") from None
    with file.parsing("a compressed file"):
        if codec := next((name for magic, name in _CODECS.items() if data.startswith(magic)), None):
            data = _read(file, pa.input_stream(pa.py_buffer(data), codec))
        elif data.startswith(b"\xfd7zXZ"):
            data = _read(file, lzma.open(io.BytesIO(data)))  # noqa: SIM115
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = list(filter(is_part, archive.namelist())) or archive.namelist()
            file.require_bytes(sum(member.file_size for member in archive.infolist()))
            # With other methods, zipfile inflates without a bound before it checks the size.
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise file.error(f"{file.name} uses a rare zip method. Unpack it, or use gzip.")
            if any(name.startswith("xl/") for name in names):
                return "xlsx", data
            if any(name.endswith(".npy") for name in names):
                return "npz", data
            if names and all(archive.open(name).read(4) == b"PAR1" for name in names):
                require_plain(file.field, archive.namelist())
                return "Parquet", data
            if len(names) != 1:
                raise file.error(
                    f"{file.name} is an archive of {listing(names) or 'nothing'}. Give each table "
                    "as a file of its own: CSV, Parquet or xlsx."
                )
            data = _read(file, archive.open(names[0]))
    for start, what in _REFUSED.items():
        if re.match(start, data):
            raise file.error(f"{file.name} is {what}.")
    return next((kind for kind, start in _FORMATS.items() if re.match(start, data)), "text"), data


def _read(file: InputFile, stream: IO[bytes]) -> bytes:
    kept = io.BytesIO()
    while chunk := stream.read(2**20):
        kept.write(chunk)
        file.require_bytes(kept.tell())
    return kept.getvalue()
