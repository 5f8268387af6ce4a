"""`gcensor node`: one node of a Ray cluster, in the foreground."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import psutil
import typer

from gcensor_core.base.errors import GcensorError, InputError
from gcensor_service.base.settings import HOST, load_settings
from gcensor_service.cli import display
from gcensor_service.cli.options import AsJson
from gcensor_service.node.launcher import start_ray
from gcensor_service.node.processes import Children, listen, supervising

HEAD_PORT = 6379
AUTOSCALED = "RAY_CLOUD_INSTANCE_ID"  # KubeRay sets it to the name of the pod


def node(
    ray_options: Annotated[
        list[str] | None, typer.Argument(help="More options of `ray start`, after --.")
    ] = None,
    head: Annotated[bool, typer.Option("--head", help="Start a cluster.")] = False,
    address: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Join the head there.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="This machine, as the other nodes reach it. Left out, a head stays on 127.0.0.1 "
            "and a worker takes the address from which it reaches the head."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help=f"Where workers join a head: {HEAD_PORT}.")
    ] = None,
    ray_port: Annotated[
        int | None, typer.Option(help="For a head's Jobs API: 8265, or GCENSOR_RAY_PORT.")
    ] = None,
    health_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="For GET /api/healthz, without a token.")
    ] = None,
    cpus: Annotated[int | None, typer.Option(min=0, help="For trials; by default all.")] = None,
    gpus: Annotated[int | None, typer.Option(min=0, help="For trials; by default all.")] = None,
    wait: Annotated[int, typer.Option(min=0, help="Seconds that a worker waits for a head.")] = 120,
    temp_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep Ray's logs and sockets here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run one node of a Ray cluster. All nodes need the same GCENSOR_RAY_TOKEN."""
    if head == (address is not None):
        raise InputError("", "Give either --head, to start a cluster, or --address, to join one.")
    if not head and (port or ray_port):
        raise InputError("--port" if port else "--ray-port", "Only a head takes it. Leave it out.")
    settings = load_settings(ray_port=ray_port)
    if settings.ray_token is None:
        raise InputError(
            "GCENSOR_RAY_TOKEN",
            "Without it, whoever reaches this node could run commands on it. Set it to one secret "
            "on every node and for the API, such as the output of `openssl rand -hex 32`.",
        )
    own = _own_address(host) if host else None
    join = None if address is None else _head(address)
    given = {"num-cpus": cpus, "num-gpus": gpus, "dashboard-agent-listen-port": health_port}
    options = [f"--{name}={value}" for name, value in given.items() if value is not None]

    with suppress(KeyboardInterrupt), supervising(settings.home) as children:
        ports = {"--health-port": health_port}
        if join is None:
            own, port = own or HOST, port or HEAD_PORT
            ports |= {"--port": port, "--ray-port": settings.ray_port}
            options += ["--head", f"--port={port}", f"--dashboard-port={settings.ray_port}"]
            head_address, jobs_api = f"{own}:{port}", f"http://{own}:{settings.ray_port}"
            message = f"Workers join at {head_address}; the Jobs API is {jobs_api}"
        else:
            local, head_address = _reach(*join, wait)
            own, jobs_api = own or local, None
            options += [f"--address={head_address}"]
            message = f"{own} has joined the head at {head_address}"
        for flag, number in ports.items():
            if number is not None:
                listen(own, number, "Ray", flag).close()

        folder = (temp_dir or children.scratch).expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        started = folder / "ray_current_cluster"  # the last thing that `ray start` writes
        started.unlink(missing_ok=True)
        start_ray(children, own, [*(ray_options or []), *options], settings.ray_token, folder)
        children.wait_for("Ray", started.exists)
        addresses = {"host": own, "head": head_address, "jobs_api": jobs_api}
        display.report(as_json, addresses, f"Ready. {message}")
        from gcensor_service.storage.caches import keep_trimming  # slow to import

        keep_trimming(settings.cache_dir, settings.storage)
        _watch(children)
    display.note("Stopped.")


def _own_address(host: str) -> str:
    try:
        with socket.create_server((host, 0)) as trial:
            own: str = trial.getsockname()[0]
    except (OSError, UnicodeError):
        raise InputError("--host", f"{host} is no IPv4 address or name of this machine.") from None
    # Ray would listen on every interface, and tell the other nodes an address that leads nowhere.
    if own == "0.0.0.0" or (own.startswith("127.") and own != HOST):
        raise InputError(
            "--host",
            f"Other machines cannot call {own}. Give the address that they can, or {HOST}.",
        )
    return own


def _head(address: str) -> tuple[str, int]:
    name, _, port = address.partition(":")
    port = port or str(HEAD_PORT)
    if not (name and port.isdecimal() and 0 < int(port) < 65536):
        raise InputError("--address", f"Give the head as HOST:PORT, such as ray-head:{HEAD_PORT}.")
    return name, int(port)


def _reach(name: str, port: int, seconds: int) -> tuple[str, str]:
    """Our address and the head's, with its port, as a connection between them shows them."""
    deadline, announced = time.monotonic() + seconds, False
    while True:
        try:
            with socket.socket() as link:
                link.settimeout(5)
                link.connect((name, port))
                return link.getsockname()[0], f"{link.getpeername()[0]}:{port}"
        except (OSError, UnicodeError) as error:
            if time.monotonic() >= deadline:
                raise GcensorError(
                    f"No head answers at {name}:{port} ({error}). Start `gcensor node --head` "
                    "there, with a --host that this machine can reach, or raise --wait."
                ) from None
        if not announced:
            display.note(f"Waiting up to {seconds} seconds for a head at {name}:{port} ...")
            announced = True
        time.sleep(0.5)


def _watch(children: Children) -> None:
    """`ray start --block` goes on after its raylet has ended in good order, as a dead node.

    Only KubeRay needs that. Its autoscaler stops an idle raylet first, and asks for one pod fewer
    some seconds later. A pod that ended in between would be replaced, and never scaled down.
    """
    raylets = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            raylets += [process] if process.name() == "raylet" else []
    while AUTOSCALED in os.environ or any(raylet.is_running() for raylet in raylets):
        children.check()
        time.sleep(0.5)
    raise GcensorError("This node has left the cluster. Check that the head runs, and start again.")
