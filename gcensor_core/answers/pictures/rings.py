"""Where a tree's nodes are drawn: the root in the middle, and a ring for each hop from it.

The saved pictures and the web page both take their places from here.
"""

import cmath
import math
from collections.abc import Hashable, Mapping
from functools import cache
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


def ring_radii(depth: int) -> list[float]:
    """From the innermost ring outwards. None is above 1."""
    inner = {1: 0.86, 2: 0.54}.get(depth, 0.4)
    return [inner + (1 - inner) * ring / max(depth - 1, 1) for ring in range(depth)]


def place_on_rings(
    root: Name, parents: Mapping[Name, Name], hops: Mapping[Name, int]
) -> dict[Name, complex]:
    """Each node gets a wedge as wide as its descendants need, clockwise from the top.

    Siblings keep the order that they have in `parents`. `hops` gives each node's ring.
    """
    children: dict[Name, list[Name]] = {name: [] for name in (root, *parents)}
    for name, parent in parents.items():
        children[parent].append(name)
    rings = [0, *ring_radii(max(hops.values()))]
    radii = {name: rings[hop] for name, hop in hops.items()}

    @cache
    def leaves(name: Name) -> int:
        return sum(map(leaves, children[name])) or 1

    places = {root: 0j}

    def spread(parent: Name, middle: float, span: float, gap: float) -> None:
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
