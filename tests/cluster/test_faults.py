"""A job on two nodes meets a fault, and ends as if it had met none."""

import psutil
import pytest

from gate import EPOCHS, Gate, unbroken
from gcensor_core import load_dataset
from live import QUICK, drivers, kill, refusal, until

SEARCH = {"trials": 2, "min_epochs": 99, "space": {"train.lr": {"uniform": [0.01, 0.1]}}}
ON_BOTH_NODES = {"search": SEARCH, "resources": {"parallel": 2}}


@pytest.fixture
def api(deployment):
    """The replica that no test kills."""
    deployment.revive()
    api = deployment.apis[1]
    yield api
    for job in api.get("/jobs")["jobs"]:
        api.http.post(f"/jobs/{job['id']}/cancel")


def assert_trials_end_as_unbroken_ones(api, job, spec):
    until(lambda: api.get(f"/jobs/{job}")["progress"]["trials_done"] == 2)
    api.http.post(f"/jobs/{job}/cancel")  # its final fit would prove no more
    for trial in api.get(f"/jobs/{job}/trials")["trials"]:
        assert trial["val"]["loss"] == unbroken(spec, "val", **trial["params"])["loss"]


def test_a_job_outlives_its_replica_and_a_killed_trial_resumes(deployment, api, tmp_path):
    gate, first = Gate(tmp_path, 4), deployment.apis[0]
    spec = gate.spec(name="killed-trial", **ON_BOTH_NODES)
    job = gate.follow(api, first.submit(spec))
    first.kill()
    first.start(wait=False)

    seen = gate.held(4, count=2)
    assert {s["home"] for s in seen} == {str(node.home) for node in deployment.nodes}
    fingerprint = load_dataset("planted").fingerprint
    for step in seen:  # no shared disk: each node maps a copy of its own
        maps = psutil.Process(step["pid"]).memory_maps()
        mapped = {m.path for m in maps if fingerprint in m.path}
        assert mapped and all(path.startswith(step["home"]) for path in mapped)

    psutil.Process(seen[0]["pid"]).kill()
    until(lambda: not psutil.pid_exists(seen[0]["pid"]))
    gate.held(4, count=2)
    assert gate.starts() == 2
    gate.release(4)
    assert_trials_end_as_unbroken_ones(api, job, spec)


def test_without_mlflow_a_fit_trains_and_resumes_and_its_run_catches_up(deployment, api, tmp_path):
    gate = Gate(tmp_path, 2, 6)
    spec = gate.spec(name="untracked")
    job = gate.follow(api, api.submit(spec))
    gate.held(2)
    until(lambda: len(api.get(f"/jobs/{job}/curves", metric="loss/total")["curves"]))
    deployment.mlflow.kill()
    gate.release(2)
    [before] = gate.held(6)
    until(lambda: "MLflow" in (api.get(f"/jobs/{job}")["waiting"] or ""))
    assert "MLflow" in refusal(api.http.get("/readyz"), 503)

    kill(drivers(deployment.head.family()))
    until(lambda: not psutil.pid_exists(before["pid"]))
    gate.held(6)
    deployment.mlflow.start(wait=False)
    gate.release(6)
    assert (api.ended(job)["attempt"], gate.starts()) == (2, 1)

    [cell] = api.get(f"/jobs/{job}/results")["cells"]
    assert cell["test"]["loss"]["mean"] == unbroken(spec)["loss"]
    fit, parent = sorted(api.runs(job), key=lambda run: run.data.tags["gcensor.fit"])
    assert fit.info.status == parent.info.status == "FINISHED"
    history = api.mlflow.get_metric_history(fit.info.run_id, "loss/total")
    assert sorted(point.step for point in history) == list(range(1, EPOCHS + 1))


def test_a_driver_that_is_killed_while_it_publishes_leaves_each_result_once(deployment, api):
    grid = {"encoder.hidden": [8, 16]}
    job = api.submit(QUICK | {"name": "twice", "method": {"name": "stalling"}, "grid": grid})

    def versions():
        return api.mlflow.search_model_versions("name = 'twice'")

    def keys():
        listed = deployment.s3.client().list_objects_v2(Bucket="gcensor", Prefix="storage/")
        return [item["Key"] for item in listed["Contents"] if job in item["Key"]]

    until(versions)
    kill(drivers(deployment.head.family()))
    assert api.ended(job)["attempt"] == 2
    assert sorted(int(version.version) for version in versions()) == [1, 2]
    assert [run.info.status for run in api.runs(job)] == ["FINISHED"] * 3
    submitted = [ray_job["submission_id"] for ray_job in deployment.ray.get("/api/jobs/").json()]
    assert sum(job in (name or "") for name in submitted) == 2

    one, other = (replica.get("/explain/0", model="twice/2") for replica in deployment.apis)
    assert one == other and one["edges"]
    until(lambda: not any("scratch" in key for key in keys()))
    assert sum(key.endswith("weights.safetensors") for key in keys()) == 2


def test_the_trial_of_a_killed_node_resumes_on_the_other(deployment, api, tmp_path):
    gate = Gate(tmp_path, 4)
    spec = gate.spec(name="killed-node", **ON_BOTH_NODES)
    job = gate.follow(api, api.submit(spec))
    gate.held(4, count=2)
    deployment.worker.kill()
    gate.release(4)
    assert_trials_end_as_unbroken_ones(api, job, spec)
    steps = [seen["step"] for seen in gate.steps()]
    last = [index for index, step in enumerate(steps) if step == EPOCHS][1]
    assert steps[:last].count(1) == 2  # neither trial started over
