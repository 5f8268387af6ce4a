"""The routes that the page needs, without a browser."""

import re

import pytest
import yaml

from gcensor_core import Spec, load_dataset
from gcensor_service.protocol.plan import make_plan
from gcensor_service.storage.storage import Storage
from live import refusal
from support import ROOT

YAML = {"Content-Type": "application/yaml; charset=utf-8"}


def test_every_preset_can_run(stack, tmp_path):
    presets, graph = stack.get("/presets")["presets"], load_dataset("planted")
    files = (ROOT / "service/gcensor_service/presets").glob("*.yaml")
    assert sorted(preset["name"] for preset in presets) == sorted(file.stem for file in files)
    for preset in presets:
        spec = Spec.parse(yaml.safe_load(preset["yaml"]))
        assert make_plan(spec, lambda name: (name, graph), Storage(tmp_path)).name == "planted"


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("dataset: planted\ntrain:\n  epochs: 0\n  lr: -1", {"train.epochs": 3, "train.lr": 4}),
        ("dataset: planted\nseeds:\n  - 1\n  - x", {"seeds.1": 4}),
        ("dataset: planted\ngrid:\n  train.lr: [0.1, -1]", {"grid.train.lr": 3}),
        ("# no such graph\ndataset: plantd", {"dataset": 2}),
        ("name: a", {"dataset": None}),
        ("dataset: planted\ntrain: {lr: ]", {"body": 2}),
        ("dataset: !!python/name:os.getcwd", {"body": 1}),
        ("dataset: !!timestamp x", {"body": None}),
        ("dataset: &a [*a]", {"body": None}),
        ("- a list", {"body": None}),
        (b"\xff\x00", {"body": None}),
    ],
)
def test_a_fault_in_yaml_has_its_line(stack, text, faults):
    response = stack.http.post("/jobs", content=text, headers=YAML)
    refusal(response, 422)
    assert {fault["field"]: fault.get("line") for fault in response.json()["errors"]} == faults


def test_curves_are_those_in_mlflow(stack, study):
    path, runs = f"/jobs/{study['id']}/curves", {r.info.run_id: r for r in stack.runs(study["id"])}
    found = stack.get(path, metric="val/loss", limit=3)
    assert len(found["curves"]) == 3 and "loss/total" in found["metrics"]
    assert [name for name in found["metrics"] if "test" in name or "best" in name] == []
    epochs = {fit["id"]: fit["epoch"] for fit in study["trials"] + study["seeds"]}
    for curve in found["curves"]:
        run = runs[curve["mlflow_url"].rpartition("/runs/")[2]]
        assert run.info.run_name.split()[0] == curve["id"]
        assert curve["epochs"] == list(range(1, epochs[curve["id"]] + 1))
        assert curve["values"][-1] == run.data.metrics["val/loss"]
    assert stack.get(path, metric="x' or 1")["curves"] == []
    refusal(stack.http.get("/jobs/none/curves"), 404)


def test_nodes_are_found_and_suggested(stack, study):
    found = stack.get("/nodes", model="study/1", search="149", limit=3)
    assert [(node["id"], node["degree"]) for node in found["nodes"]] == [
        ("149", 10),
        ("1490", 10),
        ("1491", 10),
    ]
    suggested = stack.get("/suggestions", model="study/1")
    assert (suggested["model"], suggested["classes"]) == ("study/1", ["blue", "orange"])
    refusal(stack.http.get("/suggestions?model=none"), 404)


def test_the_layout_puts_each_hop_on_its_ring_and_children_near_their_parent(stack):
    found = stack.get("/layout", parents="0,0,2,1")
    places, (inner, outer) = [complex(*place) for place in found["places"]], found["rings"]
    assert list(map(abs, places)) == pytest.approx([0, inner, inner, outer, outer])
    assert [places[3], places[4]] == pytest.approx([places[i] * outer / inner for i in (2, 1)])
    assert stack.get("/layout") == {"places": [[0, 0]], "rings": []}
    for parents in ([1], [-1], ["x"], ["9" * 5000], [0] * 401, range(400)):
        refusal(stack.http.get("/layout", params={"parents": ",".join(map(str, parents))}), 422)


def test_the_pages_have_a_strict_policy_and_only_their_own_files(stack):
    for path in ("/", "/docs", "/static/app.js"):
        policy = stack.http.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and not re.search(r"unsafe|\*|http", policy)
    for path in ("%2E%2E/index.html", "%2E%2E/%2E%2E/settings.py", "vendor", "a%00"):
        refusal(stack.http.get(f"/static/{path}"), 404)
