"""Public benchmark graphs in the gnn-benchmark npz layout: find, download, read and check."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import scipy.sparse as sp
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import split_from_masks
from gcensor_core.errors import InputError
from gcensor_core.files import staged

_CITATIONS = "https://github.com/abojchevski/graph2gauss/raw/master/data"
_SHCHUR = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"


@dataclass(frozen=True)
class Benchmark:
    counts: tuple[int, int, int, int]  # nodes, undirected edges, features, classes
    url: str | None = None
    binary: bool = True  # set non-zero features to 1, as PyG does


BENCHMARKS = {
    "cora_ml": Benchmark((2995, 8158, 2879, 7), f"{_CITATIONS}/cora_ml.npz"),
    "citeseer": Benchmark((4230, 5337, 602, 6), f"{_CITATIONS}/citeseer.npz"),
    "dblp": Benchmark((17716, 52867, 1639, 4), f"{_CITATIONS}/dblp.npz"),
    "pubmed": Benchmark((19717, 44324, 500, 3), f"{_CITATIONS}/pubmed.npz"),
    "computers": Benchmark((13752, 245861, 767, 10), f"{_SHCHUR}/amazon_electronics_computers.npz"),
    "photo": Benchmark((7650, 119081, 745, 8), f"{_SHCHUR}/amazon_electronics_photo.npz"),
    "coauthor_cs": Benchmark((18333, 81894, 6805, 15), f"{_SHCHUR}/ms_academic_cs.npz"),
    "coauthor_physics": Benchmark((34493, 247962, 8415, 5), f"{_SHCHUR}/ms_academic_phy.npz"),
    "ba_shapes": Benchmark((700, 2055, 10, 4), binary=False),
    "tree_cycles": Benchmark((871, 971, 10, 2), binary=False),
    "tree_grid": Benchmark((1231, 1565, 10, 2), binary=False),
}


def load_benchmark(name: str, data_dir: Path | None, downloads: Path) -> Graph:
    """Read `<name>.npz` from `data_dir`, else from `downloads`, fetching it there once."""
    benchmark, file = BENCHMARKS[name], f"{name}.npz"
    if data_dir is not None and (data_dir / file).is_file():
        return _read(data_dir / file, name, f"Replace {data_dir / file}.")
    by_hand = f"Put {file} in a folder and set GCENSOR_DATA_DIR to it."
    if benchmark.url is None:
        raise InputError("dataset", f"{name} has no pickle-free copy to download. {by_hand}")
    downloads.mkdir(parents=True, exist_ok=True)
    with FileLock(downloads / f"{file}.lock"):
        if (downloads / file).is_file():
            return _read(downloads / file, name, f"Delete {downloads / file} to fetch it again.")
        with staged(downloads / file) as scratch:
            try:
                _download(benchmark.url, scratch, name)
            except httpx.HTTPError as error:
                reason = str(error).partition("\n")[0] or type(error).__name__
                raise InputError(
                    "dataset", f"Could not download {benchmark.url} ({reason}). {by_hand}"
                ) from error
            return _read(scratch, name, f"It came from {benchmark.url}. {by_hand}")


def _download(url: str, path: Path, name: str) -> None:
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    with httpx.stream("GET", url, follow_redirects=True, timeout=20) as response:
        response.raise_for_status()
        size = int(response.headers.get("content-length", 0)) or None
        with bar, path.open("wb") as file:
            task = bar.add_task(f"Downloading {name}", total=size)
            for chunk in response.iter_bytes():
                file.write(chunk)
                bar.update(task, completed=response.num_bytes_downloaded)


def _read(path: Path, name: str, cure: str) -> Graph:
    try:
        graph = _parse(path, BENCHMARKS[name].binary)
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError("dataset", f"The file for {name} is not a graph npz. {cure}") from error
    counts = (graph.num_nodes, graph.num_edges, graph.num_features, len(graph.classes))
    if counts != BENCHMARKS[name].counts:
        raise InputError(
            "dataset",
            f"{name} should have {BENCHMARKS[name].counts} nodes, edges, features and classes, "
            f"but its file has {counts}. {cure}",
        )
    return graph


def _parse(path: Path, binary: bool) -> Graph:
    # Upstream files also hold pickled entries, which stay unread.
    with np.load(path, allow_pickle=False) as file:
        adjacency, x = (
            sp.csr_array(
                (file[f"{key}_data"], file[f"{key}_indices"], file[f"{key}_indptr"]),
                shape=tuple(file[f"{key}_shape"]),
            )
            for key in ("adj", "attr")
        )
        classes = None
        with suppress(KeyError, ValueError):  # absent, or pickled
            classes = file["class_names"].tolist()
        return Graph.from_edges(
            np.stack(adjacency.nonzero()),
            x > 0 if binary else x,
            file["labels"],
            classes=classes,
            split=split_from_masks(file, x.shape[0]),
            causal_edges=file.get("edge_gt_index"),
        )
