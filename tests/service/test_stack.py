import ipaddress
import socket
import sys

import httpx
import psutil
import pytest

import live
from live import ENDLESS, QUICK, free_ports, gcensor, refusal


def test_it_is_ready_and_listens_on_loopback_only(stack):
    assert stack.get("/readyz") == stack.get("/healthz") == {"status": "ok"}
    ours = {process.pid for process in [stack.process, *stack.family()]}
    listening = [
        c.laddr for c in psutil.net_connections() if c.status == "LISTEN" and c.pid in ours
    ]
    assert len(listening) > 3
    assert all(ipaddress.ip_address(a.ip.removeprefix("::ffff:")).is_loopback for a in listening)


def test_ray_takes_no_job_without_its_token(stack):
    assert httpx.get(f"{stack.ray_url}/api/jobs/").status_code == 401


@pytest.mark.parametrize("taken", ["--port", "--mlflow-port", "--ray-port"])
def test_a_taken_port_names_the_option(taken):
    ports = dict(zip(["--port", "--mlflow-port", "--ray-port"], free_ports(3), strict=True))
    with socket.create_server(("127.0.0.1", ports[taken])):
        done = gcensor("up", *(f"{flag}={port}" for flag, port in ports.items()))
    assert done.returncode == 1
    assert f"Port {ports[taken]}" in done.stderr and f"with {taken} or" in done.stderr


def test_two_stacks_cannot_share_a_home(stack):
    api, mlflow, ray = free_ports(3)
    ports = f"--port={api}", f"--mlflow-port={mlflow}", f"--ray-port={ray}"
    assert (
        "Another gcensor is running" in gcensor("up", *ports, GCENSOR_HOME=str(stack.home)).stderr
    )


def test_another_cluster_and_tracking_server_are_only_settings(stack, tmp_path):
    elsewhere = {
        "GCENSOR_RAY_ADDRESS": stack.ray_url,
        "GCENSOR_MLFLOW_URI": stack.mlflow_url,
        "GCENSOR_WORKER_PYTHON": sys.executable,
        "GCENSOR_STORAGE_URL": str(stack.home / "storage"),
    }
    with live.running(tmp_path / "second", **elsewhere) as second:
        assert second.family() == []
        job = second.submit(
            QUICK | {"name": "elsewhere", "split": {"seed": "per_seed"}, "seeds": [1, 2]}
        )
        second.ended(job)
        assert second.get("/explain/0", model="elsewhere") == stack.get(
            "/explain/0", model="elsewhere"
        )


def test_what_is_down_is_named(tmp_path):
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        with live.running(
            tmp_path / "alone", GCENSOR_RAY_ADDRESS=url, GCENSOR_MLFLOW_URI=url
        ) as api:
            assert api.get("/healthz") == {"status": "ok"}
            assert "Ray does not answer" in refusal(api.http.get("/readyz"), 503)
            assert "Ray does not answer" in refusal(api.http.post("/jobs", json=QUICK), 503)
            assert "MLflow does not answer" in refusal(api.http.get("/predict/0"), 503)


def test_ctrl_c_leaves_no_process_and_a_restart_keeps_models_and_ends_lost_jobs(tmp_path):
    with live.running(tmp_path / "own") as first:
        assert "None is registered yet" in refusal(first.http.get("/predict/0"), 404)
        first.ended(first.submit(QUICK))
        answer = first.get("/explain/0")  # the only name needs no `model`
        interrupted = first.submit(ENDLESS | {"name": "other"})
        first.training(interrupted)
        family = first.family()
        assert first.stop() == 0
        assert len(family) > 8
        assert [process for process in family if process.is_running()] == []

    with live.running(tmp_path / "own") as second:  # on other ports
        assert second.get("/explain/0") == answer
        assert "restarted" in second.ended(interrupted, "failed")["error"]
        assert {run.info.status for run in second.runs(interrupted)} == {"FAILED"}
        [version] = second.mlflow.search_model_versions("name = 'planted'")
        second.mlflow.create_registered_model("other")
        second.mlflow.create_model_version(
            "other", version.source, tags=version.tags, model_id=version.source.split("/")[1]
        )
        assert "The choices are: other, planted" in refusal(second.http.get("/predict/0"), 422)

        family = second.family()
        next(child for child in second.process.children() if "mlflow" in child.cmdline()).kill()
        assert second.process.wait(60) == 1
        assert "MLflow stopped" in second.log.read_text()
        assert [process for process in family if process.is_running()] == []
