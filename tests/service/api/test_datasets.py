import gzip
import os
from pathlib import Path

import pandas as pd
import pytest

from gcensor_core import read_graph
from gcensor_service.client import Client, ServiceError
from live import ENDLESS, UNPACKED_LIMIT, UPLOAD_LIMIT, refusal
from own_data import EDGES, NODES, upload


def stored(stack):
    return sorted(path.name for path in (stack.home / "storage" / "datasets").glob("*"))


def test_an_upload_gives_the_profile_that_the_library_gives(stack, tmp_path):
    (tmp_path / "nodes.csv").write_text(NODES), (tmp_path / "edges.csv").write_text(EDGES)
    graph, profile = read_graph(tmp_path / "nodes.csv", tmp_path / "edges.csv")
    response = upload(stack, "profiled", id_column="1", split_column="")
    assert (response.status_code, response.headers["location"]) == (201, "/datasets/profiled/1")
    found = response.json()
    assert profile.model_dump(mode="json").items() <= found.items()
    assert (found["version"], found["fingerprint"]) == (1, graph.fingerprint)
    assert found == stack.get("/datasets/profiled") == stack.get("/datasets/profiled/1")
    assert found in stack.get("/datasets")["datasets"]


def test_frames_of_several_types_are_one_dataset(stack):
    users = pd.DataFrame({"id": [1, 2, 3], "label": [*"xyx"]})
    nodes = {"user": users, "item": pd.DataFrame({"id": [3, 1]})}
    rates = pd.DataFrame({"source": [3, 1], "target": [3, 1], "stars": [5, 1]})
    client = Client(stack.url)
    found = client.upload("shop", nodes, {("user", "rates", "item"): rates}, directed=False)
    assert (found.node_types, found.edge_types) == ({"user": 3, "item": 2}, {"rates": 2})
    assert not found.directed and found == client.dataset("shop")
    with pytest.raises(ServiceError, match=r"edges.rates: .*'user:rates:item'"):
        client.upload("shop", nodes, {"rates": rates})
    files = {"nodes": NODES, "nodes.user": NODES, "edges": EDGES}
    mixed = stack.http.post("/datasets", data={"name": "shop"}, files=files)
    assert "Give each of several tables a type" in refusal(mixed, 422)


def test_only_new_content_makes_a_version_and_a_deleted_number_is_not_used_again(stack):
    before, changed = stored(stack), [EDGES + f"n1,n{far}\n" for far in (20, 30)]
    versions = [
        upload(stack, "grows", edges=edges).json() for edges in changed[:1] * 2 + changed[1:]
    ]
    assert [found["version"] for found in versions] == [1, 1, 2]
    assert stack.get("/datasets/grows/1") == versions[0]

    assert upload(stack, "twin", edges=changed[0]).status_code == 201
    assert stack.http.delete("/datasets/grows/2").status_code == 204
    assert stack.get("/datasets/grows") == versions[0]
    assert "It has: 1." in refusal(stack.http.get("/datasets/grows/2"), 404)
    assert stack.http.delete("/datasets/grows").status_code == 204
    assert "no dataset 'grows'" in refusal(stack.http.delete("/datasets/grows"), 404)
    assert stored(stack) == sorted([*before, versions[0]["fingerprint"]])  # the twin's
    assert upload(stack, "grows").json()["version"] == 3


def test_a_job_pins_its_version_and_neither_it_nor_a_model_loses_its_data(stack):
    upload(stack, "pinned")
    job = stack.submit(ENDLESS | {"dataset": "pinned"})
    assert f"needed by job {job}" in refusal(stack.http.delete("/datasets/pinned"), 409)
    stack.http.post(f"/jobs/{job}/cancel")
    stack.ended(job, "cancelled")

    job = stack.submit({"dataset": "pinned", "train": {"epochs": 2}})
    upload(stack, "pinned", nodes=NODES + "late,1,red,yes\n")
    assert stack.ended(job)["datasets"] == ["pinned/1"]
    assert stack.get("/models/pinned")["versions"][0]["dataset"] == "pinned/1"
    assert "no node 'late'" in refusal(stack.http.get("/predict/late?model=pinned"), 404)
    assert "needed by model pinned/1" in refusal(stack.http.delete("/datasets/pinned"), 409)
    assert stack.http.delete("/datasets/pinned/2").status_code == 204
    assert stack.http.delete("/models/pinned/1").status_code == 204
    assert "\x1b" not in stack.http.get(f"/jobs/{job}/logs").text
    assert stack.http.delete("/datasets/pinned").status_code == 204


def test_an_upload_takes_the_place_of_a_built_in_dataset_and_says_so(stack):
    assert "built in" in refusal(stack.http.get("/datasets/dblp"), 404)
    assert "not the built-in dataset" in upload(stack, "dblp").json()["warnings"][-1]
    job = stack.http.post("/jobs", json=ENDLESS | {"dataset": "dblp"}).json()
    stack.http.post(f"/jobs/{job['id']}/cancel")
    assert job["datasets"] == ["dblp/1"]
    stack.ended(job["id"], "cancelled")


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"name": "../up"}, 422, "name: Use up to 64 letters"),
        ({"edges": None}, 422, "edges: "),
        ({"nodes": b"\x89PNG\r\n\x1a\n" + bytes(range(256))}, 422, "nodes: "),
        ({"nodes": NODES + "n1,9,red,no\n"}, 422, "'n1'"),
        ({"label_column": "lable"}, 422, "label_column: "),
        ({"lable_column": "label"}, 422, "Did you mean 'label_column'"),
        ({"edges": gzip.compress(b"n1,n2\n" * (UNPACKED_LIMIT // 6 + 1), 1)}, 413, "edges: "),
        ({"edges": b"n1,n2\n" * (UPLOAD_LIMIT // 6 + 1)}, 413, "GCENSOR_MAX_UPLOAD_BYTES"),
    ],
    ids=["name", "no edges", "image", "clash", "column", "option", "unpacked", "size"],
)
def test_a_failed_upload_names_the_cause_and_leaves_nothing(stack, change, status, message):
    before = stored(stack), stack.get("/datasets")
    detail = refusal(upload(stack, **{"name": "failed"} | change), status)
    assert message in detail and "/dev/fd" not in detail
    assert (stored(stack), stack.get("/datasets")) == before


def test_a_request_without_its_files_is_told_how_to_send_them(stack):
    assert "multipart form" in refusal(stack.http.post("/datasets", json={"name": "a"}), 422)
    assert "graph=@FILE" in refusal(upload(stack, "a", graph="graph.gml"), 422)


def test_an_upload_that_announces_no_size_is_cut_off_at_the_limit(stack):
    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="graph"; filename="g"\r\n\r\n'
        yield from [b"x" * 2**20] * (UPLOAD_LIMIT // 2**20 + 1)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "over the limit" in refusal(
        stack.http.post("/datasets", content=body(), headers=headers), 413
    )


@pytest.mark.skipif(not os.environ.get("GCENSOR_DATA_DIR"), reason="needs the user files")
def test_one_graph_file_is_enough(stack):
    books = Path(os.environ["GCENSOR_DATA_DIR"], "../user-files/polbooks/polbooks.gml")
    form = {"name": "books", "label_column": "value"}
    found = stack.http.post("/datasets", data=form, files={"graph": books.read_bytes()}).json()
    assert (found["nodes"], found["edges"], found["classes"]) == (105, 441, 3)
