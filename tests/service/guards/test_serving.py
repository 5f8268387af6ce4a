"""The model cache, overload, and answers while MLflow is down."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from gcensor_core import Predictor
from gcensor_core.base.interrupts import interruption_point
from gcensor_service.serving import resolver, scheduler
from live import free_ports, refusal, until


def served(api, model=None):
    return api.get("/predict/1", **({"model": model} if model else {}))["model"]


def cache(api):
    families = text_string_to_metric_families(api.http.get("/metrics").text)
    return {f.name.rpartition("cache_")[2]: f.samples[0].value for f in families if f.samples}


def test_the_least_recently_used_model_makes_room(serve):
    api = serve(model_cache_bytes=0)
    served(api, "tiny/1"), served(api, "tiny/2"), served(api, "tiny/2")
    found = cache(api)
    assert (found["models"], found["loads"], found["evictions"]) == (1, 2, 1)

    api = serve(model_cache_bytes=int(1.9 * found["bytes"]))  # two fit, as they share their graph
    for number in (1, 2, 1, 3, 1):
        served(api, f"tiny/{number}")
    found = cache(api)
    assert (found["models"], found["loads"], found["evictions"]) == (2, 3, 1)
    assert found["bytes"] <= found["limit_bytes"]


def test_a_slow_load_happens_once_and_blocks_no_other_model(serve, monkeypatch):
    api, begun, may_end = serve(), threading.Event(), threading.Event()
    served(api, "tiny/1")
    bundle = api.services.storage.bundle

    def slow(job, fit):
        if fit == "fit2":
            begun.set()
            assert may_end.wait(100)
        return bundle(job, fit)

    monkeypatch.setattr(api.services.storage, "bundle", slow)
    with ThreadPoolExecutor(5) as pool:
        waiting = [pool.submit(served, api, "tiny/2") for _ in range(5)]
        assert begun.wait(60)
        assert [served(api, "tiny/1"), served(api, "tiny/3")] == ["tiny/1", "tiny/3"]
        assert not any(request.done() for request in waiting)
        may_end.set()
        assert {request.result() for request in waiting} == {"tiny/2"}
    assert cache(api)["loads"] == 3


def test_a_failed_load_is_tried_again(serve, tmp_path, shelf):
    api = serve(storage_url=str(tmp_path / "storage"))
    assert api.http.get("/predict/1").is_server_error
    for part in ("bundles", "datasets"):
        (tmp_path / "storage").mkdir(exist_ok=True)
        (tmp_path / "storage" / part).symlink_to(shelf.storage.store.folder(part))
    assert served(api) == "tiny/1"


def test_a_model_is_warm_before_its_first_answer(serve, monkeypatch):
    calls, warm_up = [], Predictor.warm_up
    monkeypatch.setattr(Predictor, "warm_up", lambda self: calls.append(warm_up(self)))
    api = serve()
    assert (served(api), len(calls), served(api), len(calls)) == ("tiny/1", 1, "tiny/1", 1)


def test_overload_is_refused_at_once_and_passes(serve, monkeypatch):
    api, begun, may_end = serve(max_open_answers=2), threading.Semaphore(0), threading.Event()
    predict = Predictor.predict_one

    def slow(predictor, node):
        begun.release()
        assert may_end.wait(100)
        return predict(predictor, node)

    monkeypatch.setattr(Predictor, "predict_one", slow)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(served, api) for _ in range(2)]
        assert begun.acquire(timeout=60) and begun.acquire(timeout=60)
        refused, health = api.http.get("/explain/1"), api.http.get("/healthz")
        may_end.set()
        assert [request.result() for request in waiting] == ["tiny/1"] * 2
    assert "GCENSOR_MAX_OPEN_ANSWERS" in refusal(refused, 429)
    assert (refused.headers["Retry-After"], health.status_code) == ("1", 200)
    assert [api.http.get("/predict/nobody").status_code for _ in range(3)] == [404] * 3
    assert served(api) == "tiny/1"


@pytest.fixture
def endless(monkeypatch):
    """Explanations go on until they are interrupted. Lists the threads that work on one."""
    working, explain, may_end = [], Predictor.explain, threading.Event()

    def forever(predictor, *arguments, **changes):
        working.append(name := threading.current_thread().name.split()[0])
        try:
            while not may_end.wait(0.005):
                interruption_point()
        finally:
            working.remove(name)
        return explain(predictor, *arguments, **changes)

    monkeypatch.setattr(scheduler, "QUICK_SECONDS", 0.002)
    monkeypatch.setattr(Predictor, "explain", forever)
    yield working, may_end
    may_end.set()


def test_quick_answers_pass_slow_ones_which_may_fill_half_of_the_queue(serve, endless, monkeypatch):
    api, (working, may_end) = serve(max_open_answers=8), endless
    with ThreadPoolExecutor(5) as pool:
        slow = [pool.submit(api.http.get, "/explain/1") for _ in range(5)]
        until(lambda: any(request.done() for request in slow) and working == ["slow"] * 2, 60)
        monkeypatch.setattr(scheduler, "QUICK_SECONDS", 60)
        assert served(api, "tiny/2") == "tiny/2"
        may_end.set()
    assert sorted(request.result().status_code for request in slow) == [200] * 4 + [429]


@pytest.mark.parametrize("start", ["GET /explain/1", "POST /explain"])
def test_work_stops_when_its_caller_hangs_up(serve, endless, start):
    api, (working, _) = serve(), endless
    body = '{"node": "1"}' if start.startswith("POST") else ""
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    callers = [socket.create_connection(("127.0.0.1", httpx.URL(api.url).port)) for _ in range(4)]
    for caller in callers:
        caller.sendall(f"{start} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    until(lambda: working == ["slow"] * 2, 60)
    for caller in callers:
        caller.close()
    until(lambda: 'status="499"} 4.0' in api.http.get("/metrics").text and not working, 60)


def test_mlflows_answer_stands_for_a_second_and_is_renewed_early(
    serve, shelf, monkeypatch, request
):
    def move(version):
        shelf.client.set_registered_model_alias("tiny", "live", version)

    now = [0.0]
    monkeypatch.setattr(resolver, "monotonic", lambda: now[0])
    request.addfinalizer(lambda: shelf.client.delete_registered_model_alias("tiny", "live"))
    api = serve()
    move("1"), served(api, "tiny@live"), move("2")
    assert served(api, "tiny@live") == "tiny/1"
    now[0] = 1
    assert served(api, "tiny@live") == "tiny/2"
    move("3")
    now[0] = 1.6
    assert served(api, "tiny@live") == "tiny/2"
    until(lambda: served(api, "tiny@live") == "tiny/3", 30)
    api.http.put("/models/tiny/aliases/live", json={"version": 1}).raise_for_status()
    assert served(api, "tiny@live") == "tiny/1"


@pytest.mark.parametrize("fault", ["refusing", "hanging"])
def test_loaded_models_answer_while_mlflow_is_down(serve, shelf, monkeypatch, request, fault):
    monkeypatch.setattr(resolver, "FRESH_SECONDS", 0)
    [port] = free_ports(1)
    relay = shelf.relay(port)
    request.addfinalizer(lambda: relay.close())
    request.addfinalizer(lambda: shelf.client.delete_registered_model_alias("tiny", "live"))
    api = serve(mlflow_uri=f"http://127.0.0.1:{port}")
    for version in ("3", "1"):
        shelf.client.set_registered_model_alias("tiny", "live", version)  # as the MLflow UI does
        assert served(api, "tiny@live") == f"tiny/{version}"
    api.http.put("/models/tiny/aliases/live", json={"version": 2}).raise_for_status()

    with monkeypatch.context() as shorter:
        shorter.setattr(resolver, "TIMEOUT", 1)
        shorter.setattr(resolver, "TIMEOUT_WITHOUT_FALLBACK", 1)
        relay.close() if fault == "refusing" else relay.flowing.clear()
        assert served(api, "tiny") == "tiny/1"  # the one request that may have to wait
        later = time.monotonic() + 2 * resolver.RETRY_SECONDS
        shorter.setattr(resolver, "monotonic", lambda: later)  # so another such wait never ends
        for _ in range(4):
            models = [served(api, model) for model in (None, "tiny", "tiny@live", "tiny/3")]
            assert models == ["tiny/1", "tiny/1", "tiny/2", "tiny/3"]
        assert api.http.post("/explain", json={"node": "1"}).json()["model"] == "tiny/1"
        unknown = api.http.get("/predict/1", params={"model": "other"})
        assert "MLflow does not answer" in refusal(unknown, 503)

    shelf.client.set_registered_model_alias("tiny", "live", "3")
    if fault == "refusing":
        relay = shelf.relay(port)
    else:
        relay.flowing.set()
        until(lambda: served(api, "tiny@live") == "tiny/3", 30)
    assert served(api, "tiny@live") == "tiny/3"
    shelf.client.set_registered_model_alias("tiny", "live", "1")
    assert served(api, "tiny@live") == "tiny/1"
