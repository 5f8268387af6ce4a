import numpy as np
import pytest
import torch
from torch_geometric.explain import Explainer, Explanation, GNNExplainer, fidelity, unfaithfulness

import payments
from gcensor_core import Predictor, fit
from gcensor_core.base.errors import InputError
from support import ENCODERS, neighbours, small_graph, small_spec

GRAPH = small_graph()


def trained(**values):
    return Predictor(fit(small_spec(**values), GRAPH), GRAPH)


def test_the_edge_mask_is_the_served_probability_in_both_directions():
    predictor = trained()
    explanation = predictor.explain_pyg("20")
    assert isinstance(explanation, Explanation) and explanation.validate()
    served = {frozenset((int(e.source), int(e.target))): e for e in predictor.explain("20").edges}
    edges = [served.get(frozenset(pair)) for pair in GRAPH.to_pyg().edge_index.T.tolist()]
    assert explanation.edge_mask.tolist() == [e.probability if e else 0 for e in edges]
    assert explanation.edge_effect.tolist() == [e.effect if e else 0 for e in edges]


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("plain", [True, False])
def test_pyg_masks_act_as_ours_do(encoder, plain):
    predictor = trained(encoder__name=encoder) if plain else payments.trained(encoder__name=encoder)
    row = int(np.flatnonzero(predictor.bundle.split == 2)[0])
    node = predictor.graph.id_of(row)
    answer, explanation = predictor.explain(node), predictor.explain_pyg(node)
    far_away = explanation.edge_mask == 0
    positive = ((explanation.edge_mask >= 0.5) | far_away).float()
    masked = predictor.pyg_explainer().get_masked_prediction(
        explanation.x, explanation.edge_index, edge_mask=positive
    )
    for found, wanted in ((explanation.prediction, answer), (masked, answer.positive_view)):
        assert found[row].exp().tolist() == pytest.approx(
            list(wanted.prediction.probabilities.values()), abs=1e-5
        )


@pytest.mark.parametrize("method", ["gcensor", "supervised"])
def test_pygs_metrics_and_plot_work(method, tmp_path):
    predictor = trained(method__name=method)
    explainer, explanation = predictor.pyg_explainer(), predictor.explain_pyg("20")
    assert explanation.edge_mask.min() == 0 < explanation.edge_mask.max() <= 1
    assert set(fidelity(explainer, explanation)) <= {0, 1}
    assert 0 < unfaithfulness(explainer, explanation) < 1
    explanation.visualize_graph(str(tmp_path / "graph.png"), backend="networkx")
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")


def test_gnn_explainer_can_explain_the_same_model():
    predictor, data = trained(), GRAPH.to_pyg()
    ours = predictor.pyg_explainer()
    theirs = Explainer(
        ours.model, GNNExplainer(5), "model", ours.model_config, edge_mask_type="object"
    )
    mask = theirs(data.x, data.edge_index, index=20).edge_mask
    assert mask.any() and not mask[predictor.explain_pyg("20").edge_mask == 0].any()


@pytest.mark.parametrize("method", ["gcensor", "supervised"])
def test_an_isolated_node_has_an_empty_mask(method):
    assert not trained(method__name=method).explain_pyg("59").edge_mask.any()


def test_the_model_counts_only_the_edges_that_it_is_given_and_refuses_unknown_ones():
    predictor = payments.trained()
    data, model = predictor.graph.pairs_only().to_pyg(), predictor.pyg_explainer().model
    kept = data.edge_index[:, (data.edge_index != 0).all(0)]
    gone = [(payments.HUB, payments.IDS[row]) for row in neighbours(predictor.graph, 0)]
    wanted = payments.chances(predictor.predict(payments.IDS, gone))
    held_out = predictor.bundle.split != 0
    assert model(data.x, kept).exp().numpy()[held_out] == pytest.approx(wanted[held_out], abs=1e-5)
    for x, ends in ((data.x[:-1], kept), (data.x, kept.repeat(1, 2)), (data.x, kept + 1)):
        with pytest.raises(InputError, match=r"pairs_only\(\)\.to_pyg"):
            model(x, ends)


def test_it_explains_one_node_at_a_time():
    data = GRAPH.to_pyg()
    with pytest.raises(InputError, match="one node"):
        trained().pyg_explainer()(data.x, data.edge_index, index=torch.tensor([1, 2]))
