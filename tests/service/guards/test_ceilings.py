"""Each stated limit, and one past it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcensor_core import Spec, load_dataset
from gcensor_core.base.errors import InputError
from gcensor_core.methods import METHODS
from gcensor_core.spec.grid import expand
from gcensor_core.spec.model import make_method
from gcensor_core.training.settling import settle
from gcensor_service.cli.options import read_spec
from gcensor_service.protocol.model_size import require_small, sizes_of
from gcensor_service.protocol.plan import make_plan
from live import QUICK, refusal, until
from support import small_graph, small_spec

JSON = {"Content-Type": "application/json"}


def parameters(spec, graph):
    return sum(p.numel() for p in make_method(spec, graph).parameters())


def nested(levels):
    return "[" * levels + "]" * levels


def test_a_json_body_has_a_small_limit_and_an_upload_a_large_one(api):
    body = json.dumps({"nodes": ["1"]}).encode().ljust(2**20)
    assert api.http.post("/predict", content=body, headers=JSON).is_success
    for content in (body + b" ", iter([body, b" "])):  # with and without a Content-Length
        response = api.http.post("/predict", content=content, headers=JSON)
        assert "GCENSOR_MAX_JSON_BYTES" in refusal(response, 413)
    refusal(api.http.post("/predict", files={"graph": body}), 413)
    assert refusal(api.http.post("/datasets", files={"graph": body}), 422).startswith("name: ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_nesting(api, encoding):
    def post(levels):
        body = f'{{"model": "\\"{"]" * 50}", "nodes": {nested(levels - 1)}}}'.encode(encoding)
        return refusal(api.http.post("/predict", content=body, headers=JSON), 422)

    assert post(32).startswith("nodes.0: ")
    assert "more than 32 levels" in post(33)
    assert "more than 32 levels" in post(100_000)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(31))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"a: {nested(32)}", "more than 32 levels"),
        (f"a: {nested(100_000)}", "more than 32 levels"),
        (CHAIN, "more than 32 levels"),
        (BOMB, "over 1,048,576 characters"),
        ("#" * (2**20 + 1), "over 1,048,576 characters"),
        ("a: &a [*a]", "Circular"),
    ],
    ids=["deep", "deeper", "chain", "bomb", "long", "circle"],
)
def test_yaml_that_would_exhaust_the_parser_is_refused(tmp_path, text, message):
    (spec := tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_spec(spec, None)
    spec.write_text(f"a: &a {nested(31)}\nb: *a")
    assert read_spec(spec, None)["b"] == json.loads(nested(31))
    with pytest.raises(InputError, match=message):
        read_spec(spec, [f"c={text}"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoder": {"layers": 5}}, "encoder.layers: Input should be less than or equal to 4"),
        ({"encoder": {"hidden": 4097}}, "encoder.hidden: "),
        ({"train": {"fanout": 2**31}}, "train.fanout: "),
        ({"train": {"epochs": 100_001}}, "train.epochs: "),
        ({"seeds": list(range(101))}, "seeds: "),
        ({"search": {"trials": 10_001}}, "search.trials: Input"),
        ({"search": {"trials": 2380}, "grid": {"train.epochs": [1] * 21}}, "49,980 trials and 21"),
        ({"search": {"space": {"train.lr": {"choice": [1] * 257}}}}, "It lists 257 values"),
        ({"search": {"space": {"encoder.layers": {"randint": [1, 5]}}}}, "The value 5"),
        ({"grid": {"train.lr": [1] * 1001}}, "grid: It has 1001 cells"),
        ({"grid": {"train" + ".a" * 32: [1]}}, "more than 32 levels"),
        (
            {"method": {"name": "bgrl"}, "encoder": {"name": "gin", "layers": 4, "hidden": 4096}},
            "the limit is 200,000,000",
        ),
    ],
)
def test_a_spec_past_a_limit_is_refused_and_stores_nothing(api, shelf, change, message):
    def stored():
        return sorted(shelf.storage.store.folder("").glob("*/*")), api.get("/jobs")

    before = stored()
    assert message in refusal(api.http.post("/jobs", json=QUICK | change), 422)
    assert stored() == before


def test_the_limits_on_fits_and_parameters_are_settings(serve):
    graph = load_dataset("planted")
    most = parameters(settle(Spec.parse(QUICK), graph)[0], graph)
    api = serve(max_fits=6, max_parameters=most)
    spec = QUICK | {"search": {"trials": 2}, "seeds": [1, 2]}
    spec["split"] = {"kind": "random", "seed": "per_seed"}
    api.submit(spec)
    more = spec | {"search": {"trials": 5}, "split": {"seed": 0}}
    assert "GCENSOR_MAX_FITS" in refusal(api.http.post("/jobs", json=more), 422)
    wider = QUICK | {"encoder": {"layers": 1, "hidden": 17}}
    assert "GCENSOR_MAX_PARAMETERS" in refusal(api.http.post("/jobs", json=wider), 422)


@pytest.mark.parametrize("method", METHODS.built_in)
def test_the_count_is_that_of_the_real_model(method):
    graph, [cell] = small_graph(), expand(small_spec(method__name=method))
    count = parameters(cell.spec, graph)
    require_small(cell, sizes_of(graph), count)
    with pytest.raises(InputError, match=f"has {count:,} parameters"):
        require_small(cell, sizes_of(graph), count - 1)


def test_a_search_counts_as_its_largest_model(shelf):
    largest = {"encoder.first_hidden": 90, "encoder.layers": 3, "method.scorer_width": 200}
    space = {
        "encoder.first_hidden": {"choice": [4, 90, 8]},
        "encoder.layers": {"randint": [1, 3]},
        "method.scorer_width": {"choice": [200, 2]},
    }
    spec = small_spec(encoder__layers=1, inputs__labels=False, search={"space": space})
    count = parameters(settle(spec.with_values(largest), shelf.graph)[0], shelf.graph)
    arguments = spec, lambda name: (name, shelf.graph), shelf.storage
    make_plan(*arguments, max_parameters=count)
    with pytest.raises(InputError, match=f"with {largest} has"):
        make_plan(*arguments, max_parameters=count - 1)


def test_an_uploaded_table_counts_with_its_encoded_width(serve, tmp_path):
    api = serve(max_parameters=1, storage_url=str(tmp_path / "storage"))
    nodes = "id,colour,label\n" + "".join(f"n{n},c{n % 5},{'ab'[n % 2]}\n" for n in range(40))
    files = {"nodes": nodes.encode(), "edges": b"source,target\nn1,n2\n"}
    width = api.http.post("/datasets", data={"name": "own"}, files=files).json()["features"]
    detail = refusal(api.http.post("/jobs", json={"dataset": "own"}), 422)
    assert width > 1 and f"On the {width} features" in detail


def test_a_full_queue_refuses_new_jobs_but_not_repeats(serve, tmp_path):
    api = serve(max_running_jobs=1, max_queued_jobs=2, storage_url=str(tmp_path / "storage"))
    first = api.submit(QUICK)
    until(lambda: api.get(f"/jobs/{first}")["state"] == "running")

    def post(key):
        return api.http.post("/jobs", json=QUICK, headers={"Idempotency-Key": str(key)})

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(post, range(6)))
    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [202] * 2 + [429] * 4
    assert len(list((tmp_path / "storage/jobs").iterdir())) == 3
    assert "GCENSOR_MAX_QUEUED_JOBS" in refusal(post("more"), 429)
    assert api.http.post("/models/tiny/batch").headers["Retry-After"] == "60"
    job = post(statuses.index(202)).json()["id"]
    api.http.post(f"/jobs/{job}/cancel")
    assert post("more").status_code == 202
    refusal(api.http.post(f"/jobs/{job}/retry"), 429)


@pytest.mark.parametrize(
    ("field", "most", "item"),
    [
        ("nodes", 10_000, lambda n: "1"),
        ("add_edges", 10_000, lambda n: ["1", "59"]),
        ("remove_edges", 10_000, lambda n: ["0", "1"]),
        ("new_nodes", 1000, lambda n: {"id": f"new{n}"}),
    ],
)
def test_the_lists_of_a_question(api, field, most, item):
    items = [item(n) for n in range(most + 1)]
    assert api.http.post("/predict", json={"nodes": ["1"], field: items[1:]}).is_success
    response = api.http.post("/predict", json={"nodes": ["1"], field: items})
    assert refusal(response, 422).startswith(
        f"{field}: It has too many items. Give at most {most:,}"
    )
