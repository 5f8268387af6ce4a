"""How many fits a job runs at once, on a cluster whose nodes come and go."""

import time

import ray

from gcensor_core.spec.resources import Resources
from gcensor_service.protocol.capacity import trial_slots

LOOK_SECONDS = 2
AUTOSCALING_FITS = 8  # asked for even where there is no room, so that the cluster grows


class Concurrency:
    def __init__(self, needs: Resources, autoscaling: bool) -> None:
        self._needs, self._autoscaling = needs, autoscaling
        self._slots, self._looked = 0, -float("inf")

    def most_at_once(self) -> int:
        least = (self._needs.parallel or AUTOSCALING_FITS) if self._autoscaling else 1
        wanted = max(self._present(), least)
        return min(wanted, self._needs.parallel or wanted)

    def waiting(self) -> str:
        """Why no fit is training."""
        needs = self._needs
        size = f"{needs.cpus} CPU" + (f" and {needs.gpus:g} GPU" if needs.gpus else "")
        size += f" for each of {needs.workers} workers" if needs.workers > 1 else ""
        if self._present():
            return f"a fit to get {size}, and to end its first epoch"
        how = "the autoscaler to add" if self._autoscaling else "you to start"
        return f"{how} a node: none has {size}"

    def _present(self) -> int:
        if time.monotonic() - self._looked > LOOK_SECONDS:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            self._slots, self._looked = trial_slots(self._needs, nodes), time.monotonic()
        return self._slots
