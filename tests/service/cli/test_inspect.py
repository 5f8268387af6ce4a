import json

import pandas as pd
import pytest

from commands import HEAVY, imported_by, run


@pytest.fixture
def files(tmp_path):
    (tmp_path / "nodes.csv").write_text("kind,who,size\n[red]\x1b[2J,a,1\nblue,b,2\n,c,4\n")
    (tmp_path / "edges.csv").write_text("a,b\nb,zz\n")
    paths = "--nodes", tmp_path / "nodes.csv", "--edges", tmp_path / "edges.csv"
    return "inspect", *paths, "--id-column", "who", "--label-column", "1"


def test_the_profile_comes_as_json_without_torch(files):
    output, imported = imported_by(*files, "--json")
    profile = json.loads(output)
    counts = [profile[key] for key in ("nodes", "edges", "features", "classes", "labelled")]
    assert counts == [3, 1, 1, 2, 2] and profile["columns"]["label"] == "kind"
    assert "pyarrow" in imported and not imported & {"torch", "ray", "mlflow"}


def test_the_profile_is_shown_with_its_warnings(files):
    done = run(*files)
    assert "3 nodes (2 labelled)" in done.stdout and r"[red]\x1b[2J" in done.stdout
    assert "Warning: Left out 1 dangling edge" in done.stderr


def test_a_table_may_be_a_folder_of_parts(files, tmp_path):
    pd.read_csv(tmp_path / "nodes.csv").to_parquet(tmp_path / "parts", partition_cols=["size"])
    assert "3 nodes (2 labelled)" in run(*files[:2], tmp_path / "parts", *files[3:]).stdout


def test_each_type_may_have_its_own_table(files, tmp_path):
    (rates := tmp_path / "day=1.csv").write_text("from,to,stars,day\na,a,5,1\nb,a,2,3\n")
    (items := tmp_path / "items.csv").write_text("id,price\na,2\n")
    nodes = "--nodes", f"user={files[2]}", "--nodes", f"item={items}"
    options = "--id-column", "who", "--label-column", "kind"
    shown = run("inspect", *nodes, "--edges", f"user:rates:item={rates}", *options).stdout
    for part in ("4 nodes", "Edges are directed", "1 to 3", "rates", "item", "stars"):
        assert part in shown
    assert (
        "could be a node of the types" in run("inspect", *nodes, "--edges", rates, *options).stderr
    )
    assert "--nodes TYPE=" in run(*files, "--nodes", items).stderr


@pytest.mark.parametrize("mistake", [("--decimal", "dot"), ("--split-column", "nowhere")])
def test_a_wrong_option_gets_a_sentence(files, mistake):
    done = run(*files, *mistake)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: {mistake[0][2:].replace('-', '_')}: ")


def test_help_lists_the_reading_flags_and_imports_no_parser():
    output, imported = imported_by("inspect", "--help")
    assert "--date-order" in output and "typer" in imported and not imported & HEAVY
