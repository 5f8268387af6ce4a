"""Child processes that do not outlive us."""

import ctypes
import errno
import fcntl
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gcensor_core.base.errors import GcensorError

START_SECONDS, GRACE_SECONDS, LEFTOVER_SECONDS = 180, 8, 60
RESTARTS, RESTART_SECONDS = 3, 600
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RAY_TARGETS = ("RAY_ADDRESS", "RAY_API_SERVER", "RAY_AUTH", "RAY_REDIS")
MLFLOW_TARGETS = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY", "MLFLOW_EXPERIMENT", "MLFLOW_RUN_ID")
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *arguments: 0


@dataclass
class Child:
    process: subprocess.Popen[bytes]
    log: Path
    spawn: Callable[[], subprocess.Popen[bytes]]
    restarts: list[float] | None = None  # their times; None if it is not to be started again

    def restart(self) -> bool:
        if self.restarts is None:
            return False
        recent = [when for when in self.restarts if time.monotonic() - when < RESTART_SECONDS]
        if len(recent) >= RESTARTS:
            return False
        with suppress(ProcessLookupError):  # its own children would keep its port
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process, self.restarts = self.spawn(), [*recent, time.monotonic()]
        return True


class Children:
    """For a process whose every descendant belongs to the stack."""

    def __init__(self, logs: Path, scratch: Path, lock: int) -> None:
        """Each child holds the open file `lock` until it ends."""
        logs.mkdir(parents=True, exist_ok=True)
        self._logs, self.scratch, self._lock = logs, scratch, lock
        self._children: dict[str, Child] = {}
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become ours, so that `stop` finds them

    def start(self, name: str, module: list[str], env: Mapping[str, str], cwd: Path) -> None:
        log = self._logs / f"{name.lower()}.log"
        log.write_bytes(b"")

        def spawn() -> subprocess.Popen[bytes]:
            with log.open("ab") as output:
                return subprocess.Popen(
                    [sys.executable, "-m", *module],
                    env=env,
                    cwd=cwd,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    pass_fds=[self._lock],
                    start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order
                    preexec_fn=lambda: end_with_parent(signal.SIGTERM),
                )

        self._children[name] = Child(spawn(), log, spawn)

    def keep_alive(self, name: str) -> None:
        """From now on start this child again when it ends, unless it keeps ending."""
        self._children[name].restarts = []

    def check(self) -> None:
        """Raise if a child has ended for good."""
        for name, child in self._children.items():
            if child.process.poll() is not None and not child.restart():
                tail = "\n".join(child.log.read_text(errors="replace").splitlines()[-8:])
                raise GcensorError(f"{name} stopped. Its log, {child.log}, ends:\n{tail}")
        ours = {child.process.pid for child in self._children.values()}
        with suppress(ChildProcessError):  # reap adopted orphans
            if sys.platform == "linux":
                ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                if ended is not None and ended.si_pid not in ours:
                    os.waitpid(ended.si_pid, 0)

    def wait_for(self, part: str, is_up: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_up():
            self.check()
            if time.monotonic() > deadline:
                raise GcensorError(
                    f"{part} did not start in {START_SECONDS} seconds. See {self._logs}."
                )
            time.sleep(0.2)

    def stop(self) -> None:
        """Ask the children to end, then kill whatever is left below us."""
        descendants = psutil.Process().children(recursive=True)
        for child in self._children.values():
            child.process.terminate()
        for child in self._children.values():
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(GRACE_SECONDS)
        for _ in range(5):  # one may start another as it dies
            descendants = [*descendants, *psutil.Process().children(recursive=True)]
            for process in descendants:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            _, descendants = psutil.wait_procs(descendants, timeout=1)
            if not descendants and not psutil.Process().children():
                break


@contextmanager
def supervising(home: Path) -> Iterator[Children]:
    """Own `home`, and stop the children on leaving. A stop signal raises KeyboardInterrupt."""
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if stack.enter_context(_locked(home / "stack.lock", 0)) is None:
            raise GcensorError(
                f"Another gcensor is running from {home}. Stop it, or set GCENSOR_HOME to a new "
                "folder."
            )
        # The children of a gcensor that was killed need a moment to end and free their ports.
        lock = stack.enter_context(_locked(home / "children.lock", LEFTOVER_SECONDS))
        if lock is None:
            raise GcensorError(
                f"An earlier gcensor left Ray or MLflow running from {home}. Stop the processes "
                f"that `fuser {home / 'children.lock'}` lists."
            )
        children = Children(home / "logs", stack.enter_context(_scratch(home)), lock)
        stack.callback(children.stop)
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup
                signal.signal(number, _interrupt_once)
        yield children


def end_with_parent(by: signal.Signals) -> None:
    """Only Linux does this."""
    _prctl(_PR_SET_PDEATHSIG, by)


def environment(**extra: str) -> dict[str, str]:
    """Our variables, without those that would point a child at another Ray or MLflow."""
    dropped = (*RAY_TARGETS, *MLFLOW_TARGETS)
    return {k: v for k, v in os.environ.items() if not k.startswith(dropped)} | extra


def listen(host: str, port: int, part: str, option: str) -> socket.socket:
    """A listening socket, or an error that names the `option` which chooses the port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
        # asyncio sets it only on a socket that names its protocol. Without it, answers wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise GcensorError(
                f"Port {port}, for {part}, is taken. Stop what is using it, or choose another "
                f"with {option}."
            ) from None
        raise GcensorError(
            f"Cannot listen on {host}, port {port}, for {part}: {error.strerror}. Give --host an "
            "address of this machine, and use a port above 1023."
        ) from None


def _interrupt_once(*_: object) -> None:
    for number in STOP_SIGNALS:  # a second Ctrl-C must not cut the clean-up short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[int | None]:
    """An open, locked file, or None if another holds it for that long. SIGKILL frees it too."""
    deadline = time.monotonic() + seconds
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held = file.fileno()
            except BlockingIOError:
                held = None
            if held is not None or time.monotonic() >= deadline:
                break
            time.sleep(0.2)
        yield held


@contextmanager
def _scratch(home: Path) -> Iterator[Path]:
    """Not under `home`: Ray's socket paths must stay below about 100 characters."""
    prefix = f"gc-{hashlib.sha256(bytes(home)).hexdigest()[:8]}"
    for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):  # of a gcensor that was killed
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        yield Path(folder)
