"""Child processes that do not outlive us."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gcensor_core.errors import GcensorError

GRACE_SECONDS = 8
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *arguments: 0


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    log: Path


class Children:
    """For a process whose every descendant belongs to the stack."""

    def __init__(self, logs: Path) -> None:
        logs.mkdir(parents=True, exist_ok=True)
        self._logs = logs
        self._children: list[Child] = []
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become ours, so that `stop` finds them

    def start(self, name: str, module: list[str], env: Mapping[str, str], cwd: Path) -> None:
        log = self._logs / f"{name.lower()}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", *module],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order
                preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        self._children.append(Child(name, process, log))

    def check(self) -> None:
        """Raise if a child has ended."""
        for child in self._children:
            if child.process.poll() is not None:
                tail = "\n".join(child.log.read_text(errors="replace").splitlines()[-8:])
                raise GcensorError(f"{child.name} stopped. Its log, {child.log}, ends:\n{tail}")
        ours = {child.process.pid for child in self._children}
        with suppress(ChildProcessError):  # reap adopted orphans
            if sys.platform == "linux":
                ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                if ended is not None and ended.si_pid not in ours:
                    os.waitpid(ended.si_pid, 0)

    def stop(self) -> None:
        """Ask the children to end, then kill whatever is left below us."""
        family = psutil.Process().children(recursive=True)
        for child in self._children:
            child.process.terminate()
        for child in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(GRACE_SECONDS)
        for _ in range(5):  # one may start another as it dies
            family = [*family, *psutil.Process().children(recursive=True)]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            _, family = psutil.wait_procs(family, timeout=1)
            if not family and not psutil.Process().children():
                break
