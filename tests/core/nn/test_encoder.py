"""Our masked encoders on ego-graphs against PyG's layers on the whole graph."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, GINConv, SAGEConv
from torch_geometric.utils import add_self_loops

from gcensor_core.ego.batch import Loader
from gcensor_core.nn.block import Views
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from support import ENCODERS, edge_nodes, small_graph, without


def random_encoder(name, **options):
    encoder = (
        Encoder(EncoderConfig(name=name, hidden=8, **options), Sizes(60, 24, 3)).double().eval()
    )
    for parameter in encoder.parameters():  # biases and epsilon start at 0, which would hide them
        parameter.data += 0.2 * torch.randn_like(parameter)
    return encoder


def pyg_layer(name, ours, x, edge_index):
    inputs = x.shape[1]
    if name == "sage":
        layer, edge_index = SAGEConv(inputs, 8), add_self_loops(edge_index, num_nodes=len(x))[0]
        state = {"lin_l.weight": ours.neighbour.weight.T, "lin_r.weight": ours.own.weight.T}
        state["lin_l.bias"] = ours.bias
    elif name == "gin":
        layer = GINConv(nn.Sequential(nn.Linear(inputs, 8), nn.ReLU(), nn.Linear(8, 8)))
        state = {"eps": ours.epsilon, "nn.0.weight": ours.project.weight.T, "nn.0.bias": ours.bias}
        state |= {"nn.2.weight": ours.out.weight, "nn.2.bias": ours.out.bias}
    else:
        layer = GCNConv(inputs, 8) if name == "gcn" else GATConv(inputs, 2, heads=4)
        state = {"lin.weight": ours.project.weight.T, "bias": ours.bias}
        if name == "gat":
            state |= {"att_src": ours.to_source[None], "att_dst": ours.to_target[None]}
    layer.double().load_state_dict(state)
    return layer(x, edge_index)


def with_pyg(encoder, graph):
    data, config = graph.to_pyg(), encoder.config
    x = data.x.double()
    for index, (layer, norm) in enumerate(zip(encoder.layers, encoder.norms, strict=True)):
        out = pyg_layer(config.name, layer, x, data.edge_index)
        if config.residual:
            out = out + (x if index else x @ encoder.skip.weight)
        if config.layer_norm:
            out = F.layer_norm(out, (8,), norm.weight, norm.bias)
        x = F.elu(out) if config.name == "gat" else out.relu()
    return encoder.classify(x).log_softmax(-1)


def batch_of(graph, hops, egos, **options):
    return Loader(graph, hops, None, 0, dtype=torch.float64).batch(np.array(egos), **options)


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("layers", [1, 2, 3, 4])
@pytest.mark.parametrize("extras", [False, True], ids=["plain-dense", "norm-residual-sparse"])
def test_a_hard_mask_equals_pyg_on_the_graph_without_those_edges(name, layers, extras):
    graph, egos = small_graph(sparse=extras), [0, 5, 17, 59]
    encoder = random_encoder(name, layers=layers, layer_norm=extras, residual=extras)
    batch = batch_of(graph, layers, egos)
    ends = edge_nodes(batch)
    kept = ends.sum(0) % 3 != 0  # the same for both directions
    whole, masked = encoder(batch, torch.tensor(np.stack([np.ones_like(kept), kept])).double())

    torch.testing.assert_close(whole, with_pyg(encoder, graph)[egos])
    torch.testing.assert_close(whole, encoder(batch_of(graph, layers, egos, disjoint=False))[0])
    owners = batch.owner[batch.target].numpy()
    for place, ego in enumerate(egos):
        deleted = without(graph, ends[:, ~kept & (owners == place)].T)
        torch.testing.assert_close(masked[place], with_pyg(encoder, deleted)[ego])
    assert not torch.allclose(whole, masked)


@pytest.mark.parametrize("name", ENCODERS)
def test_shared_views_equal_three_separate_passes(name):
    encoder, batch = random_encoder(name), batch_of(small_graph(), 2, [0, 5, 59])
    keep = torch.rand(len(batch.source), dtype=torch.float64, requires_grad=True)
    shared = encoder(batch, Views.counterfactual(batch, keep))
    apart = torch.cat([encoder(batch, mask) for mask in (None, keep, 1 - keep)])
    torch.testing.assert_close(shared, apart)
    leaves, direction = [keep, *encoder.parameters()], torch.randn_like(apart)
    torch.testing.assert_close(
        *(torch.autograd.grad(o, leaves, direction) for o in (shared, apart))
    )


@pytest.mark.parametrize("name", ENCODERS)
def test_the_gradient_of_a_soft_mask_matches_finite_differences(name):
    encoder, batch = random_encoder(name), batch_of(small_graph(), 2, [20])
    mask = (0.1 + 0.8 * torch.rand(len(batch.source), dtype=torch.float64)).requires_grad_()
    assert torch.autograd.gradcheck(lambda mask: encoder(batch, mask), mask)


def test_attention_survives_a_deleted_edge_with_an_overwhelming_score():
    graph, encoder = small_graph(), random_encoder("gat", layers=1)
    graph.x[1] *= 1e5
    batch = batch_of(graph, 1, [0])
    masked = encoder(batch, torch.tensor(edge_nodes(batch)[0] != 1).double())
    torch.testing.assert_close(masked[0, 0], with_pyg(encoder, without(graph, [(0, 1)]))[0])


@pytest.mark.parametrize("sparse", [False, True])
def test_input_dropout_acts_in_training_only(sparse):
    encoder = random_encoder("sage", dropout=0, input_dropout=0.5)
    batch = batch_of(small_graph(sparse=sparse), 2, [0, 5])
    assert torch.equal(encoder(batch), encoder(batch))
    encoder.train()
    assert not torch.equal(encoder(batch), encoder(batch))
