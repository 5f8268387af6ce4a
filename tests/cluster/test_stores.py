"""What every store does, in a folder and in S3."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcensor_core import Graph, Spec
from gcensor_core.base.files import MANIFEST
from gcensor_core.data.algorithms.clusters import cache_file, smaller_cluster
from gcensor_service.base.errors import StorageError
from gcensor_service.storage.storage import Storage
from gcensor_service.workers.tuning.splits import share_split
from support import small_graph

GRAPH = small_graph()


@pytest.fixture(params=["folder", "s3"])
def url(request, deployment, tmp_path, monkeypatch):
    if not deployment.s3.is_running():
        deployment.revive()
    for name, value in deployment.head.variables.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    return f"s3://gcensor/{tmp_path.name}" if request.param == "s3" else str(tmp_path / "storage")


def test_files_are_read_listed_and_deleted(url):
    store = Storage(url).store
    for key in ("a/1", "a/2", "a/deep/3", "ab/4"):
        with store.writing(key) as file:
            file.write_text(key)
    assert (store.names("a"), store.read("a/1"), store.read("a/9")) == (["1", "2"], b"a/1", None)
    assert b"".join(store.chunks("a/deep/3")) == b"a/deep/3"
    store.delete("a/1")
    assert [store.exists(key) for key in ("a/1", "a/2")] == [False, True]
    store.delete("a")
    store.delete("a")
    assert [store.exists(key) for key in ("a/deep/3", "ab/4")] == [False, True]


def test_a_write_that_fails_leaves_nothing(url):
    storage = Storage(url)
    key = f"datasets/{GRAPH.fingerprint}"
    with pytest.raises(KeyboardInterrupt), storage.store.writing(key) as folder:
        GRAPH.save(folder)
        raise KeyboardInterrupt
    assert storage.store.names(key) == []


def test_a_dataset_is_stored_by_many_at_once_and_fetched_once(url):
    with ThreadPoolExecutor(4) as threads:
        [fingerprint] = set(threads.map(lambda _: Storage(url).pin(GRAPH), range(4)))
        folders = set(threads.map(lambda _: Storage(url).dataset(fingerprint), range(4)))
    [folder], stamp = folders, next(iter(folders)).stat().st_mtime_ns
    assert (Graph.load(folder).x == GRAPH.x).all()
    assert Storage(url).dataset(fingerprint).stat().st_mtime_ns == stamp


def test_every_node_takes_the_first_nodes_clusters(url, monkeypatch, tmp_path):
    spec, storage = Spec(dataset="small", split={"kind": "cluster"}), Storage(url)
    share_split(spec, GRAPH, storage)
    first = smaller_cluster(GRAPH, 0)
    monkeypatch.setenv("GCENSOR_HOME", str(tmp_path / "another node"))
    assert (smaller_cluster(GRAPH, 1) != first).any()
    cache_file(GRAPH, 1).replace(cache_file(GRAPH, 0))  # as if its arithmetic differed
    storage.store.write_once(f"clusters/{cache_file(GRAPH, 0).name}", b"too late")
    share_split(spec, GRAPH, storage)
    assert cache_file(GRAPH, 0).read_bytes() != b"too late"
    assert (smaller_cluster(GRAPH, 0) == first).all()


@pytest.mark.parametrize("url", ["s3"], indirect=True)
def test_a_folder_whose_upload_was_cut_short_is_absent(url):
    storage = Storage(url)
    with storage.store.writing(f"datasets/{GRAPH.fingerprint}/y.npy") as file:
        file.write_bytes(b"half")
    with pytest.raises(StorageError, match="is gone"):
        storage.dataset(GRAPH.fingerprint)
    assert Graph.load(storage.dataset(storage.pin(GRAPH))).num_nodes == 60
    with pytest.raises(StorageError, match="NoSuchBucket"):
        Storage("s3://no-such-bucket").store.read("a")


@pytest.mark.parametrize("url", ["s3"], indirect=True)
def test_a_download_makes_room_in_the_cache_and_a_deleted_copy_comes_back(
    url, monkeypatch, tmp_path
):
    storage = Storage(url, tmp_path)
    for key in ("bundles/job/old", "bundles/job/new"):
        with storage.store.writing(key) as folder:
            GRAPH.save(folder)
    size = sum(storage.store.sizes("bundles/job/old").values())
    monkeypatch.setenv("GCENSOR_S3_CACHE_BYTES", str(2 * size - 1))
    old = storage.bundle("job", "old")
    os.utime(old / MANIFEST, (0, 0))
    assert storage.bundle("job", "new").exists() and not old.exists()
    assert (Graph.load(storage.bundle("job", "old")).x == GRAPH.x).all()


FILL = """
import sys
from pathlib import Path
from gcensor_core import load_dataset
from gcensor_service.base.errors import StorageError
from gcensor_service.storage.storage import Storage
try:
    Storage(sys.argv[1]).pin(load_dataset("planted"))
except StorageError as error:
    print(error, [path.name for path in Path(sys.argv[1]).rglob("*")])
"""


def test_a_full_disk_is_named_and_keeps_no_half_of_a_dataset(tmp_path):
    script = 'mount -t tmpfs -o size=200k none "$1" && exec "$0" -c "$2" "$1"'
    command = ["unshare", "-rm", "sh", "-c", script, sys.executable, tmp_path, FILL]
    done = subprocess.run(command, capture_output=True, text=True)
    if "unshare:" in done.stderr or "mount:" in done.stderr:
        pytest.skip("needs a mount namespace")
    assert "free space" in done.stdout and done.stdout.endswith("['datasets']\n"), done.stderr
