import ipaddress

import httpx
import psutil
import pytest

from live import gcensor


@pytest.fixture(autouse=True)
def _all_parts_run(deployment):
    deployment.revive()


def test_both_nodes_are_alive_with_their_gpus(deployment):
    sizes = [node["resourcesTotal"] for node in deployment.ray_nodes()]
    assert [(size["CPU"], size["GPU"]) for size in sizes] == [(1, 1), (1, 1)]


def test_every_part_listens_on_loopback_only(deployment):
    listeners = [c for c in psutil.net_connections() if c.status == "LISTEN"]
    for part in deployment.parts:
        pids = {process.pid for process in (part.process, *part.family())}
        hosts = {c.laddr.ip.removeprefix("::ffff:") for c in listeners if c.pid in pids}
        assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts), part.name


def test_ray_and_s3_want_their_secrets(deployment):
    assert httpx.get(deployment.ray.base_url.join("/api/jobs/")).status_code == 401
    assert httpx.get(f"{deployment.s3.client().meta.endpoint_url}/gcensor").status_code == 403
    head = f"--address=127.0.0.1:{deployment.ports['6379']}"
    stranger = gcensor("node", head, GCENSOR_RAY_TOKEN="another")
    assert stranger.returncode == 1
    assert "Set GCENSOR_RAY_TOKEN to the head's" in stranger.stderr


def test_mlflow_keeps_runs_in_postgres_and_artifacts_in_s3(deployment):
    deployment.make_bucket()  # as at every `docker compose up`
    mlflow = deployment.apis[0].mlflow
    run = mlflow.create_run(mlflow.create_experiment("stores")).info
    mlflow.log_text(run.run_id, "kept", "note.txt")
    mlflow.set_terminated(run.run_id)
    with deployment.postgres.connect("mlflow") as database:
        found = database.execute("SELECT status FROM runs WHERE run_uuid = %s", [run.run_id])
        assert found.fetchall() == [("FINISHED",)]
    key = f"mlflow/{run.experiment_id}/{run.run_id}/artifacts/note.txt"
    assert deployment.s3.client().get_object(Bucket="gcensor", Key=key)["Body"].read() == b"kept"
