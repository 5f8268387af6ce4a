"""Datasets by name."""

from gcensor_core.base.errors import InputError, suggest
from gcensor_core.base.folders import Folders
from gcensor_core.data.graph import Graph
from gcensor_core.sources.benchmarks import BENCHMARKS, load_benchmark
from gcensor_core.sources.planted import planted_graph

BUILT_IN = ("planted", *BENCHMARKS)


def load_dataset(name: str, folders: Folders | None = None) -> Graph:
    """`planted`, or a benchmark: from `GCENSOR_DATA_DIR` if it is there, else downloaded once."""
    if name == "planted":
        return planted_graph()
    if name not in BENCHMARKS:
        raise InputError("dataset", f"There is no dataset {name!r}. {suggest(name, BUILT_IN)}")
    folders = folders or Folders()
    return load_benchmark(name, folders.data_dir, folders.home / "downloads")
