"""Requests to the API: its address and token, retries, pages and refusals."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import sleep
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from gcensor_core.base.errors import GcensorError, InputError
from gcensor_core.base.files import staged
from gcensor_service.base import schemas
from gcensor_service.base.paging import MAX_LIMIT
from gcensor_service.base.settings import HOST, load_settings

Reply = TypeVar("Reply", bound=BaseModel)
Listing = TypeVar("Listing", bound=schemas.Page)

RETRIES, LONGEST_PAUSE = 3, 30  # for a busy service; the pause is in seconds


class ServiceError(GcensorError):
    """The API refused a request, or did not answer, in which case `status` is None."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: int | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        settings = load_settings(url=url, token=token)
        self.url, secret = settings.api_url, settings.token
        try:
            host = httpx.URL(self.url).host
        except (httpx.InvalidURL, ValueError) as error:
            cure = "Give an address such as http://localhost:8000."
            raise InputError("--url" if url else "GCENSOR_URL", f"{error}. {cure}") from None
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {secret.get_secret_value()}"} if secret else {},
            timeout=httpx.Timeout(900, connect=10),  # a dataset may be downloaded or imported
            trust_env=host not in (HOST, "localhost"),  # no proxy for those
            limits=httpx.Limits(max_keepalive_connections=0),  # so there is nothing to close
        )

    def _ask(self, reply: type[Reply], path: str, request: Mapping[str, Any]) -> Reply:
        return self._patiently(reply, "POST", path, json=plain(request))

    def _look_up(self, reply: type[Reply], path: str, query: Mapping[str, Any]) -> Reply:
        given = {name: value for name, value in query.items() if value is not None}
        return self._patiently(reply, "GET", path, params=given)

    def _patiently(self, reply: type[Reply], method: str, path: str, **options: Any) -> Reply:
        """A question changes nothing, so a busy service is asked again when it says to."""
        for _ in range(RETRIES):
            try:
                return self._call(reply, method, path, **options)
            except ServiceError as error:
                if error.status not in (429, 503) or error.retry_after is None:
                    raise
                sleep(min(error.retry_after, LONGEST_PAUSE))
        return self._call(reply, method, path, **options)

    def _delete(self, path: str) -> None:
        with self._request("DELETE", path):
            pass

    def _pages(self, reply: type[Listing], path: str) -> list[Listing]:
        """An item that is added meanwhile pushes another onto two of them."""
        pages = [self._call(reply, "GET", path, params={"limit": MAX_LIMIT})]
        while (offset := pages[-1].next_offset) is not None:
            query = {"limit": MAX_LIMIT, "offset": offset}
            pages.append(self._call(reply, "GET", path, params=query))
        return pages

    def _call(self, reply: type[Reply], method: str, path: str, **options: Any) -> Reply:
        with self._request(method, path, **options) as response:
            try:
                return reply.model_validate_json(response.read())
            except ValueError:
                raise self._stranger(response) from None

    @contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful response, not yet read."""
        try:
            with self._http.stream(method, self.url + path, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except UnicodeEncodeError as error:
            raise InputError("", f"{error.object[:200]!r} is not valid Unicode.") from None
        except httpx.HTTPError as error:
            raise ServiceError(
                f"No gcensor answers at {self.url} ({error}). Start one with `gcensor up`, or "
                "point --url or GCENSOR_URL at it."
            ) from error

    def _refusal(self, response: httpx.Response) -> ServiceError:
        try:
            detail = str(json.loads(response.read())["detail"])
        except (ValueError, LookupError, TypeError):
            detail = str(self._stranger(response))  # such as a proxy
        pause = response.headers.get("Retry-After", "")
        return ServiceError(detail, response.status_code, int(pause) if pause.isdecimal() else None)

    def _stranger(self, response: httpx.Response) -> ServiceError:
        message = f"{self.url} answered {response.status_code}, but not as gcensor does."
        return ServiceError(message, response.status_code)


def save(response: httpx.Response, path: Path) -> Path:
    with staged(path) as scratch, scratch.open("wb") as file:
        file.writelines(response.iter_bytes())
    return path


def plain(request: Mapping[str, Any]) -> Any:
    """As JSON can carry it: a date as text, a NumPy value as a plain one, and NaN as null."""

    def unwrapped(value: Any) -> Any:
        return None if type(value).__name__ == "NAType" else value.tolist()

    try:
        return json.loads(to_json(request, inf_nan_mode="null", fallback=unwrapped))
    except (PydanticSerializationError, AttributeError) as error:
        raise InputError("", f"JSON cannot carry a value of this request: {error}") from None
