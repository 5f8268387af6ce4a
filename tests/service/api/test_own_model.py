"""A model of uploaded tables: how it is judged, what-if requests and batch jobs."""

import csv
import io
import json
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest

from gcensor_service import Client
from live import gcensor, refusal
from own_data import AWKWARD, CLASSES, EDGES, IDS, features, upload

MODEL = {"model": "own/1"}
SPEC = {
    "dataset": "own",
    "encoder": {"hidden": 8},
    "train": {"epochs": 6, "lr": 0.02, "class_weights": {CLASSES[0]: 2}},
    "search": {
        "trials": 2,
        "metric": f"recall/{CLASSES[0]}",
        "space": {f"train.class_weights.{CLASSES[0]}": {"uniform": [2, 3]}},
    },
}


@pytest.fixture(scope="module", autouse=True)
def job(stack):
    head, *pairs = EDGES.splitlines()
    rows = [
        f'{pair},{["pay", "lend"][n % 2]},2024-01-{1 + n % 28:02},"€{n % 13},50"'
        for n, pair in enumerate(pairs)
    ]
    edges = "\n".join([f"{head},type,date,Amount", *rows])
    assert upload(stack, "own", edges=edges).status_code == 201
    return stack.ended(stack.submit(SPEC))["id"]


def scored(stack, model="own", **request):
    response = stack.http.post(f"/models/{model}/batch", json=request or None)
    assert response.status_code == 202, response.text
    job = stack.ended(response.json()["id"])
    assert (job["kind"], job["spec"]["model"], job["progress"]["nodes_done"]) == (
        "batch",
        "own/1",
        100,
    )
    return job["id"], stack.http.get(f"/jobs/{job['id']}/output")


@pytest.mark.parametrize("node", AWKWARD)
def test_an_id_survives_to_its_explanation(stack, node):
    answer = stack.get(f"/explain/{quote(node, safe='').replace('.', '%2E')}", **MODEL)
    row = IDS.index(node)
    assert answer["node"] == node
    assert {edge["source"] for edge in answer["edges"] if edge["hop"] == 1} == {
        IDS[(row + step) % 99] for step in (-6, -2, 2, 6)
    }


def test_the_results_stand_beside_the_baselines_and_mlflow_has_the_plots(stack, job, tmp_path):
    [cell] = stack.get(f"/jobs/{job}/results")["cells"]
    fits = stack.get(f"/jobs/{job}/trials")
    assert {fit["device"] for fit in (cell, *fits["trials"], *fits["seeds"])} == {"cpu"}
    wanted = {"macro_f1", "roc_auc", "pr_auc", "calibration_error", SPEC["search"]["metric"]}
    assert list(cell["baselines"]) == ["majority", "features_only", "trees"]
    assert all(wanted <= found.keys() for found in (cell["test"], *cell["baselines"].values()))

    [run] = [run for run in stack.runs(job) if run.data.tags["gcensor.kind"] == "seed"]
    logged = run.data.metrics
    assert logged["features_only_pr_auc"] == cell["baselines"]["features_only"]["pr_auc"]["mean"]
    assert len([key for key in logged if key.startswith("test_recall/")]) == 2
    folder = Path(stack.mlflow.download_artifacts(run.info.run_id, "", str(tmp_path)))
    for name in ("confusion_matrix.png", "curves.png"):
        assert (folder / name).read_bytes().startswith(b"\x89PNG")
    (a, b), (c, d) = json.loads((folder / "diagnostics.json").read_text())["confusion"]
    assert (a + d) / (a + b + c + d) == cell["test"]["accuracy"]["mean"]


def test_a_search_for_an_unknown_class_is_refused(stack):
    response = stack.http.post("/jobs", json=SPEC | {"search": {"metric": "recall/lwo"}})
    assert "search.metric: There is no class 'lwo'" in refusal(response, 422)


def test_a_new_node_is_scored_and_explained_from_raw_values_and_then_is_gone(stack):
    new = MODEL | {"new_nodes": [{"id": "new", "features": features(99)}]}
    twin, stored = stack.http.post("/predict", json=new | {"nodes": ["new", IDS[99]]}).json()[
        "predictions"
    ]
    assert twin == stored | {"node": "new", "split": None}

    added = [{"source": a, "target": b, "type": "pay"} for a, b in (("new", "007"), ("a/b", "new"))]
    linked = new | {"add_edges": added, "remove_edges": [["007", "NA"]]}
    answer = stack.http.post("/explain", json=linked | {"node": "new"}).json()
    [served] = stack.http.post("/predict", json=linked | {"nodes": ["new"]}).json()["predictions"]
    pairs = {(edge["source"], edge["target"]) for edge in answer["edges"]}
    assert {("007", "new"), ("a/b", "new")} <= pairs and ("NA", "007") not in pairs
    assert answer["prediction"]["probabilities"] == served["probabilities"] != twin["probabilities"]
    assert (
        stack.http.post("/explain?top=1", json=linked | {"node": "new"}).json()["edges"]
        == answer["edges"][:1]
    )
    assert (
        Client(stack.url).explain("new", top=1, **linked).edges[0].model_dump(mode="json")
        == answer["edges"][0]
    )
    assert "no node 'new'" in refusal(stack.http.get("/predict/new", params=MODEL), 404)


def test_an_edge_is_added_with_its_data_over_rest_the_client_and_the_command_line(stack, tmp_path):
    edge = {"source": "NA", "target": "007", "type": "pay", "time": "1 Feb 2024"}
    changes = {"add_edges": [edge | {"columns": {"amount": "€1.200,50"}}]}
    answer = stack.http.post("/explain", json=MODEL | changes | {"node": "007"}).json()
    [pair] = (edge for edge in answer["edges"] if (edge["source"], edge["hop"]) == ("NA", 1))
    assert (pair["direction"], pair["types"], pair["rows_total"]) == ("both", ["pay"], 2)
    read = {"time": "2024-02-01T00:00:00", "columns": {"Amount": 1200.5}, "added": True}
    assert pair["rows"][0] == edge | read and pair["rows"][1]["columns"] == {"Amount": 0.5}
    assert answer["prediction"] != stack.get("/explain/007", **MODEL)["prediction"]

    assert Client(stack.url).explain("007", **MODEL, **changes).model_dump(mode="json") == answer
    (path := tmp_path / "changes.json").write_text(json.dumps(changes))
    table = gcensor("explain", "007", "--model=own/1", "--url", stack.url, "--what-if", path).stdout
    assert "NA ↔ 007" in table and "pay, 2024-02-01, Amount 1200.5, added" in table


@pytest.mark.parametrize(
    ("edge", "fault"),
    [
        ("007", "add_edges.0: Give a pair"),
        (["007", "7"], "add_edges.0.type: The graph's edges have types"),
        ({"source": "007"}, "add_edges.0.target: This is required"),
        ({"source": "007", "target": "7", "type": "pya"}, "add_edges.0.type: The graph has no"),
        (
            {"source": "007", "target": "7", "type": "pay", "columns": {"a": 1}},
            "add_edges: The edges",
        ),
    ],
)
def test_a_bad_edge_is_refused(stack, edge, fault):
    response = stack.http.post("/predict", json=MODEL | {"nodes": ["007"], "add_edges": [edge]})
    assert refusal(response, 422).startswith(fault)


def test_a_column_that_is_no_feature_is_not_dropped_in_silence(stack):
    edge = {"source": "007", "target": "7", "type": "pay", "columns": {"date": "2024-02-01"}}
    answer = Client(stack.url).predict(["007"], **MODEL, add_edges=[edge])
    assert "'date' is not a feature" in answer.warnings[0]


@pytest.mark.parametrize("values", [{"sise": 3}, {"size": "large"}, {"size": {"a": 1}}])
def test_a_new_nodes_bad_value_is_refused(stack, values):
    request = MODEL | {"node": "new", "new_nodes": [{"id": "new", "features": values}]}
    detail = refusal(stack.http.post("/explain", json=request), 422)
    assert detail.startswith("new_nodes") and "size" in detail


def test_a_batch_job_writes_what_the_routes_answer(stack):
    job, response = scored(stack, "own/1", top_edges=2)
    assert response.headers["content-disposition"] == 'attachment; filename="own-1-scores.parquet"'
    table = pd.read_parquet(io.BytesIO(response.content)).set_index("node")
    assert table.index.tolist() == IDS
    assert table["known_label"].isna().tolist() == [row % 9 == 0 for row in range(100)]
    assert table.filter(like="embedding_").shape[1] == 8
    for node in ("007", "n40"):
        answer, row = stack.get(f"/explain/{node}", **MODEL), table.loc[node]
        assert row["label"] == answer["prediction"]["label"]
        assert row["probability_low"] == answer["prediction"]["probabilities"]["low"]
        for field in ("source", "target", "probability", "effect"):
            assert row[f"edge2_{field}"] == answer["edges"][1][field]
    assert table.filter(like="edge").iloc[-1].isna().all()
    assert "/output" in refusal(stack.http.get(f"/jobs/{job}/results"), 409)


def test_no_csv_cell_can_become_a_formula(stack):
    _, response = scored(stack, format="csv", embeddings=False, top_edges=1)
    header, *rows = csv.reader(io.StringIO(response.text))
    assert [row[0] for row in rows] == [f"'{id}" if id[0] in "=@" else id for id in IDS]
    assert not [cell for row in [header, *rows] for cell in row if cell[:1] in ("=", "@", "+")]
    assert not [name for name in header if "embedding" in name]


def test_a_batch_request_that_cannot_run_is_refused(stack, job):
    assert "no alias 'best'" in refusal(stack.http.post("/models/own@best/batch"), 404)
    assert "format: " in refusal(stack.http.post("/models/own/batch", json={"format": "xls"}), 422)
    for more, cause in ({}, "gpu: No node"), ({"top_edges": 1}, "gpu: Explanations"):
        assert cause in refusal(
            stack.http.post("/models/own/batch", json={"gpu": True} | more), 422
        )
    assert "/batch" in refusal(stack.http.get(f"/jobs/{job}/output"), 409)
    batch = stack.http.post("/models/own/batch").json()["id"]
    stack.http.post(f"/jobs/{batch}/cancel")
    stack.ended(batch, "cancelled")
    assert "without output" in refusal(stack.http.get(f"/jobs/{batch}/output"), 409)
