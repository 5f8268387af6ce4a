"""Giving a Ray node's agents the time that they need, on Linux.

A raylet waits 15 seconds to learn their ports and then crashes, which a busy machine brings about.
So the launcher chooses the ports, and does the waiting.
"""

import re
import socket
import subprocess
import time
from importlib import import_module

AGENTS = ["dashboard-agent-listen", "dashboard-agent-grpc", "runtime-env-agent", "metrics-export"]


def port_options(host: str) -> list[str]:
    """For `ray start`."""
    return [f"--{agent}-port={_reserved(host)}" for agent in AGENTS]


def announce(raylet_command: list[str]) -> None:
    """Of one port, a raylet learns only through the file that its agent would write."""
    ray = import_module("ray._raylet")
    given = dict(word.split("=", 1) for word in raylet_command if "=" in word)
    if port := _port(raylet_command, "listen"):
        node = given["--session_dir"], given["--node_id"]
        ray.persist_port(*node, ray.DASHBOARD_AGENT_LISTEN_PORT_NAME, port)


def wait(host: str, raylet_command: list[str], raylet: subprocess.Popen[bytes]) -> None:
    """For the two agents that a job needs. The launcher's parent has the time limit."""
    for name in ("listen", "runtime-env-agent"):
        port = _port(raylet_command, name)
        while port and raylet.poll() is None and not _answers(host, port):
            time.sleep(0.1)


def _port(raylet_command: list[str], name: str) -> int:
    return int(re.findall(rf" --{name}-port=(\d+)", " ".join(raylet_command))[0])


def _reserved(host: str) -> int:
    """A port that Linux hands to no one else while we run, but on which a child may listen."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((host, 0))
    port = holder.getsockname()[1]
    holder.detach()
    return port


def _answers(host: str, port: int) -> bool:
    with socket.socket() as link:
        return link.connect_ex((host, port)) == 0
