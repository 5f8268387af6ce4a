"""From sheets of nodes and sheets of edges to a graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gcensor_core.answers.profile import Profile, Roles
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.graph import Graph
from gcensor_core.sources.reading import direction, edge_layouts
from gcensor_core.sources.reading import edges as edge_table
from gcensor_core.sources.reading.column_options import OF_BOTH, OF_EDGES, OF_NODES, shared_out
from gcensor_core.sources.reading.edge_data import read_edge_data
from gcensor_core.sources.reading.edges import NO_NODE, EdgeEnds
from gcensor_core.sources.reading.guessed import guesses_of
from gcensor_core.sources.reading.headers import settle_edge_header, settle_node_header
from gcensor_core.sources.reading.ids import NodeIds, better_id, find_id, id_text, one_row_each
from gcensor_core.sources.reading.joining import join_edges, join_nodes, joined_roles
from gcensor_core.sources.reading.labels import labelled_tables
from gcensor_core.sources.reading.networks import with_attributes
from gcensor_core.sources.reading.node_data import read_node_data
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.summary import summarise
from gcensor_core.sources.reading.times import on_the_same_clock
from gcensor_core.sources.reading.typed_ends import link_typed, type_columns


def graph_from_tables(nodes: Sequence[Sheet], edges: Sequence[Sheet]) -> tuple[Graph, Profile]:
    types = [sheet.file.type for sheet in nodes if sheet.file.type]
    edges = [with_attributes(settle_edge_header(sheet, nodes)) for sheet in edges]
    links = [edge_table.read_ends(sheet, types) for sheet in shared_out(edges, OF_EDGES)]
    ends = [end for link in links for end in link.ends]
    nodes = shared_out([settle_node_header(sheet, ends) for sheet in nodes], OF_NODES)
    keys = [find_id(sheet, ends) for sheet in nodes]
    for link in links:
        sheet = link.sheet
        if sheet.file.joins and not types:
            raise sheet.file.error(
                f"{sheet.file.name} joins the type {quoted(sheet.file.joins[0])}, but the nodes "
                f"have no types. Give a table for each, or call the edges {sheet.file.relation!r}."
            )
        if not (types or sheet.file.options.source_column or edge_table.usual_ends(sheet)):
            edge_layouts.refuse_matrix(sheet, len(nodes[0]))
            edge_layouts.refuse_third_end(
                sheet, link.places[0], nodes[0].text(keys[0], "id_column")
            )
    return _assemble(nodes, keys, links, None)


def graph_from_network(nodes: Sheet, edges: Sheet, directed: bool) -> tuple[Graph, Profile]:
    return _assemble([nodes], [0], [EdgeEnds(edges, (0, 1), edges.columns[:2])], directed)


def _assemble(
    nodes: Sequence[Sheet], keys: Sequence[int], links: Sequence[EdgeEnds], declared: bool | None
) -> tuple[Graph, Profile]:
    """The edges name nodes by the columns `keys`. `declared` is whether a file says directed."""
    sheets = shared_out([*nodes, *(link.sheet for link in links)], OF_BOTH)
    links = [replace(link, sheet=s) for link, s in zip(links, sheets[len(nodes) :], strict=True)]
    ends = [end for link in links for end in link.ends]
    tables = [_node_ids(sheet, key, ends) for sheet, key in zip(sheets, keys, strict=False)]
    typed, listed = bool(nodes[0].file.type), []
    for link in links:
        if typed:
            listed.append(link_typed(link, tables))
        else:
            rows, tables[0] = _link(link, tables[0])
            listed.append(rows)

    labelled = labelled_tables([table.sheet for table in tables])
    node_data = [read_node_data(*pair) for pair in zip(tables, labelled, strict=True)]
    edge_data = [
        read_edge_data(link, declared, type_columns(link) if typed else ()) for link in links
    ]
    node_times, edge_times, clock = on_the_same_clock(
        [data.time for data in node_data], [data.time for data in edge_data]
    )
    orders = _orders(listed, [table.ids for table in tables])
    edge_arguments, reasons = join_edges(edge_data, listed, edge_times, orders)
    graph = Graph.from_edges(x=None, **join_nodes(node_data, node_times), **edge_arguments)
    guesses = guesses_of(graph, node_data, edge_data, np.hstack(listed), reasons)
    graph = replace(graph, edge_clock=clock, guesses=guesses)
    roles = Roles(**joined_roles(node_data), **joined_roles(edge_data))
    left_out = [entry for data in node_data for entry in data.left_out]
    left_out += [entry for data in edge_data for entry in data.left_out]
    why = direction.sentence(graph, reasons)
    return graph, summarise(nodes[0].file, graph, np.hstack(listed), why, roles, left_out)


def _node_ids(nodes: Sheet, key: int, ends: Sequence[pa.Array]) -> NodeIds:
    if not len(nodes):
        raise nodes.file.error(f"{nodes.file.name} has no nodes. Export it again.")
    ignored = {*nodes.stated_many("ignore_columns"), *([0] if nodes.has_index else [])}
    nodes = one_row_each(nodes, key, ends, ignored)
    return NodeIds(nodes, key, id_text(nodes, key, "id_column"))


def _link(link: EdgeEnds, nodes: NodeIds) -> tuple[np.ndarray, NodeIds]:
    """[2, edges] rows or NO_NODE. Where many ends are no nodes, the error says what may be why."""
    edges, ends = link.sheet, link.ends
    listed, ids = edge_table.link(edges, ends, nodes.ids)
    joined = (listed != NO_NODE).all(0)
    hint = ""
    if not joined.all():
        hint = better_id(nodes.sheet, nodes.key, ends) if joined.mean() < 0.9 else ""
        if not hint and edges.noun == "row":
            edge_layouts.refuse_misfit(edges, ends, listed == NO_NODE, ids)
        if not hint and joined.mean() < 0.9 and not edge_table.usual_ends(edges):
            hint = edge_table.better_ends(edges, link.places, ids)
    edge_table.report_dangling(edges, ends, ids, listed, hint)
    return listed, replace(nodes, ids=ids)


def _orders(listed: Sequence[np.ndarray], ids: Sequence[pa.Array]) -> list[list[str] | None]:
    """For each table of edges, ids to compare its ends by, unless it joins two types of node."""
    first = np.cumsum([0, *map(len, ids)])
    orders: list[list[str] | None] = []
    for rows in listed:
        known = rows[rows != NO_NODE]
        span = known.min(initial=first[-1] - 1), known.max(initial=0)
        low, high = np.searchsorted(first, span, "right") - 1
        orders.append(["0"] * first[low] + ids[low].to_pylist() if low == high else None)
    return orders
