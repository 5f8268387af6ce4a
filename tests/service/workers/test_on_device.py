"""Fits and batch jobs that ask for a GPU: without one, and on the stand-in for one."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pytest
import torch

import standin
from gcensor_core.base.errors import DeviceError
from gcensor_core.inference.inference import Inference
from gcensor_core.kernels import devices
from gcensor_service.protocol.attempt import our_version
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.protocol.plan import make_plan
from gcensor_service.storage.storage import Storage
from gcensor_service.workers.batch.worker import score_chunks
from gcensor_service.workers.tuning import trial
from gcensor_service.workers.tuning.ledger import Ledger
from gcensor_service.workers.tuning.messages import Assignment, FitContext
from gcensor_service.workers.tuning.searcher import JobSearcher
from support import ROOT, payments_graph, small_spec

GRAPH = payments_graph()


def final_fit(storage):
    """The assignment of a fit that asks for a GPU, and its reports."""
    spec = small_spec(method__scorer="effect", train__epochs=1, resources__gpus=1)
    plan = make_plan(spec, lambda name: (name, GRAPH), storage)
    context = FitContext(
        version=our_version(), storage=storage.url, origin="job", checkpoint_seconds=0
    )
    searcher = JobSearcher(plan, Ledger("job", context, storage), lambda: 1, lambda: False)
    assignment, reports = Assignment.from_config(searcher.suggest("any")), []
    trial.run_fit(assignment, reports.append)
    return assignment, reports


def batch(storage, gpu):
    where = {"job": "job", "trial": "best", "fingerprint": GRAPH.fingerprint}
    plan = BatchPlan(request={"gpu": gpu}, nodes=GRAPH.num_nodes, **where)
    _, *tables = score_chunks(our_version(), storage.url, plan, [range(25), range(25, 60)])
    return pa.concat_tables(tables)


def test_work_that_asks_for_a_gpu_fails_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    storage = Storage(tmp_path)
    [report] = final_fit(storage)[1]
    assert "is a CPU build" in report.error and (report.epoch, report.transient) == (0, False)
    with pytest.raises(DeviceError, match="is a CPU build"):
        batch(storage, gpu=True)


def test_a_fit_is_tested_and_a_batch_is_scored_on_the_device(tmp_path):
    paths = os.pathsep.join([str(ROOT / "tests"), os.environ["PYTHONPATH"]])
    command, settings = [sys.executable, __file__, tmp_path], os.environ | {"PYTHONPATH": paths}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def on_the_stand_in(storage):
    standin.install()
    trial.device_for = devices.device_for = lambda gpus: standin.NAME if gpus else "cpu"
    with patch.object(Inference, "predict", autospec=True, side_effect=Inference.predict) as asked:
        assignment, reports = final_fit(storage)
        assert reports[-1].error is None, reports[-1].error
        storage.keep(assignment.candidate, "job", "best")
        there = batch(storage, gpu=True)
    used = {torch.device(call.args[0].loader.device).type for call in asked.call_args_list}
    assert used == {report.device for report in reports} == {standin.NAME}, used
    assert reports[-1].quality.faithfulness and "features_only" in reports[-1].baselines
    assert there.num_rows == GRAPH.num_nodes and there.equals(batch(storage, gpu=False))


if __name__ == "__main__":
    on_the_stand_in(Storage(Path(sys.argv[1])))
