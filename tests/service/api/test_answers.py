import jsonschema
import pytest

from gcensor_core import load_dataset
from gcensor_core.data.splits import rows_in
from live import refusal

MODEL = {"model": "study/1"}


def predict(stack, **request):
    return stack.http.post("/predict", json=MODEL | request)


def test_served_predictions_give_the_reported_test_accuracy(stack, study):
    graph = load_dataset("planted")
    rows = rows_in(graph.split, "test")[::-1]
    answers = predict(stack, nodes=list(map(str, rows))).json()["predictions"]
    assert [(a["node"], a["split"]) for a in answers] == [(str(row), "test") for row in rows]
    right = [a["label"] == graph.classes[graph.y[int(a["node"])]] for a in answers]
    assert sum(right) / len(right) == stack.get("/models/study")["versions"][0]["test"]["accuracy"]
    assert stack.get(f"/predict/{rows[0]}", **MODEL) == answers[0] | MODEL


def test_an_explanation_has_both_views_and_repeats(stack, study):
    whole = stack.get("/explain/1", **MODEL)
    assert whole == stack.get("/explain/1", **MODEL, format="json")
    assert (whole["node"], whole["model"], whole["edges_total"]) == ("1", "study/1", 10)
    answer = stack.get("/explain/1", **MODEL, threshold=whole["edges"][2]["probability"], top=5)
    pairs = [[edge["source"], edge["target"]] for edge in whole["edges"]]
    assert answer["positive_view"]["edges"] == pairs[:3]
    assert answer["negative_view"]["edges"] == pairs[3:5]

    [cut] = predict(stack, nodes=["1"], remove_edges=pairs[3:]).json()["predictions"]
    assert cut["probabilities"] == answer["positive_view"]["prediction"]["probabilities"]
    assert stack.get("/predict/1", **MODEL)["probabilities"] == whole["prediction"]["probabilities"]


def test_reasons_come_on_request_by_either_method(stack, study):
    plain, full = (stack.get("/explain/1", **MODEL, **more) for more in ({}, {"reasons": True}))
    reasons = full["reasons"]
    assert full | {"reasons": None} == plain
    total = reasons["baseline"] + sum(column["contribution"] for column in reasons["columns"])
    assert total == pytest.approx(reasons["log_odds"], abs=1e-4)

    def post(query, **body):
        return stack.http.post("/explain", params=query, json=MODEL | {"node": "1"} | body)

    assert post({}, reasons=True).json() == post({"reasons": True}).json() == full
    assert refusal(post({"reasons": True}, reasons=False), 422).startswith("reasons: The query")


@pytest.mark.parametrize(
    ("path", "query", "status", "start"),
    [
        ("/predict/99999", {}, 404, "node: The graph has no node '99999'. Its ids are"),
        ("/explain/a/b", {}, 404, "node: The graph has no node 'a/b'"),
        ("/explain/1", {"threshold": 2}, 422, "threshold: "),
        ("/explain/1", {"threshold": "nan"}, 422, "threshold: "),
        ("/explain/1", {"top": -1}, 422, "top: "),
        ("/explain/1", {"format": "pdf"}, 422, "format: "),
        ("/nowhere", {}, 404, "Not Found: GET /nowhere"),
        ("/predict", {}, 405, "Method Not Allowed"),
    ],
)
def test_a_bad_query_names_its_field(stack, study, path, query, status, start):
    assert refusal(stack.http.get(path, params=MODEL | query), status).startswith(start)


@pytest.mark.parametrize(
    ("request_", "status", "start"),
    [
        ({"nodes": []}, 422, "nodes: "),
        ({"nodes": [1.5]}, 422, "nodes.0: "),
        ({"nodes": ["1", "x"]}, 404, "nodes: The graph has no node 'x'"),
        (
            {"nodes": ["1"], "remove_edges": [["1", "2"]]},
            422,
            "remove_edges: The graph has no edge",
        ),
        ({"nodes": ["1"], "remove_edges": [["1"]]}, 422, "remove_edges.0"),
        ({"nodes": ["1"], "remove": []}, 422, "remove: Unknown field"),
    ],
)
def test_a_bad_body_names_its_field(stack, study, request_, status, start):
    assert refusal(predict(stack, **request_), status).startswith(start)


def test_every_json_route_has_an_example_that_fits_its_schema(stack):
    document = stack.get("/openapi.json")
    parts = [
        part
        for methods in document["paths"].values()
        for operation in methods.values()
        for status, part in operation["responses"].items()
        if status != "503"
    ]
    bodies = [
        body for part in parts for kind, body in part.get("content", {}).items() if "json" in kind
    ]
    assert len(bodies) > 20
    for body in bodies:
        jsonschema.validate(
            body["example"], body["schema"] | {"components": document["components"]}
        )
    method = document["components"]["schemas"]["Spec"]["properties"]["method"]
    assert {"$ref": "#/components/schemas/GcensorConfig"} in method["anyOf"]
