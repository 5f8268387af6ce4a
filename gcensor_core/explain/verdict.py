"""The one judgement of a model's explanations, which is made on validation nodes."""

from warnings import catch_warnings

import numpy as np
from scipy.special import entr, log_softmax

from gcensor_core.answers.quality import FLIP_AT
from gcensor_core.answers.verdict import Verdict
from gcensor_core.evaluation.calibration import calibrate
from gcensor_core.explain.quality import at_most, in_turns, sample_nodes, top_masks
from gcensor_core.inference.inference import THRESHOLD, Inference
from gcensor_core.inference.masks import under_masks

MOST_FITTED, MOST_PREDICTED, MOST_EXPLAINED, LEAST_NODES = 2000, 4000, 200, 20
# Of all that the model knows of the labels, the most that edges which do not matter could add.
NEGLIGIBLE, SMALL = 0.025, 0.06  # the second if their gain is within two standard errors of 0
PENALTIES = (0.01, 20)  # on the last layer: for labels that are all but exact, and for noisy ones
CLEAR = 3  # standard errors
LEAST_OF_GRADIENT = 0.3  # of its lead over a random ranking
FULL, ALL_NEEDED = 0.95, 0.2  # a view's share; and a random half's effect, if no edge is spare


def edges_matter(inference: Inference, train: np.ndarray, val: np.ndarray) -> bool:
    """False only if the validation labels are clearly predicted as well without any edge.

    A model may never have met a node without edges, so for that case its last layer is fitted anew.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    train, val = at_most(train, MOST_FITTED), at_most(_joined(inference, val, 1), MOST_PREDICTED)
    y = inference.loader.graph.y
    if len(val) < LEAST_NODES or len(np.unique(y[train])) < 2:
        return True
    alone = Inference(inference.method, inference.loader.without_edges())
    seen, unseen = (alone.embed(rows).cpu().numpy() for rows in (train, val))

    def losses_alone(penalty: float) -> np.ndarray:
        with catch_warnings(action="ignore", category=ConvergenceWarning):
            head = LogisticRegression(C=1 / penalty, max_iter=50).fit(seen, y[train])
        scores = np.full((len(val), len(inference.loader.graph.classes)), 1e-9)
        scores[:, head.classes_] += head.predict_proba(unseen)
        return calibrated_losses(np.log(scores), y[val])

    served = calibrated_losses(inference.predict(val).cpu().numpy(), y[val])
    gain = min(map(losses_alone, PENALTIES), key=np.mean) - served
    known, error = entr(np.bincount(y[val]) / len(val)).sum() - served.mean(), standard_error(gain)
    most = (gain.mean() + 2 * error) / max(known, 1e-9)
    return bool(most >= (SMALL if gain.mean() < 2 * error else NEGLIGIBLE))


def judge(inference: Inference, nodes: np.ndarray, matter: bool) -> Verdict:
    """Remove the top half of each node's own edges, and see what the label's probability loses.

    `matter` is what `edges_matter` found.
    """
    if not matter:
        count = min(len(_joined(inference, nodes, 1)), MOST_PREDICTED)
        return Verdict(finding="edges_do_not_matter", nodes=count)
    nodes = to_explain(inference, nodes, 2)
    if len(nodes) < LEAST_NODES:
        return Verdict(finding="unchecked", nodes=len(nodes))

    encoder, rng, falls, kept = inference.method.encoder, np.random.default_rng(0), [], []
    for edges in inference.ego_graphs(nodes):
        theta, served, gradient, whole = inference.rank(edges)
        listed = gradient if theta is None else theta
        rankings = listed, np.where(served, gradient, -np.inf), rng.random(len(edges))
        masks = [np.split(top_masks(edges, score, rng), 2)[1][FLIP_AT] for score in rankings]
        fall = whole.exp() - under_masks(encoder, edges, served & np.stack(masks)).exp()
        label = encoder.labels(whole).cpu().numpy()
        falls.append(fall.cpu().numpy()[:, np.arange(len(label)), label])
        kept.append(listed[edges.hop == 1] >= THRESHOLD)

    ours, by_gradient, by_chance = np.hstack(falls)
    lead, possible = ours - by_chance, by_gradient - by_chance
    figures = {"nodes": len(nodes), "fall": ours.mean(), "fall_random": by_chance.mean()}
    rightly_full = np.hstack(kept).mean() >= FULL and by_chance.mean() >= ALL_NEEDED
    enough = lead.mean() >= LEAST_OF_GRADIENT * possible.mean()
    if rightly_full or (enough and lead.mean() > 2 * standard_error(lead)):
        return Verdict(finding="sound", **figures)
    if not enough and possible.mean() > CLEAR * standard_error(possible):
        return Verdict(finding="collapsed", **figures)
    return Verdict(finding="unchecked", **figures)


def to_explain(inference: Inference, nodes: np.ndarray, least_edges: int) -> np.ndarray:
    """A fixed sample in which the classes take turns, as a rare one is what users ask about."""
    nodes = np.random.default_rng(0).permutation(_joined(inference, nodes, least_edges))
    first = in_turns(nodes, inference.loader.graph.y)[:MOST_EXPLAINED]
    return sample_nodes(inference, first, MOST_EXPLAINED)


def _joined(inference: Inference, nodes: np.ndarray, least_edges: int) -> np.ndarray:
    return nodes[inference.loader.graph.degrees(nodes) >= least_edges]


def calibrated_losses(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[nodes] each label's NLL, once the class scores have been calibrated on these very nodes."""
    temperature, offsets = calibrate(scores, y)
    return -log_softmax(scores / temperature + offsets, 1)[np.arange(len(y)), y]


def standard_error(values: np.ndarray) -> float:
    return float(values.std() / np.sqrt(len(values)))
