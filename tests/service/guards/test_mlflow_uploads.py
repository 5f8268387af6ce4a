import os

import requests

from gcensor_service.tracking import uploads
from gcensor_service.tracking.registry import Registry


def test_an_upload_may_take_longer_the_larger_its_file(shelf, monkeypatch):
    """At a byte a second, these small files stand for large ones."""
    monkeypatch.setattr(uploads, "SLOWEST_BYTES_PER_SECOND", 1)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "60")
    send, spare = requests.Session.request, {}

    def watched(session, method, url, **options):
        if method == "PUT" and url.endswith((".npy", ".safetensors")):
            spare[url] = options["timeout"] - os.fstat(options["data"].fileno()).st_size
        return send(session, method, url, **options)

    monkeypatch.setattr(requests.Session, "request", watched)
    run = shelf.client.create_run(shelf.client.create_experiment("uploads")).info.run_id
    try:
        Registry(shelf.url).register("uploads", run, shelf.card(1), shelf.storage)
        assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "60"
    finally:
        shelf.client.delete_registered_model("uploads")
    assert min(spare.values()) >= 60
