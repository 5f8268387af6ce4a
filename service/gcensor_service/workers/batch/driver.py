"""A batch job's driver: score chunks of nodes as Ray tasks, and write them to one file in order."""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import ray

from gcensor_core.base.errors import GcensorError
from gcensor_core.spec.resources import Resources
from gcensor_service.protocol.attempt import Attempt, DriverProgress, drive, our_version
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.storage.storage import Storage, output_key
from gcensor_service.workers.batch.table import write_tables
from gcensor_service.workers.batch.worker import score_chunks
from gcensor_service.workers.sharing import ClusterShare

CHUNK_NODES, EXPLAINED_CHUNK_NODES, REASONED_CHUNK_NODES = 16_384, 2048, 128
POLL_SECONDS = 0.2
AHEAD = 4  # the most chunks that one task scores before the writer has taken them


def run_batch(attempt: Attempt, storage: Storage) -> None:
    job, plan = attempt.job, storage.require(attempt.job, "order", BatchPlan)
    ray.init(address="auto")  # joins the cluster that runs this job; it never starts one
    waiting = f"a free {'GPU' if plan.request.gpu else 'CPU'}, and the first nodes"
    storage.write(job, "tally", DriverProgress(waiting=waiting))
    with storage.store.writing(output_key(job, plan.request.format)) as file:
        write_tables(_chunks(attempt, storage, plan), file, plan.request.format)


def _chunks(attempt: Attempt, storage: Storage, plan: BatchPlan) -> Iterator[pa.Table]:
    size = EXPLAINED_CHUNK_NODES if plan.request.top_edges else CHUNK_NODES
    size = REASONED_CHUNK_NODES if plan.request.reasons else size
    chunks = [range(plan.nodes)[i : i + size] for i in range(0, plan.nodes, size)]
    # Ray ends a process after each task on a GPU, so there one task scores every chunk.
    parts = deque([chunks] if plan.request.gpu else ([chunk] for chunk in chunks))
    last_rows, needs = {part[-1].stop for part in parts}, Resources(gpus=int(plan.request.gpu))
    share = ClusterShare(attempt.job, needs, autoscaling=False)
    options: dict[str, Any] = {"num_gpus": needs.gpus, "_generator_backpressure_num_objects": AHEAD}
    task = ray.remote(score_chunks).options(**options)
    submitted, pending, done = deque[Any](), set[Any](), 0
    while parts or submitted:
        share.update(len(submitted) - len(pending), pending)
        # Only a little ahead of the writer, so that finished chunks do not pile up.
        while parts and len(submitted) < 2 * share.most_at_once() and not share.must_yield():
            submitted.append(task.remote(our_version(), storage.url, plan, parts.popleft()))
            pending.add(submitted[-1])
        if not submitted:
            time.sleep(POLL_SECONDS)
            continue
        for ready in ray.wait(list({submitted[0], *pending}), timeout=POLL_SECONDS)[0]:
            if (table := _next_of(ready)) is None:
                pending.remove(ready)
                continue
            yield table
            done += table.num_rows
            if done in last_rows:
                submitted.popleft()
            storage.write(attempt.job, "tally", DriverProgress(nodes_done=done))
            print(f"Scored {done} of {plan.nodes} nodes.", flush=True)


def _next_of(task: Any) -> pa.Table | None:
    try:
        return ray.get(next(task))
    except ray.exceptions.RayTaskError as error:
        raise error.cause if isinstance(error.cause, GcensorError) else error from None


if __name__ == "__main__":
    drive(run_batch)
