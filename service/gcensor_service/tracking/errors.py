"""Telling an MLflow that is down from one that fails, and from one that refuses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import requests
from mlflow.exceptions import MlflowException

from gcensor_core.base.errors import GcensorError, NotFoundError
from gcensor_service.base.errors import UnavailableError, without_passwords

NO_ANSWER = (requests.ConnectionError, requests.Timeout)
CURE = "See its log, and check that its database and artifact store have space and take writes."


@contextmanager
def mlflow_errors(uri: str) -> Iterator[None]:
    """An `UnavailableError` may pass with time. Any other error would come again."""
    try:
        yield
    except GcensorError:
        raise
    except Exception as error:  # an artifact store raises its own library's errors
        server, cause = without_passwords(uri), _cause(error)
        if isinstance(error, NO_ANSWER) or isinstance(error.__context__, NO_ANSWER):
            message = f"MLflow does not answer at {server}. Check that it runs."
            raise UnavailableError(message) from error
        if getattr(error, "error_code", None) == "RESOURCE_DOES_NOT_EXIST":
            raise NotFoundError("", f"It was deleted or renamed in MLflow: {cause}.") from error
        if _status(error) < 500:
            raise GcensorError(f"MLflow at {server} refused a request: {cause}.") from error
        raise UnavailableError(f"MLflow at {server} failed: {cause}. {CURE}") from error


def _status(error: Exception) -> int:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return error.get_http_status_code() if isinstance(error, MlflowException) else 500


def _cause(error: Exception) -> str:
    """MLflow's client drops the body of a 5xx answer, and buries its status in a long text."""
    if found := re.search(r"with url: ([^\s?]+).*too many (\d+) error", str(error)):
        return f"it answered {found[2]} to {found[1]}"
    return without_passwords(str(error))[:500].strip().rstrip(".")
