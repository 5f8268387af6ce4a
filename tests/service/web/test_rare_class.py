"""A job on a rare class says what matters, in the same words wherever its results are read."""

import json

import pytest
from playwright.sync_api import expect

from commands import run
from gcensor_core import Bundle
from gcensor_service.client import Client
from own_data import upload

RARE, METRIC = "<b>fraud</b>", "pr_auc/<b>fraud</b>"
# Every tenth account is a fraud, which only the amounts that it pays give away.
NODES = "id,label\n" + "".join(f"n{n},{'honest' if n % 10 else RARE}\n" for n in range(400))
EDGES = "source,target,amount\n" + "".join(
    f"n{n},n{(n * 7 + step) % 400},{(5 if n % 10 else 90) + n % 7}.5\n"
    for n in range(400)
    for step in (1, 12)
)
SPEC = {
    "dataset": "frauds",
    "encoder": {"layers": 1, "hidden": 8},
    "train": {"epochs": 8, "lr": 0.03, "class_weights": None},
    "grid": {"method.name": ["mlp", "supervised"]},
}


@pytest.fixture(scope="module")
def job(stack):
    assert upload(stack, "frauds", NODES, EDGES).status_code == 201
    return stack.ended(stack.submit(SPEC))["id"]


def test_results_cards_and_runs_lead_with_the_rare_class(stack, job):
    results, model = stack.get(f"/jobs/{job}/results"), stack.get("/models/frauds")
    blind, sighted = results["cells"]
    assert results["metric"] == results["comparison"]["metric"] == METRIC
    assert stack.get(f"/jobs/{job}/curves")["metric"] == f"val/{METRIC}"
    assert model["serving"] == sighted["model"]
    assert blind["baselines"]["trees"][METRIC]["mean"] > 0.9
    beaten, missed = blind["warnings"]
    assert "does not beat" in beaten and "boosted trees" in beaten
    assert f"never predicts the class '{RARE}'" in missed and "0 of the 8 " in missed

    card = model["versions"][0]
    assert (card["metric"], card["warnings"]) == (METRIC, blind["warnings"])
    assert card["chosen"] == blind["chosen"] and card["chosen"]["train.monitor"] == METRIC
    assert Bundle.load(stack.home / f"storage/bundles/{job}/cell0-seed0").chosen == card["chosen"]
    [tags] = [r.data.tags for r in stack.runs(job) if r.data.tags["gcensor.fit"] == "cell0-seed0"]
    assert json.loads(tags["gcensor.chosen"]) == card["chosen"]
    assert missed in tags["gcensor.warnings"]


def test_the_commands_and_the_client_say_the_same(stack, job):
    shown = run("results", job, "--url", stack.url)
    assert shown.stdout.index(METRIC) < shown.stdout.index("accuracy")
    assert "trees" in shown.stdout and f"train.monitor={METRIC}" in shown.stdout
    assert "frauds/1: The model never predicts" in shown.stderr
    assert METRIC in run("models", "--url", stack.url).stdout
    frame = Client(stack.url).results(job).to_frame()
    assert frame[f"trees_{METRIC}"][0] > frame[METRIC][0]


def test_the_page_says_the_same(page, job):
    name = f"PR AUC of {RARE}"
    page.goto(f"/#/jobs/{job}")
    for header in (name, "Trees", f"{name} on validation"):
        expect(page.get_by_role("columnheader", name=header, exact=True)).to_be_visible()
    expect(page.get_by_label("Warnings")).to_contain_text("frauds/1: The model never predicts")
    page.goto("/#/models")
    expect(page.get_by_role("row", name="frauds")).to_contain_text(name)
    page.goto("/#/models/frauds/1")
    expect(page.get_by_role("row", name=name).last).to_contain_text("100.0%")  # the trees
    expect(page.get_by_label("Warnings")).to_contain_text(f"never predicts the class '{RARE}'")
    expect(page.get_by_text(f"train.monitor: {METRIC}")).to_be_visible()
