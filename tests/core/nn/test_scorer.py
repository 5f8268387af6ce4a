import numpy as np
import pytest
import torch

from gcensor_core.ego.batch import Loader
from gcensor_core.nn.encoder import Encoder, EncoderConfig
from gcensor_core.nn.evidence import class_beliefs, edge_evidence
from gcensor_core.nn.scorer import EdgeScorer
from support import edge_nodes, small_graph, without


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("hops", [1, 3])
def test_the_score_is_the_mean_of_mlps_on_the_concatenated_edge(sparse, hops):
    """Eqs. 2 to 4, written out as the paper has them."""
    graph = small_graph(sparse=sparse)
    batch = Loader(graph, hops, 5, 0).batch(np.array([0, 9, 59, 9]))
    scorer = EdgeScorer(24, hops, heads=4, width=3)
    scorer.bias.data.normal_()
    scorer.out_bias.data.normal_()

    node = torch.cat([graph.to_pyg().x[batch.nodes][batch.row], batch.walk], 1)
    edge = torch.cat([node[batch.owner[batch.target]], node[batch.target], node[batch.source]], 1)
    order = ("ego", "ego_walk", "target", "target_walk", "source", "edge")
    first = torch.cat([getattr(scorer, part).weight for part in order])
    heads = [
        (edge @ first[:, own] + scorer.bias[own]).relu() @ scorer.out_weight[own] + scorer.out_bias
        for own in torch.arange(12).split(3)
    ]
    torch.testing.assert_close(scorer(batch), torch.stack(heads).mean(0))


def test_evidence_is_agreement_with_the_ego_with_and_without_neighbours():
    graph, everyone = small_graph(), np.arange(60)
    encoder, loader = Encoder(EncoderConfig(name="gcn"), 24, 3).eval(), Loader(graph, 2, None, 0)
    batch = loader.batch(np.array([4, 20]))
    evidence = edge_evidence(batch, class_beliefs(encoder, loader, batch.nodes))

    graphs = graph, without(graph, graph.edge_index.T)
    beliefs = [encoder(Loader(g, 2, None, 0).batch(everyone))[0].exp() for g in graphs]
    ego = batch.nodes[batch.owner[batch.target]]
    wanted = [
        (a[ego] * b[end]).sum(1) for end in edge_nodes(batch) for a in beliefs for b in beliefs
    ]
    torch.testing.assert_close(evidence, torch.stack(wanted, 1))
    assert not evidence.requires_grad
