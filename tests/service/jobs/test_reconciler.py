"""A second API's parts in this process, on the stack's Ray and MLflow."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcensor_core import Spec
from gcensor_service.api.services import Services
from gcensor_service.base.errors import ConflictError
from gcensor_service.base.settings import Settings
from gcensor_service.jobs import cleanup, reconciler
from gcensor_service.protocol.batch_plan import BatchPlan
from gcensor_service.storage.database import JobRecord
from gcensor_service.storage.storage import scratch_key
from live import QUICK, TOKEN, until


@pytest.fixture
def services(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(cleanup, "INTERVAL_SECONDS", 0)
    common = {"home": tmp_path, "ray_address": stack.ray_url, "ray_token": TOKEN}
    common |= {"mlflow_uri": stack.mlflow_url, "worker_python": sys.executable}
    return lambda **settings: Services(Settings(**common | settings))


def ended(api, job):
    def step():
        api.reconciler.step()
        return api.jobs.get(job).finished_at

    until(step)
    return api.jobs.get(job)


def test_two_replicas_start_each_attempt_once_and_a_driver_gets_three(services, stack):
    replicas = [services(worker_python="no-such-python") for _ in range(2)]
    job = replicas[0].jobs.submit(Spec.parse(QUICK), None).id
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(ended, replicas, [job] * 2)
    assert one == other
    assert (one.state, one.attempt) == ("failed", 3)
    assert "check GCENSOR_WORKER_PYTHON" in one.error
    assert replicas[0].jobs.logs(job).count("no-such-python: not found") == 3


def test_a_job_ends_although_ray_cannot_read_its_log(services, tmp_path, monkeypatch):
    monkeypatch.setattr(reconciler, "TRIES", 1)
    (python := tmp_path / "python").write_text("#!/bin/sh\nprintf '\\377\\n'\n")
    python.chmod(0o755)
    api = services(worker_python=str(python))
    job = ended(api, api.jobs.submit(Spec.parse(QUICK), None).id)
    assert "not UTF-8" in api.jobs.logs(job.id)


def test_another_version_on_the_nodes_is_named_and_not_tried_again(services, monkeypatch):
    api = services()
    monkeypatch.setattr(reconciler, "our_version", lambda: "0.0.1")
    api.database.add(JobRecord(id="mismatch", origin="mismatch", kind="batch", name="n", spec={}))
    job = ended(api, "mismatch")
    assert (job.state, job.attempt) == ("failed", 1)
    assert job.error.startswith("The API runs gcensor 0.0.1, but the Ray node")


def test_jobs_start_in_order_under_the_limit_and_say_what_they_wait_for(services, stack):
    api = services(autoscaling=True, max_running_jobs=1, ray_token="wrong")
    jobs = [api.jobs.submit(Spec.parse(QUICK), None).id for _ in range(3)]
    for turn in range(2):
        api.reconciler.step()
        running, *queued = (api.jobs.get(job) for job in jobs[turn:])
        assert running.state == "running" and "GCENSOR_RAY_TOKEN" in running.waiting
        assert {(job.state, job.waiting) for job in queued} == {
            ("queued", "its turn: 1 run at once")
        }
        api.database.change(running.id, state="failed")


def test_cancelling_races_with_the_end_and_one_of_them_stands(services):
    api, together = services(), threading.Barrier(2)

    def cancel(job):
        together.wait()
        try:
            return api.jobs.cancel(job).state
        except ConflictError:
            return "succeeded"

    for job in map(str, range(20)):
        api.database.add(JobRecord(id=job, origin=job, name="n", spec={}))
        with ThreadPoolExecutor(1) as thread:
            told = thread.submit(cancel, job)
            together.wait()
            won = api.database.change(job, state="succeeded")
        assert api.jobs.get(job).state == told.result() == ("succeeded" if won else "cancelled")


def test_checkpoints_are_kept_for_a_retry_and_then_cleaned_up(services):
    api, hasty = services(autoscaling=True), services(keep_checkpoints_days=0)
    first = api.jobs.submit(Spec.parse(QUICK), None).id
    with api.storage.store.writing(key := f"{scratch_key(first)}/checkpoint") as file:
        file.touch()
    with pytest.raises(ConflictError, match="Only a failed or cancelled"):
        api.jobs.retry(first, None)
    api.jobs.cancel(first)
    api.reconciler.step()
    second = api.jobs.retry(first, "key").id
    assert api.jobs.retry(first, "key").id == second
    with pytest.raises(ConflictError, match=f"{second} already continues it"):
        api.jobs.retry(first, None)

    hasty.reconciler._cleaner.step()
    assert api.storage.store.exists(key)
    api.jobs.cancel(second)
    hasty.reconciler.step()
    assert not api.storage.store.exists(key)


@pytest.mark.parametrize("document", ["launch", "tally"], ids=["by the API", "by the driver"])
def test_a_job_whose_storage_cannot_be_written_fails_with_the_cause(services, tmp_path, document):
    api, job = services(), f"no-{document}"
    order = BatchPlan(request={}, job="any", trial="any", fingerprint="any", nodes=1)
    api.storage.write(job, "order", order)
    (tmp_path / "storage/jobs" / job / f"{document}.json").mkdir()
    api.database.add(JobRecord(id=job, origin=job, kind="batch", name="n", spec={}))
    found = ended(api, job)
    assert (found.state, found.attempt) == ("failed", 1) and "The storage at" in found.error
