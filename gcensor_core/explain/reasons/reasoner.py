"""Puts the reasons for one answer together, and weighs a model's columns over many."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcensor_core.answers.reasons import Contribution, Counterfactual, Importance, Reasons, Value
from gcensor_core.answers.results import Prediction, WhatIf
from gcensor_core.answers.rounding import rounded, verdicts
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.node_types import NodeType
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.explain.effects import Effects
from gcensor_core.explain.quality import in_turns
from gcensor_core.explain.reasons import columns as named
from gcensor_core.explain.reasons.columns import POOLS, Columns, Source
from gcensor_core.explain.reasons.contributions import LEAST_STEPS, MOST_STEPS, NOISE, Path
from gcensor_core.explain.reasons.counterfactual import find_counterfactual
from gcensor_core.explain.reasons.summary import summarise
from gcensor_core.explain.reasons.typical import Places, Typical
from gcensor_core.explain.reasons.values import Cells, known_labels
from gcensor_core.inference.edits import Edits
from gcensor_core.inference.inference import Inference
from gcensor_core.inference.new_nodes import type_place
from gcensor_core.methods.base import Method
from gcensor_core.nn.block import Views
from gcensor_core.nn.classifier import log_odds

# The samples: the most nodes, and the directed edges after which no further node is added.
TYPICAL_NODES, TYPICAL_EDGES = 512, 2**18
PEER_NODES, PEER_EDGES = 128, 2**14
IMPORTANCE_NODES, IMPORTANCE_EDGES = 48, 2**16
ROUGH = 0.1  # an error in the integral beyond this share earns a warning


class Reasoned(NamedTuple):
    reasons: Reasons
    warnings: list[str]


class Reasoner:
    """For one model on one graph. Threads can share one: at worst two fill a cache alike."""

    @torch.no_grad()
    def __init__(
        self,
        method: Method,
        inference: Inference,
        unchanged: Edits,
        transform: FeatureTransform | None,
        types: Sequence[NodeType],
        train: np.ndarray,
    ) -> None:
        """`unchanged` are no edits of the stored graph, and `train` is the training nodes."""
        stored, loader = unchanged.graph, inference.loader
        self._inference, self._transform, self._types = inference, transform, types
        sizes = [kind.nodes for kind in types] or [stored.num_nodes]
        self._places = Places(loader.hops, np.cumsum(sizes))

        nodes = _affordable(inference, _shuffled(train)[:TYPICAL_NODES], TYPICAL_EDGES)
        sample = list(inference.ego_graphs(nodes))
        served = [Views(edges.batch, edges.mask(_served(inference, edges))) for edges in sample]
        self._typical = Typical.of(served, self._places, loader)
        peers = _affordable(inference, nodes[:PEER_NODES], PEER_EDGES)
        self._peers = UndirectedEdges(loader.batch(peers))
        self._of_peers: dict[int, tuple[float, np.ndarray]] = {}  # by class, once asked for
        pairs = np.hstack([edges.nodes[:, edges.hop == 1] for edges in sample])
        cells = Cells(unchanged, transform, [edges.batch for edges in sample], pairs)
        self._cells, self._usual = cells, dict[int, Value]()

        edges = None if loader.summaries is None else loader.summaries.transform
        sources = [
            *named.node_columns(stored, transform, "node"),
            *named.node_columns(stored, transform, "neighbours"),
            *named.edge_columns(edges, own=True),
            *named.edge_columns(edges, own=False),
            *named.edge_counts(edges),
            Source("number of neighbours", "neighbours", "count", position=0),
            Source("known labels", "neighbours", "labels"),
            _the_rest(method),
        ]
        self._columns = Columns(sources)

    @torch.no_grad()
    def explain(
        self,
        inference: Inference,
        edits: Edits,
        edges: UndirectedEdges,
        served: np.ndarray,
        effects: Effects,
        what_if: WhatIf | None,
    ) -> Reasoned:
        """`effects` are those on the served label."""
        encoder = inference.method.encoder
        label, ego = encoder.labels(effects.served), edges.batch.egos
        [prediction] = _predictions(inference, effects.served)
        new = [
            type_place(n.id, self._types) if len(self._types) > 1 else 0 for n in edits.new_nodes
        ]
        path = Path(
            inference, edges, served, self._typical, self._places._replace(new=tuple(new)), label
        )
        baseline, inputs, error = self._contributions(path, label, MOST_STEPS)
        columns = self._entries(inference, edits, edges, inputs, int(label))

        counterfactual = None
        if (removal := find_counterfactual(inference, edges, served, label)) is not None:
            counterfactual = Counterfactual(
                edges=[(edits.id_of(a), edits.id_of(b)) for a, b in removal.pairs.T.tolist()],
                prediction=_predictions(inference, removal.scores)[0],
            )
        exact = zip(
            edges.nodes[0, effects.exact], rounded(effects.effect[effects.exact]), strict=True
        )
        own = [(edits.id_of(int(far)), float(effect)) for far, effect in exact]
        node, has_edges = edits.id_of(int(ego[0])), bool(len(edges))
        contrary = self._contrary(inputs, label)
        evidence = [c for c in columns if (c.column, c.of, c.kind) not in contrary]
        cut = encoder.cut and (edits.graph.classes[encoder.cut.place], encoder.cut.value)
        summary = summarise(
            node, prediction, what_if, evidence, own, counterfactual, has_edges, cut
        )
        reasons = Reasons(
            label=prediction.label,
            baseline=float(np.float32(baseline)),
            log_odds=float(log_odds(effects.served[None], label).float()),
            columns=columns,
            counterfactual=counterfactual,
            summary=summary,
        )
        rough = (
            f"The contributions in `reasons` are rough: each was corrected by {error:.0%} of its "
            "size, so that they add up."
        )
        return Reasoned(reasons, [rough] * (error > ROUGH))

    @torch.no_grad()
    def importance(self, inference: Inference, nodes: np.ndarray) -> list[Importance]:
        """Over some of `nodes`. The classes take turns, so that a rare one is not left out."""
        nodes = in_turns(_shuffled(nodes), inference.loader.graph.y)[:IMPORTANCE_NODES]
        encoder, found = inference.method.encoder, []
        for node in _affordable(inference, nodes, IMPORTANCE_EDGES):
            [edges] = inference.ego_graphs(np.array([node]))
            served = _served(inference, edges)
            label = encoder.labels(encoder(edges.batch, edges.mask(served))[0])
            path = Path(inference, edges, served, self._typical, self._places, label)
            found.append(self._columns.total(self._contributions(path, label, LEAST_STEPS)[1]))
        if not found:
            return []
        contributions = np.stack(found)
        size = rounded(np.abs(contributions).mean(0))
        listed, pools = self._columns.pooled(size)
        sources = [(self._columns.sources[index], size[index]) for index in listed]
        for of, flags in pools.items():
            pooled = rounded(np.abs(contributions[:, flags].sum(1)).mean())
            sources.append((Source(POOLS[of], of, "other"), pooled))
        return [
            Importance(column=source.column, of=source.of, kind=source.kind, importance=importance)
            for source, importance in sources
        ]

    def _contributions(
        self, path: Path, label: Tensor, steps: int
    ) -> tuple[float, np.ndarray, float]:
        """The baseline, each input's contribution, and the integral's error.

        A node whose every value is typical may itself be unusual, and get an answer that few real
        nodes get. So the way starts at real training nodes, and only passes through those values.
        """
        baseline, of_peers = self._from_peers(label)
        start, inputs, error = path.integrate(steps)
        own = np.append(inputs, start)
        found, lacking = own - of_peers, self._columns.lacking(own)
        found[-1] += found[lacking].sum()  # having no such edge or node is part of the pattern
        found[lacking | (np.abs(found) < NOISE)] = 0
        return baseline, found, error

    def _contrary(self, inputs: np.ndarray, label: Tensor) -> set[tuple[str, str, str]]:
        """The columns whose own values push against their contributions.

        Such a contribution only says that the column counts for less here than for training nodes.
        A summary that named it would offer a suspicious value as evidence of innocence.
        """
        found = self._columns.total(inputs)
        own = found + self._columns.total(self._from_peers(label)[1])
        flags = (found * own < 0) & (np.abs(own) > NOISE)
        return {s[:3] for s in compress(self._columns.sources, flags) if s.kind == "column"}

    def _from_peers(self, label: Tensor) -> tuple[float, np.ndarray]:
        """Training nodes' mean log-odds, and its parts: the inputs' and then the pattern's."""
        if int(label) not in self._of_peers:
            inference, peers = self._inference, self._peers
            path = Path(
                inference, peers, _served(inference, peers), self._typical, self._places, label
            )
            start, inputs, _ = path.integrate(2 * LEAST_STEPS)
            self._of_peers[int(label)] = start + inputs.sum(), np.append(inputs, start)
        return self._of_peers[int(label)]

    def _entries(
        self,
        inference: Inference,
        edits: Edits,
        edges: UndirectedEdges,
        inputs: np.ndarray,
        label: int,
    ) -> list[Contribution]:
        columns, batch = self._columns, edges.batch
        contribution, ego = rounded(columns.total(inputs)), int(batch.egos[0])
        near = edits.neighbours(ego)
        cells = Cells(edits, self._transform, [batch], np.stack([near, np.full_like(near, ego)]))
        listed, pools = columns.pooled(np.abs(contribution))
        entries = []
        for index in listed:
            source, size = columns.sources[index], float(contribution[index])
            leaning = rounded(size * inputs[columns.starts[index] : columns.starts[index + 1]])
            value = cells.value(source, leaning)
            if source.kind == "labels":
                value = known_labels(batch, edits.graph.classes, label, size > 0)
            if index not in self._usual:
                self._usual[index] = self._cells.average(source)
            entries.append(_entry(source, size, value, self._usual[index]))
        for of, flags in pools.items():
            pooled = float(rounded(contribution[flags].sum()))
            entries.append(_entry(Source(POOLS[of], of, "other"), pooled))
        return entries


def _entry(source: Source, size: float, value: Value = None, typical: Value = None) -> Contribution:
    return Contribution(
        column=source.column,
        of=source.of,
        kind=source.kind,
        value=value,
        typical=typical,
        contribution=size,
    )


def _the_rest(method: Method) -> Source:
    """What still tells nodes apart once all their values are typical."""
    if method.config.transductive:
        return Source("place in the graph", "edges", "pattern")
    if method.uses_edges:
        return Source("pattern of edges", "edges", "pattern")
    return Source("type", "node", "pattern")


def _served(inference: Inference, edges: UndirectedEdges) -> np.ndarray:
    scored = inference.method.predicts_on_positive
    return inference.served_edges(edges, inference.edge_probabilities(edges) if scored else None)


def _shuffled(nodes: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(nodes)


def _affordable(inference: Inference, nodes: np.ndarray, budget: int) -> np.ndarray:
    """The first of the nodes, until their ego-graphs hold `budget` directed edges."""
    costs = inference.loader.edge_counts(nodes) * inference.edge_cost
    return nodes[costs.cumsum() - costs < budget]


def _predictions(inference: Inference, scores: Tensor) -> list[Prediction]:
    labels = inference.method.encoder.labels(scores)
    return [Prediction(**v) for v in verdicts(inference.loader.graph.classes, scores, labels)]
