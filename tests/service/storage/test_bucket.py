"""What a local S3 cannot be made to answer. tests/cluster/test_stores.py has the rest."""

import pytest
from botocore.stub import Stubber

from gcensor_service.base.errors import StorageError, StorageRefusedError
from gcensor_service.storage.stores import bucket

CODES = {409: "ConditionalRequestConflict", 412: "PreconditionFailed", 403: "AccessDenied"}
TRIES = len(bucket.CONFLICT_PAUSES) + 1


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unused")
    return bucket.Bucket("s3://bucket", tmp_path)


@pytest.fixture
def write(store, monkeypatch):
    """Writes once, to an S3 that gives these answers. It must ask for all of them."""
    monkeypatch.setattr(bucket, "CONFLICT_PAUSES", [0] * (TRIES - 1))
    request = {"Bucket": "bucket", "Key": "key", "Body": b"first", "IfNoneMatch": "*"}

    def write(*statuses):
        with Stubber(store._s3) as s3:
            for status in statuses:
                if status == 200:
                    s3.add_response("put_object", {}, request)
                else:
                    s3.add_client_error("put_object", CODES[status], http_status_code=status)
            store.write_once("key", b"first")
            s3.assert_no_pending_responses()

    return write


@pytest.mark.parametrize("last", [200, 412])
def test_a_conflict_is_tried_again_until_one_writer_has_won(write, last):
    write(409, 409, last)


@pytest.mark.parametrize("statuses", [[409] * TRIES, [403]], ids=["conflicts", "refusal"])
def test_a_write_that_nobody_wins_is_an_error(write, statuses):
    with pytest.raises(StorageError, match=CODES[statuses[0]]):
        write(*statuses)


@pytest.mark.parametrize(("status", "error"), [(403, StorageRefusedError), (503, StorageError)])
def test_a_refusal_is_told_from_an_outage(store, status, error):
    with Stubber(store._s3) as s3, pytest.raises(StorageError) as raised:
        s3.add_client_error("put_object", http_status_code=status)
        with store.writing("key") as file:
            file.touch()
    assert raised.type is error


def test_trimming_takes_the_copies_and_half_copies_of_what_is_deleted(store, monkeypatch):
    monkeypatch.setattr(store, "exists", lambda key: key == "datasets/kept/manifest.json")
    kept = ["datasets/.kept.1.partial", "datasets/kept"]
    for key in [*kept, "datasets/a", "datasets/.a.1.partial", "bundles/job/.b.1.deleted"]:
        (store._cache / key).mkdir(parents=True)
        (store._cache / key / "data").touch()
    store.trim_cache()
    assert sorted(store._cache.rglob("data")) == [store._cache / key / "data" for key in kept]
