import json
import os
import re
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gcensor_core.base.errors import InputError
from gcensor_service.cli import app
from live import free_ports, gcensor, program
from traced import ISOLATED, STRACE, addressed

TOKEN = {"GCENSOR_RAY_TOKEN": "token-of-the-test-nodes"}
HEAD, WORKER = "10.9.0.1", "10.9.0.2"

# Two machines: a network namespace each, with a cable between them and no way out.
MACHINES = f"""
set -e
trap 'set +e; kill $(jobs -p); wait' EXIT
ulimit -Sn 1024
ip link set lo up
unshare --net sleep 400 & other=$!
until [ "$(readlink /proc/$other/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
there="nsenter --target $other --net"
ip link add near type veth peer name far netns $other
ip addr add {HEAD}/24 dev near; ip link set near up
$there sh -ec 'ip link set lo up; ip addr add {WORKER}/24 dev far; ip link set far up'
as_a_pod="env RAY_CLOUD_INSTANCE_ID=pod GCENSOR_HOME=worker $there"
$as_a_pod gcensor node --address {HEAD} --cpus 1 > worker.log & worker=$!
GCENSOR_HOME=head gcensor node --head --host {HEAD} --cpus 0 > head.log & head=$!
until grep -qs Ready worker.log && grep -qs Ready head.log; do
    kill -0 $worker; kill -0 $head; sleep 0.2
done
python -c "$1" "$2" $head $worker
"""
SUBMIT = f"""
import os, shlex, sys, time, httpx, psutil
head, worker = (psutil.Process(int(pid)) for pid in sys.argv[2:])
own, drained = (
    next(p for p in node.children(True) if p.name() == "raylet") for node in (head, worker)
)
launcher = drained.parent()
print("FILES", drained.rlimit(psutil.RLIMIT_NOFILE)[0])
token = {{"Authorization": "Bearer " + os.environ["GCENSOR_RAY_TOKEN"]}}
jobs = httpx.Client(base_url="http://{HEAD}:8265/api/jobs/", headers=token, timeout=60)
request = {{"submission_id": "j", "entrypoint": shlex.join(["python", "-c", sys.argv[1]])}}
jobs.post("", json=request).raise_for_status()
while jobs.get("j").json()["status"] in ("PENDING", "RUNNING"):
    time.sleep(0.5)
print(jobs.get("j/logs").json()["logs"])
drained.wait(60)
time.sleep(3)
print("POD STAYS", worker.is_running() and launcher.is_running())
own.terminate()
head.wait(60)
print("PLAIN NODE ENDS")
"""
JOB = """
import json, time, ray
from ray.core.generated.autoscaler_pb2 import DRAIN_NODE_REASON_IDLE_TERMINATION as IDLE
ray.init(address="auto")
task = ray.remote(num_cpus=1)(lambda: (ray.util.get_node_ip_address(), bytes(2**20)))
there, sent = ray.get(task.remote())
print("FOUND", json.dumps([ray.util.get_node_ip_address(), there, len(sent)]))
[node] = [n["NodeID"] for n in ray.nodes() if n["NodeManagerAddress"] == there]
for _ in range(300):  # as the autoscaler does it
    if ray._private.worker.global_worker.gcs_client.drain_node(node, IDLE, "idle", 0)[0]:
        break
    time.sleep(0.2)
"""


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ([], "either --head"),
        (["--head", "--address=127.0.0.1"], "either --head"),
        (["--address=127.0.0.1", "--port=7000"], "--port: Only a head"),
        (["--address=http://127.0.0.1:8265"], "--address: Give the head as HOST:PORT"),
        (["--head", "--host=127.0.0.2"], "--host: Other machines cannot call"),
    ],
)
def test_options_that_make_no_node_are_refused_before_anything_starts(options, fault, monkeypatch):
    monkeypatch.delattr("gcensor_service.cli.node.supervising")  # it would kill pytest's children
    refusal = CliRunner().invoke(app, ["node", *options], env=TOKEN).exception
    assert isinstance(refusal, InputError) and fault in str(refusal)


def test_no_node_starts_without_a_token():
    done = gcensor("node", "--head", GCENSOR_RAY_TOKEN="")
    assert done.returncode == 2 and "GCENSOR_RAY_TOKEN" in done.stderr


def test_an_absent_head_is_awaited_and_then_named():
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        done = gcensor("node", f"--address={address}", "--wait=1", **TOKEN)
    assert done.returncode == 1
    assert "Waiting" in done.stderr and f"No head answers at {address}" in done.stderr


def test_a_taken_port_names_the_option():
    [port] = free_ports(1)
    with socket.create_server(("127.0.0.1", port)):
        done = gcensor("node", "--head", f"--port={port}", **TOKEN)
    assert done.returncode == 1 and f"Port {port}" in done.stderr and "with --port" in done.stderr


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """Their folder and their output, after a job has run and each raylet has been stopped."""
    tmp_path = tmp_path_factory.mktemp("machines")
    programs = [sys.executable, *map(program, ("unshare", "strace", "ip"))]
    folders = [str(Path(path).parent) for path in programs]
    if not os.environ.get("CI") and subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs network namespaces")
    done = subprocess.run(
        [*ISOLATED, *STRACE, "bash", "-c", MACHINES, "bash", SUBMIT, JOB],
        cwd=tmp_path,
        env=os.environ
        | TOKEN
        | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]]), "no_proxy": "*"},
        capture_output=True,
        text=True,
    )
    return tmp_path, done.stdout + done.stderr


def test_two_machines_run_a_job_and_address_only_each_other(machines):
    folder, output = machines
    assert "FOUND [" in output, output
    assert json.loads(re.search(r"FOUND (\[.*)", output)[1]) == [HEAD, WORKER, 2**20]
    assert {str(a) for a in addressed(folder) if not a.is_loopback} == {HEAD, WORKER}


def test_a_node_raises_its_limit_on_open_files_as_kuberay_would(machines):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    assert f"FILES {min(hard, 65_536)}\n" in machines[1]


def test_without_its_raylet_a_pod_waits_to_be_removed_and_any_other_node_ends(machines):
    _, output = machines
    assert "POD STAYS True" in output and "PLAIN NODE ENDS" in output, output
    assert output.count("This node has left the cluster") == 1
