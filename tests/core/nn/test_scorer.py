import numpy as np
import pytest
import torch

from gcensor_core.ego.batch import Loader
from gcensor_core.nn.encoder import Sizes
from gcensor_core.nn.scorer import EdgeScorer
from support import small_graph


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("hops", [1, 3])
def test_the_score_is_the_mean_of_mlps_on_the_concatenated_edge(sparse, hops):
    """Eqs. 2 to 4, written out as the paper has them."""
    graph = small_graph(sparse=sparse)
    batch = Loader(graph, hops, 5, 0).batch(np.array([0, 9, 59, 9]))
    scorer = EdgeScorer(Sizes(60, 24, 3), hops, heads=4, width=3)
    scorer.bias.data.normal_()
    scorer.out_bias.data.normal_()

    node = torch.cat([graph.to_pyg().x[batch.nodes][batch.row], batch.walk], 1)
    edge = torch.cat([node[batch.owner[batch.target]], node[batch.target], node[batch.source]], 1)
    parts = ("ego", "target", "source")
    first = torch.cat([of[part].weight for part in parts for of in (scorer.features, scorer.walk)])
    heads = [
        (edge @ first[:, own] + scorer.bias[own]).relu() @ scorer.out_weight[own] + scorer.out_bias
        for own in torch.arange(12).split(3)
    ]
    torch.testing.assert_close(scorer(batch), torch.stack(heads).mean(0))
