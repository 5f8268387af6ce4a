"""The real application and a real MLflow, but no Ray: jobs are accepted, and then wait."""

import logging
import os
import select
import socket
import socketserver
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import httpx
import mlflow
import psutil
import pytest
import uvicorn

from gcensor_core import fit
from gcensor_service.api.app import create_app
from gcensor_service.base.settings import Settings
from gcensor_service.node import mlflow_server
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import CARD_TAG, Card, Registry
from gcensor_service.tracking.tracking import JOB_TAG, Tracking
from live import Api, free_ports, kill_tree, until
from support import small_graph, small_spec

TOKENS = {"token": "may-write", "read_token": "may-read"}


class Relay(socketserver.ThreadingTCPServer):
    """The way to MLflow, on which it can refuse or hang without a slow restart."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, port, target):
        super().__init__(("127.0.0.1", port), None)
        self.target, self.flowing, self.closed = target, threading.Event(), False
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as far:
            while True:
                for end in select.select([near, far], [], [])[0]:
                    self.flowing.wait()
                    if self.closed or not (data := end.recv(2**16)):
                        return
                    (far if end is near else near).sendall(data)

    def close(self):
        self.closed = True
        self.flowing.set()
        self.shutdown()
        self.server_close()


class Shelf:
    """An MLflow server and a storage that hold the models tiny/1, tiny/2 and tiny/3."""

    def __init__(self, folder, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.client = mlflow.MlflowClient(self.url, self.url)
        self.artifacts = folder / "mlartifacts"
        self.storage, self.graph = Storage(folder / "storage"), small_graph()
        bundle = fit(small_spec(method__name="supervised", train__epochs=1), self.graph)
        for number in (1, 2, 3):
            with self.storage.store.writing(f"bundles/job/fit{number}") as place:
                bundle.save(place)

    def card(self, number):
        texts = {"job": "job", "trial": f"fit{number}", "dataset": "small", "method": "supervised"}
        scores = {"val": {}, "test": {"accuracy": 1}, "baselines": {}, "quality": None}
        fingerprint = self.storage.pin(self.graph)
        return Card(
            best_of_job=number == 1, params={}, seed=0, fingerprint=fingerprint, **texts, **scores
        )

    def fill(self):
        run = self.client.create_run(self.client.create_experiment("tiny")).info.run_id
        Registry(self.url).register("tiny", run, self.card(1), self.storage)
        self.add("tiny", 2)
        self.add("tiny", 3)

    def add(self, name, number):
        """A version that shares the first one's artifact, which is slow to log."""
        source = self.client.get_model_version("tiny", "1").source
        tags = {CARD_TAG: self.card(number).to_tag(), JOB_TAG: "job"}
        self.client.create_model_version(name, source, tags=tags, model_id=source.split("/")[1])

    def relay(self, port):
        return Relay(port, self.port)


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    folder, [port] = tmp_path_factory.mktemp("shelf"), free_ports(1)
    command = [sys.executable, "-m", mlflow_server.__name__, "--host=127.0.0.1", f"--port={port}"]
    command += ["--workers=1", f"--backend-store-uri=sqlite:///{folder / 'mlflow.db'}"]
    command += ["--allowed-hosts=127.0.0.1:*"]
    env = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (folder / "log").open("w") as log:
        server = psutil.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        made = Shelf(folder, port)
        until(lambda: server.poll() is not None or Tracking(made.url).is_up())
        assert server.poll() is None, (folder / "log").read_text()
        made.fill()
        yield made
    finally:
        if server.poll() is None:
            kill_tree(server)


@pytest.fixture(scope="session")
def nowhere():
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{ours.getsockname()[1]}"


@contextmanager
def serving(shelf, nowhere, **changes):
    with (
        TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        patch.dict(os.environ),  # `create_app` changes these two
        patch.object(logging.root, "handlers", list(logging.root.handlers)),
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or 40 ms for each request
        values = {"home": Path(folder, "home"), "data_dir": None, "autoscaling": True}
        values |= {"ray_address": nowhere, "mlflow_uri": shelf.url, "log_level": "error"}
        settings = Settings(**values | {"storage_url": shelf.storage.url} | changes)
        app = create_app(settings)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        api = Api(url, shelf.url, changes.get("token"))
        api.settings, api.services = settings, app.state.services
        try:
            with api.http, httpx.Client(base_url=url, timeout=60) as api.stranger:
                yield api
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(shelf, nowhere):
    """Starts an API with these settings."""
    with ExitStack() as started:
        yield lambda **changes: started.enter_context(serving(shelf, nowhere, **changes))


@pytest.fixture(scope="module")
def api(shelf, nowhere):
    with serving(shelf, nowhere, allowed_hosts="api, Gnn.example.org", **TOKENS) as started:
        yield started
