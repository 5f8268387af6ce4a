"""Users rename, edit and delete things in MLflow, and its stores fail. The rest must go on."""

import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
from mlflow.entities import Dataset, DatasetInput
from mlflow.store.artifact.http_artifact_repo import HttpArtifactRepository

from gcensor_core import Spec, load_dataset
from gcensor_core.base.errors import GcensorError
from gcensor_service.base.errors import UnavailableError
from gcensor_service.protocol.attempt import Attempt
from gcensor_service.protocol.plan import make_plan
from gcensor_service.tracking.errors import mlflow_errors
from gcensor_service.tracking.registry import CARD_TAG
from gcensor_service.tracking.tracking import JOB_TAG, Tracking
from gcensor_service.workers import outages
from gcensor_service.workers.tuning import runs
from live import QUICK, free_ports, refusal, until
from own_data import upload


@pytest.fixture
def edited(shelf):
    """A second model, with two versions, of which the bare name serves the first."""
    shelf.client.create_registered_model("edited")
    shelf.add("edited", 1)
    shelf.add("edited", 2)
    yield "edited"
    for model in shelf.client.search_registered_models("name != 'tiny'"):
        shelf.client.delete_registered_model(model.name)


def deletes_a_dataset(api):
    upload(api, "unrelated")
    return api.http.delete("/datasets/unrelated").status_code == 204


@pytest.mark.parametrize("name", ["Fraud model", "it's \"5%\" @ Zoë's " + "x" * 64])
def test_a_renamed_model_is_listed_promoted_and_served(serve, shelf, edited, name):
    shelf.client.rename_registered_model(edited, name)
    api = serve()
    assert [model["name"] for model in api.get("/models")["models"]] == [name, "tiny"]
    path = f"/models/{quote(name)}"
    promoted = api.http.put(f"{path}/aliases/champion", json={"version": 2}).json()
    assert promoted["serving"] == api.get("/predict/0", model=f"{name}/2")["model"] == f"{name}/2"
    assert api.http.post(f"{path}/2/batch").status_code == 202
    assert deletes_a_dataset(api)


@pytest.mark.parametrize("tag", ["{", "[]", '{"format": 1}', '{"format": 99}', None])
def test_a_card_that_cannot_be_read_fails_only_its_own_version(api, shelf, edited, tag):
    if tag is None:
        shelf.client.delete_model_version_tag(edited, "1", CARD_TAG)
    else:
        shelf.client.set_model_version_tag(edited, "1", CARD_TAG, tag)
    ours, other = api.get("/models")["models"]
    assert (ours["serving"], len(ours["versions"]), len(other["versions"])) == ("edited/2", 1, 3)
    [cause] = ours["unreadable"]
    assert cause.startswith("edited/1 cannot be read")
    assert cause in refusal(api.http.get("/predict/0?model=edited/1"), 409)
    assert cause in refusal(api.http.put("/models/edited/aliases/a", json={"version": 1}), 409)
    assert api.get("/predict/0", model=edited)["model"] == "edited/2"
    assert deletes_a_dataset(api)


def test_no_other_version_answers_for_a_damaged_champion(serve, shelf, edited):
    shelf.client.set_registered_model_alias(edited, "champion", "2")
    shelf.client.set_model_version_tag(edited, "2", CARD_TAG, "oops")
    api = serve()
    listed = api.get("/models")
    assert [model["name"] for model in listed["models"]] == ["tiny"]
    assert listed["unreadable"][0] in refusal(api.http.get("/predict/0?model=edited"), 409)
    promoted = api.http.put("/models/edited/aliases/champion", json={"version": 1})
    assert promoted.json()["serving"] == "edited/1"


@pytest.mark.parametrize("known_by", ["card", "run", "job"])
def test_a_renamed_or_damaged_version_keeps_its_dataset(serve, shelf, edited, known_by):
    api, client = serve(), shelf.client
    fingerprint = upload(api, "needed").json()["fingerprint"]
    tags, run = {CARD_TAG: "damaged"}, None
    if known_by == "card":
        needs = {"dataset": "needed/1", "fingerprint": fingerprint}
        tags[CARD_TAG] = shelf.card(1).model_copy(update=needs).to_tag()
    elif known_by == "run":
        run = client.create_run("0").info.run_id
        client.log_inputs(run, [DatasetInput(Dataset("needed/1", fingerprint, "code", "{}"))])
        client.delete_run(run)
    else:
        tags[JOB_TAG] = api.submit({"dataset": "needed"})
        api.services.database.change(tags[JOB_TAG], state="succeeded")
    source = client.get_model_version("tiny", "1").source
    client.create_model_version(edited, source, run, tags, model_id=source.split("/")[1])
    client.rename_registered_model(edited, "Fraud model")
    assert "needed by model Fraud model/3" in refusal(api.http.delete("/datasets/needed"), 409)
    client.delete_model_version("Fraud model", "3")
    assert api.http.delete("/datasets/needed").status_code == 204


def test_a_deleted_experiments_name_is_refused_at_once(serve, shelf, nowhere):
    api, spec = serve(), QUICK | {"name": "deleted"}
    earlier = api.submit(spec)
    api.services.database.change(earlier, state="cancelled")
    shelf.client.delete_experiment(shelf.client.create_experiment("deleted"))
    for response in (api.http.post("/jobs", json=spec), api.http.post(f"/jobs/{earlier}/retry")):
        assert "mlflow experiments restore" in refusal(response, 422)
    assert len(api.get("/jobs")["jobs"]) == 1
    assert serve(mlflow_uri=nowhere).submit(spec)  # it cannot know, and the driver will look


def start_runs(shelf, uri, name):
    spec = Spec.parse(QUICK | {"name": name})
    plan = make_plan(spec, lambda dataset: (dataset, load_dataset(dataset)), shelf.storage)
    settings = {"mlflow_uri": uri, "autoscaling": False, "checkpoint_seconds": 0}
    return runs.Runs(Tracking(uri), Attempt(job=name, origin=name, number=1, **settings), plan)


def test_a_failing_store_ends_the_wait_and_an_mlflow_that_is_down_does_not(
    shelf, monkeypatch, tmp_path
):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(outages, "FAILING_SECONDS", 0)
    monkeypatch.setattr(outages, "RETRY_SECONDS", 0.05)
    [port] = free_ports(1)
    (tmp_path / "file").touch()
    shelf.client.create_experiment("failing", str(tmp_path / "file/artifacts"))
    started = start_runs(shelf, f"http://127.0.0.1:{port}", "failing")
    until(lambda: started.waiting)
    assert not started.flushed(0.3)
    with (
        closing(shelf.relay(port)),
        pytest.raises(GcensorError, match=r"failed: .*Not a directory"),
    ):
        started.flushed(60)


def test_an_artifact_store_that_refuses_is_not_waited_for():
    class Forbidding(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.handle_request).start()
        url = f"http://127.0.0.1:{server.server_port}"
        with (
            pytest.raises(GcensorError, match="refused a request: 403") as raised,
            mlflow_errors(url),
        ):
            HttpArtifactRepository(url).log_artifact(__file__)
    assert not isinstance(raised.value, UnavailableError)


def test_a_run_of_a_failed_fit_is_opened_again_and_one_of_another_job_is_not(shelf):
    tracking, spec = Tracking(shelf.url), Spec.parse(QUICK | {"grid": {"train.>50K.é": [1]}})
    experiment = tracking.experiment("continued")

    def open_run(jobs, started=1000):
        return tracking.open_run(experiment, jobs, "fit", "fit", spec, {"d": "f"}, {}, started)

    first = open_run(["a"])
    tracking.end_run(first.id, "FAILED", {"gcensor.failure": "error"})
    assert open_run(["stranger"]).id != first.id != open_run(["later", "a"], started=2000).id
    assert open_run(["c", "b", "a"]) == (first.id, True, False)
    tags = shelf.client.get_run(first.id).data.tags
    assert tags[JOB_TAG] == "c" and "gcensor.failure" not in tags
