"""GraphML, GEXF and GML, which NetworkX reads."""

import ast
import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from defusedxml import DefusedXmlException, ElementTree

from gcensor_core.data.features.cells import TEXT, as_text, is_text, quoted
from gcensor_core.sources.reading.input_file import InputFile
from gcensor_core.sources.reading.sheet import Sheet

_GROWTH = 8  # NetworkX holds a file as Python objects, which take many times its size
_BOOKKEEPING = ("viz", "graphics", "networkx_key", "spells")


def read_network(file: InputFile, kind: str, data: bytes) -> tuple[Sheet, Sheet, bool]:
    """The nodes, the edges, and whether the file calls them directed."""
    import networkx as nx  # slow to import

    file.require_bytes(_GROWTH * len(data))
    if kind == "GML":
        # NetworkX refuses a repeated edge unless the graph says that it may have some.
        text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", file.text(data), count=1)
        graph = nx.parse_gml(text, label=None)
        ids, labels = list(graph), [label for _, label in graph.nodes(data="label")]
        # NetworkX numbers the nodes and writes their ids as labels. Others begin with Creator.
        numbered = ids == list(range(len(ids))) and re.match(r"\s*graph", text)
        options = file.options.id_column, file.options.label_column
        if numbered and options[0] is None and options[1] != "label" and _are_ids(labels):
            graph, ids = nx.relabel_nodes(graph, dict(enumerate(labels))), labels
            for node in graph:
                del graph.nodes[node]["label"]
    else:
        root, ids = _declared(file, data)
        stream = io.BytesIO(data.lstrip())
        graph = nx.read_gexf(stream) if root == "gexf" else nx.read_graphml(stream)
    defaults = graph.graph.get("node_default", {})
    nodes = _sheet(file, "node", ["id"], [(n, defaults | graph.nodes[n]) for n in ids])
    defaults = graph.graph.get("edge_default", {})
    rows = [(a, b, defaults | values) for a, b, values in graph.edges(data=True)]
    edges = _sheet(file, "edge", ["source", "target"], rows)
    return nodes, edges, graph.is_directed()


def with_attributes(edges: Sheet) -> Sheet:
    """In NetworkX's edge lists, a last cell such as {'weight': 3} holds the edge's columns."""
    last = edges.columns[-1]
    if len(edges.columns) != 3 or any(edges.header or ()) or not is_text(last.type):
        return edges
    if pc.match_substring_regex(last, r"^\{('.*)?\}$").false_count:
        return edges
    coded, rows = last.fill_null("{}").dictionary_encode(), []
    for cell in coded.dictionary.to_pylist():
        try:
            found = ast.literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell))
            rows.append([{str(name): value for name, value in found.items()}])
        except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
            where = edges.where(pc.index(last, cell).as_py())
            cure = "Save the edges as a table, with networkx.to_pandas_edgelist."
            raise edges.file.error(f"The attributes in {where} cannot be read. {cure}") from None
    attributes = _sheet(edges.file, "edge", [], rows)
    edges.file.require_cells(len(edges), len(attributes.columns))
    columns = [*edges.columns[:2], *(column.take(coded.indices) for column in attributes.columns)]
    return replace(edges, header=[*edges.names[:2], *attributes.names], columns=columns)


def _are_ids(labels: list[Any]) -> bool:
    return all(isinstance(label, str) for label in labels) and len(set(labels)) == len(labels)


def _declared(file: InputFile, data: bytes) -> tuple[str, list[str]]:
    """The root's name and the nodes. NetworkX would merge repeats and add the ends of edges."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        cure = "Remove its DOCTYPE, and write their values in place."
        raise file.error(f"{file.name} declares XML entities. {cure}") from None
    if (name := root.tag.rpartition("}")[2]) not in ("graphml", "gexf"):
        raise file.error(f"{file.name} is {quoted(name)}. Export the graph as GraphML or GEXF.")
    if (graphs := len(root.findall("{*}graph"))) > 1:
        raise file.error(f"{file.name} holds {graphs} graphs. Save each in its own file.")
    ids = [node.get("id") for node in root.iterfind(".//{*}node")]
    if len(set(ids)) < len(ids):
        twice = next(a for a, b in zip(sorted(ids), sorted(ids)[1:], strict=False) if a == b)
        raise file.error(f"{file.name} has the node {quoted(twice)} twice. Keep one.")
    return name, ids


def _sheet(file: InputFile, noun: str, keys: list[str], rows: Sequence[Sequence[Any]]) -> Sheet:
    """Each row holds its `keys`, and then a dictionary of attributes."""
    names = list(dict.fromkeys(name for row in rows for name in row[-1]))
    names = [name for name in names if name not in _BOOKKEEPING]
    file.require_cells(len(rows), len(names))
    values = [[row[place] for row in rows] for place in range(len(keys))]
    values += [[row[-1].get(name) for row in rows] for name in names]
    columns = [as_text(pa.array(map(_cell, column), TEXT)) for column in values]
    return Sheet(file, [*keys, *names], columns, np.arange(1, len(rows) + 1), noun=noun)


def _cell(value: Any) -> str | None:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)
