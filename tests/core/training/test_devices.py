"""What training does for a GPU. All that can be is tested without one too."""

import json
import re
import runpy
import subprocess
import sys
import threading
from unittest.mock import Mock

import pytest
import torch

from gcensor_core import Predictor, fit
from gcensor_core.base.errors import DeviceError, InputError
from gcensor_core.kernels.devices import ahead, describe, require_cuda, usable
from gcensor_core.methods import METHODS
from gcensor_core.methods.base import Method
from gcensor_core.training import loop
from support import ROOT, same_weights, small_graph, small_spec

GRAPH = small_graph()
TINY = ["--nodes=60", "--batches=8", "--steps=2", "--rounds=1"]


def test_the_next_item_is_made_while_one_is_in_use():
    made = [threading.Event() for _ in range(3)]

    def items():
        for number, event in enumerate(made):
            event.set()
            yield number
        raise KeyError

    found = ahead(items())
    assert next(found) == 0 and made[1].wait(60) and not made[2].is_set()
    assert [next(found), next(found)] == [1, 2]
    with pytest.raises(KeyError):
        next(found)


def test_sampling_ahead_changes_no_weight(monkeypatch):
    spec, threads, draw = small_spec(train__fanout=3, train__epochs=2), set(), Method.draw
    in_turn = fit(spec, GRAPH)
    monkeypatch.setattr(loop, "is_cpu", lambda device: False)
    monkeypatch.setattr(
        Method, "draw", lambda *given: threads.add(threading.get_ident()) or draw(*given)
    )
    assert same_weights(fit(spec, GRAPH).weights, in_turn.weights)
    assert threads and threading.get_ident() not in threads


def test_mixed_precision_changes_a_fit_a_little():
    full, mixed = (fit(small_spec(train__mixed_precision=mixed), GRAPH) for mixed in (False, True))
    assert not same_weights(full.weights, mixed.weights)
    assert {weight.dtype for weight in mixed.weights.values()} == {torch.float32}
    losses = [Predictor(bundle, GRAPH).evaluate()["loss"] for bundle in (full, mixed)]
    assert losses[1] == pytest.approx(losses[0], abs=0.05)


@pytest.fixture
def cuda(monkeypatch):
    """What torch reports on a machine with two V100s, of which the second is current."""
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    answers = {
        "init": None,
        "device_count": 2,
        "current_device": 1,
        "get_arch_list": ["sm_70", "sm_90a", "compute_90"],
        "get_device_capability": (7, 0),
        "get_device_name": "Tesla V100",
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, Mock(return_value=answer))
    return torch.cuda


def test_a_cpu_build_of_torch_is_named_before_any_work(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(DeviceError, match=r"is a CPU build\. Install a CUDA build.*resources.gpus"):
        fit(small_spec(), GRAPH, lambda epoch: pytest.fail("it trained"), device="cuda")
    with pytest.raises(DeviceError, match="CPU build"):
        Predictor(fit(small_spec(train__epochs=1), GRAPH), GRAPH, device="cuda:0")
    with pytest.raises(InputError, match="device: Give 'cpu', 'cuda' or 'cuda:N', not 'gpu'"):
        fit(small_spec(), GRAPH, device="gpu")


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("Found no NVIDIA driver on your system.", "no NVIDIA driver was found. Install one."),
        ("The NVIDIA driver on your system is too old", "too old for torch .* Update the driver"),
        ("No CUDA GPUs are available", "shows this process no GPU.*VISIBLE_DEVICES, which is ''"),
        ("CUDA unknown error.", "did not start.* says: CUDA unknown error. To use the CPU"),
    ],
    ids=["no driver", "old driver", "none visible", "other"],
)
def test_the_reason_that_cuda_does_not_start_is_named(cuda, monkeypatch, said, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    cuda.init.side_effect = RuntimeError(said)
    with pytest.raises(DeviceError, match=cause):
        require_cuda()


def test_a_gpu_is_pinned_by_number_and_must_exist_and_suit_the_build(cuda):
    assert (str(usable("cuda")), str(usable("cuda:0"))) == ("cuda:1", "cuda:0")
    assert (describe("cuda"), describe("cpu")) == ("cuda (Tesla V100)", "cpu")
    with pytest.raises(DeviceError, match=r"no cuda:2\. Give a number below 2"):
        usable("cuda:2")
    cuda.get_arch_list.return_value = ["sm_75", "sm_100"]
    with pytest.raises(DeviceError, match="no code for a GPU as old as the Tesla V100"):
        usable("cuda")


def gpu_command(folder, *arguments):
    """The report of benchmarks/gpu.py, where it can import neither the service nor pytest."""
    absent = ["ray", "mlflow", "fastapi", "gcensor_service", "pytest"]
    start = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent})); "
        "runpy.run_path('benchmarks/gpu.py', run_name='__main__')"
    )
    command = [sys.executable, "-c", start, *arguments, *TINY, f"--out={folder}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return (folder / "report.md").read_text()


@pytest.mark.parametrize("device", ["standin", *["cuda"] * torch.cuda.is_available()])
def test_every_check_passes_on_the_device_and_the_benchmark_runs_there(tmp_path, device):
    report = gpu_command(tmp_path, f"--device={device}")
    passed = re.findall(r"passed in \S+ s: ([^,\n]+)", report)
    assert {*METHODS.built_in, "the race is held", "planted faults are caught"} <= set(passed)
    assert "beside plain PyG, batches of 8" in report and "beside one CPU thread" in report
    assert "aten::index_add" in (tmp_path / "profile.txt").read_text()
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_the_benchmark_runs_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])  # which it extends
    main = runpy.run_path(str(ROOT / "benchmarks/gpu.py"))["main"]
    assert main(["speed", "--device=cpu", *TINY, f"--out={tmp_path}"]) == 0
    report = (tmp_path / "report.md").read_text()
    assert "beside plain PyG" in report and "| The quality report | " in report
