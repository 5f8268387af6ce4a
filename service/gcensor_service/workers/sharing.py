"""How running jobs share the cluster, one fit or one chunk of a batch job at a time.

Ray leaves a CPU with whoever holds it, so a large job would keep the cluster to its end. Here a job
whose work waits for resources posts a claim in Ray's key-value store. Any job that holds more
starts nothing new while that claim stands. Nothing is interrupted.
"""

import time
from collections.abc import Collection, Hashable

import ray
from pydantic import BaseModel
from ray.experimental import internal_kv  # private, which the exact pin on Ray allows

from gcensor_core.spec.resources import Resources
from gcensor_service.protocol.capacity import trial_slots

PREFIX = b"gcensor-claim/"
SYNC_SECONDS = 0.25
WAITING_SECONDS = 1  # a shorter wait is only a process starting
EXPIRY_SECONDS = 5  # of a claim whose driver has died
LONGEST_IDLE_SECONDS = 60  # in case a claim is for what some other program keeps
AUTOSCALING_FITS = 8  # asked for even where they do not fit, so that the cluster grows


class Claim(BaseModel, frozen=True):
    cpus: float  # that its job holds
    idle_since: float  # 0 if its job holds any, or has yet to hold some
    lacks_gpus: bool
    posted: float

    def outranks(self, other: "Claim", other_uses_gpus: bool) -> bool:
        """Jobs that hold nothing take turns. One that lacks a GPU stops only the users of GPUs."""
        if other.idle_since and other.posted - other.idle_since > LONGEST_IDLE_SECONDS:
            return False
        rivals = other_uses_gpus or not self.lacks_gpus
        return rivals and (self.cpus, self.idle_since) < (other.cpus, other.idle_since)


class ClusterShare:
    """One job's part of a cluster whose nodes come and go."""

    def __init__(self, job: str, needs: Resources, autoscaling: bool) -> None:
        self._key, self._needs, self._autoscaling = PREFIX + job.encode(), needs, autoscaling
        self._running, self._last_ran = 0, 0.0
        self._pending: dict[Hashable, float] = {}  # since when
        self._synced, self._slots, self._lacks_gpus = -float("inf"), 0, False
        self._others: list[Claim] = []

    def update(self, running: int, pending: Collection[Hashable]) -> None:
        """Call it often, with how many tasks hold resources and with those that wait for some."""
        now = time.time()
        self._running, self._last_ran = running, now if running else self._last_ran
        self._pending = {task: self._pending.get(task, now) for task in pending}
        self._sync()

    def most_at_once(self) -> int:
        self._sync()
        least = (self._needs.parallel or AUTOSCALING_FITS) if self._autoscaling else 1
        wanted = max(self._slots, least)
        return min(wanted, self._needs.parallel or wanted)

    def must_yield(self) -> bool:
        """Whether the next free resources belong to another job."""
        self._sync()
        ours = self._claim()
        return any(claim.outranks(ours, bool(self._needs.gpus)) for claim in self._others)

    def waiting(self) -> str:
        """Why nothing runs."""
        needs = self._needs
        size = f"{needs.cpus} CPU" + (f" and {needs.gpus:g} GPU" if needs.gpus else "")
        size += f" for each of {needs.workers} workers" if needs.workers > 1 else ""
        if self._slots:
            return f"its turn to get {size}" if self.must_yield() else f"Ray to give it {size}"
        how = "the autoscaler to add" if self._autoscaling else "you to start"
        return f"{how} a node: none has {size}"

    def _claim(self) -> Claim:
        return Claim(
            cpus=self._running * self._needs.cpus * self._needs.workers,
            idle_since=0 if self._running else self._last_ran,
            lacks_gpus=self._lacks_gpus,
            posted=time.time(),
        )

    def _sync(self) -> None:
        if time.monotonic() - self._synced < SYNC_SECONDS:
            return
        self._synced, needs, now = time.monotonic(), self._needs, time.time()
        self._slots = trial_slots(needs, [n["Resources"] for n in ray.nodes() if n["Alive"]])
        # If the nodes could hold no more of its tasks anyway, no other job is in its way.
        waited = now - min(self._pending.values(), default=now)
        if waited > WAITING_SECONDS and self._running < self._slots:
            free_gpus = ray.available_resources().get("GPU", 0)
            self._lacks_gpus = free_gpus < needs.gpus * needs.workers
            internal_kv._internal_kv_put(self._key, self._claim().model_dump_json())
        else:
            internal_kv._internal_kv_del(self._key)
        self._others = []
        for key in set(internal_kv._internal_kv_list(PREFIX)) - {self._key}:
            text = internal_kv._internal_kv_get(key)
            if text and now - (claim := Claim.model_validate_json(text)).posted < EXPIRY_SECONDS:
                self._others.append(claim)
            elif text:
                internal_kv._internal_kv_del(key)
