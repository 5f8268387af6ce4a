"""Start a Ray node that probes no outside address.

A plain `ray start` loads the dashboard module `UsageStatsHead`, which queries cloud metadata
addresses before it checks whether usage statistics are off. No supported setting prevents that,
so this wraps a private function to load only the modules that we need. Hence the exact pin on Ray,
and the refusal to start any other version. The same wrapper has Ray start its workers warm.

    python -m gcensor_service.node.launcher OWN_ADDRESS [options of `ray start`]
"""

import gc
import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from gcensor_service.node import agent_ports, warm
from gcensor_service.node.processes import Children, environment
from gcensor_service.node.telemetry import NO_ROUTE_PROBE, disable_telemetry
from gcensor_service.node.warm import server

CHECKED_RAY = "2.61.0"
# Without NodeHead, a submission finds no agent. Without StateHead, Ray Train cannot see that a
# run was killed, and never cleans up after it.
MODULES = "JobHead,NodeHead,StateHead"
# Port 0 is any free one, so that two nodes can share a machine.
DEFAULTS = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
HEAD = [
    "--disable-usage-stats",
    "--include-dashboard=true",
    "--no-monitor",  # the autoscaler; KubeRay runs its own beside the head
]
OPEN_FILES = 65_536  # as KubeRay sets it, in the command that ours replaces
WORKER_OPTION = "--python_worker_command="
# Defaults, which the environment overrides. Nothing of ours reads Ray's statistics.
LOW_OVERHEAD = {
    "RAY_enable_worker_prestart": "0",  # a job's variables keep it from using those workers
    "RAY_prestart_worker_first_driver": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "REPORTER_UPDATE_INTERVAL_MS": "60000",
    "METRICS_RECORD_INTERVAL_S": "3600",
}


def start_ray(
    children: Children, host: str, options: list[str], token: SecretStr, temp_dir: Path
) -> None:
    """Run this module as a child. `host` is the address that other nodes will call."""
    env = environment(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token.get_secret_value())
    children.start("Ray", [__name__, host, *options, f"--temp-dir={temp_dir}"], env, temp_dir)


def main(host: str, *options: str) -> None:
    gc.set_threshold(100_000)  # or imports spend a quarter of their time collecting
    raise_open_file_limit()
    disable_telemetry()
    os.environ.update(NO_ROUTE_PROBE, DASHBOARD_METRIC_PORT="0")
    os.environ.update(LOW_OVERHEAD | os.environ)
    import ray
    from ray._private import ray_constants, services
    from ray.scripts import scripts

    if ray.__version__ != CHECKED_RAY:
        sys.exit(
            f"Ray {ray.__version__} is installed, but only {CHECKED_RAY} is known to start without "
            f"contacting other hosts. Run: pip install 'ray[default,tune]=={CHECKED_RAY}'"
        )
    if sys.platform == "linux":  # elsewhere a fork of these libraries is unsafe
        server.start(Path.cwd())
        options = (*agent_ports.port_options(host), *options)
    start_process = services.start_ray_process

    def start_without_probe(command: list[str], process_type: str, *args: Any, **kw: Any) -> Any:
        if process_type == ray_constants.PROCESS_TYPE_DASHBOARD:
            command = [*command, f"--modules-to-load={MODULES}"]
        if process_type != ray_constants.PROCESS_TYPE_RAYLET or sys.platform != "linux":
            return start_process(command, process_type, *args, **kw)
        command = [_warmed(word) if word.startswith(WORKER_OPTION) else word for word in command]
        agent_ports.announce(command)
        raylet = start_process(command, process_type, *args, **kw)
        agent_ports.wait(host, command, raylet.process)
        return raylet

    services.start_ray_process = start_without_probe
    # NO_ROUTE_PROBE also forbids workers. Lift that here alone: the children keep the variable.
    ray_constants.ENABLE_RAY_CLUSTER = True
    services.node_ip_address_from_perspective = lambda address=None: host
    # Nothing uses Ray Client, and Ray has no option to leave out its server and its fixed port.
    scripts.get_ray_client_dependency_error = ImportError
    head = [*HEAD, f"--dashboard-host={host}"] if "--head" in options else []
    try:
        scripts.start.main([*DEFAULTS, *options, *head, "--block", f"--node-ip-address={host}"])
    except ray.exceptions.AuthenticationError:  # whose advice is for a plain `ray start`
        sys.exit("The head refuses this node's token. Set GCENSOR_RAY_TOKEN to the head's.")


def raise_open_file_limit() -> None:
    """Ray needs several sockets for each worker, and `ray start` keeps the usual limit of 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError):  # macOS may allow fewer than its hard limit says
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _warmed(option: str) -> str:
    """Ray names the language, which its wrapper script needs, only with a runtime environment."""
    python = WORKER_OPTION + subprocess.list2cmdline([sys.executable])
    return f"{python} -m {warm.__name__}{option.removeprefix(python)} --language=PYTHON"


if __name__ == "__main__":
    main(*sys.argv[1:])
