"""One trial on both nodes."""

import psutil
import pytest
import torch

from gate import Gate, unbroken
from live import QUICK, alive, until


def test_a_job_waits_for_a_node_and_then_learns_on_two_workers_as_on_one(deployment, tmp_path):
    deployment.worker.kill()
    deployment.revive(but=deployment.worker)
    api, gate = deployment.apis[0], Gate(tmp_path, 3)
    encoder = {"layers": 1, "hidden": 16, "dropout": 0, "input_dropout": 0}  # so nothing is random
    spec = gate.spec(name="two-workers", encoder=encoder, resources={"workers": 2})
    job = gate.follow(api, api.submit(spec))
    until(lambda: "the autoscaler to add" in (api.get(f"/jobs/{job}")["waiting"] or ""))
    assert "1 CPU for each of 2 workers" in api.get(f"/jobs/{job}")["waiting"]
    deployment.revive()

    seen = gate.held(3, count=2)
    assert {s["home"] for s in seen} == {str(node.home) for node in deployment.nodes}
    pids = {process.pid for node in deployment.nodes for process in node.family()}
    listeners = [c for c in psutil.net_connections() if c.status == "LISTEN" and c.pid in pids]
    assert {s["pid"] for s in seen} <= {c.pid for c in listeners}
    assert {c.laddr.ip.removeprefix("::ffff:") for c in listeners} == {"127.0.0.1"}
    gate.release(3)
    api.ended(job)

    [cell] = api.get(f"/jobs/{job}/results")["cells"]
    [split] = cell["splits"]
    assert sum(s["egos"] for s in seen) == sum(split["class_mix"]["train"].values())
    assert cell["test"]["loss"]["mean"] == pytest.approx(unbroken(spec)["loss"], rel=1e-4)
    assert cell["test"]["loss"]["mean"] != pytest.approx(
        unbroken(spec, **{"train.epochs": 3})["loss"], rel=1e-2
    )


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs nodes that only declare their GPUs")
def test_workers_that_cannot_use_their_gpus_fail_with_the_cause(deployment):
    deployment.revive()
    api = deployment.apis[0]
    job = api.submit(QUICK | {"name": "no-gpus", "resources": {"workers": 2, "gpus": 1}})
    assert "No GPU can be used on" in api.ended(job, "failed")["error"]
    assert "will resume" not in api.http.get(f"/jobs/{job}/logs").text


def test_a_node_that_is_told_to_stop_leaves_no_process(deployment):
    deployment.revive()
    family = deployment.worker.family()
    assert "raylet" in [process.name() for process in family]
    assert deployment.worker.stop() == 0
    assert alive(family) == []
