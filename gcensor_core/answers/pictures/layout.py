"""Which of an explanation's edges are drawn, and where: a ring for each hop around the node."""

import cmath
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

from gcensor_core.answers.results import Edge, ExplanationData, Node


@dataclass(frozen=True)
class Room:
    """The most that stays readable."""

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
    links: set[Edge]  # they hold a view together
    adrift: list[str]  # `top` has cut their path to the node

    @property
    def edges(self) -> list[Edge]:
        return self.branches + self.chords


def lay_out(explanation: ExplanationData, room: Room | None) -> Layout:
    """Without a `room`, everything is placed."""
    known = {node.id: node for node in explanation.nodes}
    edges = _clearest_first(explanation.edges)
    parents, branches = _grow(explanation.node, known, edges, room)
    nodes = {name: known[name] for name in (explanation.node, *parents)}
    others = [
        edge
        for edge in edges
        if edge.source in nodes and edge.target in nodes and branches.get(edge.source) is not edge
    ]
    links = _links([*branches.values(), *others])
    others.sort(key=lambda edge: edge not in links)
    depth = max(node.distance for node in nodes.values())
    inner = {1: 0.86, 2: 0.54}.get(depth, 0.4)
    rings = [inner + (1 - inner) * ring / max(depth - 1, 1) for ring in range(depth)]

    # Siblings of one view and one class sit together, so that a pattern shows.
    classes = {name: place for place, name in enumerate(explanation.prediction.probabilities)}

    def seat(name: str) -> tuple[bool, int]:
        negative = name in branches and branches[name].view == "negative"
        return negative, classes.get(nodes[name].label or "", len(classes))

    children = defaultdict(list)
    for name in sorted(parents, key=seat):
        children[parents[name]].append(name)
    radii = {name: [0, *rings][node.distance] for name, node in nodes.items()}
    return Layout(
        nodes=nodes,
        places=_places(explanation.node, children, radii),
        rings=rings,
        branches=list(branches.values()),
        chords=others[: room.chords] if room else others,
        links=links,
        adrift=[name for name in parents if name not in branches],
    )


def _clearest_first(edges: list[Edge]) -> list[Edge]:
    """From both ends of the ranking, so that the first few hold each view in about its share."""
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
    root: str, nodes: dict[str, Node], edges: list[Edge], room: Room | None
) -> tuple[dict[str, str], dict[str, Edge]]:
    """Ring by ring, each chosen node's parent, and the edge to it if that is listed."""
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
            full = room and ring > 1 and taken[edge.target] >= room.children
            if (ring == 1 or edge.target in parents) and edge.source not in offers and not full:
                offers[edge.source] = taken[edge.target], edge
                taken[edge.target] += 1
        joined = {edge.source for edge in inward[ring]}
        adrift = [name for name in ends if nodes[name].distance == ring and name not in joined]
        in_turn = sorted(offers, key=lambda name: offers[name][0])  # no parent takes all the room
        most = (room.neighbours if ring == 1 else room.farther // (depth - 1)) if room else None
        for name in (in_turn + adrift)[:most]:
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


def _places(
    root: str, children: dict[str, list[str]], radii: dict[str, float]
) -> dict[str, complex]:
    """Each node gets a wedge as wide as its descendants need, clockwise from the top."""

    @cache
    def leaves(name: str) -> int:
        return sum(map(leaves, children[name])) or 1

    places = {root: 0j}

    def spread(parent: str, middle: float, span: float, gap: float) -> None:
        total = sum(leaves(name) + gap for name in children[parent])
        start = middle - span / 2
        for name in children[parent]:
            wedge = span * (leaves(name) + gap) / total
            angle, start = start + wedge / 2, start + wedge
            places[name] = cmath.rect(radii[name], angle)
            if children[name]:
                tangent = math.acos(radii[name] / radii[children[name][0]])  # no edge turns back
                wanted = min(wedge * leaves(name) / (leaves(name) + gap / 2), 0.25 * leaves(name))
                spread(name, angle, min(wanted, 2 * tangent), 0)

    # The first ring is the shortest, so even a neighbour without children needs some of it.
    spread(root, math.pi / 2, math.tau, 0.8 * leaves(root) / max(len(children[root]), 1))
    return places
