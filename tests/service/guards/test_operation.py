"""Paging, metrics, logs and readiness."""

import json
import logging
import re
import socket

from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from gcensor_core.answers.profile import Profile
from gcensor_service import Client
from gcensor_service.api import examples, readiness
from gcensor_service.base.schemas import Trials
from gcensor_service.client import connection
from gcensor_service.storage.database import DatasetRecord
from live import QUICK, refusal, until


def test_lists_come_in_pages_and_the_client_joins_them(serve, shelf, monkeypatch, request):
    api = serve()
    jobs = [api.submit(QUICK) for _ in range(3)][::-1]
    profile = examples.DATASET.model_dump(include=set(Profile.model_fields))
    for name in ("a", "b"):
        shelf.client.create_registered_model(name)
        request.addfinalizer(lambda name=name: shelf.client.delete_registered_model(name))
        shelf.add(name, 1)
    names = ["a", "b", "tiny"]
    for name in names:
        api.services.database.add_dataset(
            DatasetRecord(name=name, fingerprint="f", profile=profile)
        )
    trials = [examples.TRIALS.trials[0].model_copy(update={"id": name}) for name in names]
    shelf.storage.write(jobs[0], "trials", Trials(trials=trials, seeds=trials[:1]))

    for path, key, expected in [
        ("/jobs", "id", jobs),
        ("/datasets", "name", names),
        ("/models", "name", names),
        (f"/jobs/{jobs[0]}/trials", "id", names),
    ]:
        pages = [api.get(path, limit=2, offset=offset) for offset in (0, 2, 1, 2**31 - 1)]
        found = [[item[key] for item in page[path.split("/")[-1]]] for page in pages]
        assert found == [expected[:2], expected[2:], expected[1:], []]
        assert [page["next_offset"] for page in pages] == [2, None, None, None]
        for name, value in [("limit", 0), ("limit", 1001), ("offset", -1), ("offset", 2**31)]:
            assert refusal(api.http.get(path, params={name: value}), 422).startswith(name)

    monkeypatch.setattr(connection, "MAX_LIMIT", 2)
    ours = Client(api.url)
    assert [job.id for job in ours.jobs()] == jobs
    assert [d.name for d in ours.datasets().datasets] == [m.name for m in ours.models()] == names


def test_metrics_count_by_route_template(serve):
    api = serve(max_running_jobs=1)
    api.submit(QUICK), api.submit(QUICK)
    until(lambda: api.get("/jobs")["jobs"][1]["state"] == "running")
    for path in ("/predict/1", "/predict/2", "/predict/none", "/odd/1", "/odd/2"):
        api.http.get(path)
    api.http.request("PURGE", "/odd/3")
    found = {
        (sample.name.removeprefix("gcensor_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(api.http.get("/metrics").text)
        for sample in family.samples
    }
    expected = {
        ("requests_total", "GET", "/predict/{node}", "200"): 2,
        ("requests_total", "GET", "/predict/{node}", "404"): 1,
        ("requests_total", "GET", "none", "404"): 2,
        ("requests_total", "other", "none", "404"): 1,
        ("request_seconds_count", "POST", "/jobs"): 2,
        ("jobs", "queued"): 1,
        ("jobs", "running"): 1,
        ("jobs", "failed"): 0,
        ("model_cache_models",): 1,
        ("model_cache_loads_total",): 1,
        ("model_cache_hits_total",): 2,
    }
    assert {key: found.get(key) for key in expected} == expected


def test_log_lines_are_json_with_request_and_job_ids(serve, capsys, monkeypatch):
    api = serve(log_level=None)
    response = api.http.post("/jobs", json=QUICK, headers={"X-Request-ID": "ours-1"})
    job = response.json()["id"]
    assert response.headers["X-Request-ID"] == "ours-1"
    made = api.http.get(f"/jobs/{job}", headers={"X-Request-ID": "x" * 129}).headers["X-Request-ID"]
    assert re.fullmatch("[0-9a-f]{16}", made)
    odd = api.http.get("/odd%0A%22%25s", headers={"Host": "other.example"}).headers["X-Request-ID"]
    monkeypatch.setattr(api.services.jobs, "logs", lambda _: 1 / 0)
    broken = api.http.get(f"/jobs/{job}/logs")
    assert broken.headers["X-Request-ID"] in refusal(broken, 500)
    until(lambda: "Ray" in (api.get(f"/jobs/{job}")["waiting"] or ""))
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]

    def logged(**fields):
        [line] = [line for line in lines if fields.items() <= line.items()]
        return line

    assert logged(request="ours-1", job=job)["message"] == "A job is queued"
    assert logged(request=made, job=job, status=200)["route"] == "/jobs/{id}"
    assert logged(request=odd, status=403)["path"] == '/odd\n"%s'
    error = logged(request=broken.headers["X-Request-ID"], level="error")
    assert "ZeroDivisionError" in error["traceback"]
    assert "request" not in logged(job=job, level="warning")


def test_in_a_terminal_the_log_is_short_and_no_text_steers_it(serve, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    serve(log_level=None).get("/jobs")
    logging.getLogger("gcensor_service.x").warning("%s", "a\n\x1b[2Jb", extra={"job": "j"})
    assert capsys.readouterr().err[9:] == "warning: a\\n\\x1b[2Jb (job j)\n"


def test_readyz_names_each_part_that_is_down_and_no_address(serve, tmp_path, monkeypatch, capsys):
    def down(api):
        detail = refusal(api.stranger.get("/readyz"), 503)
        assert "127.0.0.1" not in detail and str(tmp_path) not in detail
        return re.findall(r"(\w+) does not answer", detail)

    assert down(serve()) == ["Ray"]
    monkeypatch.setattr(readiness, "TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:  # it accepts, and never answers
        url = f"http://user:hush@127.0.0.1:{mute.getsockname()[1]}"
        parts = {"ray_address": url, "mlflow_uri": url, "storage_url": str(tmp_path / "file")}
        api = serve(token="t", log_level="warning", **parts)
        (tmp_path / "file").touch()
        with api.services.database.engine.begin() as connection:
            connection.execute(text("DROP TABLE jobs"))
        assert down(api) == ["database", "storage", "Ray", "MLflow"]
    assert "gcensor_model_cache_bytes" in api.http.get("/metrics").text
    detail = refusal(api.http.get("/models"), 503)
    assert "127.0.0.1" in detail and "hush" not in detail
    down(api)
    log = capsys.readouterr().err
    assert "no such table" in log and "hush" not in log
    for part in ("Ray", "MLflow"):  # it did not wait for their own timeouts
        assert f"{part} does not answer. Cause: No answer in 0.3 s." in log
