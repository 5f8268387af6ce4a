"""Running jobs share the cluster."""

import httpx
import pytest

from gcensor_service.workers.sharing import Claim
from live import QUICK, TOKEN, until

RAY_TOKEN = {"Authorization": f"Bearer {TOKEN}"}


def claim(cpus=0, idle_since=0, lacks_gpus=False, posted=10):
    return Claim(cpus=cpus, idle_since=idle_since, lacks_gpus=lacks_gpus, posted=posted)


@pytest.mark.parametrize(
    ("first", "second"),
    [(claim(1), claim(2)), (claim(idle_since=9), claim(1)), (claim(), claim(idle_since=9))],
    ids=["holds less", "holds nothing", "has waited longer"],
)
def test_of_two_waiting_jobs_only_one_yields(first, second):
    assert first.outranks(second, False) and not second.outranks(first, False)
    assert not first.outranks(first, False)


def test_a_job_that_waits_for_a_gpu_keeps_no_cpu_idle():
    waiting = claim(lacks_gpus=True)
    assert waiting.outranks(claim(4), True) and not waiting.outranks(claim(4), False)


def test_a_claim_that_is_never_met_does_not_stop_another_job_for_ever():
    assert not claim().outranks(claim(idle_since=9, posted=100), False)


def test_small_jobs_end_while_a_large_one_goes_on(stack):
    """Each fit of the large job takes the whole node, so that only taking turns can help."""
    nodes = httpx.get(f"{stack.ray_url}/nodes?view=summary", headers=RAY_TOKEN).json()
    whole = {"cpus": int(nodes["data"]["summary"][0]["raylet"]["resourcesTotal"]["CPU"])}
    spec = QUICK | {"name": "large", "method": {"name": "mlp"}, "resources": whole}
    large = stack.submit(spec | {"search": {"trials": 10_000}})

    def done():
        return stack.get(f"/jobs/{large}")["progress"]["trials_done"]

    try:
        until(done)
        stack.ended(stack.submit(spec | {"name": "small", "resources": {}}))
        stack.ended(stack.http.post("/models/small/batch").json()["id"])
        so_far = done()
        until(lambda: done() > so_far)
    finally:
        stack.http.post(f"/jobs/{large}/cancel")
    stack.ended(large, "cancelled")
