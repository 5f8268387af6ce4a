"""Checks of the work on one device: a GPU, or the stand-in for one. They need no pytest.

`benchmarks/gpu.py` runs them, and tests/core/training/test_devices.py runs that.
"""

import math
from functools import partial
from importlib.metadata import EntryPoint
from itertools import cycle
from unittest import TestCase
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.testing import assert_close

from gcensor_core import Predictor, apply_model, fit
from gcensor_core.ego import edge_inputs, gather, plain
from gcensor_core.inference import layerwise
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels.devices import is_cpu
from gcensor_core.methods import METHODS
from gcensor_core.methods.gcensor import SCORERS
from gcensor_core.nn.encoder_config import LAYERS
from gcensor_core.training import probe, race
from gcensor_core.training.baselines import baselines
from support import ENCODERS, built, payments_graph, small_graph, small_spec

PAYMENTS, DENSE, SPARSE = payments_graph(), small_graph(), small_graph(sparse=True)
CAUSAL = payments_graph(causal_edges=PAYMENTS.edge_index[:, ::4])
RICH = {
    "inputs__edges": True,
    "inputs__labels": True,
    "train__class_weights": "balanced",
    "train__fanout": 4,
    "train__batch_size": 64,
    "train__epochs": 1,
    "encoder__dropout": 0,
    "split__train": 0.35,
    "split__val": 0.45,  # enough nodes for a verdict
}
raises = TestCase().assertRaisesRegex


def checks(device):
    """Each check by its name, as a function that raises if it fails."""
    found, encoders = {}, cycle(ENCODERS)
    for name, method in METHODS.built_in.items():
        for protocol in method.Config.protocols if name != "gcensor" else ():
            settings = {"method": {"name": name, "protocol": protocol}}
            settings |= {"encoder__name": next(encoders), "inputs__labels": protocol == "joint"}
            spec = spec_of(**settings)
            found[f"{name}, {protocol}"] = partial(trains_and_serves, spec, PAYMENTS)
    for scorer, encoder in zip(SCORERS, cycle(ENCODERS)):
        labels = scorer != "agreement"  # which refuses them, as does `learned` with its evidence
        method = {"name": "gcensor", "scorer": scorer} | (
            {"evidence": False} if scorer == "learned" else {}
        )
        spec = spec_of(method=method, encoder__name=encoder, inputs__labels=labels)
        found[f"gcensor, {scorer}"] = partial(explains, spec, CAUSAL)
    plain_inputs = {"inputs__edges": False, "inputs__labels": False, "train__class_weights": None}
    spec = spec_of(method__scorer="learned", method__predict_on="positive", **plain_inputs)
    found["gcensor, learned with evidence"] = partial(explains, spec, DENSE)
    for encoder, extra in zip(
        ENCODERS, ("residual", "layer_norm", "batch_norm", "residual"), strict=True
    ):
        settings = {"encoder__name": encoder, f"encoder__{extra}": True, "train__average": True}
        spec = spec_of(method__name="gcensor_paper", **settings)
        found[f"{encoder} with {extra}"] = partial(trains_and_serves, spec, PAYMENTS)
    others = [
        the_race_is_held,
        a_plugin_layer_trains_and_serves,
        a_time_split_and_an_applied_model_agree,
        dropout_resumes_alike,
        features_that_do_not_fit_are_sent,
        layerwise_prediction_agrees,
        an_operating_point_and_a_what_if_agree,
        mixed_precision_changes_a_fit_a_little,
        the_baselines_are_scored,
    ]
    others += [] if is_cpu(device) else [planted_faults_are_caught]
    others += [a_step_never_waits_for_the_gpu] if torch.device(device).type == "cuda" else []
    found |= {check.__name__.replace("_", " "): check for check in others}
    return {name: partial(check, device=device) for name, check in found.items()}


def spec_of(**values):
    return small_spec(**RICH | values)


def supervised(**values):
    return spec_of(method__name="supervised", **values)


@patch.object(probe, "PENALTIES", probe.PENALTIES[:1])  # the others repeat the same operations
def trains_and_serves(spec, graph, device):
    """An epoch, and a second one from its checkpoint. Returns predictors on both devices."""
    curves, states = [], []

    def record(epoch):
        curves.append(epoch.curves)
        states.append(epoch.checkpoint())

    fit(spec, graph, record, device=device)
    if torch.device(device).type != "cuda" or spec.method.name in ("supervised", "mlp"):
        fit(spec, graph, record)  # the other methods draw random numbers, and CUDA has its own
        losses = [{k: v for k, v in each.items() if k.startswith("loss/")} for each in curves]
        assert_close(*losses, rtol=1e-3, atol=1e-5)
    bundle = fit(spec.with_values({"train.epochs": 2}), graph, resume=states[0], device=device)
    assert bundle.progress.epoch == (1 if spec.method.name == "raw_features" else 2)
    assert all(weight.is_cpu and weight.isfinite().all() for weight in bundle.weights.values())
    return serves_alike(bundle, graph, device)


def serves_alike(bundle, graph, device):
    there, here = Predictor(bundle, graph, device=device), Predictor(bundle, graph)
    with patch.object(Inference, "predict", autospec=True, side_effect=Inference.predict) as asked:
        found = there.outcomes("test")
    assert torch.device(asked.call_args.args[0].loader.device).type == torch.device(device).type
    assert_close(found, here.outcomes("test"), rtol=1e-9, atol=1e-9)
    return there, here


def explains(spec, graph, device):
    """Also the scorer's `finish`, the verdict and the quality report."""
    with patch("gcensor_core.training.fitting.edges_matter", return_value=True):
        there, here = trains_and_serves(spec, graph, device)
    assert there.verdict.fall is not None
    ours, theirs = (model.quality(nodes=6).model_dump() for model in (there, here))
    assert ours["faithfulness"] and (graph.causal_edges is None or ours["edge_auc"])
    if ours["edge_auc"]:  # it ranks the effects that are 0 by their rounding errors
        assert_close(*(each["edge_auc"].pop("effect") for each in (ours, theirs)), rtol=0, atol=0.1)
    assert_close(_numbers(ours), _numbers(theirs), rtol=1e-6, atol=1e-6)
    nodes = ["0", "7", "59"]
    assert_close(there.embed(nodes), here.embed(nodes))
    assert there.explain("7") == here.explain("7")


def the_race_is_held(device):
    """With limits so low that both gates and their rival are trained and compared."""
    limits = {"LEAST_TRAIN": 1, "LEAST_VAL": 1, "STEPS": 1, "MOST_UNSURE": 1, "CLEAR": -math.inf}
    with (
        patch.multiple(race, **limits, is_wide=lambda *_: False),
        patch.object(race, "train", wraps=race.train) as trials,
    ):
        bundle = fit(spec_of(), PAYMENTS, device=device)
    scorers = {call.args[0].spec.method.scorer for call in trials.call_args_list}
    assert scorers == {"gate", "effect"} and bundle.verdict is not None


def a_plugin_layer_trains_and_serves(device):
    point = EntryPoint("pyg_gcn", "torch_geometric.nn:GCNConv", "gcensor.encoders")
    with patch.dict(vars(LAYERS), _points={point.name: point}):
        trains_and_serves(
            spec_of(method__name="gcensor_paper", encoder__name=point.name), DENSE, device
        )


def a_time_split_and_an_applied_model_agree(device):
    """Both score each part with a loader of its own."""
    dated = payments_graph(time=np.linspace(40, 99, PAYMENTS.num_nodes))
    there, _ = trains_and_serves(supervised(split__kind="time"), dated, device)
    later = payments_graph(time=np.linspace(41, 99, PAYMENTS.num_nodes))
    serves_alike(apply_model(there, later), later, device)


def dropout_resumes_alike(device):
    noisy = {"encoder__dropout": 0.5, "encoder__input_dropout": 0.3, "train__batch_size": 12}
    spec, states, losses = spec_of(method__name="gcensor_paper", train__epochs=2, **noisy), [], []

    def record(epoch):
        losses.append(epoch.curves["loss/total"])
        states.append(epoch.checkpoint())

    fit(spec, PAYMENTS, record, device=device)
    fit(spec, PAYMENTS, record, states[0], device=device)
    _, unbroken, resumed = losses
    assert_close(resumed, unbroken, rtol=1e-3, atol=0)  # a GPU adds in no fixed order


def features_that_do_not_fit_are_sent(device):
    with patch.object(gather, "has_room", return_value=False):
        for graph in small_graph(), small_graph(sparse=True):  # new, since the choice is cached
            trains_and_serves(supervised(), graph, device)
        fit(supervised(encoder__input_dropout=0.3), graph, device=device)
    trains_and_serves(supervised(), SPARSE, device)


def layerwise_prediction_agrees(device):
    bundle = fit(supervised(inputs__labels=False), PAYMENTS)
    expected = Predictor(bundle, PAYMENTS).predict_all()
    with patch.object(layerwise, "is_faster", return_value=True):
        assert_close(Predictor(bundle, PAYMENTS, device=device).predict_all(), expected)


def an_operating_point_and_a_what_if_agree(device):
    bundle = fit(supervised(decision={"class": "a", "recall": 0.8}), DENSE, device=device)
    there, here = serves_alike(bundle, DENSE, device)
    assert bundle.cut and there.diagnose("val").confusion == here.diagnose("val").confusion
    edits = {"remove_edges": [("0", "1")], "add_edges": [("59", "2")]}
    ours, theirs = (model.predict(["0", "59"], **edits).model_dump() for model in (there, here))
    assert_close(_numbers(ours), _numbers(theirs), rtol=1e-6, atol=0)


def mixed_precision_changes_a_fit_a_little(device):
    full, mixed = (
        fit(supervised(train__mixed_precision=mixed), DENSE, device=device).progress.best["loss"]
        for mixed in (False, True)
    )
    assert 0 < abs(full - mixed) < 0.05


def the_baselines_are_scored(device):
    bundle = fit(supervised(), DENSE)
    uniform = np.full((int((bundle.split == 2).sum()), 3), -math.log(3))
    ours, theirs = (baselines(bundle, DENSE, on, lambda *_: uniform) for on in (device, "cpu"))
    assert_close(ours["features_only"]["loss"], theirs["features_only"]["loss"], rtol=1e-3, atol=0)


def planted_faults_are_caught(device):
    check, aggregate = partial(trains_and_serves, supervised(), PAYMENTS, device), plain.aggregate
    with (
        patch.object(edge_inputs, "send", lambda values, *_: torch.from_numpy(values)),
        raises(RuntimeError, "CPU|cpu"),
    ):
        check()  # an input is left on the CPU
    with patch.object(Tensor, "cpu", lambda self: self), raises((TypeError, RuntimeError), "numpy"):
        check()  # a result is not fetched
    with (
        patch.object(plain, "aggregate", lambda *given: 1.1 * aggregate(*given)),
        raises(AssertionError, "not close"),
    ):
        check()  # the device's arithmetic is wrong


def a_step_never_waits_for_the_gpu(device):
    for name in "gcensor", "gcensor_paper", "supervised":
        for encoder in ENCODERS:
            spec, rng = (
                small_spec(method__name=name, encoder__name=encoder),
                np.random.default_rng(0),
            )
            method, loader = built(spec, SPARSE, device)
            optimiser = method.make_optimiser(0.01, 0.01)
            try:
                for mode in "default", "error":  # the first step sends the features
                    torch.cuda.set_sync_debug_mode(mode)
                    loss = method.step(loader, np.arange(16), rng).total
                    loss.backward()
                    optimiser.step()
            finally:
                torch.cuda.set_sync_debug_mode("default")
            assert loss.isfinite()


def _numbers(value):
    """Every number within dictionaries and lists, in order."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in _numbers(item)]
    return [float(value)] if isinstance(value, int | float) else []
