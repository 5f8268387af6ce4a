"""The `gcensor` command. It imports the rest only once it can take a Ctrl-C quietly."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

FAILED, BAD_INPUT, UNAVAILABLE, REFUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 4, 130, 141


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of an id
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from gcensor_service.cli.commands import app

        app(arguments, prog_name="gcensor")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("GCENSOR_LOG_LEVEL") == "debug":
            import traceback

            traceback.print_exc()
        from gcensor_core.answers.pictures.text import showable

        code, message = _outcome(error)
        print("Error:", "\n".join(map(showable, message.split("\n"))), file=sys.stderr)
        sys.exit(code)


def _outcome(error: Exception) -> tuple[int, str]:
    from gcensor_core.base.errors import GcensorError, InputError
    from gcensor_core.training.limits import refused_memory
    from gcensor_service.client import ServiceError

    if isinstance(error, ServiceError):
        if error.status in (None, 429, 502, 503, 504):
            return UNAVAILABLE, str(error)
        if error.status in (401, 403):
            return REFUSED, str(error)
        return BAD_INPUT if 400 <= (error.status or 0) < 500 else FAILED, str(error)
    if isinstance(error, GcensorError | OSError):
        return BAD_INPUT if isinstance(error, InputError) else FAILED, str(error)
    if failure := refused_memory(error):
        return FAILED, failure.message
    cure = "This was not foreseen. GCENSOR_LOG_LEVEL=debug shows where it happened."
    return FAILED, f"{type(error).__name__}: {error}\n{cure}"


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.commands").app
