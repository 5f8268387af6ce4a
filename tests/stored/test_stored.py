"""What each release stored still opens, and a newer format is refused."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gcensor_core import Bundle, Checkpoint, Graph, Predictor, Spec, fit, load_model, report_version
from gcensor_core.base.errors import FormatError
from gcensor_core.data.edge_table import make_edge_table
from gcensor_service.api.services import Services
from gcensor_service.base.schemas import Details
from gcensor_service.base.settings import Settings
from gcensor_service.protocol.attempt import our_version
from gcensor_service.protocol.plan import Plan
from gcensor_service.storage.storage import Storage
from gcensor_service.tracking.registry import Card
from gcensor_service.workers.tuning.ledger import Ledger
from gcensor_service.workers.tuning.messages import FitContext
from gcensor_service.workers.tuning.trial import run_fit
from stored.questions import answers

STORED = Path(__file__).parent


@pytest.fixture(params=sorted(STORED.glob("v*/")), ids=lambda folder: folder.name)
def home(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "old")


def differences(found, stored, where=""):
    """Where `found` lacks or contradicts what was stored. Later versions may add fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            yield from differences(found.get(key), value, f"{where}.{key}")
    elif isinstance(stored, list) and len(found) == len(stored):
        for index, pair in enumerate(zip(found, stored, strict=True)):
            yield from differences(*pair, f"{where}.{index}")
    elif found != (pytest.approx(stored, abs=1e-5) if isinstance(stored, float) else stored):
        yield where, found, stored


@pytest.mark.parametrize(
    "model", sorted(STORED.glob("v*/models/*/")), ids=lambda path: "-".join(path.parts[-3::2])
)
def test_a_model_answers_as_it_did(model):
    stored = json.loads((model / "expected.json").read_text())
    graph = Graph.load(model.parent.parent / "graphs" / stored["graph"])
    found = answers(Predictor(Bundle.load(model / "bundle"), graph))
    del stored["answers"]["test"]["calibration_error"]  # a measure, whose definition has changed
    for answer in (*stored["answers"]["explanations"], *stored["answers"].get("what_if", ())):
        del answer["warnings"]  # sentences, which may be reworded
    if model == STORED / "v1/models/featureless":
        assert "own features" not in json.dumps(found)
        assert all("does not update" in " ".join(answer["warnings"]) for answer in found["what_if"])
    assert list(differences(found, stored["answers"])) == []


@pytest.mark.parametrize("name", ["featureless", "table", "time", "gcn"])
def test_a_model_answers_the_same_on_its_graph_read_again_with_edge_data(name):
    model = STORED / "v1/models" / name
    stored = json.loads((model / "expected.json").read_text())
    graph, bundle = (
        Graph.load(STORED / "v1/graphs" / stored["graph"]),
        Bundle.load(model / "bundle"),
    )
    ends, numbers = graph.edge_index, np.arange(len(graph.indices))
    edges = make_edge_table(ends, None, True, numbers % 3, numbers, pa.table({"amount": numbers}))
    richer = Predictor(bundle, replace(graph, edge_table=edges))
    assert answers(richer) == answers(Predictor(bundle, graph))


def test_an_export_opens_with_its_cut_and_its_drift():
    folder, model = STORED / "v2/models/applied", load_model(STORED / "v2/applied.gcensor")
    stored = json.loads((folder / "expected.json").read_text())["answers"]["predictions"]
    assert list(differences(answers(model)["predictions"], stored)) == []
    found = report_version(model).model_dump(mode="json")
    report = json.loads((folder / "report.json").read_text())
    assert found["decision"]["threshold"] == report["decision"]["threshold"]
    assert list(differences(found["drift"], report["drift"])) == []


def test_a_versions_details_open(tmp_path):
    home = shutil.copytree(STORED / "v2/storage", tmp_path / "storage")
    [path] = home.glob("details/*/*.json")
    found = Storage(home).get(str(path.relative_to(home)), "details", Details)
    assert found.importance and found.model_dump() == json.loads(path.read_text())["content"]


def test_a_stored_job_keeps_the_settings_that_it_was_accepted_with(home):
    storage = Services(Settings(home=home)).storage
    for path in (home / "storage").glob("jobs/*/plan.json"):
        found = storage.require(path.parent.name, "plan", Plan).model_dump(mode="json")
        assert list(differences(found, json.loads(path.read_text())["content"])) == []


def test_a_job_of_format_1_continues_with_its_split_its_inputs_and_its_metric(tmp_path):
    home = shutil.copytree(STORED / "v1", tmp_path / "old")
    api = Services(Settings(home=home))
    cancelled, finished = (
        j["id"] for j in json.loads((home / "expected.json").read_text())["jobs"]
    )
    path = home / "storage/jobs" / cancelled / "plan.json"
    stored = json.loads(path.read_text())
    cell = stored["content"]["cells"][0]["spec"]
    stored["content"]["spec"]["search"] = {"metric": "macro_f1"}
    path.write_text(json.dumps(stored))
    plan = api.storage.require(api.jobs.retry(cancelled, None).id, "plan", Plan)
    old = Bundle.load(api.storage.bundle(finished, "cell0-seed0"))
    assert (
        plan.metric == "macro_f1"
        and api.storage.require(finished, "plan", Plan).metric == "accuracy"
    )

    task = {"id": "cell0-seed0", "study": 0, "cell": 0, "seed": 0, "final": True, "chosen": {}}
    task |= {"spec": cell, "metric": "accuracy", "fingerprint": old.fingerprint}
    record = {"kind": "fit", "format": 1, "content": {"task": task, "number": 0, "job": cancelled}}
    (path.parent / "scratch/fits").mkdir(parents=True)
    (path.parent / "scratch/fits/cell0-seed0.json").write_text(json.dumps(record))
    context = FitContext(
        version=our_version(), storage=api.storage.url, origin=cancelled, checkpoint_seconds=60
    )
    assignment, reports = Ledger("later", context, api.storage).take(), []
    assert Spec.parse(assignment.task.spec) == plan.cells[0].spec
    run_fit(assignment, reports.append)
    new = Bundle.load(api.storage.store.folder(assignment.candidate))
    assert reports[-1].error is None and new.split.tolist() == old.split.tolist()
    assert new.spec.inputs == old.spec.inputs and not any(dict(new.spec.inputs).values())
    assert new.spec.train == old.spec.train and new.weights.keys() == old.weights.keys()


def test_a_checkpoint_of_format_1_resumes_with_the_spec_that_was_written_for_it():
    [path] = STORED.glob("v1/storage/bundles/*/*/manifest.json")
    manifest = json.loads(path.read_text())
    graph = Graph.load(STORED / "v1/storage/datasets" / manifest["fingerprint"])
    checkpoint = Checkpoint.load(STORED / "v1/checkpoint.safetensors")
    resumed = fit(Spec.parse(manifest["spec"]), graph, resume=checkpoint)
    assert resumed.progress == Bundle.load(path.parent).progress


def test_results_and_cards_of_format_1_lead_with_accuracy(tmp_path):
    home = shutil.copytree(STORED / "v1", tmp_path / "old")
    job = json.loads((home / "expected.json").read_text())["jobs"][1]["id"]
    scores = {"accuracy": {"mean": 0.5, "std": 0, "values": [0.5]}}
    cell = {"params": {}, "state": "succeeded", "error": None, "seeds": [0], "best_params": {}}
    cell |= {"val": scores, "test": scores, "baselines": {"majority": scores}, "model": "a/1"}
    stored = {"kind": "results", "format": 1, "content": {"cells": [cell]}}
    (home / "storage/jobs" / job / "results.json").write_text(json.dumps(stored))
    found = Services(Settings(home=home)).jobs.results(job, None, None)
    assert found.metric == found.comparison.metric == "accuracy"
    assert found.comparison.standings[0].score.mean == 0.5
    card = Card.from_tag((home / "card.json").read_text())
    assert (card.format, card.metric, card.chosen, card.warnings) == (2, "accuracy", {}, [])


def test_the_mlflow_model_and_its_card_open(home):
    stored = json.loads((home / "models/table/expected.json").read_text())["answers"]["predictions"]
    shared = "config" in mlflow.models.Model.load(home / "mlflow-model").flavors["python_function"]
    config = {"graph": str(home / "graphs/table")} if shared else None  # else it holds its graph
    model = mlflow.pyfunc.load_model(str(home / "mlflow-model"), model_config=config)
    found = model.predict(pd.DataFrame({"node": [answer["node"] for answer in stored]}))
    assert found["label"].tolist() == [answer["label"] for answer in stored]
    chances = [answer["probabilities"]["low"] for answer in stored]
    assert found["probability_low"].tolist() == pytest.approx(chances, abs=1e-5)

    tag = (home / "card.json").read_text()
    card, stored = Card.from_tag(tag).model_dump(mode="json"), json.loads(tag)
    assert list(differences(card, stored | {"format": card["format"]})) == []


def test_the_jobs_the_dataset_and_the_model_open_whole(home):
    api, expected = Services(Settings(home=home)), json.loads((home / "expected.json").read_text())
    for job in expected["jobs"]:
        assert list(differences(api.jobs.get(job["id"]).model_dump(mode="json"), job)) == []
        assert api.storage.require(job["id"], "plan", Plan).cells[0].spec.encoder.hidden == 4
    profile = api.datasets.get("accounts").model_dump(mode="json")
    assert list(differences(profile, expected["dataset"])) == []
    assert api.jobs.retry(expected["jobs"][0]["id"], None).state == "queued"

    graph = api.datasets.open("accounts/1")[1]
    bundle = Bundle.load(api.storage.bundle(expected["jobs"][1]["id"], "cell0-seed0"))
    predictor = Predictor(bundle, graph)
    for node, chances in expected["predictions"].items():
        assert predictor.predict_one(node).probabilities == pytest.approx(chances, abs=1e-4)
    edges = {f"{e.source} {e.target}": e.probability for e in predictor.explain("Zoë").edges}
    assert edges == pytest.approx(expected["edges"], abs=1e-4)
    for spec in bundle.spec, Spec.parse(expected["jobs"][1]["spec"]):  # in full, and as submitted
        resumed = fit(spec, graph, resume=Checkpoint.load(home / "checkpoint.safetensors"))
        assert resumed.progress == bundle.progress
        assert resumed.spec.model_dump() == bundle.spec.model_dump()


@pytest.mark.parametrize(
    ("pattern", "load"),
    [
        ("datasets/*/manifest.json", lambda home, path: Graph.load(path.parent)),
        ("bundles/*/*/manifest.json", lambda home, path: Bundle.load(path.parent)),
        (
            "jobs/*/plan.json",
            lambda home, path: Services(Settings(home=home)).storage.read(
                path.parent.name, "plan", Plan
            ),
        ),
    ],
    ids=["dataset", "bundle", "plan"],
)
def test_a_newer_format_asks_for_an_upgrade(home, pattern, load):
    path = next((home / "storage").glob(pattern))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(FormatError, match=r"format 99.*Upgrade gcensor"):
        load(home, path)
