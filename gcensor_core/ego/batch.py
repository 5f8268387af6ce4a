"""A batch of ego-graphs as tensors, and the loader that makes one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gcensor_core.base.interrupts import interruption_point
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.edge_inputs import EdgeInputs
from gcensor_core.ego.gather import gather_rows
from gcensor_core.ego.projected import ProjectedRows, Projections
from gcensor_core.ego.rows import Rows
from gcensor_core.ego.sampler import Sample, reverse_edges, sample, uniform_of
from gcensor_core.ego.summaries import EdgeSummaries
from gcensor_core.kernels.devices import Device, send

MOST_HIDDEN = 0.5  # the share of known labels that a training step may hide
INFERENCE_EGOS = 4096  # how many egos share one batch when no mask is needed
INFERENCE_EDGES = 2**20  # and about how many edges, which bounds that on a large graph
DISJOINT_EGOS = 128  # the most egos in a batch that gives each its own graph
DISJOINT_EDGES = 2**20  # and the most edges, unless one ego-graph alone has more


@dataclass(frozen=True, eq=False)
class EgoBatch:
    """The edges that can carry a message to each ego.

    A *slot* is a node's place in one ego-graph, and a *row* is a distinct node of the batch.
    Slots and rows are ordered by hop, and edges by target, so whatever lies within h hops of the
    egos is a prefix. The first slots are the egos. Only *inner* slots, those short of the last
    hop, receive edges.
    """

    x: Rows  # [rows, features]
    nodes: np.ndarray  # [rows] each row's node in the graph
    degree: Tensor  # [rows] in the whole graph
    row: Tensor  # [slots]
    owner: Tensor  # [slots] the slot of the ego whose graph it is in
    walk: Tensor  # [slots, 1 + hops] the ego flag, then landing probabilities (eq. 2)
    indptr: Tensor  # [inner slots + 1] where each slot's incoming edges start
    source: Tensor  # [edges] slots
    target: Tensor  # [edges] slots
    slots_within: list[int]  # [1 + hops]
    rows_within: list[int]  # [1 + hops]
    edges_within: list[int]  # [1 + hops]
    truncated: bool  # some node had more neighbours than the fan-out
    host: Sample  # the same structure on the CPU
    edge_inputs: EdgeInputs | None = None  # from a loader

    @classmethod
    def from_sample(cls, found: Sample, x: Rows, device: Device, dtype: torch.dtype) -> "EgoBatch":
        return cls(
            x=x,
            nodes=found.nodes,
            degree=send(found.degree, device, dtype),
            row=send(found.row, device),
            owner=send(found.owner, device),
            walk=send(found.walk, device, dtype),
            indptr=send(found.indptr, device),
            source=send(found.source, device),
            target=send(found.target, device),
            slots_within=found.slots_within.tolist(),
            rows_within=found.rows_within.tolist(),
            edges_within=[0, *found.indptr[found.slots_within[:-1]].tolist()],
            truncated=found.truncated,
            host=found,
        )

    @property
    def hops(self) -> int:
        return len(self.slots_within) - 1

    @property
    def egos(self) -> np.ndarray:
        """As nodes of the graph."""
        return self.nodes[self.host.row[: self.slots_within[0]]]

    @cached_property
    def host_reverse(self) -> np.ndarray:
        """[edges] each edge's other direction, or -1 where the ego-graph lacks it."""
        return reverse_edges(self.host.indptr, self.host.source, self.host.target)

    @cached_property
    def host_hop(self) -> np.ndarray:
        """[edges] the distance of each edge's nearer end from its ego, alike in both directions."""
        nearer = np.minimum(self.host.source, self.host.target)
        return np.searchsorted(self.slots_within, nearer, side="right")

    def by_hop(self, values: Tensor) -> tuple[Tensor, ...]:
        """Split one value per edge into those of hop 1, hop 2 and so on."""
        return values.split(np.diff(self.edges_within).tolist())


@dataclass(frozen=True)
class Loader:
    """Samples one graph. Equal loaders give a node the same ego-graph."""

    graph: Graph
    hops: int
    fanout: int | None
    seed: int
    device: Device = "cpu"
    dtype: torch.dtype = torch.float32
    removed: np.ndarray | None = None  # [2, edges] to treat as absent
    added: np.ndarray | None = None  # [2, edges] to treat as present
    new_x: np.ndarray | None = None  # [new nodes, features] of nodes that follow the graph's own
    mixed: bool = False  # whether dense features are multiplied in bfloat16
    projections: Projections | None = None
    summaries: EdgeSummaries | None = None  # of the graph's edge table, if the model reads that
    known_labels: np.ndarray | None = None  # [nodes] those that are inputs, and -1 for the rest
    hidden_share: float = 0  # of the known labels, in a training step

    @property
    def new_nodes(self) -> int:
        return 0 if self.new_x is None else len(self.new_x)

    @property
    def reach(self) -> float:
        """A typical ego-graph's edges. Neighbours are taken to have twice the mean degree."""
        degree = 2 * len(self.graph.indices) / self.graph.num_nodes
        return max(1, degree if self.fanout is None else min(degree, self.fanout)) ** self.hops

    @property
    def most_edges(self) -> int:
        """No ego-graph has more directed edges than this, apart from added ones."""
        stored = len(self.graph.indices)
        if self.fanout is None:
            return stored
        return min(stored, sum(self.fanout ** (hop + 1) for hop in range(self.hops)))

    @property
    def egos_at_once(self) -> int:
        """How many egos share one batch."""
        if len(self.graph.indices) <= INFERENCE_EDGES:
            return INFERENCE_EGOS
        return int(np.clip(INFERENCE_EDGES / self.reach, 1, INFERENCE_EGOS))

    def batch(self, egos: np.ndarray, *, disjoint: bool = True, hide: bool = True) -> EgoBatch:
        """Disjoint ego-graphs can each have their own mask; shared ones are far smaller.

        With `hide`, no ego sees its own label. Where egos share a batch, none sees another's.
        """
        interruption_point()
        found = self._sample(egos, disjoint)
        x: Rows
        if self.projections and self.projections.x is self.graph.x and not self.new_nodes:
            x = ProjectedRows(found.nodes, self.projections)
        else:
            x = gather_rows(
                self.graph.x, found.nodes, self.device, self.dtype, self.new_x, self.mixed
            )
        batch = EgoBatch.from_sample(found, x, self.device, self.dtype)
        return replace(batch, edge_inputs=self.edge_inputs(found, disjoint, hide))

    def edge_inputs(self, found: Sample, disjoint: bool, hide: bool) -> EdgeInputs:
        egos, labels = found.nodes[found.row[: found.slots_within[0]]], None
        if self.known_labels is not None:
            labels = self.labels_of(found.nodes)[found.row]
            labels[: len(egos) * hide] = UNLABELLED  # an ego has no other slot in its graph

        def labelled_neighbours() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            unsampled = replace(self, hops=1, fanout=0 if self.fanout == 0 else None)
            near = unsampled._sample(egos, disjoint)
            source = near.nodes[near.row[near.source]]
            label = self.labels_of(source)
            label[near.source < len(egos) * hide] = UNLABELLED
            known = label != UNLABELLED
            return near.target[known], source[known], label[known]

        rest = labelled_neighbours, len(self.graph.classes), self.device, self.dtype
        return EdgeInputs(found, self.summaries, self.removed, labels, *rest)

    def labels_of(self, nodes: np.ndarray) -> np.ndarray:
        """The labels that are inputs, and -1 for any other node."""
        if self.known_labels is None:
            return np.full(len(nodes), UNLABELLED)
        known = nodes < len(self.known_labels)
        if self.hidden_share:
            known &= uniform_of(nodes, self.seed) >= self.hidden_share
        return np.where(known, self.known_labels.take(nodes, mode="clip"), UNLABELLED)

    def projecting(self, numbers: int) -> "Loader":
        """A loader for fixed weights, which caches up to `numbers` projected features."""
        return replace(
            self, projections=Projections(self.graph.x, self.device, self.dtype, numbers)
        )

    def reseeded(self, rng: np.random.Generator) -> "Loader":
        """A loader with another sample, for one training step.

        It also hides some of the known labels, so that the model learns to do with fewer.
        """
        seed = int(rng.integers(2**62))
        hidden = 0 if self.known_labels is None else rng.uniform(0, MOST_HIDDEN)
        return replace(self, seed=seed, hidden_share=hidden)

    def without_edges(self) -> "Loader":
        """A loader in which every node is alone, and of degree 0."""
        return replace(self, fanout=0, added=None)

    def without(self, edges: np.ndarray) -> "Loader":
        """A loader that lacks these edges [2, edges] as well."""
        gone = edges if self.removed is None else np.hstack([self.removed, edges])
        return replace(self, removed=gone)

    def shared_batches(self, egos: np.ndarray) -> Iterator[EgoBatch]:
        """Batches that cover distinct `egos` in order."""
        step = self.egos_at_once
        for start in range(0, len(egos), step):
            yield self.batch(egos[start : start + step], disjoint=False)

    def disjoint_batches(self, egos: np.ndarray, weight: int = 1) -> Iterator[EgoBatch]:
        """Batches that cover `egos` in order, and are `weight` times smaller than usual."""
        return map(self.batch, self._groups(egos, weight))

    def edge_counts(self, egos: np.ndarray) -> np.ndarray:
        """[egos] the directed edges of each ego-graph; with edits, only roughly.

        They are the edges into the nodes of an ego-graph that is one hop smaller, so counting
        costs much less than sampling.
        """
        inner, counts = replace(self, hops=self.hops - 1), [np.zeros(0, np.int64)]
        for group in inner._groups(egos) if inner.hops else [egos]:
            interruption_point()
            found = inner._sample(group, disjoint=True)
            incoming = found.degree[found.row].clip(0, self.fanout)
            counts.append(np.bincount(found.owner, incoming, len(group)))
        return np.concatenate(counts).astype(np.int64)

    def _groups(self, egos: np.ndarray, weight: int = 1) -> Iterator[np.ndarray]:
        step, most = DISJOINT_EGOS // weight, DISJOINT_EDGES // weight
        for start in range(0, len(egos), step):
            group = egos[start : start + step]
            if len(group) == 1 or len(group) * self.most_edges <= most:
                yield group
                continue
            first = total = 0
            for index, count in enumerate(self.edge_counts(group).tolist()):
                if index > first and total + count > most:
                    yield group[first:index]
                    first, total = index, 0
                total += count
            yield group[first:]

    def _sample(self, egos: np.ndarray, disjoint: bool) -> Sample:
        return sample(
            self.graph,
            egos,
            hops=self.hops,
            fanout=self.fanout,
            seed=self.seed,
            disjoint=disjoint,
            removed=self.removed,
            added=self.added,
            new_nodes=self.new_nodes,
        )
