import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from subprocess import PIPE, Popen

import numpy as np
import pytest

from gcensor_core.base.files import MANIFEST
from gcensor_service.storage.stores import copies

SIZE, HOUR = 1000, 3600


def fetch(folder):
    folder.mkdir()
    (folder / MANIFEST).touch()
    (folder / "data").write_bytes(bytes(SIZE))


@pytest.fixture
def cache(tmp_path):
    """Copies a to d, of which a was used longest ago."""
    for hours, key in enumerate(["datasets/d", "bundles/job/c", "datasets/b", "bundles/job/a"], 1):
        copies.use(tmp_path / key, fetch)
        os.utime(tmp_path / key / MANIFEST, (time.time() - hours * HOUR,) * 2)
    return tmp_path


def left(cache, limit):
    copies.shrink(cache, limit)
    return "".join(sorted(file.parent.name for file in cache.rglob(MANIFEST)))


def test_the_least_recently_used_go_first_and_no_more_than_must(cache):
    assert [left(cache, n) for n in (4 * SIZE, 4 * SIZE - 1, SIZE, 0)] == ["abcd", "bcd", "d", ""]


def test_a_copy_that_was_just_asked_for_stays_even_beyond_the_limit(cache):
    copies.use(cache / "bundles/job/a", pytest.fail)
    assert [left(cache, 3 * SIZE), left(cache, 0)] == ["acd", "a"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows mapped files")
def test_a_copy_stays_while_any_process_has_a_file_of_it_open_or_mapped(cache):
    mapped = np.memmap(cache / "bundles/job/a/data")
    with Popen(["tee", "-a", cache / "datasets/b/data"], stdin=PIPE, stdout=PIPE) as other:
        os.write(other.stdin.fileno(), b"\n")
        other.stdout.readline()
        assert left(cache, 0) == "ab"
    del mapped
    assert left(cache, 0) == ""


def test_a_download_under_way_is_left_alone(cache):
    def fetch_while_another_makes_room(folder):
        fetch(folder)
        os.utime(folder / MANIFEST, (0, 0))
        copies.shrink(cache, 0)

    copies.use(cache / "datasets/e", fetch_while_another_makes_room)
    assert left(cache, 0) == "e"


def test_a_copy_without_its_manifest_is_fetched_again(cache):
    for file in (copy := cache / "datasets/b").iterdir():
        file.unlink()
    copies.use(copy, fetch)
    assert (copy / "data").exists()


def test_discarding_waits_for_a_download_and_then_takes_it(tmp_path):
    copy = tmp_path / "datasets/a"

    def fetch_while_it_is_deleted(folder):
        fetch(folder)
        assert not wait([thread.submit(copies.discard, copy, lambda: False)], timeout=0.1).done

    with ThreadPoolExecutor(1) as thread:
        copies.use(copy, fetch_while_it_is_deleted)
    assert not list(tmp_path.rglob("data"))
