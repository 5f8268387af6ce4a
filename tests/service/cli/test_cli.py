import json
import os
import signal
import socket
import subprocess
from functools import partial

import pytest
import typer
import yaml

from commands import HEAVY, imported_by, printed, run
from gcensor_core import Bundle, Predictor, load_dataset
from gcensor_service.cli.commands import app
from live import ENDLESS, GCENSOR, QUICK, gcensor


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "spec.yaml"
    path.write_text(yaml.safe_dump(QUICK))
    return path


@pytest.fixture
def nowhere():
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{ours.getsockname()[1]}"


def test_every_command_is_in_the_help_and_takes_json():
    commands, text = typer.main.get_command(app).commands, printed("--help")
    assert len(commands) > 15 and printed("--version").startswith("gcensor 0.")
    for name, command in commands.items():
        assert name in text and any("--json" in option.opts for option in command.params), name


def test_train_saves_a_bundle_and_resumes_from_a_checkpoint(spec, tmp_path):
    train = "train", spec, "--json", "--set", "train.lr=1e-2", "--checkpoint", tmp_path / "state"
    printed(*train, "--set", "train.epochs=1")
    report = json.loads(printed(*train, "--out", tmp_path / "model"))
    bundle = Bundle.load(tmp_path / "model")
    accuracy = Predictor(bundle, load_dataset("planted")).evaluate()["accuracy"]
    assert report["test"]["accuracy"] == {"mean": accuracy, "std": 0, "values": [accuracy]}
    assert (report["epochs"], bundle.spec.train.lr) == (3, 0.01)
    assert report["cost"]["epochs"]["mean"] == 3 and report["splits"][0]["class_mix"]["test"]
    assert report["chosen"] == bundle.chosen and report["metric"] == bundle.spec.train.monitor
    other = [word.replace("1e-2", "0.5") for word in map(str, train)]
    assert "checkpoint was made with 0.01" in run(*other).stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--set", "train.lr"], 2, "not KEY=VALUE"),
        (["--set", "train.lr=[1"], 2, "not YAML"),
        (["--set", "train.lr=1", "--set", "train.lr=2"], 2, "train.lr is set twice"),
        (["--set", "train.lr=1", "--set", "train={epochs: 1}"], 2, "train.lr would be lost"),
        (["--set", "dataset.name=x"], 2, "single value"),
        (["--set", "encoder.hiden=8"], 2, "Did you mean 'hidden'"),
        (["--set", "train.rl=1"], 2, "Did you mean 'lr'"),
        (["--set", "seed=1"], 2, "Did you mean 'seeds'"),
        (["--set", "epochs=8"], 2, "Did you mean `train: {epochs: ...}`?"),
        (["--out", "/dev/null/model"], 2, "not a folder that you can write to"),
        (["--out", "/"], 2, "already exists"),
        (["--set", "train.lr=1e30"], 1, "diverged"),
    ],
)
def test_a_mistake_gets_a_sentence_and_no_traceback(spec, arguments, code, message):
    done = run("train", spec, *arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr and "Traceback" not in done.stderr


def test_a_fit_over_its_limit_ends_the_process_with_a_sentence(spec):
    done = gcensor("train", spec, "--set", "resources.memory_gb=0.01")
    assert (done.returncode, done.stdout) == (1, "")
    assert "more than resources.memory_gb" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "1", "--out=picture.png"], "--out: End the file's name in .svg"),
        (["batch", "model", "--out=/dev/null/scores.csv"], "--out: /dev/null is not a folder"),
        (["explain", "\udcff"], "JSON cannot carry"),
        (["submit", "absent.yaml"], "does not exist"),
        (["jobs", "--url=http://127.0.0.1:port"], "--url: Invalid port"),
    ],
)
def test_a_mistake_is_caught_before_any_request(nowhere, arguments, message):
    done = run(*arguments, GCENSOR_URL=nowhere)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_a_bug_gets_its_traceback_only_on_request(monkeypatch):
    monkeypatch.setattr("gcensor_service.cli.jobs.Client", None)
    done = run("jobs")
    assert done.returncode == 1 and done.stderr.startswith("Error: TypeError: ")
    assert run("jobs", GCENSOR_LOG_LEVEL="debug").stderr.startswith("Traceback")


@pytest.mark.parametrize(
    ("variable", "value"), [("GCENSOR_PORT", "eighty"), ("GCENSOR_RAY_ADDRESS", "head:6379")]
)
def test_a_bad_setting_is_named(variable, value):
    assert f"Error: {variable}: " in gcensor("up", **{variable: value}).stderr


def test_without_a_service_the_cure_is_to_start_one(nowhere):
    done = run("jobs", "--url", nowhere)
    assert done.returncode == 3 and "gcensor up" in done.stderr


def test_the_commands_print_what_the_routes_answer(stack, study):
    here = {"GCENSOR_URL": stack.url}
    job = study["id"]
    assert job in printed("jobs", **here)
    assert json.loads(printed("results", job, "--json", **here)) == stack.get(
        f"/jobs/{job}/results"
    )
    assert study["cells"][0]["model"] in printed("watch", job, **here)
    log = stack.http.get(f"/jobs/{job}/logs").text
    assert json.loads(printed("logs", job, "--json", **here)) == {"log": log}
    assert "flip" in printed("results", job, "--metric=flip", **here)
    assert "Did you mean 'flip'" in run("results", job, "--metric=flop", **here).stderr
    answer = stack.get("/explain/1", model="study")
    assert json.loads(printed("explain", 1, "--model=study", "--json", **here)) == answer
    assert "top 2 of 10 edges" in printed("explain", 1, "--model=study", "--top=2", **here)
    assert answer["prediction"]["label"] in printed("predict", 1, "--model=study", **here)
    unknown = run("explain", "[bold]x", "--model=study", **here)
    assert unknown.returncode == 2 and "'[bold]x'" in unknown.stderr


def test_ctrl_c_leaves_a_job_running_and_cancel_ends_it(stack):
    job = stack.submit(ENDLESS)
    command = [GCENSOR, "watch", job, "--url", stack.url]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background shell ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as watching:
        assert "so far" in watching.stderr.readline()
        watching.send_signal(signal.SIGINT)
        rest = watching.stderr.read()
    assert watching.returncode == 130 and f"gcensor watch {job}" in rest and "Traceback" not in rest
    assert stack.get(f"/jobs/{job}")["finished_at"] is None
    assert "cancelled" in printed("cancel", job, "--url", stack.url)
    done = run("watch", job, "--json", "--url", stack.url)
    assert (done.returncode, json.loads(done.stdout)["state"]) == (1, "cancelled")


def test_explain_saves_a_picture_and_imports_nothing_heavy(stack, study, tmp_path):
    path = tmp_path / "1.svg"
    output, imported = imported_by("explain", 1, "--model=study", "--url", stack.url, "--out", path)
    assert output.count("positive") + output.count("negative") == 10
    assert path.read_text() == stack.http.get("/explain/1?model=study&format=svg").text
    assert "httpx" in imported and not imported & (HEAVY | {"numpy"})


def test_a_closed_pipe_ends_a_command_quietly(stack, study):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        for flags in ([], ["--json"]):
            command = [GCENSOR, "jobs", "--url", stack.url, *flags]
            done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
            assert (done.returncode, done.stderr) == (141, b"")
