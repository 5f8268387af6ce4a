"""A real `gcensor up` in a child process, and ways to talk to it."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from mlflow import MlflowClient

GCENSOR = str(Path(sys.executable).with_name("gcensor"))
TOOLS = Path(__file__).parent.parent / "build/tools/bin"  # from `make tools`
TOKEN = "token-of-the-test-stack"
UPLOAD_LIMIT, UNPACKED_LIMIT = 2**21, 2**23
QUICK = {"dataset": "planted", "encoder": {"layers": 1, "hidden": 16}, "train": {"epochs": 3}}
QUICK |= {"method": {"scorer": "effect"}}  # which spares each fit a race
ENDLESS = QUICK | {"train": {"epochs": 100_000, "patience": None}}


# Below the ports that the system hands out, so that none is lost while its server is down.
_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 12_000))


def free_ports(count):
    found = []
    while len(found) < count:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_PORTS))) as listener:
            found.append(listener.getsockname()[1])
    return found


def program(name):
    """Its path. Without it the test skips, or in CI fails."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [Path(sys.executable).parent, TOOLS, os.environ["PATH"], *postgres]
    if path := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: see docs/deploy.md")


def kill_tree(root):
    """SIGKILL for it and its descendants, as in a power cut: none of them sees another die."""
    frozen, found = set(), {root}
    while found:
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        frozen |= found
        found = set(root.children(recursive=True)) - frozen
    kill(frozen)
    root.wait(60)
    until(lambda: not alive(frozen), 60)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def drivers(processes):
    """With the shell and the stand-in of each."""
    return named(processes, "gcensor_service.workers.tuning.driver")


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def named(processes, words):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if words in " ".join(process.cmdline()):
                found.append(process)
    return found


def until(condition, seconds=300, pause=0.2):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return value


def gcensor(*arguments, **env):
    command = [GCENSOR, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def refusal(response, status):
    """The only fault of a problem document, as `field: message`."""
    assert (response.status_code, response.json()["status"]) == (status, status), response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


class Api:
    def __init__(self, url, mlflow_url, token=None):
        self.url, self.mlflow_url = url, mlflow_url
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120)
        self.mlflow = MlflowClient(mlflow_url, mlflow_url)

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

    def runs(self, job):
        experiment = self.mlflow.get_experiment_by_name(self.get(f"/jobs/{job}")["name"])
        return self.mlflow.search_runs([experiment.experiment_id], f"tags.`gcensor.job` = '{job}'")


class Stack(Api):
    def __init__(self, home, ports=None, **env):
        self.home, self.log = home, home.with_suffix(".log")
        self.ports = self.port, mlflow_port, ray_port = ports or free_ports(3)
        url, mlflow_url, self.ray_url = (f"http://127.0.0.1:{port}" for port in self.ports)
        flags = [f"--port={self.port}", f"--mlflow-port={mlflow_port}", f"--ray-port={ray_port}"]
        limits = {"MAX_UPLOAD_BYTES": UPLOAD_LIMIT, "MAX_UNPACKED_BYTES": UNPACKED_LIMIT}
        settings = {"HOME": home, "RAY_TOKEN": TOKEN} | limits
        env = os.environ | {f"GCENSOR_{k}": str(v) for k, v in settings.items()} | env
        with self.log.open("w") as log:
            self.process = psutil.Popen([GCENSOR, "up", *flags], env=env, stdout=log, stderr=log)
        super().__init__(url, mlflow_url, env.get("GCENSOR_TOKEN"))

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return "Ready" in self.log.read_text()

    def family(self):
        return self.process.children(recursive=True)

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def kill(self):
        kill_tree(self.process)


@contextmanager
def running(home, ports=None, **env):
    stack = Stack(home, ports, **env)
    try:
        until(stack.is_ready)
        yield stack
    finally:
        stack.stop()
