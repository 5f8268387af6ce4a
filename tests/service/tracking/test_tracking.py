"""What a job leaves in MLflow, through its client and through its UI."""

import json
import re
import shutil
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from gcensor_core import load_dataset
from live import QUICK

PATIENCE = 120_000  # milliseconds


@pytest.fixture(scope="module")
def runs(stack, study):
    return {run.info.run_name.split()[0]: run for run in stack.runs(study["id"])}


def test_there_is_one_closed_parent_and_a_child_for_each_trial_and_seed(runs, study):
    fits = [fit["id"] for fit in study["trials"] + study["seeds"]]
    assert sorted(runs) == sorted(["job", *fits])
    assert {runs[fit].data.tags["mlflow.parentRunId"] for fit in fits} == {runs["job"].info.run_id}
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    fingerprint = load_dataset("planted").fingerprint
    assert {run.data.tags["gcensor.fingerprint"] for run in runs.values()} == {fingerprint}
    assert {run.inputs.dataset_inputs[0].dataset.digest for run in runs.values()} == {fingerprint}


def test_the_parent_has_no_setting_that_its_fits_could_differ_in(runs):
    sections = {key.partition(".")[0] for key in runs["job"].data.params}
    assert sections == {"name", "grid", "search", "seeds"}


def test_a_run_has_flat_parameters_its_spec_and_a_curve_for_every_term(
    stack, runs, study, tmp_path
):
    run, chosen = runs["cell0-seed3"], study["cells"][0]["best_params"]
    wanted = {"method.name": "gcensor", "seed": "3", "split.kind": "given"}
    assert (
        wanted | {key: str(value) for key, value in chosen.items()}
    ).items() <= run.data.params.items()
    spec = Path(stack.mlflow.download_artifacts(run.info.run_id, "spec.yaml", str(tmp_path)))
    assert yaml.safe_load(spec.read_text())["train"]["lr"] == chosen["train.lr"]
    terms = ["total", "prediction", "sufficiency", "rank", "size", "contrast"]
    for key in [*(f"loss/{term}" for term in terms), "val/accuracy", "theta/hop1"]:
        history = stack.mlflow.get_metric_history(run.info.run_id, key)
        assert sorted(point.step for point in history) == list(range(1, 9))
    assert run.data.metrics["test_accuracy"] == study["cells"][0]["test"]["accuracy"]["values"][1]
    for name, summary in study["cells"][0]["cost"].items():
        assert run.data.metrics[f"cost_{name}"] == summary["values"][1]


def test_a_final_fit_has_its_quality_report_and_plot(stack, runs, tmp_path):
    version = stack.get("/models/study")["versions"][0]
    run = runs[f"cell0-seed{version['seed']}"]
    folder = Path(stack.mlflow.download_artifacts(run.info.run_id, "", str(tmp_path)))
    assert json.loads((folder / "quality.json").read_text()) == version["quality"]
    assert (folder / "quality.png").read_bytes().startswith(b"\x89PNG")
    assert run.data.metrics["test_flip_random"] == version["test"]["flip_random"]


def test_search_trials_have_no_test_metric(runs, study):
    for trial in study["trials"]:
        metrics = runs[trial["id"]].data.metrics
        assert metrics["best_val_accuracy"] == trial["val"]["accuracy"]
        assert not [key for key in metrics if "test" in key]


def test_a_version_opens_as_a_pyfunc_without_any_pickle(stack, study, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", stack.mlflow_url)
    model = mlflow.pyfunc.load_model("models:/study/1", dst_path=str(tmp_path))
    table = model.predict(pd.DataFrame({"node": ["5", "2"]}))
    for row in table.itertuples():
        served = stack.get(f"/predict/{row.node}", model="study/1")
        assert (row.label, row.probability_blue) == (
            served["label"],
            served["probabilities"]["blue"],
        )
    assert table["node"].tolist() == ["5", "2"]
    assert list(tmp_path.rglob("weights.safetensors")) and not list(tmp_path.rglob("*.pkl"))


def test_a_logged_model_has_its_runs_settings_and_final_metrics(stack, study):
    version = stack.mlflow.get_model_version("study", "1")
    run = stack.mlflow.get_run(version.run_id)
    [output] = run.outputs.model_outputs
    logged = stack.mlflow.get_logged_model(output.model_id)
    assert (logged.status, logged.model_uri) == ("READY", version.source)
    assert logged.params == run.data.params
    final = {metric.key: metric.value for metric in logged.metrics}
    assert "test_accuracy" in final and "loss/total" not in final
    assert final.items() <= run.data.metrics.items()


def test_an_artifact_store_that_keeps_failing_fails_the_job_with_the_cause(stack):
    experiment = stack.mlflow.create_experiment("unwritable")
    (stack.home / "mlflow/artifacts").mkdir(exist_ok=True)
    (stack.home / "mlflow/artifacts" / experiment).touch()  # where its folder would be
    job = stack.ended(stack.submit(QUICK | {"name": "unwritable"}), "failed")
    assert re.search(r"answered 500 to \S+/spec.yaml", job["error"]) and job["attempt"] == 1


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(viewport={"width": 1800, "height": 1400})
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield page
        expect.set_options(timeout=None)


def test_an_alias_set_in_the_browser_is_served_at_once(stack, study, page):
    assert stack.http.get("/predict/1?model=study@clicked").status_code == 404
    page.goto(f"{stack.mlflow_url}/#/models/study/versions/2")
    page.get_by_title("Add aliases").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").fill("clicked")
    page.keyboard.press("Enter")
    dialog.get_by_role("heading").first.click()  # closes the list of suggestions
    dialog.get_by_role("button", name="Save aliases").click()
    expect(dialog).to_be_hidden()
    assert stack.get("/predict/1", model="study@clicked")["model"] == "study/2"


def test_runs_can_be_compared_in_a_browser(study, page):
    page.goto(study["mlflow_url"])
    fits = len(study["trials"] + study["seeds"])
    expect(page.get_by_text(f"{fits} matching runs")).to_be_visible()
    expect(page.get_by_role("link", name=re.compile(r"^cell\d-"))).to_have_count(fits)
    expect(page.get_by_role("gridcell", name=f"job {study['id']}")).to_have_count(0)
    for name in ("cell0-seed3 gcensor", "cell1-seed3 supervised"):
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name))
        row.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()

    expect(page.get_by_role("heading", name="Comparing 2 Runs")).to_be_visible()
    methods = page.get_by_role("row", name=re.compile(r"^method\.name"))
    expect(methods).to_contain_text("gcensor")
    expect(methods).to_contain_text("supervised")
    expect(page.get_by_role("link", name="best_val_accuracy")).to_be_visible()
    for cell in study["cells"][:2]:
        shown = f"{round(cell['val']['accuracy']['values'][1], 3):g}"
        expect(page.get_by_text(shown, exact=True).last).to_be_visible()
