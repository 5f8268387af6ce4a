"""No part of a request is dropped in silence."""

import json
import re
from urllib.parse import quote

import pytest

from gcensor_core import Graph
from gcensor_core.base.errors import InputError
from gcensor_service.base.repeats import check_json_keys
from gcensor_service.base.spec_text import parse_yaml
from gcensor_service.cli.options import read_spec
from gcensor_service.cli.serving import _changes
from live import refusal


def test_every_route_refuses_an_unknown_query_parameter(api):
    for path, verbs in api.get("/openapi.json")["paths"].items():
        for verb in verbs:
            response = api.http.request(verb, re.sub("{.*?}", "x", path) + "?colour=red")
            assert refusal(response, 422).startswith("colour: Unknown query parameter"), path


@pytest.mark.parametrize(
    ("url", "body", "message"),
    [
        ("/predict/1?modle=tiny", None, "Did you mean 'model'?"),
        ("/predict/1?threshold=0.2", None, "threshold: Unknown query parameter"),
        ("/explain/1?top=1&top=2", None, "top: It is given 2 times"),
        ("/predict?model=tiny/2", {"nodes": ["1"]}, "Send it in the request's body"),
        ("/explain?top=1", {"node": "1", "top": 2}, "top: The query and the body"),
    ],
)
def test_a_query_that_would_be_ignored_names_its_cure(api, url, body, message):
    assert message in refusal(api.http.request("POST" if body else "GET", url, json=body), 422)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("yaml", "dataset: planted\ntrain: {epochs: 1}\ntrain: {lr: 0.1}"),
        ("json", '{"dataset": "planted",\n"train": {"epochs": 1},\n"tr\\u0061in"\n: {"lr": 0.1}}'),
    ],
)
def test_a_repeated_key_is_refused_with_its_line(api, tmp_path, kind, text):
    response = api.http.post("/jobs", content=text, headers={"Content-Type": f"application/{kind}"})
    assert "on line 2 and on line 3" in refusal(response, 422)
    assert [(fault["field"], fault["line"]) for fault in response.json()["errors"]] == [
        ("train", 3)
    ]
    (file := tmp_path / "given").write_text(text)
    with pytest.raises(InputError, match=r"train: .* on line 2 and on line 3"):
        read_spec(file, None) if kind == "yaml" else _changes(file)


def test_a_repeated_form_field_is_refused(api):
    files = [("edges", b"a,b\n"), ("edges", b"b,c\n")]
    response = api.http.post("/datasets", data={"name": "twice"}, files=files)
    assert refusal(response, 422).startswith("edges: It is given 2 times")


def test_only_keys_of_one_object_count_as_repeated():
    check_json_keys(json.dumps({"a": [{"a": '"a": {'}, {"a": "a"}], "b": {"a": ["a", "a"]}}))
    with pytest.raises(InputError, match=r"^new_nodes\.1\.id: "):
        check_json_keys('{"new_nodes": [{"id": 1}, {"id": 2, "x": [1, {}], "id": 3}]}')
    assert parse_yaml("a: &a {x: 1, y: 1}\nb: {<<: *a, x: 2}", "")["b"] == {"x": 2, "y": 1}
    for keys in ("1: a, '1': b", "1: a, 01: b", "yes: a, true: b"):
        with pytest.raises(InputError, match=r"^a\.0\..*given twice"):
            parse_yaml(f"a: [{{{keys}}}]", "")


@pytest.mark.parametrize(
    ("text", "line", "colon"),
    [
        ("dataset a\ntrain: {}", 1, True),
        ("dataset: a\ntrain\n  epochs: 3", 2, True),
        ("train:\n  epochs:3\n\n  lr: 1", 2, True),
        ("train:\n  lr: 1\n  epochs 3\n\nseeds: [1]", 3, True),
        ("dataset: a\n  seeds: [1]", 2, False),
        ("train: {lr: 1\n\nseeds: [1]", 1, False),
        ("name: 'a\nseeds: [1]\n", 1, False),
    ],
)
def test_a_syntax_error_marks_the_line_to_correct(text, line, colon):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, "body")
    assert (caught.value.line, "lack a colon" in caught.value.message) == (line, colon)


@pytest.mark.parametrize("node", ["two\nlines", "ends\n", "\r\n/"])
def test_an_id_may_hold_line_breaks(serve, monkeypatch, node):
    row_of = Graph.row_of  # the shared models' ids are row numbers, so one gets a second name
    monkeypatch.setattr(Graph, "row_of", lambda g, id, *a: row_of(g, "1" if id == node else id, *a))
    api = serve()
    for route in ("predict", "explain"):
        assert api.get(f"/{route}/{quote(node)}")["node"] == "1"
        assert repr(f"{node}x") in refusal(api.http.get(f"/{route}/{quote(node)}x"), 404)
