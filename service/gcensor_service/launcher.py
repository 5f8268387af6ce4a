"""Start a Ray head on loopback that probes no outside address.

A plain `ray start` loads the dashboard module `UsageStatsHead`, which queries cloud metadata
addresses before it checks whether usage statistics are off. No supported setting prevents that,
so this wraps a private function to load only the modules that the Jobs API needs. Hence the exact
pin on Ray, and the refusal to start any other version.

    python -m gcensor_service.launcher [options of `ray start`]
"""

import os
import sys
from typing import Any

from gcensor_service.quiet import LOOPBACK, go_quiet

CHECKED_RAY = "2.61.0"
MODULES = "JobHead,NodeHead"  # without NodeHead, a submission finds no agent
HEAD = [
    "--head",
    "--block",
    "--disable-usage-stats",
    "--node-ip-address=127.0.0.1",
    "--dashboard-host=127.0.0.1",
    "--include-dashboard=true",
    "--no-monitor",  # the autoscaler
    # Port 0 is any free one, so that two stacks can share a machine.
    "--min-worker-port=0",
    "--max-worker-port=0",
    "--dashboard-agent-listen-port=0",
]


def main(options: list[str]) -> None:
    go_quiet()
    os.environ.update(LOOPBACK, DASHBOARD_METRIC_PORT="0")
    import ray
    from ray._private import ray_constants, services
    from ray.scripts import scripts

    if ray.__version__ != CHECKED_RAY:
        sys.exit(
            f"Ray {ray.__version__} is installed, but only {CHECKED_RAY} is known to start without "
            f"contacting other hosts. Run: pip install 'ray[default,tune]=={CHECKED_RAY}'"
        )
    start_process = services.start_ray_process

    def start_without_probe(command: list[str], process_type: str, *args: Any, **kw: Any) -> Any:
        if process_type == ray_constants.PROCESS_TYPE_DASHBOARD:
            command = [*command, f"--modules-to-load={MODULES}"]
        return start_process(command, process_type, *args, **kw)

    services.start_ray_process = start_without_probe
    # Nothing uses Ray Client, and Ray has no option to leave out its server and its fixed port.
    scripts.get_ray_client_dependency_error = ImportError
    scripts.start.main([*HEAD, *options])


if __name__ == "__main__":
    main(sys.argv[1:])
