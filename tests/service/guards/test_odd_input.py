import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from sqlalchemy import event

from gcensor_core.sources import benchmarks
from live import QUICK, refusal

EXAMPLES = 4  # valid and invalid each, for a route without a body
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def api(serve, monkeypatch):
    """It downloads nothing, and its database fails on what Postgres would."""

    def offline(*_):
        raise httpx.ConnectError("the tests download nothing")

    monkeypatch.setattr(benchmarks, "_download", offline)
    api = serve(max_running_jobs=1, max_queued_jobs=1000)

    @event.listens_for(api.services.database.engine, "before_cursor_execute")
    def as_postgres(connection, cursor, statement, values, *_):
        for value in values:
            assert not (isinstance(value, str) and "\0" in value)
            assert not (isinstance(value, int) and abs(value) >= 2**31)

    return api


def cancelled_job(api):
    api.submit(QUICK)  # it takes the only turn, so the next can be cancelled without Ray
    job = api.submit(QUICK)
    assert api.http.post(f"/jobs/{job}/cancel").json()["state"] == "cancelled"
    return job


def test_schemathesis_finds_no_500(api, shelf):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json"))
    job, answered = cancelled_job(api), Counter()

    def fuzz(operation, mode, session):
        @seed(6)
        @settings(
            max_examples=EXAMPLES * (3 if operation.body else 1),
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode))
        def send(drawn):
            for case in variants(drawn, job):
                response = case.call(base_url=api.url, session=session)
                answered[operation.label, response.status_code] += 1
                assert response.status_code < 500 or case.path == "/readyz", (case, response.text)
                if response.status_code >= 400:
                    assert response.headers["content-type"] == ["application/problem+json"]

        send()

    with requests.Session() as session:
        for operation in (found.ok() for found in schema.get_all_operations()):
            fuzz(operation, GenerationMode.POSITIVE, session)
            if operation.query or operation.body:
                fuzz(operation, GenerationMode.NEGATIVE, session)
    for alias in shelf.client.get_registered_model("tiny").aliases:
        shelf.client.delete_registered_model_alias("tiny", alias)
    assert answered.total() > 300 and answered["POST /jobs", 202] and answered["POST /explain", 200]


def variants(case, job):
    """Random names are unknown, and one bad field hides the others. So it is also changed."""
    yield case
    if case.method == "DELETE":  # the other routes need the job and the model
        return
    case.headers.pop("Idempotency-Key", None)
    real = {"id": job, "name": "tiny", "model": "tiny", "node": "1"}
    case.path_parameters, case.query = (
        {key: real.get(key, value) for key, value in (part or {}).items()}
        for part in (case.path_parameters, case.query)
    )
    sound = {"/jobs": QUICK, "/predict": {"nodes": ["1"]}, "/explain": {"node": "1"}}.get(case.path)
    if sound and isinstance(case.body, dict):
        for key, value in case.body.items():
            case.body = sound | {key: value}
            yield case
    elif case.path_parameters:
        yield case


def test_odd_values_break_neither_the_request_nor_the_lists(api):
    for value in ["\0", "\ud800", float("nan"), 10**30, -1, 1e308]:
        send_everywhere(api, value)


def send_everywhere(api, value):
    unused = {"space_by_method": {"mlp": {str(value): {"choice": [value]}}}}
    changes = [{"search": unused}, {"dataset": value}, {"name": value}, {"split": {"seed": value}}]
    changes += [{"train": {key: value}} for key in ("class_weights", "monitor", "batch_size")]
    changes += [{"grid": {"dataset": [value]}}, {"encoder": {"name": value}}]
    posts = [("/jobs", QUICK | change) for change in changes]
    new = [{"id": value}, {"id": "new", "features": {"0": value}}]
    for change in [{"model": value}, {"top": value}, *({"new_nodes": [node]} for node in new)]:
        posts.append(("/explain", {"node": "1"} | change))
    posts.append(("/predict", {"nodes": [value], "new_nodes": new[:1]}))
    posts.append(("/explain", {"node": "new", "new_nodes": new[1:]}))
    for path, body in posts:
        response = api.http.post(path, content=json.dumps(body), headers=JSON)
        assert response.status_code < 500, body
    text, job = quote(str(value), errors="surrogatepass"), cancelled_job(api)
    for path in ("/jobs?offset=", "/jobs?limit=", "/jobs/", "/datasets/", "/models/", "/predict/"):
        assert api.http.get(path + text).status_code < 500, path
    assert api.http.post(f"/jobs/{text}/cancel").status_code == 404
    assert api.services.database.change(job, ("cancelled",), error=f"A log held {value}.")
    assert api.get("/jobs")["jobs"][0]["error"].startswith("A log held")


def test_no_request_field_is_a_url_or_a_path(api):
    document, names, formats, seen = api.get("/openapi.json"), set(), set(), set()

    def visit(part):
        if isinstance(part, dict):
            if (ref := part.get("$ref")) and ref not in seen:
                seen.add(ref)
                visit(document["components"]["schemas"][ref.rpartition("/")[2]])
            names.update(part.get("properties", ()), [part["name"]] if "in" in part else ())
            formats.add(str(part.get("format")))
        for inner in (
            part.values() if isinstance(part, dict) else part if type(part) is list else ()
        ):
            visit(inner)

    for verbs in document["paths"].values():
        for route in verbs.values():
            visit([route.get("parameters"), route.get("requestBody")])
    assert {"dataset", "fanout", "scorer_width", "id_column", "alias", "features"} <= names
    place = r"(?i)(^|[_-])(ur[li]|path|file|filename|dir|folder|address|host|endpoint)s?($|[_-])"
    assert [name for name in names if re.search(place, name)] == []
    assert [name for name in formats if re.search("[ui]ri|url|path|host|ipv", name)] == []


def test_encoded_separators_touch_nothing_outside_the_home(serve, shelf, tmp_path):
    shutil.copytree(shelf.storage.url, tmp_path / "home/storage")
    api = serve(home=tmp_path / "home", storage_url=None)
    (bait := tmp_path / "bait").mkdir()
    (bait / "trials.json").write_text("kept")
    touched, watching = [], [True]

    def audit(name, arguments):
        if watching and (name == "open" or name.startswith(("os.", "shutil.", "pathlib."))):
            touched.extend(str(a) for a in arguments if isinstance(a, str | Path))

    sys.addaudithook(audit)  # it cannot be removed
    places = ["../" * steps + "bait" for steps in (1, 2, 3)] + [str(bait), "..\\..\\..\\bait"]
    encoded = [quote(place, safe="").replace(".", "%2E") for place in places]
    real = {"name": "tiny", "alias": "a"}
    try:
        for path, verbs in api.get("/openapi.json")["paths"].items():
            for name in re.findall("{(.*?)}", path):
                for value in [*encoded, *map(quote, encoded)]:
                    for verb in verbs:
                        url = path.format_map(real | {name: value})
                        body = {"version": 1} if verb == "put" else None
                        assert api.http.request(verb, url, json=body).is_client_error, url
        for place in places:
            refusal(api.http.post("/jobs", json={"dataset": place}), 422)
            refusal(api.http.post("/datasets", data={"name": place}, files={"graph": b"x"}), 422)
        api.submit(QUICK)
    finally:
        watching.clear()
    assert any("plan.json" in path for path in touched)  # so the hook sees the server's threads
    assert [path for path in touched if "bait" in path] == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bait", "home"]
    assert (bait / "trials.json").read_text() == "kept"
