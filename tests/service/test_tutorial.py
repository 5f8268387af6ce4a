"""The README's and the tutorial's commands, as they stand in their pages."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from live import GCENSOR, program
from support import ROOT, needs_benchmarks


def blocks(page):
    return re.findall(r"```bash\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow(blocks, stack, folder):
    """In a stand-in for the checkout, where port 8000 leads to the tests' service."""
    program("curl")
    for name in ("examples", "configs"):
        (folder / name).symlink_to(ROOT / name)
    (folder / ".venv").symlink_to(sys.prefix)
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


def test_the_tutorial_goes_from_two_tables_to_a_scored_file_and_an_explained_case(stack, tmp_path):
    done = follow(blocks("docs/tutorial.md"), stack, tmp_path)
    [version] = stack.get("/models/fraud")["versions"]
    assert version["aliases"] == ["champion"]
    assert version["test"]["pr_auc"] > version["baselines"]["features_only"]["pr_auc"] + 0.3
    assert version["metric"] == "pr_auc/fraud" and "trees" in version["baselines"]
    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"node": str})
    assert scores["node"].tolist() == [f"{number:05d}" for number in range(3000)]
    assert "<dd>fraud/1</dd>" in (tmp_path / "case.html").read_text()
    assert re.search(r"Node applicant \(no split\), by fraud/1: fraud", done.stdout)
