"""The embedded stack: a Ray head and an MLflow server on loopback, and the API."""

import gc
import os
import secrets
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from pydantic import SecretStr

from gcensor_service.base.settings import HOST, Settings
from gcensor_service.node import mlflow_server
from gcensor_service.node.launcher import start_ray
from gcensor_service.node.processes import Children, environment, listen, supervising
from gcensor_service.node.telemetry import disable_telemetry

UNFINISHED = "unfinished"  # lies beside MLflow's database until its first start has ended


@contextmanager
def running(settings: Settings) -> Iterator[Callable[[], None]]:
    """Start what the settings do not place elsewhere, and stop it all on leaving.

    Yields a check that raises if a part has died. A stop signal raises KeyboardInterrupt.
    """
    disable_telemetry()
    with supervising(settings.home) as children, _claim_ports(settings) as listener:
        mlflow_folder = settings.home / "mlflow"
        if settings.mlflow_uri is None:  # before Ray, whose processes inherit its credentials
            _start_mlflow(children, settings, mlflow_folder)
        if settings.ray_address is None:
            token = settings.ray_token or SecretStr(secrets.token_hex(32))
            ours = {"ray_token": token, "worker_python": sys.executable}
            settings = settings.model_copy(update=ours)
            options = ["--head", "--port=0", f"--dashboard-port={settings.ray_port}"]
            start_ray(children, HOST, options, token, children.scratch)

        gc.disable()  # imports would spend a quarter of their time collecting
        from gcensor_service.api.app import create_app  # slow, so it loads while they start

        gc.freeze()
        gc.enable()
        app = create_app(settings)
        cluster, tracking = app.state.services.cluster, app.state.services.tracking
        if settings.mlflow_uri is None:
            children.wait_for("MLflow", tracking.is_up)
            (mlflow_folder / UNFINISHED).unlink(missing_ok=True)
            children.keep_alive("MLflow")
        if settings.ray_address is None:
            children.wait_for("Ray", cluster.is_up)
        # The application sets up the logging.
        config = uvicorn.Config(
            app, log_config=None, log_level="warning", timeout_graceful_shutdown=2
        )
        with _serving(uvicorn.Server(config), listener, children):
            yield children.check


def _claim_ports(settings: Settings) -> socket.socket:
    """The API's socket, once every port that we need has proved to be free."""
    wanted = {"port": (settings.host, "the API")}
    wanted |= {"mlflow_port": (HOST, "MLflow")} if settings.mlflow_uri is None else {}
    wanted |= {"ray_port": (HOST, "Ray")} if settings.ray_address is None else {}
    with ExitStack() as held:
        sockets = []
        for name, (host, part) in wanted.items():
            option = f"--{name.replace('_', '-')} or GCENSOR_{name.upper()}"
            sockets.append(held.enter_context(listen(host, getattr(settings, name), part, option)))
        return sockets[0].dup()


def _start_mlflow(children: Children, settings: Settings, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    # MLflow cannot finish a database whose creation was cut short. Nothing is in it yet.
    if (folder / UNFINISHED).exists() or not (folder / "mlflow.db").exists():
        (folder / UNFINISHED).touch()
        for remains in folder.glob("mlflow.db*"):
            remains.unlink()
    options = [f"--host={HOST}", f"--port={settings.mlflow_port}", "--workers=1"]
    options += [f"--backend-store-uri=sqlite:///{folder / 'mlflow.db'}"]
    options += [f"--artifacts-destination={folder / 'artifacts'}"]
    env = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")  # which would start many more
    if settings.token or settings.read_token:
        # With only a read token no user may write, but jobs that were under way must still end.
        token = settings.token.get_secret_value() if settings.token else secrets.token_hex(32)
        read_token = settings.read_token.get_secret_value() if settings.read_token else ""
        options += ["--app-name=gcensor"]
        env |= {"GCENSOR_TOKEN": token, "GCENSOR_READ_TOKEN": read_token}
        env |= {"GCENSOR_ALLOWED_HOSTS": settings.allowed_hosts}
        # The checks of our app replace MLflow's own, which it sets up before it loads the app.
        env = {"MLFLOW_SERVER_ALLOWED_HOSTS": "*", "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": "*"} | env
        _sign_in_to_mlflow(token)
    children.start("MLflow", [mlflow_server.__name__, *options], env, folder)


def _sign_in_to_mlflow(token: str) -> None:
    """As a password, which MLflow's client prefers to any that the user keeps for other servers."""
    os.environ.update(MLFLOW_TRACKING_USERNAME="gcensor", MLFLOW_TRACKING_PASSWORD=token)
    for other_way in ("MLFLOW_TRACKING_AUTH", "MLFLOW_TRACKING_AWS_SIGV4"):
        os.environ.pop(other_way, None)


@contextmanager
def _serving(server: uvicorn.Server, listener: socket.socket, children: Children) -> Iterator[None]:
    thread = threading.Thread(target=server.run, args=([listener],), name="api", daemon=True)
    thread.start()
    try:
        children.wait_for("The API", lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join(10)
