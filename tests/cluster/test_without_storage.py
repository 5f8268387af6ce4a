import own_data
from live import QUICK, refusal


def test_without_its_storage_the_api_refuses_clearly_and_records_nothing(deployment):
    deployment.revive(but=deployment.worker)
    api = deployment.apis[0]
    before = api.get("/jobs")["jobs"]
    deployment.s3.kill()
    assert "The storage at s3://" in refusal(own_data.upload(api, "lost"), 503)
    assert "The storage at s3://" in refusal(api.http.post("/jobs", json=QUICK), 503)
    assert (api.get("/jobs")["jobs"], api.get("/datasets")["datasets"]) == (before, [])
