"""What a batch's edges carry besides their ends: their entries, and the labels at their ends."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.data.edge_table import pair_keys
from gcensor_core.ego.sampler import Sample
from gcensor_core.ego.summaries import EdgeSummaries, Entries
from gcensor_core.kernels.devices import Device, send


class Grouped(NamedTuple):
    """Entries in the order of their group, which is target * relations + relation."""

    edge: Tensor  # [entries] of the batch
    source: Tensor  # [entries] slots
    group: Tensor  # [entries]
    values: Tensor  # [entries, values]
    indptr: Tensor  # [groups + 1] where each group starts


@dataclass(frozen=True, eq=False)
class EdgeInputs:
    """Each part is worked out when a layer first asks for it. `summaries.py` defines the values.

    Without `summaries`, each edge has one entry, of one relation, whose one value is 1.
    """

    sample: Sample
    summaries: EdgeSummaries | None
    removed: np.ndarray | None
    slot_labels: np.ndarray | None  # [slots] the known label, or -1
    # The egos' edges before sampling, as the ego's place, the neighbour and its known label.
    labelled_neighbours: Callable[[], tuple[np.ndarray, np.ndarray, np.ndarray]]
    classes: int
    device: Device
    dtype: torch.dtype

    @property
    def relations(self) -> int:
        return 1 if self.summaries is None else self.summaries.transform.relations

    def into(self, targets: int) -> Grouped:
        """The entries of the edges into the first `targets` slots."""
        (*columns, indptr), groups = self._grouped, targets * self.relations
        count = self._host[2][groups]
        return Grouped._make([*(column[:count] for column in columns), indptr[: groups + 1]])

    def replacing(self, values: Tensor, labels: Tensor | None) -> "EdgeInputs":
        """A copy with other values for all the entries of `into`, and with other `labels`."""
        grouped, changed = self._grouped._replace(values=values), copy(self)
        vars(changed).update(_grouped=grouped, labels=labels)
        return changed

    def one_way(self, reverse: np.ndarray, slots: int) -> tuple[Tensor, Tensor]:
        """Entries from the first `slots` that lack the other direction, and their groups there."""
        entries, relations = self._host[0], self.relations
        source = self.sample.source[entries.pair]
        found = np.flatnonzero((reverse[entries.pair] < 0) & (source < slots))
        directed = self.summaries is not None and self.summaries.transform.directed
        group = source[found] * relations + (entries.relation[found] ^ directed)
        return send(found, self.device), send(group, self.device)

    @cached_property
    def totals(self) -> Tensor:
        """[inner slots * relations, values] over all their edges, sampled or not."""
        sample = self.sample
        rows = sample.row[: sample.slots_within[-2]]
        if self.summaries is None:
            return send(sample.degree[rows, None], self.device, self.dtype)
        totals = self.summaries.totals(sample.nodes[: sample.rows_within[-2]], self.removed)
        totals[sample.degree[: len(totals)] == 0] = 0  # also where the loader hides every edge
        return send(totals[rows], self.device, self.dtype).flatten(0, 1)

    @cached_property
    def labels(self) -> Tensor:
        """[slots] 0 for none, or else 1 + the known label."""
        assert self.slot_labels is not None
        return send(self.slot_labels + 1, self.device)

    @cached_property
    def label_totals(self) -> Tensor:
        """[egos * relations * (1 + classes)] neighbours by `labels`, sampled or not."""
        sample, width = self.sample, 1 + self.classes
        ego, neighbour, label = self.labelled_neighbours()
        pair, relation, _ = self._entries(sample.nodes[sample.row[ego]], neighbour)
        cells = (ego[pair] * self.relations + relation) * width + 1 + label[pair]
        counts = np.bincount(cells, minlength=sample.slots_within[0] * self.relations * width)
        return send(counts, self.device, self.dtype)

    def _entries(self, target: np.ndarray, source: np.ndarray) -> Entries:
        if self.summaries is not None:
            return self.summaries.entries(pair_keys(target, source))
        count = len(target)
        return Entries(np.arange(count), np.zeros(count, np.int8), np.ones((count, 1), np.float32))

    @cached_property
    def _host(self) -> tuple[Entries, np.ndarray, np.ndarray]:
        """The entries, their groups, and where each group starts."""
        sample, relations = self.sample, self.relations
        node = sample.nodes[sample.row]
        entries = self._entries(node[sample.target], node[sample.source])
        group = sample.target[entries.pair] * relations + entries.relation
        if relations > 1:
            order = np.argsort(group, kind="stable")
            entries, group = entries.take(order), group[order]
        sizes = np.bincount(group + 1, minlength=sample.slots_within[-2] * relations + 1)
        return entries, group, sizes.cumsum()

    @cached_property
    def _grouped(self) -> Grouped:
        (edge, _, values), group, indptr = self._host
        places = (send(array, self.device) for array in (edge, self.sample.source[edge], group))
        numbers = send(values, self.device, self.dtype)
        return Grouped._make([*places, numbers, send(indptr, self.device)])
