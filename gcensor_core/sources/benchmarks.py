"""Public benchmark graphs: find, download and check."""

import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from gcensor_core.base.errors import InputError
from gcensor_core.base.files import staged
from gcensor_core.data.graph import Graph
from gcensor_core.sources.upstream import read_gnn_benchmark, read_graphsaint, read_wiki_cs

_CITATIONS = "https://github.com/abojchevski/graph2gauss/raw/master/data"
_SHCHUR = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
_DRIVE = "https://drive.usercontent.google.com/download?id={}&confirm=t"
# What a reader raises on a file in another layout.
_UNREADABLE = (
    ValueError,
    LookupError,
    EOFError,
    TypeError,
    AttributeError,
    IsADirectoryError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Files:
    """A benchmark that is published as a folder rather than as one npz."""

    urls: Mapping[str, str]  # by file name
    read: Callable[[Path], Graph]


@dataclass(frozen=True)
class Benchmark:
    counts: tuple[int, int, int, int]  # nodes, undirected edges, features, classes
    source: str | Files | None = None  # a text is the address of an npz
    binary: bool = True  # set non-zero features to 1, as PyG does
    splits: int | None = None  # how many stored splits it must have


_FLICKR = Files(
    {
        "adj_full.npz": _DRIVE.format("1crmsTbd1-2sEXsGwa2IKnIB7Zd3TmUsy"),
        "feats.npy": _DRIVE.format("1join-XdvX3anJU_MLVtick7MgeAQiWIZ"),
        "class_map.json": _DRIVE.format("1uxIkbtg5drHTsKt-PAsZZ4_yJmgFmle9"),
        "role.json": _DRIVE.format("1htXCtuktuCW8TR8KiKfrFDAxUgekQoV7"),
    },
    read_graphsaint,
)
_WIKI_CS = Files(
    {"data.json": "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/data.json"},
    read_wiki_cs,
)

BENCHMARKS = {
    "cora_full": Benchmark((19793, 63421, 8710, 70), f"{_CITATIONS}/cora.npz"),
    "cora_ml": Benchmark((2995, 8158, 2879, 7), f"{_CITATIONS}/cora_ml.npz"),
    "citeseer": Benchmark((4230, 5337, 602, 6), f"{_CITATIONS}/citeseer.npz"),
    "dblp": Benchmark((17716, 52867, 1639, 4), f"{_CITATIONS}/dblp.npz"),
    "pubmed": Benchmark((19717, 44324, 500, 3), f"{_CITATIONS}/pubmed.npz"),
    "computers": Benchmark((13752, 245861, 767, 10), f"{_SHCHUR}/amazon_electronics_computers.npz"),
    "photo": Benchmark((7650, 119081, 745, 8), f"{_SHCHUR}/amazon_electronics_photo.npz"),
    "coauthor_cs": Benchmark((18333, 81894, 6805, 15), f"{_SHCHUR}/ms_academic_cs.npz"),
    "coauthor_physics": Benchmark((34493, 247962, 8415, 5), f"{_SHCHUR}/ms_academic_phy.npz"),
    "flickr": Benchmark((89250, 449878, 500, 7), _FLICKR, binary=False, splits=1),
    # The 216,123 edges of its paper include 520 self-loops.
    "wiki_cs": Benchmark((11701, 215603, 300, 10), _WIKI_CS, binary=False, splits=20),
    "ba_shapes": Benchmark((700, 2055, 10, 4), binary=False),
    "tree_cycles": Benchmark((871, 971, 10, 2), binary=False),
    "tree_grid": Benchmark((1231, 1565, 10, 2), binary=False),
}


def load_benchmark(name: str, data_dir: Path | None, downloads: Path) -> Graph:
    """Read it from `data_dir`, else from `downloads`, fetching it there once.

    It is `<name>.npz` or, where it is published as a folder, those files in `<name>/`.
    """
    source, npz = BENCHMARKS[name].source, f"{name}.npz"
    if isinstance(source, Files):
        entry, urls = name, source.urls
        by_hand = (
            f"Put {', '.join(urls)} in a folder {name}/, and set GCENSOR_DATA_DIR to its parent."
        )
    else:
        entry, urls = npz, {} if source is None else {npz: source}
        by_hand = f"Put {npz} in a folder and set GCENSOR_DATA_DIR to it."
    for path in (data_dir / npz, data_dir / entry) if data_dir is not None else ():
        if path.exists():
            return _read(path, name, f"Replace {path}.")
    if not urls:
        raise InputError("dataset", f"{name} has no pickle-free copy to download. {by_hand}")
    downloads.mkdir(parents=True, exist_ok=True)
    with FileLock(downloads / f"{entry}.lock"):
        if (downloads / entry).exists():
            return _read(downloads / entry, name, f"Delete {downloads / entry} to fetch it again.")
        with staged(downloads / entry) as scratch:
            for file, url in urls.items():
                try:
                    _download(url, scratch if entry == npz else scratch / file, name)
                except httpx.HTTPError as error:
                    reason = str(error).partition("\n")[0] or type(error).__name__
                    raise InputError(
                        "dataset", f"Could not download {url} ({reason}). {by_hand}"
                    ) from error
            return _read(scratch, name, f"It came from {', '.join(urls.values())}. {by_hand}")


def _download(url: str, path: Path, name: str) -> None:
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    with httpx.stream("GET", url, follow_redirects=True, timeout=20) as response:
        response.raise_for_status()
        size = int(response.headers.get("content-length", 0)) or None
        path.parent.mkdir(exist_ok=True)
        with bar, path.open("wb") as file:
            task = bar.add_task(f"Downloading {name}", total=size)
            for chunk in response.iter_bytes():
                file.write(chunk)
                bar.update(task, completed=response.num_bytes_downloaded)


def _read(path: Path, name: str, cure: str) -> Graph:
    benchmark = BENCHMARKS[name]
    files = benchmark.source if isinstance(benchmark.source, Files) and path.is_dir() else None
    if files and (missing := [file for file in files.urls if not (path / file).is_file()]):
        raise InputError("dataset", f"The folder for {name} lacks {', '.join(missing)}. {cure}")
    try:
        graph = files.read(path) if files else read_gnn_benchmark(path, benchmark.binary)
    except _UNREADABLE as error:
        layout = "as its authors publish it" if files else "a graph npz"
        raise InputError("dataset", f"A file for {name} is not {layout}. {cure}") from error
    counts = (graph.num_nodes, graph.num_edges, graph.num_features, len(graph.classes))
    if counts != benchmark.counts:
        raise InputError(
            "dataset",
            f"{name} should have {benchmark.counts} nodes, edges, features and classes, "
            f"but this copy has {counts}. {cure}",
        )
    if benchmark.splits not in (None, stored := len(graph.stored_splits)):
        raise InputError(
            "dataset",
            f"{name} should have train, val and test masks for {benchmark.splits} split(s), "
            f"but this copy has {stored}. {cure}",
        )
    return graph
