"""Two real processes over gloo."""

import os
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist

from gcensor_core import fit
from gcensor_core.base.errors import InputError
from gcensor_core.methods import METHODS
from gcensor_core.training.distributed import WorkerGroup
from support import same_weights, small_graph, small_spec

GRAPH = small_graph()
NAMES = [name for name, method in METHODS.built_in.items() if method.Config.dense_gradients]
# 24 nodes train, so the last batch leaves one worker without a share.
# Each worker samples and hides labels in its own way, so neither happens here.
PLAIN = small_spec(
    inputs__labels=False,
    train__step_fanout=None,
    method__name="supervised",
    encoder__dropout=0,
    train__batch_size=23,
)


def fit_all(rank, folder):
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/meeting", world_size=2, rank=rank)
    workers, states = WorkerGroup.joined(), []
    for name in NAMES:
        spec = small_spec(method__name=name, encoder__batch_norm=True, train__epochs=2)
        mine = fit(spec, GRAPH, workers=workers).weights
        assert same_weights(mine, workers.broadcast(mine)), name

    spec = small_spec()
    whole = fit(spec, GRAPH, lambda epoch: states.append(epoch.checkpoint()), workers=workers)
    assert same_weights(fit(spec, GRAPH, resume=states[1], workers=workers).weights, whole.weights)
    torch.testing.assert_close(
        fit(PLAIN, GRAPH, workers=workers).weights, fit(PLAIN, GRAPH).weights
    )
    dist.destroy_process_group()


def test_workers_keep_the_same_weights_resume_and_take_the_steps_of_one(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, __file__]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    workers = [subprocess.Popen([*command, str(rank), tmp_path]) for rank in range(2)]
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()


def test_a_method_with_sparse_gradients_refuses_workers():
    with pytest.raises(InputError, match=r"resources\.workers: deepwalk needs 1"):
        small_spec(method__name="deepwalk", resources__workers=2)


if __name__ == "__main__":
    fit_all(int(sys.argv[1]), sys.argv[2])
