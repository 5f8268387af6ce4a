"""The embedded stack: a Ray head, an MLflow server and the API, all on loopback."""

import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout
from pydantic import SecretStr

from gcensor_core.errors import GcensorError
from gcensor_service.processes import Children
from gcensor_service.quiet import go_quiet
from gcensor_service.settings import HOST, Settings

START_SECONDS = 180
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FOREIGN_RAY = ("RAY_ADDRESS", "RAY_API_SERVER", "RAY_AUTH", "RAY_REDIS")
FOREIGN_MLFLOW = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY", "MLFLOW_EXPERIMENT", "MLFLOW_RUN_ID")


@contextmanager
def running(settings: Settings) -> Iterator[Callable[[], None]]:
    """Start what the settings do not place elsewhere, and stop it all on leaving.

    Yields a check that raises if a part has died. A stop signal raises KeyboardInterrupt.
    """
    go_quiet()
    with ExitStack() as stack:
        listener = stack.enter_context(_claim_ports(settings))
        stack.enter_context(_own(settings.home))
        # Not under `home`: Ray's socket paths must stay below about 100 characters.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gc-")))
        children = Children(settings.home / "logs")
        stack.callback(children.stop)
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup
                signal.signal(number, _interrupt_once)

        if settings.ray_address is None:
            token = settings.ray_token or SecretStr(secrets.token_hex(32))
            ours = {"ray_token": token, "worker_python": sys.executable}
            settings = settings.model_copy(update=ours)
            _start_ray(children, settings.ray_port, token, scratch)
        if settings.mlflow_uri is None:
            _start_mlflow(children, settings.mlflow_port, settings.home / "mlflow")

        from gcensor_service.api.app import create_app  # slow, so it loads while they start

        app = create_app(settings)
        cluster, tracking = app.state.services.cluster, app.state.services.tracking
        if settings.ray_address is None:
            _wait_for("Ray", cluster.is_up, children)
        if settings.mlflow_uri is None:
            _wait_for("MLflow", tracking.is_up, children)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        stack.enter_context(_serving(uvicorn.Server(config), listener, children))
        yield children.check


def _interrupt_once(*_: object) -> None:
    for number in STOP_SIGNALS:  # a second Ctrl-C must not cut the clean-up short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _claim_ports(settings: Settings) -> socket.socket:
    """The API's socket, once every port that we need has proved to be free."""
    wanted = {"port": "the API"}
    wanted |= {"mlflow_port": "MLflow"} if settings.mlflow_uri is None else {}
    wanted |= {"ray_port": "Ray"} if settings.ray_address is None else {}
    with ExitStack() as held:
        sockets = []
        for name, part in wanted.items():
            port = getattr(settings, name)
            try:
                sockets.append(held.enter_context(socket.create_server((HOST, port))))
            except OSError:
                raise GcensorError(
                    f"Port {port}, for {part}, is taken. Stop what is using it, or choose another "
                    f"with --{name.replace('_', '-')} or GCENSOR_{name.upper()}."
                ) from None
        return sockets[0].dup()


@contextmanager
def _own(home: Path) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home / "stack.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GcensorError(
            f"Another gcensor is running from {home}. Stop it, or set GCENSOR_HOME to a new folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _environment(**extra: str) -> dict[str, str]:
    """Ours, less what would point a child at some other Ray or MLflow."""
    foreign = (*FOREIGN_RAY, *FOREIGN_MLFLOW)
    return {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | extra


def _start_ray(children: Children, port: int, token: SecretStr, scratch: Path) -> None:
    options = ["--port=0", f"--dashboard-port={port}", f"--temp-dir={scratch}"]
    env = _environment(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token.get_secret_value())
    children.start("Ray", ["gcensor_service.launcher", *options], env, scratch)


def _start_mlflow(children: Children, port: int, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    options = [f"--host={HOST}", f"--port={port}", "--workers=1"]
    options += [f"--backend-store-uri=sqlite:///{folder / 'mlflow.db'}"]
    options += [f"--artifacts-destination={folder / 'artifacts'}"]
    env = _environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")  # 2 processes instead of 16
    children.start("MLflow", ["mlflow", "server", *options], env, folder)


@contextmanager
def _serving(server: uvicorn.Server, listener: socket.socket, children: Children) -> Iterator[None]:
    thread = threading.Thread(target=server.run, args=([listener],), name="api", daemon=True)
    thread.start()
    try:
        _wait_for("The API", lambda: server.started, children)
        yield
    finally:
        server.should_exit = True
        thread.join(10)


def _wait_for(part: str, is_up: Callable[[], bool], children: Children) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_up():
        children.check()
        if time.monotonic() > deadline:
            raise GcensorError(
                f"{part} did not start in {START_SECONDS} seconds. See GCENSOR_HOME/logs."
            )
        time.sleep(0.2)
