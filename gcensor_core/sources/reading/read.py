"""The one entry point: which reader a file goes to, and how the parts become a graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcensor_core.answers.profile import Profile
from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.sources.options import Limits, ReadOptions
from gcensor_core.sources.reading.assembly import graph_from_network, graph_from_tables
from gcensor_core.sources.reading.delimited import read_delimited
from gcensor_core.sources.reading.input_file import InputFile
from gcensor_core.sources.reading.networks import read_network
from gcensor_core.sources.reading.npz import read_npz
from gcensor_core.sources.reading.parquet import read_parquet
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.unpacking import unpack
from gcensor_core.sources.reading.workbook import read_workbook

_TABLES = {"text": read_delimited, "Parquet": read_parquet, "xlsx": read_workbook}


def read_graph(
    nodes: str | Path | None = None,
    edges: str | Path | None = None,
    graph: str | Path | None = None,
    *,
    limits: Limits | None = None,
    names: Mapping[str, str] | None = None,
    **options: Any,
) -> tuple[Graph, Profile]:
    """Read the tables `nodes` and `edges`, or one `graph` file, going by content and not by name.

    `options` are the fields of `ReadOptions`. `names` maps "nodes", "edges" or "graph" to what
    messages call that file. The field of an `InputError` is a file, or the option that helps.
    """
    settings = ReadOptions.parse(options)
    warnings: list[str] = []

    def file(field: str, path: str | Path) -> InputFile:
        name = (names or {}).get(field, Path(path).name) or f"the {field} file"
        name = name.encode(errors="replace").decode()
        return InputFile(field, Path(path), name, settings, limits or Limits(), warnings)

    either = "Give the two tables nodes and edges, or one graph file."
    if graph is not None:
        if nodes is not None or edges is not None:
            raise InputError("graph", f"There is a graph file and also a table. {either}")
        return _read_whole(file("graph", graph))
    if nodes is None or edges is None:
        raise InputError("nodes" if nodes is None else "edges", f"This file is missing. {either}")
    return graph_from_tables(_read_table(file("nodes", nodes)), _read_table(file("edges", edges)))


def _read_table(file: InputFile) -> Sheet:
    kind, data = unpack(file)
    if kind not in _TABLES:
        raise file.error(f"{file.name} is {kind}, not a table. If it is a graph, give it as graph.")
    with file.parsing(kind):
        return _TABLES[kind](file, data)


def _read_whole(file: InputFile) -> tuple[Graph, Profile]:
    kind, data = unpack(file)
    if kind in _TABLES:
        raise file.error(
            f"{file.name} is not GraphML, GML, GEXF or npz. Give tables as nodes and edges; "
            "one workbook can be both."
        )
    with file.parsing(kind):
        if kind == "npz":
            return read_npz(file, data)
        network = read_network(file, kind, data)
    return graph_from_network(*network)
