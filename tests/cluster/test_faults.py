"""One job on two nodes, through every fault in turn. Each test goes on from the one before."""

from types import SimpleNamespace

import psutil
import pytest

from gate import EPOCHS, Gate, unbroken
from gcensor_core import load_dataset
from live import drivers, kill, refusal, until


@pytest.fixture(scope="module")
def job(deployment, tmp_path_factory):
    gate = Gate(tmp_path_factory.mktemp("faults"), 2, 4, 6, 8)
    spec = gate.spec(
        name="faults",
        grid={"encoder.hidden": [8, 16]},
        search={"trials": 2, "min_epochs": 99, "space": {"train.lr": {"uniform": [0.01, 0.1]}}},
        resources={"gpus": 0.5, "parallel": 2},
    )
    deployment.revive()
    first, second = deployment.apis
    accepted = gate.follow(second, first.submit(spec))
    first.kill()
    yield SimpleNamespace(id=accepted, spec=spec, gate=gate, api=second, path=f"/jobs/{accepted}")
    second.http.post(f"/jobs/{accepted}/cancel")


def epochs(job):
    return [trial["epoch"] for trial in job.api.get(f"{job.path}/trials")["trials"]]


def test_a_job_outlives_its_replica_and_trains_on_both_nodes_with_their_gpus(deployment, job):
    deployment.apis[0].start(wait=False)
    seen = job.gate.held(2, count=2)
    assert {s["home"] for s in seen} == {str(node.home) for node in deployment.nodes}
    assert [s["gpu"] for s in seen] == ["0", "0"]
    fingerprint = load_dataset("planted").fingerprint
    for step in seen:  # no shared disk: each node maps a copy of its own
        mapped = {
            m.path for m in psutil.Process(step["pid"]).memory_maps() if fingerprint in m.path
        }
        assert mapped and all(path.startswith(step["home"]) for path in mapped)


def test_a_killed_trial_resumes(deployment, job):
    job.gate.release(2)
    victim = job.gate.held(4, count=2)[0]["pid"]
    psutil.Process(victim).kill()
    until(lambda: not psutil.pid_exists(victim))
    job.gate.held(4, count=2)
    assert job.gate.starts() == 2


def test_training_goes_on_without_mlflow(deployment, job):
    until(lambda: job.api.get(job.path)["mlflow_url"])
    deployment.mlflow.kill()
    job.gate.release(4)
    until(lambda: epochs(job) == [5, 5])
    until(lambda: "MLflow" in (job.api.get(job.path)["waiting"] or ""))
    assert "MLflow" in refusal(job.api.http.get("/readyz"), 503)


def test_a_killed_driver_resumes_even_while_mlflow_is_down(deployment, job):
    trials = job.gate.held(6, count=2)
    kill(drivers(deployment.head.family() + deployment.worker.family()))
    until(lambda: not any(psutil.pid_exists(seen["pid"]) for seen in trials))
    job.gate.held(6, count=2)
    assert (job.api.get(job.path)["attempt"], job.gate.starts()) == (2, 2)
    deployment.mlflow.start(wait=False)


def test_the_trial_of_a_killed_node_resumes_on_the_other(deployment, job):
    job.gate.release(6)
    job.gate.held(8, count=2)
    deployment.worker.kill()
    job.gate.release(8)
    until(lambda: job.api.get(job.path)["progress"]["trials_done"] >= 2)


def test_a_driver_that_is_killed_while_it_publishes_leaves_each_result_once(deployment, job):
    doomed = drivers(deployment.head.family())
    deployment.mlflow.wait()
    until(lambda: job.api.get(job.path)["progress"]["seeds_done"])
    versions = lambda: job.api.mlflow.search_model_versions("name = 'faults'")  # noqa: E731
    until(versions, 300, pause=0.05)
    kill(doomed)
    ended = job.api.ended(job.id)
    assert ended["attempt"] == 3
    assert (ended["progress"]["trials_done"], ended["progress"]["seeds_done"]) == (4, 2)
    assert job.gate.starts() == 6
    assert sorted(int(version.version) for version in versions()) == [1, 2]
    submissions = [
        ray_job["submission_id"] or "" for ray_job in deployment.ray.get("/api/jobs/").json()
    ]
    assert sum(job.id in submission for submission in submissions) == 3


def test_tracking_has_caught_up_with_one_closed_run_for_each_fit(job):
    runs = job.api.runs(job.id)
    fits = [
        fit["id"] for part in ("trials", "seeds") for fit in job.api.get(f"{job.path}/trials")[part]
    ]
    assert sorted(run.data.tags["gcensor.fit"] for run in runs) == sorted(["job", *fits])
    assert {run.info.status for run in runs} == {"FINISHED"}
    for run in runs:
        history = job.api.mlflow.get_metric_history(run.info.run_id, "loss/total")
        expected = [] if run.data.tags["gcensor.fit"] == "job" else list(range(1, EPOCHS + 1))
        assert sorted(point.step for point in history) == expected


def test_the_results_are_those_of_unbroken_fits_and_the_other_replica_explains(deployment, job):
    for trial in job.api.get(f"{job.path}/trials")["trials"][:2]:  # those that were interrupted
        assert trial["val"]["loss"] == unbroken(job.spec, "val", **trial["params"])["loss"]
    cell = job.api.get(f"{job.path}/results")["cells"][1]
    here = unbroken(job.spec, **cell["params"], **cell["best_params"])
    assert cell["test"]["loss"]["mean"] == here["loss"]
    deployment.apis[0].wait()
    one, other = (api.get("/explain/0", model=cell["model"]) for api in deployment.apis)
    assert one == other and one["edges"]


def test_only_what_lasts_is_left_in_the_bucket(deployment, job):
    def keys():
        listed = deployment.s3.client().list_objects_v2(Bucket="gcensor", Prefix="storage/")
        return [item["Key"] for item in listed["Contents"] if job.id in item["Key"]]

    until(lambda: not any("scratch" in key for key in keys()))
    assert sum(key.endswith("weights.safetensors") for key in keys()) == 2
