"""The one entry point: which reader a file goes to, and how the parts become a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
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
from gcensor_core.sources.typed_tables import ROLES, by_field

File = str | Path
_TABLES = {"text": read_delimited, "Parquet": read_parquet, "xlsx": read_workbook}


def read_graph(
    nodes: File | Mapping[str, File] | None = None,
    edges: File | Mapping[Any, File] | None = None,
    graph: File | None = None,
    *,
    limits: Limits | None = None,
    names: Mapping[str, str] | None = None,
    **options: Any,
) -> tuple[Graph, Profile]:
    """Read the tables `nodes` and `edges`, or one `graph` file, going by content and not by name.

    `nodes` and `edges` may each map types to tables, as in {"user": ..., "item": ...} and
    {"rates": ...}. A type such as "user:rates:item" also says which nodes the edges join.
    `options` are the fields of `ReadOptions`. `names` maps a field such as "nodes" or "nodes.user"
    to what messages call that file. The field of an `InputError` is a file, or an option.
    """
    settings = ReadOptions.parse(options)
    warnings: list[str] = []
    files: dict[str, list[InputFile]] = {role: [] for role in ROLES}
    paths: dict[str, File] = by_field(nodes=nodes, edges=edges, graph=graph)
    for field, path in paths.items():
        if not isinstance(path, str | PathLike):
            raise InputError(field, "Give a file's path, or a dict from each type to its path.")
        role, _, kind = field.partition(".")
        name = (names or {}).get(field, Path(path).name) or f"the {field} file"
        name = name.encode(errors="replace").decode()
        about = settings, limits or Limits(), warnings, kind
        files[role].append(InputFile(role, Path(path), name, *about))

    either = "Give the two tables nodes and edges, or one graph file."
    if files["graph"]:
        if len(paths) > 1:
            raise InputError("graph", f"There is a graph file and also a table. {either}")
        return _read_whole(files["graph"][0])
    if missing := [role for role in ("nodes", "edges") if not files[role]]:
        raise InputError(missing[0], f"This file is missing. {either}")
    return graph_from_tables(_read_tables(files["nodes"]), _read_tables(files["edges"]))


def _read_tables(files: Sequence[InputFile]) -> list[Sheet]:
    """The tables of several types share the limit on size, as they are all held at once."""
    sheets, size = [], 0
    for file in files:
        kind, data = unpack(file)
        if kind not in _TABLES:
            cure = "If it is a graph, give it as graph."
            raise file.error(f"{file.name} is {kind}, not a table. {cure}")
        size += len(data)
        replace(file, name=f"{file.name}, with the tables before it,").require_bytes(size)
        with file.parsing(kind):
            sheets.append(_TABLES[kind](file, data))
    return sheets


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
