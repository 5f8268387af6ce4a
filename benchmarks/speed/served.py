"""A real `gcensor up`: how fast it explains, how it bears load, and what it adds to a search."""

import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import search
from figures import in_turns, row, seconds
from torch_geometric.explain import GNNExplainer

from gcensor_core import load_dataset, load_model
from gcensor_core.data.splits import rows_in
from gcensor_core.explain.quality import MIN_EDGES, at_most
from gcensor_service import Client

sys.path.append(str(Path(__file__).parent.parent))
from explainers import theirs

HOST, PORT = "127.0.0.1", 8000
REQUESTS, HUBS, GNNEXPLAINER_NODES = 400, 40, 20
CLIENTS, LOAD_SECONDS, FLOOD, FLOOD_SECONDS = 32, 60, 256, 5


@contextmanager
def stack() -> Iterator[int]:
    """On the default ports. Gives the API's."""
    own = {k: v for k, v in os.environ.items() if k == "GCENSOR_DATA_DIR" or "GCENSOR_" not in k}
    with TemporaryDirectory() as home, (log := Path(home, "log")).open("w") as output:
        command = [Path(sys.executable).with_name("gcensor"), "up"]
        process = subprocess.Popen(
            command, env=own | {"GCENSOR_HOME": home}, stdout=output, stderr=output
        )
        try:
            while "Ready" not in log.read_text():
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.5)
            yield PORT
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


def get(connection: HTTPConnection, path: str) -> tuple[int, bytes]:
    """The status is 0 for no answer. httpx would take as much of the cores as the service."""
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    except (OSError, HTTPException):
        connection.close()
        return 0, b""


def latencies(connection: HTTPConnection, paths: list[str]) -> list[float]:
    def ask(path: str) -> None:
        if (answer := get(connection, path))[0] != 200:
            sys.exit(f"GET {path} gave {answer}")

    return [1000 * seconds(lambda path=path: ask(path)) for path in paths]


def explain_p95(port: int, name: str, hubs: int) -> float:
    """One client asks for distinct nodes, one after the other."""
    degree = np.diff(load_dataset(name).indptr)
    by_degree, rng = np.argsort(-degree), np.random.default_rng(0)
    nodes = [*by_degree[:hubs], *rng.permutation(by_degree[hubs:])[: REQUESTS - hubs]]
    paths = [f"/explain/{node}?model={name}&top=50" for node in rng.permutation(nodes)]
    with closing(HTTPConnection(HOST, port)) as connection:
        latencies(connection, [f"/predict/0?model={name}"])  # loads the model
        return float(np.percentile(latencies(connection, paths), 95))


def gnnexplainer_mean(client: Client, name: str) -> Callable[[], float]:
    """Times PyG's explainer on the served model in this process, as explainers.py does."""
    with TemporaryDirectory() as folder:
        predictor = load_model(client.export(name, Path(folder, "model.gcensor")))
    test = rows_in(predictor.bundle.split, "test")
    nodes = at_most(test[np.diff(predictor.graph.indptr)[test] >= MIN_EDGES], GNNEXPLAINER_NODES)
    explain = theirs(predictor, GNNExplainer(), nodes[:0])
    explain(int(nodes[0]))  # warm up
    return lambda: 1000 * statistics.fmean(explain(node)[1] for node in nodes.tolist())


def press(port: int, name: str, clients: int, duration: float) -> tuple[Counter, list, list]:
    """The statuses that the clients got, /healthz's times, and the API's MB every second."""
    count, end = load_dataset(name).num_nodes, time.monotonic() + duration

    def client(seed: int) -> Counter:
        rng, statuses = np.random.default_rng(seed), Counter()
        with closing(HTTPConnection(HOST, port, timeout=60)) as connection:
            while time.monotonic() < end:
                route, top = ("predict", "") if rng.random() < 0.5 else ("explain", "&top=50")
                path = f"/{route}/{rng.integers(count)}?model={name}{top}"
                statuses[status := get(connection, path)[0]] += 1
                time.sleep(status == 429)  # as Retry-After asks
        return statuses

    health, memory = [], []
    with ThreadPoolExecutor(clients) as pool, closing(HTTPConnection(HOST, port)) as watcher:
        outcomes = pool.map(client, range(clients))
        while time.monotonic() < end:
            for _ in range(5):
                health += latencies(watcher, ["/healthz"])
                time.sleep(0.2)
            found = re.search(
                rb"\nprocess_resident_memory_bytes (\S+)", get(watcher, "/metrics")[1]
            )
            memory.append(float(found[1]) / 1e6 if found else np.nan)
        return sum(outcomes, Counter()), health, memory


def under_load(port: int, client: Client, name: str) -> Iterator[str]:
    endless = {"name": "busy", "dataset": name, "train": {"epochs": 100_000, "patience": None}}
    job = client.submit(endless)
    while not any(seed.epoch for seed in client.trials(job.id).seeds):
        time.sleep(0.5)
    statuses, health, memory = press(port, name, CLIENTS, LOAD_SECONDS)
    work = f"{CLIENTS} clients while a job trains"
    yield row(f"{work}: answers a second", statuses[200] / LOAD_SECONDS)
    yield row(
        f"{work}: errors, of all requests", statuses.total() - statuses[200], statuses.total()
    )
    yield row(
        f"{work}: memory at the end, beside 10 s in", memory[-1], memory[len(memory) // 6], " MB"
    )
    yield row(f"{work}: p95 of `/healthz`", np.percentile(health, 95), unit=" ms")
    statuses, health, _ = press(port, name, FLOOD, FLOOD_SECONDS)
    total = statuses.total()
    yield row(f"{FLOOD} clients: refused with 429, of all requests", statuses[429], total)
    yield row(f"{FLOOD} clients: other errors", total - statuses[200] - statuses[429], total)
    if client.job(job.id).state != "running":
        sys.exit("The job that should have kept a core busy has ended.")
    client.cancel(job.id)


def searching(url: str) -> Iterator[str]:
    found, work = search.measure(url, os.cpu_count() or 1), "A 20-trial search"
    start, direct = found["startup_seconds"], found["direct_seconds"]
    rest = found["service_seconds"] - start
    yield row(f"{work}: start-up", start, unit=" s")
    yield row(f"{work}: the rest, beside the bare fits", rest, direct, " s")
    tested = direct + found["testing_seconds"]
    yield row(
        f"{work}: the rest, beside the fits and the tests of their models", rest, tested, " s"
    )


def rows() -> Iterator[str]:
    with stack() as port:
        client = Client(url := f"http://{HOST}:{port}")
        yield from searching(url)
        names = "cora_ml", "photo"
        jobs = [client.submit({"name": n, "dataset": n, "train": {"epochs": 3}}) for n in names]
        for job in jobs:
            client.wait(job.id)
        measures = {
            "ours": lambda: explain_p95(port, "cora_ml", 0),
            "hubs": lambda: explain_p95(port, "photo", HUBS),
            "theirs": gnnexplainer_mean(client, "cora_ml"),
        }
        ours, hubs, gnnexplainer = in_turns(measures, 5).values()
        yield row(
            "p95 of `GET /explain` beside GNNExplainer's mean, cora_ml", ours, gnnexplainer, " ms"
        )
        yield row("p95 of `GET /explain`, photo with hubs beside cora_ml", hubs, ours, " ms")
        yield from under_load(port, client, "cora_ml")
