from pathlib import Path

import live
from gate import GATED, Gate, unbroken
from live import alive, named, refusal, until


def scratch_of(stack):
    [launcher] = named(stack.process.children(), "gcensor_service.node.launcher")
    return Path(launcher.cwd())


def test_a_stack_that_was_killed_keeps_its_models_and_finishes_its_jobs(tmp_path):
    home, gate = tmp_path / "own", Gate(tmp_path, 5)
    first = live.Stack(home)
    try:  # while MLflow makes its database
        until((home / "mlflow/mlflow.db").exists)
    finally:
        first.kill()

    with live.running(home, first.ports, **GATED) as second:
        assert "None is registered yet" in refusal(second.http.get("/predict/0"), 404)
        spec = gate.spec(name="resumed", split={"kind": "random", "seed": "per_seed"}, seeds=[1])
        job, quick = gate.follow(second, second.submit(spec)), second.submit(live.QUICK)
        second.ended(quick)
        answer, scratch = second.get("/explain/0"), scratch_of(second)  # of the only name
        gate.held(5)
        doomed = second.submit(live.ENDLESS)
        second.kill()
    assert scratch.exists()

    gate.release(5)
    with live.running(home, **GATED) as third:  # on other ports
        assert not scratch.exists()
        third.http.post(f"/jobs/{doomed}/cancel")
        third.ended(doomed, "cancelled")
        assert third.get("/explain/0", model="planted") == answer
        named(third.process.children(), "node.mlflow_server")[0].kill()
        assert (third.ended(job)["attempt"], gate.starts()) == (2, 1)
        [cell] = third.get(f"/jobs/{job}/results")["cells"]
        assert cell["test"]["loss"]["mean"] == unbroken(spec)["loss"]
        assert [run.info.status for run in third.runs(job)] == ["FINISHED"] * 2
        assert "The choices are: planted, resumed" in refusal(third.http.get("/predict/0"), 422)

        family = third.family()
        third.process.kill()  # alone: its children end by themselves
        third.process.wait()
        until(lambda: not alive(family), 30)
