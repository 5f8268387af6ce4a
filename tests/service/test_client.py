import json
import re
import runpy
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from commands import run
from gcensor_core.base.errors import InputError
from gcensor_service import Client, ServiceError
from support import ROOT

EDGES = pd.DataFrame({"source": ["007", "07"], "target": ["07", "7"]})


@pytest.fixture
def scripted():
    """A server that gives its `replies` in turn, each a status and a Retry-After."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, pause = server.replies.pop(0)
            self.send_response_only(status)
            if pause is not None:
                self.send_header("Retry-After", pause)
            self.end_headers()
            answer = {"model": "m/1", "predictions": [], "warnings": [], "detail": "Not now."}
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_question_is_repeated_a_few_times_when_the_service_says_when(scripted, monkeypatch):
    client, pauses = Client(scripted.url), []
    monkeypatch.setattr("gcensor_service.client.connection.sleep", pauses.append)
    scripted.replies = [(429, "2"), (503, "9999"), (200, None)]
    assert client.predict(["1"]).model == "m/1" and pauses == [2, 30]
    for replies, ask in (
        ([(503, "1")] * 4, lambda: client.explain("1")),
        ([(503, None)], lambda: client.explain("1")),
        ([(429, "60")], lambda: client.submit({"dataset": "planted"})),
    ):
        scripted.replies = replies
        with pytest.raises(ServiceError, match="Not now"):
            ask()
        assert replies == []


@pytest.mark.parametrize(("status", "code"), [(500, 1), (404, 2), (429, 3), (503, 3), (401, 4)])
def test_the_exit_code_says_what_kind_of_refusal_it_was(scripted, status, code):
    scripted.replies = [(status, None)]
    done = run("jobs", "--json", "--url", scripted.url)
    assert (done.returncode, done.stdout, done.stderr) == (code, "", "Error: Not now.\n")


def test_the_page_goes_from_frames_to_a_job_and_from_a_job_to_a_frame(
    stack, study, tmp_path, monkeypatch
):
    page = (ROOT / "docs/python.md").read_text()
    _, submitting, reading, _ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.setenv("GCENSOR_URL", stack.url)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/make_accounts.py"), run_name="__main__")
    exec(submitting, names := {})
    client, job = names["client"], names["job"]
    with pytest.raises(TimeoutError, match=job.id):
        client.wait(job, timeout=0)
    assert client.wait(client.cancel(job)).state == "cancelled"  # the study stands in for it
    files = client.upload("bank", "accounts.csv", "payments.csv", label_column="status")
    assert names["profile"].feature_columns == files.feature_columns
    assert (names["profile"].edges, names["profile"].class_counts) == (
        files.edges,
        files.class_counts,
    )

    exec(reading, names := {"client": client, "job": study["id"]})
    columns = ["method.name", "model", "accuracy", "accuracy_std"]
    assert names["table"][columns].to_numpy().tolist() == [
        [c["params"]["method.name"], c["model"], *map(c["test"]["accuracy"].get, ("mean", "std"))]
        for c in study["cells"]
    ]


def test_a_folder_of_parts_is_uploaded_as_one_table(stack, tmp_path):
    nodes = pd.DataFrame({"id": [*"abc"], "size": [0.5, 1, 2], "label": [*"xyx"]})
    nodes.to_parquet(tmp_path / "nodes", partition_cols=["label"])
    edges = pd.DataFrame({"source": [*"ab"], "target": [*"bc"]})
    profile = Client(stack.url).upload("parts", tmp_path / "nodes", edges)
    assert (profile.edges, profile.class_counts) == (2, {"x": 2, "y": 1})


def test_a_frame_keeps_its_index_and_its_types(stack):
    columns = {
        "odd": [1, "x", None],
        5: [0.5, np.nan, 2],
        "seen": [date(2024, 1, d) for d in (1, 2, 9)],
    }
    nodes = pd.DataFrame(columns | {"label": pd.Categorical(["a", "b", None])})
    nodes.index = pd.Index(["007", "07", "7"], name="who")
    before, client = nodes.copy(), Client(stack.url)
    profile = client.upload("frames", nodes, EDGES.iloc[::-1])
    assert (profile.columns.id, profile.nodes, profile.edges, profile.labelled) == ("who", 3, 2, 2)
    kinds = {column.column: column.kind for column in profile.feature_columns}
    assert (kinds["5"], kinds["seen"]) == ("number", "date") and nodes.equals(before)
    client.delete_dataset("frames")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([["007", "a"]], "pandas DataFrame"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Two columns are called 'a'"),
        (pd.DataFrame({"id": [1], "thing": [object()]}), "thing"),
    ],
)
def test_a_table_that_cannot_be_sent_is_refused_here(scripted, nodes, message):
    with pytest.raises(InputError, match=message):
        Client(scripted.url).upload("frames", nodes, EDGES)


def test_ids_may_come_from_numpy_or_pandas(stack, study):
    client = Client(stack.url)
    table = client.predict(pd.Series([2, 1]), "study").to_frame()
    answer = client.explain(np.int64(1), "study").prediction
    assert table["node"].tolist() == ["2", "1"] and table["label"][1] == answer.label
    assert table[f"probability_{answer.label}"][1] == answer.probabilities[answer.label]


@pytest.mark.parametrize("node", ["..", "a/b?c#d", "Zoë", "%2F"])
def test_the_client_sends_any_id_as_it_is(stack, study, node):
    with pytest.raises(ServiceError) as caught:
        Client(stack.url).explain(node, "study")
    assert caught.value.status == 404 and f"no node {node!r}" in str(caught.value)
