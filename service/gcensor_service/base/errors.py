"""The service's additions to the library's errors."""

import re

from gcensor_core.base.errors import GcensorError, InputError


class ConflictError(InputError):
    """A request that is well formed but clashes with what has already happened."""


class QueueFullError(GcensorError):
    """Too many jobs or requests wait already."""

    def __init__(self, message: str, retry_seconds: int = 60) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class UnavailableError(GcensorError):
    """A part of the service does not answer. Trying again later may work."""


class StorageError(UnavailableError):
    """The storage is full or out of reach."""


class StorageRefusedError(StorageError):
    """The storage will go on refusing until somebody repairs its rights or its settings."""


def without_passwords(text: str) -> str:
    """Errors quote the addresses of other servers, which may hold a user and a password."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
