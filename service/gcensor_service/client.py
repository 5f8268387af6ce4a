"""The REST API from Python. It imports neither torch nor Ray."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from gcensor_core.errors import GcensorError
from gcensor_service import schemas
from gcensor_service.settings import HOST, load_settings

Reply = TypeVar("Reply", bound=BaseModel)


class ServiceError(GcensorError):
    """The API refused a request, or did not answer, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Talks to `url`: by default `GCENSOR_URL`, or else `gcensor up` on this machine."""

    def __init__(self, url: str | None = None) -> None:
        self.url = load_settings(url=url).api_url

    def submit(self, spec: Mapping[str, Any] | BaseModel) -> schemas.Job:
        if isinstance(spec, BaseModel):
            spec = spec.model_dump(mode="json", exclude_unset=True)
        return self._call(schemas.Job, "POST", "/jobs", json=spec)

    def jobs(self) -> list[schemas.Job]:
        return self._call(schemas.Jobs, "GET", "/jobs").jobs

    def job(self, job: str) -> schemas.Job:
        return self._call(schemas.Job, "GET", f"/jobs/{_segment(job)}")

    def wait(self, job: str, on_poll: Callable[[schemas.Job], object] | None = None) -> schemas.Job:
        """The job once it has ended, in whatever state."""
        while True:
            found = self.job(job)
            if on_poll is not None:
                on_poll(found)
            if found.state not in schemas.OPEN_STATES:
                return found
            time.sleep(0.5)

    def cancel(self, job: str) -> schemas.Job:
        return self._call(schemas.Job, "POST", f"/jobs/{_segment(job)}/cancel")

    def results(self, job: str) -> schemas.Results:
        return self._call(schemas.Results, "GET", f"/jobs/{_segment(job)}/results")

    def predict(
        self,
        nodes: Sequence[str | int],
        model: str | None = None,
        remove_edges: Sequence[tuple[str | int, str | int]] = (),
    ) -> schemas.ServedPredictions:
        request = {"model": model, "nodes": nodes, "remove_edges": remove_edges}
        return self._call(schemas.ServedPredictions, "POST", "/predict", json=request)

    def explain(
        self,
        node: str | int,
        model: str | None = None,
        threshold: float = 0.5,
        top: int | None = None,
    ) -> schemas.ServedExplanation:
        options = {"model": model, "threshold": threshold, "top": top}
        query = {name: value for name, value in options.items() if value is not None}
        return self._call(
            schemas.ServedExplanation, "GET", f"/explain/{_segment(node)}", params=query
        )

    def _call(self, reply: type[Reply], method: str, path: str, **options: Any) -> Reply:
        local = httpx.URL(self.url).host in (HOST, "localhost")  # never through a proxy
        try:
            # Generous, because a submission may first download its dataset.
            response = httpx.request(
                method, self.url + path, timeout=300, trust_env=not local, **options
            )
        except httpx.HTTPError as error:
            raise ServiceError(
                f"No gcensor answers at {self.url} ({error}). Start one with `gcensor up`, or "
                "point --url or GCENSOR_URL at it."
            ) from error
        try:
            if response.is_success:
                return reply.model_validate_json(response.content)
            message = response.json()["detail"]
        except (ValueError, LookupError, TypeError):
            message = f"{self.url} answered {response.status_code}, but not as gcensor does."
        raise ServiceError(str(message), response.status_code)


def _segment(text: str | int) -> str:
    """Dots are escaped too, or the id `..` would be read as a step up the path."""
    return quote(str(text), safe="").replace(".", "%2E")
