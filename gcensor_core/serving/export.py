"""A model and its graph in one pickle-free file, which needs no service to answer.

The file is a ZIP archive without compression. It holds a manifest with the format's version, and
the folders `bundle` and `graph` as `Bundle.save` and `Graph.save` write them. It is read in place:
nothing is unpacked to disk, and no entry can be larger in memory than it is in the file.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from gcensor_core.base.errors import FormatError, InputError
from gcensor_core.base.files import MANIFEST, check_format, staged
from gcensor_core.data.graph import Graph
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.loaded import graph_of_bundle
from gcensor_core.serving.predictor import Predictor

KIND, FORMAT = "model export", 1
# What a damaged archive raises. `RuntimeError` is for flags such as that of encryption.
_DAMAGE = zipfile.BadZipFile, EOFError, OSError, LookupError, RuntimeError, TypeError, ValueError


def export_model(bundle: Bundle | str | Path, graph: Graph | str | Path, path: str | Path) -> None:
    """Write the file `path`, whole or not at all. It holds the graph, with its labels and columns.

    The bundle and the graph may each be given as the folder that they were saved in.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError("path", f"{path} is a folder. Name a file, such as model.gcensor.")
    graph_of_bundle(
        bundle if isinstance(bundle, Bundle) else Bundle.load(bundle),
        graph if isinstance(graph, Graph) else Graph.load(graph),
    )
    with staged(path.resolve()) as scratch, _new_archive(scratch) as archive:
        for name, part in (("bundle", bundle), ("graph", graph)):
            if isinstance(part, Bundle | Graph):
                with TemporaryDirectory(prefix=scratch.name, dir=scratch.parent) as beside:
                    part.save(Path(beside, name))
                    _add(archive, name, Path(beside, name))
            else:
                _add(archive, name, Path(part))


def write_export(bundle: Path, graph: Path, file: BinaryIO) -> None:
    """As `export_model`, from two saved folders to an open file. It writes nowhere else."""
    graph_of_bundle(Bundle.load(bundle), Graph.load(graph))
    with _new_archive(file) as archive:
        _add(archive, "bundle", bundle)
        _add(archive, "graph", graph)


def load_model(path: str | Path) -> Predictor:
    """Open a file from `export_model`."""
    path = Path(path)
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise InputError("path", f"{path} {cause}. Name the file that an export wrote.")
    damaged = f"{path} is damaged, or is not an exported model. Export the model again."
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
                compressed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
                if compressed or sum(entry.file_size for entry in entries) > path.stat().st_size:
                    raise FormatError(damaged)
                check_format(json.loads(archive.read(MANIFEST)), KIND, FORMAT, path)
                root = zipfile.Path(archive)
                bundle, graph = Bundle.load(root / "bundle"), Graph.load(root / "graph")
        except InputError:  # such as a method whose plugin is not installed
            raise
        except _DAMAGE as error:
            raise FormatError(damaged) from error
    return Predictor(bundle, graph)


@contextmanager
def _new_archive(target: Path | BinaryIO) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps({"kind": KIND, "format": FORMAT}))
        yield archive


def _add(archive: zipfile.ZipFile, name: str, folder: Path) -> None:
    for file in sorted(folder.iterdir()):
        archive.write(file, f"{name}/{file.name}")
