"""The README's and the tutorial's commands, as they stand in their pages."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import mlflow
import pandas as pd
import pytest

from gcensor_core import load_model
from live import GCENSOR, program
from support import ROOT, needs_benchmarks


def blocks(page):
    return re.findall(r"```bash\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow(blocks, stack, folder):
    """In a stand-in for the checkout, where port 8000 leads to the tests' service."""
    program("curl")
    links = {"examples": ROOT / "examples", "configs": ROOT / "configs", ".venv": sys.prefix}
    for name in links.keys() - {path.name for path in folder.iterdir()}:
        (folder / name).symlink_to(links[name])
    (folder / ".curlrc").write_text(f'connect-to = "localhost:8000:127.0.0.1:{stack.port}"\nfail\n')
    env = {"PATH": f"{Path(GCENSOR).parent}:{os.environ['PATH']}", "GCENSOR_URL": stack.url}
    done = subprocess.run(
        ["bash", "-ec", "".join(blocks)],
        cwd=folder,
        env=os.environ | env | {"CURL_HOME": str(folder), "no_proxy": "localhost,127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_readme_names_targets_that_exist():
    named = set(re.findall(r"(?m)(?:^|`)make (\w+)", (ROOT / "README.md").read_text()))
    targets = set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))
    assert {"demo", "test"} <= named <= targets


@needs_benchmarks
def test_the_readme_trains_on_a_real_graph_and_explains_a_node(stack, tmp_path):
    making, *rest = blocks("README.md")
    assert all(line.startswith("make ") for line in making.splitlines())  # see test_wheel.py
    done = follow(rest, stack, tmp_path)
    assert re.search(r"0/1 final fits.*so far", done.stderr)
    assert float(re.search(r"accuracy +\S+ +(\S+)", done.stdout)[1]) > 0.75
    assert "Node 42 (test), by cora/1" in done.stdout and "Dataset accounts/" in done.stdout
    assert "the top 12 of its 12 own edges, and the top 8 of" in done.stdout
    answer, _ = json.JSONDecoder().raw_decode(done.stdout, done.stdout.index('{"node"'))
    assert answer == stack.get("/explain/42", model="cora", top=5)
    picture = stack.http.get("/explain/42?model=cora&format=html")
    assert (tmp_path / "node-42.html").read_text() == picture.text


class Reader:
    """Follows the tutorial, a few numbered steps at a time."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        sections = (ROOT / "docs/tutorial.md").read_text().split("\n## ")[1:]
        self.left = {int(text.partition(".")[0]): text for text in sections}

    def do(self, *steps):
        text = "".join(self.left.pop(step) for step in steps)
        return follow(re.findall(r"```bash\n(.*?)```", text, re.DOTALL), self.stack, self.folder)

    def version(self, number):
        versions = self.stack.get("/models/fraud")["versions"]
        return next(version for version in versions if version["version"] == number)


def test_the_tutorial_follows_a_models_whole_life(stack, tmp_path):
    reader = Reader(stack, tmp_path)
    for stage in (train, cut, score, apply_to_week_two, retrain_and_compare, roll_back, delete):
        stage(reader, stack)
    assert not reader.left


def train(reader, stack):
    assert "no champion" not in reader.do(1, 2).stderr
    version = reader.version(1)
    assert version["test"]["pr_auc"] > version["baselines"]["features_only"]["pr_auc"] + 0.3
    assert version["metric"] == "pr_auc/fraud" and "trees" in version["baselines"]
    assert version["parent"] is version["decision"] is version["drift"] is None
    assert ("amount", "edges") in [
        (entry["column"], entry["of"]) for entry in version["importance"]
    ]


def cut(reader, stack):
    done = reader.do(3)
    assert "will serve its new version in place of fraud/1" in done.stderr
    first, second = reader.version(1), reader.version(2)
    decision = second["decision"]
    assert (second["parent"], second["aliases"]) == ("fraud/1", ["champion"])
    assert decision["summary"] in done.stdout and "share of all nodes" in done.stdout
    assert decision["validation"]["recall"]["value"] >= 0.8
    assert decision["test"]["recall"]["value"] == pytest.approx(second["test"]["recall/fraud"])
    assert second["test_set"] == first["test_set"]
    trees = second["baselines"]["trees"]
    assert trees["pr_auc"] == first["baselines"]["trees"]["pr_auc"] and "accuracy" not in trees
    assert second["differs"] == {
        "decision.class": "fraud",
        "decision.recall": 0.8,
        "decision.threshold": decision["threshold"],
    }


def require_cut(scores, version):
    flagged = scores["probability_fraud"].astype("float32") >= version["decision"]["threshold"]
    assert (scores["label"] == "fraud").equals(flagged) and flagged.any()


def score(reader, stack):
    done = reader.do(4, 5)
    scores = pd.read_csv(reader.folder / "scores.csv", dtype={"node": str})
    assert scores["node"].tolist() == [f"{number:05d}" for number in range(3000)]
    require_cut(scores, reader.version(2))
    top = stack.get("/models/fraud/top", count=5)
    leading = scores[scores["known_label"].isna()].nlargest(5, "probability_fraud")
    assert [n["probability"] for n in top["nodes"]] == pytest.approx(
        leading["probability_fraud"].tolist()
    )
    assert "<dd>fraud/2</dd>" in (reader.folder / "case.html").read_text()
    assert re.search(r"What-if: node applicant \(no split\), by fraud/2: fraud", done.stdout)


def apply_to_week_two(reader, stack):
    done = reader.do(6)
    parent, version = reader.version(2), reader.version(3)
    drift = version["drift"]
    assert (drift["level"], drift["columns"][0]["column"]) == ("large", "channel")
    assert drift["verdict"] in done.stdout and "'partner'" in done.stdout
    assert "clearly below the goal" in done.stderr and "no champion" not in done.stderr
    assert version["decision"]["threshold"] == parent["decision"]["threshold"]
    assert version["quality"]["verdict"] == parent["quality"]["verdict"]
    assert version["test_nodes"] > parent["test_nodes"] + 700
    assert drift["trained_on"] == parent["dataset"] != version["differs"]["dataset"]

    [cell], [run] = (
        stack.get(f"/jobs/{version['job']}/results")["cells"],
        stack.runs(version["job"]),
    )
    assert (cell["model"], cell["drift"]) == ("fraud/3", drift)
    assert cell["test"]["pr_auc"]["values"] == [run.data.metrics["test_pr_auc"]]
    files = {file.path for file in stack.mlflow.list_artifacts(run.info.run_id)}
    assert {"drift.png", "drift.json", "decision.json", "importance.png"} <= files
    assert (run.info.status, run.data.tags["gcensor.fit"]) == ("FINISHED", "version")

    stack.http.delete("/models/fraud/2").raise_for_status()  # its child needs nothing of it
    assert stack.get("/nodes", model="fraud", search="04019")["nodes"][0]["id"] == "04019"
    assert stack.get("/suggestions", model="fraud")["confident"]
    job = stack.http.post("/models/fraud/batch", json={"embeddings": False}).json()["id"]
    stack.ended(job)
    scores = pd.read_parquet(io.BytesIO(stack.http.get(f"/jobs/{job}/output").content))
    assert len(scores) == 4020
    require_cut(scores, version)
    with patch.dict(os.environ):
        mlflow.set_tracking_uri(stack.mlflow_url)
        try:
            model = mlflow.pyfunc.load_model("models:/fraud@champion")
        finally:
            mlflow.set_tracking_uri(None)
    assert model.predict(scores[["node"]].tail(50))["label"].tolist() == [*scores["label"].tail(50)]


def retrain_and_compare(reader, stack):
    done = reader.do(7)
    champion, challenger = reader.version(3), reader.version(4)
    [cell] = stack.get(f"/jobs/{challenger['job']}/results")["cells"]
    assert cell["decision"] == challenger["decision"] and cell["decision"]["summary"] in done.stdout
    assert challenger["differs"]["train.epochs"] == 15 != champion["differs"]["train.epochs"]
    assert champion["differs"]["trained_on"] != challenger["differs"]["trained_on"]
    assert "Scores from different test sets cannot be compared" in done.stdout
    assert re.search(rf"fraud/4 .* #3 \({challenger['test_nodes']} nodes\)", done.stdout)
    found = stack.get("/comparisons", models="fraud,fraud/4")
    assert (found["champion"], found["better"]) == ("fraud/3", "challenger")
    assert found["dataset"] == challenger["dataset"] and found["verdict"] in done.stdout
    assert 500 < found["nodes"] <= challenger["test_nodes"]


def roll_back(reader, stack):
    assert re.findall(r"prediction by (\S+)", reader.do(8).stdout) == ["fraud/4", "fraud/3"]


def delete(reader, stack):
    served = stack.get("/predict/03017", model="fraud")
    versions, dataset = stack.get("/models/fraud")["versions"], stack.get("/datasets/accounts")
    reader.do(9)
    exported = load_model(reader.folder / "fraud-3.gcensor").predict_one("03017")
    assert exported.probabilities == served["probabilities"]
    for path in ("/models/fraud", "/datasets/accounts"):
        assert stack.http.get(path).status_code == 404
    names = {dataset["fingerprint"], *(version["job"] for version in versions)}
    left = [path for path in stack.home.rglob("*") if path.name in names]
    assert {path.parent.name for path in left} == {"jobs"}
