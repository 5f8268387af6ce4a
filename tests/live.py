"""A real `gcensor up` in a child process, and ways to talk to it."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
from mlflow import MlflowClient

GCENSOR = str(Path(sys.executable).with_name("gcensor"))
TOKEN = "token-of-the-test-stack"
UPLOAD_LIMIT, UNPACKED_LIMIT = 2**21, 2**23
QUICK = {"dataset": "planted", "encoder": {"layers": 1, "hidden": 16}, "train": {"epochs": 3}}
ENDLESS = QUICK | {"train": {"epochs": 100_000, "patience": None}}


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def until(condition, seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return value


def gcensor(*arguments, **env):
    command = [GCENSOR, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def refusal(response, status):
    """The only fault of a problem document, as `field: message`."""
    assert (response.status_code, response.json()["status"]) == (status, status), response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


class Stack:
    def __init__(self, home, **env):
        self.home, self.log = home, home.with_suffix(".log")
        self.port, mlflow_port, ray_port = free_ports(3)
        self.url, self.mlflow_url, self.ray_url = (
            f"http://127.0.0.1:{port}" for port in (self.port, mlflow_port, ray_port)
        )
        ports = [f"--port={self.port}", f"--mlflow-port={mlflow_port}", f"--ray-port={ray_port}"]
        limits = {"MAX_UPLOAD_BYTES": UPLOAD_LIMIT, "MAX_UNPACKED_BYTES": UNPACKED_LIMIT}
        settings = {"HOME": home, "RAY_TOKEN": TOKEN} | limits
        env = os.environ | {f"GCENSOR_{k}": str(v) for k, v in settings.items()} | env
        with self.log.open("w") as log:
            self.process = psutil.Popen([GCENSOR, "up", *ports], env=env, stdout=log, stderr=log)
        self.http = httpx.Client(base_url=self.url, timeout=120)
        self.mlflow = MlflowClient(self.mlflow_url, self.mlflow_url)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return "Ready" in self.log.read_text()

    def family(self):
        return self.process.children(recursive=True)

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def get(self, path, **query):
        response = self.http.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def submit(self, spec):
        response = self.http.post("/jobs", json=spec)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def ended(self, job, state="succeeded"):
        until(lambda: self.get(f"/jobs/{job}")["finished_at"], 360)
        found = self.get(f"/jobs/{job}")
        assert found["state"] == state, (found["error"], self.http.get(f"/jobs/{job}/logs").text)
        return found

    def training(self, job, fits=1):
        """Wait until this many final fits have each finished an epoch."""
        seeds = lambda: self.get(f"/jobs/{job}/trials")["seeds"]  # noqa: E731
        until(
            lambda: sum(fit["state"] == "running" and fit["epoch"] > 0 for fit in seeds()) >= fits
        )

    def runs(self, job):
        experiment = self.mlflow.get_experiment_by_name(self.get(f"/jobs/{job}")["name"])
        return self.mlflow.search_runs([experiment.experiment_id], f"tags.`gcensor.job` = '{job}'")


@contextmanager
def running(home, **env):
    stack = Stack(home, **env)
    try:
        until(stack.is_ready)
        yield stack
    finally:
        stack.stop()
