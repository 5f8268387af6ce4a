"""Real workers on two machines: a network namespace each, a cable between them, and no way out."""

import ctypes
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest
import torch
import torch.distributed as dist

from gcensor_core.base.errors import GcensorError
from gcensor_core.training.rendezvous import meet
from traced import ISOLATED

NEAR, FAR, LOOPBACK = "10.9.0.1", "10.9.0.2", "127.0.0.1"
CLONE_NEWNET = 0x40000000
FORK = multiprocessing.get_context("fork")  # so that torch is imported once


def work(address, rank, variables, namespace, endpoint, results):
    if namespace:
        assert ctypes.CDLL(None).setns(os.open(namespace, os.O_RDONLY), CLONE_NEWNET) == 0
    os.environ.update(variables)
    meet(address, rank, 2, lambda own: endpoint.get() if rank else endpoint.put(own) or own)
    total = torch.tensor(rank + 1)
    dist.all_reduce(total)
    sockets = psutil.Process().net_connections()
    hosts = sorted({found.laddr.ip for found in sockets if found.status == "LISTEN"})
    results.put((rank, [int(total), hosts, os.environ["NCCL_SOCKET_IFNAME"]]))
    dist.barrier()


def pair(first, second, namespace=None, **variables):
    """For each worker: the sum of both numbers, where it listens, and what NCCL is told."""
    queues = _, results = FORK.Queue(), FORK.Queue()
    try:
        for rank, (address, place) in enumerate([(first, None), (second, namespace)]):
            FORK.Process(target=work, args=(address, rank, variables, place, *queues)).start()
        return [found for _, found in sorted(results.get(timeout=60) for _ in range(2))]
    finally:
        for worker in FORK.active_children():
            worker.kill()


def main():
    socket.sethostname("127.0.1.1")  # which resolves as a Debian machine's name does
    holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        namespace = f"/proc/{other.pid}/ns/net"
        cable = f"link add near type veth peer name far netns {other.pid}\n"
        for enter, steps, address, name in (
            ([], cable, NEAR, "near"),
            (["nsenter", f"--net={namespace}"], "", FAR, "far"),
        ):
            steps += f"link set lo up\naddr add {address}/24 dev {name}\nlink set {name} up\n"
            subprocess.run([*enter, "ip", "-batch", "-"], input=steps, text=True, check=True)
        found = {
            "two": pair(NEAR, FAR, namespace),
            "one": pair(LOOPBACK, LOOPBACK),
            "own": pair(LOOPBACK, LOOPBACK, GLOO_SOCKET_IFNAME="near", NCCL_SOCKET_IFNAME="ib"),
        }
        print(json.dumps(found))


@pytest.fixture(scope="module")
def seen():
    isolated, has_tools = [*ISOLATED, "--uts"], all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if not (os.environ.get("CI") or (has_tools and subprocess.call([*isolated, "true"]) == 0)):
        pytest.skip("needs network namespaces, and the programs unshare, nsenter and ip")
    env = {name: value for name, value in os.environ.items() if "SOCKET_IFNAME" not in name}
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [*isolated, sys.executable, __file__]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_workers_on_two_machines_meet_although_the_host_name_leads_to_loopback(seen):
    assert seen["two"] == [[3, [NEAR], "=near"], [3, [FAR], "=far"]]


def test_workers_of_a_node_on_loopback_listen_nowhere_else(seen):
    assert seen["one"] == [[3, [LOOPBACK], "=lo"]] * 2


def test_the_interfaces_that_a_user_names_win(seen):
    assert seen["own"] == [[3, [NEAR, LOOPBACK], "ib"], [3, [NEAR], "ib"]]


def test_an_address_that_no_interface_has_names_the_variable(monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    with pytest.raises(GcensorError, match=r"127\.0\.0\.9\. Start the node with GLOO_SOCKET"):
        meet("127.0.0.9", 0, 2, lambda own: own)


if __name__ == "__main__":
    main()
