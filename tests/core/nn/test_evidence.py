import numpy as np
import torch

from gcensor_core import Graph
from gcensor_core.ego.batch import Loader
from gcensor_core.nn.evidence import GAIN, Evidence, class_affinity
from support import edge_nodes, small_graph


def ring(labels):
    nodes = np.arange(len(labels))
    return Graph.from_edges([nodes, np.roll(nodes, 1)], np.ones((len(nodes), 1)), labels)


def test_affinity_favours_whichever_class_is_found_nearby():
    alike, unlike = ring(np.arange(40) // 20), ring(np.arange(40) % 2)
    for graph, favoured in ((alike, np.eye(2)), (unlike, 1 - np.eye(2))):
        affinity = class_affinity(graph, np.eye(2)[graph.y], hops=1)
        assert ((affinity > 0.5) == favoured).all()


def test_evidence_is_each_ends_support_for_the_egos_predicted_class():
    batch = Loader(small_graph(), 2, None, 0).batch(np.array([4, 20]))
    beliefs, evidence = torch.randn(60, 2, 3).softmax(2), Evidence(3)
    evidence.log_gain.data.normal_()
    evidence.affinity.uniform_()

    gain, egos = GAIN * evidence.log_gain.exp(), batch.nodes[batch.owner[batch.target]]
    wanted = [
        sum(
            gain[end, kind] * (evidence.affinity[beliefs[ego, 0].argmax()] @ belief - 0.5)
            for end, node in enumerate(ends)
            for kind, belief in enumerate(beliefs[node])
        )
        for ego, ends in zip(egos, edge_nodes(batch).T, strict=True)
    ]
    torch.testing.assert_close(evidence(batch, beliefs[batch.nodes]), torch.stack(wanted))
