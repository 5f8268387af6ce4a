"""The rival that a data scientist would build first: trees on sums over each node's neighbours."""

import hashlib
import json

import numpy as np
import scipy.sparse as sp
import torch
from scipy.special import log_softmax
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from gcensor_core.answers.results import Part
from gcensor_core.data.graph import Graph
from gcensor_core.data.past import as_of
from gcensor_core.data.splits import rows_in
from gcensor_core.evaluation.calibration import calibrate
from gcensor_core.inference.inputs import featurised
from gcensor_core.serving.bundle import Bundle
from gcensor_core.training.aggregates import Aggregates, Encoders

MOST_TRAINING_ROWS, MOST_VALIDATION_ROWS = 20_000, 50_000
MOST_CLASSES = 100  # the commonest; the trees never predict another
MOST_BOOSTED_TREES, MOST_ROUNDS = 600, 300  # a round grows a tree for each class
FOREST_TREES = 100
MOST_LEAF_VALUES = 100_000  # leaves times classes, in one tree of the forest
AT_ONCE = 20_000  # rows that are scored


def trees_key(bundle: Bundle, graph: Graph) -> str:
    """Equal for all models that have the same `tree_scores`."""
    transform = bundle.transform and bundle.transform.model_dump(mode="json")
    settings = [graph.fingerprint, _by_time(bundle), *_inputs(bundle), transform]
    return hashlib.sha256(json.dumps(settings).encode() + bundle.split.tobytes()).hexdigest()[:32]


def tree_scores(bundle: Bundle, graph: Graph, part: Part = "test") -> np.ndarray:
    """Log probabilities [the part's nodes, classes], from the model's own split and inputs.

    Validation nodes stop the boosting, calibrate, and choose between the boosted trees, a forest
    of randomised trees, and their mean. A forest is the better one where classes are many.
    """
    counts = np.bincount(graph.y[rows_in(bundle.split, "train")], minlength=len(graph.classes))
    learnt = np.argsort(-counts, stable=True)[: min(np.count_nonzero(counts), MOST_CLASSES)]
    shape = len(rows_in(bundle.split, part)), len(counts)
    scores = np.full(shape, np.log(0.5 / counts.sum()), np.float32)  # no class is impossible
    with threadpool_limits(torch.get_num_threads()):
        views = _Views(bundle, graph, learnt)
        if len(learnt) == 1 or not len(views.labelled("val")[1]):  # nothing to learn or judge by
            scores[:, learnt] = np.log(counts[learnt] / counts.sum())
        else:
            model, (aggregates, split, _) = _Ensemble(views, len(learnt)), views.at(part)
            chunks = np.split(rows_in(split, part), range(AT_ONCE, len(scores), AT_ONCE))
            scores[:, learnt] = np.vstack([model.scores(aggregates.of(rows)) for rows in chunks])
    return log_softmax(scores, 1)


def _by_time(bundle: Bundle) -> bool:
    return bundle.spec.split is not None and bundle.spec.split.kind == "time"


def _inputs(bundle: Bundle) -> tuple[bool, bool]:
    """Whether edge data and labels are read. What gcensor chose to leave out is open to a rival."""
    inputs, chosen = bundle.spec.inputs, bundle.chosen
    return inputs.edges or "inputs.edges" in chosen, inputs.labels or "inputs.labels" in chosen


class _Views:
    """The graph as each part may see it. Classes are numbered by their place in `learnt`."""

    def __init__(self, bundle: Bundle, graph: Graph, learnt: np.ndarray) -> None:
        self._bundle, self._graph, self._learnt = bundle, graph, learnt
        self._encoders = Encoders.fit(self._inputs_at("train")[0], edge_times=not _by_time(bundle))
        self._last: tuple[Part, tuple[Aggregates, np.ndarray, np.ndarray]] | None = None

    def at(self, part: Part) -> tuple[Aggregates, np.ndarray, np.ndarray]:
        """The aggregates, the split, and the labels, with -1 for a class that is not learnt."""
        if self._last is None or (_by_time(self._bundle) and self._last[0] != part):
            graph, split = self._inputs_at(part)
            place = np.full(len(graph.classes) + 1, -1)  # the last is that of unlabelled nodes
            place[self._learnt] = range(len(self._learnt))
            y, train = place[graph.y], rows_in(split, "train")
            train = train[y[train] >= 0]
            shape = graph.num_nodes, len(self._learnt)
            known = sp.csr_array((np.ones(len(train)), (train, y[train])), shape)
            known = known if _inputs(self._bundle)[1] else known[:, :0]
            self._last = part, (Aggregates(graph, self._encoders, known), split, y)
        return self._last[1]

    def labelled(self, part: Part) -> tuple[Aggregates, np.ndarray, np.ndarray]:
        """The aggregates, and the part's rows of learnt classes in random order, with labels."""
        aggregates, split, y = self.at(part)
        rows = rows_in(split, part)
        rows = np.random.default_rng(0).permutation(rows[y[rows] >= 0])
        return aggregates, rows, y[rows]

    def _inputs_at(self, part: Part) -> tuple[Graph, np.ndarray]:
        bundle = self._bundle
        graph, split = as_of(part, self._graph, bundle.spec.split, bundle.split)
        graph = featurised(graph, bundle.transform)
        return graph if _inputs(bundle)[0] else graph.pairs_only(), split


class _Ensemble:
    def __init__(self, views: _Views, classes: int) -> None:
        aggregates, rows, val_y = views.labelled("val")
        val_x, val_y = aggregates.of(rows[:MOST_VALIDATION_ROWS]), val_y[:MOST_VALIDATION_ROWS]
        aggregates, rows, y = views.labelled("train")
        kept, shares = _capped(y)
        x, y = aggregates.of(rows[kept]), y[kept]

        self._boosted = HistGradientBoostingClassifier(
            learning_rate=0.07,
            max_iter=min(MOST_ROUNDS, MOST_BOOSTED_TREES // classes),
            max_leaf_nodes=12,
            max_features=0.3,
            max_bins=63,
            l2_regularization=1,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=0,
        ).fit(x, y, X_val=val_x, y_val=val_y, sample_weight_val=shares[val_y])
        self._forest = ExtraTreesClassifier(
            FOREST_TREES,
            min_samples_leaf=max(2, len(y) * classes // MOST_LEAF_VALUES),
            n_jobs=torch.get_num_threads(),
            random_state=0,
        ).fit(x, y)
        self._forest.set_params(n_jobs=1)  # threads would add the trees up in any order

        self._calibrations = [calibrate(scores, val_y, shares) for scores in self._raw(val_x)]
        losses = [-scores[range(len(val_y)), val_y].mean() for scores in self._candidates(val_x)]
        self._best = int(np.argmin(losses))

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self._candidates(x)[self._best]

    def _raw(self, x: np.ndarray) -> list[np.ndarray]:
        """No vote in a forest is weaker evidence than a tiny probability from boosting."""
        boosted, forest = self._boosted.predict_proba(x), self._forest.predict_proba(x)
        return [np.log(boosted + 1e-6), np.log(forest + 1e-3)]

    def _candidates(self, x: np.ndarray) -> list[np.ndarray]:
        boosted, forest = (
            scores / temperature + offsets
            for scores, (temperature, offsets) in zip(self._raw(x), self._calibrations, strict=True)
        )
        return [log_softmax(scores, 1) for scores in (boosted, forest, (boosted + forest) / 2)]


def _capped(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of the rows to train on, and the share of each class that they are.

    Only the largest classes lose rows, so a rare one keeps all of its own.
    """
    counts = np.bincount(y)
    caps = np.arange(1, MOST_TRAINING_ROWS + 1)
    cap = caps[np.minimum(counts, caps[:, None]).sum(1) <= MOST_TRAINING_ROWS].max(initial=1)
    kept = np.concatenate([np.flatnonzero(y == label)[:cap] for label in range(len(counts))])
    return kept, np.minimum(counts, cap) / counts
