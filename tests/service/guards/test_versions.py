"""Jobs that make a new version: what is refused, and what a driver may safely do again."""

import os
from unittest.mock import patch

import mlflow
import numpy as np
import pandas as pd
import pytest

from gcensor_core import Bundle, Graph, Spec, fit
from gcensor_core.data.parts import PARTS
from gcensor_service.client import Client
from gcensor_service.jobs import deleting
from gcensor_service.protocol.attempt import Attempt
from gcensor_service.protocol.version_plan import VersionPlan
from gcensor_service.tracking.registry import CARD_TAG
from gcensor_service.tracking.server import is_report
from gcensor_service.tracking.tracking import JOB_TAG
from gcensor_service.workers.assessment import importance_of
from gcensor_service.workers.versions.publish import publish
from gcensor_service.workers.versions.worker import make_version
from live import refusal

SPEC = {"name": "aging", "dataset": "week", "train": {"epochs": 1}}
rng = np.random.default_rng(0)
NODES = pd.DataFrame({"id": [f"n{i}" for i in range(80)], "size": rng.random(80)})
NODES["label"] = ["good", "$bad$"] * 40
EDGES = pd.DataFrame({"source": NODES["id"], "target": np.roll(NODES["id"], 3)})


@pytest.fixture
def api(serve, shelf, monkeypatch):
    """With aging/1, which can be applied, and aging/2, which stores a vector for each node."""
    monkeypatch.setattr(deleting, "FRESH_SECONDS", 0)
    api = serve(storage_url=None)
    api.client = client = Client(api.url)
    storage, fingerprint = api.services.storage, client.upload("week", NODES, EDGES).fingerprint
    graph, source = (
        Graph.load(storage.dataset(fingerprint)),
        shelf.client.get_model_version("tiny", "1").source,
    )
    shelf.client.create_registered_model("aging")
    for method in ("supervised", "deepwalk"):
        with storage.store.writing(f"bundles/job/{method}") as folder:
            fit(Spec.parse(SPEC | {"method": {"name": method}}), graph).save(folder)
        about = {"trial": method, "dataset": "week/1", "fingerprint": fingerprint}
        card = shelf.card(1).model_copy(update=about | {"best_of_job": method == "supervised"})
        tags = {CARD_TAG: card.to_tag(), JOB_TAG: "job"}
        shelf.client.create_model_version("aging", source, tags=tags, model_id=source.split("/")[1])
    yield api
    for job in client.jobs():
        api.services.database.change(job.id, state="cancelled")
        client.delete_job(job)
    for alias in shelf.client.get_registered_model("aging").aliases:
        client.demote("aging", alias)
    client.delete_model("aging")


def test_what_cannot_work_is_refused_at_once_and_leaves_no_job(api):
    api.client.upload("lacking", NODES.rename(columns={"size": "bulk"}), EDGES)
    api.client.upload("worded", NODES.assign(size=["big", "small"] * 40), EDGES)
    api.client.upload("richer", NODES.assign(label=["good", "$bad$", "ugly", "good"] * 20), EDGES)
    for model, request, words in [
        ("aging", {}, "Give a `dataset`"),
        ("aging", {"dataset": "weak"}, "Did you mean 'week'?"),
        ("aging", {"dataset": "lacking"}, "'size'"),
        ("aging", {"dataset": "worded"}, "'size'"),
        ("aging", {"dataset": "richer"}, "'ugly'"),
        ("aging/2", {"dataset": "week"}, "stores a vector for each node"),
        ("aging", {"dataset": "week", "decision": {"class": "god", "recall": 1}}, "'good'"),
        ("aging", {"decision": {"class": "good", "share": 0.001}}, "The smallest share is"),
        ("aging", {"decision": {"class": "good"}}, "exactly one of"),
    ]:
        assert words in refusal(api.http.post(f"/models/{model}/versions", json=request), 422)
    unknown = SPEC | {"decision": {"class": "god", "recall": 1}}
    assert refusal(api.http.post("/jobs", json=unknown), 422).startswith("decision.class: ")
    for path, field in [
        ("/models/aging/1/trade-off?class=god", "class"),
        ("/models/aging/top?count=0", "count"),
        ("/comparisons?models=aging/1", "models"),
        ("/comparisons?models=aging/1,aging/2&dataset=weak", "dataset"),
        ("/comparisons?models=aging/1,aging/2&dataset=planted", "dataset"),
        ("/comparisons?models=aging/1,aging/2&metric=luck", "metric"),
    ]:
        assert refusal(api.http.get(path), 422).startswith(f"{field}: ")
    assert api.client.jobs() == []
    stored = {"planted": api.services.datasets.get("week").fingerprint}
    assert api.services.datasets.open("planted", only=stored)[1].num_nodes == len(NODES)

    [warning] = api.client.submit(SPEC).warnings
    assert "`gcensor promote aging/1`" in warning
    assert api.client.submit(SPEC | {"name": "unheard"}).warnings == []
    api.client.promote("aging", 1)
    assert api.client.submit(SPEC).warnings == []


def drive(api, job, continues=()):
    """What a driver does, without Ray."""
    use, uri = api.services, api.mlflow_url
    plan = use.storage.require(job, "order", VersionPlan)
    settings = {"mlflow_uri": uri, "autoscaling": False, "checkpoint_seconds": 0}
    attempt = Attempt(job=job, origin=job, number=1, continues=continues, **settings)
    found, experiment = make_version(use.storage, job, plan), use.tracking.experiment("aging")
    with patch.dict(os.environ):
        model = publish(attempt, plan, found, use.storage, experiment)
        mlflow.set_tracking_uri(None)
    return model


def test_a_crash_and_a_retry_make_one_run_and_one_version(api):
    client, database = api.client, api.services.database
    client.upload("later", NODES.assign(size=NODES["size"] + 5), EDGES)
    job = client.apply("aging", "later", {"class": "$bad$", "probability": 0.25})
    assert (job.kind, job.spec["model"]) == ("version", "aging/1")
    for path in ("/models/aging/1", "/datasets/week", "/datasets/later"):
        assert job.id in refusal(api.http.delete(path), 409)

    assert drive(api, job.id) == drive(api, job.id) == "aging/3"
    database.change(job.id, state="failed")
    batch = client.batch("aging/3")  # with the first job's bundle
    retry = client.retry(job)
    assert drive(api, retry.id, (job.id,)) == "aging/3" and len(api.runs(retry.id)) == 1
    database.change(retry.id, state="succeeded")
    client.delete_job(job)
    assert api.services.storage.has_bundle(job.id, "version")
    database.change(batch.id, state="succeeded")
    [run] = api.runs(retry.id)
    logged = [file.path for file in api.mlflow.list_artifacts(run.info.run_id)]
    assert "drift.json" in logged and all(map(is_report, logged))

    model, [cell] = client.model("aging"), client.results(retry).cells
    assert (model.serving, len(model.versions)) == ("aging/3", 3)
    assert (cell.drift, cell.decision) == (model.versions[2].drift, model.versions[2].decision)
    assert (cell.drift.columns[0].column, cell.decision.threshold) == ("size", 0.25)
    assert "never learnt from" in client.tables(retry)
    assert [v.differs["method.name"] for v in model.versions] == [
        "supervised",
        "deepwalk",
        "supervised",
    ]


def test_a_request_can_be_sent_again_after_its_name_has_moved(api):
    def send(model, route):
        body = {"dataset": "week"} if route == "versions" else {}
        headers = {"Idempotency-Key": route}
        return api.http.post(f"/models/{model}/{route}", json=body, headers=headers)

    jobs = {route: send("aging", route).json() for route in ("versions", "batch")}
    assert jobs["versions"]["spec"] == {"model": "aging/1", "dataset": "week"}
    assert drive(api, jobs["versions"]["id"]) == api.client.model("aging").serving == "aging/3"
    for route, job in jobs.items():
        assert send("aging", route).json()["id"] == send("aging/1", route).json()["id"] == job["id"]
        assert "Use a new key" in refusal(send("aging/3", route), 409)


def test_a_failure_to_measure_importance_costs_no_model(capsys):
    class Broken:
        def importance(self):
            raise MemoryError

    assert importance_of(Broken()) == []
    assert "could not be measured" in capsys.readouterr().out


def test_a_version_on_a_dataset_without_new_labels_has_no_metrics_and_says_why(api):
    storage = api.services.storage
    split = Bundle.load(storage.bundle("job", "supervised")).split
    api.client.upload(
        "stale", NODES.assign(label=NODES["label"].mask(split == PARTS.index("test"))), EDGES
    )
    job = api.client.apply("aging", "stale").id
    found = make_version(storage, job, storage.require(job, "order", VersionPlan))
    assert found.test == {} and "there are no metrics" in found.warnings("accuracy")[0]
