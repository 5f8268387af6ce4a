"""The Datasets, Train and Jobs screens, as a new user meets them."""

import re

import pytest
from playwright.sync_api import expect

from browsing import EDGES, NODES, RISKY, button, link
from live import ENDLESS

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

    page.get_by_label("Curve").first.select_option("theta/hop1")
    expect(page.locator(".chart").first.locator("polyline")).to_have_count(1)
    expect(link(page, "Runs in MLflow")).to_have_attribute("href", job["mlflow_url"])
    page.get_by_text("Log", exact=True).click()
    expect(page.locator("details[open] pre")).to_contain_text("cell0-seed0 succeeded")


def test_a_job_is_cancelled(stack, page):
    job = stack.submit(ENDLESS | {"name": "unwanted"})
    page.goto(f"/#/jobs/{job}")
    button(page, "Cancel job").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("unwanted cancelled")
    expect(button(page, "Continue from checkpoints")).to_be_visible()


def test_no_screen_is_wider_than_a_phone(page, job):
    screens = {
        f"jobs/{job['id']}": ".chart",
        "jobs": "table",
        "datasets/clicked": ".figures",
        "train": "textarea",
        "upload": "summary",
    }
    page.set_viewport_size({"width": 360, "height": 700})
    for screen, last in screens.items():
        page.goto(f"/#/{screen}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen


def test_a_busy_service_is_asked_again_and_no_models_lead_to_training(page):
    # The shared stack has models, and is never overloaded.
    answers = [{"json": {"models": []}}, {"status": 429, "headers": {"Retry-After": "0"}}]
    page.route("**/models?*", lambda route: route.fulfill(**answers.pop()))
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
