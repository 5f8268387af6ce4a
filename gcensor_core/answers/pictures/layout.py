"""Which of an explanation's edges are drawn, and where: a ring for each hop around the node."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from gcensor_core.answers.pictures.marks import strongest
from gcensor_core.answers.pictures.rings import place_on_rings, ring_radii
from gcensor_core.answers.results import Edge, ExplanationData, Node


@dataclass(frozen=True)
class DrawingLimits:
    """The most nodes and edges that a picture can hold and stay readable."""

    neighbours: int = 28
    farther: int = 90  # nodes on all the other rings together
    children: int = 18  # of one node on the next ring
    chords: int = 40  # edges besides the one that brings each node in


@dataclass(frozen=True)
class Layout:
    nodes: dict[str, Node]  # the nearest first
    places: dict[str, complex]  # within the unit circle
    rings: list[float]  # their radii
    branches: list[Edge]  # each joins a node to the ring before it
    chords: list[Edge]
    links: set[Edge]  # without these, a view would seem to fall into pieces
    detached: list[str]  # nodes whose path to the explained node `top` has cut

    @property
    def edges(self) -> list[Edge]:
        return self.branches + self.chords


def lay_out(explanation: ExplanationData, limits: DrawingLimits | None) -> Layout:
    """Without `limits`, everything is placed."""
    known = {node.id: node for node in explanation.nodes}
    first = _strongest_with_paths(known, explanation.edges)
    edges = sorted(_clearest_first(explanation.edges), key=lambda edge: edge not in first)
    parents, branches = _grow(explanation.node, known, edges, first, limits)
    nodes = {name: known[name] for name in (explanation.node, *parents)}
    others = [
        edge
        for edge in edges
        if edge.source in nodes and edge.target in nodes and branches.get(edge.source) is not edge
    ]
    links = _links([*branches.values(), *others])
    others.sort(key=lambda edge: (edge not in first, edge not in links))

    # Siblings of one view and one class sit together, so that a pattern shows.
    classes = {name: place for place, name in enumerate(explanation.prediction.probabilities)}

    def sibling_order(name: str) -> tuple[bool, int]:
        negative = name in branches and branches[name].view == "negative"
        return negative, classes.get(nodes[name].label or "", len(classes))

    in_order = {name: parents[name] for name in sorted(parents, key=sibling_order)}
    hops = {name: node.distance for name, node in nodes.items()}
    return Layout(
        nodes=nodes,
        places=place_on_rings(explanation.node, in_order, hops),
        rings=ring_radii(max(hops.values())),
        branches=list(branches.values()),
        chords=others[: limits.chords] if limits else others,
        links=links,
        detached=[name for name in parents if name not in branches],
    )


def _strongest_with_paths(nodes: dict[str, Node], edges: list[Edge]) -> set[Edge]:
    """The edges with the largest effects, and the strongest path from each end to the node."""
    inward = {
        edge.source: edge
        for edge in sorted(edges, key=lambda edge: abs(edge.effect))
        if nodes[edge.source].distance > nodes[edge.target].distance
    }
    chosen = set()
    for edge in strongest(edges):
        chosen.add(edge)
        for end in (edge.source, edge.target):
            while end in inward:
                chosen.add(inward[end])
                end = inward[end].target
    return chosen


def _clearest_first(edges: list[Edge]) -> list[Edge]:
    """The highest positive and the lowest negative edges first, mixed in proportion."""
    views: dict[tuple[int, str], list[Edge]] = defaultdict(list)
    for edge in edges:
        views[edge.hop, edge.view].append(edge)
    shares = [
        (max(place - 2, 0) / len(part), edge)
        for (_, view), part in views.items()
        for place, edge in enumerate(part if view == "positive" else part[::-1])
    ]
    return [edge for _, edge in sorted(shares, key=lambda pair: pair[0])]


def _grow(
    root: str,
    nodes: dict[str, Node],
    edges: list[Edge],
    first: set[Edge],
    limits: DrawingLimits | None,
) -> tuple[dict[str, str], dict[str, Edge]]:
    """Ring by ring, each chosen node's parent, and the edge to it if that is listed.

    The `first` edges get their places before any other.
    """
    inward: dict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        if nodes[edge.source].distance == nodes[edge.target].distance + 1:
            inward[nodes[edge.source].distance].append(edge)
    ends = dict.fromkeys(end for edge in edges for end in (edge.target, edge.source))
    depth = max(node.distance for node in nodes.values())
    parents: dict[str, str] = {}
    branches: dict[str, Edge] = {}
    for ring in range(1, depth + 1):
        offers: dict[str, tuple[int, Edge]] = {}
        taken = Counter[str]()
        for edge in inward[ring]:
            full = limits and ring > 1 and taken[edge.target] >= limits.children
            full = full and edge not in first
            if (ring == 1 or edge.target in parents) and edge.source not in offers and not full:
                offers[edge.source] = -1 if edge in first else taken[edge.target], edge
                taken[edge.target] += 1
        joined = {edge.source for edge in inward[ring]}
        detached = [name for name in ends if nodes[name].distance == ring and name not in joined]
        in_turn = sorted(offers, key=lambda name: offers[name][0])  # every parent gets a turn
        most = (
            (limits.neighbours if ring == 1 else limits.farther // (depth - 1)) if limits else None
        )
        for name in (in_turn + detached)[:most]:
            if name in offers:
                branches[name] = offers[name][1]
            parents[name] = branches[name].target if name in branches else root
    return parents, branches


def _links(edges: list[Edge]) -> set[Edge]:
    """The edges without which a view would seem to fall into pieces."""
    groups: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by view, and then by node
    needed = set()
    for edge in edges:
        group = groups[edge.view]
        ends = (group.setdefault(end, {end}) for end in (edge.source, edge.target))
        small, large = sorted(ends, key=len)
        if edge.connected and small is not large:
            needed.add(edge)
            large |= small
            group.update(dict.fromkeys(small, large))
    return needed
