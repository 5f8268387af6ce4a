"""A Ray cluster, through the REST form of its Jobs API.

Ray's own client sets no timeouts, and lets a stray RAY_ADDRESS override the address it is given.
"""

import shlex
from dataclasses import dataclass
from typing import Any

import httpx

from gcensor_service.base.errors import UnavailableError
from gcensor_service.base.settings import Settings
from gcensor_service.node import warm
from gcensor_service.node.telemetry import NO_TELEMETRY


@dataclass(frozen=True)
class RayJob:
    status: str  # PENDING, RUNNING, SUCCEEDED, FAILED or STOPPED
    message: str

    @property
    def ended(self) -> bool:
        return self.status not in ("PENDING", "RUNNING")


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._url, self._python = settings.ray_url, settings.worker_python
        token = settings.ray_token
        headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        self._http = httpx.Client(base_url=self._url, headers=headers, timeout=30)

    def nodes(self) -> list[dict[str, float]]:
        """The total resources of each live node. Never empty."""
        found = self._call("GET", "/nodes", params={"view": "summary"})
        raylets = [node.get("raylet", {}) for node in found["data"]["summary"]] if found else []
        if alive := [r["resourcesTotal"] for r in raylets if r.get("state") == "ALIVE"]:
            return alive
        raise UnavailableError(f"Ray lists no live node at {self._url}. Try again shortly.")

    def is_up(self) -> bool:
        try:
            return bool(self.nodes())
        except UnavailableError:
            return False

    def submit(self, job: str, attempt: int, module: str, arguments: list[str]) -> None:
        request = {
            "submission_id": _submission(job, attempt),
            "entrypoint": shlex.join([self._python, "-m", warm.__name__, "-m", module, *arguments]),
            "runtime_env": {"env_vars": NO_TELEMETRY},
        }
        self._call("POST", "/api/jobs/", json=request)

    def job(self, job: str, attempt: int) -> RayJob | None:
        found = self._call("GET", f"/api/jobs/{_submission(job, attempt)}")
        return RayJob(found["status"], found["message"] or "") if found else None

    def stop(self, job: str, attempt: int) -> None:
        self._call("POST", f"/api/jobs/{_submission(job, attempt)}/stop")

    def delete(self, job: str, attempt: int) -> None:
        """Ray's record of an attempt that has ended, which quotes the end of its log."""
        self._call("DELETE", f"/api/jobs/{_submission(job, attempt)}")

    def logs(self, job: str, attempt: int) -> str:
        try:
            found = self._call("GET", f"/api/jobs/{_submission(job, attempt)}/logs")
        except UnavailableError as error:
            if "UnicodeDecodeError" not in str(error):
                raise
            # Ray will never give this log, and the job must not wait for it.
            return "Ray cannot read this log, as it holds bytes that are not UTF-8.\n"
        return found["logs"] if found else ""

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: str, **options: Any) -> dict[str, Any] | None:
        """None for a 404."""
        try:
            response = self._http.request(method, path, **options)
        except httpx.HTTPError as error:
            message = f"Ray does not answer at {self._url} ({error}). Check that it runs."
            raise UnavailableError(message) from error
        if response.status_code == 404:
            return None
        if response.status_code in (401, 403):
            raise UnavailableError(f"Ray at {self._url} wants its token. Set GCENSOR_RAY_TOKEN.")
        if response.is_error:
            raise UnavailableError(f"Ray at {self._url} answered: {response.text[-500:]}")
        return response.json()


def _submission(job: str, attempt: int) -> str:
    """Ray takes each id only once, so no two replicas can start the same attempt."""
    return f"gcensor-{job}-{attempt}"
