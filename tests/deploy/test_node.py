import json
import os
import re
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
ip link set lo up
unshare --net sleep 400 & other=$!
until [ "$(readlink /proc/$other/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
there="nsenter --target $other --net"
ip link add near type veth peer name far netns $other
ip addr add {HEAD}/24 dev near; ip link set near up
$there sh -ec 'ip link set lo up; ip addr add {WORKER}/24 dev far; ip link set far up'
GCENSOR_HOME=worker $there gcensor node --address {HEAD} --cpus 1 > worker.log & worker=$!
GCENSOR_HOME=head gcensor node --head --host {HEAD} --cpus 0 > head.log & head=$!
until grep -qs Ready worker.log && grep -qs Ready head.log; do
    kill -0 $worker; kill -0 $head; sleep 0.2
done
python -c "$1" "$2"
"""
SUBMIT = f"""
import os, shlex, sys, time, httpx
token = {{"Authorization": "Bearer " + os.environ["GCENSOR_RAY_TOKEN"]}}
jobs = httpx.Client(base_url="http://{HEAD}:8265/api/jobs/", headers=token, timeout=60)
request = {{"submission_id": "j", "entrypoint": shlex.join(["python", "-c", sys.argv[1]])}}
jobs.post("", json=request).raise_for_status()
while jobs.get("j").json()["status"] in ("PENDING", "RUNNING"):
    time.sleep(0.5)
print(jobs.get("j/logs").json()["logs"])
"""
JOB = """
import json, ray
ray.init(address="auto")
task = ray.remote(num_cpus=1)(lambda: (ray.util.get_node_ip_address(), bytes(2**20)))
there, sent = ray.get(task.remote())
print("FOUND", json.dumps([ray.util.get_node_ip_address(), there, len(sent)]))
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


def test_two_machines_run_a_job_and_address_only_each_other(tmp_path):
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
    assert "FOUND [" in done.stdout, done.stdout + done.stderr
    assert json.loads(re.search(r"FOUND (\[.*)", done.stdout)[1]) == [HEAD, WORKER, 2**20]
    assert {str(a) for a in addressed(tmp_path) if not a.is_loopback} == {HEAD, WORKER}
