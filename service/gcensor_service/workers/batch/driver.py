"""A batch job's driver: score chunks of nodes as Ray tasks, and write them to one file in order."""

from collections import deque
from collections.abc import Iterator

import pyarrow as pa
import ray

from gcensor_core.base.errors import GcensorError
from gcensor_service.protocol.attempt import Attempt, DriverProgress, drive, our_version
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.storage.storage import Storage, output_key
from gcensor_service.workers.batch.table import write_tables
from gcensor_service.workers.batch.worker import score_chunk

CHUNK_NODES, EXPLAINED_CHUNK_NODES = 16_384, 512


def run_batch(attempt: Attempt, storage: Storage) -> None:
    job, plan = attempt.job, storage.require(attempt.job, "order", BatchPlan)
    ray.init(address="auto")  # joins the cluster that runs this job; it never starts one
    storage.write(job, "tally", DriverProgress(waiting="a free CPU, and the first nodes"))
    with storage.store.writing(output_key(job, plan.request.format)) as file:
        write_tables(_chunks(job, storage, plan), file, plan.request.format)


def _chunks(job: str, storage: Storage, plan: BatchPlan) -> Iterator[pa.Table]:
    size = EXPLAINED_CHUNK_NODES if plan.request.top_edges else CHUNK_NODES
    waiting = deque(range(plan.nodes)[i : i + size] for i in range(0, plan.nodes, size))
    task, running, done = ray.remote(score_chunk), deque[ray.ObjectRef](), 0
    while waiting or running:
        # Only a little ahead of the writer, so that finished chunks do not pile up.
        while waiting and len(running) < 2 * max(ray.cluster_resources().get("CPU", 0), 1):
            running.append(task.remote(our_version(), storage.url, plan, waiting.popleft()))
        try:
            table = ray.get(running.popleft())
        except ray.exceptions.RayTaskError as error:
            raise error.cause if isinstance(error.cause, GcensorError) else error from None
        yield table
        done += table.num_rows
        storage.write(job, "tally", DriverProgress(nodes_done=done))
        print(f"Scored {done} of {plan.nodes} nodes.", flush=True)


if __name__ == "__main__":
    drive(run_batch)
