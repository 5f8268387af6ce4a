"""What a local S3 cannot be made to answer. tests/cluster/test_stores.py has the rest."""

import pytest
from botocore.stub import Stubber

from gcensor_service.base.errors import StorageError
from gcensor_service.storage.stores import bucket

CODES = {409: "ConditionalRequestConflict", 412: "PreconditionFailed", 403: "AccessDenied"}
TRIES = len(bucket.CONFLICT_PAUSES) + 1


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes once, to an S3 that gives these answers. It must ask for all of them."""
    monkeypatch.setattr(bucket, "CONFLICT_PAUSES", [0] * (TRIES - 1))
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unused")
    store = bucket.Bucket("s3://bucket", tmp_path)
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
