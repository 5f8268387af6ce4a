import ipaddress
import socket
import sys

import httpx
import psutil
import pytest

import live
from live import QUICK, free_ports, gcensor, refusal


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


def test_mlflow_answers_no_other_host_name_or_site(stack):
    def status(**headers):
        url = f"{stack.mlflow_url}/api/2.0/mlflow/experiments/search"
        return httpx.post(url, json={"max_results": 1}, headers=headers, timeout=60).status_code

    assert status() == 200
    assert status(Host="other.example") == status(Origin="http://other.example") == 403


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


def test_the_api_listens_on_its_host_and_names_what_is_down(tmp_path):
    host = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"  # only Linux has the first
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        env = {"GCENSOR_RAY_ADDRESS": url, "GCENSOR_MLFLOW_URI": url, "GCENSOR_TOKEN": "t" * 32}
        with live.running(tmp_path / "alone", GCENSOR_HOST=host, **env) as api:
            listening = [c.laddr for c in api.process.net_connections() if c.status == "LISTEN"]
            assert listening == [(host, api.port)]
            api.http.base_url = f"http://{host}:{api.port}"
            assert httpx.get(api.http.base_url.join("/healthz")).json() == {"status": "ok"}
            assert "Ray does not answer" in refusal(api.http.get("/readyz"), 503)
            assert "Ray does not answer" in refusal(api.http.post("/jobs", json=QUICK), 503)
            assert "MLflow does not answer" in refusal(api.http.get("/predict/0"), 503)
