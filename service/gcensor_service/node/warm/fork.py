"""A fork of the warm process takes its stand-in's place, and runs its command."""

import json
import os
import runpy
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from ray import _raylet
from ray._private.runtime_env.context import RuntimeEnvContext
from ray._private.utils import update_envs
from ray._private.workers import setup_worker


def set_title(title: str) -> None:
    """What `ps` shows. The first call must come before the environment changes."""
    _raylet.setproctitle(title)  # type: ignore[attr-defined]


def take_over(link: socket.socket) -> None:
    """A command that this interpreter cannot run as it stands gets a new one."""
    loaded_with = _interpreter(sys.executable)
    request = _receive(link)
    python, *arguments = request["command"]
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    _copy_priority(request["pid"])
    np.random.seed()
    target = _unwrapped(arguments)
    if target is None or _interpreter(python) != loaded_with:
        os.execve(python, request["command"], request["environment"])
    if target[0] == "-m":
        sys.argv = target[1:]
        set_title(target[1])
        sys.modules.pop(target[1], None)
        runpy.run_module(target[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = target
        runpy.run_path(target[0], run_name="__main__")


def _receive(link: socket.socket) -> dict[str, Any]:
    with link, link.makefile("rb") as lines:
        _, streams, _, _ = socket.recv_fds(link, 1, 3)
        if not streams:  # the stand-in gave up while it waited
            os._exit(1)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        return json.loads(lines.readline())


def _interpreter(python: str) -> tuple[Path, dict[str, str]]:
    """What decides which code an import finds."""
    paths = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "LD_PRELOAD")
    return Path(python).parent, {name: os.environ.get(name, "") for name in paths}


def _copy_priority(pid: int) -> None:
    """Ray has its workers yield the CPU, and be the first to die when memory runs out."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, pid))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(Path(f"/proc/{pid}/oom_score_adj").read_text())


def _unwrapped(arguments: list[str]) -> list[str] | None:
    """A module or a Ray worker's script, with its arguments; None for anything else.

    Ray's wrapper would start a new interpreter, which only more than variables can call for.
    """
    if arguments[0] == "-m":
        return arguments
    if arguments[0] != setup_worker.__file__:
        return None
    options, worker = setup_worker.parser.parse_known_args(arguments[1:])
    context = RuntimeEnvContext.deserialize(options.serialized_runtime_env_context or "{}")
    if vars(context) != vars(RuntimeEnvContext(env_vars=context.env_vars)):
        return None
    update_envs(context.env_vars)
    return worker
