import json
import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest

from gate import EPOCHS, Gate, unbroken
from gcensor_core import Predictor, Spec, fit, load_dataset
from live import ENDLESS, QUICK, drivers, gcensor, named, refusal, until
from support import needs_benchmarks


def busy(stack):
    """The stack's drivers and trial actors."""
    return drivers(stack.family()) + named(stack.family(), "ray::ImplicitFunc")


def test_a_grid_gives_one_cell_each_with_every_seed(study):
    assert [cell["params"] for cell in study["cells"]] == [
        {"method.name": name} for name in ("gcensor", "supervised", "mlp")
    ]
    assert [cell["model"] for cell in study["cells"]] == ["study/1", "study/2", "study/3"]
    assert study["progress"] == {
        "trials_done": 15,
        "trials_total": 15,
        "seeds_done": 6,
        "seeds_total": 6,
        "nodes_done": 0,
        "nodes_total": 0,
    }
    for cell in study["cells"]:
        accuracy = cell["test"]["accuracy"]
        assert (cell["state"], cell["seeds"]) == ("succeeded", [7, 3])
        assert accuracy["mean"] == pytest.approx(statistics.mean(accuracy["values"]))
        assert accuracy["std"] == pytest.approx(statistics.stdev(accuracy["values"]))


def test_every_cell_has_its_costs_and_the_same_split(study):
    [split] = study["cells"][0]["splits"]
    assert split["seeds"] == [7, 3]
    assert sum(sum(mix.values()) for mix in split["class_mix"].values()) == 1500
    for cell in study["cells"]:
        assert cell["splits"] == [split]
        assert cell["cost"].keys() == {"seconds_per_epoch", "epochs", "seconds", "peak_memory_gb"}
        assert cell["cost"]["epochs"]["values"] == [8, 8]


def test_weak_trials_are_pruned_and_the_winner_runs_in_full_on_each_seed(study):
    assert {trial["state"] for trial in study["trials"]} == {"succeeded", "pruned"}
    assert all((trial["epoch"] < 8) == (trial["state"] == "pruned") for trial in study["trials"])
    for index, cell in enumerate(study["cells"]):
        trials = [trial for trial in study["trials"] if trial["cell"] == index]
        finished = [trial for trial in trials if trial["state"] == "succeeded"]
        winner = max(finished, key=lambda t: (t["val"]["accuracy"], -t["val"]["loss"]))
        finals = [final for final in study["seeds"] if final["cell"] == index]
        assert len(trials) == 5
        assert [(f["params"], f["epoch"]) for f in finals] == [(winner["params"], 8)] * 2
        assert cell["params"] | cell["best_params"] == winner["params"]
        assert ("method.scorer_width" in winner["params"]) == (index == 0)


def test_the_service_gives_what_the_library_gives(study):
    cell, graph = study["cells"][0], load_dataset("planted")
    spec = Spec.parse(study["spec"]).with_values(
        cell["params"] | cell["best_params"] | {"seeds": [3]}
    )
    predictor = Predictor(fit(spec, graph), graph)
    here = predictor.evaluate("test") | predictor.quality("test").metrics()
    assert here == {name: summary["values"][1] for name, summary in cell["test"].items()}


def test_a_finished_job_is_listed_keeps_its_log_and_cannot_be_cancelled(stack, study):
    path = f"/jobs/{study['id']}"
    assert study["id"] in [job["id"] for job in stack.get("/jobs")["jobs"]]
    assert "cell0-seed7 succeeded" in stack.http.get(f"{path}/logs").text
    assert "already succeeded" in refusal(stack.http.post(f"{path}/cancel"), 409)
    until(lambda: not (stack.home / "storage" / "jobs" / study["id"] / "scratch").exists())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dataset": "plantd"}, "dataset: There is no dataset 'plantd'. Did you mean 'planted'?"),
        ({"dataset": "../../etc/passwd"}, "dataset: There is no dataset"),
        ({"grid": {"dataset": ["planted", "nope"]}}, "dataset: There is no dataset 'nope'"),
        ({"train": {"epoch": 3}}, "train.epoch: Unknown field. Did you mean 'epochs'?"),
        ({"method": {"name": "gcensor", "tau": 0}}, "method.tau: Input should be greater than 0"),
        ({"\ud800": 1}, "Unknown field"),
        ({"split": {"train": 0.0001}}, "split: None of the 1500 labelled nodes is a train node"),
        ({"grid": {"encoder.layers": [1, 9]}}, "grid.encoder.layers: In the cell"),
        ({"search": {"space": {"train.rate": {"choice": [1]}}}}, "search.space.train.rate:"),
        ({"search": {"metric": "edge_auc"}}, "search.metric: 'edge_auc' is no metric to choose by"),
        ({"resources": {"cpus": 9999}}, "resources.cpus: A trial asks for 9999"),
        ({"resources": {"gpus": 64}}, "resources.gpus: A trial asks for 64"),
    ],
)
def test_a_job_that_cannot_run_is_refused_and_leaves_no_record(stack, change, message):
    before, body = stack.get("/jobs")["jobs"], json.dumps(QUICK | change)
    response = stack.http.post("/jobs", content=body, headers={"Content-Type": "application/json"})
    assert message in refusal(response, 422)
    assert len(stack.get("/jobs")["jobs"]) == len(before)


@pytest.mark.parametrize("body", ["", "dataset: planted", "[]", "{"])
def test_a_body_that_is_no_json_object_is_refused(stack, body):
    response = stack.http.post("/jobs", content=body, headers={"Content-Type": "application/json"})
    assert "Send a JSON object" in refusal(response, 422)


@pytest.mark.parametrize("route", ["", "/logs", "/trials", "/events", "/results"])
def test_an_unknown_job_is_a_404(stack, route):
    assert "id: There is no job 'nope'" in refusal(stack.http.get(f"/jobs/nope{route}"), 404)


def test_one_idempotency_key_makes_one_job(stack):
    def post(spec):
        return stack.http.post("/jobs", json=spec, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(20) as pool:
        [job] = {reply.json()["id"] for reply in pool.map(post, [ENDLESS | {"name": "once"}] * 20)}
    assert "another spec" in refusal(post(QUICK), 409)
    assert [j["id"] for j in stack.get("/jobs")["jobs"] if j["name"] == "once"] == [job]
    stack.http.post(f"/jobs/{job}/cancel")
    stack.ended(job, "cancelled")


def test_what_diverges_fails_alone(stack):
    spec = QUICK | {
        "name": "diverging",
        "grid": {"train.weight_decay": [0.01, 1e38]},
        "search": {"trials": 6, "metric": "flip", "space": {"train.lr": {"choice": [0.01, 1e30]}}},
    }
    job = stack.submit(spec)
    stack.ended(job)
    trials = stack.get(f"/jobs/{job}/trials")["trials"]
    doomed = [t["cell"] == 1 or t["params"]["train.lr"] == 1e30 for t in trials]
    assert [trial["state"] == "failed" for trial in trials] == doomed
    assert 6 < sum(doomed) < 12
    good, bad = stack.get(f"/jobs/{job}/results")["cells"]
    assert (good["best_params"], good["model"]) == ({"train.lr": 0.01}, "diverging/1")
    assert (bad["state"], bad["model"], bad["test"]) == ("failed", None, {})
    assert "diverged" in bad["error"] and (good["failure"], bad["failure"]) == (None, "error")
    assert [run.info.status for run in stack.runs(job)].count("FAILED") == sum(doomed)


def test_a_fit_past_its_memory_is_shown_as_that_and_the_other_finishes(stack):
    grid = {"encoder": [{"layers": 4, "hidden": 4096}, QUICK["encoder"]]}
    spec = QUICK | {"name": "limited", "method": {"name": "supervised"}, "grid": grid}
    job = stack.submit(spec | {"resources": {"memory_gb": 1.5}})
    stack.ended(job)
    large, small = stack.get(f"/jobs/{job}/results")["cells"]
    assert (large["state"], large["failure"]) == ("failed", "out_of_memory")
    assert (small["state"], small["failure"]) == ("succeeded", None)
    assert small["cost"]["peak_memory_gb"]["mean"] < 1.5


def test_a_fit_past_its_time_is_shown_as_that(stack):
    job = stack.submit(ENDLESS | {"name": "slow", "resources": {"minutes": 0.001}})
    assert "resources.minutes" in stack.ended(job, "failed")["error"]
    assert [fit["failure"] for fit in stack.get(f"/jobs/{job}/trials")["seeds"]] == ["out_of_time"]


def test_a_job_without_any_model_fails_with_the_cause_and_its_events_end(stack, tmp_path):
    gate, events = Gate(tmp_path, 1), []
    job = stack.submit(gate.spec(name="hopeless", train={"lr": 1e30}))
    with stack.http.stream("GET", f"/jobs/{job}/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        for line in response.iter_lines():
            events += [json.loads(line[6:])] if line[:6] == "data: " else []
            if events and events[-1]["state"] == "running":
                (gate.folder / "hold1").unlink(missing_ok=True)
    assert [event["state"] for event in events][-2:] == ["running", "failed"]
    assert "Lower train.lr" in events[-1]["error"]
    assert {run.info.status for run in stack.runs(job)} == {"FAILED"}


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")
def test_fits_run_in_parallel_cancelling_frees_them_and_a_retry_continues(stack, tmp_path):
    gate = Gate(tmp_path, 4)
    spec = gate.spec(name="cancelled", seeds=[0, 1])
    job = gate.follow(stack, stack.submit(spec))
    gate.held(4, count=2)
    until(lambda: len(stack.runs(job)) == 3)
    assert "still running" in refusal(stack.http.get(f"/jobs/{job}/results"), 409)
    assert len(busy(stack)) >= 3

    second, queued = (stack.submit(ENDLESS | {"name": "cancelled"}) for _ in range(2))
    until(lambda: stack.get(f"/jobs/{second}")["state"] == "running")
    assert stack.get(f"/jobs/{queued}")["state"] == "queued"  # two run at a time
    assert stack.http.post(f"/jobs/{queued}/cancel").json()["state"] == "cancelled"
    for running in (second, job):
        stack.http.post(f"/jobs/{running}/cancel")
        stack.ended(running, "cancelled")
    until(lambda: not busy(stack), 60)
    assert [run.info.status for run in stack.runs(job)] == ["KILLED"] * 3
    assert {fit["state"] for fit in stack.get(f"/jobs/{job}/trials")["seeds"]} == {"cancelled"}

    gate.release(4)
    retry = gcensor("retry", job, "--url", stack.url).stdout.strip()
    assert (stack.ended(retry)["retry_of"], gate.starts()) == (job, 2)
    [cell] = stack.get(f"/jobs/{retry}/results")["cells"]
    assert cell["test"]["loss"]["values"][1] == unbroken(spec, seeds=[1])["loss"]
    assert stack.get(f"/jobs/{job}")["state"] == "cancelled"
    assert [run.info.status for run in stack.runs(retry)] == ["FINISHED"] * 3
    assert [run.data.tags["gcensor.fit"] for run in stack.runs(job)] == ["job"]
    curves = stack.get(f"/jobs/{retry}/curves", metric="loss/total")["curves"]
    assert [curve["epochs"] for curve in curves] == [list(range(1, EPOCHS + 1))] * 2


def test_a_job_cancelled_while_it_saves_continues_to_one_run_and_version_for_each(stack):
    grid = {"train.class_weights.blue": [1, 2, 3]}
    spec = QUICK | {"name": "saving", "method": {"name": "stalling"}, "grid": grid}
    job = stack.submit(spec | {"search": {"trials": 1}})

    def versions():
        return stack.mlflow.search_model_versions("name = 'saving'")

    until(versions)
    stack.http.post(f"/jobs/{job}/cancel")
    stack.ended(job, "cancelled")
    retry = stack.http.post(f"/jobs/{job}/retry").json()["id"]
    stack.ended(retry)

    cells = stack.get(f"/jobs/{retry}/results")["cells"]
    assert [cell["model"] for cell in cells] == ["saving/1", "saving/2", "saving/3"]
    assert [version.tags["gcensor.job"] for version in versions()] == [retry] * 3
    *fits, parent = sorted(stack.runs(retry), key=lambda run: run.data.tags["gcensor.fit"])
    assert len(fits) == 6 and len(stack.runs(job)) == 1
    assert {(run.info.status, run.data.tags["mlflow.parentRunId"]) for run in fits} == {
        ("FINISHED", parent.info.run_id)
    }
    assert stack.get("/predict/0", model="saving/1")["label"]


def test_a_job_past_its_time_fails_and_frees_its_resources(stack):
    job = stack.submit(ENDLESS | {"name": "late", "resources": {"job_minutes": 0.05}})
    assert "resources.job_minutes" in stack.ended(job, "failed")["error"]
    until(lambda: not busy(stack), 60)


@needs_benchmarks
def test_from_a_job_to_an_explanation_on_cora_ml(stack):
    spec = {"name": "cites", "dataset": "cora_ml", "train": {"epochs": 20}, "search": {"trials": 1}}
    job = stack.submit(spec)
    stack.ended(job)
    [cell] = stack.get(f"/jobs/{job}/results")["cells"]
    assert cell["test"]["accuracy"]["mean"] > 0.8
    answers = [stack.get(f"/explain/{node}", model="cites") for node in range(20)]
    assert {answer["model"] for answer in answers} == {cell["model"]}
    assert any(a["positive_view"]["edges"] and a["negative_view"]["edges"] for a in answers)
