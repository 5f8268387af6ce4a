"""The service's additions to the library's errors."""

from gcensor_core.errors import GcensorError, InputError


class ConflictError(InputError):
    """A request that is well formed but clashes with what has already happened."""


class UnavailableError(GcensorError):
    """Ray or MLflow does not answer. Trying again later may work."""
