"""The compiled ego-graph sampler. `EgoBatch` describes what its arrays mean.

The neighbours that a node keeps depend on the seed and on that node alone. So a node's ego-graph
is the same in any batch, and removing an edge never brings another one into the sample.
"""

import threading
from typing import NamedTuple

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.kernels.jit import jit

_thread = threading.local()


class Sample(NamedTuple):
    nodes: np.ndarray
    row: np.ndarray
    owner: np.ndarray
    degree: np.ndarray
    walk: np.ndarray
    indptr: np.ndarray
    source: np.ndarray
    target: np.ndarray
    slots_within: np.ndarray
    rows_within: np.ndarray
    truncated: bool


def sample(
    graph: Graph,
    egos: np.ndarray,
    *,
    hops: int,
    fanout: int | None,
    seed: int,
    disjoint: bool,
    removed: np.ndarray | None = None,
    added: np.ndarray | None = None,
    new_nodes: int = 0,
) -> Sample:
    """Sample around `egos`, with the undirected edges `added` and without `removed`, [2, edges].

    Added edges are not in the graph, and bypass the fan-out. New nodes follow the graph's own.
    Unless `disjoint`, the egos must be distinct, and they share one slot for each node.
    A fan-out of 0 stands for the graph without its edges.
    """
    count = graph.num_nodes + new_nodes
    cut, extra = _keys(removed, count), _keys(added, count)
    scratch = _scratch(count)
    limit = count if fanout is None else fanout
    node, owner, indptr, source, target, slots_within, truncated = _expand(
        graph.indptr,
        graph.indices,
        egos.astype(np.int64),
        hops,
        limit,
        seed,
        disjoint,
        cut,
        extra,
        scratch,
    )
    nodes, row, rows_within = _distinct(node, slots_within, scratch)
    degree = graph.indptr.take(nodes + 1, mode="clip") - graph.indptr.take(nodes, mode="clip")
    for sign, keys in ((-1, cut), (1, extra)):
        if len(keys):
            first, end = np.searchsorted(keys, [nodes * count, (nodes + 1) * count])
            degree += sign * (end - first)
    if fanout == 0:
        degree[:] = 0
    walk = _landing_probabilities(indptr, source, slots_within)
    return Sample(
        nodes,
        row,
        owner,
        degree,
        walk,
        indptr,
        source,
        target,
        slots_within,
        rows_within,
        truncated,
    )


def _scratch(count: int) -> np.ndarray:
    """[count] for this thread, which keeps it so that a batch's cost does not grow with the graph.

    It is never cleared: an entry counts only if the slot that it names points back at the node.
    """
    if len(getattr(_thread, "scratch", ())) < count:
        _thread.scratch = np.empty(count, np.int32)
    return _thread.scratch[:count]


def _keys(edges: np.ndarray | None, count: int) -> np.ndarray:
    """Sorted numbers for both directions of each edge, so that a node's edges lie together."""
    if edges is None:
        return np.empty(0, np.int64)
    a, b = edges.astype(np.int64)
    return np.unique(np.concatenate([a * count + b, b * count + a]))


@jit
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function: a counter in, a random number out."""
    z = state + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jit
def uniform_of(nodes: np.ndarray, seed: int) -> np.ndarray:
    """A number in [0, 1) for each node, which depends on the seed and on that node alone."""
    out = np.empty(len(nodes))
    for i, node in enumerate(nodes):
        out[i] = (_mix(np.uint64(seed) ^ _mix(np.uint64(node))) >> np.uint64(11)) / 2.0**53
    return out


@jit
def _choose(degree: int, key: np.uint64, taken: np.ndarray, chosen: np.ndarray) -> None:
    """Fill `chosen` with distinct positions below `degree`, by Floyd's algorithm."""
    for i in range(len(chosen)):
        last = degree - len(chosen) + i
        draw = _mix(key + np.uint64(i)) >> np.uint64(32)
        position = np.int64((draw * np.uint64(last + 1)) >> np.uint64(32))
        chosen[i] = last if taken[position] else position
        taken[chosen[i]] = True
    for position in chosen:
        taken[position] = False


@jit
def _grown(array: np.ndarray, used: int, extra: int) -> np.ndarray:
    grown = np.empty(used + extra, np.int64)
    for i in range(used):
        grown[i] = array[i]
    return grown


@jit
def _place(ordered: np.ndarray, key: int) -> int:
    """The number of entries below `key`."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@jit
def _spans(graph_ptr: np.ndarray, extra: np.ndarray, count: int, node: int) -> tuple:
    """The start and the number of a node's stored edges, then of its added ones."""
    start = degree = first = more = 0
    if node < len(graph_ptr) - 1:
        start, degree = graph_ptr[node], graph_ptr[node + 1] - graph_ptr[node]
    if len(extra):
        first = _place(extra, node * count)
        more = _place(extra, (node + 1) * count) - first
    return start, degree, first, more


@jit
def _expand(
    graph_ptr: np.ndarray,
    neighbours: np.ndarray,
    egos: np.ndarray,
    hops: int,
    fanout: int,
    seed: int,
    disjoint: bool,
    cut: np.ndarray,
    extra: np.ndarray,
    slot_of: np.ndarray,
) -> tuple:
    """Breadth-first search, one hop at a time over the whole batch."""
    groups, count = len(egos) if disjoint else 1, len(slot_of)
    slots, edges, truncated = len(egos), 0, False
    node, owner = egos, np.empty(slots, np.int64)
    indptr, source, target = np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    first = np.zeros((hops + 1, groups + 1), np.int64)  # each group's first slot in each hop
    for slot in range(slots):
        owner[slot] = slot if disjoint else 0
        first[0, owner[slot] + 1] = slot + 1
    slots_within = np.empty(hops + 1, np.int64)
    slots_within[0] = slots
    salt = _mix(np.uint64(seed))

    for hop in range(hops):
        room = widest = 0
        for slot in range(first[hop, 0], slots):
            _, degree, _, more = _spans(graph_ptr, extra, count, node[slot])
            room, widest = room + min(degree, fanout) + more, max(widest, degree)
        truncated = truncated or widest > fanout
        taken, chosen = np.zeros(widest, np.int64), np.empty(min(widest, fanout), np.int64)
        node, owner = _grown(node, slots, room), _grown(owner, slots, room)
        source, target = _grown(source, edges, room), _grown(target, edges, room)
        indptr = _grown(indptr, len(indptr), slots - first[hop, 0])

        for group in range(groups):
            first[hop + 1, group] = slots
            for earlier in range(hop + 1):
                for slot in range(first[earlier, group], first[earlier, group + 1]):
                    slot_of[node[slot]] = slot
            for slot in range(first[hop, group], first[hop, group + 1]):
                start, degree, added, more = _spans(graph_ptr, extra, count, node[slot])
                if degree > fanout:
                    _choose(degree, _mix(salt + np.uint64(node[slot])), taken, chosen)
                kept = min(degree, fanout)
                for i in range(kept + more):
                    if i < kept:
                        other = neighbours[start + (chosen[i] if degree > fanout else i)]
                    else:
                        other = extra[added + i - kept] % count
                    key = node[slot] * count + other
                    if len(cut) and _place(cut, key + 1) > _place(cut, key):
                        continue
                    found = slot_of[other]
                    if not (0 <= found < slots and node[found] == other and owner[found] == group):
                        found = slot_of[other] = slots
                        node[slots], owner[slots] = other, group
                        slots += 1
                    source[edges], target[edges] = found, slot
                    edges += 1
                indptr[slot + 1] = edges
        first[hop + 1, groups] = slots_within[hop + 1] = slots
    return (
        node[:slots], owner[:slots], indptr, source[:edges], target[:edges], slots_within, truncated
    )  # fmt: skip


@jit
def _distinct(node: np.ndarray, slots_within: np.ndarray, row_of: np.ndarray) -> tuple:
    """Number the distinct nodes in the order of their first slots."""
    nodes, row = np.empty(len(node), np.int64), np.empty(len(node), np.int64)
    rows_within = np.empty(len(slots_within), np.int64)
    count = 0
    for hop in range(len(slots_within)):
        for slot in range(slots_within[hop - 1] if hop else 0, slots_within[hop]):
            found = row_of[node[slot]]
            if not (0 <= found < count and nodes[found] == node[slot]):
                found = row_of[node[slot]] = count
                nodes[count] = node[slot]
                count += 1
            row[slot] = found
        rows_within[hop] = count
    return nodes[:count], row, rows_within


@jit
def _landing_probabilities(
    indptr: np.ndarray, source: np.ndarray, slots_within: np.ndarray
) -> np.ndarray:
    """Eq. 2. Column 0, the walk of no steps, is the ego flag."""
    walk = np.zeros((slots_within[-1], len(slots_within)), np.float32)
    for slot in range(slots_within[0]):
        walk[slot, 0] = 1
    for step in range(len(slots_within) - 1):
        for slot in range(slots_within[step]):
            for edge in range(indptr[slot], indptr[slot + 1]):
                walk[source[edge], step + 1] += walk[slot, step] / (indptr[slot + 1] - indptr[slot])
    return walk


@jit
def reverse_edges(indptr: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each edge, the one that runs the other way between the same slots, or -1."""
    inner = len(indptr) - 1
    reverse, following = np.full(len(source), -1), np.full(len(source), -1)
    leaving, arriving = np.full(inner, -1), np.full(inner, -1)
    for edge in range(len(source)):  # link the edges that leave each inner slot
        if source[edge] < inner:
            following[edge], leaving[source[edge]] = leaving[source[edge]], edge
    for slot in range(inner):
        for edge in range(indptr[slot], indptr[slot + 1]):
            if source[edge] < inner:
                arriving[source[edge]] = edge
        edge = leaving[slot]
        while edge >= 0:
            if arriving[target[edge]] >= indptr[slot]:  # not left over from an earlier slot
                reverse[edge] = arriving[target[edge]]
            edge = following[edge]
    return reverse
