"""Edges' own data and known labels as inputs: all of it must pass through the mask."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gcensor_core import Graph
from gcensor_core.data.splits import SplitConfig
from gcensor_core.ego import ops, plain
from gcensor_core.spec.model import fit_edges, make_loader, make_method
from support import ENCODERS, edge_nodes, payments_graph, small_spec

GRAPH, KNOWN, EGOS = payments_graph(), np.arange(0, 60, 2), np.array([0, 5, 18, 59])


def built(name, layers, graph=GRAPH, fanout=None):
    spec = small_spec(encoder__name=name, encoder__layers=layers, train__fanout=fanout)
    edges = fit_edges(spec, GRAPH)
    torch.manual_seed(0)
    encoder = make_method(spec, GRAPH, edges).encoder.double().eval()
    return encoder, make_loader(spec, graph, dtype=torch.float64, edges=edges, known=KNOWN)


def without(pairs):
    table = GRAPH.edge_table
    kept = table.take(np.flatnonzero(~np.isin(GRAPH.edge_keys(table.ends), GRAPH.edge_keys(pairs))))
    return replace(Graph.from_edges(kept.ends, GRAPH.x, GRAPH.y), edge_table=kept)


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_a_hard_mask_equals_the_graph_without_those_pairs(name, layers):
    encoder, loader = built(name, layers)
    batch = loader.batch(EGOS)
    ends = edge_nodes(batch)
    kept, owners = ends.sum(0) % 3 != 0, batch.owner[batch.target].numpy()
    whole, masked = encoder(batch, torch.tensor(np.stack([np.ones_like(kept), kept])).double())
    torch.testing.assert_close(whole, encoder(batch)[0])
    for place, ego in enumerate(EGOS):
        _, smaller = built(name, layers, without(ends[:, ~kept & (owners == place)]))
        wanted = encoder(smaller.batch(ego[None]))[0, 0]
        torch.testing.assert_close(masked[place], wanted, atol=1e-5, rtol=0)
    assert not torch.allclose(whole, masked)


@pytest.mark.parametrize("layers", [1, 2])
def test_sampling_does_not_blur_a_nodes_totals(layers):
    whole, sampled = (built("sage", layers, fanout=n)[1].batch(EGOS).edge_inputs for n in (None, 2))
    count = len(EGOS) * whole.relations
    assert torch.equal(whole.totals[:count], sampled.totals[:count])
    assert torch.equal(whole.label_totals, sampled.label_totals)
    rows = whole.totals[: whole.relations, 2].view(-1, 2).sum(0)  # node 0's, in and out
    assert rows.tolist() == (GRAPH.edge_table.ends[::-1] == 0).sum(1).tolist()


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("layers", [1, 3])
def test_the_plain_torch_path_gives_the_same_values_and_gradients(name, layers, monkeypatch):
    encoder, loader = built(name, layers, fanout=4)
    batch = loader.batch(EGOS)
    mask = torch.rand(2, len(batch.source), dtype=torch.float64, requires_grad=True)

    def found():
        out = encoder(batch, mask)
        return out, torch.autograd.grad(out.sin().sum(), [mask, *encoder.parameters()])

    with_kernels = found()
    monkeypatch.setattr(ops, "on", lambda tensor: plain)
    torch.testing.assert_close(found(), with_kernels)


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("part", ["ends", "type", "time", "columns", "repeats"])
def test_every_encoder_reads_every_part_of_an_edge(name, part):
    table = GRAPH.edge_table
    if part == "repeats":
        other = table.take(np.repeat(np.arange(len(table)), 2))
    else:
        other = replace(table, **{part: getattr(table, part)[::-1]})
    encoder, loader = built(name, 2)
    _, changed = built(name, 2, replace(GRAPH, edge_table=other))
    before, after = (encoder(each.batch(EGOS))[0] for each in (loader, changed))
    assert not torch.allclose(before[0], after[0])
    assert torch.equal(before[-1], after[-1])  # the isolated node


def test_under_a_time_split_an_edges_time_is_no_feature():
    spec = small_spec().model_copy(update={"split": SplitConfig(kind="time")})
    assert fit_edges(spec, GRAPH).width == fit_edges(small_spec(), GRAPH).width - 1
