"""A `gcensor up` with tokens and its own MLflow, which holds the shelf's models. It has no Ray."""

import re
import shutil
import sqlite3
from contextlib import closing

import httpx
import mlflow
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

import live
from gcensor_core.base.errors import GcensorError, InputError
from gcensor_service.tracking.server import READING_POSTS, create_app, is_report
from gcensor_service.tracking.tracking import Tracking
from live import refusal

WRITE, READ = "token:that-may-write", "token-that-may-read"
READER = {"Authorization": f"Bearer {READ}"}
SEARCH = "/ajax-api/2.0/mlflow/experiments/search"


@pytest.fixture(scope="module")
def guarded(shelf, nowhere, tmp_path_factory):
    home = tmp_path_factory.mktemp("guarded") / "home"
    shutil.copytree(shelf.artifacts, home / "mlflow/artifacts")
    with (
        closing(sqlite3.connect(shelf.artifacts.with_name("mlflow.db"))) as original,
        closing(sqlite3.connect(home / "mlflow/mlflow.db")) as copy,
    ):
        original.backup(copy)
    env = {"GCENSOR_TOKEN": WRITE, "GCENSOR_READ_TOKEN": READ, "GCENSOR_RAY_ADDRESS": nowhere}
    env |= {"GCENSOR_ALLOWED_HOSTS": "gnn.example.org", "GCENSOR_STORAGE_URL": shelf.storage.url}
    env |= {"MLFLOW_TRACKING_USERNAME": "me", "MLFLOW_TRACKING_PASSWORD": "for-another-server"}
    with live.running(home, **env) as stack, httpx.Client(base_url=stack.mlflow_url) as stack.to_it:
        stack.to_it.timeout = 60
        yield stack


@pytest.fixture(scope="module")
def routes():
    """Every verb and path that MLflow serves."""
    from mlflow.server import app as flask_app
    from mlflow.server.fastapi_app import app as fastapi_app

    found = {(verb, rule.rule) for rule in flask_app.url_map.iter_rules() for verb in rule.methods}
    for path, verbs in fastapi_app.openapi()["paths"].items():
        found |= {(verb.upper(), path) for verb in verbs}
    assert len(found) > 400
    return sorted((v, re.sub("<.*?>|{.*?}", "x", p)) for v, p in found if v != "OPTIONS")


def test_without_a_token_only_the_health_check_answers(guarded, routes):
    answered = [route for route in routes if guarded.to_it.request(*route).status_code != 401]
    assert answered == [("GET", "/health"), ("HEAD", "/health")]


@pytest.mark.parametrize(
    "header", ["Bearer wrong", "Basic !", "Basic /w==", b"Basic \xe9", "Basic"]
)
def test_a_wrong_token_makes_the_browser_ask_again(guarded, header):
    response = guarded.to_it.get("/", headers={"Authorization": header})
    assert response.status_code == 401 and response.headers["WWW-Authenticate"].startswith("Basic ")


def test_the_read_token_passes_only_where_nothing_changes(guarded, routes):
    others = [(verb, path) for verb, path in routes if verb not in ("GET", "HEAD")]
    others += [(verb, path) for verb, path in routes if "/assistant/" in path]
    passed = [r for r in others if guarded.to_it.request(*r, headers=READER).status_code != 403]
    assert {path.split("/mlflow/")[-1] for _, path in passed} == READING_POSTS | {"/graphql"}
    assert {verb for verb, _ in passed} == {"POST"}
    search = 'mlflowSearchRuns(input: {experimentIds: ["1"]}) { runs { info { runUuid } } }'
    query = {"query": f"mutation {{ {search} }}"}
    found = guarded.to_it.post("/graphql", json=query, headers=READER).json()
    assert found["data"]["mlflowSearchRuns"]["runs"], found


def test_only_the_full_token_loads_a_model_or_moves_the_champion(guarded, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", guarded.mlflow_url)
    with pytest.raises(GcensorError, match=r"refused .* set MLFLOW_TRACKING_TOKEN"):
        Tracking(guarded.mlflow_url).experiment("any")

    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", READ)
    with pytest.raises(MlflowException):
        mlflow.pyfunc.load_model("models:/tiny/1")
    with pytest.raises(MlflowException, match="may only look"):
        guarded.mlflow.set_registered_model_alias("tiny", "champion", "2")

    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", WRITE)
    table = mlflow.pyfunc.load_model("models:/tiny/1").predict(pd.DataFrame({"node": ["1"]}))
    assert table["label"].tolist() == [guarded.get("/predict/1", model="tiny/1")["label"]]
    guarded.mlflow.set_registered_model_alias("tiny", "champion", "3")
    assert guarded.get("/models/tiny")["serving"] == "tiny/3"


def test_the_read_token_gets_reports_but_no_data(guarded):
    root = guarded.home / "mlflow/artifacts"
    for name, status in ("MLmodel", 200), ("y.npy", 403), ("manifest.json", 403):
        file = next(root.rglob(name)).relative_to(root)
        path = f"/api/2.0/mlflow-artifacts/artifacts/{file}?path=a.json"
        assert guarded.to_it.get(path, headers=READER).status_code == status
    for name, status in ("MLmodel", 200), ("artifacts/bundle/split.npy", 403):
        query = {"name": "tiny", "version": 1, "path": name}
        found = guarded.to_it.get("/model-versions/get-artifact", params=query, headers=READER)
        assert found.status_code == status


def test_a_report_is_known_by_its_name_and_a_plain_path():
    assert all(map(is_report, ["spec.yaml", "/1/run/results.json", "sensitivity/grid-a.b.png"]))
    data = ["graph/manifest.json", "origin.json", "table.arrow", "x.txt", "not-results.json"]
    odd = ["file:x/split.json", "a?/split.json", "a%3F.png", "a#.png", "a;.png", "../a.png", ""]
    assert not any(map(is_report, data + odd))


def test_a_browsers_password_serves_only_mlflows_own_page(guarded):
    def status(**headers):
        options = {"json": {"max_results": 1}, "auth": ("anyone", WRITE), "headers": headers}
        return guarded.to_it.post(SEARCH, **options).status_code

    assert status(Origin=guarded.mlflow_url) == 200
    assert status(Host="gnn.example.org", Origin="https://gnn.example.org") == 200
    assert status(Origin=guarded.url) == status(Origin="null") == 403
    assert status(Host="other.example") == 403
    refusal(httpx.get(f"{guarded.url}/jobs", auth=("anyone", WRITE)), 401)


def test_the_api_writes_to_it_and_no_token_is_kept(guarded):
    assert guarded.http.put("/models/tiny/aliases/kept", json={"version": 2}).is_success
    files = [guarded.log, *(path for path in guarded.home.rglob("*") if path.is_file())]
    texts = [path.read_bytes() for path in files]
    texts += [" ".join(process.cmdline()).encode() for process in guarded.family()]
    assert not [text for text in texts if WRITE.encode() in text or READ.encode() in text]


def test_an_api_that_mlflow_refuses_is_not_ready_and_keeps_its_token(guarded, serve, monkeypatch):
    api = serve(mlflow_uri=guarded.mlflow_url, token=WRITE)
    assert "MLflow" in refusal(api.http.get("/readyz"), 503)
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", WRITE)
    assert "MLflow" not in refusal(api.http.get("/readyz"), 503)  # Ray is still missing


def test_a_deployed_mlflow_does_not_start_without_the_token(monkeypatch):
    monkeypatch.delenv("GCENSOR_TOKEN", raising=False)
    with pytest.raises(InputError, match="GCENSOR_TOKEN"):
        create_app()
