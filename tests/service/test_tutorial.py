"""The tutorial's commands, as they stand in its page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from live import GCENSOR
from support import ROOT


def test_the_tutorial_goes_from_two_tables_to_a_scored_file_and_an_explained_case(stack, tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(GCENSOR).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "GCENSOR_URL": stack.url},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    [version] = stack.get("/models/fraud")["versions"]
    assert version["aliases"] == ["champion"]
    assert version["test"]["pr_auc"] > version["baselines"]["features_only"]["pr_auc"] + 0.1
    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"node": str})
    assert scores["node"].tolist() == [f"{number:05d}" for number in range(3000)]
    assert re.search(r"Node applicant \(no split\), by fraud/1: fraud", done.stdout)
