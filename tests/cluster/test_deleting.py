"""Deleting with Postgres, S3, two replicas and two Ray nodes, each with a cache of its own."""

from contextlib import suppress

from gcensor_service.client import Client
from live import QUICK, refusal, until
from own_data import upload
from planted_secret import SECRET, SECRET_EDGES, SECRET_NODES, holding_secret


def test_no_copy_is_left_in_the_bucket_or_on_any_machine(deployment):
    deployment.revive()
    (api, other), s3 = deployment.apis, deployment.s3.client()
    client = Client(api.url, deployment.secrets["GCENSOR_TOKEN"])
    machines = [*deployment.apis, *deployment.nodes, deployment.mlflow]
    folders = [folder for part in machines for folder in (part.home, part.temp)]

    def objects(prefix=""):
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket="gcensor", Prefix=prefix)
        return {item["Key"] for page in pages for item in page.get("Contents", [])}

    def in_bucket():
        read = {}
        for key in objects() - before:
            with suppress(s3.exceptions.NoSuchKey):  # an ended job's scratch is being cleared
                read[key] = s3.get_object(Bucket="gcensor", Key=key)
        return [key for key, found in read.items() if SECRET.encode() in found["Body"].read()]

    before = objects()
    upload(api, "secret", SECRET_NODES, SECRET_EDGES)
    job = api.ended(api.submit(QUICK | {"dataset": "secret", "train": {"epochs": 1}}))["id"]
    assert other.get(f"/predict/{SECRET}", model="secret")["model"] == "secret/1"
    assert sum(key.endswith("table.arrow") for key in in_bucket()) == 2
    assert holding_secret(other.home) and holding_secret(*(n.home for n in deployment.nodes))
    assert job in [found.id for found in client.storage().jobs if found.bytes]

    client.delete_job(job)
    client.delete_model("secret")
    refusal(other.http.get(f"/predict/{SECRET}?model=secret/1"), 404)
    client.delete_dataset("secret")
    assert [key for key in objects() - before if not key.endswith(("/", "last-deletion"))] == []
    assert deployment.ray.get(f"/api/jobs/gcensor-{job}-1").status_code == 404
    until(lambda: not holding_secret(*folders), 30, pause=1)
