"""A disk that takes no more, and an upload that is killed."""

import errno
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import Mock, patch

from gcensor_service.base.settings import Settings
from gcensor_service.jobs import cleanup
from gcensor_service.jobs.reconciler import Reconciler
from gcensor_service.storage.database import Database, JobRecord
from gcensor_service.storage.storage import Storage
from live import refusal, until

KILLED_UPLOAD = """
import io, os, signal
from types import SimpleNamespace
from gcensor_core.sources import reading
from gcensor_core.sources.options import ReadOptions
from gcensor_service.base.settings import Settings
from gcensor_service.jobs.datasets import DatasetManager

def die(edges, **_):
    print(edges.read_text(), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

reading.read_graph = die
files = {"edges": ("e.csv", io.BytesIO(b"a,b"))}
DatasetManager(Settings(), SimpleNamespace(datasets=list), None).add("a", files, ReadOptions())
"""


@contextmanager
def no_space():
    """This process can write no large file, though it can still read and make folders."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_not_ready_and_is_named_when_a_promotion_fails(serve, nowhere):
    api, promotion = serve(mlflow_uri=nowhere), ("/models/tiny/aliases/a", {"version": 1})
    with no_space():
        readiness = api.http.get("/readyz")
        refused = api.http.put(promotion[0], json=promotion[1])
    assert "storage" in refusal(readiness, 503) and "disk" in refusal(readiness, 503)
    assert "free space" in refusal(refused, 503) and "MLflow" not in refusal(refused, 503)
    assert "disk" not in refusal(api.http.get("/readyz"), 503)


def test_a_killed_upload_leaves_nothing_in_the_temporary_folder(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", KILLED_UPLOAD], env=env, capture_output=True)
    assert (done.returncode, done.stdout) == (-signal.SIGKILL, b"a,b\n"), done.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_half_stored_dataset_is_deleted_once_no_one_can_be_writing_it(
    serve, tmp_path, monkeypatch
):
    monkeypatch.setattr(cleanup, "INTERVAL_SECONDS", 0)
    old, new, whole = (tmp_path / "datasets" / n for n in (".a.partial", ".b.partial", "c"))
    for folder in (old, new, whole):
        folder.mkdir(parents=True)
    (new / "being written").touch()
    for folder in (old, new, whole):
        os.utime(folder, (0, 0))
    serve(storage_url=str(tmp_path))
    until(lambda: not old.exists(), 30)
    assert new.exists() and whole.exists()


def test_a_job_waits_for_a_storage_that_may_recover_but_not_for_one_that_refuses(tmp_path):
    database, cluster = (
        Database(f"sqlite:///{tmp_path}/jobs.db"),
        Mock(**{"job.return_value": None}),
    )
    reconciler = Reconciler(Settings(), database, Storage(tmp_path), cluster, tracking=None)
    database.add(JobRecord(id="waits", origin="waits", kind="batch", name="n", spec={}))
    with patch("os.fsync", side_effect=OSError(errno.EIO, "No answer")):
        reconciler.step()
    assert "No answer" in database.get("waits").waiting and not cluster.submit.called

    database.add(JobRecord(id="fails", origin="fails", kind="batch", name="n", spec={}))
    (tmp_path / "jobs/fails/launch.json").mkdir(parents=True)
    reconciler.step()
    assert database.get("waits").submitted and database.get("fails").state == "failed"
