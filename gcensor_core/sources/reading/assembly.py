"""From a sheet of nodes and a sheet of edges to a graph."""

from collections.abc import Sequence

import pyarrow as pa

from gcensor_core.answers.profile import Profile, Roles
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.graph import Graph
from gcensor_core.sources.reading import edge_layouts
from gcensor_core.sources.reading import edges as edge_table
from gcensor_core.sources.reading.columns import feature_table
from gcensor_core.sources.reading.edge_data import read_edge_data
from gcensor_core.sources.reading.headers import settle_edge_header, settle_node_header
from gcensor_core.sources.reading.ids import better_id, find_id, id_text, one_row_each
from gcensor_core.sources.reading.kinds import Formats, stated_kinds
from gcensor_core.sources.reading.labels import copies_of_label, find_label, read_labels
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.split_columns import read_splits
from gcensor_core.sources.reading.stored_splits import kept_splits
from gcensor_core.sources.reading.summary import summarise
from gcensor_core.sources.reading.times import find_time, read_time


def graph_from_tables(nodes: Sheet, edges: Sheet) -> tuple[Graph, Profile]:
    edges = settle_edge_header(edges, nodes)
    places = edge_table.find_ends(edges)
    ends = [id_text(edges, places[0], "source_column"), id_text(edges, places[1], "target_column")]
    nodes = settle_node_header(nodes, ends)
    key = find_id(nodes, ends)
    if not (edges.file.options.source_column or edge_table.usual_ends(edges)):
        edge_layouts.refuse_matrix(edges, len(nodes))
        edge_layouts.refuse_third_end(edges, places[0], nodes.text(key, "id_column"))
    return _assemble(nodes, key, edges, places, ends, None)


def graph_from_network(nodes: Sheet, edges: Sheet, directed: bool) -> tuple[Graph, Profile]:
    return _assemble(nodes, 0, edges, (0, 1), edges.columns[:2], directed)


def _assemble(
    nodes: Sheet,
    key: int,
    edges: Sheet,
    places: tuple[int, int],
    ends: Sequence[pa.Array],
    directed: bool | None,
) -> tuple[Graph, Profile]:
    """The edges name nodes by the column `key`. In a graph file, another may give their ids."""
    if not len(nodes):
        raise nodes.file.error(f"{nodes.file.name} has no nodes. Export it again.")
    ignored = set(nodes.stated_many("ignore_columns"))
    nodes = one_row_each(nodes, key, ends, ignored | ({0} if nodes.has_index else set()))
    listed, ids = edge_table.link(edges, ends, id_text(nodes, key, "id_column"))
    joined = (listed != edge_table.NO_NODE).all(0)
    hint = ""
    if not joined.all():
        hint = better_id(nodes, key, ends) if joined.mean() < 0.9 else ""
        if not hint and nodes.noun == "row":
            edge_layouts.refuse_misfit(edges, ends, listed == edge_table.NO_NODE, ids)
        if not hint and joined.mean() < 0.9 and not edge_table.usual_ends(edges):
            hint = edge_table.better_ends(edges, places, ids)
    edge_table.report_dangling(edges, ends, ids, listed, hint)
    data = read_edge_data(edges.keep(joined), places)
    named = nodes.stated("id_column")
    if named is not None and named != key:
        one_row_each(nodes, named, (), set())  # the keys differ, so any repeat is an error
        ids = nodes.text(named, "id_column")

    formats = Formats(nodes, {key} | ignored, stated_kinds(nodes))
    roles = {"id": key if named is None else named}
    # A column that the caller named for one use is never guessed for another.
    taken = {key, roles["id"], *ignored, *formats.stated, *([0] if nodes.has_index else [])}
    if (label := nodes.stated("label_column")) is not None:
        taken.add(label)
    parts, splits = read_splits(nodes, taken, formats.blanks)
    roles |= {"split": parts[0]} if parts else {}
    roles = _roles(nodes, roles, taken | set(parts), formats)
    y, classes = read_labels(nodes, roles["label"])
    time = read_time(nodes, roles["time"], formats) if "time" in roles else None
    reasons = dict.fromkeys(copies_of_label(nodes, roles["label"], taken), "a copy of the label")
    reasons |= dict.fromkeys(ignored, "ignored on request")
    table, left_out = feature_table(nodes, ids, formats, {key, *parts, *roles.values()}, reasons)
    texts = ids.to_pylist()
    extras = {"ids": texts, "split": kept_splits(nodes.file, splits, y, texts), "time": time}
    if data.undirected is not None:
        directed = not data.undirected.all()
    stated = nodes.file.options.directed
    extras |= {
        "directed": directed if stated is None else stated,
        "edge_type": None if data.type is None else data.type.to_numpy(zero_copy_only=False),
        "edge_time": data.time,
        "edge_columns": data.columns,
    }
    graph = Graph.from_edges(listed[:, joined], None, y, classes=classes, table=table, **extras)
    used = {role: nodes.names[place] for role, place in roles.items()}
    used |= {"split": ", ".join(nodes.names[place] for place in parts)} if parts else {}
    columns = Roles(**used, **data.roles)
    return graph, summarise(nodes.file, graph, listed, columns, left_out + data.left_out)


def _roles(
    nodes: Sheet, roles: dict[str, int], taken: set[int], formats: Formats
) -> dict[str, int]:
    """Adds the time and the label."""
    options = nodes.file.options
    # In a table of ids and one more column, that is the label, whatever its name.
    spare = options.label_column or options.time_column or len(nodes.columns) - len(taken) > 1
    if spare and (time := find_time(nodes, taken, formats)) is not None:
        roles = roles | {"time": time}
    roles = roles | {"label": find_label(nodes, taken | set(roles.values()))}
    for role, place in roles.items():
        other = next(name for name, same in roles.items() if same == place)
        if other != role and {other, role} != {"id", "time"}:
            name = quoted(nodes.names[place])
            raise InputError(f"{role}_column", f"{name} is already the {other}. Name another.")
    return roles
