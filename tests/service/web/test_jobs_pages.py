"""The Datasets, Train and Jobs screens, as a new user meets them."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from browsing import EDGES, NODES, RISKY, assert_fit_a_phone, button, link
from gate import Gate

MODEL = "clicked/1"
SPEC = """\
dataset: clicked
split: {kind: random, train: 0.5, val: 0.3}
encoder: {hidden: 8}
train:
  epochs: 3
  lr: 0.03
grid:
  method.name: [gcensor, supervised]
"""


@pytest.fixture(scope="module", autouse=True)
def job(stack, tab):
    """Uploads and trains by clicks, with a mistake in each form."""
    page = tab
    page.goto("/")
    link(page, "Datasets").click()
    link(page, "Upload a dataset").click()
    page.get_by_label("Name", exact=True).fill("not a name")
    page.get_by_label("Nodes", exact=True).set_input_files(NODES)
    page.get_by_label("Edges", exact=True).set_input_files(EDGES)
    button(page, "Upload").click()
    expect(page.locator(":focus")).to_have_accessible_description(re.compile("^Use up to 64"))
    page.locator(":focus").fill("clicked")
    button(page, "Upload").click()
    expect(page.locator(".figures")).to_contain_text("Nodes171Edges2,616")
    expect(page.get_by_role("table", name="Classes")).to_contain_text(RISKY)
    expect(page.get_by_role("table", name="Features")).to_contain_text("<i>size</i>")

    link(page, "Train on it").click()
    editor = page.get_by_label("Spec, as YAML")
    page.get_by_role("radio", name="Compare with baselines").check()
    expect(editor).to_have_value(re.compile("^dataset: clicked/1\ngrid:"))
    editor.fill(SPEC.replace("lr:", "lrr:"))
    button(page, "Submit").click()
    expect(page.locator(".faults")).to_contain_text("train.lrr Unknown field. Did you mean")
    expect(page.locator(".faulty")).to_have_text("6")
    page.reload()
    expect(editor).to_have_value(re.compile("lrr:"))
    editor.fill(SPEC)
    button(page, "Submit").click()

    expect(page.get_by_role("progressbar")).to_be_visible()
    job = stack.ended(page.url.rpartition("/")[2])
    expect(page.get_by_role("heading", level=1)).to_have_text("clicked succeeded")
    expect(page.locator(".chart polyline")).to_have_count(4)  # without a reload
    page.go_back()
    expect(editor).to_have_value(SPEC)  # as it was typed
    page.go_forward()
    link(page, f"Explain with {MODEL}").click()
    page.get_by_role("list", name="Uncertain").get_by_role("link").first.click()
    node = stack.get("/suggestions", model=MODEL)["uncertain"][0]["id"]
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Node {node} is predicted")
    assert page.refused == [422, 422]
    return job


def test_a_finished_job_has_its_results_curves_log_and_links(stack, page, job):
    page.goto("/#/jobs")
    page.get_by_role("link", name=job["id"]).click()
    results = page.get_by_role("table", name="Results")
    page.get_by_label("Metric").select_option("loss")
    page.get_by_label("Compare with").select_option(label="supervised")
    [ours, theirs] = [
        c["test"]["loss"]["mean"] for c in stack.get(f"/jobs/{job['id']}/results")["cells"]
    ]
    expect(results).to_contain_text(f"{abs(ours - theirs):.3f} (one seed)")
    expect(results.get_by_role("row", name="supervised")).to_contain_text(f"{theirs:.3f}baseline")
    with page.expect_download() as saved:
        button(page, "Download Markdown").click()
    assert f"{theirs:.3f}" in saved.value.path().read_text()

    page.get_by_label("Curve").first.select_option("val/loss")
    expect(page.locator(".chart").first.locator("polyline")).to_have_count(2)
    expect(link(page, "Runs in MLflow")).to_have_attribute("href", job["mlflow_url"])
    page.get_by_text("Log", exact=True).click()
    expect(page.locator("details[open] pre")).to_contain_text("cell0-seed0 succeeded")


def test_a_job_shows_its_progress_and_is_cancelled_continued_and_edited(stack, page, tmp_path):
    gate = Gate(tmp_path, 6)
    spec = gate.spec(name="unwanted", train={"batch_size": 10_000, "lr": 1e-7})  # with no epochs
    job = gate.follow(stack, stack.submit(spec))
    gate.held(6)
    page.goto("/#/jobs")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=job))
    expect(row).to_contain_text("Training on planted")
    expect(row.locator(".bar > span")).to_be_visible()  # it has a width
    row.get_by_role("link").click()
    [fit] = stack.get(f"/jobs/{job}/trials")["seeds"]
    expect(page.get_by_text(f"at epoch 5 of at most {fit['epochs']}.")).to_be_visible()
    shown = float(page.get_by_role("progressbar").get_attribute("value"))
    assert shown == pytest.approx(0.9 * 5 / fit["epochs"])

    for last in ("Continue from checkpoints", job):
        button(page, "Cancel job").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("unwanted cancelled")
        (link if last == job else button)(page, last).click()
    later = stack.get(f"/jobs/{job}")["continued_by"]
    expect(page.get_by_text(f"Job {later} continues this one.")).to_be_visible()
    expect(button(page, "Continue from checkpoints")).to_have_count(0)

    link(page, "Edit the spec").click()
    assert yaml.safe_load(page.get_by_label("Spec, as YAML").input_value()) == spec


def test_the_bar_rises_at_every_step_of_fits_that_stop_early_and_never_falls(page):
    def fit(epoch, state="running", testing=False):
        return {"cell": 0, "epoch": epoch, "epochs": 100, "state": state, "testing": testing}

    ended, steps = [], []
    for length in (30, 60, 21):
        steps += [[*ended, fit(epoch)] for epoch in range(1, length + 1)]
        steps += [[*ended, fit(length, testing=True)], [*ended, fit(length, "succeeded")]]
        ended = steps[-1]
    shares = """async ([steps, id]) => {
        const { shareOf } = await import("./static/jobs/progress.js");
        const progress = {trials_done: 0, trials_total: 0, seeds_done: 0, seeds_total: 3,
                          nodes_done: 0, nodes_total: 0};  // which lag behind the fits
        return steps.map((seeds, i) => shareOf({id: id ?? i, progress}, {trials: [], seeds}));
    }"""
    found = page.evaluate(shares, [steps, None])  # each as after a reload
    assert found == sorted(set(found)) and found[0] > 0 and found[-1] == 1
    assert found[-3] > 0.8  # the last fit was expected to stop early too
    crash = page.evaluate(shares, [[[fit(50)], [fit(10)], [fit(60)]], "crashed"])
    assert crash[0] == crash[1] < crash[2]


def test_each_search_has_its_winner_marked(page, study):
    page.goto(f"/#/jobs/{study['id']}")
    winners = page.get_by_role("row").filter(has_text="winner").locator("td:first-child")
    expect(winners).to_have_count(3)
    whole = [trial for trial in study["trials"] if trial["state"] == "succeeded"]
    for won in (trial for trial in whole if trial["id"] in winners.all_inner_texts()):
        rivals = [trial["val"]["accuracy"] for trial in whole if trial["cell"] == won["cell"]]
        assert won["val"]["accuracy"] == max(rivals)


def test_a_scoring_job_is_submitted_offers_its_file_and_is_deleted(stack, page):
    page.goto("/#/jobs")
    link(page, "Score all nodes").click()
    page.get_by_label("Model").select_option(MODEL)
    button(page, "Score").click()
    expect(page.get_by_text("0 of 171 nodes", exact=True)).to_be_visible()
    job = page.url.rpartition("/")[2]
    link(page, "Jobs").click()
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=job))
    expect(row).to_contain_text(f"Scoring the nodes of clicked/1 with the model {MODEL}")
    row.get_by_role("link", name=job).click()
    with page.expect_download() as saved:
        button(page, "Download the scores").click()
    assert saved.value.suggested_filename == "clicked_1-scores.csv"
    assert saved.value.path().read_bytes() == stack.http.get(f"/jobs/{job}/output").content
    expect(page.get_by_text("Curves").or_(link(page, "Edit the spec"))).to_have_count(0)

    page.once("dialog", lambda question: question.accept())
    button(page, "Delete job").click()
    expect(page.get_by_role("table", name="Jobs")).not_to_contain_text(job)


def test_a_dataset_that_a_model_needs_is_not_deleted(stack, page):
    page.goto("/#/datasets/clicked")
    page.once("dialog", lambda question: question.accept())
    button(page, "Delete the dataset").click()
    expect(page.get_by_role("alert")).to_contain_text(MODEL)
    assert page.refused == [409] and stack.get("/datasets/clicked")["version"] == 1


@pytest.fixture
def form(page):
    """The Train form's dataset and spec, with no draft."""
    page.evaluate("sessionStorage.clear()")
    yield page.get_by_label("Dataset", exact=True), page.get_by_label("Spec, as YAML")
    page.evaluate("sessionStorage.clear()")


def test_the_train_form_changes_its_dataset_only_when_it_is_told_to(page, form):
    dataset, editor = form

    def holds(name):
        for _ in ("before a reload", "and after it"):
            expect(dataset).to_have_value(name)
            assert yaml.safe_load(editor.input_value())["dataset"] == name
            page.reload()

    page.goto("/#/train?dataset=clicked/1")
    dataset.select_option("planted")
    holds("planted")
    expect(page.get_by_role("radio", name="A quick look")).to_be_checked()

    editor.fill('{"seeds": [4], "dataset": "2024"}')
    holds("2024")
    page.goto("/#/train?dataset=clicked")
    expect(page.get_by_text("its dataset is now clicked, not 2024")).to_be_visible()
    assert yaml.safe_load(editor.input_value()) == {"seeds": [4], "dataset": "clicked"}

    editor.fill("dataset: clicked/1\n")
    editor.fill("dataset: clicked/1\ntrain: {")
    preset = page.get_by_role("radio", name="A rare class")
    page.once("dialog", lambda question: question.dismiss())
    preset.click()
    expect(editor).to_have_value("dataset: clicked/1\ntrain: {")
    expect(preset).not_to_be_checked()
    page.once("dialog", lambda question: question.accept())
    preset.click()
    holds("clicked/1")
    expect(preset).to_be_checked()


def test_the_train_form_says_when_a_job_will_change_what_a_name_serves(stack, page, form):
    _, editor = form
    notice, serving = page.locator(".caution"), stack.get("/models/clicked")["serving"]
    page.goto("/#/train")
    for text, warned in {
        "dataset: clicked/1": True,
        "dataset: clicked\nname: another": False,
        "{dataset: planted, name: clicked}": True,
        "dataset: planted\nname: '<b>'": False,
        "dataset: planted\ngrid:\n  dataset: [clicked, planted]": True,
    }.items():
        editor.fill(text)
        expect(notice).to_have_count(int(warned))
    expect(notice).to_contain_text(re.compile(f"change what “clicked” serves.*now {serving}"))
    stack.http.put("/models/clicked/aliases/champion", json={"version": 1})
    with page.expect_response("**/models?*"):
        page.reload()
    expect(editor).to_have_value(re.compile("clicked"))
    expect(notice).to_have_count(0)


def test_no_screen_is_wider_than_a_phone(page, job):
    screens = {
        f"jobs/{job['id']}": ".chart",
        "jobs": "table",
        "datasets/clicked": ".figures",
        "train": "textarea",
        "score": "select",
        "upload": "summary",
    }
    assert_fit_a_phone(page, screens)


def test_a_busy_service_is_asked_again_and_no_models_lead_to_training(page, form):
    # The shared stack has models, and is never overloaded.
    answers = [{"json": {"models": []}}, {"status": 429, "headers": {"Retry-After": "0"}}]
    page.route("**/models?*", lambda route: route.fulfill(**answers.pop()), times=2)
    link(page, "Explain").click()
    link(page, "Train a model").click()
    expect(page.get_by_role("radio", name="A quick look")).to_be_checked()
    assert (answers, page.refused) == ([], [429])


def test_the_api_docs_load_nothing_from_elsewhere_and_can_send_a_request(page):
    page.goto("/docs")
    page.get_by_text("List Presets").click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Misleading neighbours")
