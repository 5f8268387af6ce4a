"""A newcomer's first command, with nothing compiled and then with the kernels saved."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import row


def demo(kernels: str) -> tuple[float, float]:
    """The seconds from its start to its exit in a new home, and those of all its processes' CPU."""
    own = {k: v for k, v in os.environ.items() if not k.startswith("GCENSOR_")}
    command = [Path(sys.executable).with_name("gcensor"), "demo", "--exit"]
    with TemporaryDirectory() as home:
        env = own | {"GCENSOR_HOME": home, "NUMBA_CACHE_DIR": kernels}
        started, spent = time.perf_counter(), cpu_of_children()
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - started, cpu_of_children() - spent


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rows() -> Iterator[str]:
    with TemporaryDirectory() as kernels:
        for state in "with no kernel saved", "again, with the kernels saved":
            seconds, cpu = demo(kernels)
            yield row(f"`gcensor demo --exit` {state}", seconds, unit=" s")
            yield row("The CPU time of all its processes", cpu, unit=" s")
