"""Exporting, measuring and deleting models, jobs and datasets. Jobs are ended by hand."""

import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import mlflow
import pandas as pd
import pytest
from mlflow.entities import LoggedModelOutput

from gcensor_core import Graph, Spec, fit, load_model
from gcensor_service.api.examples import RESULTS
from gcensor_service.base.errors import StorageError
from gcensor_service.base.schemas import Results
from gcensor_service.cli import main
from gcensor_service.client import Client
from gcensor_service.jobs import deleting, usage
from gcensor_service.serving import exports
from gcensor_service.storage.storage import scratch_key
from gcensor_service.tracking.registry import CARD_TAG
from gcensor_service.tracking.tracking import JOB_TAG
from live import QUICK, free_ports, refusal, until
from own_data import upload
from planted_secret import SECRET, SECRET_EDGES, SECRET_NODES, holding_secret

RELEASED_MODEL = Path(__file__).parents[2] / "stored/v1/mlflow-model"


class Life:
    """An API with a storage of its own, and the dataset `secret`."""

    bundle = None

    def __init__(self, api, shelf, name):
        self.api, self.shelf, self.name, self.use = api, shelf, name, api.services
        self.client, self.storage = Client(api.url), api.services.storage
        self.fingerprint = upload(api, "secret", SECRET_NODES, SECRET_EDGES).json()["fingerprint"]
        self.spec = QUICK | {"name": name, "dataset": "secret", "train": {"epochs": 1}}
        graph = Graph.load(self.storage.dataset(self.fingerprint))
        Life.bundle = Life.bundle or fit(Spec.parse(self.spec), graph)

    def job(self, state="succeeded"):
        job = self.api.submit(self.spec)
        experiment = self.use.tracking.experiment(self.name)
        self.use.database.change(job, state=state, experiment_id=experiment)
        return job

    def run(self, job, fit="fit"):
        experiment, pinned = self.use.tracking.experiment(self.name), {"secret/1": self.fingerprint}
        spec = Spec.parse(self.spec)
        return self.use.tracking.open_run(experiment, [job], fit, fit, spec, pinned, {}).id

    def version(self, job, fit="fit", as_released=True):
        """The first release put a whole copy of the dataset into each MLflow model."""
        with self.storage.store.writing(f"bundles/{job}/{fit}") as folder:
            self.bundle.save(folder)
        about = {"job": job, "trial": fit, "dataset": "secret/1", "fingerprint": self.fingerprint}
        card, run = self.shelf.card(1).model_copy(update=about), self.run(job, fit)
        if not as_released:
            return self.use.registry.register(self.name, run, card, self.storage)
        client = self.shelf.client
        logged = client.create_logged_model(self.use.tracking.experiment(self.name), "m", run)
        client.log_outputs(run, [LoggedModelOutput(logged.model_id, 0)])
        files = self.shelf.artifacts / logged.artifact_location.partition(":/")[2]
        shutil.copytree(RELEASED_MODEL, files)
        shutil.copytree(self.storage.dataset(self.fingerprint), files / "artifacts/graph")
        if not client.search_registered_models(f"name = '{self.name}'"):
            client.create_registered_model(self.name)
        tags = {CARD_TAG: card.to_tag(), JOB_TAG: job}
        made = client.create_model_version(
            self.name, logged.model_uri, run, tags, model_id=logged.model_id
        )
        return f"{self.name}/{made.version}"

    def copies(self):
        return holding_secret(self.api.settings.home, self.shelf.artifacts.parent)

    def refused(self, path):
        return refusal(self.api.http.delete(path), 409)

    def clear(self):
        for job in self.client.jobs():
            self.use.database.change(job.id, state="cancelled")
            self.client.delete_job(job)
        for model in self.shelf.client.search_registered_models("name != 'tiny'"):
            for alias in model.aliases:
                self.client.demote(model.name, alias)
            self.client.delete_model(model.name)
        self.api.http.delete("/datasets/secret")


@pytest.fixture
def life(serve, shelf, tmp_path, monkeypatch):
    monkeypatch.setattr(deleting, "FRESH_SECONDS", 0)
    made = Life(serve(storage_url=None), shelf, "life")
    yield made
    made.clear()
    assert made.copies() == []


def test_a_life_from_two_versions_to_no_copy_of_the_table(life, shelf, tmp_path, monkeypatch):
    api, client, job = life.api, life.client, life.job()
    for name in ("first", "second"):
        life.version(job, name, as_released=False)
    assert (
        len([path for path in life.copies() if path.name == "table.arrow"]) == 2
    )  # ours, MLflow's
    life.version(job, "released")
    client.promote("life", 1)
    served = client.explain(SECRET, "life", top=3).model_dump(mode="json", exclude={"model"})

    monkeypatch.chdir(tmp_path)
    assert client.export("life@champion") == Path("life-1.gcensor")
    assert load_model("life-1.gcensor").explain(SECRET, top=3).model_dump(mode="json") == served
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shelf.url)
    model = mlflow.pyfunc.load_model("models:/life@champion", dst_path=str(tmp_path))
    nodes = pd.DataFrame({"node": [SECRET]})
    assert "explanation" not in model.predict(nodes)
    assert model.predict(nodes, {"explain": True, "top": 3})["explanation"].tolist() == [served]
    assert model.predict(nodes, {"reasons": True})["explanation"][0]["reasons"]["summary"]
    assert "\ngcensor==" in "\n" + (tmp_path / "requirements.txt").read_text()

    measured = client.storage()
    [dataset] = [found for found in measured.datasets if found.datasets == ["secret/1"]]
    stored = sum(life.storage.store.sizes(f"datasets/{life.fingerprint}").values())
    assert (dataset.bytes, dataset.mlflow_bytes) == (2 * stored, stored)
    folders = Path(life.storage.url), shelf.artifacts

    def on_disk():
        return sum(p.stat().st_size for f in folders for p in f.rglob("*") if p.is_file())

    unlisted = on_disk() - measured.bytes  # the files of other tests' runs
    assert "gcensor demote life --alias champion" in life.refused("/models/life")
    assert "needed by model life/" in life.refused("/datasets/secret")
    client.delete_model("life/2")
    assert client.predict([SECRET], "life").model == "life/1"
    client.demote("life")
    client.delete_model("life")
    client.delete_job(job)
    client.delete_dataset("secret")
    assert life.copies() == [] and on_disk() - client.storage().bytes == unlisted
    assert set(life.storage.store.sizes()) == {"last-deletion"}
    assert shelf.client.get_experiment_by_name("life") is None
    until(lambda: "gcensor_model_cache_models 0" in api.http.get("/metrics").text)
    assert upload(api, "secret", SECRET_NODES, SECRET_EDGES).json()["version"] == 2
    assert life.version(life.job()) == "life/1"


def test_a_version_outlives_its_job_and_results_outlive_their_version(life, shelf):
    first, second = life.job(), life.job()
    kept, other = life.version(first), life.run(first, "other")
    life.client.delete_job(first)
    refusal(life.api.http.get(f"/jobs/{first}"), 404)
    assert life.client.predict([SECRET], kept).model == kept
    run = shelf.client.get_model_version("life", "1").run_id
    stages = [shelf.client.get_run(id).info.lifecycle_stage for id in (run, other)]
    assert stages == ["active", "deleted"] and not list(shelf.artifacts.rglob(other))

    cell = RESULTS.cells[0].model_copy(update={"model": life.version(second)})
    life.storage.write(second, "results", Results(cells=[cell]))
    life.client.delete_model("life")
    [struck] = life.client.results(second).cells
    assert (struck.model, struck.deleted_model, struck.test) == (None, "life/2", cell.test)
    assert not list(shelf.artifacts.rglob(run))


def test_open_jobs_protect_what_they_need(life):
    model = life.version(trained := life.job("failed"))
    with life.storage.store.writing(scratch := f"{scratch_key(trained)}/checkpoint") as file:
        file.write_text(SECRET)
    retry = life.client.retry(trained)
    assert life.client.job(trained).continued_by == retry.id
    assert f"gcensor cancel {retry.id}" in life.refused(f"/jobs/{retry.id}")
    assert f"Job {retry.id}, which continues it" in life.refused(f"/jobs/{trained}")
    assert f"needed by job {retry.id}" in life.refused(f"/models/{model}")
    life.use.database.change(retry.id, state="cancelled")
    batch = life.client.batch(model)
    assert f"needed by job {batch.id}" in life.refused("/models/life")

    life.client.delete_job(trained)
    assert life.storage.store.exists(scratch) and life.client.job(retry).retry_of is None
    life.client.delete_job(retry)
    assert life.storage.store.sizes(f"jobs/{trained}") == {}


def test_a_copy_made_in_mlflow_keeps_the_files(life, shelf):
    life.version(life.job())
    stored = shelf.client.get_model_version("life", "1")
    shelf.client.create_registered_model("theirs")
    shelf.client.create_model_version("theirs", stored.source, model_id=stored.source.split("/")[1])
    assert "theirs/1 was registered in MLflow" in life.refused("/models/life")
    shelf.client.delete_registered_model("theirs")
    shelf.client.copy_model_version("models:/life/1", "copy")
    before = life.copies()
    life.client.delete_model("life")
    assert life.copies() == before and life.client.predict([SECRET], "copy").model == "copy/1"


def test_what_was_deleted_in_mlflow_loses_its_files_with_the_dataset(life, shelf):
    life.version(life.job())
    stored = shelf.client.get_model_version("life", "1")
    shelf.client.delete_registered_model("life")
    shelf.client.delete_logged_model(stored.source.rpartition("/")[2])
    shelf.client.delete_experiment(life.use.tracking.experiment("life"))
    life.client.delete_dataset("secret")
    assert [path for path in life.copies() if "bundles" not in path.parts] == []
    life.clear()
    assert shelf.client.get_experiment_by_name("life") is None


def test_a_version_deleted_in_mlflow_after_its_job_goes_with_the_dataset(life, shelf):
    life.version(job := life.job())
    run = shelf.client.get_model_version("life", "1").run_id
    life.client.delete_job(job)
    shelf.client.delete_registered_model("life")
    life.client.delete_dataset("secret")
    assert life.copies() == [] and set(life.storage.store.sizes()) == {"last-deletion"}
    assert not list(shelf.artifacts.rglob(run))
    assert shelf.client.get_experiment_by_name("life") is None


def test_another_deployment_with_the_same_data_keeps_its_runs(life, serve, shelf):
    other = Life(serve(storage_url=None), shelf, "life")
    assert other.fingerprint == life.fingerprint
    for name in ("unregistered", "deleted-here"):
        other.version(other.job(), name)
    runs = [shelf.client.get_model_version("life", number).run_id for number in "12"]
    shelf.client.delete_model_version("life", "1")  # as it stands just before it is registered
    life.client.delete_model("life/2")
    life.client.delete_dataset("secret")
    assert [shelf.client.get_run(run).info.lifecycle_stage for run in runs] == ["active"] * 2
    assert len(list(shelf.artifacts.glob("*/models/*/artifacts/artifacts/graph"))) == 1
    other.clear()


def test_an_experiment_that_somebody_else_made_stays(life, shelf):
    kind = {"mlflow.experimentKind": "custom_model_development"}
    experiment, life.name = shelf.client.create_experiment("theirs", tags=kind), "theirs"
    life.client.delete_job(life.job())
    assert shelf.client.get_experiment(experiment).lifecycle_stage == "active"


def test_nothing_comes_to_need_a_version_that_is_going(life, monkeypatch):
    model, http, inventory = life.version(life.job()), life.api.http, life.use.deleter._mlflow
    batch, mark, promotion = life.client.batch(model).id, inventory.mark_deleting, []
    life.use.database.change(batch, state="failed")

    def promote_and_mark(version):
        promotion.append(thread.submit(http.put, "/models/life/aliases/a", json={"version": 1}))
        wait(promotion, timeout=0.5)
        mark(version)

    monkeypatch.setattr(inventory, "mark_deleting", promote_and_mark)
    cut_short = patch.object(life.storage, "delete_bundle", side_effect=StorageError("Cut short"))
    with ThreadPoolExecutor(1) as thread, cut_short:
        refusal(http.delete(f"/models/{model}"), 503)
        assert "being deleted" in refusal(promotion[0].result(), 409)
    assert "being deleted" in refusal(http.post(f"/jobs/{batch}/retry"), 409)
    monkeypatch.setattr(inventory, "mark_deleting", mark)
    life.client.delete_model(model)
    assert f"{model} was deleted" in refusal(http.post(f"/jobs/{batch}/retry"), 409)


def test_pages_share_one_measurement_until_a_deletion(life, monkeypatch):
    monkeypatch.setattr(usage, "KEEP_SECONDS", 600)
    jobs = {life.job(), life.job()}
    [first] = life.api.get("/storage", limit=1)["jobs"]
    later = life.job()
    second = life.api.get("/storage", limit=1, offset=1)
    assert {first["id"], second["jobs"][0]["id"]} == jobs and second["next_offset"] is None
    life.client.delete_job(jobs.pop())
    assert {job.id for job in life.client.storage().jobs} == {*jobs, later}


def test_an_export_never_has_a_name_on_disk(life):
    model, seen, write = life.version(life.job()), [], exports.write_export

    def write_and_look(*arguments):
        write(*arguments)
        seen.append(holding_secret(life.storage.cache))

    with patch.object(exports, "write_export", write_and_look):
        assert SECRET.encode() in life.api.http.get(f"/models/{model}/export").content
    assert seen == [[]]


def test_an_interrupted_deletion_can_be_repeated(life):
    job, http = life.job("failed"), life.api.http
    model = life.version(job)
    for path in (f"/models/{model}", f"/jobs/{job}", "/datasets/secret"):
        with patch("shutil.rmtree", side_effect=OSError("Cut short")):
            assert "Cut short" in refusal(http.delete(path), 503)
        if "models" in path:
            assert "delete it again" in refusal(http.get("/models/life"), 409)
        if "jobs" in path:
            assert "being deleted" in refusal(http.post(f"{path}/retry"), 409)
        assert http.delete(path).status_code == 204
        refusal(http.delete(path), 404)
    assert life.copies() == []


def test_no_replica_answers_a_reused_number_with_the_deleted_model(life, serve, shelf, monkeypatch):
    monkeypatch.undo()
    [port], ask = free_ports(1), "/predict/n1?model=life/1"
    life.version(life.job())
    other = serve(storage_url=life.storage.url)
    cut_off = serve(storage_url=life.storage.url, mlflow_uri=f"http://127.0.0.1:{port}")
    with closing(shelf.relay(port)):
        assert cut_off.http.get(ask).is_success and other.http.get(ask).is_success
    life.client.delete_model("life")
    refusal(other.http.get(ask), 404)
    life.version(life.job())
    assert other.http.get(ask).is_success
    assert "gcensor_model_cache_loads_total 2" in other.http.get("/metrics").text
    until(lambda: cut_off.http.get(ask).status_code == 503)


def test_the_commands_ask_a_person_before_they_delete(life, capsys, monkeypatch, tmp_path):
    model = life.version(job := life.job())

    def run(*arguments, code=0):
        with pytest.raises(SystemExit, match=str(code)):
            main([*arguments, f"--url={life.api.url}"])
        return capsys.readouterr().out

    assert all(name in run("storage") for name in ("secret/1", "life", job, "In all"))
    saved = json.loads(run("export", model, str(tmp_path / "a.gcensor"), "--json"))
    assert Path(saved["file"]).stat().st_size
    summary = life.client.explain(SECRET, model, reasons=True).reasons.summary
    assert summary in run("explain", SECRET, f"--model={model}", "--reasons")
    run("promote", model)
    run("demote", "life")
    monkeypatch.setattr("sys.stdin", answers := io.StringIO("n\n" * 3))
    answers.isatty = lambda: True
    targets = {"models": model, "jobs": job, "datasets": "secret"}
    for target in targets.items():
        run(*target, "--delete", code=1)
        assert job in run(*target, "--json") or target[0] == "datasets"
    for target in targets.items():
        assert json.loads(run(*target, "--delete", "--yes", "--json")) == {"deleted": target[1]}
    assert life.copies() == []


def test_a_read_token_neither_deletes_nor_takes_the_dataset_away(api):
    reader = {"Authorization": "Bearer may-read"}
    for verb, path in (("DELETE", "/models/tiny"), ("GET", "/models/tiny/1/export")):
        assert "only read" in refusal(api.stranger.request(verb, path, headers=reader), 403)
